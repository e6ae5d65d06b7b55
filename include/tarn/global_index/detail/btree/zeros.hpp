#pragma once

#include <algorithm>
#include <cstddef>

#include <tarn/global_index/index_meta.hpp>

// Spark sorts -0.0 and 0.0 as one value, and Java's BTree writer takes them as two keys without
// checking their order. So a FLOAT or DOUBLE index may alternate between them, for any number of
// blocks. Its other keys are in place, and only a lookup that ends at a zero can go astray.

namespace tarn::inline v1::detail {

inline constexpr Datum negative_zero = Datum::of_double(-0.0);
inline constexpr Datum positive_zero = Datum::of_double(0.0);
static_assert(Datum::of_float(-0.0F).number == negative_zero.number &&
              Datum::of_float(0.0F).number == positive_zero.number);

/// Of a FLOAT or a DOUBLE.
inline bool is_float_zero(Datum key) { return key == negative_zero || key == positive_zero; }

/// Whether the keys of `block` are floats that reach from one side of zero, or zero, to the other.
inline Result<bool> spans_zero(const Block& block, const KeyCodec& codec) {
  if (!codec.type().is_floating() || block.count == 0) return false;
  TARN_TRY(const Datum first, codec.key_at(block, 0));
  TARN_TRY(const Datum last, codec.key_at(block, block.count - 1));
  return first <= positive_zero && last >= negative_zero;
}

/// Whether a range starts or stops between the zeros, or just after them.
inline bool ends_at_zero(const KeyRanges& ranges) {
  const auto follows_zero = [](const Key& end) {
    return end.number == negative_zero.number + 1 || end.number == positive_zero.number + 1;
  };
  const auto list = ranges.list();
  return std::any_of(list.begin(), list.end(), [&](const KeyRange& range) {
    return follows_zero(range.from) || follows_zero(range.to);
  });
}

/// Checks a block's keys from its first zero to the first above zero. `last` is the last key that
/// was checked, here or in the block before.
inline Status check_zeros_ascend(const Block& block, const KeyCodec& codec, Datum& last) {
  TARN_TRY(std::size_t i, codec.lower_bound(block, negative_zero, 0));
  for (; i < block.count && last <= positive_zero; ++i) {
    TARN_TRY(const Datum key, codec.key_at(block, i));
    if (key <= last) return codec.out_of_order().at(block.file_offset);
    last = key;
  }
  return {};
}

/// As `IndexMeta::may_match`, but a file that starts or ends with one zero may hold the other.
inline bool may_hold_match(const IndexMeta& meta, const DataType& key_type,
                           const ColumnFilter& filter) {
  if (meta.may_match(filter)) return true;
  return key_type.is_floating() && meta.keys &&
         (is_float_zero(meta.keys->first) || is_float_zero(meta.keys->last)) &&
         filter.ranges().overlaps(negative_zero, positive_zero);
}

}  // namespace tarn::inline v1::detail
