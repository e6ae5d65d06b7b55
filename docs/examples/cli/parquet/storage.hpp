#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include <tarn/table.hpp>

#include "catalog.hpp"
#include "s3_file_system.hpp"
#include "threads.hpp"

namespace cli {

/// Where a table is, and how to read it.
struct StorageArguments {
  std::string table;  ///< A folder, a URL or a name. Only `Storage` should have to tell which.
  CatalogArguments catalog;
  S3Settings s3;
  std::optional<std::uint32_t> in_flight;
  std::optional<std::string> gap;
  std::optional<std::string> window;
  std::optional<std::string> max_manifest_bytes;
};

/// Adds the argument TABLE and the options that go with it.
void add_storage_options(CLI::App& command, StorageArguments& arguments);

/// A command's table, its files, and the threads that read them. Each path goes to the disk or to
/// S3 by its scheme, since a table on one may have external files on the other.
class Storage final : public tarn::FileSystem {
 public:
  static tarn::Result<std::unique_ptr<Storage>> for_table(const StorageArguments& arguments);

  /// The table at the branch that its options choose. If a catalog has it, commits go through that.
  /// It must not outlive this, and `context` should be made from this one's.
  tarn::Result<tarn::Table> open_table(const tarn::Options& overrides,
                                       const tarn::Context& context);
  /// The same, at the snapshot that its options choose, in the fewest round trips.
  tarn::Result<tarn::SnapshotView> open_view(const tarn::Options& overrides,
                                             const tarn::Context& context);

  /// Its `files` is this. It must not outlive this.
  const tarn::Context& context() const { return context_; }
  /// Totals of all that was read under `context`.
  const tarn::Counters& counters() const { return counters_; }

  tarn::Result<tarn::AnySource> open(const std::string& path) override;
  tarn::Result<tarn::AnySource> open_file(const tarn::FileRef& file) override;
  tarn::Result<std::unique_ptr<tarn::OutputFile>> create(const std::string& path,
                                                         tarn::IfExists if_exists) override;
  tarn::Status remove(const std::string& path) override;
  tarn::Result<std::vector<std::string>> list(const std::string& path) override;
  bool has_atomic_create() const override { return !is_s3_path(location_); }
  tarn::Status check_can_create(const std::string& path) override;

 private:
  tarn::Result<tarn::FileSystem*> store_of(const std::string& path);

  std::optional<CatalogEntry> catalog_;
  std::string location_;
  tarn::LocalFileSystem local_;
  S3Settings s3_settings_;
  std::mutex s3_mutex_;
  std::unique_ptr<tarn::FileSystem> s3_;  // opened by the first path that needs it
  tarn::Counters counters_;
  tarn::Executor executor_;
  tarn::Context context_;
  std::optional<Threads> pool_;  // last, so that its jobs end first
};

}  // namespace cli
