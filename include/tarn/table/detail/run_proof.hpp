#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/table/detail/run_judge.hpp>

// Decides whether runs are current, for a query that would rather not read every manifest. A run is
// outdated by a file that rewrote its column after the snapshot that it was built from. A manifest
// cannot hold such a file if:
//
// - its row ids or its partitions miss the run; or
// - that snapshot, or an earlier one, lists it. We call such a snapshot a witness.
//
// Every other manifest is read. A run that one of those casts doubt on, or that does not say when
// it was built, is then judged on all of its files.

namespace tarn::inline v1::detail {

class RunProof {
 public:
  /// `scope` must want the buckets of the runs that are added. Only its `may_hold` is used.
  RunProof(const ViewState& view, ManifestReader& manifests, const FileScope& scope,
           Fetcher& fetcher)
      : view_(view), manifests_(manifests), scope_(scope), fetcher_(fetcher) {}

  /// Runs of one key must be added together.
  void add(const Field& key, const Run& run) {
    if (judges_.empty() || &judges_.back().key() != &key)
      judges_.emplace_back(view_, key, fetcher_);
    cases_.push_back({&run, &judges_.back()});
  }

  bool is_pending() const { return !cases_.empty(); }

  /// Most of the reading. It may run as a task of the fetcher, beside the lookups that await it.
  Status screen() {
    manifests_.keep_stored(true);  // the plan may need them too
    if (stage_ == Stage::types) {
      for (const Case& each : cases_) {
        TARN_TRY(const bool fits, each.judge->has_present_type(*each.run));
        if (!fits) each.run->state = RunState::outdated;
      }
      std::erase_if(cases_, [](const Case& each) { return each.run->state == RunState::outdated; });
      TARN_TRY(const bool can_outdate, RunJudge::files_can_outdate(view_));
      if (can_outdate) list_doubts();
      stage_ = Stage::witnesses;
    }
    if (stage_ == Stage::witnesses) {
      TARN_CHECK(call_witnesses());
      for (const Doubt& doubt : doubts_) unread_.push_back({doubt.manifest});
      stage_ = Stage::manifests;
    }
    for (; next_ < unread_.size(); ++next_) {
      TARN_TRY(const auto manifest, manifests_.load(std::span(unread_).subspan(next_)));
      for (const ManifestPart& part : manifest->parts) TARN_CHECK(search(*manifest, part));
    }
    return {};
  }

  /// Gives every run its state. It follows `screen`, and is no task.
  Status finish() {
    const SuspectScope suspects(scope_, by_bucket_);
    if (suspects.is_selective()) {
      FileStream stream(manifests_, suspects, Grouping::any_files);
      const auto judge = [&](const StreamBucket& bucket, std::span<DataFileMeta> files) -> Status {
        if (!has_row_ids(files[0])) return {};
        const RowRange rows = first_group(files, row_range_of).first;
        for (Case* each : by_bucket_[bucket.id]) {
          if (!each->is_suspect || !overlap(each->run->range, rows)) continue;
          each->has_files = true;
          TARN_CHECK(each->judge->note_rewrites(files, *each->run, each->rewrites));
        }
        return {};
      };
      while (!stream.is_done()) TARN_CHECK(stream.step(judge));
    }
    for (Case& each : cases_) {
      TARN_TRY(const bool seen, each.judge->has_seen(*each.run, std::move(each.rewrites)));
      const bool current = seen && (each.has_files || !each.is_suspect);
      each.run->state = current ? RunState::current : RunState::outdated;
    }
    cases_.clear();
    manifests_.keep_stored(false);
    return {};
  }

 private:
  enum class Stage : std::uint8_t { types, witnesses, manifests };

  /// What a request is taken to cost, in bytes. A witness takes three.
  static constexpr std::uint64_t request_cost = 32 << 10;

  struct Case {
    const Run* run;
    RunJudge* judge;
    bool is_suspect = false;
    bool has_files = false;
    Rewrites rewrites{};
  };
  using Cases = BucketMap<std::vector<Case*>>;

  /// A manifest that may outdate some runs, the earliest of which was built from `source`.
  struct Doubt {
    std::size_t manifest;
    std::int64_t source;
  };

  class SuspectScope final : public FileScope {
   public:
    SuspectScope(const FileScope& outer, const Cases& cases) : outer_(outer) {
      for (const auto& [bucket, list] : cases) {
        RangeList& ranges = by_bucket_[bucket];
        for (const Case* each : list) {
          if (each->is_suspect) ranges.push_back(each->run->range);
        }
        ranges = merged_ranges(std::move(ranges));
        all_.insert(all_.end(), ranges.begin(), ranges.end());
      }
      all_ = merged_ranges(std::move(all_));
    }

    bool is_selective() const override { return !all_.empty(); }
    bool may_hold(const ManifestMeta& manifest) const override { return outer_.may_hold(manifest); }
    bool wants(const ManifestMeta& /*manifest*/, RowRange rows) const override {
      return !overlapping(all_, rows).empty();
    }
    Result<std::optional<RangeList>> rows_of(const BucketId& bucket) const override {
      const auto found = by_bucket_.find(bucket);
      if (found == by_bucket_.end() || found->second.empty()) return std::nullopt;
      return found->second;
    }

   private:
    const FileScope& outer_;
    BucketMap<RangeList> by_bucket_;
    RangeList all_;
  };

  void list_doubts() {
    for (Case& each : cases_) {
      by_bucket_[each.run->bucket].push_back(&each);
      each.is_suspect = !each.run->source;
    }
    for (std::size_t i = 0; i < view_.manifests.size(); ++i) {
      const ManifestMeta& meta = view_.manifests[i];
      if (meta.added_files == 0 && meta.deleted_files > 0U) continue;
      // The base list has the files of the snapshot before, however it has merged their manifests.
      const std::int64_t written_by = view_.snapshot->id - (i < view_.base_manifests ? 1 : 0);
      std::int64_t source = written_by;
      for (const Case& each : cases_) {
        if (!overlap(meta.rows.value_or(every_row_id), each.run->range)) continue;
        source = std::min(source, each.run->source.value_or(-1));
      }
      if (source < written_by && scope_.may_hold(meta)) doubts_.push_back({i, source});
    }
  }

  /// Drops the doubts that a witness settles, and reads those that cost less than their manifests.
  Status call_witnesses() {
    Witnesses known;
    {
      const std::lock_guard lock(view_.mutex);
      known = view_.witnesses;
    }
    drop_witnessed(known);
    std::map<std::int64_t, std::uint64_t> at_stake;
    for (const Doubt& doubt : doubts_) {
      at_stake[doubt.source] += request_cost + view_.manifests[doubt.manifest].file_size;
    }
    std::vector<std::int64_t> ids;
    for (const auto& [id, cost] : at_stake) {
      if (id > 0 && cost > 4 * request_cost && !known.contains(id)) ids.push_back(id);
    }
    TARN_TRY(Witnesses found, read_witnesses(ids));
    drop_witnessed(found);
    const std::lock_guard lock(view_.mutex);
    view_.witnesses.merge(found);
    return {};
  }

  void drop_witnessed(const Witnesses& witnesses) {
    std::erase_if(doubts_, [&](const Doubt& doubt) {
      // Manifests are merged away in time, so the latest witness is the likeliest to list this one.
      auto witness = witnesses.upper_bound(doubt.source);
      if (witness == witnesses.begin()) return false;
      const auto& names = (--witness)->second;
      return names && names->contains(view_.manifests[doubt.manifest].file_name);
    });
  }

  Result<Witnesses> read_witnesses(const std::vector<std::int64_t>& ids) {
    const TableFolder& folder = view_.folder();
    const Context& context = fetcher_.context();
    std::vector<WholeFile> files;
    for (const std::int64_t id : ids)
      files.push_back({{folder.snapshot_path(id)}, text_size_limit(context)});
    TARN_TRY(auto snapshots, fetcher_.read_whole(files));
    Witnesses witnesses;
    std::vector<std::int64_t> list_of;
    files.clear();
    for (std::size_t i = 0; i < ids.size(); ++i) {
      witnesses[ids[i]] = nullptr;
      TARN_TRY(const auto snapshot,
               if_found(folder.parse_snapshot(std::move(snapshots[i]), ids[i], context.limits)));
      if (!snapshot) continue;
      for (WholeFile& list : folder.manifest_lists(*snapshot, context)) {
        files.push_back(std::move(list));
        list_of.push_back(ids[i]);
      }
    }
    TARN_TRY(auto lists, fetcher_.read_whole(files));
    std::map<std::int64_t, ManifestNames> names;
    for (std::size_t i = 0; i < lists.size(); ++i) {
      TARN_TRY(auto list, if_found(folder.parse_records(std::move(lists[i]), files[i].file.path,
                                                        manifest_meta_from_avro, context)));
      if (!list) continue;
      for (ManifestMeta& meta : *list) names[list_of[i]].insert(std::move(meta.file_name));
    }
    for (auto& [id, listed] : names)
      witnesses[id] = std::make_shared<const ManifestNames>(std::move(listed));
    return witnesses;
  }

  /// Looks for a file, live or not, that wrote a run's column after the run was built.
  Status search(const DecodedManifest& manifest, const ManifestPart& part) {
    const auto cases = by_bucket_.find(part.id);
    if (cases == by_bucket_.end()) return {};
    for (Case* each : cases->second) {
      if (each->is_suspect || part.last_sequence <= each->run->source) continue;
      std::vector<const ManifestEntry*> later;
      part.added.for_each_within({each->run->range}, [&](const ManifestEntry& entry) {
        if (entry.sequence > each->run->source) later.push_back(&entry);
      });
      for (const ManifestEntry* entry : later) {
        TARN_CHECK(manifest.view_file(*entry, fetcher_.context().limits, raw_, file_));
        TARN_TRY(each->is_suspect, each->judge->is_written_after(file_, each->run->source));
        if (each->is_suspect) break;
      }
    }
    return {};
  }

  const ViewState& view_;
  ManifestReader& manifests_;
  const FileScope& scope_;
  Fetcher& fetcher_;
  std::vector<Case> cases_;
  std::list<RunJudge> judges_;
  Cases by_bucket_;
  Stage stage_ = Stage::types;
  std::vector<Doubt> doubts_;
  std::vector<ManifestUnit> unread_;
  std::size_t next_ = 0;
  RawEntry raw_;
  DataFileMeta file_;
};

}  // namespace tarn::inline v1::detail
