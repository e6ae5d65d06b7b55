#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <tarn/global_index/scalar_index.hpp>
#include <tarn/scan/bounds.hpp>
#include <tarn/table/coverage.hpp>

namespace tarn::inline v1 {

/// What one column's global indexes were worth to a query.
struct IndexUse {
  std::string column{};
  /// Of the rows in the partitions that the query left, those that an index answered for.
  std::uint64_t rows_covered = 0;
  std::uint64_t rows_unindexed = 0;
  std::uint64_t files_current = 0;
  std::uint64_t files_outdated = 0;

  friend bool operator==(const IndexUse&, const IndexUse&) = default;
};

namespace detail {

/// Answers a filter in row ids. Unindexed rows join each column's answer, not the final one, so
/// under an AND one column's index still prunes where another's is missing.
class GlobalFilter {
 public:
  GlobalFilter(const TableView& view, SearchMode mode, const IndexReadOptions& reading)
      : view_(view), mode_(mode), reading_(reading), keys_(view.schema().partition_fields()) {
    reading_.cache_size = 0;  // a reader lasts for one lookup; `Context::cache` lasts longer
  }

  Result<Match> run(const Filter& filter) {
    for (const TableBucket& bucket : view_.buckets()) {
      TARN_TRY(const Match partition,
               evaluate_leaves(filter, [&](const Filter& leaf) -> Result<Match> {
                 TARN_TRY(const Verdict verdict, judge_partition(bucket, leaf));
                 return verdict == Verdict::none ? Match::exact({}) : Match::unknown();
               }));
      if (!partition.is_empty()) wanted_.insert(&bucket);
    }
    universe_ = rows_of({wanted_.begin(), wanted_.end()});
    return evaluate_leaves(filter, [&](const Filter& leaf) { return answer(leaf); });
  }

  /// For each column that was looked up and has an index.
  std::vector<IndexUse> uses() const {
    std::vector<IndexUse> out;
    for (const auto& [name, column] : columns_) {
      if (column.use.files_current + column.use.files_outdated != 0) out.push_back(column.use);
    }
    return out;
  }

 private:
  struct IndexedColumn {
    std::vector<Coverage> by_type;
    IndexUse use;
  };

  static RowSet rows_of(const std::vector<const TableBucket*>& buckets) {
    std::vector<RowRange> ranges;
    for (const TableBucket* bucket : buckets) {
      ranges.insert(ranges.end(), bucket->live_ranges.begin(), bucket->live_ranges.end());
    }
    return row_set_of(merged_ranges(std::move(ranges)));
  }

  Result<Verdict> judge_partition(const TableBucket& bucket, const Filter& leaf) const {
    const Field* key = leaf.kind == Filter::Kind::column ? find_field(keys_, leaf.column) : nullptr;
    if (!key) return Verdict::maybe;
    const auto position = static_cast<std::size_t>(key - keys_.data());
    TARN_TRY(const auto value, bucket.partition.datum(position, key->type));
    return judge_value(leaf.values, value);
  }

  Result<Match> answer(const Filter& leaf) {
    if (leaf.kind == Filter::Kind::column && find_field(keys_, leaf.column)) {
      std::vector<const TableBucket*> matching;
      for (const TableBucket* bucket : wanted_) {
        TARN_TRY(const Verdict verdict, judge_partition(*bucket, leaf));
        if (verdict == Verdict::all) matching.push_back(bucket);
      }
      return Match::exact(rows_of(matching));
    }
    const Field* field = find_field(view_.schema().fields, leaf.column);
    if (!field) return Match::unknown();
    TARN_TRY(IndexedColumn * column, load(*field));
    return look_up(*field, leaf, *column);
  }

  Result<IndexedColumn*> load(const Field& field) {
    const auto [place, is_new] = columns_.try_emplace(field.name);
    IndexedColumn& column = place->second;
    if (!is_new) return &column;
    column.use.column = field.name;
    for (const char* type : {"btree", "bitmap", "multivalue"}) {
      TARN_TRY(Coverage coverage, index_coverage(view_, field, type));
      for (const IndexRun& run : coverage.runs) column.use.files_current += run.entries.size();
      for (const IndexRun& run : coverage.outdated) column.use.files_outdated += run.entries.size();
      column.by_type.push_back(std::move(coverage));
    }
    return &column;
  }

  Result<Match> look_up(const Field& field, const Filter& leaf, IndexedColumn& column) const {
    RowSetBuilder hits(view_.table().context());
    RangeList answered;
    bool exact = true;
    for (const Coverage& coverage : column.by_type) {
      std::vector<RowRange> now = answered;
      for (const IndexRun& run : coverage.runs) {
        if (!wanted_.contains(run.bucket)) continue;
        const RangeList rows =
            ranges_without(ranges_within(run.bucket->live_ranges, run.range), answered);
        if (rows.empty()) continue;
        TARN_TRY(const Match match, query(field, leaf, run));
        if (match.is_unknown()) continue;
        exact = exact && match.is_exact();
        hits.add(match.rows());
        now.insert(now.end(), rows.begin(), rows.end());
      }
      answered = merged_ranges(std::move(now));
    }
    const RowSet covered = row_set_of(answered);
    column.use.rows_covered = covered.count();
    column.use.rows_unindexed = universe_.count() - column.use.rows_covered;
    if (covered.empty()) return Match::unknown();
    RowSet rows = std::move(hits).finish() & covered;
    // Ids outside live files select nothing, so `full` and `detail` come to the same here.
    if (mode_ != SearchMode::fast && column.use.rows_unindexed != 0) {
      rows |= universe_ - covered;
      exact = false;
    }
    return exact ? Match::exact(std::move(rows)) : Match::superset(std::move(rows));
  }

  /// A run's files close before the next run's open, since a table may have thousands.
  Result<Match> query(const Field& field, const Filter& leaf, const IndexRun& run) const {
    const Table& table = view_.table();
    std::vector<IndexFile> files;
    for (const IndexEntry* entry : run.entries) {
      const bool dense = run.entries.size() == 1 && entry->row_count == run.range.size();
      files.push_back({entry->type, table.index_path(*entry), entry->global->meta, run.range.first,
                       dense ? std::optional(entry->row_count) : std::nullopt});
    }
    const auto index =
        ScalarIndex::create(std::move(files), field, table.files(), reading_, table.context());
    Result<Match> match = index ? index->query(leaf) : index.error();
    // A version or a codec that tarn lacks is no coverage. Damage is an error.
    if (!match && match.error().code() == ErrorCode::unsupported) return Match::unknown();
    return match;
  }

  const TableView& view_;
  SearchMode mode_;
  IndexReadOptions reading_;
  Schema keys_;
  std::set<const TableBucket*> wanted_;  // those that the partition values do not rule out
  RowSet universe_;                      // their rows
  std::map<std::string, IndexedColumn> columns_;
};

}  // namespace detail
}  // namespace tarn::inline v1
