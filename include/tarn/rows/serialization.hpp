#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include <tarn/rows/row_set.hpp>

// Row sets in the bytes of Java's RoaringBitmap (32-bit: see portable_view.hpp) and of its portable
// 64-bit form, little-endian:  u64 count | count x (u32 high bits, 32-bit bitmap)

namespace tarn::inline v1 {
namespace detail {

/// Takes one bitmap from `in` and checks all of it.
inline Result<PortableView> read_valid_view(ByteReader& in, const Context& context) {
  const std::uint64_t start = in.offset();
  TARN_TRY(const PortableView view, PortableView::read(in));
  TARN_CHECK(view.validate(row_kernels_of(context)).at(start));
  return view;
}

inline Result<RowSet> read_roaring32(ByteReader& in, const Context& context) {
  TARN_TRY(const PortableView view, read_valid_view(in, context));
  return RowSet(load_bitmap(view.bytes()));
}

/// Takes a 64-bit bitmap from `in`, and calls `visit(high, view)` for each checked part.
Status for_each_roaring64_part(ByteReader& in, const Context& context, auto&& visit) {
  TARN_TRY(const auto stored, in.le<std::uint64_t>());
  TARN_TRY(const std::size_t count, in.check_count(stored, /*min_bytes_each=*/12));
  std::uint64_t least = 0;
  for (std::size_t i = 0; i < count; ++i) {
    TARN_TRY(const auto high, in.le<std::uint32_t>());
    if (high < least) return in.fault("the parts of a 64-bit bitmap out of order");
    if (high > high_of(max_row_id)) return in.fault("a negative row id");
    least = std::uint64_t{high} + 1;
    TARN_TRY(const PortableView view, read_valid_view(in, context));
    visit(high, view);
  }
  return {};
}

inline Result<RowSet> read_roaring64(ByteReader& in, const Context& context) {
  Buckets buckets;
  TARN_CHECK(
      for_each_roaring64_part(in, context, [&](std::uint32_t high, const PortableView& view) {
        buckets.push_back({high, load_bitmap(view.bytes())});
      }));
  return RowSet(std::move(buckets));
}

/// Adds the 64-bit bitmap that is all the rest of `in`.
inline Status add_roaring64(ByteReader in, BucketsBuilder& rows, const Context& context) {
  TARN_CHECK(for_each_roaring64_part(
      in, context,
      [&](std::uint32_t high, const PortableView& view) { rows.bucket(high).add(view); }));
  return in.expect_end();
}

inline void write_bitmap(ByteWriter& out, const Bitmap& bitmap) {
  ByteWriter storage(out.memory());
  write_as_java(out, view_bitmap(bitmap, storage));
}

/// Every id must be below 2^32.
inline void write_roaring32(ByteWriter& out, const RowSet& rows) {
  TARN_ASSERT(rows.empty() || rows.max() <= UINT32_MAX);
  if (rows.empty()) return write_as_java(out, PortableView());
  write_bitmap(out, rows.buckets()[0].low);
}

/// See `write_as_java` for `began_as_runs`, which here are ids without their low 16 bits.
inline void write_roaring64(ByteWriter& out, const RowSet& rows,
                            std::span<const std::uint64_t> began_as_runs = {}) {
  out.le<std::uint64_t>(rows.buckets().size());
  ByteWriter storage(out.memory());
  for (const Bucket& bucket : rows.buckets()) {
    out.le<std::uint32_t>(bucket.high);
    write_as_java(out, view_bitmap(bucket.low, storage), began_as_runs, bucket.base() >> 16);
  }
}

}  // namespace detail

/// The bytes of Paimon's `RoaringNavigableMap64`, which CRoaring's 64-bit types read too.
inline ByteVector serialize_roaring64(const RowSet& rows) {
  detail::ByteWriter out;
  detail::write_roaring64(out, rows);
  return out.to_vector();
}

/// The bytes of Paimon's `RoaringBitmap32`.
inline Result<ByteVector> serialize_roaring32(const RowSet& rows) {
  if (!rows.empty() && rows.max() > UINT32_MAX) {
    return detail::invalid("row id ", rows.max(), " does not fit a 32-bit bitmap");
  }
  detail::ByteWriter out;
  detail::write_roaring32(out, rows);
  return out.to_vector();
}

inline Result<RowSet> deserialize_roaring64(Bytes bytes, const Context& context = {}) {
  detail::ByteReader in(bytes, "the 64-bit bitmap");
  TARN_TRY(RowSet rows, detail::read_roaring64(in, context));
  TARN_CHECK(in.expect_end());
  return rows;
}

inline Result<RowSet> deserialize_roaring32(Bytes bytes, const Context& context = {}) {
  detail::ByteReader in(bytes, "the bitmap");
  TARN_TRY(RowSet rows, detail::read_roaring32(in, context));
  TARN_CHECK(in.expect_end());
  return rows;
}

}  // namespace tarn::inline v1
