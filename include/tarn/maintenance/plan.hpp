#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/maintenance/detail/coalescing.hpp>
#include <tarn/table/coverage.hpp>
#include <tarn/table/detail/snapshot_swap.hpp>

// The first step of maintenance: what to build and what to retire.

namespace tarn::inline v1 {

/// All that a worker needs to build one payload.
struct ShardTask {
  IndexDefinition definition;
  BinaryRow partition{};
  std::int32_t bucket = 0;
  RowRange rows{};
  std::vector<ColumnSlice> slices{};  ///< They make up `rows`, in order.
  std::int64_t snapshot_id = 0;       ///< What it was planned from.
  std::int64_t schema_id = 0;
  std::string folder{};      ///< For the payload.
  bool is_external = false;  ///< Whether `folder` is other than the table's own.

  friend bool operator==(const ShardTask&, const ShardTask&) = default;
};

/// Changes to publish as one snapshot, directly after the one that they were planned from.
struct MaintenancePlan {
  std::int64_t snapshot_id = 0;
  std::int64_t schema_id = 0;
  std::vector<ShardTask> tasks{};
  std::vector<IndexEntry> retired{};
  /// Rows that no index can cover, because their files keep row ids in a column. Compaction and
  /// updates make such files in a table without data evolution.
  std::uint64_t rows_without_ids = 0;
  /// Tells the snapshot and the schema from others that get their ids after a rollback or a
  /// fast-forward. If it is empty, as in a message of version 1, only the ids are compared.
  std::string base_fingerprint{};

  bool empty() const { return tasks.empty() && retired.empty(); }
  friend bool operator==(const MaintenancePlan&, const MaintenancePlan&) = default;
};

namespace detail {

inline Status check_indexable(const TableSchema& schema) {
  if (!schema.primary_keys.empty()) {
    return unsupported("global indexes cannot be maintained on a table with a primary key");
  }
  TARN_TRY(const bool tracks_rows, schema.options.boolean("row-tracking.enabled", false));
  if (!tracks_rows) return unsupported("global indexes need row-tracking.enabled = true");
  TARN_TRY(const std::int64_t buckets, schema.options.integer("bucket", -1));
  if (buckets != -1) return unsupported("global indexes need bucket = -1, not ", buckets);
  return {};
}

inline Result<const IndexFamily*> validate_index(const TableSchema& schema,
                                                 const IndexDefinition& definition,
                                                 const IndexFamilies& families) {
  TARN_CHECK(check_indexable(schema));
  TARN_TRY(const IndexFamily* family, family_for(families, definition));
  const std::string subject = concat("the ", printable(definition.type), " index of column ",
                                     quote(definition.column.name));
  TARN_CHECK(shard_width(definition).within(subject));
  TARN_CHECK(CoalescingRule::of(definition.options).within(subject));
  TARN_CHECK(family->validate(definition, schema).within(subject));
  return family;
}

inline MaintenancePlan empty_plan(const TableView& view) {
  if (!view.snapshot()) return {.schema_id = view.schema().id};
  return {.snapshot_id = view.snapshot()->id,
          .schema_id = view.schema().id,
          .base_fingerprint = fingerprint_of(*view.snapshot(), view.schema())};
}

/// Plans one column's index.
class ColumnPlanner {
 public:
  ColumnPlanner(const TableView& view, const IndexDefinition& definition, MaintenancePlan& plan)
      : view_(view),
        definition_(definition),
        plan_(plan),
        locator_(view.table(), definition.column.id) {}

  Status run(const IndexFamily& family) {
    TARN_TRY(width_, shard_width(definition_));
    TARN_TRY(rule_, CoalescingRule::of(definition_.options));
    TARN_TRY(const Coverage coverage, index_coverage(view_, definition_.column, definition_.type));
    for (const IndexRun& run : coverage.outdated) retire(run);
    TARN_CHECK(keep_compatible(coverage.runs, family));
    find_gaps();
    for (const auto& [bucket, gaps] : gaps_) TARN_CHECK(plan_bucket(*bucket, gaps));
    return {};
  }

 private:
  /// A stretch of one shard: a run that exists, or a gap if that is null.
  struct Piece {
    RowRange rows;
    const IndexRun* run;
  };

  void retire(const IndexRun& run) {
    for (const IndexEntry* entry : run.entries) plan_.retired.push_back(*entry);
  }

  /// Payloads of two definitions never stand together: their scores would not compare.
  Status keep_compatible(const std::vector<IndexRun>& runs, const IndexFamily& family) {
    for (const IndexEntry& entry : view_.indexes()) {
      if (indexes_only(entry, definition_.column.id) && entry.type != definition_.type &&
          family_name(entry.type) == family_name(definition_.type)) {
        plan_.retired.push_back(entry);
      }
    }
    bool replace_all = false;
    std::vector<const IndexRun*> ours;
    for (const IndexRun& run : runs) {
      PayloadFit worst = PayloadFit::compatible;
      for (const IndexEntry* entry : run.entries) {
        const StoredPayload payload{entry->global->meta ? *entry->global->meta : Bytes(),
                                    [&] { return view_.open_index(*entry); }};
        TARN_TRY(const PayloadFit fit, family.fit(definition_, payload, view_.table().context())
                                           .within(quote(entry->file_name)));
        worst = std::max(worst, fit);
      }
      replace_all = replace_all || worst == PayloadFit::incompatible;
      if (worst == PayloadFit::foreign) {
        foreign_.push_back(run.range);
      } else {
        ours.push_back(&run);
      }
    }
    foreign_ = merged_ranges(std::move(foreign_));
    for (const IndexRun* run : ours) {
      if (replace_all) {
        retire(*run);
      } else {
        kept_[run->bucket].push_back(run);
      }
    }
    return {};
  }

  /// A run's range may span rows of another partition, which it does not cover. If those need a new
  /// index, the two would overlap, so the run goes and its own rows become a gap in turn.
  void find_gaps() {
    for (bool settled = false; !settled;) {
      gaps_.clear();
      std::vector<RowRange> all;
      for (const TableBucket& bucket : view_.buckets()) {
        std::vector<RowRange> taken;
        for (const IndexRun* run : kept_[&bucket]) taken.push_back(run->range);
        RangeList gaps = ranges_without(
            ranges_without(bucket.live_ranges, merged_ranges(std::move(taken))), foreign_);
        all.insert(all.end(), gaps.begin(), gaps.end());
        if (!gaps.empty()) gaps_[&bucket] = std::move(gaps);
      }
      all = merged_ranges(std::move(all));
      settled = true;
      for (auto& [bucket, runs] : kept_) {
        std::erase_if(runs, [&](const IndexRun* run) {
          if (overlapping(all, run->range).empty()) return false;
          retire(*run);
          settled = false;
          return true;
        });
      }
    }
    // Two runs that overlap are both right, but one new payload could not replace just one.
    std::vector<RowRange> ranges;
    for (const auto& [bucket, runs] : kept_) {
      for (const IndexRun* run : runs) ranges.push_back(run->range);
    }
    contested_ = contested_ranges(std::move(ranges));
  }

  /// Only shards with a gap are touched, so planning again after publishing finds nothing to do.
  Status plan_bucket(const TableBucket& bucket, const RangeList& gaps) {
    std::uint64_t next = 0;
    for (const RowRange gap : gaps) {
      for (next = std::max(next, gap.first); next <= gap.last;) {
        const std::uint64_t start = next - next % width_;
        const RowRange live = overlapping(bucket.live_ranges, {next, next}).front();
        const RowRange shard = intersection(live, {start, start + (width_ - 1)});
        TARN_CHECK(plan_shard(bucket, shard, gaps));
        next = shard.last + 1;
      }
    }
    return {};
  }

  Status plan_shard(const TableBucket& bucket, RowRange shard, const RangeList& gaps) {
    std::vector<Piece> pieces;
    for (const RowRange gap : ranges_within(gaps, shard)) pieces.push_back({gap, nullptr});
    const std::vector<const IndexRun*>& runs = kept_[&bucket];
    for (auto run = std::partition_point(runs.begin(), runs.end(),
                                         [&](auto* r) { return r->range.first < shard.first; });
         run != runs.end() && (*run)->range.first <= shard.last; ++run) {
      const RowRange rows = (*run)->range;
      if (rows.last <= shard.last && overlapping(contested_, rows).empty()) {
        pieces.push_back({rows, *run});
      }
    }
    std::sort(pieces.begin(), pieces.end(),
              [](const Piece& a, const Piece& b) { return a.rows.first > b.rows.first; });
    std::vector<std::uint64_t> sizes{pieces[0].rows.size()};
    for (std::size_t i = 1; i < pieces.size(); ++i) {
      if (pieces[i].rows.last + 1 != pieces[i - 1].rows.first) break;
      sizes.push_back(pieces[i].rows.size());
    }
    const std::size_t merged = rule_.runs_to_merge(sizes);
    for (std::size_t i = pieces.size(); i-- > 0;) {
      if (i < merged && pieces[i].run) retire(*pieces[i].run);
      if (i >= merged && !pieces[i].run) TARN_CHECK(add_task(bucket, pieces[i].rows));
    }
    if (merged == 0) return {};
    return add_task(bucket, {pieces[merged - 1].rows.first, pieces[0].rows.last});
  }

  Status add_task(const TableBucket& bucket, RowRange rows) {
    // A few bytes of a manifest can state any number of rows, and so of tasks, at about 1 KiB each.
    const std::uint64_t size = 1024 * plan_.tasks.size();
    if (const std::uint64_t limit = view_.table().context().limits.max_payload_bytes;
        size > limit) {
      return over_limit("the size of the plan", size, "max_payload_bytes", limit);
    }
    const auto external = definition_.options.find("global-index.external-path");
    std::string folder = external ? std::string(*external) : view_.table().location() + "/index";
    while (folder.ends_with('/')) folder.pop_back();
    plan_.tasks.push_back({definition_,
                           bucket.partition,
                           bucket.bucket,
                           rows,
                           {},
                           plan_.snapshot_id,
                           plan_.schema_id,
                           std::move(folder),
                           external.has_value()});
    return slice_bucket(bucket, rows, locator_, plan_.tasks.back().slices);
  }

  const TableView& view_;
  const IndexDefinition& definition_;
  MaintenancePlan& plan_;
  ColumnLocator locator_;
  std::uint64_t width_ = 1;
  CoalescingRule rule_;
  std::map<const TableBucket*, std::vector<const IndexRun*>> kept_;  // each list ascends
  std::map<const TableBucket*, RangeList> gaps_;
  RangeList foreign_;
  RangeList contested_;
};

/// A commit writes Avro, and Java reads every manifest in the format that the option names.
inline Status check_manifest_format(const TableView& view) {
  const auto format = view.schema().options.find("manifest.format").value_or("avro");
  if (equal_ignoring_case(format, "avro") && ViewParts::state(view).has_avro_manifests) return {};
  return unsupported("tarn cannot commit to a table whose manifest.format is not avro");
}

}  // namespace detail

/// The indexes that maintenance would keep up, each checked. Call it before committing data, so
/// that a bad declaration fails the write rather than the index. Under `write-only=true` there are
/// none, and nothing is checked.
inline Result<std::vector<IndexDefinition>> validate_declarations(const TableSchema& schema,
                                                                  const IndexFamilies& families,
                                                                  const Options& overrides = {}) {
  const Options all = detail::overlaid(schema.options, overrides);
  TARN_TRY(const bool write_only, all.boolean("write-only", false));
  if (write_only) return std::vector<IndexDefinition>();
  TARN_TRY(auto definitions, declared_indexes(schema, overrides));
  for (const IndexDefinition& definition : definitions) {
    TARN_CHECK(detail::validate_index(schema, definition, families));
  }
  return definitions;
}

/// What makes `definitions`, which must be of the view's schema, cover every row. Entries of other
/// columns and other families are left alone.
inline Result<MaintenancePlan> plan_indexes(const TableView& view,
                                            std::span<const IndexDefinition> definitions,
                                            const IndexFamilies& families) {
  MaintenancePlan plan = detail::empty_plan(view);
  std::map<std::pair<std::int32_t, std::string_view>, bool> planned;
  for (const IndexDefinition& definition : definitions) {
    const Field* column = view.schema().find_by_id(definition.column.id);
    if (!column || *column != definition.column) {
      return detail::invalid("column ", quote(definition.column.name),
                             " is not as defined in schema ", view.schema().id);
    }
    if (std::exchange(planned[{column->id, detail::family_name(definition.type)}], true)) {
      return detail::invalid("column ", quote(column->name), " has two definitions in one family");
    }
    TARN_TRY(const IndexFamily* family,
             detail::validate_index(view.schema(), definition, families));
    TARN_CHECK(detail::ColumnPlanner(view, definition, plan).run(*family));
  }
  if (!plan.empty()) TARN_CHECK(detail::check_manifest_format(view));
  if (definitions.empty()) return plan;
  for (const TableBucket& bucket : view.buckets()) {
    for (const DataFileMeta& file : bucket.files) {
      if (!file.first_row_id) plan.rows_without_ids += file.row_count;
    }
  }
  return plan;
}

/// Retires a column's single-column indexes of `type`, or of every algorithm if that is `vector`.
inline Result<MaintenancePlan> plan_drop(const TableView& view, std::string_view column,
                                         std::string_view type) {
  TARN_CHECK(detail::check_indexable(view.schema()));
  const Field* field = find_field(view.schema().fields, column);
  if (!field) return detail::invalid("the table has no column ", quote(column));
  MaintenancePlan plan = detail::empty_plan(view);
  for (const IndexEntry& entry : view.indexes()) {
    if (!detail::indexes_only(entry, field->id)) continue;
    if (entry.type == type || detail::family_name(entry.type) == type)
      plan.retired.push_back(entry);
  }
  if (!plan.empty()) TARN_CHECK(detail::check_manifest_format(view));
  return plan;
}

}  // namespace tarn::inline v1
