#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <tarn/file_index/detail/bloom/xxhash.hpp>
#include <tarn/file_index/detail/key_layout.hpp>
#include <tarn/file_index/detail/lazy.hpp>
#include <tarn/file_index/detail/payload.hpp>
#include <tarn/file_index/index_type.hpp>

// A bloom-filter payload:  big-endian i32 number of probes | bits, the lowest of each byte first

namespace tarn::inline v1::detail::file_index {

/// Thomas Wang's 64-bit hash as Java computes it, with shifts that keep the sign.
inline std::uint64_t hash_number(std::int64_t number) {
  const auto fold = [](std::uint64_t x, int shift) {
    return x ^ static_cast<std::uint64_t>(static_cast<std::int64_t>(x) >> shift);
  };
  const std::uint64_t spread = static_cast<std::uint64_t>(number) * ((1 << 21) - 1) - 1;
  return fold(fold(fold(spread, 24) * 265, 14) * 21, 28) * ((std::uint64_t{1} << 31) + 1);
}

struct BloomShape {
  std::uint32_t bits = 1;
  std::uint32_t probes = 0;
  /// 2^64 / `bits`, rounded up. Two multiplications by it give a remainder (Lemire, Kaser and
  /// Kurz).
  std::uint64_t inverse = UINT64_MAX / bits + 1;

  /// `probe` counts from 1.
  std::uint32_t bit_of(std::uint64_t hash, std::uint32_t probe) const {
    const std::uint32_t mixed = low_of(hash) + probe * high_of(hash);
    const std::uint64_t fraction = inverse * (mixed ^ (0 - (mixed >> 31)));
    return static_cast<std::uint32_t>(UInt128{fraction} * bits >> 64);
  }

  /// `byte_at(i)` gives byte `i` of the bits.
  bool may_contain(std::uint64_t hash, const auto& byte_at) const {
    for (std::uint32_t probe = 1; probe <= probes; ++probe) {
      const std::uint32_t bit = bit_of(hash, probe);
      if ((byte_at(bit / 8) >> (bit % 8) & std::byte{1}) == std::byte{0}) return false;
    }
    return true;
  }
};

/// What probing a filter in its source has found and cost so far. Threads may share it.
class ProbeHistory {
 public:
  /// Whether one of `hashes` is known to be present. If not, it removes those known to be absent.
  bool recall(std::vector<std::uint64_t>& hashes) const {
    const std::lock_guard lock(mutex_);
    bool present = false;
    std::erase_if(hashes, [&](std::uint64_t hash) {
      const auto found = answers_.find(hash);
      present |= found != answers_.end() && found->second;
      return found != answers_.end();
    });
    return present;
  }

  void record(std::uint64_t hash, bool present) {
    const std::lock_guard lock(mutex_);
    answers_.emplace(hash, present);
  }

  std::uint64_t spent() const { return spent_.load(std::memory_order_relaxed); }
  void charge(std::uint64_t cost) { spent_.fetch_add(cost, std::memory_order_relaxed); }

 private:
  mutable std::mutex mutex_;
  std::map<std::uint64_t, bool> answers_;  // few: each costs a read
  std::atomic<std::uint64_t> spent_{0};
};

/// Reads single bytes until they have cost as much as the whole filter, and then keeps that.
class BloomFilterReader {
 public:
  explicit BloomFilterReader(const KeyLayout& layout) : layout_(layout) {}

  Status open(const auto& payload) {
    ByteReader in(payload.head(), "the Bloom filter");
    TARN_TRY(const std::uint32_t probes, read_size(in));
    if (probes == 0 || probes > most_probes) return in.fault(probes, " probes");
    const std::uint64_t bits = 8 * (payload.size() - 4);
    if (bits == 0 || bits > INT32_MAX) return in.fault(bits, " bits");
    shape_ = {static_cast<std::uint32_t>(bits), probes};
    return {};
  }

  static std::optional<std::uint64_t> row_count() { return std::nullopt; }

  [[gnu::flatten]] Result<Match> query(const ColumnFilter& filter, const auto& payload) const {
    const Buffer* bits = bits_.peek();
    const Result<bool> found = bits ? probe(filter, *bits) : read_and_probe(filter, payload);
    if (!found.ok()) [[unlikely]]
      return found.error();
    if (*found) return Match::unknown();
    return Match::exact({});
  }

 private:
  /// The smallest `fpp` that a double can state needs about half as many.
  static constexpr std::uint32_t most_probes = 2048;
  /// Numbers to try from ranges, which is what an IN list of neighbours becomes.
  static constexpr std::uint64_t most_numbers = 65536;
  /// Costs, in bytes read: of one more read, at least, and of a query that the history answers.
  static constexpr std::uint64_t least_read_cost = 16384;
  static constexpr std::uint64_t recall_cost = 64;

  /// Whether `test` holds for the hash of any of the filter's keys. True if they cannot be listed.
  bool any_hash(const ColumnFilter& filter, const auto& test) const {
    if (filter.matches_null()) return true;
    Int128 spare = most_numbers;
    for (const KeyRange& range : filter.ranges().list()) {
      if (layout_.width() == 0) {
        if (!range.is_point(layout_.type()) || test(xxhash64(range.from.bytes))) return true;
        continue;
      }
      const Int128 first = std::max<Int128>(range.from.number, layout_.min());
      const Int128 last = std::min<Int128>(range.to.number - 1, layout_.max());
      if (first > last) continue;
      if (spare -= last - first; spare < 0) return true;
      for (auto key = static_cast<std::int64_t>(first);; ++key) {
        if (test(hash_number(layout_.to_stored(key)))) return true;
        if (key == static_cast<std::int64_t>(last)) break;
      }
    }
    return false;
  }

  bool probe(const ColumnFilter& filter, const Buffer& bits) const {
    const auto test = [&](std::uint64_t hash) {
      return shape_.may_contain(hash, [&](std::uint32_t i) { return bits.bytes[i]; });
    };
    // For one number, the general loop would cost as much as the probe.
    const auto ranges = filter.ranges().list();
    if (ranges.size() == 1 && layout_.width() != 0 && !filter.matches_null() &&
        ranges[0].from.number + 1 == ranges[0].to.number) {
      const Int128 key = ranges[0].from.number;
      return key >= layout_.min() && key <= layout_.max() &&
             test(hash_number(layout_.to_stored(static_cast<std::int64_t>(key))));
    }
    return any_hash(filter, test);
  }

  [[gnu::noinline]] Result<bool> read_and_probe(const ColumnFilter& filter,
                                                const auto& payload) const {
    std::vector<std::uint64_t> hashes;
    const auto list = [&](std::uint64_t hash) {
      hashes.push_back(hash);
      return false;
    };
    if (any_hash(filter, list)) return true;
    const Extent all{4, shape_.bits / 8};
    bool found = history_.recall(hashes);
    if (found) hashes.clear();
    const std::uint64_t read_cost =
        std::min(all.size, std::max(least_read_cost, payload.context().reads.gap.value_or(0)));
    const std::uint64_t cost =
        hashes.empty() ? recall_cost : hashes.size() * shape_.probes * read_cost;
    if (payload.holds(all) || history_.spent() + cost >= all.size) {
      TARN_TRY(Buffer bits, payload.keep(all));
      return probe(filter, *bits_.set(std::move(bits)));
    }
    const std::vector<Extent> extents = bytes_probed_by(hashes);
    ByteVector bytes(extents.size());
    TARN_CHECK(payload.read_each(extents, [&](std::size_t i, const Buffer& buffer) {
      bytes[i] = buffer.bytes[0];
      return Status();
    }));
    history_.charge(cost);
    for (const std::uint64_t hash : hashes) found |= record(hash, extents, bytes);
    return found;
  }

  /// Ascending.
  std::vector<Extent> bytes_probed_by(std::span<const std::uint64_t> hashes) const {
    std::vector<Extent> extents;
    for (const std::uint64_t hash : hashes) {
      for (std::uint32_t p = 1; p <= shape_.probes; ++p) {
        extents.push_back({4 + std::uint64_t{shape_.bit_of(hash, p) / 8}, 1});
      }
    }
    std::sort(extents.begin(), extents.end(),
              [](Extent a, Extent b) { return a.offset < b.offset; });
    return extents;
  }

  /// Probes the `bytes` that were read at `extents`.
  bool record(std::uint64_t hash, std::span<const Extent> extents, Bytes bytes) const {
    const bool present = shape_.may_contain(hash, [&](std::uint32_t i) {
      const auto at = std::partition_point(extents.begin(), extents.end(),
                                           [&](Extent extent) { return extent.offset - 4 < i; });
      return bytes[static_cast<std::size_t>(at - extents.begin())];
    });
    history_.record(hash, present);
    return present;
  }

  const KeyLayout& layout_;
  BloomShape shape_;
  Lazy<Buffer> bits_;
  mutable ProbeHistory history_;
};

class BloomFilterWriter final : public PayloadWriter {
 public:
  static Result<std::unique_ptr<PayloadWriter>> create(const DataType& type, const Options& options,
                                                       const Context& context) {
    TARN_TRY(const auto whole_items, options.integer("items", 1'000'000, 1, INT32_MAX));
    TARN_TRY(const double fpp, options.number("fpp", 0.1));
    if (fpp <= 0 || fpp > 1) return options.bad_value("fpp", "above 0 and at most 1");
    // The order of these operations decides how they round, and so is part of the format.
    const auto items = static_cast<double>(whole_items);
    const double wanted = -items * std::log(fpp) / (std::log(2.0) * std::log(2.0));
    if (wanted >= INT32_MAX - 7) {
      return make_error(ErrorCode::limit, {"options 'items' and 'fpp' ask for 2^31 bits or more"});
    }
    const std::uint32_t bits = static_cast<std::uint32_t>(wanted) / 8 * 8 + 8;
    const auto probes = static_cast<std::uint32_t>(std::lround(bits / items * std::log(2.0)));
    return std::make_unique<BloomFilterWriter>(type, BloomShape{bits, std::max(probes, 1U)},
                                               context);
  }

  BloomFilterWriter(const DataType& type, BloomShape shape, const Context& context)
      : layout_(type), shape_(shape), payload_(context.memory) {
    payload_.be<std::uint32_t>(shape.probes);
    payload_.zeros(shape.bits / 8);
  }

  Status add(std::span<const std::optional<Datum>> values) override {
    const BloomShape shape = shape_;  // the stores below could alias the member
    std::byte* const bits = payload_.data() + 4;
    for (const auto& value : values) {
      if (!value) continue;
      std::int64_t key = 0;
      if (!layout_.to_key(*value, key)) return layout_.refuse(*value);
      const std::uint64_t hash =
          layout_.width() == 0 ? xxhash64(value->bytes) : hash_number(layout_.to_stored(key));
      for (std::uint32_t probe = 1; probe <= shape.probes; ++probe) {
        const std::uint32_t bit = shape.bit_of(hash, probe);
        bits[bit / 8] |= std::byte{1} << (bit % 8);
      }
    }
    return {};
  }

  Result<bool> write_to(PayloadSink& sink) override {
    TARN_CHECK(sink.write(payload_.bytes()));
    return true;
  }

 private:
  KeyLayout layout_;
  BloomShape shape_;
  ByteWriter payload_;
};

}  // namespace tarn::inline v1::detail::file_index
