#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/arrow/array_view.hpp>
#include <tarn/types/detail/column_path.hpp>

namespace tarn::inline v1::detail {

/// An array test, as SQL's `= ANY`: a NULL that might have been the match makes the outcome NULL.
class ArrayTest {
 public:
  static Result<ArrayTest> of(const Predicate& test, const DataType& array, FloatOrder order) {
    if (array.kind() != TypeKind::array) return unsupported("it is not an ARRAY");
    ArrayTest out;
    const std::span<const Value> literals = test.literals;
    const bool all = test.op == Op::array_contains_all;
    for (std::size_t i = 0; i < (all ? literals.size() : 1); ++i) {
      const std::span<const Value> wanted = all ? literals.subspan(i, 1) : literals;
      const Predicate among{Op::in, {}, {wanted.begin(), wanted.end()}};
      const ComparisonBinder binder(array.children()[0].type, order);
      Search& search = out.searches_.emplace_back();
      TARN_TRY(search.hits, binder.bind(among, /*negated=*/false));
      TARN_TRY(search.misses, binder.bind(among, /*negated=*/true));
    }
    out.has_scalars_ = array.children()[0].type.is_scalar();
    return out;
  }

  /// At a row that is not null. Nothing stands for NULL.
  std::optional<bool> outcome(const ArrowView& arrays, std::size_t row) const {
    std::optional<bool> all = true;
    for (const Search& search : searches_) {
      const std::optional<bool> found = find(search, arrays.children()[0], arrays.elements(row));
      if (found == false) return false;
      if (!found) all.reset();
    }
    return all;
  }

 private:
  /// The elements for which `element IN (literals)` is TRUE, and those for which it is FALSE.
  struct Search {
    ColumnFilter hits;
    ColumnFilter misses;
  };

  std::optional<bool> find(const Search& search, const ArrowView& elements,
                           ArrowView::Elements span) const {
    bool all_miss = true;
    for (std::size_t at = span.first; at < span.first + span.count; ++at) {
      if (elements.is_null(at)) {
        all_miss = all_miss && search.misses.matches_null();
        continue;
      }
      const Datum element = has_scalars_ ? elements.value(at) : Datum();
      if (search.hits.matches(element)) return true;
      all_miss = all_miss && search.misses.matches(element);
    }
    return all_miss ? std::optional(false) : std::nullopt;
  }

  std::vector<Search> searches_;  // all must succeed
  bool has_scalars_ = false;
};

/// A value that each row has: that of a column or of a part of one, or the outcome of an array test
/// on it, which is a BOOLEAN.
class RowOperand {
 public:
  explicit RowOperand(ColumnPath path, std::optional<ArrayTest> array_test = {})
      : path_(std::move(path)), array_test_(std::move(array_test)) {}

  const Field& column() const { return path_.column; }
  DataType type() const { return array_test_ ? types::boolean() : path_.type(); }

  /// `top` must have passed `check_type` for `column()`.
  bool is_among(const ColumnFilter& values, const ArrowView& top, std::size_t row) const {
    const ArrowView* view = &top;
    for (const PathStep& step : path_.steps) {
      if (view->is_null(row)) return values.matches_null();
      if (step.is_key) {
        const std::optional<std::size_t> entry = find_entry(step.keys, *view, row);
        if (!entry) return values.matches_null();
        row = *entry;
      }
      view = step.is_key ? &view->children()[1] : view->find(step.to->name);
    }
    if (view->is_null(row)) return values.matches_null();
    if (array_test_) {
      const std::optional<bool> outcome = array_test_->outcome(*view, row);
      return outcome ? values.matches(*outcome) : values.matches_null();
    }
    // A nested value is only ever tested for null, so any datum can stand for it.
    return values.matches(path_.type().is_scalar() ? view->value(row) : Datum());
  }

 private:
  static std::optional<std::size_t> find_entry(const ColumnFilter& wanted, const ArrowView& maps,
                                               std::size_t row) {
    // No literal equals a key that is not a scalar, so those are never read.
    if (wanted.ranges().empty()) return std::nullopt;
    const ArrowView& keys = maps.children()[0];
    const auto [first, count] = maps.elements(row);
    for (std::size_t at = first; at < first + count; ++at) {
      if (!keys.is_null(at) && wanted.matches(keys.value(at))) return at;
    }
    return std::nullopt;
  }

  ColumnPath path_;
  std::optional<ArrayTest> array_test_;
};

}  // namespace tarn::inline v1::detail
