#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/io/detail/fetcher.hpp>

namespace tarn::inline v1::detail {

/// The folders that a view's queries have listed. Files are written before the snapshot that names
/// them, so one listing serves for as long as the view does. Many threads may use it.
class FolderListings {
 public:
  /// Sorted, and valid while this lasts. Storage that cannot list gives none.
  Result<std::span<const std::string>> names_in(const std::string& folder, Fetcher& fetcher) {
    using Names = std::span<const std::string>;
    {
      const std::lock_guard lock(mutex_);
      if (const auto found = names_.find(folder); found != names_.end())
        return Names(found->second);
    }
    auto names = fetcher.list(folder);
    if (!names && names.error().code() == ErrorCode::unsupported) return Names();
    if (!names) return std::move(names).error();
    std::sort(names->begin(), names->end());
    const std::lock_guard lock(mutex_);
    return Names(names_.try_emplace(folder, *std::move(names)).first->second);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::vector<std::string>> names_;
};

}  // namespace tarn::inline v1::detail
