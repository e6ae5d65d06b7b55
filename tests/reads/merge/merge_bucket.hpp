#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/merge.hpp>
#include <tarn/meta/binary_row_writer.hpp>

#include "support/arrow_stream.hpp"
#include "support/check.hpp"
#include "support/memory_files.hpp"
#include "support/random.hpp"
#include "support/rows.hpp"

namespace tarn::test {

using Cells = std::vector<std::optional<Key>>;

/// A row of a data file of a primary-key table.
struct Version {
  Cells cells;  ///< One for each column of the file's schema.
  std::int64_t sequence = 0;
  RecordKind kind = RecordKind::insert;
  bool is_deleted = false;  ///< By a deletion vector.
};

/// From SQL literals, where an empty one is NULL.
inline Cells cells_of(const Schema& fields, const std::vector<std::string>& texts) {
  Cells cells;
  for (const std::string& text : texts) {
    const DataType& type = fields[cells.size()].type;
    cells.push_back(text.empty() ? std::nullopt
                                 : ok(cast_datum(std::string_view(text), types::string(), type)));
  }
  return cells;
}

inline TestArray array_of(const Cells& cells, const DataType& type) {
  std::vector<std::size_t> nulls;
  std::vector<std::string> strings;
  std::vector<Datum> values;
  for (const auto& cell : cells) {
    if (!cell) nulls.push_back(values.size());
    values.push_back(cell ? cell->view() : Datum());
    strings.emplace_back(values.back().bytes);
  }
  const auto numbers = [&](const std::string& format, std::size_t width) {
    ByteVector data;
    for (const Datum& value : values) {
      Int128 bits = value.number;
      if (type.kind() == TypeKind::float32) bits = std::bit_cast<std::int32_t>(value.to_float());
      if (type.kind() == TypeKind::float64) bits = std::bit_cast<std::int64_t>(value.to_double());
      for (std::size_t i = 0; i < width; ++i) data.push_back(static_cast<std::byte>(bits >> 8 * i));
    }
    return TestArray(format, values.size(), {data});
  };
  const auto flags = [&] {
    ByteVector data(values.size() / 8 + 1);
    for (std::size_t i = 0; i < values.size(); ++i) {
      data[i / 8] |= static_cast<std::byte>(values[i].number << i % 8);
    }
    return TestArray("b", values.size(), {data});
  };
  // In the order of `TypeKind`.
  const std::pair<std::string, std::size_t> formats[] = {
      {"b", 0},    {"c", 1},
      {"s", 2},    {"i", 4},
      {"l", 8},    {"f", 4},
      {"g", 8},    {detail::concat("d:", type.precision(), ",", type.scale()), 16},
      {"tdD", 4},  {"ttm", 4},
      {"tsn:", 8}, {"tsn:UTC", 8}};
  const auto kind = static_cast<std::size_t>(type.kind());
  const TestArray array = type.holds_bytes() ? TestArray::strings(strings)
                          : kind == 0        ? flags()
                                             : numbers(formats[kind].first, formats[kind].second);
  return nulls.empty() ? array : array.with_nulls(nulls);
}

/// One bucket of a primary-key table, in memory: its split, and a host that reads its files.
class MergeBucket final : public KeyReader {
 public:
  /// The first `key_size` columns are the key.
  MergeBucket(const std::string& columns, std::size_t key_size, Options options = {}) {
    TableSchema& schema = schemas.emplace_back(TableSchema{0, ok(parse_schema(columns))});
    for (std::size_t i = 0; i < schema.fields.size(); ++i) {
      schema.fields[i].id = static_cast<std::int32_t>(i);
      if (i < key_size) schema.primary_keys.push_back(schema.fields[i].name);
    }
    schema.options = std::move(options);
  }

  const Schema& fields() const { return schemas.back().fields; }
  Cells key_of(const Version& version) const {
    return {version.cells.begin(), version.cells.begin() + std::ssize(schemas[0].primary_keys)};
  }

  /// `rows` ascend by key. Returns the file's metadata.
  DataFileMeta& add(std::vector<Version> rows, std::int32_t level = 0) {
    DataFileMeta& file = split.data_files.emplace_back();
    file.file_name = "data-" + std::to_string(files.size());
    file.row_count = rows.size();
    file.schema_id = schemas.back().id;
    file.level = level;
    file.file_source = level == 0 ? FileSourceKind::append : FileSourceKind::compact;
    file.min_key = row_of(key_of(rows.front()));
    file.max_key = row_of(key_of(rows.back()));
    file.key_stats = statistics(rows, schemas[0].primary_keys.size());
    file.value_stats = statistics(rows, fields().size());
    file.min_sequence_number = file.max_sequence_number = rows[0].sequence;
    file.delete_row_count = 0;
    for (const Version& row : rows) {
      file.min_sequence_number = std::min(file.min_sequence_number, row.sequence);
      file.max_sequence_number = std::max(file.max_sequence_number, row.sequence);
      *file.delete_row_count += is_retraction(row.kind) ? 1U : 0U;
    }
    files[file.path(split.bucket_path)] = {std::move(rows), fields()};
    return file;
  }

  /// A file of rows such as `{"1", "a"}`, newer than all before. "-" before the first deletes.
  DataFileMeta& write(std::vector<std::vector<std::string>> rows, std::int32_t level = 0) {
    std::vector<Version> versions;
    for (std::vector<std::string>& row : rows) {
      const bool deletes = row[0] == "-";
      if (deletes) row.erase(row.begin());
      versions.push_back({cells_of(fields(), row), next_sequence_++,
                          deletes ? RecordKind::remove : RecordKind::insert});
    }
    return add(std::move(versions), level);
  }

  const std::vector<Version>& rows_of(std::size_t place) const {
    return files.at(split.data_files[place].path(split.bucket_path)).rows;
  }

  Predicate predicate(const std::string& where) const {
    return where.empty() ? Predicate() : ok(parse_predicate(where, fields()));
  }

  /// As a scanner gives it, less the rows that are marked as deleted.
  SplitPlan plan(const std::string& where = "") {
    Split bare = split;
    bare.deletion_files.reset();
    SplitPlan out = ok(ok(SplitScanner::create(schemas, predicate(where), storage)).plan(bare));
    for (GroupPlan& group : out.groups) {
      const std::vector<Version>& rows = rows_of(group.files[0]);
      RowSet deleted;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (rows[i].is_deleted) deleted.add(i);
      }
      group.rows = group.rows.intersect(RowSelection::of(rows.size(), deleted, Polarity::excluded));
      out.files[group.files[0]].rows = group.rows;
    }
    return out;
  }

  Result<SplitMerger> merger(const std::string& where = "") {
    return SplitMerger::create(schemas, predicate(where), storage, scan_options);
  }

  Result<SplitPlan> try_merge(const std::string& where = "") {
    reads.clear();
    return ok(merger(where)).survivors(split, plan(where), *this, context);
  }

  /// The positions that survive in each file.
  std::vector<RowSet> survivors(const std::string& where = "") {
    std::vector<RowSet> out;
    for (const FilePlan& file : ok(try_merge(where)).files) out.push_back(file.rows.to_row_set());
    return out;
  }

  /// The column that a recipe names, at some positions of a file.
  Cells cells_at(const std::string& path, const ValueRecipe& column, RowRange positions) const {
    const File& file = files.at(path);
    const Field* stored = find_field(file.fields, column.stored->name);
    Cells cells;
    for (std::uint64_t i = positions.first; i <= positions.last; ++i) {
      const Version& row = file.rows[i];
      if (stored) {
        cells.push_back(row.cells[static_cast<std::size_t>(stored - file.fields.data())]);
      } else {
        // Every other addition is the new row of an update.
        const int kind =
            row.kind == RecordKind::insert && i % 2 == 1 ? 2 : static_cast<int>(row.kind);
        cells.emplace_back(column.stored->name == "_VALUE_KIND" ? kind : row.sequence);
      }
    }
    return cells;
  }

  Status read(const KeyRead& wanted, ArrowArrayStream* out) override {
    std::string& entry = reads.emplace_back(wanted.path);
    for (const ValueRecipe& column : wanted.columns) entry += " " + column.stored->name;
    KeyRead given = wanted;
    if (tamper) tamper(given);
    std::vector<TestArray> batches;
    for (std::uint64_t first = given.positions.first; first <= given.positions.last;) {
      const std::uint64_t last = std::min(given.positions.last, first + random_.below(batch_size));
      std::vector<std::pair<std::string, TestArray>> columns;
      for (const ValueRecipe& column : given.columns) {
        columns.emplace_back(
            "c", array_of(cells_at(given.path, column, {first, last}), column.field.type));
      }
      batches.push_back(TestArray::batch(columns));
      first = last + 1;
    }
    *out = stream_of_batches(std::move(batches));
    return {};
  }

  struct File {
    std::vector<Version> rows;
    Schema fields;
  };

  std::vector<TableSchema> schemas;
  Split split{.snapshot_id = 1, .bucket_path = "b"};
  std::map<std::string, File> files;  ///< By path.
  MemoryFiles storage;
  ScanOptions scan_options;
  Context context;
  std::uint64_t batch_size = 7;          ///< The most.
  std::function<void(KeyRead&)> tamper;  ///< Makes the host answer another request.
  std::vector<std::string> reads;        ///< Each path, and then its columns.

 private:
  BinaryRow row_of(const Cells& cells) const {
    BinaryRowWriter writer(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) writer.add_datum(cells[i], fields()[i].type);
    return ok(std::move(writer).finish());
  }

  SimpleStats statistics(const std::vector<Version>& rows, std::size_t width) const {
    Cells min(width);
    Cells max(width);
    std::vector<std::optional<std::int64_t>> nulls(width, 0);
    for (const Version& row : rows) {
      for (std::size_t i = 0; i < width; ++i) {
        const std::optional<Key>& cell = row.cells[i];
        *nulls[i] += cell ? 0 : 1;
        if (cell && (!min[i] || cell < min[i])) min[i] = cell;
        if (cell > max[i]) max[i] = cell;
      }
    }
    return {row_of(min), row_of(max), nulls};
  }

  Random random_{1};
  std::int64_t next_sequence_ = 0;
};

}  // namespace tarn::test
