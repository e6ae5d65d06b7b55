#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/scan/detail/key_indexes.hpp>
#include <tarn/scan/detail/key_listing.hpp>
#include <tarn/scan/detail/projection.hpp>
#include <tarn/scan/detail/split_packer.hpp>

// The part of a plan that is peculiar to primary keys. A record that fails a test of a value may be
// what replaces one that passes, so what may be dropped depends on a file's neighbours:
//
//   a file that shares no live key with another    any rows, by any test
//   one that may                                   any rows, by tests of the key and the partition
//   a whole section of those                       all of it, if no file has a match and the merge
//                                                  only chooses among records

namespace tarn::inline v1::detail {

class KeyPlanner {
 public:
  /// What it shares with the rest of the plan.
  struct Shared {
    TableQuery& query;
    GroupSteps& steps;
    const Projection& projection;
    const SplitPacker::Sizes& sizes;
    PlanSummary& summary;
    std::uint64_t& rows_selected;
    std::deque<PlannedSplit>& ready;
  };

  KeyPlanner(const Shared& plan, KeyRules rules)
      : plan_(plan), query_(plan.query), rules_(std::move(rules)) {}

  /// Lists the files, or plans a batch of buckets. Returns whether there is more to do. `stream` is
  /// null if the view has listed every file.
  Result<bool> step(FileStream* stream) {
    if (!listed_) {
      KeyListing listing(query_, rules_, plan_.steps, plan_.summary);
      TARN_TRY(listed_, stream ? listing.of(*stream) : listing.of(*ViewParts::files(query_.view)));
      TARN_TRY(const bool has_indexes, query_.options().boolean("global-index.enabled", true));
      if (has_indexes) indexes_.emplace(query_, plan_.summary);
    }
    std::deque<Bucket> buckets;
    groups_.clear();
    while (next_ < listed_->size() && groups_.size() < batch_size) {
      ListedBucket& listed = (*listed_)[next_++];
      TARN_TRY(BucketFolder folder, BucketFolder::of(query_.state, listed.id, query_.fetcher));
      TARN_CHECK(open(buckets.emplace_back(std::move(listed), std::move(folder), groups_.size())));
    }
    TARN_CHECK(apply_indexes(buckets));
    TARN_CHECK(plan_.steps.apply_file_indexes(groups_));
    TARN_CHECK(plan_.steps.apply_deletions(groups_));
    for (Bucket& bucket : buckets) TARN_CHECK(pack(bucket));
    return next_ < listed_->size();
  }

 private:
  /// Files whose indexes and deletion vectors are read together. A bucket is never divided.
  static constexpr std::size_t batch_size = 512;

  using Places = std::vector<std::size_t>;  ///< In a bucket's files.

  struct Bucket : ListedBucket {
    Bucket(ListedBucket listed, BucketFolder where, std::size_t start)
        : ListedBucket(std::move(listed)),
          folder(std::move(where)),
          alone{id.partition, folder.path, false},
          shared{id.partition, folder.path, true},
          first_group(start) {}

    BucketFolder folder;
    GroupSite alone;   ///< Of the files that share no live key with another.
    GroupSite shared;  ///< Of the rest.
    std::size_t first_group;
  };

  /// Files that go into one split.
  struct Unit {
    Places files{};
    bool has_one_run = true;
  };

  ScanGroup& group_of(const Bucket& bucket, std::size_t i) {
    return groups_[bucket.first_group + i];
  }

  static bool is_clean(const DataFileMeta& file) { return file.delete_row_count.value_or(0) == 0; }

  /// Whether their metadata shows that the files can be read one by one, with no look at keys.
  bool is_raw(const Bucket& bucket, const Places& files) const {
    return std::all_of(files.begin(), files.end(), [&](std::size_t i) {
      const DataFileMeta& file = *bucket.files[i].meta;
      return file.level > 0 && is_clean(file) &&
             (rules_.levels_share_no_key || file.level == bucket.files[files[0]].meta->level);
    });
  }

  Result<std::vector<Unit>> sections_among(const Bucket& bucket, const Places& files) const {
    if (!rules_.is_sorted_by_key) {
      return unsupported("option 'pk-clustering-override' is on, so the files of ",
                         quote(bucket.folder.path),
                         " are not sorted by key, yet they need merging");
    }
    const Schema key = trimmed_key(query_.view.schema());
    std::vector<KeySpan> spans;
    for (const std::size_t i : files) {
      const DataFileMeta& file = *bucket.files[i].meta;
      TARN_TRY(const StoredSchema* schema, query_.setup.schemas.of(file));
      TARN_TRY(spans.emplace_back(), key_span_of(file, schema->key(), key));
    }
    std::vector<Unit> units;
    for (const Section& section : sections_of(spans)) {
      Unit& unit = units.emplace_back(Unit{.has_one_run = section.size() == 1});
      for (const SortedRun& run : section) {
        for (const std::size_t i : run) unit.files.push_back(files[i]);
      }
    }
    return units;
  }

  /// Makes a group of each file, and applies statistics.
  Status open(Bucket& bucket) {
    for (ListedFile& file : bucket.files) {
      if (file.own) {
        TARN_TRY(const std::uint64_t added,
                 bucket.folder.place({file.own.get(), 1}, query_.fetcher));
        TARN_CHECK(query_.manifests.hold(added));
      }
      TARN_TRY(groups_.emplace_back(), make_group(bucket.alone, {file.meta}, false));
      TARN_CHECK(find_deletions(groups_.back(), bucket.folder, false));
    }
    Places all(bucket.files.size());
    std::iota(all.begin(), all.end(), std::size_t{0});
    if (!is_raw(bucket, all)) {
      TARN_TRY(const std::vector<Unit> sections, sections_among(bucket, all));
      for (const Unit& section : sections) TARN_CHECK(screen_section(bucket, section));
    }
    for (const std::size_t i : all) TARN_CHECK(plan_.steps.apply_metadata(group_of(bucket, i)));
    return {};
  }

  Status screen_section(const Bucket& bucket, const Unit& section) {
    const auto is_compacted = [&](std::size_t i) { return bucket.files[i].meta->level > 0; };
    const Places& files = section.files;
    if (section.has_one_run ||
        (rules_.levels_share_no_key && std::all_of(files.begin(), files.end(), is_compacted))) {
      return {};
    }
    // A sum, or a row made of several records, may match although no record does.
    bool may_match = !rules_.keeps_one_record;
    for (std::size_t k = 0; k < files.size() && !may_match; ++k) {
      TARN_TRY(may_match, has_possible_match(group_of(bucket, files[k])));
    }
    for (const std::size_t i : files) {
      ScanGroup& group = group_of(bucket, i);
      group.site = &bucket.shared;
      if (!may_match) plan_.steps.rule_out(group, plan_.summary.pruned.by_statistics);
    }
    return {};
  }

  /// By what the manifest holds: statistics, and any embedded index.
  Result<bool> has_possible_match(const ScanGroup& group) const {
    const ScanSetup& setup = query_.setup;
    GroupFilter filter(group, setup.schemas);
    TARN_TRY(const Verdict verdict, filter.judge(setup.filter));
    if (verdict != Verdict::maybe || !setup.use_file_indexes || !group.file(0).embedded_index)
      return verdict != Verdict::none;
    TARN_TRY(const Match found,
             filter.look_up(setup.filter, setup.file_index_types, query_.fetcher));
    return !found.is_empty();
  }

  Status apply_indexes(std::deque<Bucket>& buckets) {
    std::vector<IndexTarget> targets;
    for (Bucket& bucket : buckets) {
      for (std::size_t i = 0; i < bucket.files.size(); ++i) {
        ScanGroup& group = group_of(bucket, i);
        if (group.site == &bucket.alone && !group.rows.empty() && !group.all_match)
          targets.push_back({&group, &bucket.id, &bucket.folder});
      }
    }
    if (indexes_) TARN_CHECK(indexes_->apply(targets));
    is_indexed_.clear();
    for (const ScanGroup& group : groups_) is_indexed_.push_back(!group.rows.is_all());
    return {};
  }

  Status pack(Bucket& bucket) {
    Places left;
    for (std::size_t i = 0; i < bucket.files.size(); ++i) {
      if (!group_of(bucket, i).rows.empty()) {
        left.push_back(i);
      } else if (bucket.files[i].own) {
        query_.manifests.release(size_in_memory(*bucket.files[i].own));
      }
    }
    if (left.empty()) return {};
    const bool raw = is_raw(bucket, left);
    std::deque<PlannedSplit> splits;
    SplitPacker packer({query_.view.snapshot()->id, bucket.id.partition, bucket.id.bucket,
                        bucket.folder.path, bucket.files[left[0]].total_buckets},
                       bucket.folder, plan_.sizes, splits);
    if (raw) {
      TARN_CHECK(pack_files(bucket, left, packer));
    } else {
      TARN_TRY(const std::vector<Unit> sections, sections_among(bucket, left));
      for (const Unit& section : sections) TARN_CHECK(pack_unit(bucket, section.files, packer));
    }
    packer.flush();
    for (PlannedSplit& planned : splits) {
      finish_split(planned, raw);
      plan_.ready.push_back(std::move(planned));
    }
    return {};
  }

  /// A file that an index has narrowed gets a split of its own, since an IndexedSplit can give
  /// positions in only one.
  Status pack_files(Bucket& bucket, const Places& files, SplitPacker& packer) {
    for (const bool indexed : {false, true}) {
      for (const std::size_t i : files) {
        if (is_indexed_[bucket.first_group + i] != indexed) continue;
        if (indexed) packer.flush();
        TARN_CHECK(pack_unit(bucket, {i}, packer));
      }
    }
    return {};
  }

  Status pack_unit(Bucket& bucket, const Places& files, SplitPacker& packer) {
    UInt128 bytes = 0;
    for (const std::size_t i : files) bytes += bucket.files[i].meta->file_size;
    for (const std::size_t i : files) {
      const ScanGroup& group = group_of(bucket, i);
      FilePlan plan;
      TARN_CHECK(plan_.steps.describe(group, {&plan, 1}));
      i == files[0] ? packer.begin_group(group, bytes) : packer.join_group(group);
      if (ListedFile& file = bucket.files[i]; file.own) {
        packer.add_file(std::move(*file.own), std::move(plan));
      } else {
        packer.add_file(*file.meta, std::move(plan));
      }
      ++plan_.summary.files_to_read;
      plan_.rows_selected += group.rows.count();
    }
    return {};
  }

  void finish_split(PlannedSplit& planned, bool raw) const {
    Split& split = planned.split;
    split.raw_convertible = raw || (split.data_files.size() == 1 && is_clean(split.data_files[0]));
    if (rules_.has_deletion_vectors && !split.deletion_files)
      split.deletion_files.emplace(split.data_files.size());
    const bool merges = planned.plan.needs_merge =
        must_merge(split.raw_convertible, split.data_files);
    const std::vector<std::int32_t>& for_merge = rules_.merge_columns;
    for (FilePlan& file : planned.plan.files) {
      file.needs_filter |= merges;
      std::erase_if(file.field_ids, [&](std::int32_t id) {
        return !plan_.projection.has(id) &&
               (!merges || std::find(for_merge.begin(), for_merge.end(), id) == for_merge.end());
      });
    }
  }

  Shared plan_;
  TableQuery& query_;
  KeyRules rules_;
  std::optional<KeyIndexes> indexes_;
  std::optional<std::vector<ListedBucket>> listed_;
  std::size_t next_ = 0;
  // One for each file of the batch.
  std::vector<ScanGroup> groups_;
  std::vector<bool> is_indexed_;
};

}  // namespace tarn::inline v1::detail
