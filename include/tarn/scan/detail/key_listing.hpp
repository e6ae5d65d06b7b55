#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/scan/detail/key_rules.hpp>
#include <tarn/scan/detail/table_query.hpp>
#include <tarn/scan/plan_summary.hpp>

namespace tarn::inline v1::detail {

struct ListedFile {
  const DataFileMeta* meta;
  std::unique_ptr<DataFileMeta> own{};  ///< Null if `meta` is a view's.
  FileStream::Place place{};
  std::optional<std::int32_t> total_buckets{};
};

struct ListedBucket {
  BucketId id{};
  std::vector<ListedFile> files{};  ///< In the order of their commits.
};

/// Gathers a primary-key table's files by bucket, less those that are not visible and those that
/// can be dropped whatever else their bucket holds. A bucket is whole only after the last manifest.
class KeyListing {
 public:
  KeyListing(TableQuery& query, const KeyRules& rules, GroupSteps& steps, PlanSummary& summary)
      : query_(query), rules_(rules), steps_(steps), summary_(summary) {}

  Result<std::vector<ListedBucket>> of(const LoadedFiles& loaded) {
    std::vector<ListedBucket> buckets;
    for (const TableBucket& source : loaded.buckets) {
      ListedBucket bucket{{source.partition, source.bucket}};
      TARN_TRY(const bool wanted, query_.scope.wants_bucket(bucket.id));
      if (!wanted || !query_.scope.wants_files(bucket.id, source.total_buckets)) continue;
      const GroupSite site = site_of(bucket.id);
      for (const DataFileMeta& file : source.files) {
        TARN_TRY(const bool is_left, screen(bucket.id, site, file));
        if (is_left) bucket.files.push_back({.meta = &file, .total_buckets = source.total_buckets});
      }
      if (!bucket.files.empty()) buckets.push_back(std::move(bucket));
    }
    return buckets;
  }

  Result<std::vector<ListedBucket>> of(FileStream& stream) {
    std::vector<ListedBucket> buckets;  // by the stream's numbers
    const auto add = [&](const StreamBucket& source, std::span<DataFileMeta> files) -> Status {
      if (files.size() != 1 || files[0].first_row_id)
        return unsupported("data file ", quote(files[0].file_name), " has both keys and row ids");
      TARN_TRY(const bool is_left, screen(source.id, site_of(source.id), files[0]));
      if (!is_left) return {};
      TARN_TRY(files, stream.keep(source, files));
      if (files.empty()) return {};
      buckets.resize(stream.bucket_count());
      auto own = std::make_unique<DataFileMeta>(std::move(files[0]));
      const DataFileMeta* meta = own.get();
      buckets[source.number].files.push_back(
          {meta, std::move(own), stream.place(), source.total_buckets});
      return {};
    };
    while (!stream.is_done()) {
      TARN_CHECK(check_cancelled(query_.fetcher.context()));
      TARN_CHECK(stream.step(add));
    }
    std::vector<const StreamBucket*> order;
    for (std::size_t i = 0; i < buckets.size(); ++i) {
      if (!buckets[i].files.empty()) order.push_back(&stream.bucket(i));
    }
    std::sort(order.begin(), order.end(),
              [](auto* a, auto* b) { return a->first_mention < b->first_mention; });
    std::vector<ListedBucket> sorted;
    for (const StreamBucket* source : order) {
      std::vector<ListedFile>& files = buckets[source->number].files;
      std::sort(files.begin(), files.end(), [](auto& a, auto& b) { return a.place < b.place; });
      sorted.push_back({source->id, std::move(files)});
    }
    return sorted;
  }

 private:
  /// Tests of values may drop a file at once only if no visible file can share a key with it.
  GroupSite site_of(const BucketId& id) const { return {id.partition, {}, !rules_.hides_level_0}; }

  Result<bool> screen(const BucketId& id, const GroupSite& site, const DataFileMeta& file) {
    if (id.bucket < 0 && !rules_.postpones) {
      return unsupported("data file ", quote(file.file_name), " is in bucket ", id.bucket,
                         ", but the table no longer postpones buckets: compact it");
    }
    if (id.bucket < 0 || (file.level == 0 && rules_.hides_level_0)) {
      summary_.rows_awaiting_compaction += file.row_count;
      return false;
    }
    TARN_CHECK(query_.add_schema_of(file));
    TARN_TRY(ScanGroup group, make_group(site, {&file}, /*data_evolution=*/false));
    TARN_CHECK(steps_.apply_metadata(group));
    return !group.rows.empty();
  }

  TableQuery& query_;
  const KeyRules& rules_;
  GroupSteps& steps_;
  PlanSummary& summary_;
};

}  // namespace tarn::inline v1::detail
