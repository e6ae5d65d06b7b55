// Builds a BTree index over shuffled keys, then times a range query on it.
// Usage: tarn_large_index FILE ROWS

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <random>
#include <vector>

#include <tarn/codec/all.hpp>
#include <tarn/global_index/btree_builder.hpp>
#include <tarn/global_index/btree_reader.hpp>
#include <tarn/io/file_sink.hpp>
#include <tarn/io/file_source.hpp>
#include <tarn/simd/dispatch.hpp>

namespace {

using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

tarn::Result<tarn::WrittenIndex> build(const char* path, const std::vector<std::int64_t>& keys,
                                       const tarn::Context& context) {
  TARN_TRY(auto builder, tarn::BTreeBuilder::create(tarn::types::bigint(), {}, {}, context));
  for (std::uint64_t row = 0; row < keys.size(); ++row) TARN_CHECK(builder.add(keys[row], row));
  TARN_TRY(auto file, tarn::FileSink::create(path));
  TARN_TRY(tarn::WrittenIndex written, builder.finish(file));
  TARN_CHECK(file.commit());
  return written;
}

tarn::Status run(const char* path, std::int64_t rows) {
  tarn::BlockCache cache(128 << 20);
  const tarn::Context context{
      .codecs = &tarn::all_codecs, .kernels = &tarn::dispatched_kernels(), .cache = &cache};

  std::vector<std::int64_t> keys(static_cast<std::size_t>(rows));
  std::iota(keys.begin(), keys.end(), 0);
  std::shuffle(keys.begin(), keys.end(), std::mt19937_64(1));
  auto start = Clock::now();
  TARN_TRY(const auto written, build(path, keys, context));
  std::cout << std::fixed << std::setprecision(1) << "Built an index of " << written.row_count
            << " shuffled rows, " << written.size << " bytes, in " << milliseconds_since(start)
            << " ms\n";

  TARN_TRY(auto file, tarn::FileSource::open(path));
  TARN_TRY(auto index,
           tarn::BTreeReader<tarn::FileSource>::open(file, {"id", tarn::types::bigint()}, context));
  const std::int64_t low = rows / 4;
  const std::int64_t high = low + rows / 10 - 1;
  for (const char* state : {"filling the cache", "warm", "warm"}) {
    start = Clock::now();
    TARN_TRY(const tarn::Match match, index.query(tarn::Column("id").between(low, high)));
    const double time = milliseconds_since(start);
    std::cout << "id BETWEEN " << low << " AND " << high << ": " << match.rows().count()
              << " rows in " << time << " ms (" << state << ")\n";
  }
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  const std::int64_t rows = argc == 3 ? std::strtoll(argv[2], nullptr, 10) : 0;
  if (rows <= 0) {
    std::cerr << "usage: tarn_large_index FILE ROWS\n";
    return 2;
  }
  const tarn::Status status = run(argv[1], rows);
  if (!status) std::cerr << status.error().to_string() << '\n';
  return status ? 0 : 1;
}
