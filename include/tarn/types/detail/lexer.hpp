#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <tarn/core/result.hpp>
#include <tarn/core/text.hpp>

namespace tarn::inline v1::detail {

/// The words, symbols, numbers and quoted text of types and predicates. Each `accept` takes its
/// token only if it is next.
class Lexer {
 public:
  /// `subject` names the text in errors.
  Lexer(std::string_view text, std::string_view subject) : text_(text), subject_(subject) {
    advance(text.starts_with("\xef\xbb\xbf") ? 3 : 0);  // a byte-order mark
  }

  bool at_end() const { return position_ == text_.size(); }
  bool next_is(std::string_view symbol) const { return rest().starts_with(symbol); }

  bool accept(std::string_view symbol) {
    if (!next_is(symbol)) return false;
    advance(symbol.size());
    return true;
  }

  /// `keywords` are separated by one space, and match in any case. Takes all of them or none.
  bool accept_keywords(std::string_view keywords) {
    Lexer ahead = *this;
    while (!keywords.empty()) {
      const std::string_view keyword = keywords.substr(0, keywords.find(' '));
      if (!equal_ignoring_case(ahead.next_word(), keyword)) return false;
      ahead.advance(keyword.size());
      keywords.remove_prefix(std::min(keyword.size() + 1, keywords.size()));
    }
    *this = ahead;
    return true;
  }

  /// Anything that starts like a number, up to its end. The caller checks the spelling.
  std::optional<std::string_view> accept_number() {
    const std::string_view text = rest();
    std::size_t size = next_is("-") || next_is("+") ? 1 : 0;
    if (size == text.size() || !(is_digit(text[size]) || text[size] == '.')) return std::nullopt;
    for (++size; size < text.size(); ++size) {
      const char c = text[size];
      const bool exponent_sign = (c == '-' || c == '+') && to_lower(text[size - 1]) == 'e';
      if (!is_word_character(c) && c != '.' && !exponent_sign) break;
    }
    advance(size);
    return text.substr(0, size);
  }

  Status expect(std::string_view symbol) {
    if (accept(symbol)) return {};
    return expected(quote(symbol));
  }

  /// A bare word, or one in backticks or double quotes.
  Result<std::string> name() {
    if (next_is("`") || next_is("\"")) return quoted(rest().front());
    const std::string_view word = next_word();
    if (word.empty()) return expected("a column name");
    advance(word.size());
    return std::string(word);
  }

  /// The text up to the closing `mark`; a doubled one stands for itself. A `mark` must be next.
  Result<std::string> quoted(char mark) {
    std::string out;
    for (std::size_t at = position_ + 1; at < text_.size(); ++at) {
      const bool is_mark = text_[at] == mark;
      if (is_mark) ++at;
      if (is_mark && (at == text_.size() || text_[at] != mark)) {
        advance(at - position_);
        return out;
      }
      out += text_[at];
    }
    return fault("a quote is never closed");
  }

  Error expected(std::string_view what) const {
    return fault("expected ", what, ", but found ",
                 at_end() ? std::string("the end") : quote(rest().substr(0, 24)));
  }

  Error fault(const auto&... parts) const {
    return invalid(subject_, ": ", parts...).at(position_);
  }

 private:
  static bool is_word_character(char c) {
    return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'z') || c == '_' || c == '$' ||
           static_cast<unsigned char>(c) >= 0x80;
  }

  std::string_view rest() const { return text_.substr(position_); }

  std::string_view next_word() const {
    const std::string_view text = rest();
    std::size_t size = 0;
    while (size < text.size() && is_word_character(text[size])) ++size;
    return text.substr(0, size);
  }

  void advance(std::size_t size) {
    position_ += size;
    while (!at_end() && is_space(text_[position_])) ++position_;
  }

  std::string_view text_;
  std::string_view subject_;
  std::size_t position_ = 0;
};

}  // namespace tarn::inline v1::detail
