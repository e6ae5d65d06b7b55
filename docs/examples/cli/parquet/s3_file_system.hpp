#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <tarn/table.hpp>

namespace cli {

struct S3Settings {
  /// The URL of a store other than AWS.
  std::optional<std::string> endpoint{};
  int timeout_seconds = 10;
  int connections = 1;
};

/// Hadoop's `s3a:` counts, since Java may have written it into a split or an external path.
inline bool is_s3_path(std::string_view path) {
  return path.starts_with("s3://") || path.starts_with("s3a://");
}

/// Sets the defaults that the AWS SDK takes only from the environment. Call it before any thread
/// starts.
void set_s3_defaults();

/// Reads and writes `s3://BUCKET/KEY`, with keys and a region from wherever the AWS SDK finds them.
/// It makes no request yet. A process may call this once, because the SDK ends with the result.
tarn::Result<std::unique_ptr<tarn::FileSystem>> open_s3(const S3Settings& settings);

}  // namespace cli
