#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <tarn/answers.hpp>

#include "maintenance/model_table.hpp"

namespace tarn::test {

/// A `ModelTable` with statistics, deletion vectors, a DOUBLE `f` and a STRING `s`. Cells are still
/// the numbers 0 to 9, which in those two columns stand for awkward values.
class AnswerTable : public ModelTable {
 public:
  /// How the cells of the next files are drawn.
  struct Style {
    std::int32_t least = 0;
    std::int32_t most = 9;
    std::uint64_t nulls_in_6 = 1;
    bool has_statistics = true;
  };

  AnswerTable(FileSystem& store, const Options& options, bool partitioned = false)
      : ModelTable(store, options, "/t", partitioned), store_(store) {
    alter([](TableSchema& table) {
      table.fields.push_back({"f", types::float64(), 3});
      table.fields.push_back({"s", types::string(), 4});
    });
  }

  static std::optional<Key> value_of(Cell cell, const DataType& type) {
    if (!cell) return std::nullopt;
    if (type.is_floating()) return Key(Datum::of_double(doubles[*cell]));
    return type.is_text() ? Key(texts[*cell]) : Key(*cell);
  }

  /// The rows that no deletion vector removes.
  std::map<std::uint64_t, Row> live_rows() const {
    auto rows = stored_rows();
    std::erase_if(rows, [&](const auto& row) { return deleted_.contains(row.first); });
    return rows;
  }

  /// Call it after a compaction too, which moves rows to another file.
  void delete_rows(const RowSet& ids) {
    using detail::Json;
    deleted_ |= ids;
    const TableView now = view();
    std::vector<Json> entries;
    for (const IndexEntry& entry : now.indexes()) {
      if (!entry.global) continue;
      const auto bytes = [](const auto& held) { return held ? Json(as_text(*held)) : Json(); };
      const std::vector<std::int32_t>& more_ids = entry.global->extra_field_ids;
      entries.push_back(Json::array(
          {1, 0, as_text(entry.partition.serialize()), 0, entry.type, entry.file_name,
           entry.file_size, entry.row_count, nullptr, nullptr,
           Json::array({entry.global->rows.first, entry.global->rows.last, entry.global->field_id,
                        more_ids.empty() ? Json() : Json(more_ids), bytes(entry.global->meta),
                        bytes(entry.global->source_meta)})}));
    }
    for (const TableBucket& bucket : now.buckets()) entries.push_back(write_deletions(bucket));
    Snapshot snapshot = *now.snapshot();
    snapshot.index_manifest = write_avro(detail::index_manifest_schema, entries);
    write_snapshot(snapshot);
  }

  Status read(const Field& column, const ColumnSlice& slice, ArrowArrayStream* out) override {
    if (column.type.is_integer()) return ModelTable::read(column, slice, out);
    std::vector<double> numbers;
    std::vector<std::string> words;
    std::vector<std::size_t> nulls;
    for (const Cell& cell : cells_of(slice)) {
      if (!cell) nulls.push_back(words.size());
      numbers.push_back(doubles[cell.value_or(0)]);
      words.emplace_back(texts[cell.value_or(0)]);
    }
    const TestArray values =
        column.type.is_text() ? TestArray::strings(words) : TestArray::numbers("g", numbers);
    *out =
        stream_of({values.with_nulls(nulls).sliced(static_cast<std::int64_t>(slice.first_position),
                                                   static_cast<std::int64_t>(slice.rows.size()))});
    return {};
  }

  Style style;

 private:
  using Limits = std::numeric_limits<double>;
  static constexpr double doubles[] = {
      -Limits::infinity(), -2.5, -1, -0.0, 0.0, 1, 2.5, 7, Limits::infinity(), Limits::quiet_NaN()};
  static constexpr const char* texts[] = {"",    "a",    "aaa", "aab", "ab",
                                          "abc", "abcd", "b",   "bzz", "c"};

  Cell random_cell() override {
    if (cells_.below(6) < style.nulls_in_6) return std::nullopt;
    return static_cast<std::int32_t>(cells_.between(style.least, style.most));
  }

  /// As real writers do, it cuts text short, leaves NaN out and takes the zeros as one.
  void add_statistics(DataFileMeta& file, std::uint64_t first) override {
    if (!style.has_statistics) return;
    const Schema fields = file.write_cols
                              ? Schema{*find_field(schema().fields, file.write_cols->at(0))}
                              : schema().fields;
    BinaryRowWriter least(fields.size());
    BinaryRowWriter most(fields.size());
    for (const Field& field : fields) {
      std::optional<Key> min;
      std::optional<Key> max;
      std::int64_t nulls = 0;
      for (std::uint64_t id = first; id < first + file.row_count; ++id) {
        Cell cell = Row(stored_rows().at(id))[field.id];
        nulls += cell ? 0 : 1;
        if (!cell || (field.type.is_floating() && cell == 9)) continue;
        if (field.type.is_floating() && cell == 3) cell = 4;
        const auto value = value_of(cell, field.type);
        min = min ? std::min(min, value) : value;
        max = std::max(max, value);
      }
      if (min) min->bytes = min->bytes.substr(0, 2);
      if (max && max->bytes.size() > 2) max->bytes = {max->bytes[0], ++max->bytes[1]};
      least.add_datum(min, field.type);
      most.add_datum(max, field.type);
      file.value_stats.null_counts.emplace_back(nulls);
    }
    file.value_stats.min_values = ok(std::move(least).finish());
    file.value_stats.max_values = ok(std::move(most).finish());
  }

  detail::Json write_deletions(const TableBucket& bucket) {
    using detail::Json;
    const std::string name = detail::concat("deletions-", deletion_files_++);
    const auto out = ok(store_.create("/t/index/" + name, IfExists::fail));
    auto writer =
        ok(DeletionFileWriter<OutputFile>::create(*out, "", DeletionVectorKind::bitmap32));
    Json vectors = Json::array();
    for (const FileGroup& group : bucket.groups) {
      const RowSet gone = detail::rows_from(deleted_, group.rows.first, group.rows.size());
      if (gone.empty()) continue;
      const auto members = detail::files_of(bucket, group);
      const auto oldest = std::min_element(members.begin(), members.end(), [](auto& x, auto& y) {
        return x.max_sequence_number < y.max_sequence_number;
      });
      const DeletionFile stored = ok(writer.add(gone));
      vectors.push_back(
          Json::array({oldest->file_name, stored.offset, stored.length, gone.count()}));
    }
    ok(out->commit());
    return Json::array({1, 0, as_text(bucket.partition.serialize()), 0, "DELETION_VECTORS", name,
                        writer.size(), vectors.size(), vectors, nullptr, nullptr});
  }

  FileSystem& store_;
  Random cells_{11};
  RowSet deleted_;
  int deletion_files_ = 0;
};

/// The row ids that `splits` select, in all their groups or in those that need no filter.
inline RowSet ids_in(const std::vector<PlannedSplit>& splits, bool only_exact = false) {
  RowSet ids;
  for (const auto& [split, plan] : splits) {
    EXPECT_EQ(plan.files.size(), split.data_files.size());
    for (const GroupPlan& group : plan.groups) {
      EXPECT_FALSE(group.rows.empty());
      for (const std::size_t i : group.files) {
        EXPECT_EQ(split.data_files.at(i).first_row_id, group.first_row_id);
        EXPECT_EQ(plan.files[i].rows.ranges(), group.rows.ranges());
      }
      if (only_exact && plan.files[group.files[0]].needs_filter) continue;
      ids |= group.rows.to_row_set().shifted(static_cast<std::int64_t>(group.first_row_id.value()));
    }
  }
  return ids;
}

/// A key, and the row id or the count beside it.
using KeyRow = std::pair<std::optional<Key>, std::uint64_t>;

inline std::vector<KeyRow> drain(IndexKeyReader& reader) {
  const auto schema = schema_to_arrow(reader.columns());
  std::vector<KeyRow> rows;
  while (const auto batch = ok(reader.next())) {
    const ArrowView view = ok(ArrowView::of(*schema, **batch));
    const auto columns = view.children();
    EXPECT_NE(view.size(), 0);
    for (std::size_t i = 0; i < view.size(); ++i) {
      const auto key = columns[0].get(i);
      rows.emplace_back(key ? std::optional(Key(*key)) : std::nullopt,
                        columns.size() == 1 ? 1 : columns[1].value(i).number);
    }
  }
  return rows;
}

}  // namespace tarn::test
