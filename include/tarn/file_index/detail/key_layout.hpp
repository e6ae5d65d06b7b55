#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/core/detail/byte_reader.hpp>
#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/types/column_filter.hpp>
#include <tarn/types/convert.hpp>

namespace tarn::inline v1::detail::file_index {

/// How the built-in payloads hold a column's values. A *key* is a value's `Datum`, except that a
/// timestamp's counts milliseconds up to precision 3 and microseconds above it. Keys are stored
/// big-endian in the width of Java's type, or as an i32 size and bytes.
class KeyLayout {
 public:
  explicit KeyLayout(const DataType& type) : type_(type) {
    const Domain domain(type);
    min_ = static_cast<std::int64_t>(std::max<Int128>(domain.min, INT64_MIN));
    max_ = static_cast<std::int64_t>(std::min<Int128>(domain.max, INT64_MAX));
    if (type.is_timestamp()) unit_ = type.precision() <= 3 ? nanos_per_milli : 1000;
    if (type.holds_bytes()) return;
    const bool wide = max_ > INT32_MAX || type.kind() == TypeKind::decimal;
    width_ = wide ? 8 : max_ > INT16_MAX ? 4 : max_ > INT8_MAX ? 2 : 1;
  }

  const DataType& type() const { return type_; }
  /// Zero for bytes.
  std::size_t width() const { return width_; }
  std::int64_t min() const { return min_; }
  std::int64_t max() const { return max_; }
  std::size_t size_of(Datum key) const { return width_ != 0 ? width_ : 4 + key.bytes.size(); }

  /// The number of a value's key. False if it has none: then return `refuse(value)`.
  bool to_key(const Datum& value, std::int64_t& key) const {
    Int128 number = value.number;
    if (unit_ != 1) {
      const auto narrow = static_cast<std::int64_t>(number);
      number = narrow == number ? narrow / unit_ - (narrow % unit_ < 0 ? 1 : 0)
                                : floor_divide(number, unit_);
    }
    key = static_cast<std::int64_t>(number);
    return key == number && key >= min_ && key <= max_ && (width_ == 0 || value.bytes.empty());
  }
  [[gnu::cold]] Error refuse(Datum value) const {
    if (!Domain(type_).contains(value))
      return invalid("a value is not of the type ", printable(type_.to_string()));
    return invalid("the value ", format_datum(value, type_), " does not fit the index's 64 bits");
  }

  /// A key's number as Java holds it, which differs for floats.
  std::int64_t to_stored(std::int64_t key) const {
    if (!type_.is_floating()) return key;
    return width_ == 4 ? flip_negative(static_cast<std::int32_t>(key)) : flip_negative(key);
  }

  void write(ByteWriter& out, Datum key) const {
    if (width_ == 0) {
      out.be<std::int32_t>(static_cast<std::int32_t>(key.bytes.size()));
      return out.append(as_bytes(key.bytes));
    }
    std::byte bytes[8];
    store_be(bytes, to_stored(static_cast<std::int64_t>(key.number)));
    out.append(Bytes(bytes).last(width_));
  }

  /// The key at `at`, whose bounds are known to be good.
  Datum load(const std::byte* at) const {
    switch (width_) {
      case 0:
        return as_text({at + 4, load_be<std::uint32_t>(at)});
      case 1:
        return load_le<std::int8_t>(at);
      case 2:
        return load_be<std::int16_t>(at);
      case 4:
        return type_.is_floating() ? Datum::of_float(load_be<float>(at))
                                   : load_be<std::int32_t>(at);
      default:
        return type_.is_floating() ? Datum::of_double(load_be<double>(at))
                                   : load_be<std::int64_t>(at);
    }
  }

  Result<Datum> read(ByteReader& in) const {
    const std::byte* at = in.rest().data();
    std::size_t size = width_;
    if (width_ == 0) {
      TARN_TRY(size, in.count_be(1));
    }
    TARN_CHECK(in.take(size));
    return load(at);
  }

  /// Whether a filter on values must go through `rescale` to become one on keys.
  bool is_scaled() const { return unit_ != 1; }

  struct Rescaled {
    ColumnFilter filter;
    bool exact;
  };

  /// Above precision 6 a key stands for a thousand values. A range that takes only some of them
  /// takes the key, and is no longer exact.
  Rescaled rescale(const ColumnFilter& filter) const {
    const bool lossy = type_.precision() > 6;
    const auto round_up = [&](Int128 bound) { return -floor_divide(-bound, unit_); };
    const auto splits_key = [&](const Key& bound) {
      return bound != Key::lowest() && bound != Key::highest() && bound.number % unit_ != 0;
    };
    bool exact = true;
    std::vector<KeyRange> ranges;
    for (const auto& [from, to] : filter.ranges().list()) {
      exact &= !lossy || !(splits_key(from) || splits_key(to));
      ranges.push_back({Key(lossy ? floor_divide(from.number, unit_) : round_up(from.number)),
                        Key(round_up(to.number))});
    }
    return {ColumnFilter(KeyRanges(std::move(ranges)), filter.matches_null()), exact};
  }

 private:
  DataType type_;
  std::size_t width_ = 0;
  std::int64_t unit_ = 1;
  std::int64_t min_ = 0;
  std::int64_t max_ = 0;
};

/// The indexes of `keys`, in the order of the keys.
inline PodVector<std::uint32_t> sorted_order(std::span<const Datum> keys, const KeyLayout& layout,
                                             std::pmr::memory_resource* memory) {
  // One word settles nearly every comparison: the number, or the 8 bytes after those all share.
  std::string_view shared = keys.empty() ? std::string_view() : keys[0].bytes;
  for (const Datum& key : keys) {
    const auto end =
        std::mismatch(shared.begin(), shared.end(), key.bytes.begin(), key.bytes.end());
    shared = {shared.begin(), end.first};
  }
  struct Item {
    std::uint64_t word;
    std::uint32_t index;
  };
  PodVector<Item> items(keys.size(), memory);
  for (std::uint32_t i = 0; i < keys.size(); ++i) {
    std::byte start[8]{};
    copy_bytes(start, as_bytes(keys[i].bytes.substr(shared.size(), 8)));
    const auto number = static_cast<std::uint64_t>(keys[i].number) ^ std::uint64_t{1} << 63;
    items[i] = {layout.width() == 0 ? load_be<std::uint64_t>(start) : number, i};
  }
  const auto less = [&](const Item& a, const Item& b) {
    return a.word != b.word ? a.word < b.word : keys[a.index].bytes < keys[b.index].bytes;
  };
  if (!std::is_sorted(items.begin(), items.end(), less))
    std::sort(items.begin(), items.end(), less);
  PodVector<std::uint32_t> order(keys.size(), memory);
  for (std::size_t i = 0; i < keys.size(); ++i) order[i] = items[i].index;
  return order;
}

/// The built-in types hold their rows, offsets and sizes in Java's `int`.
inline Status check_payload_size(std::uint64_t size) {
  if (size <= INT32_MAX) return {};
  return make_error(
      ErrorCode::limit,
      {"the index type's format stops at 2 GiB, and the payload has ", size, " bytes"});
}

inline Status check_rows_fit_format(std::uint64_t rows) {
  if (rows <= INT32_MAX) return {};
  return make_error(ErrorCode::limit, {"the index type's format stops at ", INT32_MAX, " rows"});
}

}  // namespace tarn::inline v1::detail::file_index
