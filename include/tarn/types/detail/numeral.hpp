#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include <tarn/core/text.hpp>
#include <tarn/types/datum.hpp>

namespace tarn::inline v1::detail {

/// The largest whole number that is not above some value, and whether it is that value.
struct Floor {
  Int128 number = 0;
  bool exact = true;
};

/// A number in decimal text, of any size and precision: `digits` x 10^`exponent`.
class Numeral {
 public:
  /// `-12`, `+.5`, `4.9E-324`.
  static std::optional<Numeral> parse(std::string_view text) {
    Numeral out;
    out.negative_ = take_sign(text);
    const std::string_view whole = take_digits(text);
    const std::string_view fraction = take(text, '.') ? take_digits(text) : "";
    if (whole.empty() && fraction.empty()) return std::nullopt;
    if (take(text, 'e')) {
      const bool negative = take_sign(text);
      const std::string_view digits = take_digits(text);
      if (digits.empty()) return std::nullopt;
      for (const char c : digits) {
        out.exponent_ = std::min(out.exponent_ * 10 + (c - '0'), std::int64_t{1} << 56);
      }
      if (negative) out.exponent_ = -out.exponent_;
    }
    if (!text.empty()) return std::nullopt;
    out.exponent_ -= std::ssize(fraction);
    out.digits_.append(whole).append(fraction);
    out.digits_.erase(0, out.digits_.find_first_not_of('0'));
    return out;
  }

  /// This number x 10^`scale`. Beyond 38 digits it is the lowest or highest key, and not exact.
  Floor scaled(int scale) const {
    if (digits_.empty()) return {};
    const std::int64_t whole_digits = std::ssize(digits_) + exponent_ + scale;
    if (whole_digits > 38) return {(negative_ ? Key::lowest() : Key::highest()).number, false};
    const auto kept = static_cast<std::size_t>(std::max<std::int64_t>(whole_digits, 0));
    Int128 number = 0;
    for (std::size_t i = 0; i < kept; ++i) {
      number = number * 10 + (i < digits_.size() ? digits_[i] - '0' : 0);
    }
    const bool exact = digits_.find_first_not_of('0', kept) == std::string::npos;
    return {negative_ ? -number - (exact ? 0 : 1) : number, exact};
  }

  /// As `scaled`, but rounded half away from zero.
  Int128 rounded(int scale) const {
    Numeral size = *this;
    size.negative_ = false;
    const std::int64_t next = std::ssize(digits_) + exponent_ + scale;
    const bool up =
        next >= 0 && next < std::ssize(digits_) && digits_[static_cast<std::size_t>(next)] >= '5';
    return (size.scaled(scale).number + (up ? 1 : 0)) * (negative_ ? -1 : 1);
  }

  /// The nearest `T`, rounded once. A zero keeps its sign.
  template <std::floating_point T>
  T nearest() const {
    const std::string text = concat("0", digits_, "e", exponent_);
    T value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
      const bool huge = !digits_.empty() && std::ssize(digits_) + exponent_ > 0;
      value = huge ? std::numeric_limits<T>::infinity() : 0;
    }
    return negative_ ? -value : value;
  }

 private:
  static bool take(std::string_view& text, char lower) {
    if (text.empty() || to_lower(text.front()) != lower) return false;
    text.remove_prefix(1);
    return true;
  }
  static bool take_sign(std::string_view& text) { return !take(text, '+') && take(text, '-'); }
  static std::string_view take_digits(std::string_view& text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    return digits;
  }

  bool negative_ = false;
  std::string digits_;  // without leading zeros, so empty for zero
  std::int64_t exponent_ = 0;
};

/// `unscaled` / 10^`scale`, with exactly `scale` digits after the point.
inline std::string format_decimal(Int128 unscaled, int scale) {
  UInt128 rest = unscaled < 0 ? 0 - static_cast<UInt128>(unscaled) : static_cast<UInt128>(unscaled);
  std::string out;
  for (int written = 0; rest != 0 || written <= scale; ++written, rest /= 10) {
    if (written == scale && scale > 0) out += '.';
    out += static_cast<char>('0' + static_cast<int>(rest % 10));
  }
  if (unscaled < 0) out += '-';
  return {out.rbegin(), out.rend()};
}

/// The shortest text that reads back as `value`, or `NaN`, `Infinity` or `-Infinity`.
template <std::floating_point T>
std::string format_floating(T value) {
  char text[32];
  const std::string out(text, std::to_chars(text, text + sizeof text, value).ptr);
  if (out.ends_with("nan")) return "NaN";
  if (out.ends_with("inf")) return value < 0 ? "-Infinity" : "Infinity";
  return out.find_first_of(".e") == std::string::npos ? out + ".0" : out;
}

}  // namespace tarn::inline v1::detail
