#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/types/detail/pattern.hpp>
#include <tarn/types/key_ranges.hpp>

namespace tarn::inline v1 {

class ColumnFilter;

namespace detail {

/// What a key must pass beyond a filter's ranges: a pattern, or a combination of filters of which
/// some have one. A key that passes lies in those ranges.
struct Residual {
  Residual(Pattern text, bool negate);
  Residual(std::vector<ColumnFilter> filters, bool every);

  bool holds(Datum key) const;

  std::optional<Pattern> pattern;
  bool negated = false;
  std::vector<ColumnFilter> parts;
  bool all = false;
};

}  // namespace detail

/// The values of one column for which a predicate is TRUE. This is all that an index needs to
/// understand: operators, negation, NULL literals and the host's float rules are already resolved.
class ColumnFilter {
 public:
  /// Matches nothing.
  ColumnFilter() = default;
  explicit ColumnFilter(KeyRanges ranges, bool matches_null = false)
      : ranges_(std::move(ranges)), matches_null_(matches_null) {}

  /// The keys that match `pattern` or, if `negated`, those that do not.
  static ColumnFilter of_pattern(detail::Pattern pattern, bool negated) {
    const Key prefix{Datum(pattern.prefix())};
    const KeyRanges ranges = pattern.is_literal()
                                 ? KeyRange{prefix, KeyRange::after(prefix, types::string())}
                                 : KeyRange::with_prefix(prefix.bytes);
    if (pattern.is_literal() || pattern.is_prefix()) {
      return ColumnFilter(negated ? ranges.complement() : ranges);
    }
    ColumnFilter filter(negated ? KeyRanges::all() : ranges);
    filter.residual_ = std::make_shared<Residual>(std::move(pattern), negated);
    return filter;
  }

  /// AND if `all`, otherwise OR.
  static ColumnFilter combine(std::vector<ColumnFilter> parts, bool all) {
    if (parts.size() == 1) return std::move(parts[0]);
    // An intersection is the complement of the union of complements: one sort either way.
    std::vector<KeyRange> ranges;
    bool matches_null = all;
    for (const ColumnFilter& part : parts) {
      const KeyRanges side = all ? part.ranges_.complement() : part.ranges_;
      ranges.insert(ranges.end(), side.list().begin(), side.list().end());
      if (part.matches_null_ != all) matches_null = !all;
    }
    KeyRanges joined(std::move(ranges));
    ColumnFilter filter(all ? joined.complement() : std::move(joined), matches_null);
    if (std::any_of(parts.begin(), parts.end(), [](auto& part) { return part.tests_keys(); })) {
      filter.residual_ = std::make_shared<Residual>(std::move(parts), all);
    }
    return filter;
  }

  /// Every other value, NULL included.
  ColumnFilter complement() const {
    if (!residual_) return ColumnFilter(ranges_.complement(), !matches_null_);
    auto residual = std::make_shared<Residual>(std::vector{*this}, /*every=*/true);
    residual->negated = true;
    ColumnFilter filter(KeyRanges::all(), !matches_null_);
    filter.residual_ = std::move(residual);
    return filter;
  }

  /// Every matching key lies in these. Unless `tests_keys`, every key in them matches.
  const KeyRanges& ranges() const { return ranges_; }
  /// Whether a key in the ranges must still pass `matches`, as for `LIKE '%a'`.
  bool tests_keys() const { return residual_ != nullptr; }
  bool matches_null() const { return matches_null_; }

  /// Text that every matching key contains, as far as patterns say more than `ranges`: what an
  /// index of substrings looks up. The views last as long as this filter.
  std::vector<std::string_view> required_substrings() const {
    if (!residual_ || residual_->negated) return {};
    std::vector<std::string_view> required;
    if (residual_->pattern) {
      for (const auto& piece : residual_->pattern->pieces()) required.push_back(piece.text);
    }
    if (!residual_->all) return required;
    for (const ColumnFilter& part : residual_->parts) {
      const auto more = part.required_substrings();
      required.insert(required.end(), more.begin(), more.end());
    }
    return required;
  }

  /// For tarn's own indexes. Null unless `tests_keys`.
  const detail::Residual* residual() const { return residual_.get(); }

  bool matches(Datum key) const {
    return ranges_.contains(key) && (!residual_ || residual_->holds(key) != residual_->negated);
  }

 private:
  using Residual = detail::Residual;

  KeyRanges ranges_;
  bool matches_null_ = false;
  std::shared_ptr<const Residual> residual_;
};

namespace detail {

inline Residual::Residual(Pattern text, bool negate) : pattern(std::move(text)), negated(negate) {}
inline Residual::Residual(std::vector<ColumnFilter> filters, bool every)
    : parts(std::move(filters)), all(every) {}

inline bool Residual::holds(Datum key) const {
  if (pattern) return pattern->matches(key.bytes);
  for (const ColumnFilter& part : parts) {
    if (part.matches(key) != all) return !all;
  }
  return all;
}

}  // namespace detail
}  // namespace tarn::inline v1
