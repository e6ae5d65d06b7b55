#include "curl_transport.hpp"

#include <cstddef>
#include <new>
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

class CurlTransport final : public tarn::HttpTransport {
 public:
  explicit CurlTransport(HttpSettings settings) : settings_(std::move(settings)) {}
  CurlTransport(const CurlTransport&) = delete;
  CurlTransport& operator=(const CurlTransport&) = delete;
  ~CurlTransport() override { curl_global_cleanup(); }

  /// Each request has a connection of its own, since libcurl would resend one on a connection that
  /// it had kept and then found closed.
  tarn::Result<tarn::HttpReply> send(const tarn::HttpRequest& request,
                                     const tarn::Context& context) override {
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
    for (const auto& [name, value] : request.headers) {
      curl_slist* list = curl_slist_append(headers.get(), (name + ": ").append(value).c_str());
      if (!list) return curl_error(CURLE_FAILED_INIT);
      if (!headers) headers.reset(list);
    }
    Download download{context};
    const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
    CURLcode code = curl ? CURLE_OK : CURLE_FAILED_INIT;
    const auto set = [&](CURLoption option, auto value) {
      if (code == CURLE_OK) code = curl_easy_setopt(curl.get(), option, value);
    };
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_HTTPHEADER, headers.get());
    set(CURLOPT_USERAGENT, "tarn");
    set(CURLOPT_TIMEOUT, static_cast<long>(settings_.timeout_seconds));
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_WRITEFUNCTION, receive);
    set(CURLOPT_WRITEDATA, &download);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, is_cancelled);
    set(CURLOPT_XFERINFODATA, &download);
    if (settings_.ca_file) set(CURLOPT_CAINFO, settings_.ca_file->c_str());
    if (request.body) set(CURLOPT_POSTFIELDS, request.body->c_str());
    if (code == CURLE_OK) code = curl_easy_perform(curl.get());
    long status = 0;
    if (code == CURLE_OK) code = curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
    if (code != CURLE_OK) return curl_error(code);
    return tarn::HttpReply{static_cast<int>(status), std::move(download.body)};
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

#else

tarn::Result<std::unique_ptr<tarn::HttpTransport>> open_curl(const HttpSettings& /*settings*/) {
  return tarn::Error(tarn::ErrorCode::unsupported, "--catalog needs a build with libcurl");
}

#endif

}  // namespace cli
