#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <tarn/catalog/http_transport.hpp>

namespace cli {

struct HttpSettings {
  int timeout_seconds = 30;              ///< For one whole request.
  std::optional<std::string> ca_file{};  ///< Certificates to trust in place of the system's.
};

/// HTTP through libcurl. Call it before starting threads.
tarn::Result<std::unique_ptr<tarn::HttpTransport>> open_curl(const HttpSettings& settings);

/// What AWS's Signature Version 4 takes.
struct S3Signer {
  std::string region;
  std::string key_id;
  std::string secret;
  std::string session_token;  ///< It may be empty.
};

/// Sends one DELETE for `BUCKET/KEY` to an S3 store, and returns the HTTP status. A build without
/// libcurl gives `ErrorCode::unsupported`.
tarn::Result<int> delete_s3_object(std::string_view endpoint, const std::string& key,
                                   const S3Signer& signer, int timeout_seconds);

}  // namespace cli
