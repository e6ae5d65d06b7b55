#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include <tarn/file_index/detail/built_in_reader.hpp>

namespace tarn::inline v1 {

/// As `open_payload`, for a reader that calls its source directly.
template <Source S>
Result<std::unique_ptr<PayloadReader>> open_basic_payload(std::string_view index_type, S source,
                                                          const DataType& type,
                                                          const Context& context = {}) {
  using namespace detail::file_index;
  const Extent whole{0, source.size()};
  TARN_CHECK(check_built_in(index_type, type, whole.size));
  PayloadPlace<S> place{std::move(source), whole};
  TARN_TRY(place.head, read_payload_head(place, payload_head_size, context, context.memory));
  return open_built_in(index_type, std::move(place), type, context, context);
}

/// Opens a bare payload of the type `bloom-filter`, `bitmap`, `range-bitmap` or `bsi`. Another
/// type, a newer version and a column type that the index cannot hold are
/// `ErrorCode::unsupported`. These four formats stop at 2 GiB: more is `ErrorCode::limit`.
inline Result<std::unique_ptr<PayloadReader>> open_payload(std::string_view index_type,
                                                           AnySource source, const DataType& type,
                                                           const Context& context = {}) {
  return open_basic_payload(index_type, std::move(source), type, context);
}

}  // namespace tarn::inline v1
