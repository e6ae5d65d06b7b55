// file-index/<type>/<data set>/<workload>/<warm or fresh>/<contender>; docs/benchmarks.md has
// the method. TARN_BENCH_ROWS sets the number of rows. FileIndexBench.java times Java on the same
// values and queries.

#include <cstdio>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>

#include <benchmark/benchmark.h>

#include <tarn/file_index/container_reader.hpp>
#include <tarn/file_index/data_file_index_writer.hpp>
#include <tarn/io/file_sink.hpp>
#include <tarn/io/file_source.hpp>

#include "file_index_rivals.hpp"
#include "support/random.hpp"

namespace tarn::bench {
namespace {

/// Each row has a uniformly random ordinal, and keys ascend with ordinals.
struct IndexedData {
  IndexedData(std::string index_type, const std::string& name)
      : index(std::move(index_type)),
        type(name == "string-100k" ? types::string() : types::integer()),
        domain(name == "int-1k"        ? 1000
               : name == "string-100k" ? 100'000
               : name == "int-1m"      ? 1'000'000
                                       : 1'000'000'000) {
    for (std::uint32_t i = 0; type.is_text() && i < domain; ++i) {
      char digits[17];
      std::snprintf(digits, sizeof digits, "%016llx", i * 92'233'720'368'547ULL);
      texts.emplace_back(digits);
    }
    const char* rows = std::getenv("TARN_BENCH_ROWS");
    ordinals.resize(rows ? std::stoul(rows) : 1'000'000);
    test::Random random(42);
    for (std::uint32_t& ordinal : ordinals) {
      ordinal = static_cast<std::uint32_t>(random.below(domain));
      values.push_back(key(ordinal));
      if (type.is_text()) views.push_back(texts[ordinal]);
    }
    distinct = ordinals;
    std::sort(distinct.begin(), distinct.end());
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());

    path = (std::filesystem::temp_directory_path() /
            concat("tarn-bench-", ::getpid(), "-", index, "-", name))
               .string();
    bytes = build();
    auto file = ok(FileSink::create(path));
    ok(file.write(bytes));
    ok(file.commit());
  }
  IndexedData(const IndexedData&) = delete;
  ~IndexedData() { std::remove(path.c_str()); }

  static const IndexedData& named(const std::string& index, const std::string& name) {
    static std::map<std::string, IndexedData> made;
    return made.try_emplace(index + name, index, name).first->second;
  }

  Schema schema() const { return {{"k", type}}; }
  Datum key(std::uint32_t ordinal) const {
    return type.is_text() ? Datum(texts[ordinal]) : ordinal;
  }
  Value literal(std::uint32_t ordinal) const {
    return type.is_text() ? Value(texts[ordinal]) : Value(ordinal);
  }
  /// What the slices hold for the first stored key at or after `ordinal`.
  std::uint64_t number(std::uint32_t ordinal) const {
    if (index == "bsi") return ordinal;
    const auto found = std::lower_bound(distinct.begin(), distinct.end(), ordinal);
    return static_cast<std::uint64_t>(found - distinct.begin());
  }

  ByteVector build() const {
    auto writer =
        ok(DataFileIndexWriter::create(schema(), {.indexes = {{"k", index}}}, fast_context()));
    ok(type.is_text() ? writer.add_column("k", std::span(views))
                      : writer.add_column("k", std::span(ordinals)));
    MemorySink sink;
    ok(writer.write_to(sink));
    return sink.take();
  }

  /// Warm contenders find the file in memory, and fresh ones in the page cache.
  AnySource open(bool warm) const {
    return warm ? AnySource(MemorySource(Bytes(bytes))) : ok(FileSource::open(path));
  }

  std::string index;
  DataType type;
  std::uint32_t domain;
  std::vector<std::string> texts;
  std::vector<std::uint32_t> ordinals;
  std::vector<std::uint32_t> distinct;
  std::vector<Datum> values;
  std::vector<std::string_view> views;
  std::string path;
  ByteVector bytes;
};

/// Some keys, a range of them, or the rows of the greatest.
struct IndexQuery {
  std::vector<Datum> keys{};
  std::vector<std::uint64_t> numbers{};  // of the keys; or the start, and any end, of the range
  std::uint64_t top = 0;
  Filter filter{};
  RowSet truth{};
};

IndexQuery make_query(const IndexedData& data, const std::string& workload, test::Random& random) {
  IndexQuery query;
  Predicate predicate;
  std::vector<std::uint32_t> listed;
  std::uint32_t from = 0;
  std::uint32_t to = UINT32_MAX;
  if (workload == "point" || workload == "in-100" || workload == "absent") {
    std::vector<Value> literals;
    while (listed.size() < (workload == "in-100" ? 100 : 1)) {
      // No number is as large as the domain.
      const std::uint32_t ordinal = random.pick(data.ordinals);
      listed.push_back(workload == "absent" ? data.domain + ordinal : ordinal);
      query.keys.push_back(data.key(listed.back()));
      query.numbers.push_back(data.number(listed.back()));
      literals.push_back(data.literal(listed.back()));
    }
    std::sort(listed.begin(), listed.end());
    predicate = Column("k").in(literals);
  } else if (workload == "top-10") {
    auto sorted = data.ordinals;
    query.top = std::min<std::size_t>(10, sorted.size());
    const auto last = sorted.begin() + static_cast<std::ptrdiff_t>(query.top - 1);
    std::nth_element(sorted.begin(), last, sorted.end(), std::greater());
    from = *last;
  } else {
    from = static_cast<std::uint32_t>(1 + random.below(data.domain / 10 * 8));
    query.numbers.push_back(data.number(from));
    predicate = Column("k") > data.literal(from - 1);
    if (workload == "between") {
      to = from + data.domain / 10;
      query.numbers.push_back(data.number(to));
      predicate = Column("k").between(data.literal(from), data.literal(to - 1));
    }
  }
  query.filter = ok(bind_predicate(predicate, data.schema()));
  std::vector<std::uint64_t> rows;
  for (std::size_t row = 0; row < data.ordinals.size(); ++row) {
    const std::uint32_t ordinal = data.ordinals[row];
    const bool in_list =
        listed.empty() || std::binary_search(listed.begin(), listed.end(), ordinal);
    if (in_list && ordinal >= from && ordinal < to) rows.push_back(row);
  }
  query.truth.add_many(rows);
  return query;
}

/// An open index.
using Answerer = std::function<Result<Match>(const IndexQuery&)>;

Answerer open_tarn(const IndexedData& data, const AnySource& file) {
  return [reader = ok(ContainerReader::open(file, data.schema(), fast_context()))](
             const IndexQuery& query) {
    if (query.top == 0) return reader.query(query.filter);
    return reader.top_n("k", {.limit = query.top, .descending = true, .with_ties = true});
  };
}

/// Without the container's look-up of the column, which is how Java's readers are timed.
Answerer open_tarn_payload(const IndexedData& data, const AnySource& file) {
  const std::shared_ptr<PayloadReader> reader =
      ok(open_payload(data.index, only_payload(file), data.type, fast_context()));
  return [reader](const IndexQuery& query) { return reader->query(query.filter.values); };
}

Answerer open_baseline(const IndexedData& data, const AnySource& file, bool oneil) {
  const AnySource payload = only_payload(file);
  if (data.index == "bloom-filter") {
    return [filter = BloomBaseline(payload, data.type)](const IndexQuery& query) {
      return filter.may_contain(query.keys) ? Match::unknown() : Match::exact({});
    };
  }
  if (data.index == "bitmap") {
    return [index = BitmapBaseline(payload, data.type)](const IndexQuery& query) mutable {
      return Match::exact(index.rows_of(query.keys));
    };
  }
  const auto slices = std::make_shared<SliceBaseline>(payload, data.index == "bsi", data.type);
  return [slices, oneil](const IndexQuery& query) {
    if (query.top != 0) return Match::exact(file_index::to_rows(slices->greatest(query.top)));
    RowSet rows;
    for (const std::uint64_t& number : query.numbers) {
      RowSet next = file_index::to_rows(!query.keys.empty() ? slices->equal(number)
                                        : oneil             ? slices->at_least_by_oneil(number)
                                                            : slices->at_least(number));
      if (query.keys.empty() && &number != query.numbers.data()) {
        rows -= next;
      } else {
        rows |= std::move(next);
      }
    }
    return Match::exact(std::move(rows));
  };
}

void time_queries(benchmark::State& state, const IndexedData& data, const std::string& workload,
                  bool warm, const std::string& contender) {
  const auto open = [&] {
    if (contender == "tarn-payload") return open_tarn_payload(data, data.open(warm));
    return contender == "tarn" ? open_tarn(data, data.open(warm))
                               : open_baseline(data, data.open(warm), contender == "oneil");
  };
  test::Random random(7);
  std::vector<IndexQuery> queries(workload == "top-10" ? 1 : workload == "in-100" ? 4 : 16);
  const Answerer kept = open();
  for (IndexQuery& query : queries) {
    query = make_query(data, workload, random);
    const Match match = ok(kept(query));
    if (match.is_unknown() ? data.index != "bloom-filter" : match.rows() != query.truth) {
      return state.SkipWithError("wrong rows");
    }
    query.truth = {};
  }
  std::size_t turn = 0;
  for ([[maybe_unused]] const auto step : state) {
    const IndexQuery& query = queries[turn++ & (queries.size() - 1)];
    Result<Match> match = warm ? kept(query) : open()(query);
    benchmark::DoNotOptimize(match);
  }
}

/// The container's directory and the index's header, from the page cache.
void time_opening(benchmark::State& state, const IndexedData& data, bool is_tarn) {
  for ([[maybe_unused]] const auto step : state) {
    if (is_tarn) {
      benchmark::DoNotOptimize(
          ok(open_payload(data.index, only_payload(data.open(false)), data.type, fast_context())));
    } else {
      benchmark::DoNotOptimize(open_baseline(data, data.open(false), false));
    }
  }
}

void time_building(benchmark::State& state, const IndexedData& data, bool is_tarn) {
  for ([[maybe_unused]] const auto step : state) {
    benchmark::DoNotOptimize(is_tarn ? data.build().size()
                                     : build_baseline(data.index, data.values, data.type));
  }
}

[[maybe_unused]] const bool file_index_benchmarks = [] {
  struct Plan {
    std::string index;
    std::string data;
    std::vector<std::string> workloads;
  };
  const std::vector<std::string> sliced{"point", "in-100", "greater", "between"};
  const std::vector<std::string> ranked{"point", "in-100", "greater", "between", "top-10"};
  for (const Plan& plan : {Plan{"bloom-filter", "int-1m", {"point", "absent"}},
                           {"bitmap", "int-1k", {"point", "in-100"}},
                           {"bitmap", "string-100k", {"point", "in-100"}},
                           {"range-bitmap", "int-1m", ranked},
                           {"range-bitmap", "string-100k", {"greater"}},
                           {"bsi", "int-1m", sliced},
                           {"bsi", "int-1g", {"greater", "between"}}}) {
    const auto add = [&](const std::string& label, const auto& run) {
      const std::string name = concat("file-index/", plan.index, "/", plan.data, "/", label);
      benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
        run(state, IndexedData::named(plan.index, plan.data));
      })->Unit(benchmark::kMicrosecond);
    };
    for (const std::string& workload : plan.workloads) {
      for (const bool warm : {true, false}) {
        for (const std::string contender : {"tarn", "tarn-payload", "baseline", "oneil"}) {
          const bool is_range = workload == "greater" || workload == "between";
          if (contender == "oneil" && (plan.index != "bsi" || !is_range)) continue;
          if (contender == "tarn-payload" && (plan.index != "bloom-filter" || !warm)) continue;
          add(concat(workload, warm ? "/warm/" : "/fresh/", contender),
              [=](auto& state, auto& data) {
                time_queries(state, data, workload, warm, contender);
              });
        }
      }
    }
    for (const bool is_tarn : {true, false}) {
      const std::string tail = is_tarn ? "/fresh/tarn" : "/fresh/baseline";
      add("open" + tail, [=](auto& state, auto& data) { time_opening(state, data, is_tarn); });
      add("build" + tail, [=](auto& state, auto& data) { time_building(state, data, is_tarn); });
    }
  }
  return true;
}();

}  // namespace
}  // namespace tarn::bench
