// Decoding splits, and filling an engine's selections beside the loops that engines write by hand.
// SplitBench in tests/interop times Java's decoder on the same bytes.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>

#include <tarn/io/file_source.hpp>
#include <tarn/rows/row_selection.hpp>
#include <tarn/simd/dispatch.hpp>
#include <tarn/split/decode.hpp>
#include <tarn/split/encode.hpp>

#include "support/random.hpp"

namespace {

using namespace tarn;

Result<ByteVector> typical_split(std::size_t files) {
  TARN_TRY(const auto file, FileSource::open(TARN_GOLDENS "/splits/2.1.1/typical.bin"));
  TARN_TRY(const Buffer bytes, file.read({0, file.size()}, {}));
  TARN_TRY(Split split, decode_split(bytes));
  split.data_files.resize(files, DataFileMeta(split.data_files[0]));
  return encode_split(split);
}

/// Includes freeing the result and, without a view, copying the input.
template <bool AsView>
void decode_splits(benchmark::State& state) {
  const auto bytes = typical_split(static_cast<std::size_t>(state.range(0)));
  if (!bytes) return state.SkipWithError(bytes.error().to_string());
  for ([[maybe_unused]] auto step : state) {
    const auto use = [&](auto split) {
      if (!split) state.SkipWithError("the split does not decode");
      benchmark::DoNotOptimize(split);
    };
    AsView ? use(view_split(*bytes)) : use(decode_split(Bytes(*bytes)));
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(decode_splits<true>)->Name("split/view")->RangeMultiplier(10)->Range(1, 10000);
BENCHMARK(decode_splits<false>)->Name("split/decode")->RangeMultiplier(10)->Range(1, 10000);

constexpr std::uint64_t file_rows = 1 << 20;
constexpr std::size_t batch_rows = 4096;

enum class Form : std::uint8_t { mask, bytes, indexes };

/// Buffers for one batch, and a file in which `range(0)` rows in a thousand are deleted.
struct SelectionBench {
  explicit SelectionBench(const benchmark::State& state) {
    test::Random random(1);
    for (std::uint64_t row = 0; row < file_rows; ++row) {
      if (random.between(0, 999) < state.range(0)) deleted.add(row);
    }
  }

  const detail::roaring_bitmap_t* bitmap() const { return deleted.buckets()[0].low.get(); }

  void run(benchmark::State& state, auto&& fill) {
    for ([[maybe_unused]] auto step : state) {
      for (std::uint32_t first = 0; first < file_rows; first += batch_rows) {
        fill(first);
        benchmark::DoNotOptimize(this);
        benchmark::ClobberMemory();
      }
    }
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(file_rows));
  }

  RowSet deleted;
  std::uint64_t words[batch_rows / 64]{};
  std::uint8_t bytes[batch_rows]{};
  std::uint32_t indexes[batch_rows]{};
  std::size_t found = 0;
};

template <Form Wanted>
void fill_with_selection(benchmark::State& state) {
  SelectionBench b(state);
  const auto rows = RowSelection::of(file_rows, b.deleted, Polarity::excluded,
                                     {.kernels = &dispatched_kernels()});
  b.run(state, [&](std::uint32_t first) {
    if (Wanted == Form::mask) rows.fill_mask(first, batch_rows, b.words);
    if (Wanted == Form::bytes) rows.fill_bytes(first, b.bytes);
    if (Wanted == Form::indexes) b.found = rows.fill_indexes(first, b.indexes);
  });
}

/// Asks CRoaring about each row, through the call that remembers the last container.
template <Form Wanted>
void fill_row_by_row(benchmark::State& state) {
  using namespace detail;
  SelectionBench b(state);
  b.run(state, [&](std::uint32_t first) {
    roaring_bulk_context_t last{};
    std::size_t found = 0;
    if (Wanted == Form::mask) std::fill_n(b.words, batch_rows / 64, 0);
    for (std::uint32_t i = 0; i < batch_rows; ++i) {
      const unsigned live = roaring_bitmap_contains_bulk(b.bitmap(), &last, first + i) ? 0 : 1;
      if (Wanted == Form::mask) b.words[i / 64] |= std::uint64_t{live} << (i % 64);
      if (Wanted == Form::bytes) b.bytes[i] = static_cast<std::uint8_t>(live);
      if (Wanted == Form::indexes) b.indexes[found] = i;
      found += live;
    }
    b.found = found;
  });
}

/// A stronger baseline for masks: clears a bit for each deleted row, from a sorted list of them.
void fill_from_sorted_list(benchmark::State& state) {
  SelectionBench b(state);
  const std::vector<std::uint64_t> deleted = b.deleted.to_vector();
  b.run(state, [&](std::uint32_t first) {
    std::fill_n(b.words, batch_rows / 64, ~std::uint64_t{0});
    auto row = std::lower_bound(deleted.begin(), deleted.end(), first);
    for (; row != deleted.end() && *row < first + batch_rows; ++row) {
      const std::uint64_t i = *row - first;
      b.words[i / 64] &= ~(std::uint64_t{1} << (i % 64));
    }
  });
}

[[maybe_unused]] const bool selections_registered = [] {
  const std::pair<const char*, void (*)(benchmark::State&)> all[] = {
      {"selection/mask/tarn", fill_with_selection<Form::mask>},
      {"selection/mask/row_by_row", fill_row_by_row<Form::mask>},
      {"selection/mask/sorted_list", fill_from_sorted_list},
      {"selection/bytes/tarn", fill_with_selection<Form::bytes>},
      {"selection/bytes/row_by_row", fill_row_by_row<Form::bytes>},
      {"selection/indexes/tarn", fill_with_selection<Form::indexes>},
      {"selection/indexes/row_by_row", fill_row_by_row<Form::indexes>}};
  for (const auto& [name, function] : all) {
    benchmark::RegisterBenchmark(name, function)->Arg(10)->Arg(500)->Unit(benchmark::kMicrosecond);
  }
  return true;
}();

}  // namespace
