#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <tarn/io/sink.hpp>
#include <tarn/io/source.hpp>

namespace tarn::inline v1 {

enum class IfExists : std::uint8_t { fail, replace };

/// A file being written. It appears at its path, whole, only through `commit`. Destroying it sooner
/// discards what was written and leaves any earlier file at that path alone.
class OutputFile {
 public:
  virtual ~OutputFile() = default;
  virtual Status write(Bytes bytes) = 0;
  virtual Status flush() = 0;
  /// Makes the file durable and visible. With `IfExists::fail`, a file that is there by now gives
  /// `ErrorCode::conflict`.
  virtual Status commit() = 0;
};

static_assert(Sink<OutputFile>);

/// A host's storage. Paths use `/`. Many threads may call it at once.
class FileSystem {
 public:
  virtual ~FileSystem() = default;
  /// A missing file gives `ErrorCode::not_found`.
  virtual Result<AnySource> open(const std::string& path) = 0;
  /// Creates the folders above `path` too.
  virtual Result<std::unique_ptr<OutputFile>> create(const std::string& path,
                                                     IfExists if_exists) = 0;
  /// Removing a missing file succeeds.
  virtual Status remove(const std::string& path) = 0;
  /// The bare names in a folder, in any order. A missing folder has none.
  virtual Result<std::vector<std::string>> list(const std::string& path) = 0;
  /// Whether, of several racing commits to one path under `IfExists::fail`, exactly one succeeds.
  virtual bool has_atomic_create() const { return false; }
};

}  // namespace tarn::inline v1
