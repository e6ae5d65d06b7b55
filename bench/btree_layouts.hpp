#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include "btree_fixture.hpp"

// What a lookup of scattered keys reads, by how the index is cut into shards and blocks.

namespace tarn::bench {

struct IndexLayout {
  std::uint32_t shards;
  BTreeWriteOptions options;
};

/// Shards of consecutive rows, as a table has, so that each holds keys from all over the column.
class ShardedIndex {
 public:
  ShardedIndex(const DataSet& data, const IndexLayout& layout)
      : column_{"k", data.type()}, rows_each_((data.row_count() - 1) / layout.shards + 1) {
    std::deque<FileSink> files;
    std::deque<BTreeWriter<FileSink>> writers;
    for (std::uint32_t i = 0; i < layout.shards; ++i) {
      paths_.push_back(ok(detail::temporary_path(std::filesystem::temp_directory_path().string())));
      writers.push_back(
          ok(BTreeWriter<FileSink>::create(files.emplace_back(ok(FileSink::create(paths_.back()))),
                                           data.type(), layout.options, fast_context())));
    }
    for (std::uint32_t ordinal = 0; ordinal < data.distinct(); ++ordinal) {
      for (const std::uint32_t row : data.rows_of(ordinal, ordinal))
        ok(writers[row / rows_each_].add(data.key(ordinal), row % rows_each_));
    }
    for (auto& writer : writers) size_ += ok(writer.finish()).size;
    for (FileSink& file : files) ok(file.commit());
  }
  ShardedIndex(const ShardedIndex&) = delete;
  ~ShardedIndex() {
    std::error_code ignored;
    for (const std::string& path : paths_) std::filesystem::remove(path, ignored);
  }

  std::uint64_t size() const { return size_; }

  /// Opens each shard afresh.
  RowSet query(const Predicate& where, const Context& context) const {
    RowSet rows;
    for (std::size_t i = 0; i < paths_.size(); ++i) {
      const Reader reader = ok(Reader::open(ok(FileSource::open(paths_[i])), column_, context));
      rows |= ok(reader.query(where)).rows().shifted(static_cast<std::int64_t>(i * rows_each_));
    }
    return rows;
  }

  /// A warm reader for each shard.
  std::vector<Reader> keep_open() const {
    std::vector<Reader> readers;
    for (const std::string& path : paths_) {
      readers.push_back(ok(Reader::open(ok(FileSource::open(path)), column_, fast_context(),
                                        {.cache_size = whole_file})));
    }
    return readers;
  }

 private:
  Field column_;
  std::uint32_t rows_each_;
  std::vector<std::string> paths_;
  std::uint64_t size_ = 0;
};

/// Times 1,000 keys, and counts what they and one key read.
inline void run_layout(benchmark::State& state, const IndexLayout& layout) {
  const DataSet& data = Fixture::named("bigint-unique").data;
  const ShardedIndex index(data, layout);
  for (const std::string workload : {"point", "in-1000"}) {
    Counters counters;
    Context counting = fast_context();
    counting.counters = &counters;
    index.query(predicate_of(data, queries_of(data, workload)[0]), counting);
    state.counters[workload + "-requests"] = static_cast<double>(counters.requests);
    state.counters[workload + "-bytes"] = static_cast<double>(counters.bytes_read);
  }
  state.counters["index-bytes"] = static_cast<double>(index.size());
  const auto queries = queries_of(data, "in-1000");
  const Predicate where = predicate_of(data, queries[0]);
  measure(state, data, queries, [&](std::size_t) { return index.query(where, fast_context()); });
}

/// What the layout does to a warm 10% range. As in a table, the shards' answers stay apart.
inline void run_layout_range(benchmark::State& state, const IndexLayout& layout) {
  const DataSet& data = Fixture::named("bigint-unique").data;
  const ShardedIndex index(data, layout);
  const std::vector<Reader> readers = index.keep_open();
  const auto queries = queries_of(data, "range-10");
  const Predicate where = predicate_of(data, queries[0]);
  measure(state, data, queries, [&](std::size_t) {
    std::uint64_t rows = 0;
    for (const Reader& reader : readers) rows += ok(reader.query(where)).rows().count();
    return rows;
  });
}

/// btree/layout/<shards>-<block size in KiB>-<bloom or plain>/<fresh or warm>/tarn
inline void register_layouts() {
  for (const std::uint32_t shards : {1U, 10U}) {
    for (const std::uint64_t kibibytes : {64U, 16U, 4U}) {
      for (const bool bloom : {false, true}) {
        const IndexLayout layout{shards, {.block_size = kibibytes << 10, .bloom_filter = bloom}};
        const std::string name =
            detail::concat("btree/layout/", shards, "-", kibibytes, bloom ? "-bloom" : "-plain");
        // A fixed number of iterations, so that the index is written once.
        benchmark::RegisterBenchmark(name + "/fresh/tarn", run_layout, layout)
            ->Iterations(10)
            ->Unit(benchmark::kMicrosecond);
        if (bloom) continue;  // a range does not use it
        benchmark::RegisterBenchmark(name + "/warm/tarn", run_layout_range, layout)
            ->Iterations(100)
            ->Unit(benchmark::kMicrosecond);
      }
    }
  }
}

}  // namespace tarn::bench
