#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tarn/core/text.hpp>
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
  /// After a `commit` that failed: false if the file certainly did not appear, and never will.
  virtual bool may_have_appeared() const { return true; }
};

static_assert(Sink<OutputFile>);

/// A file, and its size if a table's metadata gives that.
struct FileRef {
  std::string path;
  std::optional<std::uint64_t> size{};
};

/// One request of a batch.
struct FileRead {
  const FileRef* file;
  std::optional<Extent> extent{};  ///< Absent: the whole file, whose size may not be known.
};

/// A host's storage. Paths use `/`. Many threads may call it at once. One that only reads needs
/// just `open` and, to open tables, `list`.
class FileSystem {
 public:
  virtual ~FileSystem() = default;
  /// A missing file gives `ErrorCode::not_found`.
  virtual Result<AnySource> open(const std::string& path) = 0;
  /// Creates the folders above `path` too.
  virtual Result<std::unique_ptr<OutputFile>> create(const std::string& path,
                                                     IfExists /*if_exists*/) {
    return detail::unsupported("cannot create ", quote(path), ": the file system only reads");
  }
  /// Removing a missing file succeeds.
  virtual Status remove(const std::string& path) {
    return detail::unsupported("cannot remove ", quote(path), ": the file system only reads");
  }
  /// The bare names in a folder, in any order. A missing folder has none.
  virtual Result<std::vector<std::string>> list(const std::string& path) {
    return detail::unsupported("cannot list ", quote(path), ": the file system only opens files");
  }
  /// Whether, of several racing commits to one path under `IfExists::fail`, exactly one succeeds.
  virtual bool has_atomic_create() const { return false; }
  /// An error if creating `path` under `IfExists::fail` is bound to fail, as in a folder that may
  /// not be written. tarn asks before it builds what such a file would publish. It leaves no file.
  virtual Status check_can_create(const std::string& /*path*/) { return {}; }

  /// What tarn calls to open a file. Given its size, an object store need make no request, and may
  /// leave it to the first read to find that the file is missing.
  virtual Result<AnySource> open_file(const FileRef& file) { return open(file.path); }

  /// Serves a batch of at most `ReadPolicy::in_flight` reads the host's own way, with one result
  /// for each, in order. Returning nothing leaves it to tarn, which opens the files and reads them,
  /// on the context's executor if it has one.
  virtual std::optional<std::vector<Result<Buffer>>> read_files(std::span<const FileRead> /*reads*/,
                                                                const Context& /*context*/) {
    return std::nullopt;
  }
};

}  // namespace tarn::inline v1
