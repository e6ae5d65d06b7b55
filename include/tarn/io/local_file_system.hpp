#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <dirent.h>

#include <tarn/io/file_sink.hpp>
#include <tarn/io/file_source.hpp>
#include <tarn/io/file_system.hpp>

namespace tarn::inline v1 {
namespace detail {

/// The `oss` of `oss://bucket/t` or of Hadoop's `oss:/t`. Empty for a plain path.
constexpr std::string_view scheme_of(std::string_view path) {
  const std::size_t slash = path.find('/');
  if (slash == std::string_view::npos || slash < 2 || path[slash - 1] != ':') return {};
  const std::string_view scheme = path.substr(0, slash - 1);
  const auto is_letter = [](char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; };
  const auto fits = [&](char c) {
    return is_letter(c) || is_digit(c) || c == '+' || c == '-' || c == '.';
  };
  return is_letter(scheme[0]) && std::all_of(scheme.begin(), scheme.end(), fits) ? scheme : "";
}

}  // namespace detail

/// The machine's own files. Paths may start with `file:`, as Java writes them. Any other scheme is
/// refused, and not taken for the name of a folder.
class LocalFileSystem final : public FileSystem {
 public:
  static std::string local_path(std::string_view path) {
    if (!detail::equal_ignoring_case(detail::scheme_of(path), "file")) return std::string(path);
    return std::string(path.substr(path.substr(5).starts_with("///") ? 7 : 5));
  }

  Result<AnySource> open(const std::string& path) override {
    TARN_TRY(const std::string local, checked(path));
    TARN_TRY(auto file, FileSource::open(local));
    return AnySource(std::move(file));
  }

  Result<std::unique_ptr<OutputFile>> create(const std::string& path, IfExists if_exists) override {
    TARN_TRY(const std::string local, checked(path));
    for (auto end = local.find('/', 1); end != std::string::npos; end = local.find('/', end + 1)) {
      const std::string folder = local.substr(0, end);
      // A failure that matters shows up below.
      if (::mkdir(folder.c_str(), 0777) == 0) TARN_CHECK(detail::sync_folder_of(folder));
    }
    TARN_TRY(auto file, FileSink::create(local, if_exists));
    return std::make_unique<FileSink>(std::move(file));
  }

  Status remove(const std::string& path) override {
    TARN_TRY(const std::string local, checked(path));
    if (::unlink(local.c_str()) == 0 || errno == ENOENT) return {};
    return detail::os_error("remove", path);
  }

  Result<std::vector<std::string>> list(const std::string& path) override {
    TARN_TRY(const std::string local, checked(path));
    std::vector<std::string> names;
    const auto close = [](DIR* open) { ::closedir(open); };
    const std::unique_ptr<DIR, decltype(close)> folder(::opendir(local.c_str()), close);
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

  /// Rehearses the creation under hidden names. A missing folder is left to `create`.
  Status check_can_create(const std::string& path) override {
    TARN_TRY(const std::string local, checked(path));
    TARN_TRY(const std::string from, detail::hidden_path_for(local));
    TARN_TRY(const std::string to, detail::hidden_path_for(local));
    if (const auto file = detail::Descriptor::open(from, O_WRONLY | O_CREAT | O_EXCL); !file) {
      if (file.error().code() == ErrorCode::not_found) return {};
      return detail::os_error("create", local, file.error().host_code());
    }
    const int number = detail::rename_if_absent(from.c_str(), to.c_str());
    ::unlink(from.c_str());
    ::unlink(to.c_str());
    return number == 0 ? Status() : detail::creation_error(local, number);
  }

 private:
  static Result<std::string> checked(std::string_view path) {
    TARN_CHECK(detail::check_path(path));
    const std::string_view scheme = detail::scheme_of(path);
    if (scheme.empty() || detail::equal_ignoring_case(scheme, "file")) return local_path(path);
    // The rest of a URL may hold a password.
    return detail::unsupported("the scheme ", quote(scheme), " is not that of a local file");
  }
};

}  // namespace tarn::inline v1
