#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <dirent.h>

#include <tarn/io/file_sink.hpp>
#include <tarn/io/file_source.hpp>
#include <tarn/io/file_system.hpp>

namespace tarn::inline v1 {

/// The machine's own files. Paths may start with `file:`, as Java writes them.
class LocalFileSystem final : public FileSystem {
 public:
  static std::string local_path(std::string_view path) {
    if (path.starts_with("file:///")) return std::string(path.substr(7));
    return std::string(path.starts_with("file:/") ? path.substr(5) : path);
  }

  Result<AnySource> open(const std::string& path) override {
    TARN_TRY(auto file, FileSource::open(local_path(path)));
    return AnySource(std::move(file));
  }

  Result<std::unique_ptr<OutputFile>> create(const std::string& path, IfExists if_exists) override {
    TARN_CHECK(detail::check_path(path));
    const std::string local = local_path(path);
    for (auto end = local.find('/', 1); end != std::string::npos; end = local.find('/', end + 1)) {
      const std::string folder = local.substr(0, end);
      // A failure that matters shows up below.
      if (::mkdir(folder.c_str(), 0777) == 0) TARN_CHECK(detail::sync_folder_of(folder));
    }
    TARN_TRY(auto file, FileSink::create(local, if_exists));
    return std::make_unique<FileSink>(std::move(file));
  }

  Status remove(const std::string& path) override {
    TARN_CHECK(detail::check_path(path));
    if (::unlink(local_path(path).c_str()) == 0 || errno == ENOENT) return {};
    return detail::os_error("remove", path);
  }

  Result<std::vector<std::string>> list(const std::string& path) override {
    TARN_CHECK(detail::check_path(path));
    std::vector<std::string> names;
    const auto close = [](DIR* open) { ::closedir(open); };
    const std::unique_ptr<DIR, decltype(close)> folder(::opendir(local_path(path).c_str()), close);
    if (!folder && errno == ENOENT) return names;
    if (!folder) return detail::os_error("list", path);
    while (true) {
      errno = 0;
      const dirent* entry = ::readdir(folder.get());
      if (!entry && errno != 0) return detail::os_error("list", path);
      if (!entry) return names;
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
  }

  bool has_atomic_create() const override { return true; }
};

}  // namespace tarn::inline v1
