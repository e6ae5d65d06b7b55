#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <tarn/global_index/detail/fm/walks.hpp>
#include <tarn/rows/match.hpp>

namespace tarn::inline v1::detail::fm {

/// Answers a plan for the rows of one band. The searches come first, and count the occurrences, so
/// the cost of locating them is known before it is paid. Costs are in ranks.
class BandLookup {
 public:
  /// If it `weighs_costs`, it leaves out the tests that the host would make sooner on the rows.
  BandLookup(const File& file, Band band, const Plan& plan, bool weighs_costs,
             const Context& context)
      : partitions_(file.partitions(band)),
        plan_(plan),
        weighs_costs_(weighs_costs),
        context_(context),
        blocks_(file, band, context),
        found_(context.memory) {
    for (const Partition& partition : partitions_) text_length_ += partition.length;
  }

  RowRange rows() const { return rows_of(partitions_); }

  Result<Match> run(bool matches_null) {
    const std::uint64_t budget = budget_for(rows().size());
    if (plan_.root().kind == Test::Kind::unknown || search_cost() > budget) return Match::unknown();
    TARN_TRY(found_, BackwardSearch(plan_.searches(), blocks_, context_).run(partitions_));
    TARN_TRY(Match match, evaluate(plan_.root(), budget));
    if (!matches_null || match.is_unknown()) return match;
    TARN_TRY(RowSet nulls, null_rows());
    return std::move(match) | Match::exact(std::move(nulls));
  }

 private:
  /// A rank misses the processor's caches, and takes about as long as reading and testing ten bytes
  /// of a column. An answer pays only if it costs a small part of a scan, since the host must still
  /// read the pages of the rows that it names.
  static constexpr std::uint64_t scanned_bytes_per_rank = 128;
  /// Less than opening a data file takes.
  static constexpr std::uint64_t free_ranks = 1 << 16;

  /// What it is worth to narrow this many rows.
  std::uint64_t budget_for(std::uint64_t row_count) const {
    if (!weighs_costs_) return UINT64_MAX;
    return free_ranks + text_length_ / rows().size() * row_count / scanned_bytes_per_rank;
  }

  /// At most: a search ends early in a partition that lacks its text.
  std::uint64_t search_cost() const {
    std::uint64_t steps = 0;
    std::uint64_t levels = 0;
    for (const Search& search : plan_.searches()) steps += search.steps();
    for (const Partition& partition : partitions_) levels += partition.level_count;
    return steps * levels;
  }

  std::span<const Interval> intervals_of(const Test& test) const {
    return std::span(found_).subspan(test.first_search * partitions_.size(),
                                     (test.end_search - test.first_search) * partitions_.size());
  }

  /// The least that narrowing by `test` costs: of an AND, only the cheapest child is needed.
  std::uint64_t cost_of(const Test& test) const {
    std::uint64_t cost = 0;
    for (const Interval& interval : intervals_of(test))
      cost += interval.size() * Locator::ranks_for_each(*interval.partition);
    if (test.kind != Test::Kind::all_of) {
      for (const Test& child : test.children) cost += cost_of(child);
      return cost;
    }
    cost = UINT64_MAX;
    for (const Test& child : test.children) {
      if (child.kind != Test::Kind::unknown) cost = std::min(cost, cost_of(child));
    }
    return test.children.empty() ? 0 : cost;
  }

  Result<Match> evaluate(const Test& test, std::uint64_t budget) {
    if (test.kind == Test::Kind::unknown || cost_of(test) > budget) return Match::unknown();
    if (test.kind == Test::Kind::found) return locate(test);
    if (test.kind == Test::Kind::all_of) return intersect(test, budget);
    Match match = Match::exact({});
    for (const Test& child : test.children) {
      TARN_TRY(Match next, evaluate(child, budget));
      match = std::move(match) | std::move(next);
    }
    if (test.kind == Test::Kind::any_of) return match;
    return match.is_exact() ? all_but(match.rows()) : Match::unknown();
  }

  /// The cheapest child goes first, and the rows that it leaves say what the others are worth.
  Result<Match> intersect(const Test& test, std::uint64_t budget) {
    if (test.children.empty()) return all_but({});
    struct Child {
      std::uint64_t cost;
      const Test* test;
    };
    PodVector<Child> order(context_.memory);
    for (const Test& child : test.children) order.push_back({cost_of(child), &child});
    std::sort(order.begin(), order.end(), [](const Child& a, const Child& b) {
      return a.cost != b.cost ? a.cost < b.cost : a.test < b.test;
    });
    Match match = Match::unknown();
    for (const Child& child : order) {
      TARN_TRY(Match next, evaluate(*child.test, budget));
      match = &child == order.begin() ? std::move(next) : std::move(match) & std::move(next);
      if (match.is_empty()) break;
      if (!match.is_unknown()) budget = std::min(budget, budget_for(match.rows().count()));
    }
    return test.is_exact || match.is_unknown() ? std::move(match)
                                               : Match::superset(std::move(match).rows());
  }

  /// Leaves out NULLs too.
  Result<Match> all_but(const RowSet& unwanted) {
    TARN_TRY(const RowSet nulls, null_rows());
    return Match::exact(RowSet::of_range(rows()) - nulls - unwanted);
  }

  Result<Match> locate(const Test& test) {
    const std::span<const Interval> intervals = intervals_of(test);
    const auto is_empty = [](const Interval& interval) { return interval.size() == 0; };
    if (std::all_of(intervals.begin(), intervals.end(), is_empty)) return Match::exact({});
    // The searches of one test all have a lead, or none has. Only the first can start at ''.
    const Search& first = plan_.searches()[test.first_search];
    RowSetBuilder builder(context_);
    Locator locator(blocks_, context_);
    PodVector<std::uint64_t> ids(context_.memory);
    const auto flush = [&](const Partition& partition) -> Status {
      TARN_CHECK(check_cancelled(context_));
      ids.clear();
      TARN_CHECK(locator.locate(partition, first.lead != Search::anywhere, ids));
      builder.add_many(ids);
      return {};
    };
    for (std::size_t place = 0; place < partitions_.size(); ++place) {
      const Partition& partition = partitions_[place];
      for (std::size_t i = place; i < intervals.size(); i += partitions_.size()) {
        const Interval& interval = intervals[i];
        if (interval.size() == 0) continue;
        if (plan_.searches()[interval.search].lead == text_end) {
          builder.add(partition.first_row);
          continue;
        }
        for (std::uint32_t suffix = interval.ends[0]; suffix < interval.ends[1]; ++suffix) {
          locator.add(suffix);
          if (locator.size() == Locator::batch_size) TARN_CHECK(flush(partition));
        }
      }
      if (locator.size() != 0) TARN_CHECK(flush(partition));
    }
    RowSet matching = std::move(builder).finish();
    if (!first.texts[0].empty()) return Match::exact(std::move(matching));
    TARN_TRY(const RowSet nulls, null_rows());  // they are stored as ''
    return Match::exact(std::move(matching) - nulls);
  }

  Result<RowSet> null_rows() {
    for (const Partition& partition : partitions_) {
      if (partition.null_count == 0) continue;
      for (auto block = partition.nulls; block < partition.row_ends; ++block) blocks_.want(block);
    }
    blocks_.expect(0, 0, 0);
    TARN_CHECK(blocks_.load());
    RowSetBuilder builder(context_);
    for (const Partition& partition : partitions_) {
      for (std::uint32_t row = 0; row < partition.rows && partition.null_count != 0; row += 64) {
        const Cell& cell = blocks_.ranks(partition.nulls + row / bits_per_block).bit_cell(row);
        for (std::uint64_t word = cell.words[row / 64 % 2]; word != 0; word &= word - 1)
          builder.add(partition.first_row + row + static_cast<unsigned>(std::countr_zero(word)));
      }
    }
    return std::move(builder).finish();
  }

  std::span<const Partition> partitions_;
  const Plan& plan_;
  bool weighs_costs_;
  const Context& context_;
  BandBlocks blocks_;
  PodVector<Interval> found_;
  std::uint64_t text_length_ = 0;
};

}  // namespace tarn::inline v1::detail::fm
