// plan/<table>/<query>/<state>/<contender>; docs/benchmarks.md has the method.
// TARN_BENCH_TABLES names the folder in which plan_report.py has had Java write the tables.

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>
#include <nlohmann/json.hpp>

#include <tarn/file_index/data_file_index_writer.hpp>
#include <tarn/global_index/btree_reader.hpp>
#include <tarn/scan/table_scan.hpp>
#include <tarn/types/predicate_parser.hpp>

#include "answer_cases.hpp"
#include "btree_data.hpp"
#include "manifest_floor.hpp"
#include "remote_store.hpp"
#include "support/memory_files.hpp"

namespace tarn::bench {
namespace {

constexpr std::uint32_t remote_in_flight = 32;

/// A table that PlanBench.java wrote, and what a long-lived host would keep of it.
struct JavaTable {
  explicit JavaTable(const std::string& folder)
      : location(folder),
        loaded(ok(TableView::latest(ok(Table::open(files, folder, fast_context()))))),
        kept(ok(SnapshotView::open(files, folder, cached_context()))) {
    for (const auto& query : nlohmann::json::parse(std::ifstream(folder + "/queries.json"))) {
      const std::string where = query.at("where");
      queries[query.at("name")] =
          where.empty() ? Predicate() : ok(parse_predicate(where, loaded.schema().fields));
    }
    queries["top-10"] = Predicate();
  }

  static JavaTable& at(const std::string& folder) {
    static std::map<std::string, JavaTable> opened;
    return opened.try_emplace(folder, folder).first->second;
  }

  Context cached_context() {
    Context context = fast_context();
    context.cache = &cache;
    return context;
  }

  std::string location;
  LocalFileSystem files;
  BlockCache cache{std::uint64_t{4} << 30};
  TableView loaded;   ///< With every manifest in memory, and no cache.
  SnapshotView kept;  ///< With `cache`.
  std::map<std::string, Predicate> queries;
};

void report(benchmark::State& state, const std::string& name, std::uint64_t value) {
  state.counters[name] = static_cast<double>(value);
}

/// Times `run(context)`. Of its first turn, it reports the I/O and whatever `describe` does.
void measure(benchmark::State& state, Context context, const auto& run, const auto& describe) {
  Counters counters;
  context.counters = &counters;
  for ([[maybe_unused]] auto turn : state) {
    auto result = run(context);
    benchmark::DoNotOptimize(&result);  // given a number itself, GCC 12 may lose its value

    if (!context.counters) continue;
    state.PauseTiming();
    context.counters = nullptr;
    report(state, "requests", counters.requests);
    report(state, "round_trips", counters.round_trips);
    report(state, "bytes", counters.bytes_read);
    describe(result);
    state.ResumeTiming();
  }
}

/// Describes the selection as PlanBench.java does, so that the two can be compared.
void measure_plan(benchmark::State& state, const Context& context, const auto& run) {
  measure(state, context, run, [&](const TablePlan& plan) {
    std::uint64_t rows = 0;
    std::uint64_t sum = 0;
    for (const PlannedSplit& split : plan.splits) {
      for (const GroupPlan& group : split.plan.groups) {
        for (const RowRange range : group.rows.ranges()) {
          rows += range.size();
          sum += (2 * group.first_row_id.value() + range.first + range.last) * range.size() / 2;
        }
      }
    }
    report(state, "rows", rows);
    report(state, "files", plan.files_to_read);
    report(state, "row_id_sum", sum);
  });
}

void plan_from_nothing(benchmark::State& state, FileSystem& files, const JavaTable& table,
                       const Predicate& where, const ReadPolicy& reads) {
  Context host = fast_context();
  host.reads = reads;
  const Query query{.where = where};
  measure_plan(state, host, [&](const Context& context) {
    return ok(plan_table(ok(SnapshotView::open(files, table.location, context)), query, context));
  });
}

void plan_fresh(benchmark::State& state, JavaTable& table, const Predicate& where) {
  plan_from_nothing(state, table.files, table, where, {});
}

template <std::uint32_t InFlight>
void plan_remote(benchmark::State& state, JavaTable& table, const Predicate& where) {
  RemoteStore store;
  ThreadPool pool(InFlight);
  plan_from_nothing(state, store, table, where,
                    {.in_flight = InFlight, .executor = pool.executor()});
}

void plan_kept(benchmark::State& state, JavaTable& table, const Predicate& where) {
  const Query query{.where = where};
  const auto run = [&](const Context& context) {
    return ok(plan_table(table.kept, query, context));
  };
  run(table.cached_context());
  measure_plan(state, table.cached_context(), run);
}

void plan_loaded(benchmark::State& state, JavaTable& table, const Predicate& where) {
  const Query query{.where = where};
  measure_plan(state, fast_context(), [&](const Context& context) {
    return ok(plan_table(table.loaded, query, context));
  });
}

template <Answerer Answer>
void answer_fresh(benchmark::State& state, JavaTable& table, const Predicate& where) {
  const auto run = [&](const Context& context) {
    return Answer(ok(SnapshotView::open(table.files, table.location, context)), {where}, context);
  };
  measure(state, fast_context(), run, [&](std::uint64_t rows) { report(state, "rows", rows); });
}

template <Answerer Answer>
void answer_kept(benchmark::State& state, JavaTable& table, const Predicate& where) {
  const Query query{.where = where};
  const auto run = [&](const Context& context) { return Answer(table.kept, query, context); };
  run(table.cached_context());
  measure(state, table.cached_context(), run,
          [&](std::uint64_t rows) { report(state, "rows", rows); });
}

using Shard = BTreeReader<FileSource>;

/// Opens the shards of the column `k` in turn.
void for_each_shard(const TableView& view, const Context& context, const auto& visit) {
  const Field& column = *find_field(view.schema().fields, "k");
  for (const IndexEntry& entry : view.indexes()) {
    if (entry.global->field_id != column.id) continue;
    visit(ok(Shard::open(ok(FileSource::open(view.table().index_path(entry))), column, context, {},
                         {.meta = ok(IndexMeta::parse(*entry.global->meta, column.type))})));
  }
}

/// The index's share of a plan: each shard's answer, neither merged nor cut into files.
void ask_fresh_shards(benchmark::State& state, JavaTable& table, const Predicate& where) {
  const auto run = [&](const Context& context) {
    std::uint64_t rows = 0;
    for_each_shard(table.loaded, context,
                   [&](const Shard& shard) { rows += ok(shard.query(where)).rows().count(); });
    return rows;
  };
  measure(state, fast_context(), run, [&](std::uint64_t rows) { report(state, "rows", rows); });
}

void ask_kept_shards(benchmark::State& state, JavaTable& table, const Predicate& where) {
  std::vector<Shard> shards;
  for_each_shard(table.loaded, table.cached_context(),
                 [&](Shard shard) { shards.push_back(std::move(shard)); });
  const auto run = [&](const Context& context) {
    std::uint64_t rows = 0;
    for (const Shard& shard : shards) rows += ok(shard.query(where, context)).rows().count();
    return rows;
  };
  run(table.cached_context());
  measure(state, table.cached_context(), run,
          [&](std::uint64_t rows) { report(state, "rows", rows); });
}

void load_manifests(benchmark::State& state, JavaTable& table, const Predicate& /*where*/) {
  const auto run = [&](const Context& context) {
    return ok(TableView::latest(ok(Table::open(table.files, table.location, context))));
  };
  measure(state, fast_context(), run, [&](const TableView& view) {
    std::uint64_t files = 0;
    for (const TableBucket& bucket : view.buckets()) files += bucket.files.size();
    report(state, "files", files);
  });
}

void pass_over_manifests(benchmark::State& state, JavaTable& table, const Predicate& /*where*/) {
  const std::string folder = table.location + "/manifest/";
  const Snapshot& snapshot = *table.loaded.snapshot();
  std::vector<std::string> paths;
  for (const std::string& name : {snapshot.base_manifest_list, snapshot.delta_manifest_list}) {
    const auto list = nlohmann::json::parse(
        ok(describe_avro_file(ok(table.files.open(folder + name)), fast_context())));
    for (const auto& manifest : list.at("records")) {
      paths.push_back(folder + manifest.at("_FILE_NAME").get<std::string>());
    }
  }
  ManifestFloor floor(paths.at(0));
  const auto run = [&](const Context& /*context*/) {
    std::uint64_t files = 0;
    for (const std::string& path : paths) files += static_cast<std::uint64_t>(floor.pass(path));
    return files;
  };
  measure(state, {}, run, [&](std::uint64_t files) { report(state, "files", files); });
}

/// Requests are counted in batches, as for an object store, but are served one by one.
Context batched_context() {
  Context context = fast_context();
  context.reads.in_flight = remote_in_flight;
  return context;
}

/// A file of the BTree benchmark, from a fresh reader.
void ask_one_btree(benchmark::State& state, const std::string& workload) {
  static const DataSet data("bigint-unique", 10'000'000);
  static const FileSource source = [] {
    const std::string path =
        ok(detail::temporary_path(std::filesystem::temp_directory_path().string()));
    auto sink = ok(FileSink::create(path));
    data.write(sink);
    ok(sink.commit());
    FileSource file = ok(FileSource::open(path));
    std::filesystem::remove(path);
    return file;
  }();
  const Predicate where = predicate_of(data, queries_of(data, workload).at(0));
  const auto run = [&](const Context& context) {
    return ok(ok(Shard::open(source, {"k", data.type()}, context)).query(where));
  };
  measure(state, batched_context(), run,
          [&](const Match& match) { report(state, "rows", match.rows().count()); });
}

/// A point in 100 files, each of a million rows and a thousand values, with an `.index` file.
void plan_one_split(benchmark::State& state, const std::string& index_type) {
  const Schema schema{{"k", types::integer()}};
  std::vector<std::uint32_t> values(1'000'000);
  test::Random random(42);
  for (std::uint32_t& value : values) value = static_cast<std::uint32_t>(random.below(1000));
  auto writer =
      ok(DataFileIndexWriter::create(schema, {.indexes = {{"k", index_type}}}, fast_context()));
  ok(writer.add_column("k", std::span<const std::uint32_t>(values)));
  MemorySink container;
  ok(writer.write_to(container));

  test::MemoryFiles files;
  Split split{.bucket_path = "/bucket-0", .raw_convertible = true};
  for (int i = 0; i < 100; ++i) {
    const std::string name = detail::concat(i, ".parquet");
    split.data_files.push_back(
        {.file_name = name, .row_count = values.size(), .extra_files = {name + ".index"}});
    const auto file =
        ok(files.create(*split.data_files.back().index_path(split.bucket_path), IfExists::fail));
    ok(file->write(container.bytes()));
    ok(file->commit());
  }
  const auto run = [&](const Context& context) {
    const auto scanner = ok(SplitScanner::create({TableSchema{.fields = schema}},
                                                 Column("k") == 500, files, {}, context));
    return ok(scanner.plan(split));
  };
  measure(state, batched_context(), run,
          [&](const SplitPlan& plan) { report(state, "rows", plan.pruned.selected()); });
}

void add_case(const std::string& table, const std::string& query, const std::string& contender,
              void (*run)(benchmark::State&, JavaTable&, const Predicate&)) {
  const auto on_table = [=](benchmark::State& state) {
    const char* folder = std::getenv("TARN_BENCH_TABLES");
    if (!folder) return state.SkipWithMessage("needs TARN_BENCH_TABLES: see bench/plan_report.py");
    JavaTable& opened = JavaTable::at(detail::concat(folder, "/", table));
    run(state, opened, opened.queries.at(query));
  };
  benchmark::RegisterBenchmark(detail::concat("plan/", table, "/", query, "/", contender), on_table)
      ->Unit(benchmark::kMicrosecond);
}

template <Answerer Answer>
void add_answer(const std::string& table, const std::string& query, const std::string& contender) {
  add_case(table, query, "fresh/" + contender, answer_fresh<Answer>);
  add_case(table, query, "kept/" + contender, answer_kept<Answer>);
}

[[maybe_unused]] const bool registered = [] {
  const std::string large = "files-100000";
  for (const char* query :
       {"point-small", "point-large", "partition-point-small", "partition-point-large", "partition",
        "in-100", "range-1", "range-10", "point-and-range", "statistics", "all"}) {
    add_case(large, query, "fresh/tarn", plan_fresh);
    add_case(large, query, "kept/tarn", plan_kept);
    add_case(large, query, "remote-32/tarn", plan_remote<remote_in_flight>);
  }
  for (const char* query : {"point-small", "point-large", "partition-point-small"}) {
    add_case(large, query, "remote-1/tarn", plan_remote<1>);
  }
  add_case(large, "point-small", "kept/shards", ask_kept_shards);
  add_case(large, "all", "load/tarn", load_manifests);
  add_case(large, "all", "load/floor", pass_over_manifests);
  for (const char* table : {"files-10", "files-1000"}) {
    add_case(table, "range-10", "loaded/tarn", plan_loaded);
    add_case(table, "range-10", "loaded/shards", ask_fresh_shards);
  }
  for (const char* table : {"files-10", "files-1000", "files-100000"}) {
    for (const char* query : {"range-1", "range-10"}) {
      add_answer<count_by_index>(table, query, "count");
      add_answer<count_by_rows>(table, query, "count-by-rows");
    }
    add_answer<list_keys<KeyForm::with_row_ids>>(table, "range-1", "keys");
    add_answer<list_keys<KeyForm::distinct>>(table, "range-1", "distinct-keys");
    add_answer<select_top_10>(table, "top-10", "first-rows");
  }
  for (const std::string workload : {"in-1000", "range-10"}) {
    benchmark::RegisterBenchmark("plan/btree/" + workload + "/batched/tarn", ask_one_btree,
                                 workload)
        ->Unit(benchmark::kMicrosecond);
  }
  for (const std::string type : {"bloom-filter", "bitmap", "range-bitmap"}) {
    benchmark::RegisterBenchmark("plan/split/" + type + "/batched/tarn", plan_one_split, type)
        ->Unit(benchmark::kMicrosecond);
  }
  return true;
}();

}  // namespace
}  // namespace tarn::bench
