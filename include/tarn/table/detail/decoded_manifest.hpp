#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <tarn/avro/avro_file.hpp>
#include <tarn/table/detail/entry_file.hpp>
#include <tarn/table/detail/row_ranges.hpp>

// A manifest as the cache keeps it: its records as they are, expanded, and a short entry for each
// that says enough to pass over it.

namespace tarn::inline v1::detail {

/// A partition and a bucket, which Paimon tells apart by their bytes.
struct BucketId {
  BinaryRow partition{};
  std::int32_t bucket = 0;

  friend bool operator==(const BucketId&, const BucketId&) = default;

  struct Hash {
    std::size_t operator()(const BucketId& id) const {
      return std::hash<std::string_view>()(as_text(id.partition.bytes())) +
             static_cast<std::size_t>(id.bucket);
    }
  };
};

template <class T>
using BucketMap = std::unordered_map<BucketId, T, BucketId::Hash>;

struct ManifestEntry {
  RowRange rows;  ///< Of a file with row ids.
  Bytes record;
  std::int64_t sequence;   ///< No column of the file changed later.
  std::uint64_t position;  ///< Among the manifest's records.
};

/// The additions, or the deletions, of one bucket.
struct EntryList {
  std::vector<ManifestEntry> with_ids;  ///< By their first ids, and then in the manifest's order.
  std::vector<ManifestEntry> without_ids;
  std::uint64_t longest = 0;  ///< The most ids of any one.

  /// Calls `visit(entry)` once for each that has an id in `ranges`.
  void for_each_within(const RangeList& ranges, const auto& visit) const {
    if (with_ids.empty()) return;
    const RowRange span{with_ids.front().rows.first, with_ids.back().rows.first + longest};
    auto entry = with_ids.begin();
    for (const RowRange range : overlapping(ranges, span)) {
      entry = std::partition_point(entry, with_ids.end(), [&](const ManifestEntry& earlier) {
        return earlier.rows.first + longest <= range.first;
      });
      for (; entry != with_ids.end() && entry->rows.first <= range.last; ++entry) {
        if (entry->rows.last >= range.first) visit(*entry);
      }
    }
  }
};

/// At `row`, the number of live files over an id changes by `files`. Neighbouring files cancel out,
/// and the steps of several manifests add up, so live rows are counted without visiting files.
struct DepthStep {
  std::uint64_t row;
  std::int64_t files;
};

/// Sorts steps, and joins those at one row.
inline void compact(std::vector<DepthStep>& steps) {
  const auto by_row = [](DepthStep a, DepthStep b) { return a.row < b.row; };
  if (!std::is_sorted(steps.begin(), steps.end(), by_row))
    std::sort(steps.begin(), steps.end(), by_row);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < steps.size();) {
    DepthStep sum{steps[i].row, 0};
    for (; i < steps.size() && steps[i].row == sum.row; ++i) sum.files += steps[i].files;
    if (sum.files != 0) steps[kept++] = sum;
  }
  steps.resize(kept);
}

/// Sums of rows, with deletions taken away. They wrap rather than overflow.
struct RowTotals {
  std::uint64_t in_files = 0;
  std::uint64_t without_ids = 0;
};

/// One bucket's share of a manifest. A rescale gives it a part for each number of buckets.
struct ManifestPart {
  BucketId id;
  std::optional<std::int32_t> total_buckets{};
  EntryList added{};
  EntryList deleted{};
  std::vector<DepthStep> steps{};
  RowTotals rows{};
  std::int64_t last_sequence = INT64_MIN;  ///< Of the additions.
};

/// Immutable, and independent of the query that decoded it.
struct DecodedManifest {
  std::string path;
  std::shared_ptr<const EntryFormat> format;
  std::vector<Buffer> blocks{};
  std::vector<ManifestPart> parts{};  ///< In the order in which they first occur.
  std::uint64_t records = 0;
  std::uint64_t deletions = 0;
  std::optional<RowRange> rows{};  ///< The bounds of its files' ids.
  std::uint64_t size_in_bytes = 0;

  /// `file` borrows from this manifest: see `view_data_file`.
  Status view_file(const ManifestEntry& entry, const Limits& limits, RawEntry& scratch,
                   DataFileMeta& file) const {
    ByteReader in(entry.record, "an entry");
    AvroDecoder others(in, limits);
    Status status = format->read(in, others, scratch);
    if (status) status = view_data_file(scratch, file);
    return status ? Status() : std::move(status).within(quote(path));
  }
};

inline Error over_manifest_limit(std::uint64_t size, const Limits& limits) {
  return over_limit("the size of the table's manifests in memory", size, "max_manifest_bytes",
                    limits.max_manifest_bytes);
}

class ManifestDecoder {
 public:
  /// `held` is the size of what the query holds already.
  ManifestDecoder(DecodedManifest& out, std::pmr::memory_resource* memory, std::uint64_t held,
                  const Limits& limits)
      : out_(out), memory_(memory), held_(held), limits_(limits) {}

  Status add_block(Bytes plain, std::size_t count) {
    TARN_CHECK(grow(plain.size() + count * (sizeof(ManifestEntry) + 2 * sizeof(DepthStep))));
    ByteReader in(out_.blocks.emplace_back(copy_buffer(plain, memory_)).bytes, "an Avro block");
    AvroDecoder others(in, limits_);
    for (std::size_t i = 0; i < count; ++i) {
      const Bytes rest = in.rest();
      TARN_CHECK(out_.format->read(in, others, raw_));
      TARN_CHECK(add(rest.first(rest.size() - in.remaining())));
    }
    return in.expect_end();
  }

  void finish() {
    const auto by_first_id = [](const ManifestEntry& a, const ManifestEntry& b) {
      return std::pair(a.rows.first, a.position) < std::pair(b.rows.first, b.position);
    };
    for (ManifestPart& part : out_.parts) {
      for (auto* entries : {&part.added.with_ids, &part.deleted.with_ids}) {
        if (std::is_sorted(entries->begin(), entries->end(), by_first_id)) continue;
        std::sort(entries->begin(), entries->end(), by_first_id);
      }
      compact(part.steps);
    }
  }

 private:
  using F = EntryField;

  Status grow(std::uint64_t bytes) {
    out_.size_in_bytes += bytes;
    if (held_ + out_.size_in_bytes <= limits_.max_manifest_bytes) return {};
    return over_manifest_limit(held_ + out_.size_in_bytes, limits_);
  }

  Status add(Bytes record) {
    EntryValues in(raw_);
    const std::int64_t kind = raw_.number(F::kind);
    in.expect(kind == 0 || kind == 1, F::kind, "0 or 1");
    const std::uint64_t count = *in.natural(F::row_count);
    const std::optional<std::uint64_t> first = in.natural(F::first_row_id);
    in.expect(count <= max_row_id - first.value_or(0), F::first_row_id,
              "low enough for the file's rows");
    const std::int32_t bucket = in.int32(F::bucket);
    std::optional<std::int32_t> total_buckets;
    if (raw_.has(F::total_buckets)) total_buckets = in.int32(F::total_buckets);
    TARN_CHECK(in.status());
    if (!part_ || part_->id.bucket != bucket || part_->total_buckets != total_buckets ||
        raw_.text(F::partition) != stored_partition_) {
      TARN_CHECK(enter_part(bucket, total_buckets));
    }
    ManifestEntry entry{{}, record, raw_.number(F::max_sequence), out_.records++};
    raw_.for_each_item<std::int64_t>(F::write_sequences, [&](const std::int64_t* sequence) {
      if (sequence) entry.sequence = std::max(entry.sequence, *sequence);
    });
    const bool adds = kind == 0;
    const std::uint64_t change = adds ? count : 0 - count;
    out_.deletions += adds ? 0 : 1;
    part_->rows.in_files += change;
    EntryList& list = adds ? part_->added : part_->deleted;
    if (!first || count == 0) {
      part_->rows.without_ids += change;
      list.without_ids.push_back(entry);
      return {};
    }
    entry.rows = {*first, *first + count - 1};
    if (adds) part_->last_sequence = std::max(part_->last_sequence, entry.sequence);
    list.with_ids.push_back(entry);
    list.longest = std::max(list.longest, count);
    add_steps(entry.rows, adds ? 1 : -1);
    return {};
  }

  void add_steps(RowRange rows, std::int64_t files) {
    const RowRange bounds = out_.rows.value_or(rows);
    out_.rows = {std::min(bounds.first, rows.first), std::max(bounds.last, rows.last)};
    std::vector<DepthStep>& steps = part_->steps;
    if (!steps.empty() && steps.back().row == rows.first && steps.back().files == -files) {
      steps.back().row = rows.last + 1;
    } else {
      steps.insert(steps.end(), {{rows.first, files}, {rows.last + 1, -files}});
    }
  }

  Status enter_part(std::int32_t bucket, std::optional<std::int32_t> total_buckets) {
    EntryValues in(raw_);
    BucketId id{{}, bucket};
    in.row(F::partition, id.partition);
    TARN_CHECK(in.status());
    const auto [place, is_new] = part_at_[total_buckets].try_emplace(id, out_.parts.size());
    if (is_new) {
      const Bytes row = id.partition.bytes();
      TARN_CHECK(grow(2 * sizeof(ManifestPart) + row.size()));
      // Splits name their partitions, and must not keep a block for that.
      id.partition = *BinaryRow::of(Buffer::adopt({row.begin(), row.end()}), id.partition.size());
      out_.parts.push_back({std::move(id), total_buckets});
    }
    part_ = &out_.parts[place->second];
    stored_partition_ = raw_.text(F::partition);
    return {};
  }

  DecodedManifest& out_;
  std::pmr::memory_resource* memory_;
  std::uint64_t held_;
  const Limits& limits_;
  RawEntry raw_;
  std::map<std::optional<std::int32_t>, BucketMap<std::size_t>> part_at_;  // by number of buckets
  ManifestPart* part_ = nullptr;  // of the last record, which the next usually shares
  std::string_view stored_partition_;
};

}  // namespace tarn::inline v1::detail
