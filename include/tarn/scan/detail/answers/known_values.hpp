#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/scan/detail/answers/top_cut.hpp>

namespace tarn::inline v1::detail {

/// The values that a plan's indexes and metadata give, some rows at a time. They are those of one
/// column or, for the `index_key` of several, flat tuples.
class KnownValues {
 public:
  /// Their ids are `first_id` plus each of `ids`, if they were asked for.
  struct Rows {
    const Datum* key = nullptr;  ///< Null stands for NULL.
    std::uint64_t count = 0;
    std::span<const std::uint64_t> ids{};
    std::uint64_t first_id = 0;
    std::size_t key_step = 0;  ///< 0 if they all have `key`, or 1 if it is the first of theirs.

    void drop_first(std::size_t rows) {
      if (key) key += rows * key_step;
      count -= rows;
      if (!ids.empty()) ids = ids.subspan(rows);
    }
  };

  KnownValues(std::unique_ptr<PlannedRows> planned, Field column, const ShardMerge::Rules& rules,
              Sorting sorting)
      : planned_(std::move(planned)),
        column_(std::move(column)),
        rules_(rules),
        cover_(*planned_, column_, sorting) {}

  PlannedRows& planned() { return *planned_; }
  const Field& column() const { return column_; }

  /// Decides which parts its values will come from, and returns the others for the host to read.
  Result<std::vector<PlannedSplit>> start(const std::optional<TopN>& top) {
    bool is_chosen = false;
    std::uint64_t rows_to_walk = UINT64_MAX;
    if (top && is_composite_key(column_)) {
      const Field& first = key_columns(column_)[0];
      IndexCover of_first(*planned_, first);
      TARN_TRY(const bool cuts, TopCut(*planned_, of_first, first, *top).run());
      if (cuts) rows_to_walk = 0;  // the walk ends where that one did, so it is as cheap
    } else if (top) {
      TARN_TRY(is_chosen, TopCut(*planned_, cover_, column_, *top).run());
    }
    std::vector<std::optional<PartValues>> constants;
    ValueJudge judge(column_);
    for (const Part& part : planned_->parts) {
      TARN_TRY(PartValues values, judge.of(part));
      const bool is_known = values.is_constant() && part.is_exact() && part.deferred == 0 &&
                            !part.is_dropped && (part.group->first_row_id || !rules_.with_ids);
      constants.push_back(is_known ? std::optional(std::move(values)) : std::nullopt);
    }
    do {
      if (!std::exchange(is_chosen, false)) {
        TARN_CHECK(
            cover_.choose([&](const Part& part) { return !constants[part.number]; }, rows_to_walk));
      }
      TARN_TRY(equal_, cover_.null_rows());
      TARN_CHECK(merge_.emplace(cover_, rules_).start(/*opens_all=*/true));
    } while (cover_.is_broken());
    for (Part& part : planned_->parts) {
      const auto& constant = constants[part.number];
      if (constant && !cover_.covers(part) && !part.rows().empty())
        equal_.push_back({constant->value(), &part, part.rows()});
      part.is_dropped |= constant || cover_.covers(part);
    }
    if (rules_.order) {
      std::sort(equal_.begin(), equal_.end(), [&](const EqualRows& a, const EqualRows& b) {
        return rules_.order->before(rank_of(a), rank_of(b));
      });
    }
    return planned_->copy_splits();
  }

  /// `rows` is valid until the next call. It has no row at the end.
  Status next(Rows& rows) {
    if (!entry_ && !has_walked_) {
      TARN_TRY(entry_, merge_->next());
      has_walked_ = entry_ == nullptr;
      if (has_walked_) TARN_CHECK(check_cover());
    }
    while (next_equal_ < equal_.size() &&
           (!entry_ ||
            (rules_.order && rules_.order->before(rank_of(equal_[next_equal_]), entry_->key)))) {
      TARN_CHECK(check_cancelled(planned_->context()));
      rows = more_equal_rows();
      if (rows.count != 0) return {};
    }
    rows = {};
    if (const ShardEntry* entry = std::exchange(entry_, nullptr)) {
      rows = {entry->keys ? entry->keys : &entry->key, entry->count, entry->ids,
              entry->run->use.run->range.first, entry->keys ? 1U : 0U};
    }
    return {};
  }

 private:
  Datum rank_of(const EqualRows& equal) const {
    return equal.value ? equal.value->view() : rules_.order->null();
  }

  /// Fails if a run has turned out to be unusable. The host has already been given some of that
  /// run's rows, so they can no longer be left for it to read.
  Status check_cover() const {
    for (const CoveringRun* run : cover_.runs()) {
      if (!run->use.fault) continue;
      return unsupported("the index ", quote(run->use.fault->path),
                         " cannot be read to its end: ", run->use.fault->reason,
                         ". Set 'global-index.enabled' to false");
    }
    return {};
  }

  /// The next batch of the rows that metadata shows to share one value. It may be empty.
  Rows more_equal_rows() {
    constexpr std::size_t stretch = 4096;
    const EqualRows& equal = equal_[next_equal_];
    if (equal.value) key_ = *equal.value;
    Rows rows{equal.value ? &key_ : nullptr, equal.rows.count()};
    if (rules_.with_ids) {
      indexes_.resize(std::min<std::uint64_t>(stretch, equal.rows.row_count() - position_));
      ids_.assign(indexes_.data(), indexes_.data() + equal.rows.fill_indexes(position_, indexes_));
      rows = {rows.key, ids_.size(), ids_, *equal.part->group->first_row_id + position_};
      position_ += indexes_.size();
      if (position_ < equal.rows.row_count()) return rows;
    }
    position_ = 0;
    ++next_equal_;
    return rows;
  }

  std::unique_ptr<PlannedRows> planned_;
  Field column_;
  ShardMerge::Rules rules_;
  IndexCover cover_;
  std::optional<ShardMerge> merge_;
  const ShardEntry* entry_ = nullptr;  // the walk's next, if it has been read
  bool has_walked_ = false;

  std::vector<EqualRows> equal_;
  std::size_t next_equal_ = 0;
  std::uint64_t position_ = 0;  // in that one's part
  Datum key_;
  std::vector<std::uint32_t> indexes_;
  std::vector<std::uint64_t> ids_;
};

}  // namespace tarn::inline v1::detail
