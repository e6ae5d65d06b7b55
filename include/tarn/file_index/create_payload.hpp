#pragma once

#include <memory>
#include <string_view>

#include <tarn/file_index/detail/bitmap/writer.hpp>
#include <tarn/file_index/detail/bloom/filter.hpp>
#include <tarn/file_index/detail/bsi/writer.hpp>
#include <tarn/file_index/detail/built_in_types.hpp>
#include <tarn/file_index/detail/range_bitmap/writer.hpp>

namespace tarn::inline v1 {

/// A writer for one payload of the type `bloom-filter`, `bitmap`, `range-bitmap` or `bsi`.
/// `options` have short keys, such as `fpp`. After an error, discard the writer.
inline Result<std::unique_ptr<PayloadWriter>> create_payload_writer(std::string_view index_type,
                                                                    const DataType& type,
                                                                    const Options& options = {},
                                                                    const Context& context = {}) {
  using namespace detail::file_index;
  TARN_CHECK(check_column_type(index_type, type));
  Result<std::unique_ptr<PayloadWriter>> writer = nullptr;
  visit_built_in(index_type, [&]<class Entry>(const Entry& /*entry*/) {
    writer = Entry::Writer::create(type, options, context);
  });
  return writer;
}

}  // namespace tarn::inline v1
