#include "storage.hpp"

#include <cstdlib>
#include <string_view>
#include <utility>

#include "arrow_bridge.hpp"
#include "host.hpp"
#include "manifest_formats.hpp"

namespace cli {
namespace {

/// A request to an object store takes as long as reading on for some hundreds of kilobytes.
constexpr tarn::ReadPolicy s3_reads{.gap = 256 << 10, .window = 4 << 20};
/// For folders too, which may be on a network or a cold disk.
constexpr std::uint32_t default_in_flight = 32;

/// What lies between `://` and the next `/`.
std::string_view authority_of(std::string_view url) {
  url.remove_prefix(url.find("://") + 3);
  return url.substr(0, url.find('/'));
}

/// The endpoint of the command line, or else of AWS's variables. Errors do not quote it, since it
/// may hold a password.
tarn::Result<S3Settings> with_endpoint(S3Settings settings) {
  for (const char* variable : {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}) {
    const char* value = std::getenv(variable);
    if (!settings.endpoint && value && *value != '\0') settings.endpoint = value;
  }
  if (!settings.endpoint) return settings;
  const std::string& url = *settings.endpoint;
  if ((!url.starts_with("http://") && !url.starts_with("https://")) || authority_of(url).empty() ||
      url.find('@') != std::string::npos) {
    return usage_error(
        "--s3-endpoint or AWS_ENDPOINT_URL must be http://HOST[:PORT] or https://HOST[:PORT]");
  }
  return settings;
}

tarn::Result<tarn::ReadPolicy> read_policy(const StorageArguments& arguments, bool is_on_s3) {
  tarn::ReadPolicy reads = is_on_s3 ? s3_reads : tarn::ReadPolicy();
  reads.in_flight = arguments.in_flight.value_or(default_in_flight);
  if (arguments.gap) {
    TARN_TRY(reads.gap, parse_size("--gap", *arguments.gap));
  }
  if (arguments.window) {
    TARN_TRY(reads.window, parse_size("--window", *arguments.window));
    if (reads.window == 0U) return usage_error("--window must be at least 1 byte");
  }
  return reads;
}

}  // namespace

void add_storage_options(CLI::App& command, StorageArguments& arguments) {
  command
      .add_option("table", arguments.table,
                  "The table's folder, s3://BUCKET/PATH, or DB.TABLE with --catalog")
      ->required();
  add_catalog_options(command, arguments.catalog);
  const auto add = [&](const char* name, auto& variable, const char* description) {
    return command.add_option(name, variable, description)->group("Storage");
  };
  add("--s3-endpoint", arguments.s3.endpoint, "The URL of a store other than AWS");
  add("--s3-timeout", arguments.s3.timeout_seconds, "Seconds of silence before asking again")
      ->check(CLI::Range(1, 3600))
      ->capture_default_str();
  add("--in-flight", arguments.in_flight, "Requests at a time: 32 unless given")
      ->check(CLI::Range(1, 1024));
  add("--gap", arguments.gap, "Reads at most this far apart become one request: 256kb for S3");
  add("--window", arguments.window, "The largest request: 4mb for S3");
  add("--max-manifest-bytes", arguments.max_manifest_bytes,
      "What a table's manifests may take in memory: 1gb unless given");
}

tarn::Result<std::unique_ptr<Storage>> Storage::for_table(const StorageArguments& arguments) {
  auto out = std::make_unique<Storage>();
  const std::string& location = out->location_ = arguments.table;
  if (arguments.catalog.url) {
    TARN_TRY(out->catalog_, CatalogEntry::find(arguments.table, arguments.catalog));
    out->location_ = out->catalog_->table.location();
  }
  // A secret key may hold a slash, but no bucket's name has a colon.
  if (is_s3_path(location) && (authority_of(location).empty() ||
                               authority_of(location).find_first_of(":@") != std::string::npos)) {
    return usage_error("a table on S3 is s3://BUCKET/PATH, and its keys go in AWS's variables");
  }
  tarn::Context& context = out->context_ = host_context();
  context.files = out.get();
  context.manifest_formats = &arrow_manifest_formats();
  context.counters = &out->counters_;
  TARN_TRY(context.reads, read_policy(arguments, is_s3_path(location)));
  if (arguments.max_manifest_bytes) {
    TARN_TRY(context.limits.max_manifest_bytes,
             parse_size("--max-manifest-bytes", *arguments.max_manifest_bytes));
  }

  const auto in_flight = static_cast<int>(context.reads.in_flight.value_or(1));
  out->s3_settings_ = arguments.s3;
  out->s3_settings_.connections = in_flight;
  if (in_flight == 1) return out;
  // The thread that asks makes requests too.
  out->executor_ = [&pool = out->pool_.emplace(static_cast<std::size_t>(in_flight) - 1)](
                       std::function<void()> job) { pool.run(std::move(job)); };
  context.reads.executor = &out->executor_;
  return out;
}

tarn::Result<tarn::Table> Storage::open_table(const tarn::Options& overrides,
                                              const tarn::Context& context) {
  if (!catalog_) return blaming(overrides, tarn::open_branch(*this, location_, overrides, context));
  TARN_TRY(const tarn::Table table, catalog_->table.open(*this, context));
  return blaming(overrides, tarn::open_branch(table, overrides));
}

tarn::Result<tarn::SnapshotView> Storage::open_view(const tarn::Options& overrides,
                                                    const tarn::Context& context) {
  if (!catalog_) {
    return blaming(overrides, tarn::SnapshotView::open(*this, location_, overrides, context));
  }
  TARN_TRY(const tarn::Table table, catalog_->table.open(*this, context));
  return blaming(overrides, tarn::SnapshotView::open(table, overrides, context));
}

tarn::Result<tarn::FileSystem*> Storage::store_of(const std::string& path) {
  if (is_s3_path(path)) {
    const std::lock_guard lock(s3_mutex_);
    if (!s3_) {
      TARN_TRY(const S3Settings settings, with_endpoint(s3_settings_));
      TARN_TRY(s3_, open_s3(settings));
    }
    return s3_.get();
  }
  const std::size_t colon = path.find("://");
  if (colon == std::string::npos || colon > path.find('/') || path.starts_with("file:")) {
    return &local_;
  }
  return tarn::Error(tarn::ErrorCode::unsupported,
                     "the scheme " + tarn::quote(path.substr(0, colon)) +
                         " is not supported; this program reads local files and s3://");
}

tarn::Result<tarn::AnySource> Storage::open(const std::string& path) { return open_file({path}); }

tarn::Result<tarn::AnySource> Storage::open_file(const tarn::FileRef& file) {
  TARN_TRY(tarn::FileSystem* const store, store_of(file.path));
  return store->open_file(file);
}

tarn::Result<std::unique_ptr<tarn::OutputFile>> Storage::create(const std::string& path,
                                                                tarn::IfExists if_exists) {
  TARN_TRY(tarn::FileSystem* const store, store_of(path));
  return store->create(path, if_exists);
}

tarn::Status Storage::remove(const std::string& path) {
  TARN_TRY(tarn::FileSystem* const store, store_of(path));
  return store->remove(path);
}

tarn::Result<std::vector<std::string>> Storage::list(const std::string& path) {
  TARN_TRY(tarn::FileSystem* const store, store_of(path));
  return store->list(path);
}

tarn::Status Storage::check_can_create(const std::string& path) {
  TARN_TRY(tarn::FileSystem* const store, store_of(path));
  return store->check_can_create(path);
}

}  // namespace cli
