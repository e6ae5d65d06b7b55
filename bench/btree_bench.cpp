// btree/<data set>/<workload>/<warm or fresh>/<contender>; docs/benchmarks.md has the method.
// TARN_BENCH_ROWS sets the number of rows. TARN_BENCH_DIR keeps the files, in that folder.

#include <map>
#include <optional>

#include <benchmark/benchmark.h>

#include <tarn/global_index/btree_builder.hpp>

#include "btree_rivals.hpp"

namespace tarn::bench {
namespace {

/// A data set and its file, made on first use.
struct Fixture {
  explicit Fixture(const std::string& name) : data(name, row_count()) {
    const char* kept = std::getenv("TARN_BENCH_DIR");
    if (kept) std::filesystem::create_directories(kept);
    temporary = kept == nullptr;
    path = kept ? std::string(kept) + "/" + name + ".index"
                : ok(detail::temporary_path(std::filesystem::temp_directory_path().string()));
    auto file = ok(FileSink::create(path));
    const WrittenIndex written = data.write(file);
    ok(file.commit());
    meta = ok(IndexMeta::parse(written.meta, data.type()));
    if (temporary) return;
    auto meta_file = ok(FileSink::create(std::string(kept) + "/" + name + ".meta"));
    ok(meta_file.write(written.meta));
    ok(meta_file.commit());
  }
  Fixture(const Fixture&) = delete;
  ~Fixture() {
    if (std::error_code ignored; temporary) std::filesystem::remove(path, ignored);
  }

  static std::uint32_t row_count() {
    const char* rows = std::getenv("TARN_BENCH_ROWS");
    return rows ? static_cast<std::uint32_t>(std::stoul(rows)) : 10'000'000;
  }

  static const Fixture& named(const std::string& name) {
    static std::map<std::string, Fixture> made;
    return made.try_emplace(name, name).first->second;
  }

  DataSet data;
  std::string path;
  IndexMeta meta;
  bool temporary = true;
};

struct Case {
  std::string data_set;
  std::string workload;
  bool warm;
};

constexpr std::uint64_t whole_file = std::uint64_t{16} << 30;

/// The true answer, from the source keys.
std::vector<std::uint64_t> true_rows(const DataSet& data, const Ordinals& query) {
  if (query.size() == 1 && query[0].first == query[0].second) {
    const auto ascending = data.rows_of(query[0].first, query[0].first);
    return {ascending.begin(), ascending.end()};
  }
  std::vector<bool> matches(data.row_count());
  for (const auto& [first, last] : query) {
    for (const std::uint32_t row : data.rows_of(first, last)) matches[row] = true;
  }
  std::vector<std::uint64_t> rows;
  for (std::uint32_t row = 0; row < data.row_count(); ++row) {
    if (matches[row]) rows.push_back(row);
  }
  return rows;
}

/// Checks `answer(i)` for each query, which also warms any cache, and then times it.
void measure(benchmark::State& state, const DataSet& data, const std::vector<Ordinals>& queries,
             auto&& answer) {
  std::size_t rows = 0;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const std::vector<std::uint64_t> expected = true_rows(data, queries[i]);
    if (answer(i).to_vector() != expected) return state.SkipWithError("wrong rows");
    rows += expected.size();
  }
  std::size_t next = 0;
  for ([[maybe_unused]] auto _ : state) {
    RowSet found = answer(next);
    benchmark::DoNotOptimize(found);
    if (++next == queries.size()) next = 0;
  }
  state.counters["rows"] = static_cast<double>(rows) / static_cast<double>(queries.size());
}

/// `dense` passes on the manifest's word that the file holds every row.
void run_tarn(benchmark::State& state, const Case& spec, bool dense) {
  const Fixture& fixture = Fixture::named(spec.data_set);
  const DataSet& data = fixture.data;
  const auto queries = queries_of(data, spec.workload);
  std::vector<Predicate> predicates;
  for (const Ordinals& query : queries) predicates.push_back(predicate_of(data, query));
  const Field column{"k", data.type()};
  IndexFacts facts{fixture.meta};
  if (dense) facts.dense_row_count = data.row_count();
  const auto open = [&](std::uint64_t cache_size) {
    return ok(BTreeReader<FileSource>::open(ok(FileSource::open(fixture.path)), column,
                                            fast_context(), {.cache_size = cache_size}, facts));
  };
  const auto kept = open(whole_file);
  measure(state, data, queries, [&](std::size_t i) {
    return ok(spec.warm ? kept.query(predicates[i]) : open(0).query(predicates[i])).rows();
  });
}

std::vector<KeyBounds> bounds_of(const DataSet& data, const std::vector<Ordinals>& queries) {
  std::vector<KeyBounds> bounds(queries.size());
  for (std::size_t i = 0; i < queries.size(); ++i) {
    for (const auto& [first, last] : queries[i])
      bounds[i].emplace_back(data.key(first), data.key(last));
  }
  return bounds;
}

template <class Order>
void run_baseline(benchmark::State& state, const Case& spec) {
  const Fixture& fixture = Fixture::named(spec.data_set);
  const auto queries = queries_of(fixture.data, spec.workload);
  const auto bounds = bounds_of(fixture.data, queries);
  Baseline<Order> kept(fixture.path, std::make_shared<BlockCache>(whole_file));
  measure(state, fixture.data, queries, [&](std::size_t i) {
    return RowSet(spec.warm ? kept.query(bounds[i])
                            : Baseline<Order>(fixture.path, nullptr).query(bounds[i]));
  });
}

template <class Order>
void run_floor(benchmark::State& state, const Case& spec) {
  const Fixture& fixture = Fixture::named(spec.data_set);
  Baseline<Order> planner(fixture.path, nullptr);
  Floor floor(fixture.path);
  std::vector<std::vector<Extent>> touched;
  std::vector<std::vector<Buffer>> cached;
  for (const KeyBounds& query : bounds_of(fixture.data, queries_of(fixture.data, spec.workload))) {
    touched.push_back(planner.blocks_of(query));
    cached.push_back(floor.load(touched.back()));
    if (floor.read(touched.back()) != floor.copy(cached.back()))
      return state.SkipWithError("wrong bytes");
  }
  std::size_t next = 0;
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(spec.warm ? floor.copy(cached[next]) : floor.read(touched[next]));
    benchmark::ClobberMemory();
    if (++next == touched.size()) next = 0;
  }
}

/// Times `write(file)`, and checks that it gives the fixture's bytes. Like Java's, it does not
/// sync.
void measure_write(benchmark::State& state, const Fixture& fixture, auto&& write) {
  const std::string path = fixture.path + ".again";
  {
    auto file = ok(FileSink::create(path));
    write(file);
    ok(file.commit());
    const auto whole = [](const std::string& name) {
      const auto source = ok(MappedSource::open(name));
      return ok(source.read({0, source.size()}, {}));
    };
    const bool same = as_text(whole(path).bytes) == as_text(whole(fixture.path).bytes);
    std::filesystem::remove(path);
    if (!same) return state.SkipWithError("wrong bytes");
  }
  for ([[maybe_unused]] auto _ : state) {
    std::optional<FileSink> file(ok(FileSink::create(path)));
    write(*file);
    state.PauseTiming();
    file.reset();
    state.ResumeTiming();
  }
  state.counters["rows"] = fixture.data.row_count();
}

void run_write(benchmark::State& state, const std::string& data_set) {
  const Fixture& fixture = Fixture::named(data_set);
  measure_write(state, fixture, [&](FileSink& file) { fixture.data.write(file); });
}

/// From rows in the order of their ids.
void run_build(benchmark::State& state, const std::string& data_set) {
  const Fixture& fixture = Fixture::named(data_set);
  const DataSet& data = fixture.data;

  const std::size_t width = data.key(0).bytes.size();
  std::vector<std::int64_t> numbers(data.row_count());
  std::string text(width * data.row_count(), ' ');
  for (std::uint32_t ordinal = 0; ordinal < data.distinct(); ++ordinal) {
    const Datum key = data.key(ordinal);
    for (const std::uint32_t row : data.rows_of(ordinal, ordinal)) {
      numbers[row] = static_cast<std::int64_t>(key.number);
      key.bytes.copy(text.data() + width * row, width);
    }
  }
  measure_write(state, fixture, [&](FileSink& file) {
    auto builder = ok(BTreeBuilder::create(data.type(), data.write_options(),
                                           {.memory_budget = whole_file}, fast_context()));
    for (std::uint32_t row = 0; row < data.row_count(); ++row)
      ok(builder.add({numbers[row], {text.data() + width * row, width}}, row));
    ok(builder.finish(file));
  });
}

template <class Order>
void register_data_set(const std::string& data_set) {
  const auto add = [&](const std::string& name, auto run, const auto&... arguments) {
    benchmark::RegisterBenchmark("btree/" + data_set + "/" + name, run, arguments...)
        ->Unit(benchmark::kMicrosecond);
  };
  for (const std::string workload : {"point", "in-1000", "range-0.01", "range-1", "range-10",
                                     "range-50", "range-90", "range-100"}) {
    for (const bool warm : {true, false}) {
      const Case spec{data_set, workload, warm};
      const std::string name = workload + (warm ? "/warm/" : "/fresh/");
      if (workload == "range-90") {
        add(name + "tarn-dense", run_tarn, spec, true);
      } else {
        add(name + "baseline", run_baseline<Order>, spec);
        add(name + "floor", run_floor<Order>, spec);
      }
      add(name + "tarn", run_tarn, spec, false);
    }
  }
  for (const std::string workload : {"in-10000", "in-100000"}) {
    if (data_set == "int-100k") break;  // they would select most of its rows
    add(workload + "/warm/tarn", run_tarn, Case{data_set, workload, true}, false);
    add(workload + "/warm/baseline", run_baseline<Order>, Case{data_set, workload, true});
  }
  add("write/fresh/tarn", run_write, data_set);
  add("build/fresh/tarn", run_build, data_set);
}

[[maybe_unused]] const bool registered = [] {
  using detail::IntegerOrder;
  register_data_set<IntegerOrder<std::int64_t>>("bigint-unique");
  register_data_set<IntegerOrder<std::int32_t>>("int-100k");
  register_data_set<detail::TextOrder>("string-unique");
  register_data_set<IntegerOrder<std::int64_t>>("bigint-sorted");
  register_data_set<IntegerOrder<std::int64_t>>("bigint-unique-zstd");
  return true;
}();

}  // namespace
}  // namespace tarn::bench
