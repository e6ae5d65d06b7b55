#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/table/detail/manifest_reader.hpp>

// Which of a table's files are wanted, and so which manifests must be read.

namespace tarn::inline v1::detail {

/// By itself it wants everything. Its answers must agree: a manifest with an entry that `rows_of`
/// wants passes both of the other tests. A deletion has the partition and the ids of the addition
/// that it cancels, so no file is then revived by a manifest that was skipped.
class FileScope {
 public:
  virtual ~FileScope() = default;
  virtual bool is_selective() const { return false; }
  /// By its partitions and buckets.
  virtual bool may_hold(const ManifestMeta& /*manifest*/) const { return true; }
  /// Whether any of `rows`, which are all or some of the manifest's, may be wanted.
  virtual bool wants(const ManifestMeta& /*manifest*/, RowRange /*rows*/) const { return true; }
  /// Files with one of these ids are wanted, as are files without ids. Nothing: no file is.
  virtual Result<std::optional<RangeList>> rows_of(const BucketId& /*bucket*/) const {
    return RangeList{every_row_id};
  }
  /// Whether the files are wanted that went to a bucket when its partition had `total` of them.
  virtual bool wants_files(const BucketId& /*bucket*/,
                           std::optional<std::int32_t> /*total*/) const {
    return true;
  }
  /// The same in any partition, for some entries of a manifest: false if they may be skipped.
  virtual bool wants_entries(const ManifestMeta& /*manifest*/, BucketRange /*buckets*/,
                             std::optional<std::int32_t> /*total*/) const {
    return true;
  }
};

struct ManifestChoice {
  std::vector<ManifestUnit> wanted;
  std::vector<ManifestUnit> of_other_rows;
  std::vector<ManifestUnit> of_other_buckets;
};

class ManifestChooser {
 public:
  ManifestChooser(ManifestReader& reader, const FileScope& scope)
      : reader_(reader), scope_(scope) {}

  Result<ManifestChoice> run() && {
    std::vector<std::size_t> left;
    for (std::size_t i = 0; i < reader_.list().size(); ++i) {
      const ManifestMeta& meta = reader_.list()[i];
      if (!scope_.may_hold(meta) ||
          (meta.buckets && !scope_.wants_entries(meta, *meta.buckets, meta.total_buckets))) {
        choice_.of_other_buckets.push_back({i, meta.rows});
      } else if (meta.rows && !scope_.wants(meta, *meta.rows)) {
        choice_.of_other_rows.push_back({i, meta.rows});
      } else {
        left.push_back(i);
      }
    }
    std::vector<std::shared_ptr<const Sidecar>> sidecars(left.size());
    if (scope_.is_selective()) {
      TARN_TRY(sidecars, reader_.sidecars(left));
    }
    for (std::size_t k = 0; k < left.size(); ++k) {
      const ManifestMeta& meta = reader_.list()[left[k]];
      if (!sidecars[k]) choice_.wanted.push_back({left[k], meta.rows});
      for (std::size_t b = 0; sidecars[k] && b < sidecars[k]->blocks.size(); ++b) {
        const auto& rows = sidecars[k]->blocks[b].rows;
        ManifestUnit unit{left[k], meta.rows, sidecars[k], b};
        if (rows) unit.rows = {rows->front().first, rows->back().last};
        TARN_TRY(auto* place, place_of_block(meta, *sidecars[k], sidecars[k]->blocks[b]));
        place->push_back(std::move(unit));
      }
    }
    return std::move(choice_);
  }

 private:
  /// A block's partitions and buckets are listed apart, so every pair of them is tried.
  static constexpr std::size_t most_pairs = 4096;

  Result<std::vector<ManifestUnit>*> place_of_block(const ManifestMeta& meta,
                                                    const Sidecar& sidecar,
                                                    const SidecarBlock& block) {
    const auto any_range = [&](const auto& test) {
      return !block.rows || std::any_of(block.rows->begin(), block.rows->end(), test);
    };
    std::vector<std::int32_t> buckets = block.buckets.value_or(std::vector<std::int32_t>());
    if (buckets.empty() && meta.buckets && meta.buckets->first == meta.buckets->second) {
      buckets = {meta.buckets->first};
    }
    const bool has_buckets = !buckets.empty();
    std::erase_if(buckets, [&](std::int32_t bucket) {
      return !scope_.wants_entries(meta, {bucket, bucket},
                                   block.total_buckets ? block.total_buckets : meta.total_buckets);
    });
    if (has_buckets && buckets.empty()) return &choice_.of_other_buckets;
    if (!block.partitions || buckets.empty() ||
        block.partitions->size() * buckets.size() > most_pairs) {
      const bool wanted = any_range([&](RowRange rows) { return scope_.wants(meta, rows); });
      return wanted ? &choice_.wanted : &choice_.of_other_rows;
    }
    std::vector<ManifestUnit>* place = &choice_.of_other_buckets;
    for (const std::uint32_t partition : *block.partitions) {
      for (const std::int32_t bucket : buckets) {
        const auto [known, is_new] = rows_.try_emplace({sidecar.partitions[partition], bucket});
        if (is_new) {
          TARN_TRY(known->second, scope_.rows_of(known->first));
        }
        const std::optional<RangeList>& wanted = known->second;
        if (!wanted) continue;
        if (any_range([&](RowRange rows) { return !overlapping(*wanted, rows).empty(); })) {
          return &choice_.wanted;
        }
        place = &choice_.of_other_rows;
      }
    }
    return place;
  }

  ManifestReader& reader_;
  const FileScope& scope_;
  ManifestChoice choice_;
  BucketMap<std::optional<RangeList>> rows_;
};

}  // namespace tarn::inline v1::detail
