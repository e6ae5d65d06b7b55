#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory_resource>
#include <optional>

#include <tarn/core/result.hpp>

namespace tarn::inline v1 {

class BlockCache;
class FileSystem;
class ManifestFormats;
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
  /// What a table's manifests expand to in memory, taking together all that are held at one time.
  std::uint64_t max_manifest_bytes = std::uint64_t{1} << 30;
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
  /// Calls to storage: reads, listings, and opens of files whose size no metadata gave.
  std::atomic<std::uint64_t> requests{0};
  /// Waits for storage. Requests that are in flight together count as one.
  std::atomic<std::uint64_t> round_trips{0};
};

/// How the host compares FLOAT and DOUBLE values.
enum class FloatOrder : std::uint8_t {
  paimon,       ///< -0.0 is below 0.0. NaN equals itself and is the largest value.
  zeros_equal,  ///< As `paimon`, but -0.0 equals 0.0: Doris, DuckDB and Velox.
  ieee,         ///< Zeros are equal, and with NaN only `<>` is true: ClickHouse.
};

/// Runs a job on one of the host's threads, at any later time or at once. A job that starts late
/// finds nothing to do, so a busy pool cannot deadlock the caller.
using Executor = std::function<void(std::function<void()> job)>;

/// How the extents that a reader needs become requests. What is absent is left to each reader,
/// whose choices suit a local disk.
struct ReadPolicy {
  /// Extents at most this far apart are read as one.
  std::optional<std::uint64_t> gap{};
  /// The most that one request fetches, unless a single extent is larger.
  std::optional<std::uint64_t> window{};
  /// How many requests make a batch. Above 1, a query gathers them across its files.
  std::optional<std::uint32_t> in_flight{};
  /// Runs the requests of a batch side by side, unless the source or the file system serves batches
  /// itself. `Context::memory` need not be thread-safe even so.
  const Executor* executor = nullptr;
};

/// Everything that tarn takes from its host. The context given to `open` or `create` owns whatever
/// outlives that call, and one given to a query serves that query alone. What its pointers name
/// must outlive the objects that were given it, and the buffers and selections that those return.
struct Context {
  std::pmr::memory_resource* memory = std::pmr::new_delete_resource();
  Limits limits{};
  FloatOrder float_order = FloatOrder::paimon;
  const Codecs* codecs = nullptr;    ///< Null: the built-in LZO decoder and CRC-32 only.
  const Kernels* kernels = nullptr;  ///< Null: those that the compiler's flags allow.
  BlockCache* cache = nullptr;
  Counters* counters = nullptr;
  const std::atomic<bool>* cancelled = nullptr;  ///< Polled before each read.
  ReadPolicy reads{};
  /// A query's own storage, such as one with its user's keys. Null: the one that the table, the
  /// scanner or the index was given.
  FileSystem* files = nullptr;
  /// Whether the host asks the catalog for its row filters and column masks, and applies them. If
  /// not, a table with `query-auth.enabled` is neither scanned nor searched.
  bool applies_query_auth = false;
  const ManifestFormats* manifest_formats = nullptr;  ///< Null: only Avro manifests are read.
};

namespace detail {

inline void count(const Context& context, std::atomic<std::uint64_t> Counters::* counter,
                  std::uint64_t amount = 1) {
  if (context.counters) (context.counters->*counter).fetch_add(amount, std::memory_order_relaxed);
}

inline std::size_t requests_in_flight(const Context& context) {
  return context.reads.in_flight > 1U ? *context.reads.in_flight : 1;
}

/// Counts requests that are made together, as far as the host's policy lets them be.
inline void count_requests(const Context& context, std::uint64_t requests) {
  if (!context.counters) return;
  const std::uint64_t at_once = requests_in_flight(context);
  count(context, &Counters::requests, requests);
  count(context, &Counters::round_trips, (requests + at_once - 1) / at_once);
}

inline Status check_cancelled(const Context& context) {
  if (!context.cancelled || !context.cancelled->load(std::memory_order_relaxed)) return {};
  return make_error(ErrorCode::cancelled, {"cancelled by the host"});
}

}  // namespace detail
}  // namespace tarn::inline v1
