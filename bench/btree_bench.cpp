// btree/<data set>/<workload>/<warm or fresh>/<contender>; docs/benchmarks.md has the method.
// TARN_BENCH_ROWS sets the number of rows. TARN_BENCH_DIR keeps the files, in that folder.

#include <functional>
#include <optional>

#include <benchmark/benchmark.h>

#include <tarn/global_index/btree_builder.hpp>

#include "btree_fixture.hpp"
#include "btree_layouts.hpp"
#include "btree_rivals.hpp"
#include "column_scan.hpp"

namespace tarn::bench {
namespace {

template <bool Dense>
void run_tarn(benchmark::State& state, const Case& spec) {
  const Fixture& fixture = Fixture::named(spec.data_set);
  const DataSet& data = fixture.data;
  const auto queries = queries_of(data, spec.workload);
  std::vector<Predicate> predicates;
  for (const Ordinals& query : queries) predicates.push_back(predicate_of(data, query));
  const Reader kept = fixture.open(true, Dense);
  measure(state, data, queries, [&](std::size_t i) {
    return ok(spec.warm ? kept.query(predicates[i])
                        : fixture.open(false, Dense).query(predicates[i]))
        .rows();
  });
}

/// Times binding the workload's one predicate, and then `answer(reader, values, context)`.
void measure_bound(benchmark::State& state, const Case& spec, auto&& answer) {
  const Fixture& fixture = Fixture::named(spec.data_set);
  const auto queries = queries_of(fixture.data, spec.workload);
  const Predicate where = predicate_of(fixture.data, queries[0]);
  const Schema schema{{"k", fixture.data.type()}};
  const Context context = fast_context();
  const Reader kept = fixture.open(true);
  measure(state, fixture.data, queries, [&](std::size_t) {
    const Filter filter = ok(bind_predicate(where, schema, context));
    return spec.warm ? answer(kept, filter.values, context)
                     : answer(fixture.open(false), filter.values, context);
  });
}

void run_mask(benchmark::State& state, const Case& spec) {
  std::vector<std::uint64_t> words((Fixture::row_count() + 63) / 64);
  measure_bound(state, spec, [&](const Reader& reader, const auto& values, const auto& context) {
    ok(reader.fill_mask(values, words, context));
    return Mask{words};
  });
}

void run_list(benchmark::State& state, const Case& spec) {
  measure_bound(state, spec, [](const Reader& reader, const auto& values, const auto& context) {
    return ok(reader.list(values, context));
  });
}

void run_count(benchmark::State& state, const Case& spec) {
  measure_bound(state, spec, [](const Reader& reader, const auto& values, const auto& context) {
    return ok(reader.count(values, context));
  });
}

/// The rows of the smallest keys, which `run_tarn` finds as a range.
void run_top_n(benchmark::State& state, const Case& spec) {
  const Fixture& fixture = Fixture::named(spec.data_set);
  const auto queries = queries_of(fixture.data, spec.workload);
  const TopN top{.limit = fixture.data.rows_of(0, queries[0][0].second).size()};
  const Reader kept = fixture.open(true);
  measure(state, fixture.data, queries, [&](std::size_t) { return ok(kept.top_n(top)); });
}

template <class T>
void run_scan(benchmark::State& state, const Case& spec) {
  const DataSet& data = Fixture::named(spec.data_set).data;
  std::vector<T> column(data.row_count());
  for (std::uint32_t ordinal = 0; ordinal < data.distinct(); ++ordinal) {
    for (const std::uint32_t row : data.rows_of(ordinal, ordinal))
      column[row] = static_cast<T>(ordinal);
  }
  std::vector<std::uint64_t> words((column.size() + 63) / 64);
  const auto queries = queries_of(data, spec.workload);
  measure(state, data, queries, [&](std::size_t i) {
    const auto [first, last] = queries[i][0];
    scan_column<T>(column, static_cast<T>(first), static_cast<T>(last), words);
    return Mask{words};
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
void run_bitset(benchmark::State& state, const Case& spec) {
  const Fixture& fixture = Fixture::named(spec.data_set);
  const auto queries = queries_of(fixture.data, spec.workload);
  const auto bounds = bounds_of(fixture.data, queries);
  const std::uint32_t rows = fixture.data.row_count();
  Baseline<Order> kept(fixture.path, std::make_shared<BlockCache>(whole_file));
  measure(state, fixture.data, queries, [&](std::size_t i) {
    return RowSet(spec.warm
                      ? kept.query_by_bitset(bounds[i], rows)
                      : Baseline<Order>(fixture.path, nullptr).query_by_bitset(bounds[i], rows));
  });
}

template <class Order>
void run_floor(benchmark::State& state, const Case& spec) {
  const Fixture& fixture = Fixture::named(spec.data_set);
  Baseline<Order> planner(fixture.path, nullptr);
  Floor floor(fixture.path);
  std::vector<std::vector<Extent>> touched;
  for (const KeyBounds& query : bounds_of(fixture.data, queries_of(fixture.data, spec.workload)))
    touched.push_back(planner.blocks_of(query));
  std::size_t next = 0;
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(floor.read(touched[next]));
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

void run_write(benchmark::State& state, const Case& spec) {
  const Fixture& fixture = Fixture::named(spec.data_set);
  measure_write(state, fixture, [&](FileSink& file) { fixture.data.write(file); });
}

/// From rows in the order of their ids.
void run_build(benchmark::State& state, const Case& spec) {
  const Fixture& fixture = Fixture::named(spec.data_set);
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

void add_case(const Case& spec, const std::string& contender,
              const std::function<void(benchmark::State&, const Case&)>& run) {
  benchmark::RegisterBenchmark(detail::concat("btree/", spec.data_set, "/", spec.workload,
                                              spec.warm ? "/warm/" : "/fresh/", contender),
                               run, spec)
      ->Unit(benchmark::kMicrosecond);
}

template <class Order>
void register_data_set(const std::string& data_set) {
  for (const std::string workload : {"point", "in-1000", "range-0.01", "range-1", "range-10",
                                     "range-50", "range-90", "range-100"}) {
    for (const bool warm : {true, false}) {
      const Case spec{data_set, workload, warm};
      add_case(spec, "tarn", run_tarn<false>);
      if (workload == "range-90") {
        add_case(spec, "tarn-dense", run_tarn<true>);
        continue;
      }
      add_case(spec, "baseline", run_baseline<Order>);
      if (!warm) add_case(spec, "floor", run_floor<Order>);
      if (!workload.starts_with("range")) continue;
      add_case(spec, "bitset", run_bitset<Order>);
      add_case(spec, "tarn-mask", run_mask);
      if (workload == "range-0.01") add_case(spec, "tarn-list", run_list);
      add_case(spec, "tarn-count", run_count);
      if (warm && data_set.starts_with("int")) add_case(spec, "scan", run_scan<std::int32_t>);
      if (warm && data_set.starts_with("bigint")) add_case(spec, "scan", run_scan<std::int64_t>);
    }
  }
  for (const std::string workload : {"top-1000", "top-100000"}) {
    add_case({data_set, workload, true}, "tarn", run_top_n);
    add_case({data_set, workload, true}, "tarn-range", run_tarn<false>);
  }
  for (const std::string workload : {"in-10000", "in-100000"}) {
    if (data_set == "int-100k") break;  // they would select most of its rows
    add_case({data_set, workload, true}, "tarn", run_tarn<false>);
    add_case({data_set, workload, true}, "baseline", run_baseline<Order>);
  }
  add_case({data_set, "write", false}, "tarn", run_write);
  add_case({data_set, "build", false}, "tarn", run_build);
}

[[maybe_unused]] const bool registered = [] {
  using detail::IntegerOrder;
  register_data_set<IntegerOrder<std::int64_t>>("bigint-unique");
  register_data_set<IntegerOrder<std::int32_t>>("int-100k");
  register_data_set<detail::TextOrder>("string-unique");
  register_data_set<IntegerOrder<std::int64_t>>("bigint-sorted");
  register_data_set<IntegerOrder<std::int64_t>>("bigint-unique-zstd");
  // The baseline reads only version 1.
  for (const std::string data_set : {"int-100k-v2", "int-100-v2"}) {
    for (const bool warm : {true, false})
      add_case({data_set, "range-10", warm}, "tarn", run_tarn<false>);
  }
  register_layouts();
  return true;
}();

}  // namespace
}  // namespace tarn::bench
