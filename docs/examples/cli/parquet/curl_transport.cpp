#include "curl_transport.hpp"

#include <cstddef>
#include <new>
#include <sstream>
#include <utility>

#ifdef TARN_HAS_CURL
#include <curl/curl.h>
#endif

namespace cli {

#ifdef TARN_HAS_CURL
namespace {

struct Download {
  const tarn::Context& context;
  std::string body{};
};

/// Taking fewer bytes than were offered ends the transfer.
std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t size, void* state) noexcept {
  auto& [context, body] = *static_cast<Download*>(state);
  if (body.size() + size > context.limits.max_metadata_bytes) return 0;
  try {
    body.append(bytes, size);
    return size;
  } catch (const std::bad_alloc&) {  // it must not unwind through C
    return 0;
  }
}

int is_cancelled(void* state, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
                 curl_off_t /*unused*/) {
  const auto* cancelled = static_cast<Download*>(state)->context.cancelled;
  return cancelled && *cancelled ? 1 : 0;
}

tarn::Error curl_error(CURLcode code) {
  using tarn::ErrorCode;
  if (code == CURLE_ABORTED_BY_CALLBACK) return {ErrorCode::cancelled, "interrupted", code};
  if (code == CURLE_WRITE_ERROR) return {ErrorCode::limit, "the reply is too large", code};
  if (code == CURLE_OPERATION_TIMEDOUT) {
    return {ErrorCode::io, "no reply came within --catalog-timeout", code};
  }
  return {ErrorCode::io, curl_easy_strerror(code), code};
}

/// One request, on a connection of its own: libcurl would resend a request on a connection that it
/// had kept and then found closed.
class CurlRequest {
 public:
  explicit CurlRequest(int timeout_seconds) {
    set(CURLOPT_USERAGENT, "tarn");
    set(CURLOPT_TIMEOUT, static_cast<long>(timeout_seconds));
    set(CURLOPT_NOSIGNAL, 1L);
  }

  /// The first failure is kept for `perform`.
  void set(CURLoption option, auto value) {
    if (code_ == CURLE_OK) code_ = curl_easy_setopt(curl_.get(), option, value);
  }

  void add_header(const std::string& name, const std::string& value) {
    curl_slist* list = curl_slist_append(headers_.get(), (name + ": " + value).c_str());
    if (!list) code_ = CURLE_FAILED_INIT;
    if (!headers_) headers_.reset(list);
  }

  tarn::Result<tarn::HttpReply> perform(const std::string& url, const tarn::Context& context) {
    Download download{context};
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_WRITEFUNCTION, receive);
    set(CURLOPT_WRITEDATA, &download);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, is_cancelled);
    set(CURLOPT_XFERINFODATA, &download);
    if (code_ == CURLE_OK) code_ = curl_easy_perform(curl_.get());
    long status = 0;
    if (code_ == CURLE_OK) code_ = curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    if (code_ != CURLE_OK) return curl_error(code_);
    return tarn::HttpReply{static_cast<int>(status), std::move(download.body)};
  }

 private:
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
  CURLcode code_ = curl_ ? CURLE_OK : CURLE_FAILED_INIT;
};

class CurlTransport final : public tarn::HttpTransport {
 public:
  explicit CurlTransport(HttpSettings settings) : settings_(std::move(settings)) {}
  CurlTransport(const CurlTransport&) = delete;
  CurlTransport& operator=(const CurlTransport&) = delete;
  ~CurlTransport() override { curl_global_cleanup(); }

  tarn::Result<tarn::HttpReply> send(const tarn::HttpRequest& request,
                                     const tarn::Context& context) override {
    CurlRequest curl(settings_.timeout_seconds);
    for (const auto& [name, value] : request.headers) curl.add_header(name, value);
    if (settings_.ca_file) curl.set(CURLOPT_CAINFO, settings_.ca_file->c_str());
    if (request.body) curl.set(CURLOPT_POSTFIELDS, request.body->c_str());
    return curl.perform(request.url, context);
  }

  bool was_never_sent(const tarn::Error& error) const override {
    const int code = error.host_code();
    return code == CURLE_FAILED_INIT || code == CURLE_COULDNT_RESOLVE_PROXY ||
           code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_CONNECT ||
           code == CURLE_SSL_CONNECT_ERROR || code == CURLE_PEER_FAILED_VERIFICATION;
  }

 private:
  HttpSettings settings_;
};

}  // namespace

tarn::Result<std::unique_ptr<tarn::HttpTransport>> open_curl(const HttpSettings& settings) {
  const CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (code != CURLE_OK) return curl_error(code);
  return std::make_unique<CurlTransport>(settings);
}

tarn::Result<int> delete_s3_object(std::string_view endpoint, const std::string& key,
                                   const S3Signer& signer, int timeout_seconds) {
  std::string url(endpoint.substr(0, endpoint.find_last_not_of('/') + 1));
  std::istringstream segments(key);
  for (std::string segment; std::getline(segments, segment, '/');) {
    // In a key these are only names, but libcurl resolves them in a URL that it signs.
    if (segment == "." || segment == "..")
      return tarn::Error(tarn::ErrorCode::unsupported, "the key has a segment of dots");
    const std::unique_ptr<char, void (*)(void*)> escaped(
        curl_easy_escape(nullptr, segment.c_str(), 0), curl_free);
    if (!escaped) return curl_error(CURLE_FAILED_INIT);
    url.append("/").append(escaped.get());
  }
  CurlRequest curl(timeout_seconds);
  curl.set(CURLOPT_CUSTOMREQUEST, "DELETE");
  curl.set(CURLOPT_PROXY, "");  // as the AWS SDK, which makes the other requests
  curl.set(CURLOPT_AWS_SIGV4, ("aws:amz:" + signer.region + ":s3").c_str());
  curl.set(CURLOPT_USERNAME, signer.key_id.c_str());
  curl.set(CURLOPT_PASSWORD, signer.secret.c_str());
  // S3 wants the SHA-256 of the empty body, which an older libcurl does not send.
  curl.add_header("x-amz-content-sha256",
                  "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  if (!signer.session_token.empty()) curl.add_header("x-amz-security-token", signer.session_token);
  TARN_TRY(const tarn::HttpReply reply, curl.perform(url, {}));
  return reply.status;
}

#else

tarn::Result<std::unique_ptr<tarn::HttpTransport>> open_curl(const HttpSettings& /*settings*/) {
  return tarn::Error(tarn::ErrorCode::unsupported, "--catalog needs a build with libcurl");
}

tarn::Result<int> delete_s3_object(std::string_view /*endpoint*/, const std::string& /*key*/,
                                   const S3Signer& /*signer*/, int /*timeout_seconds*/) {
  return tarn::Error(tarn::ErrorCode::unsupported, "this build has no libcurl");
}

#endif

}  // namespace cli
