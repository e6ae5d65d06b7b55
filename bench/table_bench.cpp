// How planning grows with a table's files, and maintenance with its rows. The tables are in memory,
// so these figures are CPU time alone. TableBench in tests/interop times whole commands on Parquet.

#include <cstdint>
#include <vector>

#include <benchmark/benchmark.h>

#include <tarn/codec/all.hpp>
#include <tarn/maintenance/maintain.hpp>
#include <tarn/maintenance/scalar_family.hpp>
#include <tarn/scan/table_scan.hpp>
#include <tarn/simd/dispatch.hpp>

#include "support/arrow_stream.hpp"
#include "support/memory_files.hpp"
#include "support/table_writer.hpp"

namespace tarn::test {
namespace {

Context table_context() { return {.codecs = &all_codecs, .kernels = &dispatched_kernels()}; }

/// Distinct, and in no order.
std::int64_t key_of(std::uint64_t row) {
  return static_cast<std::int64_t>(row * 0x9e3779b97f4a7c15 & 0xff'ffff'ffff);
}

/// A table with one indexed BIGINT column, whose values are computed from their row ids.
class IndexedTable final : public ColumnReader {
 public:
  IndexedTable(std::int64_t file_count, std::uint64_t rows_per_file, std::uint64_t shard_rows)
      : writer(files, "/t", "key BIGINT",
               {{"global-index.btree.index-columns", "key"},
                {"sorted-index.records-per-file", std::to_string(shard_rows)}}) {
    writer.codecs = &all_codecs;
    append(file_count, rows_per_file);
    ok(maintain(writer.table(table_context()), host()));
  }

  void append(std::int64_t file_count, std::uint64_t rows_per_file) {
    std::vector<TableWriter::Change> changes;
    for (std::int64_t i = 0; i < file_count; ++i)
      changes.push_back({writer.new_file(rows_per_file)});
    writer.commit(std::move(changes));
  }

  MaintenanceHost host() { return {{scalar_family()}, this}; }

  Status read(const Field& /*column*/, const ColumnSlice& slice, ArrowArrayStream* out) override {
    std::vector<std::int64_t> keys(slice.rows.size());
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = key_of(slice.rows.first + i);
    *out = stream_of({TestArray::numbers("l", keys)});
    return {};
  }

  MemoryFiles files;
  TableWriter writer;
};

/// Reads the manifests and plans a lookup, with one index shard for every 100 files.
void plan_scan(benchmark::State& state) {
  const IndexedTable indexed(state.range(0), 100, 10'000);
  const Table table = indexed.writer.table(table_context());
  for ([[maybe_unused]] auto turn : state) {
    const TableView view = ok(TableView::latest(table));
    const TablePlan plan = ok(plan_table(view, Column("key") == key_of(12'345)));
    if (plan.pruned.selected() != 1) state.SkipWithError("the wrong rows were selected");
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(plan_scan)
    ->Name("table/plan_scan/files")
    ->RangeMultiplier(10)
    ->Range(1000, 100'000)
    ->Unit(benchmark::kMillisecond);

/// Reads the manifests and plans maintenance, when as many files again have no index.
void plan_maintenance(benchmark::State& state) {
  IndexedTable indexed(state.range(0) / 2, 100, 10'000);
  indexed.append(state.range(0) / 2, 100);
  const Table table = indexed.writer.table(table_context());
  const IndexFamilies families{scalar_family()};
  for ([[maybe_unused]] auto turn : state) {
    const TableView view = ok(TableView::latest(table));
    const auto plan = ok(plan_indexes(view, ok(declared_indexes(view.schema())), families));
    if (std::ssize(plan.tasks) != state.range(0) / 200) state.SkipWithError("the wrong tasks");
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(plan_maintenance)
    ->Name("table/plan_maintenance/files")
    ->RangeMultiplier(10)
    ->Range(1000, 100'000)
    ->Unit(benchmark::kMillisecond);

/// A whole round after one append, to a table with files of 100,000 rows.
void maintain_append(benchmark::State& state) {
  IndexedTable indexed(state.range(0) / 100'000, 100'000, 1'000'000);
  const auto appended = static_cast<std::uint64_t>(state.range(1));
  indexed.append(1, appended);
  for ([[maybe_unused]] auto turn : state) {
    MemoryFiles fork = indexed.files;
    const auto report = ok(maintain(ok(Table::open(fork, "/t", table_context())), indexed.host()));
    if (report.rows_read != appended) state.SkipWithError("other rows were read");
  }
}
BENCHMARK(maintain_append)
    ->Name("table/maintain_append")
    ->ArgNames({"rows", "appended"})
    ->ArgsProduct({{100'000, 10'000'000}, {1000, 10'000, 100'000}})
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tarn::test
