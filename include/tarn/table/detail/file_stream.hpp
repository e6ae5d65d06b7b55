#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <tarn/table/detail/file_scope.hpp>

// Replays manifests into groups of live files, a few manifests at a time. A deletion cancels the
// addition of the same file wherever either stands, since merging manifests may reorder them. When
// a file is known to be live, and its group whole, depends on what the manifest list says:
//
// - If it bounds each manifest's row ids, they are swept from the lowest id up. What ends below the
//   next manifest's first id is settled, and manifests that the sweep has passed are let go.
// - If not, and files need no grouping, the manifests with deletions are read first.
// - Otherwise nothing is settled until all have been read.

namespace tarn::inline v1::detail {

enum class Grouping : std::uint8_t {
  none,
  /// Files that overlap have the same ids, so the files that have a wanted id are their whole
  /// group.
  equal_files,
  /// Blob and vector files may have only some of their group's ids.
  any_files,
};

/// A bucket as far as the stream has met it.
struct StreamBucket {
  BucketId id;
  std::size_t number = 0;                                 ///< In the stream's list.
  std::optional<std::int32_t> total_buckets{};            ///< Of the files that were visited last.
  std::optional<RangeList> wanted{};                      ///< See `FileScope::rows_of`.
  std::pair<std::uint64_t, std::size_t> first_mention{};  ///< Orders buckets as their commits do.
  std::vector<DepthStep> steps{};
  RowTotals rows{};
  std::size_t additions = 0;
};

class FileStream {
 public:
  /// `files` overlap one another, and ascend by their first ids and then as they were committed. A
  /// file without ids comes alone. They borrow from a manifest: see `keep`.
  using Visitor = std::function<Status(const StreamBucket& bucket, std::span<DataFileMeta> files)>;

  /// Orders files as their commits do.
  using Place = std::pair<std::uint64_t, std::uint64_t>;

  FileStream(ManifestReader& reader, const FileScope& scope, Grouping grouping)
      : reader_(reader), scope_(scope), grouping_(grouping) {}

  bool is_done() const { return started_ && next_ == choice_.wanted.size(); }
  /// The lists of what was skipped are final only at the end.
  const ManifestChoice& choice() const { return choice_; }
  std::size_t bucket_count() const { return buckets_.size(); }
  StreamBucket& bucket(std::size_t number) { return buckets_[number]; }
  /// Of the first of the files that are being visited.
  Place place() const { return place_; }

  /// Reads a few more manifests, and visits the groups that they settle.
  Status step(const Visitor& visit) {
    if (!started_) TARN_CHECK(start());
    std::span<const ManifestUnit> units(choice_.wanted);
    for (std::uint64_t size = 0; next_ < units.size() && (size < step_size || next_ < first_step_);
         ++next_) {
      TARN_TRY(const std::uint64_t loaded, load(units.subspan(next_)));
      size += loaded;
    }
    horizon_ = sweeps_ && !is_done() ? units[next_].rows->first : UINT64_MAX;
    // Completing a group may load a manifest, and so add to the list.
    for (std::size_t i = 0; i < active_.size(); ++i) {  // NOLINT(modernize-loop-convert)
      TARN_CHECK(settle(*active_[i], visit));
    }
    std::erase_if(active_, [](const Bucket* bucket) { return bucket->parts.empty(); });
    has_visited_ = true;
    return {};
  }

  /// Makes the files that are being visited independent of their manifests, and charges the query
  /// for them. Returns them, less any that a faulty writer has added before.
  Result<std::span<DataFileMeta>> keep(const StreamBucket& bucket, std::span<DataFileMeta> files) {
    const bool repeats_lie_together =
        (sweeps_ || grouping_ != Grouping::none) && files[0].first_row_id;
    std::size_t count = 0;
    for (DataFileMeta& file : files) {
      const bool is_alone = repeats_lie_together && group_size_ == 1;
      if (!is_alone && !buckets_[bucket.number].kept.insert(identity_of(file)).second) continue;
      copier_.own_rows(file);
      TARN_CHECK(reader_.hold(size_in_memory(file)));
      if (&file != &files[count]) std::swap(file, files[count]);
      ++count;
    }
    return files.first(count);
  }

 private:
  /// Decoded bytes. Small enough that the allocator reuses them from one step to the next.
  static constexpr std::uint64_t step_size = 2 << 20;

  /// A manifest, charged to the query for as long as a bucket needs it.
  struct Loaded {
    Loaded(ManifestReader& payer, std::shared_ptr<const DecodedManifest> decoded,
           std::uint64_t place)
        : reader(payer), manifest(std::move(decoded)), ordinal(place) {}
    Loaded(const Loaded&) = delete;
    Loaded& operator=(const Loaded&) = delete;
    ~Loaded() { reader.release(manifest->size_in_bytes); }

    ManifestReader& reader;
    std::shared_ptr<const DecodedManifest> manifest;
    std::uint64_t ordinal;
  };
  struct Part {
    std::shared_ptr<const Loaded> owner;
    const ManifestPart* entries;
  };
  struct Entry {
    const Loaded* owner;
    const ManifestPart* part;
    const ManifestEntry* entry;

    auto order() const { return std::tuple(entry->rows.first, owner->ordinal, entry->position); }
  };
  struct Bucket : StreamBucket {
    std::vector<Part> parts{};
    std::uint64_t settled_below = 0;
    std::unordered_map<std::string, std::uint64_t> deleted{};  ///< How often, by identity.
    std::unordered_set<std::string> kept{};
  };

  static RowRange rows_of(const Entry& entry) { return entry.entry->rows; }

  Status start() {
    TARN_TRY(choice_, ManifestChooser(reader_, scope_).run());
    started_ = true;
    std::vector<ManifestUnit>& units = choice_.wanted;
    sweeps_ =
        std::all_of(units.begin(), units.end(), [](auto& unit) { return unit.rows.has_value(); });
    const auto rank = [&](const ManifestUnit& unit) {
      const bool only_adds = reader_.list()[unit.manifest].deleted_files == 0U;
      return std::pair(sweeps_ ? unit.rows->first : grouping_ == Grouping::none && only_adds,
                       unit.ordinal());
    };
    std::sort(units.begin(), units.end(), [&](auto& a, auto& b) { return rank(a) < rank(b); });
    while (!sweeps_ && first_step_ < units.size() && rank(units[first_step_]).first == 0)
      ++first_step_;
    return {};
  }

  /// Returns the decoded size.
  Result<std::uint64_t> load(std::span<const ManifestUnit> upcoming, bool is_in_order = true) {
    TARN_TRY(auto decoded, reader_.load(upcoming));
    const auto loaded =
        std::make_shared<const Loaded>(reader_, std::move(decoded), upcoming[0].ordinal());
    const DecodedManifest& manifest = *loaded->manifest;
    TARN_CHECK(reader_.hold(manifest.size_in_bytes));
    const bool comes_too_late =
        sweeps_ ? manifest.rows && manifest.rows->first < horizon_ : manifest.deletions != 0;
    if (has_visited_ && is_in_order && comes_too_late) {
      return corrupt(quote(manifest.path), " has ", sweeps_ ? "row ids" : "deletions",
                     " that the manifest list does not state");
    }
    for (const ManifestPart& part : manifest.parts) {
      TARN_TRY(Bucket * bucket, enter(part, {loaded->ordinal, &part - manifest.parts.data()}));
      if (!bucket->wanted) continue;
      if (bucket->parts.empty()) active_.push_back(bucket);
      bucket->parts.push_back({loaded, &part});
      if (sweeps_) continue;
      for (const auto* entries : {&part.deleted.with_ids, &part.deleted.without_ids}) {
        for (const ManifestEntry& entry : *entries)
          TARN_CHECK(note_deletion(*bucket, {loaded.get(), &part, &entry}));
      }
    }
    return manifest.size_in_bytes;
  }

  Result<Bucket*> enter(const ManifestPart& part, std::pair<std::uint64_t, std::size_t> mention) {
    const auto [place, is_new] = bucket_at_.try_emplace(part.id, buckets_.size());
    if (is_new) {
      TARN_TRY(auto wanted, scope_.rows_of(part.id));
      buckets_.push_back(
          {{part.id, buckets_.size(), part.total_buckets, std::move(wanted), mention}});
    }
    Bucket& bucket = buckets_[place->second];
    bucket.first_mention = std::min(bucket.first_mention, mention);
    bucket.steps.insert(bucket.steps.end(), part.steps.begin(), part.steps.end());
    bucket.additions += part.added.with_ids.size() + part.added.without_ids.size();
    bucket.rows.in_files += part.rows.in_files;
    bucket.rows.without_ids += part.rows.without_ids;
    return &bucket;
  }

  Status view(const Entry& entry, DataFileMeta& file) {
    return entry.owner->manifest->view_file(*entry.entry, reader_.context().limits, raw_, file);
  }

  Status note_deletion(Bucket& bucket, const Entry& entry) {
    TARN_CHECK(view(entry, probe_));
    ++bucket.deleted[identity_of(probe_)];
    return {};
  }

  /// The additions or the deletions that have an id in `ranges` or, without those, that have none.
  std::vector<Entry> gather(const Bucket& bucket, EntryList ManifestPart::* side,
                            const RangeList* ranges) const {
    std::vector<Entry> entries;
    for (const auto& [owner, part] : bucket.parts) {
      // A deletion counts whatever number of buckets it states.
      if (side == &ManifestPart::added && !scope_.wants_files(part->id, part->total_buckets))
        continue;
      const auto add = [&, loaded = owner.get(), from = part](const ManifestEntry& entry) {
        if (entry.rows.first < horizon_) entries.push_back({loaded, from, &entry});
      };
      if (ranges) (part->*side).for_each_within(*ranges, add);
      if (!ranges)
        std::for_each((part->*side).without_ids.begin(), (part->*side).without_ids.end(), add);
    }
    const auto in_order = [](const Entry& a, const Entry& b) { return a.order() < b.order(); };
    if (!std::is_sorted(entries.begin(), entries.end(), in_order)) {
      std::sort(entries.begin(), entries.end(), in_order);
    }
    return entries;
  }

  /// As `gather`, for the additions that no deletion cancels. `spent` gets the counts it lowered.
  Result<std::vector<Entry>> gather_live(Bucket& bucket, const RangeList* ranges,
                                         std::vector<std::uint64_t*>& spent) {
    std::vector<Entry> added = gather(bucket, &ManifestPart::added, ranges);
    if (sweeps_ && !added.empty()) {
      bucket.deleted.clear();
      for (const Entry& entry : gather(bucket, &ManifestPart::deleted, ranges)) {
        TARN_CHECK(note_deletion(bucket, entry));
      }
    }
    if (bucket.deleted.empty()) return added;
    std::vector<Entry> live;
    for (const Entry& entry : added) {
      TARN_CHECK(view(entry, probe_));
      const auto found = bucket.deleted.find(identity_of(probe_));
      if (found == bucket.deleted.end() || found->second == 0) {
        live.push_back(entry);
      } else {
        --found->second;
        if (!sweeps_) spent.push_back(&found->second);
      }
    }
    return live;
  }

  /// The live files with a wanted id, and all that overlap them.
  Result<std::vector<Entry>> gather_groups(Bucket& bucket) {
    RangeList ranges = ranges_within(*bucket.wanted, RowRange{bucket.settled_below, UINT64_MAX});
    while (true) {
      std::vector<std::uint64_t*> spent;
      TARN_TRY(std::vector<Entry> live, gather_live(bucket, &ranges, spent));
      if (grouping_ != Grouping::any_files) return live;
      RangeList reach;
      for (const Entry& entry : live) extend(reach, rows_of(entry));
      if (ranges_without(reach, ranges).empty()) return live;
      for (std::uint64_t* count : spent) ++*count;
      TARN_CHECK(load_skipped(reach));
      ranges.insert(ranges.end(), reach.begin(), reach.end());
      ranges = merged_ranges(std::move(ranges));
    }
  }

  Status load_skipped(const RangeList& ranges) {
    std::vector<ManifestUnit>& skipped = choice_.of_other_rows;
    const auto first = std::partition(
        skipped.begin(), skipped.end(),
        [&](const ManifestUnit& unit) { return overlapping(ranges, *unit.rows).empty(); });
    for (auto unit = first; unit != skipped.end(); ++unit) {
      TARN_CHECK(load({unit, skipped.end()}, /*is_in_order=*/false));
    }
    skipped.erase(first, skipped.end());
    return {};
  }

  Status settle(Bucket& bucket, const Visitor& visit) {
    TARN_TRY(const std::vector<Entry> live, gather_groups(bucket));
    std::uint64_t settled_below = horizon_;
    for (std::span<const Entry> rest(live); !rest.empty();) {
      const auto [rows, count] = first_group(rest, rows_of);
      if (rows.last >= horizon_) {
        settled_below = rows.first;
        break;
      }
      TARN_CHECK(visit_group(bucket, rest.first(count), visit));
      rest = rest.subspan(count);
    }
    if (horizon_ != UINT64_MAX) {
      bucket.settled_below = settled_below;
      bucket.kept.clear();
      std::erase_if(bucket.parts, [&](const Part& part) {
        return ends_below(part.entries->added, settled_below) &&
               ends_below(part.entries->deleted, settled_below);
      });
      return {};
    }
    std::vector<std::uint64_t*> spent;
    TARN_TRY(const std::vector<Entry> others, gather_live(bucket, nullptr, spent));
    for (const Entry& entry : others) TARN_CHECK(visit_group(bucket, {&entry, 1}, visit));
    bucket.parts.clear();
    return {};
  }

  static bool ends_below(const EntryList& list, std::uint64_t row) {
    return list.without_ids.empty() &&
           (list.with_ids.empty() || list.with_ids.back().rows.first + list.longest <= row);
  }

  Status visit_group(Bucket& bucket, std::span<const Entry> entries, const Visitor& visit) {
    group_size_ = entries.size();
    bucket.total_buckets = entries[0].part->total_buckets;
    place_ = {entries[0].owner->ordinal, entries[0].entry->position};
    if (files_.size() < group_size_) {
      TARN_CHECK(reader_.hold((group_size_ - files_.size()) * sizeof(DataFileMeta)));
      files_.resize(group_size_);
    }
    for (std::size_t i = 0; i < group_size_; ++i) TARN_CHECK(view(entries[i], files_[i]));
    return visit(bucket, std::span(files_).first(group_size_));
  }

  ManifestReader& reader_;
  const FileScope& scope_;
  Grouping grouping_;
  ManifestChoice choice_;
  bool started_ = false;
  bool sweeps_ = false;
  bool has_visited_ = false;
  std::size_t first_step_ = 0;  // units that must be read before any file is settled
  std::size_t next_ = 0;
  std::uint64_t horizon_ = 0;  // no unit still to come has a lower id
  std::deque<Bucket> buckets_;
  BucketMap<std::size_t> bucket_at_;
  std::vector<Bucket*> active_;  // those with parts
  RawEntry raw_;
  RowCopier copier_;

  DataFileMeta probe_;
  std::vector<DataFileMeta> files_;
  std::size_t group_size_ = 0;
  Place place_;
};

}  // namespace tarn::inline v1::detail
