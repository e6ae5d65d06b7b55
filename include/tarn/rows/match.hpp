#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include <tarn/rows/row_set.hpp>
#include <tarn/types/filter.hpp>

namespace tarn::inline v1 {

/// An index's answer. Whatever its kind, it never rules out a row that matches.
class Match {
 public:
  enum class Kind : std::uint8_t {
    exact,     ///< The rows are those that match. The host need not apply the filter again.
    superset,  ///< The rows include every one that matches.
    unknown,   ///< Any row may match.
  };

  static Match exact(RowSet rows) { return {Kind::exact, std::move(rows)}; }
  static Match superset(RowSet rows) {
    return {rows.empty() ? Kind::exact : Kind::superset, std::move(rows)};
  }
  static Match unknown() { return {Kind::unknown, {}}; }

  Kind kind() const { return kind_; }
  bool is_exact() const { return kind_ == Kind::exact; }
  bool is_unknown() const { return kind_ == Kind::unknown; }
  /// Whether no row can match.
  bool is_empty() const { return !is_unknown() && rows_.empty(); }

  /// An unknown answer has no rows to give: check for it first.
  const RowSet& rows() const& {
    TARN_ASSERT(!is_unknown());
    return rows_;
  }
  RowSet rows() && {
    TARN_ASSERT(!is_unknown());
    return std::move(rows_);
  }

  /// The answer for the AND of two predicates.
  friend Match operator&(Match a, Match b) {
    if (a.is_unknown()) return b.is_unknown() ? unknown() : superset(std::move(b.rows_));
    if (!b.is_unknown()) a.rows_ &= b.rows_;
    return a.is_exact() && b.is_exact() ? exact(std::move(a.rows_)) : superset(std::move(a.rows_));
  }

  /// The answer for the OR of two predicates.
  friend Match operator|(Match a, Match b) {
    if (a.is_unknown() || b.is_unknown()) return unknown();
    a.rows_ |= std::move(b.rows_);
    return {std::max(a.kind_, b.kind_), std::move(a.rows_)};
  }

  friend bool operator==(const Match&, const Match&) = default;

 private:
  Match(Kind kind, RowSet&& rows) : kind_(kind), rows_(std::move(rows)) {}

  Kind kind_;
  RowSet rows_;
};

constexpr std::string_view to_string(Match::Kind kind) {
  if (kind == Match::Kind::unknown) return "unknown";
  return kind == Match::Kind::exact ? "exact" : "superset";
}

/// Combines answers over a filter's tree. `answer(leaf)` returns a `Result<Match>` for a `column`
/// or `element` leaf, and is not called once the outcome is settled. A plain TRUE is unknown,
/// because only the caller can know which rows exist.
template <class Answer>
Result<Match> evaluate_leaves(const Filter& filter, const Answer& answer) {
  if (filter.kind == Filter::Kind::unknown) return Match::unknown();
  const bool all = filter.kind == Filter::Kind::all_of;
  if (!all && filter.kind != Filter::Kind::any_of) return answer(filter);
  Match match = all ? Match::unknown() : Match::exact({});
  for (const Filter& child : filter.children) {
    TARN_TRY(Match next, evaluate_leaves(child, answer));
    if (&child == filter.children.data()) {
      match = std::move(next);
    } else {
      match = all ? std::move(match) & std::move(next) : std::move(match) | std::move(next);
    }
    if (all ? match.is_empty() : match.is_unknown()) break;
  }
  return match;
}

/// As `evaluate_leaves`, for an index of scalars: it calls `answer(column, values)`.
template <class Answer>
Result<Match> evaluate(const Filter& filter, const Answer& answer) {
  return evaluate_leaves(filter, [&](const Filter& leaf) -> Result<Match> {
    if (leaf.kind != Filter::Kind::column) return Match::unknown();
    return answer(leaf.column, leaf.values);
  });
}

}  // namespace tarn::inline v1
