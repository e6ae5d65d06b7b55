#pragma once

#include <charconv>
#include <cstdint>
#include <string_view>

#include <tarn/arrow/c_abi.hpp>
#include <tarn/core/result.hpp>
#include <tarn/core/text.hpp>
#include <tarn/types/datum.hpp>

namespace tarn::inline v1::detail {

/// How an Arrow array lays out its values.
enum class ArrowLayout : std::uint8_t {
  all_null,
  bits,
  signed_number,
  unsigned_number,
  floating,
  fixed_bytes,
  offset_bytes,
  view_bytes,
  list,
  fixed_list,
  map,
  structure,
  run_ends,
  dictionary,
};

/// An Arrow format string, parsed.
struct ArrowFormat {
  ArrowLayout layout;
  /// Bytes in a value, an offset or a dictionary index; or elements in a fixed-size list.
  std::int32_t width = 0;
  /// Of a scalar.
  DataType type{TypeKind::boolean};
  /// A stored number times `multiplier`, over `divisor`, is a `Datum`'s.
  std::int64_t multiplier = 1;
  std::int64_t divisor = 1;

  /// Zero for a scalar, and -1 for any number.
  int child_count() const {
    if (layout == ArrowLayout::structure) return -1;
    if (layout == ArrowLayout::run_ends) return 2;
    return layout >= ArrowLayout::list && layout <= ArrowLayout::map ? 1 : 0;
  }
};

/// Takes a number and the comma after it, if any, from the front of `text`. -1 if there is none.
inline std::int32_t take_format_number(std::string_view& text) {
  std::int32_t number = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  if (text.size() > 1 && text[0] == ',') text.remove_prefix(1);
  return number;
}

inline Result<ArrowFormat> parse_arrow_format(std::string_view text) {
  using enum ArrowLayout;
  const auto refuse = [whole = text] {
    return unsupported("the Arrow format ", quote(whole), " has no Paimon type");
  };
  const auto take = [&](std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
  };
  if (text == "n") return ArrowFormat{all_null};
  if (text == "b") return ArrowFormat{bits};
  if (text == "c") return ArrowFormat{signed_number, 1, types::tinyint()};
  if (text == "s") return ArrowFormat{signed_number, 2, types::smallint()};
  if (text == "i") return ArrowFormat{signed_number, 4, types::integer()};
  if (text == "l") return ArrowFormat{signed_number, 8, types::bigint()};
  if (text == "C") return ArrowFormat{unsigned_number, 1, types::smallint()};
  if (text == "S") return ArrowFormat{unsigned_number, 2, types::integer()};
  if (text == "I") return ArrowFormat{unsigned_number, 4, types::bigint()};
  if (text == "L") return ArrowFormat{unsigned_number, 8, types::decimal(20, 0)};
  if (text == "f") return ArrowFormat{floating, 4, types::float32()};
  if (text == "g") return ArrowFormat{floating, 8, types::float64()};
  if (text == "u" || text == "U") {
    return ArrowFormat{offset_bytes, text == "u" ? 4 : 8, types::string()};
  }
  if (text == "z" || text == "Z") {
    return ArrowFormat{offset_bytes, text == "z" ? 4 : 8, types::bytes()};
  }
  if (text == "vu") return ArrowFormat{view_bytes, 16, types::string()};
  if (text == "vz") return ArrowFormat{view_bytes, 16, types::bytes()};
  if (text == "tdD") return ArrowFormat{signed_number, 4, types::date()};
  if (text == "tdm") return ArrowFormat{signed_number, 8, types::date(), 1, 86'400'000};
  if (text == "tts") return ArrowFormat{signed_number, 4, types::time(0), 1000};
  if (text == "ttm") return ArrowFormat{signed_number, 4, types::time(3)};
  if (text == "ttu") return ArrowFormat{signed_number, 8, types::time(6), 1, 1000};
  if (text == "ttn") return ArrowFormat{signed_number, 8, types::time(9), 1, nanos_per_milli};
  if (text == "+l" || text == "+L") return ArrowFormat{list, text == "+l" ? 4 : 8};
  if (text == "+m") return ArrowFormat{map, 4};
  if (text == "+s") return ArrowFormat{structure};
  if (text == "+r") return ArrowFormat{run_ends};
  if (const bool is_list = take("+w:"); is_list || take("w:")) {
    const std::int32_t size = take_format_number(text);
    if (size < 1 || !text.empty()) return refuse();
    return ArrowFormat{is_list ? fixed_list : fixed_bytes, size, types::binary(size)};
  }
  if (take("d:")) {
    const std::int32_t precision = take_format_number(text);
    const std::int32_t scale = take_format_number(text);
    const std::int32_t size = text.empty() ? 128 : take_format_number(text);
    if (precision < 1 || precision > 38 || scale < 0 || scale > precision || !text.empty() ||
        (size != 32 && size != 64 && size != 128 && size != 256)) {
      return refuse();
    }
    return ArrowFormat{signed_number, size / 8, types::decimal(precision, scale)};
  }
  int precision = 0;
  for (const std::string_view prefix : {"tss:", "tsm:", "tsu:", "tsn:"}) {
    if (take(prefix)) {
      return ArrowFormat{
          signed_number, 8,
          text.empty() ? types::timestamp(precision) : types::timestamp_ltz(precision),
          static_cast<std::int64_t>(power_of_ten(9 - precision))};
    }
    precision += 3;
  }
  return refuse();
}

/// Also checks that the node has the children that its format needs.
inline Result<ArrowFormat> parse_arrow_node(const ArrowSchema& schema) {
  if (!schema.release || !schema.format) return invalid("the Arrow schema has been released");
  TARN_TRY(ArrowFormat format, parse_arrow_format(schema.format));
  const int wanted = format.child_count();
  bool sound = wanted < 0 ? schema.n_children >= 0 : schema.n_children == wanted;
  for (std::int64_t i = 0; sound && i < schema.n_children; ++i) {
    sound = schema.children && schema.children[i];
  }
  if (!sound) return invalid("the Arrow format ", quote(schema.format), " has the wrong children");
  if (schema.dictionary) {
    if (!format.type.is_integer() && format.layout != ArrowLayout::unsigned_number) {
      return invalid("dictionary indexes cannot have the Arrow format ", quote(schema.format));
    }
    format.layout = ArrowLayout::dictionary;
  }
  return format;
}

inline std::string_view arrow_name(const ArrowSchema& schema) {
  return schema.name ? schema.name : "";
}

}  // namespace tarn::inline v1::detail
