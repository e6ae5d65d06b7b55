#pragma once

#include <atomic>
#include <cstdint>
#include <memory_resource>

#include <tarn/core/result.hpp>

namespace tarn::inline v1 {

class BlockCache;
struct Codecs;
struct Kernels;

/// Bounds on what untrusted input can make tarn do. Passing one is an error that names it.
struct Limits {
  /// One block, stored or decompressed.
  std::uint64_t max_block_bytes = std::uint64_t{256} << 20;
  /// One bitmap, Bloom filter or other piece of an index that is read whole.
  std::uint64_t max_payload_bytes = std::uint64_t{2} << 30;
  /// One directory, footer, schema or other description of data.
  std::uint64_t max_metadata_bytes = std::uint64_t{64} << 20;
  /// Levels of nesting in a type, a document or a frame.
  std::uint32_t max_nesting_depth = 64;
  /// Fields and elements visited in one type.
  std::uint32_t max_type_nodes = 1'000'000;
  /// Levels of AND, OR, NOT and parentheses.
  std::uint32_t max_predicate_depth = 256;
};

/// Totals for a host's query profile. Many threads may share one.
struct Counters {
  std::atomic<std::uint64_t> reads{0};  ///< Extents asked of a source.
  std::atomic<std::uint64_t> bytes_read{0};
  std::atomic<std::uint64_t> cache_hits{0};
  std::atomic<std::uint64_t> cache_misses{0};
  std::atomic<std::uint64_t> blocks_scanned{0};   ///< Data blocks whose entries were visited.
  std::atomic<std::uint64_t> blocks_searched{0};  ///< Those of them in which keys were compared.
  std::atomic<std::uint64_t> files_opened{0};
  std::atomic<std::uint64_t> files_pruned{0};  ///< Skipped on their metadata alone.
};

/// How the host compares FLOAT and DOUBLE values.
enum class FloatOrder : std::uint8_t {
  paimon,       ///< -0.0 is below 0.0. NaN equals itself and is the largest value.
  zeros_equal,  ///< As `paimon`, but -0.0 equals 0.0: Doris, DuckDB and Velox.
  ieee,         ///< Zeros are equal, and with NaN only `<>` is true: ClickHouse.
};

/// Everything that tarn takes from its host. What the pointers name must outlive the objects that
/// were given the context, and the buffers that those return.
struct Context {
  std::pmr::memory_resource* memory = std::pmr::new_delete_resource();
  Limits limits{};
  FloatOrder float_order = FloatOrder::paimon;
  const Codecs* codecs = nullptr;    ///< Null: the built-in LZO decoder and CRC-32 only.
  const Kernels* kernels = nullptr;  ///< Null: those that the compiler's flags allow.
  BlockCache* cache = nullptr;
  Counters* counters = nullptr;
  const std::atomic<bool>* cancelled = nullptr;  ///< Polled before each read.
};

namespace detail {

inline void count(const Context& context, std::atomic<std::uint64_t> Counters::* counter,
                  std::uint64_t amount = 1) {
  if (context.counters) (context.counters->*counter).fetch_add(amount, std::memory_order_relaxed);
}

inline Status check_cancelled(const Context& context) {
  if (!context.cancelled || !context.cancelled->load(std::memory_order_relaxed)) return {};
  return make_error(ErrorCode::cancelled, {"cancelled by the host"});
}

}  // namespace detail
}  // namespace tarn::inline v1
