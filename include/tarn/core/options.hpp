#pragma once

#include <charconv>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <tarn/core/result.hpp>
#include <tarn/core/text.hpp>

namespace tarn::inline v1 {

/// A size as Paimon writes it: digits, then an optional unit in any case. `64 kb`, `1MB`, `500`.
inline Result<std::uint64_t> parse_memory_size(std::string_view text) {
  const std::string_view trimmed = detail::trim(text);
  std::uint64_t number = 0;
  const auto parsed = std::from_chars(trimmed.data(), trimmed.data() + trimmed.size(), number);
  const std::string_view unit =
      detail::trim(trimmed.substr(static_cast<std::size_t>(parsed.ptr - trimmed.data())));
  constexpr std::string_view names[][3] = {{"", "b", "bytes"},
                                           {"k", "kb", "kibibytes"},
                                           {"m", "mb", "mebibytes"},
                                           {"g", "gb", "gibibytes"},
                                           {"t", "tb", "tebibytes"}};
  for (int power = 0; power < 5 && parsed.ec != std::errc::invalid_argument; ++power) {
    for (const std::string_view name : names[power]) {
      if (!detail::equal_ignoring_case(unit, name)) continue;
      if (parsed.ec != std::errc() || number > std::uint64_t{INT64_MAX} >> (10 * power)) {
        return detail::invalid(quote(text), " is too large a size");
      }
      return number << (10 * power);
    }
  }
  return detail::invalid(quote(text), " is not a size: a whole number, then b, kb, mb, gb or tb");
}

/// Paimon's table options. The typed getters give `fallback` for an absent key, and an error that
/// names the key for a bad value.
class Options {
 public:
  using Map = std::map<std::string, std::string, std::less<>>;

  Options() = default;
  Options(std::initializer_list<Map::value_type> entries) : entries_(entries) {}
  explicit Options(Map entries) : entries_(std::move(entries)) {}

  const Map& entries() const { return entries_; }
  void set(std::string key, std::string value) {
    entries_.insert_or_assign(std::move(key), std::move(value));
  }

  std::optional<std::string_view> find(std::string_view key) const {
    const auto found = entries_.find(key);
    if (found == entries_.end()) return std::nullopt;
    return found->second;
  }

  Result<bool> boolean(std::string_view key, bool fallback) const {
    const auto text = find(key);
    if (!text) return fallback;
    if (detail::equal_ignoring_case(detail::trim(*text), "true")) return true;
    if (detail::equal_ignoring_case(detail::trim(*text), "false")) return false;
    return bad_value(key, "true or false");
  }

  Result<std::int64_t> integer(std::string_view key, std::int64_t fallback,
                               std::int64_t min = INT64_MIN, std::int64_t max = INT64_MAX) const {
    const auto text = find(key);
    if (!text) return fallback;
    std::int64_t value = 0;
    if (parse(*text, value) && value >= min && value <= max) return value;
    return bad_value(key, detail::concat("a whole number from ", min, " to ", max));
  }

  Result<double> number(std::string_view key, double fallback) const {
    const auto text = find(key);
    if (!text) return fallback;
    double value = 0;
    constexpr double max = std::numeric_limits<double>::max();
    if (parse(*text, value) && value >= -max && value <= max) return value;
    return bad_value(key, "a finite number");
  }

  Result<std::uint64_t> memory_size(std::string_view key, std::uint64_t fallback,
                                    std::uint64_t min = 0, std::uint64_t max = INT64_MAX) const {
    const auto text = find(key);
    if (!text) return fallback;
    TARN_TRY(const auto size, parse_memory_size(*text).within("option " + quote(key)));
    if (size >= min && size <= max) return size;
    return bad_value(key, detail::concat("from ", min, " to ", max, " bytes"));
  }

  /// "option `key` is `value`, but must be `expected`", for a rule that the getters cannot state.
  Error bad_value(std::string_view key, std::string_view expected) const {
    return detail::invalid("option ", quote(key), " is ", quote(find(key).value_or("")),
                           ", but must be ", expected);
  }

  friend bool operator==(const Options&, const Options&) = default;

 private:
  template <class T>
  static bool parse(std::string_view text, T& value) {
    text = detail::trim(text);
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
    return parsed.ec == std::errc() && parsed.ptr == text.data() + text.size();
  }

  Map entries_;
};

}  // namespace tarn::inline v1
