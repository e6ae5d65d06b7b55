#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/table/detail/partition_path.hpp>
#include <tarn/table/detail/view_state.hpp>

namespace tarn::inline v1::detail {

/// Where a bucket's files and deletion vectors lie. Writers that spell a partition differently each
/// make a folder for it, so one bucket's files may be in several. Nothing is listed where all
/// writers agree. Otherwise the folder above shows which spellings exist, and only if more than one
/// does are those listed in turn.
class BucketFolder {
 public:
  static Result<BucketFolder> of(const ViewState& view, const BucketId& id, Fetcher& fetcher) {
    const TableSchema& schema = *view.schema.schema;
    BucketFolder folder(view, id);
    TARN_TRY(const auto layout, PartitionLayout::of(view.table.location(), schema));
    TARN_TRY(const auto names, folder_names(layout, id.partition));
    folder.path = layout.root;
    for (const FolderName& name : names) {
      folder.path += "/" + name.usual();
      folder.is_certain_ = folder.is_certain_ && name.is_certain();
    }
    folder.path += "/" + bucket_name(id.bucket);

    TARN_TRY(folder.holds_indexes_, schema.options.boolean("index-file-in-data-file-dir", false));
    const auto found = view.indexes->deletions.find(id);
    if (found != view.indexes->deletions.end()) folder.deletions = &found->second;
    if (folder.deletions && folder.holds_indexes_) TARN_CHECK(folder.place_deletion_files(fetcher));
    return folder;
  }

  /// Gives those of `files` that lie outside `path` an external path, which Java's reader follows
  /// too. Returns the bytes that this adds to them.
  Result<std::uint64_t> place(std::span<DataFileMeta> files, Fetcher& fetcher) {
    std::uint64_t added = 0;
    for (DataFileMeta& file : files) {
      if (is_certain_ || file.external_path) continue;
      TARN_TRY(const std::string* folder, folder_of_file(file.file_name, fetcher));
      if (*folder == path) continue;
      file.external_path = file.path(*folder);
      added += file.external_path->size();
    }
    return added;
  }

  /// Where a file lies that the index manifest lists for this bucket.
  Result<std::string> index_path(const IndexEntry& file, Fetcher& fetcher) {
    if (!holds_indexes_ || file.external_path) return view_->table.index_path(file);
    TARN_TRY(const std::string* folder, folder_of_file(file.file_name, fetcher));
    return *folder + "/" + file.file_name;
  }

  DeletionFile locate(IndexList::Vector listed) const {
    const auto& [file, vector] = listed;
    const auto here = index_paths_.find(file);
    return {here != index_paths_.end() ? here->second : view_->table.index_path(*file),
            vector->offset, vector->length, vector->cardinality};
  }

  std::string path;  ///< As Java spells it.
  const IndexList::Vectors* deletions = nullptr;

 private:
  BucketFolder(const ViewState& view, BucketId id) : view_(&view), id_(std::move(id)) {}

  Status place_deletion_files(Fetcher& fetcher) {
    for (const auto& [data_file, listed] : *deletions) {
      const IndexEntry* file = listed.file;
      if (index_paths_.contains(file)) continue;
      TARN_TRY(std::string found, index_path(*file, fetcher));
      index_paths_.emplace(file, std::move(found));
    }
    return {};
  }

  /// A file that is nowhere is said to be in `path`: only a host that reads it need fail.
  Result<const std::string*> folder_of_file(const std::string& name, Fetcher& fetcher) {
    if (is_certain_) return &path;
    if (!candidates_) {
      TARN_TRY(candidates_, find_candidates(fetcher));
    }
    std::vector<std::string>& folders = *candidates_;
    if (folders.size() == 1) return folders.data();
    for (std::string& folder : folders) {
      TARN_TRY(const auto names, view_->listings.names_in(folder, fetcher));
      if (!std::binary_search(names.begin(), names.end(), name)) continue;
      folder.swap(folders[0]);  // the next file is likely to be there too
      return folders.data();
    }
    return &path;
  }

  Result<std::vector<std::string>> find_candidates(Fetcher& fetcher) const {
    TARN_TRY(const auto layout,
             PartitionLayout::of(view_->table.location(), *view_->schema.schema));
    TARN_TRY(const auto names, folder_names(layout, id_.partition));
    std::vector<std::string> folders{layout.root};
    for (const FolderName& name : names) {
      for (const std::string& parent : std::exchange(folders, {})) {
        if (name.is_certain()) {
          folders.push_back(concat(parent, "/", name.usual()));
          continue;
        }
        TARN_TRY(const auto listed, view_->listings.names_in(parent, fetcher));
        for (const std::string& child : name.among(listed))
          folders.push_back(concat(parent, "/", child));
      }
    }
    for (std::string& folder : folders) folder += "/" + bucket_name(id_.bucket);
    return folders;
  }

  const ViewState* view_;
  BucketId id_;
  bool is_certain_ = true;
  bool holds_indexes_ = false;
  std::optional<std::vector<std::string>> candidates_;
  std::map<const IndexEntry*, std::string> index_paths_;  // of deletion files beside the data
};

}  // namespace tarn::inline v1::detail
