#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/global_index/detail/fm/format.hpp>
#include <tarn/types/column_filter.hpp>

namespace tarn::inline v1::detail::fm {

/// An interval of a text's sorted suffixes: from those that start with `texts[0]`, up to those that
/// start with `texts[1]`, of which it takes as many as `takes` says.
struct Search {
  enum class Takes : std::uint8_t { none, those_at_row_end, all };
  static constexpr std::uint32_t anywhere = UINT32_MAX;

  std::string_view texts[2];
  Takes takes;
  /// The symbol before them, if any. Every row follows `row_end` but the first, which, as if the
  /// text were a ring, follows `text_end`. The suffixes after either are in the order of their
  /// rows' values, so any range of keys is an interval.
  std::uint32_t lead = anywhere;

  std::size_t length() const { return std::max(texts[0].size(), texts[1].size()); }
  std::size_t steps() const { return length() + (lead == anywhere ? 0 : 1); }
};

/// Which of the rows that are not NULL are wanted.
struct Test {
  enum class Kind : std::uint8_t { found, all_of, any_of, negation, unknown };

  Kind kind = Kind::unknown;
  bool is_exact = true;  ///< If not, it or one of its children gives a superset.
  std::vector<Test> children{};
  /// For `found`: the rows that any of these searches finds.
  std::uint32_t first_search = 0;
  std::uint32_t end_search = 0;
};

/// A column's filter as searches. It borrows the filter's text.
class Plan {
 public:
  explicit Plan(const ColumnFilter& values) : root_(test_of(values)) {}

  const Test& root() const { return root_; }
  const std::vector<Search>& searches() const { return searches_; }

 private:
  using Kind = Test::Kind;
  using Takes = Search::Takes;

  static Test unknown() { return {Kind::unknown, false}; }

  Test test_of(const ColumnFilter& values) {
    const auto* residual = values.residual();
    if (!residual) return test_of(values.ranges());
    // The ranges say nothing that the residual does not.
    const std::size_t earlier = searches_.size();
    Test test{residual->pattern || residual->all ? Kind::all_of : Kind::any_of};
    if (residual->pattern) {
      for (const Pattern::Piece& piece : residual->pattern->pieces()) {
        const Takes takes = piece.at_end ? Takes::those_at_row_end : Takes::all;
        test.children.push_back({Kind::found, true, {}, search_count()});
        add({{piece.text, piece.text}, takes}, piece.at_start);
        test.children.back().end_search = search_count();
      }
      test.is_exact = test.children.size() <= 1 && !residual->pattern->counts_characters();
    }
    for (const ColumnFilter& part : residual->parts) {
      test.children.push_back(test_of(part));
      test.is_exact &= test.children.back().is_exact;
    }
    const auto count = std::count_if(test.children.begin(), test.children.end(),
                                     [](const Test& child) { return child.kind == Kind::unknown; });
    const bool narrows = test.kind == Kind::all_of ? count < std::ssize(test.children) : count == 0;
    if (test.is_exact) return residual->negated ? negation_of(std::move(test)) : test;
    if (narrows && !residual->negated) return test;
    searches_.resize(earlier);
    return unknown();
  }

  /// Ranges that are open at both ends, as of `<>` and NOT IN, should have more rows than the rest.
  Test test_of(const KeyRanges& ranges) {
    const auto list = ranges.list();
    if (list.empty() || list.front().from.view() > Datum() || list.back().to.number <= 0)
      return found_in(ranges);
    rest_.push_back(std::make_unique<KeyRanges>(ranges.complement()));
    return negation_of(found_in(*rest_.back()));
  }

  /// A key with a number is no text, but lies below or above them all.
  Test found_in(const KeyRanges& ranges) {
    Test test{Kind::found, true, {}, search_count()};
    for (const KeyRange& range : ranges.list()) {
      if (range.from.number > 0 || range.to.view() <= Datum()) continue;
      const std::string_view from = range.from.bytes;
      if (range.is_point(types::string())) {
        add({{from, from}, Takes::those_at_row_end}, true);
      } else if (range == KeyRange::with_prefix(from)) {
        add({{from, from}, Takes::all}, true);
      } else {
        add({{from, range.to.bytes}, range.to.number > 0 ? Takes::all : Takes::none}, true);
      }
    }
    test.end_search = search_count();
    return test;
  }

  static Test negation_of(Test test) {
    Test negation{Kind::negation};
    negation.children.push_back(std::move(test));
    return negation;
  }

  std::uint32_t search_count() const { return static_cast<std::uint32_t>(searches_.size()); }

  void add(Search search, bool at_start) {
    if (!at_start) return searches_.push_back(search);
    for (const std::uint32_t lead : {text_end, row_end}) {
      search.lead = lead;
      searches_.push_back(search);
    }
  }

  std::vector<Search> searches_;
  std::vector<std::unique_ptr<KeyRanges>> rest_;  // complements, whose text the searches borrow
  Test root_;
};

}  // namespace tarn::inline v1::detail::fm
