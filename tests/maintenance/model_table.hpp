#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <tarn/maintenance/maintain.hpp>
#include <tarn/maintenance/scalar_family.hpp>
#include <tarn/scan/table_scan.hpp>
#include <tarn/types/predicate_parser.hpp>

#include "support/arrow_stream.hpp"
#include "support/check.hpp"
#include "support/memory_files.hpp"
#include "support/random.hpp"
#include "support/rows.hpp"
#include "support/table_writer.hpp"

namespace tarn::test {

/// A table of integer columns that also keeps every row in a map, as the oracle for scans. Its data
/// files are in memory, and it reads them for maintenance.
class ModelTable : public TableWriter, public ColumnReader {
 public:
  using Cell = std::optional<std::int32_t>;
  using Row = std::map<std::int32_t, Cell>;  ///< By field id. What is absent is null.

  /// The columns are `a`, `b` and `p`, which is the partition key if there is one.
  ModelTable(FileSystem& files, const Options& options, const std::string& location = "/t",
             bool partitioned = false)
      : TableWriter(files, location, "a INT, b INT, p INT", options,
                    partitioned ? std::vector<std::string>{"p"} : std::vector<std::string>()) {
    set_options({{"commit.min-retry-wait", "0 ms"}});
  }

  MaintenanceHost host() { return {.families = {scalar_family()}, .columns = this}; }

  std::int64_t append(std::uint64_t count, std::int32_t part = 0,
                      std::vector<Change> removed = {}) {
    const bool overwrites = !removed.empty();
    removed.push_back(new_rows(count, part));
    return commit(std::move(removed), overwrites ? "OVERWRITE" : "APPEND");
  }

  /// A file of random rows, which must be committed in its turn.
  Change new_rows(std::uint64_t count, std::int32_t part = 0) {
    const std::uint64_t first = next_id_;
    for (; next_id_ < first + count; ++next_id_) {
      for (const Field& field : schema().fields) {
        rows_[next_id_][field.id] = field.name == "p" ? part : random_cell();
      }
    }
    return {store(new_file(count), first), partition_of(part)};
  }

  /// Replaces a partition's rows.
  std::int64_t overwrite(std::uint64_t count, std::int32_t part = 0) {
    std::erase_if(rows_, [&](const auto& row) { return row.second.at(2) == part; });
    return append(count, part, removals({0, max_row_id}, part));
  }

  /// Deletes the files of one group.
  std::int64_t remove(RowRange rows) {
    std::vector<Change> changes = removals(rows, *rows_[rows.first][2]);
    rows_.erase(rows_.lower_bound(rows.first), rows_.upper_bound(rows.last));
    return commit(std::move(changes), "OVERWRITE");
  }

  /// Writes new values of one column for the rows of one group.
  std::int64_t update(const std::string& column, RowRange rows) {
    const std::int32_t id = find_field(schema().fields, column)->id;
    for (std::uint64_t row = rows.first; row <= rows.last; ++row) rows_[row][id] = random_cell();
    return commit({{store(new_file(rows.size(), rows.first, {{column}}), rows.first),
                    partition_of(*rows_[rows.first][2])}});
  }

  /// Merges the files of whole, adjacent groups.
  std::int64_t compact(RowRange rows, bool keeps_first_row_id = true) {
    const std::int32_t part = *rows_[rows.first][2];
    std::vector<Change> changes = removals(rows, part);
    DataFileMeta merged = store(new_file(rows.size(), rows.first), rows.first);
    if (!keeps_first_row_id) merged.first_row_id.reset();
    merged.file_source = FileSourceKind::compact;
    merged.min_sequence_number = INT64_MAX;
    for (const Change& old : changes) {
      merged.min_sequence_number =
          std::min(merged.min_sequence_number, old.file.min_sequence_number);
      merged.max_sequence_number =
          std::max(merged.max_sequence_number, old.file.max_sequence_number);
    }
    changes.push_back({merged, partition_of(part)});
    return commit(std::move(changes), "COMPACT");
  }

  Status read(const Field& /*column*/, const ColumnSlice& slice, ArrowArrayStream* out) override {
    if (before_read) TARN_CHECK(before_read());
    std::vector<std::int32_t> values;
    std::vector<std::size_t> nulls;
    for (const Cell& cell : cells_of(slice)) {
      if (!cell) nulls.push_back(values.size());
      values.push_back(cell.value_or(0));
    }
    const auto part = [&](std::uint64_t first, std::uint64_t count) {
      return TestArray::numbers("i", values)
          .with_nulls(nulls)
          .sliced(static_cast<std::int64_t>(slice.first_position + first),
                  static_cast<std::int64_t>(count));
    };
    const std::uint64_t half = slice.rows.size() / 2;
    *out = stream_of({part(0, half), part(half, slice.rows.size() - half)});
    return {};
  }

  struct Scan {
    RowSet selected;
    RowSet unfiltered;  ///< Those of them that the plan says need no filter.
    TablePlan plan;
  };

  static Scan scan(const TableView& view, const std::string& where,
                   const TableScanOptions& options = {}) {
    Scan out{.plan =
                 ok(plan_table(view, ok(parse_predicate(where, view.schema().fields)), options))};
    for (const auto& [split, plan] : out.plan.splits) {
      for (const GroupPlan& group : plan.groups) {
        if (!group.first_row_id) continue;
        const RowSet rows =
            group.rows.to_row_set().shifted(static_cast<std::int64_t>(*group.first_row_id));
        out.selected |= rows;
        if (!plan.files[group.files[0]].needs_filter) out.unfiltered |= rows;
      }
    }
    return out;
  }

  RowSet truth(const std::function<bool(Row&)>& test) const {
    RowSet out;
    for (auto [id, row] : rows_) {
      if (test(row)) out.add(id);
    }
    return out;
  }

  /// Whether indexes alone give the right rows for a spread of tests of `column`.
  testing::AssertionResult is_indexed(const TableView& view, const std::string& column) const {
    const std::int32_t id = find_field(schema().fields, column)->id;
    const std::pair<std::string, std::function<bool(Row&)>> tests[] = {
        {" = 3", [&](Row& row) { return row[id] == 3; }},
        {" >= 6", [&](Row& row) { return row[id] >= 6; }},
        {" IS NULL", [&](Row& row) { return !row[id]; }}};
    for (const auto& [text, test] : tests) {
      const Scan found = scan(view, column + text, {SearchMode::fast});
      if (found.selected == truth(test) && found.unfiltered == found.selected &&
          found.plan.indexes.size() == 1 && found.plan.indexes[0].rows_unindexed == 0) {
        continue;
      }
      return testing::AssertionFailure()
             << column << text << " gave " << testing::PrintToString(found.selected) << ", not "
             << testing::PrintToString(truth(test));
    }
    return testing::AssertionSuccess();
  }
  testing::AssertionResult is_indexed(const std::string& column) const {
    return is_indexed(view(), column);
  }

  std::function<Status()> before_read;

 protected:
  virtual Cell random_cell() {
    return random_.one_in(6) ? Cell() : Cell(static_cast<std::int32_t>(random_.below(10)));
  }

  /// May fill in the statistics of a new file, which has the rows from `first`.
  virtual void add_statistics(DataFileMeta& /*file*/, std::uint64_t /*first*/) {}

  const std::vector<Cell>& cells_of(const ColumnSlice& slice) const {
    return data_.at(slice.path.substr(slice.path.rfind('/') + 1)).at(slice.stored_column.name);
  }
  const std::map<std::uint64_t, Row>& stored_rows() const { return rows_; }

 private:
  BinaryRow partition_of(std::int32_t part) const {
    return schema().partition_keys.empty() ? BinaryRow() : partition(part);
  }

  DataFileMeta store(DataFileMeta file, std::uint64_t first) {
    for (const Field& field : schema().fields) {
      if (file.write_cols && file.write_cols->front() != field.name) continue;
      for (std::uint64_t i = 0; i < file.row_count; ++i) {
        data_[file.file_name][field.name].push_back(rows_[first + i][field.id]);
      }
    }
    add_statistics(file, first);
    return file;
  }

  std::vector<Change> removals(RowRange rows, std::int32_t part) const {
    std::vector<Change> changes;
    const TableView now = view();
    if (const TableBucket* bucket = now.find_bucket(partition_of(part), 0)) {
      for (const DataFileMeta& file : bucket->files) {
        if (detail::overlap(detail::row_range_of(file), rows)) {
          changes.push_back({file, bucket->partition, false});
        }
      }
    }
    return changes;
  }

  Random random_{7};
  std::uint64_t next_id_ = 0;
  std::map<std::uint64_t, Row> rows_;
  std::map<std::string, std::map<std::string, std::vector<Cell>>> data_;
};

using Ranges = std::vector<RowRange>;

inline Ranges ranges_of(const std::vector<IndexEntry>& entries) {
  Ranges out;
  for (const IndexEntry& entry : entries) out.push_back(entry.global->rows);
  std::sort(out.begin(), out.end(), [](RowRange a, RowRange b) { return a.first < b.first; });
  return out;
}

inline Options declare_a(Options more = {}) {
  more.set("global-index.btree.index-columns", "a");
  return more;
}

/// Builds an index of `a` over `rows` as Paimon 2.0 would, with nothing to say when it was built.
inline IndexEntry undated_index(ModelTable& model, RowRange rows, const BinaryRow& partition = {}) {
  const TableView view = model.view();
  const IndexDefinition definition = ok(define_index(view.schema(), "a", "btree"));
  FileSystem& files = view.table().files();
  const ShardTask task{definition,
                       partition,
                       0,
                       rows,
                       ok(column_slices(view, definition.column, rows)),
                       0,
                       0,
                       view.table().location() + "/index"};
  IndexEntry entry = *ok(build_shard(task, files, model, model.host().families)).entry;
  const AnySource payload = ok(view.open_index(entry));
  entry.file_name.erase(entry.file_name.rfind("-schema"));
  entry.global->source_meta.reset();
  ok(detail::write_whole_file(files, view.table().index_path(entry),
                              ok(read_extent(payload, {0, payload.size()}, {})).bytes,
                              IfExists::fail));
  return entry;
}

}  // namespace tarn::test
