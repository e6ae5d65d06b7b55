#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include <tarn/core/bytes.hpp>

#include "support/check.hpp"

namespace tarn::test {

inline std::string golden(std::string_view path) { return TARN_GOLDENS "/" + std::string(path); }

/// Sorted, and with hidden files.
inline std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    names.push_back(entry.path().filename().string());
  }
  std::sort(names.begin(), names.end());
  return names;
}

inline ByteVector read_file(const std::string& path) {
  ByteVector bytes(std::filesystem::file_size(path));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  return bytes;
}

inline std::string read_text(const std::string& path) {
  return std::string(as_text(read_file(path)));
}

inline void write_file(const std::string& path, Bytes bytes) {
  std::ofstream(path, std::ios::binary) << as_text(bytes);
}

/// Hexadecimal digits, with any spaces.
inline ByteVector hex(std::string digits) {
  std::erase(digits, ' ');
  return ok(from_hex(digits));
}

/// A new folder that is removed with its contents.
class TempFolder {
 public:
  TempFolder() : path_((std::filesystem::temp_directory_path() / "tarn-XXXXXX").string()) {
    if (!::mkdtemp(path_.data())) throw std::runtime_error("cannot create " + path_);
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

}  // namespace tarn::test
