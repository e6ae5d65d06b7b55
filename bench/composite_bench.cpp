// composite/pairs/<workload>/<warm or fresh>/<contender>; docs/benchmarks.md has the method. The
// rows are those of the BTree's `bigint-unique`, whose key k becomes (a INT, b BIGINT), with 50
// values of a. `single` is the BTree on k, over as many rows.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <tarn/global_index/btree_builder.hpp>
#include <tarn/global_index/composite_builder.hpp>
#include <tarn/global_index/composite_reader.hpp>

#include "btree_fixture.hpp"

namespace tarn::bench::composite {
namespace {

constexpr std::uint32_t groups = 50;

const Fixture& single() { return Fixture::named("bigint-unique"); }
std::uint32_t group_size() { return std::max(1U, Fixture::row_count() / groups); }
Field pair_key() { return index_key({{"a", types::integer()}, {"b", types::bigint()}}); }

std::vector<std::uint32_t> ordinal_of_each_row() {
  const DataSet& data = single().data;
  std::vector<std::uint32_t> ordinals(data.row_count());
  for (std::uint32_t ordinal = 0; ordinal < data.distinct(); ++ordinal)
    ordinals[data.rows_of(ordinal, ordinal)[0]] = ordinal;
  return ordinals;
}

constexpr std::uint64_t sort_memory = std::uint64_t{4} << 30;

WrittenIndex build_pairs(const std::vector<std::uint32_t>& ordinals, AnySink sink) {
  auto builder = ok(CompositeBTreeBuilder::create(pair_key(), {}, {sort_memory}, fast_context()));
  const std::uint32_t size = group_size();
  for (std::size_t row = 0; row < ordinals.size(); ++row) {
    const std::array<std::optional<Datum>, 2> values{ordinals[row] / size, ordinals[row] % size};
    ok(builder.add(values, row));
  }
  return ok(builder.finish(sink));
}

/// The composite index, made on first use.
struct PairFile {
  PairFile() : path(ok(detail::temporary_path(std::filesystem::temp_directory_path().string()))) {
    auto file = ok(FileSink::create(path));
    meta = ok(IndexMeta::parse_composite(build_pairs(ordinal_of_each_row(), file).meta));
    ok(file.commit());
  }
  PairFile(const PairFile&) = delete;
  PairFile& operator=(const PairFile&) = delete;
  ~PairFile() {
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
  }

  static CompositeBTreeReader open(bool warm) {
    static const PairFile file;
    return ok(CompositeBTreeReader::open(ok(FileSource::open(file.path)), pair_key(),
                                         fast_context(), {.cache_size = warm ? whole_file : 0},
                                         {file.meta}));
  }

  std::string path;
  IndexMeta meta;
};

struct Workload {
  Ordinals ordinals;  ///< Of the pairs that match.
  Predicate where;
};

/// `range-P` has P% of the rows: part of one value of a, or several whole. `skip-P` has as many,
/// and tests only b.
Workload workload_of(const std::string& name) {
  const std::uint32_t size = group_size();
  const double share = name == "point" ? 0 : std::stod(name.substr(name.find('-') + 1)) / 100;
  const auto rows =
      std::max(1U, static_cast<std::uint32_t>(std::lround(share * Fixture::row_count())));
  const Column a("a");
  const Column b("b");
  const std::uint32_t low = size / 4;
  if (name.starts_with("skip")) {
    const std::uint32_t high = low + std::max(1U, rows / groups) - 1;
    Workload out{{}, b.between(low, high)};
    for (std::uint32_t i = 0; i < groups; ++i)
      out.ordinals.emplace_back(i * size + low, i * size + high);
    return out;
  }
  if (rows >= size) {
    return {{{12 * size, (12 + rows / size) * size - 1}}, a.between(12, 12 + rows / size - 1)};
  }
  return {{{12 * size + low, 12 * size + low + rows - 1}},
          a == 12 && (rows == 1 ? b == low : b.between(low, low + rows - 1))};
}

void run_pairs(benchmark::State& state, const std::string& name, bool warm) {
  const Workload workload = workload_of(name);
  const CompositeBTreeReader kept = PairFile::open(true);
  measure(state, single().data, {workload.ordinals}, [&](std::size_t) {
    return ok(warm ? kept.query(workload.where) : PairFile::open(false).query(workload.where))
        .rows();
  });
}

void run_single(benchmark::State& state, const std::string& name, bool warm) {
  const Ordinals wanted = workload_of(name).ordinals;
  std::uint32_t rows = 0;
  for (const auto& [first, last] : wanted) rows += last - first + 1;
  const Ordinals range{{wanted[0].first, wanted[0].first + rows - 1}};
  const Predicate where = predicate_of(single().data, range);
  const Reader kept = single().open(true);
  measure(state, single().data, {range}, [&](std::size_t) {
    return ok(warm ? kept.query(where) : single().open(false).query(where)).rows();
  });
}

/// From rows in the order of their ids, to a file.
void run_build(benchmark::State& state, bool is_composite) {
  const std::vector<std::uint32_t> ordinals = ordinal_of_each_row();
  for ([[maybe_unused]] auto _ : state) {
    auto file = ok(FileSink::create(single().path + ".built"));  // never committed
    if (is_composite) {
      build_pairs(ordinals, file);
      continue;
    }
    auto builder = ok(BTreeBuilder::create(types::bigint(), {}, {sort_memory}, fast_context()));
    for (std::size_t row = 0; row < ordinals.size(); ++row) ok(builder.add(ordinals[row], row));
    ok(builder.finish(file));
  }
}

[[maybe_unused]] const bool registered = [] {
  const std::string prefix = "composite/pairs/";
  for (const std::string name :
       {"point", "range-0.01", "range-1", "range-10", "range-50", "skip-1"}) {
    for (const bool warm : {true, false}) {
      const std::string label = prefix + name + (warm ? "/warm" : "/fresh");
      benchmark::RegisterBenchmark(label + "/tarn", run_pairs, name, warm);
      benchmark::RegisterBenchmark(label + "/single", run_single, name, warm);
    }
  }
  benchmark::RegisterBenchmark(prefix + "build/fresh/tarn", run_build, true);
  benchmark::RegisterBenchmark(prefix + "build/fresh/single", run_build, false);
  return true;
}();

}  // namespace
}  // namespace tarn::bench::composite
