#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/scan/detail/file_groups.hpp>
#include <tarn/scan/planned_split.hpp>
#include <tarn/table/detail/bucket_folder.hpp>

namespace tarn::inline v1::detail {

/// Gives a group the deletion vector that its table lists for it, if there is one.
inline Status find_deletions(ScanGroup& group, const BucketFolder& folder, bool data_evolution) {
  if (!folder.deletions) return {};
  TARN_TRY(const DataFileMeta* anchor, anchor_of(group, data_evolution));
  if (const auto found = folder.deletions->find(anchor->file_name);
      found != folder.deletions->end()) {
    group.deletions = folder.locate(found->second);
    group.deletion_file_size = file_ref({}, found->second.file->file_size).size;
  }
  return {};
}

/// Packs one bucket's groups into splits of about the target size. Packing after pruning keeps a
/// selective query from making many nearly empty splits.
class SplitPacker {
 public:
  struct Sizes {
    static Result<Sizes> of(const Options& options) {
      TARN_TRY(const std::uint64_t target,
               options.memory_size("source.split.target-size", 128 << 20));
      TARN_TRY(const std::uint64_t open_cost,
               options.memory_size("source.split.open-file-cost", 4 << 20));
      return Sizes{target, open_cost};
    }

    std::uint64_t target = 0;
    std::uint64_t open_cost = 0;
  };

  /// `empty` has all that the bucket's splits share. Those that are full go to `out`.
  SplitPacker(Split empty, const BucketFolder& folder, Sizes sizes, std::deque<PlannedSplit>& out)
      : empty_(std::move(empty)), folder_(folder), sizes_(sizes), out_(out) {
    empty_.raw_convertible = true;
    if (folder.deletions) empty_.deletion_files.emplace();
  }

  /// Starts a group, whose files are then added in reading order.
  void begin_group(const ScanGroup& group, UInt128 bytes) {
    const UInt128 weight = std::max<UInt128>({bytes, sizes_.open_cost, 1});
    if (open_ && size_ + weight > sizes_.target) flush();
    if (!open_) open_.emplace(PlannedSplit{empty_});
    // A file's metadata is large, so a bucket that has several gets room for whole splits.
    if (++groups_ > 2 && open_->plan.groups.size() == open_->plan.groups.capacity()) {
      const auto room = static_cast<std::size_t>(std::min<UInt128>(sizes_.target / weight, 32));
      open_->split.data_files.reserve(room);
      open_->plan.files.reserve(room);
      open_->plan.groups.reserve(room);
    }
    size_ += weight;
    join_group(group);
  }

  /// Starts a group that must share a split with the last one, whose `bytes` included its own.
  void join_group(const ScanGroup& group) {
    open_->plan.groups.push_back({{}, group.rows, group.first_row_id});
    if (group.files.size() > 1) open_->split.raw_convertible = false;
  }

  template <class File>
  void add_file(File&& file, FilePlan plan) {
    Split& split = open_->split;
    if (folder_.deletions) {
      const auto found = folder_.deletions->find(file.file_name);
      split.deletion_files->emplace_back();
      if (found != folder_.deletions->end())
        split.deletion_files->back() = folder_.locate(found->second);
    }
    if (file.write_cols_sequences) split.encoding.version = 9;
    open_->plan.groups.back().files.push_back(split.data_files.size());
    open_->plan.files.push_back(std::move(plan));
    split.data_files.push_back(std::forward<File>(file));
  }

  void flush() {
    if (open_) out_.push_back(*std::move(open_));
    open_.reset();
    size_ = 0;
  }

 private:
  Split empty_;
  const BucketFolder& folder_;
  Sizes sizes_;
  std::deque<PlannedSplit>& out_;
  std::optional<PlannedSplit> open_;
  UInt128 size_ = 0;
  std::size_t groups_ = 0;
};

}  // namespace tarn::inline v1::detail
