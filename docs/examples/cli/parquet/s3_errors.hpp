#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/status.h>

#include <tarn/table.hpp>

// Arrow gives a failed S3 request only as text, such as
//   AWS Error SLOW_DOWN during GetObject operation: <the store's own words>
// The store's words are never passed on, because they may quote the request's credentials.

namespace cli {

enum class Remedy : std::uint8_t {
  none,
  retry,
  check_and_retry,  ///< A missing or truncated object can look like this too.
};

struct S3Cause {
  std::vector<std::string_view> signs;  ///< Any of them, in Arrow's text.
  tarn::ErrorCode code;
  Remedy remedy;
  const char* explanation;
};

/// Null if Arrow's text does not tell.
inline const S3Cause* s3_cause(const arrow::Status& status) {
  using tarn::ErrorCode;
  static const std::vector<S3Cause> causes{
      {{"Path does not exist", "Error NO_SUCH_KEY", "Error RESOURCE_NOT_FOUND"},
       ErrorCode::not_found,
       Remedy::none,
       "no such object"},
      {{"Error NO_SUCH_BUCKET"}, ErrorCode::not_found, Remedy::none, "no such bucket"},
      {{"Error ACCESS_DENIED", "Error INVALID_ACCESS_KEY_ID", "Error SIGNATURE_DOES_NOT_MATCH",
        "HTTP status 401", "HTTP status 403", "ExpiredToken", "InvalidToken"},
       ErrorCode::io,
       Remedy::none,
       "access refused: check the AWS keys and what they may do"},
      {{"HTTP status 301", "AuthorizationHeaderMalformed"},
       ErrorCode::io,
       Remedy::none,
       "the bucket is in another region: set AWS_REGION"},
      {{"Error SLOW_DOWN", "Error THROTTLING", "Error SERVICE_UNAVAILABLE", "HTTP status 429",
        "HTTP status 503"},
       ErrorCode::io,
       Remedy::retry,
       "the store is throttling requests: try a lower --in-flight"},
      {{"Error INTERNAL_FAILURE", "Error REQUEST_TIMEOUT", "HTTP status 5"},
       ErrorCode::io,
       Remedy::check_and_retry,
       "the store failed"},
      // An error's body is received into the read's own buffer, which may be too small for it.
      {{"curlCode: 23"},
       ErrorCode::io,
       Remedy::check_and_retry,
       "the store sent an error, or too many bytes"},
      {{"Error NETWORK_CONNECTION"},
       ErrorCode::io,
       Remedy::retry,
       "the connection failed or was dropped"},
      {{"short response"},
       ErrorCode::io,
       Remedy::check_and_retry,
       "the store sent fewer bytes than were asked for"}};
  for (const S3Cause& cause : causes) {
    for (const std::string_view sign : cause.signs) {
      if (status.message().find(sign) != std::string::npos) return &cause;
    }
  }
  return nullptr;
}

inline tarn::Error s3_error(const arrow::Status& status) {
  const std::string& text = status.message();
  std::string detail;
  if (const std::size_t start = text.find("AWS Error "); start != std::string::npos) {
    // What follows a network error comes from libcurl, not from the store.
    const bool is_local = text.find("AWS Error NETWORK_CONNECTION") == start;
    detail = text.substr(start, is_local ? text.npos : text.find(" operation:", start) - start);
  }
  const S3Cause* cause = s3_cause(status);
  if (!cause) return {tarn::ErrorCode::io, detail.empty() ? text : detail};
  return {cause->code, cause->explanation + (detail.empty() ? "" : " (" + detail + ")")};
}

}  // namespace cli
