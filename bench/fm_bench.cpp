// The fm index on log lines. FmBench in tests/interop times Java, and leaves the lines, its index
// and the needles in a folder, which TARN_BENCH_FM names. fm_report.py runs both.

#ifdef TARN_HAS_DIVSUFSORT

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <tarn/codec/all.hpp>
#include <tarn/codec/divsufsort.hpp>
#include <tarn/global_index/fm_reader.hpp>
#include <tarn/global_index/fm_writer.hpp>
#include <tarn/io/file_sink.hpp>
#include <tarn/io/file_source.hpp>

#include "support/ok.hpp"

namespace tarn::test {
namespace {

std::vector<std::string> lines_of(const std::string& path) {
  std::vector<std::string> lines;
  std::ifstream in(path);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

const std::vector<std::string>& logs_in(const std::string& folder) {
  static const std::vector<std::string> lines = lines_of(folder + "/logs.txt");
  return lines;
}

RowSet scan_logs(const std::string& folder, const std::string& needle) {
  RowSet rows;
  const std::vector<std::string>& lines = logs_in(folder);
  for (std::size_t row = 0; row < lines.size(); ++row) {
    if (lines[row].find(needle) != std::string::npos) rows.add(row);
  }
  return rows;
}

void write_logs(benchmark::State& state, const std::string& folder) {
  const std::vector<std::string>& lines = logs_in(folder);
  for ([[maybe_unused]] auto turn : state) {
    FileSink file = ok(FileSink::create(folder + "/tarn.index"));
    FmWriter writer = ok(FmWriter::create(file, divsufsort_sorter, {}, {.codecs = &all_codecs}));
    for (const std::string& line : lines) ok(writer.add(line));
    ok(writer.finish());
    ok(file.commit());
  }
  state.counters["rows"] = static_cast<double>(lines.size());
}

/// It reads Java's file.
void find_in_logs(benchmark::State& state, const std::string& folder, const std::string& needle,
                  bool is_warm) {
  BlockCache cache(1 << 30);
  const Context context{.codecs = &all_codecs, .cache = is_warm ? &cache : nullptr};
  const auto open = [&] {
    return ok(FmReader::open(ok(FileSource::open(folder + "/logs.index")), {"k", types::string()},
                             context));
  };
  const Predicate where{Op::contains, "k", {needle}};
  const FmReader reader = open();
  const Match match = ok(reader.query(where));
  if (match != Match::exact(scan_logs(folder, needle)))
    return state.SkipWithError("the wrong rows");
  for ([[maybe_unused]] auto turn : state)
    benchmark::DoNotOptimize(ok(is_warm ? reader.query(where) : open().query(where)));
  state.counters["rows"] = static_cast<double>(match.rows().count());
}

[[maybe_unused]] const bool fm_is_registered = [] {
  const char* const variable = std::getenv("TARN_BENCH_FM");
  if (!variable) return false;
  const std::string folder = variable;
  benchmark::RegisterBenchmark("fm/logs/write/fresh/tarn", write_logs, folder);
  for (const std::string& line : lines_of(folder + "/needles.txt")) {
    const std::string name = "fm/logs/" + line.substr(0, line.find('\t'));
    const std::string needle = line.substr(line.find('\t') + 1);
    benchmark::RegisterBenchmark(name + "/warm/tarn", find_in_logs, folder, needle, true);
    benchmark::RegisterBenchmark(name + "/fresh/tarn", find_in_logs, folder, needle, false);
    benchmark::RegisterBenchmark(name + "/warm/scan", [=](benchmark::State& state) {
      logs_in(folder);
      for ([[maybe_unused]] auto turn : state) benchmark::DoNotOptimize(scan_logs(folder, needle));
    });
  }
  return true;
}();

}  // namespace
}  // namespace tarn::test

#endif
