#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include <tarn/file_index/detail/bitmap/reader.hpp>
#include <tarn/file_index/detail/bloom/filter.hpp>
#include <tarn/file_index/detail/bsi/reader.hpp>
#include <tarn/file_index/detail/range_bitmap/reader.hpp>

namespace tarn::inline v1 {

/// Opens a bare payload of the type `bloom-filter`, `bitmap`, `range-bitmap` or `bsi`. Another
/// type, a newer version and a column type that the index cannot hold are
/// `ErrorCode::unsupported`. These four formats stop at 2 GiB: more is `ErrorCode::limit`.
inline Result<std::unique_ptr<PayloadReader>> open_payload(std::string_view index_type,
                                                           AnySource source, const DataType& type,
                                                           const Context& context = {}) {
  using namespace detail::file_index;
  TARN_CHECK(check_column_type(index_type, type));
  TARN_TRY(Payload payload, Payload::open(std::move(source), context));
  std::unique_ptr<KeyedReader> reader;
  if (index_type == "bloom-filter") {
    reader = std::make_unique<BloomFilterReader>(std::move(payload), type);
  } else if (index_type == "bitmap") {
    reader = std::make_unique<BitmapReader>(std::move(payload), type);
  } else if (index_type == "range-bitmap") {
    reader = std::make_unique<RangeBitmapReader>(std::move(payload), type);
  } else {
    reader = std::make_unique<BsiReader>(std::move(payload), type);
  }
  TARN_CHECK(reader->open());
  return reader;
}

}  // namespace tarn::inline v1
