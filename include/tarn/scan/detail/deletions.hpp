#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/io/detail/cached_source.hpp>
#include <tarn/meta/deletion_vector.hpp>
#include <tarn/scan/detail/file_groups.hpp>

namespace tarn::inline v1::detail {

/// Calls `visit(group, deleted_positions)` for each group that has rows left and a deletion vector.
/// The vectors of one file share reads, and the files share batches.
Status read_deletions(std::span<ScanGroup> groups, Fetcher& fetcher, const auto& visit) {
  std::map<std::string_view, std::size_t> place_of;
  std::vector<std::vector<ScanGroup*>> by_file;
  for (ScanGroup& group : groups) {
    if (!group.deletions || group.rows.empty()) continue;
    const auto [place, is_new] = place_of.try_emplace(group.deletions->path, by_file.size());
    (is_new ? by_file.emplace_back() : by_file[place->second]).push_back(&group);
  }
  return fetcher.run(by_file.size(), [&](std::size_t f) -> Status {
    const std::vector<ScanGroup*>& members = by_file[f];
    const std::string& path = members[0]->deletions->path;
    std::vector<DeletionFile> wanted;
    for (const ScanGroup* group : members) wanted.push_back(*group->deletions);
    TARN_TRY(const CachedSource file,
             CachedSource::open({path, members[0]->deletion_file_size}, fetcher));
    TARN_TRY(auto vectors,
             read_deletion_vectors(file, wanted, fetcher.context()).within(quote(path)));
    count(fetcher.context(), &Counters::files_opened);
    for (std::size_t i = 0; i < members.size(); ++i) {
      const std::uint64_t row_count = members[i]->rows.row_count();
      if (!vectors[i].empty() && vectors[i].max() >= row_count) {
        return corrupt(quote(path), " deletes row ", vectors[i].max(), " of a file with ",
                       row_count);
      }
      visit(*members[i], std::move(vectors[i]));
    }
    return {};
  });
}

}  // namespace tarn::inline v1::detail
