#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <tarn/core/result.hpp>
#include <tarn/core/text.hpp>

namespace tarn::inline v1::detail {

/// A LIKE pattern: parts separated by `%`. Matching takes at most text size x pattern size steps.
class Pattern {
 public:
  static Result<Pattern> like(std::string_view text) {
    Pattern pattern;
    pattern.parts_.resize(1);
    for (std::size_t i = 0; i < text.size(); ++i) {
      Part& part = pattern.parts_.back();
      if (text[i] == '%') {
        if (pattern.parts_.size() == 1 || !part.empty()) pattern.parts_.emplace_back();
      } else if (text[i] == '_') {
        part.literals.emplace_back();
      } else {
        const bool escapes = text[i] == '\\';
        if (escapes) ++i;
        if (escapes && (i == text.size() || text.find_first_of("%_\\", i) != i)) {
          return invalid("in the pattern ", quote(text), ", \\ must be followed by %, _ or \\");
        }
        part.literals.back() += text[i];
      }
    }
    return pattern;
  }

  /// `text` taken literally, with anything allowed before it, after it or both.
  static Pattern around(std::string_view text, bool any_before, bool any_after) {
    Pattern pattern;
    if (any_before) pattern.parts_.emplace_back();
    pattern.parts_.push_back({{std::string(text)}});
    if (any_after) pattern.parts_.emplace_back();
    return pattern;
  }

  /// What every match starts with.
  const std::string& prefix() const { return parts_[0].literals[0]; }
  /// Whether the prefix is the only match.
  bool is_literal() const { return parts_.size() == 1 && parts_[0].literals.size() == 1; }
  /// Whether everything that starts with the prefix matches.
  bool is_prefix() const {
    return parts_.size() == 2 && parts_[0].literals.size() == 1 && parts_[1].empty();
  }

  /// Text between wildcards, and whether it must start or end a match.
  struct Piece {
    std::string_view text;
    bool at_start;
    bool at_end;
  };

  /// None of them is empty.
  std::vector<Piece> pieces() const {
    std::vector<Piece> found;
    for (const Part& part : parts_) {
      for (const std::string& literal : part.literals) {
        if (literal.empty()) continue;
        found.push_back(
            {literal, &literal == &prefix(), &literal == &parts_.back().literals.back()});
      }
    }
    return found;
  }

  /// Whether it has a `_`.
  bool counts_characters() const {
    return std::any_of(parts_.begin(), parts_.end(),
                       [](const Part& part) { return part.literals.size() > 1; });
  }

  bool matches(std::string_view text) const {
    std::size_t at = parts_[0].match(text, 0);
    if (parts_.size() == 1 || at == none) return at == text.size();
    // Taking each middle part as early as possible leaves the most room for the rest.
    for (std::size_t i = 1; i + 1 < parts_.size() && at != none; ++i) {
      at = parts_[i].find(text, at, /*at_end=*/false);
    }
    return at != none && parts_.back().find(text, at, /*at_end=*/true) != none;
  }

 private:
  static constexpr std::size_t none = std::string_view::npos;

  static bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

  /// Literal text, with exactly one character of any kind between each literal and the next.
  struct Part {
    std::vector<std::string> literals{1};

    bool empty() const { return literals.size() == 1 && literals[0].empty(); }

    /// The end of the match that starts at `at`, or `none`.
    std::size_t match(std::string_view text, std::size_t at) const {
      for (const std::string& literal : literals) {
        if (&literal != literals.data()) {
          if (at == text.size() || continues_character(text[at])) return none;
          for (++at; at < text.size() && continues_character(text[at]);) ++at;
        }
        if (!text.substr(at).starts_with(literal)) return none;
        at += literal.size();
      }
      return at;
    }

    /// The end of the first match that starts at or after `from`, or `none`.
    std::size_t find(std::string_view text, std::size_t from, bool at_end) const {
      if (at_end && literals.size() == 1) {
        return text.substr(from).ends_with(literals[0]) ? text.size() : none;
      }
      for (; (from = text.find(literals[0], from)) != none; ++from) {
        const std::size_t end = match(text, from);
        if (at_end ? end == text.size() : end != none) return end;
      }
      return none;
    }
  };

  std::vector<Part> parts_;
};

}  // namespace tarn::inline v1::detail
