#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/meta/binary_row.hpp>
#include <tarn/table/table_schema.hpp>
#include <tarn/types/convert.hpp>
#include <tarn/types/detail/java_text.hpp>

// A manifest gives a file's partition as values, and leaves the reader to spell its folder exactly
// as the writer did: `<root>/<key>=<value>/.../bucket-<number>`.

namespace tarn::inline v1::detail {

/// As Java's `LocalDateTime` prints: `2024-01-31T08:00`, then only as many digits as it needs.
inline std::string java_date_time_text(Datum value) {
  std::string text = format_datum(value, types::timestamp(9));
  text[text.find(' ')] = 'T';
  for (int group = 0; group < 3 && text.ends_with("000"); ++group) text.resize(text.size() - 3);
  if (!text.ends_with('.')) return text;
  text.pop_back();
  return text.ends_with(":00") ? text.substr(0, text.size() - 3) : text;
}

/// Whether every character passes Java's `Character.isWhitespace`.
inline bool is_java_blank(std::string_view text) {
  while (!text.empty()) {
    const auto [c, size] = first_code_point(text);
    const bool blank = (c >= 9 && c <= 13) || (c >= 0x1c && c <= 0x20) || c == 0x1680 ||
                       (c >= 0x2000 && c <= 0x200a && c != 0x2007) || c == 0x2028 || c == 0x2029 ||
                       c == 0x205f || c == 0x3000;
    if (size == 0 || !blank) return false;
    text.remove_prefix(size);
  }
  return true;
}

/// The legacy spelling, which is the default, shows dates and times as their stored numbers.
inline std::string partition_value_text(Datum value, const DataType& type, bool legacy) {
  if (type.holds_bytes()) return std::string(value.bytes);
  if (type.kind() == TypeKind::float32) return java_float_text(value.to_float());
  if (type.kind() == TypeKind::float64) return java_float_text(value.to_double());
  if (legacy && type.is_timestamp()) return java_date_time_text(value);
  const bool as_number = legacy && (type.kind() == TypeKind::date || type.kind() == TypeKind::time);
  std::string text = format_datum(value, as_number ? types::integer() : type);
  if (!legacy && type.kind() == TypeKind::time && type.precision() > 0) {
    while (text.ends_with('0') && !text.ends_with(".0")) text.pop_back();
  }
  return text;
}

inline std::string escape_path_name(std::string_view name) {
  constexpr std::string_view special = "\"#%'*/:=?\\\x7f{}[]^";
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string out;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && special.find(c) == std::string_view::npos) {
      out += c;
    } else {
      out += {'%', digits[byte >> 4], digits[byte & 15]};
    }
  }
  return out;
}

/// As Python's `str` prints a `Decimal`, which has an exponent if it is below 10^-6.
inline std::string python_decimal_text(Datum value, const DataType& type) {
  std::string digits = format_datum(value, types::decimal(38, 0));
  const std::string sign = digits.starts_with('-') ? "-" : "";
  digits.erase(0, sign.size());
  const std::int64_t exponent = std::ssize(digits) - 1 - type.scale();
  if (exponent >= -6) return format_datum(value, type);
  if (digits.size() > 1) digits.insert(1, ".");
  return concat(sign, digits, "E", exponent);
}

/// As pypaimon spells a value, which it does not escape. Not for floats or bytes.
inline std::string python_value_text(std::optional<Datum> value, const DataType& type) {
  if (!value) return "None";
  if (type.holds_bytes()) return std::string(value->bytes);
  if (type.kind() == TypeKind::boolean) return value->number != 0 ? "True" : "False";
  if (type.kind() == TypeKind::decimal) return python_decimal_text(*value, type);
  if (!type.is_timestamp() && type.kind() != TypeKind::time) return format_datum(*value, type);
  std::string text = type.is_timestamp() ? format_datum(*value, types::timestamp(6))
                                         : format_datum(*value, types::time(3)) + "000";
  if (text.ends_with(".000000")) text.resize(text.rfind('.'));
  return text;
}

/// Partition keys and the options that name their folders.
struct PartitionLayout {
  static Result<PartitionLayout> of(std::string_view location, const TableSchema& schema) {
    PartitionLayout out{
        schema.partition_fields(), std::string(location),
        schema.options.find("partition.default-name").value_or("__DEFAULT_PARTITION__")};
    if (const auto folder = schema.options.find("data-file.path-directory")) {
      const bool absolute =
          folder->starts_with('/') || folder->find(":/") != std::string_view::npos;
      out.root = absolute ? std::string(*folder) : concat(location, "/", *folder);
    }
    TARN_TRY(out.legacy, schema.options.boolean("partition.legacy-name", true));
    return out;
  }

  Schema keys;
  std::string root;
  std::string_view default_name;  ///< It borrows from the schema.
  bool legacy = true;
};

/// The names that writers give the folder of one key's value. It borrows its arguments.
class FolderName {
 public:
  FolderName(const PartitionLayout& layout, const Field& key, std::optional<Datum> value)
      : key_(key), value_(value), prefix_(escape_path_name(key.name) + "=") {
    const DataType& type = key.type;
    const std::string text = value ? partition_value_text(*value, type, layout.legacy) : "";
    const bool is_blank = is_java_blank(text);
    known_.push_back(prefix_ + escape_path_name(is_blank ? layout.default_name : text));
    if (is_blank) add_unescaped(layout.default_name);
    if (value && (type.is_floating() || type.is_binary())) {
      is_open_ = true;
      return;
    }
    add_unescaped(python_value_text(value, type));
    if (!value || type.kind() != TypeKind::timestamp_ltz) return;
    add_unescaped(python_value_text(value, type) + "+00:00");
    is_open_ = !layout.legacy;
  }

  /// As Java spells it, in UTC and from JDK 19 on.
  const std::string& usual() const { return known_[0]; }
  /// Whether every writer spells it so.
  bool is_certain() const { return known_.size() == 1 && !is_open_; }

  /// The paths in a folder that may be this value's, the likeliest first. `names` are the folder's,
  /// sorted. They may be another value's too: only the files in them can tell.
  std::vector<std::string> among(std::span<const std::string> names) const {
    std::vector<std::string> found;
    for (const std::string& path : known_) {
      // A slash that is not escaped makes several folders.
      if (std::binary_search(names.begin(), names.end(), path.substr(0, path.find('/')))) {
        found.push_back(path);
      }
    }
    if (!is_open_) return found;
    const auto add_if = [&](const std::string& start, const auto& may_spell) {
      auto name = std::lower_bound(names.begin(), names.end(), start);
      for (; name != names.end() && name->starts_with(start); ++name) {
        if (std::find(known_.begin(), known_.end(), *name) == known_.end() &&
            may_spell(std::string_view(*name).substr(prefix_.size()))) {
          found.push_back(*name);
        }
      }
    };
    if (!key_.type.is_timestamp()) {
      // The legacy name of a byte array is its address in the writer's JVM.
      add_if(prefix_,
             [&](std::string_view text) { return key_.type.is_binary() || is_float(text); });
      return found;
    }
    // Java prints it in the writer's zone. Zones differ by whole seconds, and by less than a day.
    constexpr std::int64_t day = 86'400'000 * nanos_per_milli;
    const std::string_view fraction = std::string_view(usual()).substr(fraction_at(usual()));
    for (const std::int64_t shift : {std::int64_t{0}, day, -day}) {
      const std::string text = format_datum(value_->number + shift, key_.type);
      add_if(prefix_ + text.substr(0, text.find(' ') + 1),
             [&](std::string_view name) { return name.ends_with(fraction); });
    }
    return found;
  }

 private:
  void add_unescaped(std::string_view text) {
    std::string name = concat(key_.name, "=", text);
    if (std::find(known_.begin(), known_.end(), name) == known_.end())
      known_.push_back(std::move(name));
  }

  std::size_t fraction_at(const std::string& name) const {
    return std::min(name.find('.', prefix_.size()), name.size());
  }

  /// Python and each JDK print other digits, which all read back as the value.
  bool is_float(std::string_view text) const {
    const auto read = [&](auto number) {
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
      return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                      : std::nullopt;
    };
    if (key_.type.kind() == TypeKind::float32) {
      const auto number = read(0.0F);
      return number && Datum::of_float(*number) == *value_;
    }
    const auto number = read(0.0);
    return number && Datum::of_double(*number) == *value_;
  }

  const Field& key_;
  std::optional<Datum> value_;
  std::string prefix_;
  std::vector<std::string> known_;
  bool is_open_ = false;  // whether it may have names that cannot be listed in advance
};

/// One for each key. They borrow from both arguments.
inline Result<std::vector<FolderName>> folder_names(const PartitionLayout& layout,
                                                    const BinaryRow& partition) {
  const Schema& keys = layout.keys;
  if (partition.size() != keys.size()) {
    return corrupt("a partition has ", partition.size(), " values for ", keys.size(), " keys");
  }
  std::vector<FolderName> names;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    TARN_TRY(const std::optional<Datum> value, partition.datum(i, keys[i].type));
    names.emplace_back(layout, keys[i], value);
  }
  return names;
}

inline std::string bucket_name(std::int32_t bucket) {
  return bucket == -2 ? "bucket-postpone" : concat("bucket-", bucket);
}

}  // namespace tarn::inline v1::detail
