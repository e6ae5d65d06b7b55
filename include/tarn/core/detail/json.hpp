#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include <tarn/core/context.hpp>
#include <tarn/core/text.hpp>

// nlohmann JSON reports a mistake by throwing, or by aborting when exceptions are off. These
// helpers check first. Only the headers that read JSON include this one.

namespace tarn::inline v1::detail {

using Json = nlohmann::json;

/// The deepest nesting of brackets outside strings.
inline std::uint64_t json_depth(std::string_view text) {
  std::int64_t depth = 0;
  std::int64_t deepest = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (in_string && c == '\\') ++i;
    if (!in_string && (c == '[' || c == '{')) deepest = std::max(deepest, ++depth);
    if (!in_string && (c == ']' || c == '}')) --depth;
  }
  return static_cast<std::uint64_t>(deepest);
}

/// Accepts every value, and notes how far the parser had read when it gave up.
struct JsonFaultFinder {
  static bool null() { return true; }
  static bool boolean(bool /*value*/) { return true; }
  static bool number_integer(std::int64_t /*value*/) { return true; }
  static bool number_unsigned(std::uint64_t /*value*/) { return true; }
  static bool number_float(double /*value*/, const std::string& /*text*/) { return true; }
  static bool string(std::string& /*value*/) { return true; }
  static bool binary(Json::binary_t& /*value*/) { return true; }
  static bool start_object(std::size_t /*size*/) { return true; }
  static bool key(std::string& /*name*/) { return true; }
  static bool end_object() { return true; }
  static bool start_array(std::size_t /*size*/) { return true; }
  static bool end_array() { return true; }
  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*cause*/) {
    bytes_read = position;
    return false;
  }

  std::size_t bytes_read = 0;
};

/// Why `text` is not JSON, for someone who may have edited it by hand.
[[gnu::cold]] inline std::string json_fault(std::string_view text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
      (text.size() > 1 && (text[0] == '\0') != (text[1] == '\0'))) {
    return "line 1 is UTF-16, not UTF-8";
  }
  JsonFaultFinder finder;
  Json::sax_parse(text, &finder);
  const std::string_view before = text.substr(0, finder.bytes_read - 1);
  const std::string line = concat("line ", std::count(before.begin(), before.end(), '\n') + 1);
  if (before.size() == text.size()) return "it is cut short in " + line;
  const std::size_t start = before.rfind('\n') + 1;  // 0 if there is none
  if (!is_utf8(text.substr(start, text.find('\n', start) - start))) return line + " is not UTF-8";
  return concat(line, " is malformed at byte ", before.size() - start + 1);
}

/// Bounds the depth too, so that callers may recurse over the result.
inline Result<Json> parse_json(std::string_view text, std::string_view subject,
                               const Limits& limits) {
  if (text.size() > limits.max_metadata_bytes) {
    return over_limit(concat("the size of ", subject), text.size(), "max_metadata_bytes",
                      limits.max_metadata_bytes);
  }
  // A level of a row type is three of JSON: the type, its list of fields, and a field.
  if (const std::uint64_t depth = json_depth(text) / 3; depth > limits.max_nesting_depth) {
    return over_limit(concat("the depth of ", subject), depth, "max_nesting_depth",
                      limits.max_nesting_depth);
  }
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) return corrupt(subject, " is not valid JSON: ", json_fault(text));
  return json;
}

/// Malformed UTF-8 in a string becomes U+FFFD. A negative `indent` gives one line.
inline std::string dump_json(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Typed members of an untrusted JSON object. A member that is null counts as absent. Errors name
/// `subject`. Both arguments must outlive this view.
class JsonObject {
 public:
  JsonObject(const Json& json, std::string_view subject) : json_(json), subject_(subject) {}

  const Json* find(std::string_view key) const {
    const auto found = json_.find(key);  // finds nothing in what is not an object
    return found == json_.end() || found->is_null() ? nullptr : &*found;
  }

  Result<const Json*> member(std::string_view key) const {
    if (const Json* value = find(key)) return value;
    return lacks(key, "a value");
  }

  Result<const Json*> array(std::string_view key) const {
    if (const Json* value = find(key); value && value->is_array()) return value;
    return lacks(key, "a list");
  }

  Result<std::int64_t> integer(std::string_view key, std::int64_t min = INT64_MIN,
                               std::int64_t max = INT64_MAX) const {
    const Json* value = find(key);
    if (!value || !value->is_number_integer()) return lacks(key, "a whole number");
    const auto number = value->get<std::int64_t>();
    if (number < min || number > max || (number < 0 && value->is_number_unsigned())) {
      return lacks(key, concat("a number from ", min, " to ", max));
    }
    return number;
  }

  Result<std::optional<std::int64_t>> optional_integer(std::string_view key,
                                                       std::int64_t min = INT64_MIN) const {
    if (!find(key)) return std::nullopt;
    TARN_TRY(const std::int64_t number, integer(key, min));
    return number;
  }

  Result<std::string> text(std::string_view key) const {
    const Json* value = find(key);
    if (!value || !value->is_string()) return lacks(key, "a string");
    return value->get_ref<const std::string&>();
  }

  Result<std::optional<std::string>> optional_text(std::string_view key) const {
    if (!find(key)) return std::nullopt;
    TARN_TRY(std::string value, text(key));
    return value;
  }

  /// An absent list is empty.
  Result<std::vector<std::string>> texts(std::string_view key) const {
    std::vector<std::string> out;
    if (!find(key)) return out;
    TARN_TRY(const Json* items, array(key));
    for (const Json& item : *items) {
      if (!item.is_string()) return lacks(key, "a list of strings");
      out.push_back(item.get_ref<const std::string&>());
    }
    return out;
  }

  Error lacks(std::string_view key, std::string_view expected) const {
    return corrupt(subject_, " needs ", expected, " for ", quote(key));
  }

 private:
  const Json& json_;
  std::string_view subject_;
};

/// A string as it is, and any other value as JSON, which is how Java reads an option's value.
inline std::string json_as_text(const Json& value) {
  return value.is_string() ? value.get_ref<const std::string&>() : dump_json(value);
}

}  // namespace tarn::inline v1::detail
