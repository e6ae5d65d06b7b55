#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>

#include <tarn/global_index/btree_reader.hpp>
#include <tarn/io/file_source.hpp>

#include "btree_data.hpp"

// The files of the BTree benchmarks, and the loop that checks and times their answers.

namespace tarn::bench {

using Reader = BTreeReader<FileSource>;

inline constexpr std::uint64_t whole_file = std::uint64_t{16} << 30;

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

  /// `dense` passes on the manifest's word that the file holds every row.
  Reader open(bool warm, bool dense = false) const {
    IndexFacts facts{meta};
    if (dense) facts.dense_row_count = data.row_count();
    return ok(Reader::open(ok(FileSource::open(path)), {"k", data.type()}, fast_context(),
                           {.cache_size = warm ? whole_file : 0}, std::move(facts)));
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

/// The true answer, from the source keys.
inline std::vector<std::uint64_t> true_rows(const DataSet& data, const Ordinals& query) {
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

/// A bit for each row.
struct Mask {
  std::span<const std::uint64_t> words;
};

inline bool is_answer(const RowSet& found, const std::vector<std::uint64_t>& rows) {
  return found.to_vector() == rows;
}
inline bool is_answer(const std::vector<std::uint64_t>& found,
                      const std::vector<std::uint64_t>& rows) {
  return found == rows;
}
inline bool is_answer(std::uint64_t count, const std::vector<std::uint64_t>& rows) {
  return count == rows.size();
}
inline bool is_answer(Mask found, const std::vector<std::uint64_t>& rows) {
  std::vector<std::uint64_t> words(found.words.size());
  for (const std::uint64_t row : rows) words[row / 64] |= std::uint64_t{1} << row % 64;
  return std::equal(words.begin(), words.end(), found.words.begin());
}

/// Checks `answer(i)` for each query, which also warms any cache, and then times it.
void measure(benchmark::State& state, const DataSet& data, const std::vector<Ordinals>& queries,
             auto&& answer) {
  std::size_t rows = 0;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const std::vector<std::uint64_t> expected = true_rows(data, queries[i]);
    if (!is_answer(answer(i), expected)) return state.SkipWithError("wrong rows");
    rows += expected.size();
  }
  std::size_t next = 0;
  for ([[maybe_unused]] auto _ : state) {
    auto found = answer(next);
    benchmark::DoNotOptimize(found);
    if (++next == queries.size()) next = 0;
  }
  state.counters["rows"] = static_cast<double>(rows) / static_cast<double>(queries.size());
}

}  // namespace tarn::bench
