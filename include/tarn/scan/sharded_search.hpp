#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/global_index/search_libraries.hpp>
#include <tarn/scan/exact_rows.hpp>
#include <tarn/table/detail/renamed_columns.hpp>
#include <tarn/table/detail/repair_advice.hpp>

// What vector and full-text searches of a table share: each payload is searched, and then the rows
// that none covers.

namespace tarn::inline v1 {

/// What the host lends to a search.
struct SearchHost {
  ColumnReader* columns = nullptr;  ///< For unindexed rows. If there are some, null is an error.
  SearchLibraries libraries{};
  /// Absent: the table's options decide, and without those, unindexed rows are searched.
  std::optional<SearchMode> search_mode{};
  Options overrides{};  ///< They beat the table's options and the column's.
};

struct SearchResult {
  std::vector<Hit> hits{};  ///< The best first, by the table's row ids.
  /// Of the rows that the filter and the deletion vectors left: those that payloads answered for,
  /// and the rest, which the `fast` mode leaves out and the others read.
  std::uint64_t rows_indexed = 0;
  std::uint64_t rows_unindexed = 0;
  /// The column's payloads that could not serve: outdated, built for another definition, in need of
  /// a library, or of a closed format such as Lumina's.
  std::vector<IndexEntry> skipped{};
};

namespace detail {

inline Bytes meta_of(const IndexEntry& entry) {
  return entry.global->meta ? Bytes(*entry.global->meta) : Bytes();
}

class ShardedSearch {
 public:
  /// Searches one payload, whose ids count from 0, among `rows`, or among all if that is null.
  /// `ErrorCode::unsupported` leaves its rows unindexed, if the mode will search those.
  using SearchPayload =
      std::function<Result<std::vector<Hit>>(const IndexEntry&, const RowSet* rows)>;

  static Result<ShardedSearch> create(const TableView& view, std::string_view column,
                                      std::string_view family, const RowSet* filter,
                                      std::size_t top_k, const SearchHost& host) {
    TARN_CHECK(ViewParts::reading(view).check_one_branch(host.overrides, view.table().context()));
    const Field* field = find_field(view.schema().fields, column);
    if (!field) return invalid("the table has no column ", quote(column));
    ShardedSearch search(view, *field, top_k);
    const Options all = overlaid(view.options(), host.overrides);
    TARN_TRY(const SearchMode mode,
             host.search_mode ? Result<SearchMode>(*host.search_mode) : search_mode(all, family));
    search.reads_data_ =
        mode != SearchMode::fast;  // `full` adds to `detail` only ids with no value
    TARN_TRY(search.enabled_, all.boolean("global-index.enabled", true));
    if (search.reads_data_) TARN_CHECK(check_row_ids(view));
    TARN_TRY(const RowSet deleted, deleted_rows(view));
    search.left_ = (filter ? *filter & view.live_rows() : view.live_rows()) - deleted;
    TARN_CHECK(check_ids_name_rows(view, search.left_));
    TARN_TRY(const auto followed, follow_renames(view.table(), view.schema(), host.overrides));
    TARN_TRY(auto declared, declared_indexes(followed.schema, host.overrides));
    for (IndexDefinition& definition : declared) {
      if (definition.column.id != field->id || family_name(definition.type) != family) continue;
      search.declared_ = std::move(definition);
    }
    return search;
  }

  const TableView& view() const { return view_; }
  const Field& column() const { return column_; }
  /// The column's declaration in this family.
  const std::optional<IndexDefinition>& declared() const { return declared_; }

  /// The runs of `type` that still describe the column.
  Result<std::vector<IndexRun>> runs(std::string_view type) {
    if (!enabled_) return std::vector<IndexRun>();
    TARN_TRY(Coverage coverage, index_coverage(view_, column_, type));
    for (const IndexRun& run : coverage.outdated) skip(run);
    return std::move(coverage.runs);
  }

  void skip(const IndexRun& run) {
    for (const IndexEntry* entry : run.entries) result_.skipped.push_back(*entry);
  }

  /// No row is searched twice, even if runs overlap. Returns false if the run was skipped.
  Result<bool> search_run(const IndexRun& run, const SearchPayload& search) {
    const RowSet rows = run.rows & left_;
    if (rows.empty()) return true;
    const bool whole = rows.count() == run.range.size();
    const RowSet relative =
        whole ? RowSet() : rows.shifted(-static_cast<std::int64_t>(run.range.first));
    std::vector<Hit> hits;
    for (const IndexEntry* entry : run.entries) {
      const auto found =
          search(*entry, whole ? nullptr : &relative).within(quote(entry->file_name));
      if (!found) {
        if (found.error().code() != ErrorCode::unsupported || !reads_data_) {
          return with_repair_advice(found.error(), column_.name, entry->type);
        }
        skip(run);
        return false;
      }
      for (const Hit& hit : *found) {
        if (hit.row_id < run.range.size()) continue;
        return corrupt(quote(entry->file_name), " has the id ", hit.row_id, ", outside its range");
      }
      hits.insert(hits.end(), found->begin(), found->end());
    }
    best_.add_shard(hits, run.range.first);
    result_.rows_indexed += rows.count();
    left_ -= rows;
    return true;
  }

  /// Those that no payload answered for, if the mode searches them.
  RowSet rows_to_read() const { return reads_data_ ? left_ : RowSet(); }
  void add(std::span<const Hit> hits) { best_.add_shard(hits, 0); }

  SearchResult finish() && {
    result_.hits = std::move(best_).finish();
    result_.rows_unindexed = left_.count();
    return std::move(result_);
  }

 private:
  ShardedSearch(const TableView& view, const Field& column, std::size_t top_k)
      : view_(view), column_(column), best_(top_k) {}

  static Status check_row_ids(const TableView& view) {
    for (const TableBucket& bucket : view.buckets()) {
      for (const DataFileMeta& file : bucket.files) {
        if (file.first_row_id || file.row_count == 0) continue;
        return unsupported("a search reports row ids, but the file ", quote(file.file_name),
                           " has none: the table needs row tracking and data evolution");
      }
    }
    return {};
  }

  const TableView& view_;
  const Field& column_;
  std::optional<IndexDefinition> declared_;
  bool reads_data_ = true;
  bool enabled_ = true;
  RowSet left_;  // the rows that may be hits and have not been searched
  TopHits best_;
  SearchResult result_;
};

}  // namespace detail
}  // namespace tarn::inline v1
