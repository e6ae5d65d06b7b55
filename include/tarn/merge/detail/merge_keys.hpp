#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include <tarn/merge/detail/merge_input.hpp>

// Whatever its columns, a key becomes either one integer or one string of bytes with the same
// order, so that the merge has two cases and not one for each type.

namespace tarn::inline v1::detail {

/// Whether the datums of a type fit 64 bits.
inline bool is_narrow_number(const DataType& type) {
  return !type.holds_bytes() && !type.is_timestamp() &&
         (type.kind() != TypeKind::decimal || type.precision() <= 18);
}

/// `a < b`, but by words. Neighbouring keys soon differ, so a call of `memcmp` would cost more.
inline bool is_text_before(std::string_view a, std::string_view b) {
  std::size_t i = 0;
  for (const std::size_t shared = std::min(a.size(), b.size()); i + 8 <= shared; i += 8) {
    const auto left = load_be<std::uint64_t>(as_bytes(a).data() + i);
    const auto right = load_be<std::uint64_t>(as_bytes(b).data() + i);
    if (left != right) return left < right;
  }
  return a.substr(i) < b.substr(i);
}

/// One key, as a view. Only one of the members is used, as `MergeKeys::are_numbers` says.
struct MergeKey {
  std::int64_t number = 0;
  std::string_view bytes{};

  friend bool operator<(const MergeKey& a, const MergeKey& b) {
    return a.number != b.number ? a.number < b.number : a.bytes < b.bytes;
  }
};

/// The keys of some rows of one batch. They may point into it.
class MergeKeys {
 public:
  /// `fields` are the key's columns, and must outlive this.
  MergeKeys(std::span<const Field> fields, std::pmr::memory_resource* memory)
      : fields_(fields),
        is_plain_(fields.size() == 1 && !fields[0].type.nullable()),
        are_numbers_(is_plain_ && is_narrow_number(fields[0].type)),
        numbers_(memory),
        strings_(memory),
        encoded_(memory) {}

  Status load(std::span<const ArrowView> columns, std::span<const std::uint32_t> rows) {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (!fields_[i].type.nullable()) TARN_CHECK(check_no_nulls(columns[i], fields_[i].name));
    }
    if (are_numbers_) {
      gather_numbers(columns[0], fields_[0].type, rows, numbers_);
    } else if (is_plain_ && fields_[0].type.holds_bytes()) {
      gather_strings(columns[0], rows);
    } else {
      encode(columns, rows);
    }
    return {};
  }

  bool are_numbers() const { return are_numbers_; }
  std::size_t size() const { return are_numbers_ ? numbers_.size() : strings_.size(); }
  std::span<const std::int64_t> numbers() const { return numbers_; }
  std::span<const std::string_view> strings() const { return strings_; }

  MergeKey operator[](std::size_t i) const {
    return are_numbers_ ? MergeKey{numbers_[i]} : MergeKey{0, strings_[i]};
  }

  /// The place of the first key that is not above the one before it, or else `size()`.
  std::size_t ascending_count() const {
    const auto count = [](const auto& keys, const auto& is_before) {
      const auto* pair = std::adjacent_find(keys.begin(), keys.end(), std::not_fn(is_before));
      return pair == keys.end() ? keys.size() : static_cast<std::size_t>(pair - keys.begin()) + 1;
    };
    return are_numbers_ ? count(numbers_, std::less())
                        : count(strings_, [](auto a, auto b) { return is_text_before(a, b); });
  }

  /// The place of the first key above `bound`, looking from `first` up to `end`.
  std::size_t upper_bound(std::size_t first, std::size_t end, const MergeKey& bound) const {
    const auto find = [&](const auto& keys, const auto& key) {
      return std::upper_bound(keys.begin() + first, keys.begin() + end, key) - keys.begin();
    };
    return static_cast<std::size_t>(are_numbers_ ? find(numbers_, bound.number)
                                                 : find(strings_, bound.bytes));
  }

 private:
  void gather_strings(const ArrowView& column, std::span<const std::uint32_t> rows) {
    strings_.resize(rows.size());
    std::string_view* out = strings_.data();
    for (const std::uint32_t row : rows) *out++ = column.value(row).bytes;
  }

  // A key is its columns, one after another:
  //   a nullable column   0 for NULL, or else 1 and then the value
  //   a number            8 or 16 bytes, big-endian, with the sign bit flipped
  //   text or binary      its bytes, with 0xff after each 0, and then 0 0
  void encode(std::span<const ArrowView> columns, std::span<const std::uint32_t> rows) {
    PodVector<std::size_t> ends(rows.size(), encoded_.memory());
    encoded_.clear();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t column = 0; column < fields_.size(); ++column) {
        append(columns[column], rows[i], fields_[column].type);
      }
      ends[i] = encoded_.size();
    }
    strings_.resize(rows.size());
    for (std::size_t i = 0, start = 0; i < rows.size(); start = ends[i++]) {
      strings_[i] = as_text({encoded_.data() + start, ends[i] - start});
    }
  }

  void append(const ArrowView& column, std::size_t row, const DataType& type) {
    if (type.nullable()) {
      const bool is_null = column.is_null(row);
      encoded_.push_back(is_null ? std::byte{0} : std::byte{1});
      if (is_null) return;
    }
    const Datum value = column.value(row);
    if (type.holds_bytes()) return append_bytes(value.bytes);
    constexpr std::uint64_t sign = std::uint64_t{1} << 63;
    const auto low = static_cast<std::uint64_t>(value.number);
    if (is_narrow_number(type)) return store_be(encoded_.extend(8), low ^ sign);
    store_be(encoded_.extend(8), static_cast<std::uint64_t>(value.number >> 64) ^ sign);
    store_be(encoded_.extend(8), low);
  }

  void append_bytes(std::string_view rest) {
    for (std::size_t zero = 0; (zero = rest.find('\0')) != std::string_view::npos;) {
      encoded_.append(as_bytes(rest.substr(0, zero + 1)));
      encoded_.push_back(std::byte{0xff});
      rest.remove_prefix(zero + 1);
    }
    encoded_.append(as_bytes(rest));
    store_be(encoded_.extend(2), std::uint16_t{0});
  }

  std::span<const Field> fields_;
  bool is_plain_;
  bool are_numbers_;
  PodVector<std::int64_t> numbers_;
  PodVector<std::string_view> strings_;
  PodVector<std::byte> encoded_;
};

}  // namespace tarn::inline v1::detail
