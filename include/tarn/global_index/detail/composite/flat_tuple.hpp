#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/global_index/detail/composite/tuple_codec.hpp>

// A tuple as bytes that compare as the tuple does, so that whatever sorts or merges text can do the
// same for composite keys. No file has this form. Each value starts with a marker:
//
//   NULL     0; or 2, to sort last
//   number   1 | its distance from the type's least value, big-endian, in the type's fewest bytes
//   text     1 | its bytes, with 255 after each 0 | 0 | 0

namespace tarn::inline v1::detail {

class FlatTuples {
 public:
  /// With `first_nulls_last`, a NULL in the first column sorts above that column's values.
  explicit FlatTuples(std::span<const Field> columns, bool first_nulls_last = false)
      : first_nulls_last_(first_nulls_last) {
    for (const Field& column : columns) {
      const Domain domain(column.type);
      std::size_t width = 0;
      for (UInt128 rest = distance(domain.min, domain.max); rest != 0; rest >>= 8) ++width;
      columns_.push_back({domain, width});
    }
  }

  /// Appends `tuple`, and returns how many of its values it took. It stops at one that is not of
  /// its column's type.
  [[nodiscard]] std::size_t encode(TupleView tuple, ByteWriter& out) const {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const auto& [domain, width] = columns_[i];
      if (is_null_component(tuple[i])) {
        out.u8(i == 0 && first_nulls_last_ ? 2 : 0);
        continue;
      }
      if (!domain.contains(tuple[i])) return i;
      out.u8(1);
      if (domain.has_bytes) {
        add_text(tuple[i].bytes, out);
        continue;
      }
      const UInt128 number = distance(domain.min, tuple[i].number);
      std::byte whole[16];
      store_be(whole, static_cast<std::uint64_t>(number >> 64));
      store_be(whole + 8, static_cast<std::uint64_t>(number));
      out.append(Bytes(whole).last(width));
    }
    return columns_.size();
  }

  /// `flat` is from `encode`. Text in `out` points into `scratch`, which this empties first.
  void decode(std::string_view flat, Datum* out, ByteWriter& scratch) const {
    scratch.clear();
    scratch.reserve(flat.size());
    for (const auto& [domain, width] : columns_) {
      const bool is_null = flat[0] != 1;
      flat.remove_prefix(1);
      if (is_null) {
        *out++ = null_component;
      } else if (domain.has_bytes) {
        *out++ = take_text(flat, scratch);
      } else {
        UInt128 number = 0;
        for (const char byte : flat.substr(0, width))
          number = number << 8 | static_cast<std::uint8_t>(byte);
        flat.remove_prefix(width);
        *out++ = static_cast<Int128>(number + static_cast<UInt128>(domain.min));
      }
    }
  }

 private:
  struct Column {
    Domain domain;
    std::size_t width;
  };

  static UInt128 distance(Int128 from, Int128 to) {
    return static_cast<UInt128>(to) - static_cast<UInt128>(from);
  }

  static void add_text(std::string_view text, ByteWriter& out) {
    for (std::size_t zero = text.find('\0'); zero != text.npos; zero = text.find('\0')) {
      out.append(as_bytes(text.substr(0, zero + 1)));
      out.u8(255);
      text.remove_prefix(zero + 1);
    }
    out.append(as_bytes(text));
    out.zeros(2);
  }

  static std::string_view take_text(std::string_view& flat, ByteWriter& scratch) {
    const std::size_t start = scratch.size();
    for (bool has_more = true; has_more;) {
      const std::size_t zero = flat.find('\0');
      has_more = flat[zero + 1] != '\0';
      scratch.append(as_bytes(flat.substr(0, has_more ? zero + 1 : zero)));
      flat.remove_prefix(zero + 2);
    }
    return as_text(scratch.bytes().subspan(start));
  }

  bool first_nulls_last_;
  std::vector<Column> columns_;
};

}  // namespace tarn::inline v1::detail
