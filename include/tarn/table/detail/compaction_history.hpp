#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/table/detail/column_source.hpp>
#include <tarn/table/detail/manifest_reader.hpp>
#include <tarn/table/detail/view_state.hpp>

// A compacted file has the highest sequence number of the files that it replaced, whichever columns
// and rows those held. The commit that added it also deleted them, so for as long as that snapshot
// is retained, it says exactly what they were.

namespace tarn::inline v1::detail {

/// A file that a compaction wrote.
struct CompactedFile {
  std::string name;
  RowRange rows;
  std::int64_t max_sequence;
  std::int64_t added_by;  ///< This snapshot, or an earlier one.
};

struct CompactionInputs {
  std::int64_t snapshot_id = 0;
  /// By their first ids. Only their names, rows, columns and sequence numbers are filled in.
  std::vector<DataFileMeta> files{};
};

/// Looks back from a view's snapshot, and reads each earlier one at most once.
class CompactionHistory {
 public:
  /// The view has a snapshot.
  CompactionHistory(const ViewState& view, Fetcher& fetcher)
      : view_(view), fetcher_(fetcher), oldest_read_(view.snapshot->id + 1) {}

  /// Nothing unless a retained compaction made `file` from files that have all of its rows and its
  /// sequence number. That rules out one that gave rows new ids or new values on the way.
  Result<std::optional<CompactionInputs>> inputs_of(const BucketId& bucket,
                                                    const CompactedFile& file) {
    for (std::int64_t id = file.added_by; id > std::max<std::int64_t>(file.max_sequence, 0); --id) {
      while (id < oldest_read_ && !is_exhausted_) TARN_CHECK(read_further(file.max_sequence));
      if (id < oldest_read_) break;
      const auto delta = deltas_.find(id);
      if (delta == deltas_.end()) continue;
      CompactionInputs inputs{id};
      TARN_TRY(const auto added, as_evidence(search(delta->second, bucket, file, inputs.files)));
      if (!added) break;
      if (!*added) continue;
      if (accounts_for(inputs.files, file)) return inputs;
      break;
    }
    return std::nullopt;
  }

 private:
  static constexpr std::int64_t batch = 32;
  /// These two bound how much of the history one query reads.
  static constexpr std::int64_t most_snapshots = 1024;
  static constexpr std::uint64_t most_held = 32 << 20;

  /// History that has expired, or cannot be understood, proves nothing and is no error.
  template <class T>
  static Result<std::optional<T>> as_evidence(Result<T> result) {
    if (result.ok()) return std::optional<T>(*std::move(result));
    const ErrorCode code = result.error().code();
    if (code == ErrorCode::io || code == ErrorCode::cancelled) return std::move(result).error();
    return std::nullopt;
  }

  /// Adds the delta lists of the next few compactions, all of them after the snapshot `floor`.
  Status read_further(std::int64_t floor) {
    const Snapshot& present = *view_.snapshot;
    if (oldest_read_ > present.id) {
      oldest_read_ = present.id;
      if (present.commit_kind != "COMPACT") return {};
      const auto delta = std::span(view_.manifests).subspan(view_.base_manifests);
      deltas_[present.id].assign(delta.begin(), delta.end());
      return {};
    }
    const TableFolder& folder = view_.folder();
    const Context& context = fetcher_.context();
    const std::int64_t newest = oldest_read_ - 1;
    std::vector<WholeFile> files;
    for (std::int64_t id = newest; id > std::max(floor, newest - batch); --id) {
      files.push_back({{folder.snapshot_path(id)}, text_size_limit(context)});
    }
    TARN_TRY(auto texts, fetcher_.read_whole(files));
    files.clear();
    std::vector<std::int64_t> ids;
    for (Result<Buffer>& text : texts) {
      TARN_TRY(const auto snapshot, as_evidence(folder.parse_snapshot(
                                        std::move(text), oldest_read_ - 1, context.limits)));
      is_exhausted_ = !snapshot || present.id - snapshot->id >= most_snapshots;
      if (is_exhausted_) break;
      oldest_read_ = snapshot->id;
      if (snapshot->commit_kind != "COMPACT") continue;
      files.push_back(folder.manifest_lists(*snapshot, context).back());
      ids.push_back(snapshot->id);
    }
    TARN_TRY(auto lists, fetcher_.read_whole(files));
    for (std::size_t i = 0; i < ids.size(); ++i) {
      TARN_TRY(auto list, as_evidence(folder.parse_records(std::move(lists[i]), files[i].file.path,
                                                           manifest_meta_from_avro, context)));
      if (list) deltas_[ids[i]] = *std::move(list);
    }
    return {};
  }

  /// Whether the commit added `file`. `deleted` gets what it deleted of the same rows.
  Result<bool> search(const std::vector<ManifestMeta>& delta, const BucketId& bucket,
                      const CompactedFile& file, std::vector<DataFileMeta>& deleted) {
    bool added = false;
    for (const ManifestMeta& meta : delta) {
      if (!overlap(meta.rows.value_or(every_row_id), file.rows)) continue;
      TARN_TRY(const auto manifest, load(meta));
      for (const ManifestPart& part : manifest->parts) {
        if (part.id != bucket) continue;
        std::vector<DataFileMeta> additions;
        TARN_CHECK(collect(*manifest, part.added, file.rows, additions));
        TARN_CHECK(collect(*manifest, part.deleted, file.rows, deleted));
        added = added || std::any_of(additions.begin(), additions.end(), [&](const auto& one) {
                  return one.file_name == file.name && row_range_of(one) == file.rows;
                });
      }
    }
    std::sort(deleted.begin(), deleted.end(),
              [](const auto& a, const auto& b) { return a.first_row_id < b.first_row_id; });
    return added;
  }

  Result<std::shared_ptr<const DecodedManifest>> load(const ManifestMeta& meta) {
    if (const auto known = manifests_.find(meta.file_name); known != manifests_.end()) {
      return known->second;
    }
    if (held_ > most_held) {
      manifests_.clear();
      held_ = 0;
    }
    const ManifestUnit whole{0};
    TARN_TRY(auto decoded, ManifestReader(view_.folder(), {&meta, 1}, fetcher_).load({&whole, 1}));
    held_ += decoded->size_in_bytes;
    return manifests_[meta.file_name] = std::move(decoded);
  }

  Status collect(const DecodedManifest& manifest, const EntryList& list, RowRange rows,
                 std::vector<DataFileMeta>& out) {
    std::vector<const ManifestEntry*> entries;
    list.for_each_within({rows}, [&](const ManifestEntry& entry) { entries.push_back(&entry); });
    DataFileMeta file;
    for (const ManifestEntry* entry : entries) {
      TARN_CHECK(manifest.view_file(*entry, fetcher_.context().limits, raw_, file));
      out.push_back({.file_name = file.file_name,
                     .row_count = file.row_count,
                     .min_sequence_number = file.min_sequence_number,
                     .max_sequence_number = file.max_sequence_number,
                     .schema_id = file.schema_id,
                     .file_source = file.file_source,
                     .first_row_id = file.first_row_id,
                     .write_cols = file.write_cols,
                     .write_cols_sequences = file.write_cols_sequences});
    }
    return {};
  }

  static bool accounts_for(const std::vector<DataFileMeta>& inputs, const CompactedFile& file) {
    RangeList rows;
    std::int64_t max_sequence = INT64_MIN;
    for (const DataFileMeta& input : inputs) {
      extend(rows, row_range_of(input));
      max_sequence = std::max(max_sequence, input.max_sequence_number);
    }
    return max_sequence >= file.max_sequence && ranges_without({file.rows}, rows).empty();
  }

  const ViewState& view_;
  Fetcher& fetcher_;
  std::int64_t oldest_read_;
  bool is_exhausted_ = false;
  std::map<std::int64_t, std::vector<ManifestMeta>> deltas_;  // of the compactions, by id
  std::map<std::string, std::shared_ptr<const DecodedManifest>> manifests_;
  std::uint64_t held_ = 0;
  RawEntry raw_;
};

}  // namespace tarn::inline v1::detail
