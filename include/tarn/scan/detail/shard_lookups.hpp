#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

#include <tarn/index/kind.hpp>
#include <tarn/scan/global_filter.hpp>
#include <tarn/sst/detail/key_codec.hpp>
#include <tarn/table/detail/repair_advice.hpp>
#include <tarn/table/detail/run_proof.hpp>

namespace tarn::inline v1::detail {

/// A run that a query may ask.
struct RunUse {
  const Run* run;
  const IndexKind* kind;
  std::size_t bucket;  ///< In the answer's list.
  std::size_t first_zone = 0;
  std::size_t end_zone = 0;
  std::optional<UnusableIndex> fault{};
  boost::container::small_vector<std::shared_ptr<const IndexReader>, 1> readers{};
  /// Whether a damaged or missing payload is a `fault`, and not the query's error.
  bool forgives_damage = false;

  bool is_usable() const { return !fault && run->state != RunState::outdated; }
};

/// One test, put to one run.
struct RunLookup {
  RunUse* use;
  std::uint64_t rows_in_play = 0;  ///< Those of its rows that the rest of the filter has left.
  std::uint64_t bytes = 0;         ///< These two are estimates.
  double rows = 0;
  bool is_declined = false;
  Match match = Match::exact({});
  Status status{};
  bool is_deferred = false;                ///< See `Deferral`.
  std::optional<std::uint64_t> count = 0;  ///< Absent if a reader cannot count.
};

/// About two blocks, or what opening a payload takes. A lookup this small is always made.
inline constexpr std::uint64_t cheap_lookup_bytes = 144 << 10;

/// Whether reading `bytes` of an index should cost less than having the host read `rows`.
inline bool is_worth_reading(std::uint64_t bytes, std::uint64_t rows) {
  constexpr std::uint64_t bytes_per_row = 256;  // what reading and testing one is taken to cost
  return bytes <= cheap_lookup_bytes || bytes / bytes_per_row <= rows;
}

/// Puts a test to the payloads of many runs at once, through the cache and the fetcher.
class ShardLookups {
 public:
  /// `proof` shares the round trips of the first lookups, which are wasted only if it finds a run
  /// outdated.
  ShardLookups(const Options& options, RunProof& proof, Fetcher& fetcher)
      : options_(options), proof_(proof), fetcher_(fetcher), context_(fetcher.context()) {}

  /// The readers stay open for the query that follows.
  Status estimate(std::span<RunLookup> lookups, const Field& column, const Filter& test) {
    return run(lookups, column, test, true,
               [&](RunLookup& lookup, const Shard& shard, const IndexReader& reader) -> Status {
                 TARN_TRY(const auto known, reader.estimate(test, context_));
                 if (fetcher_.is_waiting()) return {};
                 const IndexCost cost = known.value_or(IndexCost{shard.entry->file_size});
                 lookup.bytes += cost.bytes;
                 lookup.rows += cost.share * static_cast<double>(shard.entry->row_count);
                 return {};
               });
  }

  Status query(std::span<RunLookup> lookups, const Field& column, const Filter& test) {
    return run(lookups, column, test, false,
               [&](RunLookup& lookup, const Shard& /*shard*/, const IndexReader& reader) -> Status {
                 TARN_TRY(Match match, reader.query(test, context_));
                 if (!fetcher_.is_waiting())
                   lookup.match = std::move(lookup.match) | std::move(match);
                 return {};
               });
  }

  Status count(std::span<RunLookup> lookups, const Field& column, const Filter& test) {
    return run(lookups, column, test, true,
               [&](RunLookup& lookup, const Shard& /*shard*/, const IndexReader& reader) -> Status {
                 TARN_TRY(const auto found, reader.count(test, context_));
                 if (fetcher_.is_waiting()) return {};
                 lookup.count =
                     lookup.count && found ? std::optional(*lookup.count + *found) : std::nullopt;
                 return {};
               });
  }

  /// For a task of the fetcher. Null if that task must wait.
  Result<std::shared_ptr<const IndexReader>> reader_of(RunUse& use, std::size_t shard,
                                                       const Field& column) {
    find_kept(use, shard);
    if (!use.readers[shard]) TARN_CHECK(open(use, shard, column));
    return use.readers[shard];
  }

  /// Marks a run as unusable if it needs a version or a codec that tarn lacks, or has keys out of
  /// order. Damage is returned as an error, unless the run `forgives_damage`.
  static void note_failure(RunLookup& lookup, std::size_t shard, Error error) {
    const Run& run = *lookup.use->run;
    const std::string& path = run.shards[shard].path;
    const bool is_damage =
        error.code() == ErrorCode::corrupt || error.code() == ErrorCode::not_found;
    if (error.code() == ErrorCode::unsupported || (is_damage && lookup.use->forgives_damage)) {
      lookup.use->fault = {path, error.message()};
    } else if (KeyCodec::is_out_of_order(error)) {
      lookup.use->fault = {path, "its keys are out of order for the column's type"};
    } else {
      if (!run.column.empty()) error = with_repair_advice(std::move(error), run.column, run.type);
      lookup.status = std::move(error).within(quote(path));
    }
  }

  Status await_proof() {
    if (!proof_.is_pending()) return {};
    TARN_CHECK(proof_.screen());
    return proof_.finish();
  }

 private:
  using Question = std::function<Status(RunLookup&, const Shard&, const IndexReader&)>;

  /// This bounds the readers that are open at once. Each holds its file's tail, and a table may
  /// have thousands of shards.
  static constexpr std::size_t most_open = 512;

  Status run(std::span<RunLookup> lookups, const Field& column, const Filter& test, bool keeps_open,
             const Question& ask) {
    if (requests_in_flight(context_) == 1) TARN_CHECK(await_proof());
    std::vector<std::pair<RunLookup*, std::size_t>> tasks;
    tasks.reserve(lookups.size());
    for (RunLookup& lookup : lookups) {
      if (lookup.is_declined || lookup.is_deferred) continue;
      for (std::size_t i = 0; i < lookup.use->run->shards.size() && lookup.use->is_usable(); ++i) {
        Result<bool> wanted = prepare(*lookup.use, i, column, test);
        if (!wanted.ok()) {
          note_failure(lookup, i, std::move(wanted).error());
        } else if (*wanted) {
          tasks.emplace_back(&lookup, i);
        }
      }
    }
    const std::size_t first = proof_.is_pending() ? 1 : 0;
    TARN_CHECK(fetcher_.run(first + tasks.size(), [&](std::size_t task) -> Status {
      if (task < first) return proof_.screen();
      const auto [lookup, i] = tasks[task - first];
      if (!lookup->status || !lookup->use->is_usable()) return {};
      std::shared_ptr<const IndexReader>& reader = lookup->use->readers[i];
      Status status = reader ? Status() : open(*lookup->use, i, column);
      if (status && reader) status = ask(*lookup, lookup->use->run->shards[i], *reader);
      if (fetcher_.is_waiting()) return {};
      if (!keeps_open || task >= most_open) reader.reset();
      if (!status) note_failure(*lookup, i, std::move(status).error());
      // What is wrong with a run does not matter if it is outdated, which may not be known yet.
      return first == 0 ? lookup->status : Status();
    }));
    TARN_CHECK(await_proof());
    for (const RunLookup& lookup : lookups) {
      if (lookup.use->is_usable()) TARN_CHECK(lookup.status);
    }
    return {};
  }

  /// Whether the shard must be asked. If so, it looks for its reader in the cache.
  Result<bool> prepare(RunUse& use, std::size_t i, const Field& column, const Filter& test) const {
    const Shard& shard = use.run->shards[i];
    if (const auto& meta = shard.entry->global->meta; meta && use.kind->may_match) {
      TARN_TRY(const bool may_match, use.kind->may_match(*meta, column, test));
      if (!may_match) {
        detail::count(context_, &Counters::files_pruned);
        return false;
      }
    }
    find_kept(use, i);
    return true;
  }

  void find_kept(RunUse& use, std::size_t i) const {
    use.readers.resize(use.run->shards.size());
    if (!use.readers[i])
      use.readers[i] = Caching::find_object<IndexReader>(use.run->shards[i].reader_name, context_);
  }

  Status open(RunUse& use, std::size_t i, const Field& column) {
    const Shard& shard = use.run->shards[i];
    const IndexEntry& entry = *shard.entry;
    TARN_TRY(const std::uint64_t size, fetcher_.size_of(file_ref(shard.path, entry.file_size)));
    IndexPayload payload{.source = NamedSource(shard.path, size),
                         .column = column,
                         .options = options_,
                         .path = shard.path};
    if (entry.global->meta) payload.meta = *entry.global->meta;
    if (use.run->is_dense && use.run->shards.size() == 1) payload.dense_row_count = entry.row_count;
    BlockCache* const cache = context_.cache;
    TARN_TRY(std::shared_ptr<const IndexReader> reader,
             use.kind->open(payload, cache ? fetcher_.lasting_context(cache->memory()) : context_));
    if (fetcher_.is_waiting()) return {};
    if (!reader) return unsupported("its kind gave no reader");
    if (const auto held = reader->size_in_bytes(); held && cache) {
      Caching::keep_object(*cache, shard.reader_name, reader, *held + shard.path.size());
    }
    use.readers[i] = std::move(reader);
    return {};
  }

  const Options& options_;
  RunProof& proof_;
  Fetcher& fetcher_;
  const Context& context_;
};

}  // namespace tarn::inline v1::detail
