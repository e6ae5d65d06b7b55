#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/core/context.hpp>

namespace tarn::inline v1 {

struct HttpRequest {
  std::string url;
  /// Names and values. One holds the token, so do not log them.
  std::vector<std::pair<std::string, std::string>> headers{};
  std::optional<std::string> body{};  ///< Present: a POST. Absent: a GET.
};

struct HttpReply {
  int status = 0;
  std::string body{};
};

/// A host's HTTP client. Many threads may call it at once.
class HttpTransport {
 public:
  virtual ~HttpTransport() = default;
  /// Sends the request once, and follows no redirect: tarn decides what is safe to repeat. Any
  /// status is a reply, and an error means that none came. The time-out is the host's. It should
  /// give up on a body beyond `max_metadata_bytes`, and when the context is cancelled.
  virtual Result<HttpReply> send(const HttpRequest& request, const Context& context) = 0;
  /// Whether an error from `send` proves that the server got nothing, as a refused connection does.
  virtual bool was_never_sent(const Error& /*error*/) const { return false; }
};

}  // namespace tarn::inline v1
