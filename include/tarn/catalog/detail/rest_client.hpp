#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/catalog/detail/rest_replies.hpp>
#include <tarn/catalog/rest_settings.hpp>
#include <tarn/table/detail/retry.hpp>

// One call to a REST catalog: its token, what may be repeated, and the words for its failure.

namespace tarn::inline v1::detail {

/// Text as one segment of a URL's path, or one value of its query. Servers compare some segments
/// undecoded, so this spells them as Paimon's clients do: as in a form, with `+` for a space.
inline std::string percent_encoded(std::string_view text) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string out;
  for (const char c : text) {
    const bool is_letter = to_lower(c) >= 'a' && to_lower(c) <= 'z';
    if (is_letter || is_digit(c) || c == '-' || c == '_' || c == '.' || c == '*') {
      out += c;
    } else if (c == ' ') {
      out += '+';
    } else {
      const auto byte = static_cast<unsigned char>(c);
      out += {'%', digits[byte / 16U], digits[byte % 16U]};
    }
  }
  return out;
}

/// Without spaces around it or slashes after it. The error does not quote it, since it may hold a
/// password.
inline Result<std::string> catalog_url(std::string_view url) {
  url = trim(url);
  while (url.ends_with('/')) url.remove_suffix(1);
  const std::size_t colon = url.find("://");
  const std::string_view scheme = url.substr(0, colon);
  const auto is_plain = [](char c) {
    return c > ' ' && c <= '~' && c != '@' && c != '?' && c != '#';
  };
  if (colon != std::string_view::npos && url[colon + 3] != '/' &&
      (equal_ignoring_case(scheme, "http") || equal_ignoring_case(scheme, "https")) &&
      std::all_of(url.begin(), url.end(), is_plain)) {
    return std::string(url);
  }
  return invalid("a catalog's URL must be http://HOST[:PORT][/PATH], or the same with https");
}

/// How a call ended. No error that comes of it holds the token, whatever the server sent.
class RestAnswer {
 public:
  RestAnswer(Result<HttpReply> reply, bool was_sent, std::string token, const Limits& limits)
      : reply_(std::move(reply)), was_sent_(was_sent), token_(std::move(token)), limits_(limits) {}

  /// 0 if no reply came.
  int status() const { return reply_ ? reply_->status : 0; }
  bool is_success() const { return status() / 100 == 2; }
  bool was_sent() const { return was_sent_; }

  /// Whether the same request may fare better soon.
  bool is_passing() const {
    if (!reply_) return reply_.error().code() == ErrorCode::io;
    return status() == 408 || status() == 429 || (status() / 100 == 5 && status() != 501);
  }

  /// Whether the request certainly had no effect. A gateway may report throttling or a time-out
  /// after the server has acted, so those do not count.
  bool is_refusal() const {
    return !was_sent_ || (!is_passing() && (status() / 100 == 4 || status() == 501));
  }

  bool is_missing(std::string_view resource_type) const {
    return status() == 404 &&
           parse_fault_reply(reply_->body, limits_).resource_type == resource_type;
  }

  template <class T>
  Result<T> read(Result<T> (*parse)(std::string_view, const Limits&)) const {
    if (!is_success()) return failure();
    Result<T> value = parse(reply_->body, limits_);
    if (value.ok()) return value;
    // A message shortens what it quotes, which could leave a part of the token to show.
    const Result<T> masked = parse(mask(reply_->body), limits_);
    return mask(masked.ok() ? value.error() : masked.error());
  }

  /// A status becomes the host code.
  Error failure() const {
    if (!reply_) return mask(reply_.error());
    const std::string words = mask(parse_fault_reply(reply_->body, limits_).message);
    const ErrorCode code = status() == 404   ? ErrorCode::not_found
                           : status() == 501 ? ErrorCode::unsupported
                                             : ErrorCode::io;
    return {code,
            concat(meaning(), " (HTTP ", status(), ")", words.empty() ? "" : ": " + quote(words)),
            status()};
  }

 private:
  const char* meaning() const {
    if (status() == 401) {
      return token_.empty() ? "the catalog wants a token" : "the token is wrong or has expired";
    }
    if (status() == 403) return "the token does not permit this";
    if (status() == 404) return "not found";
    if (status() == 429) return "the catalog is throttling requests";
    if (status() == 501) return "the catalog does not offer this";
    if (status() / 100 == 3) return "the catalog redirects, so give its own URL";
    return is_passing() ? "the catalog failed" : "the catalog refused";
  }

  std::string mask(std::string_view text) const {
    std::string out;
    for (std::size_t at = 0; !token_.empty() && (at = text.find(token_)) != text.npos;) {
      out.append(text.substr(0, at)).append("<token>");
      text.remove_prefix(at + token_.size());
    }
    return out.append(text);
  }
  Error mask(const Error& error) const {
    return {error.code(), mask(error.message()), error.host_code()};
  }

  Result<HttpReply> reply_;
  bool was_sent_;
  std::string token_;
  Limits limits_;
};

/// Immutable once connected.
class RestClient {
 public:
  static Result<RestClient> connect(HttpTransport& transport, RestSettings settings,
                                    const Context& context) {
    TARN_TRY(settings.url, catalog_url(settings.url));
    RestClient client(transport, std::move(settings));
    const std::string& warehouse = client.settings_.warehouse;
    const std::string query = warehouse.empty() ? "" : "?warehouse=" + percent_encoded(warehouse);
    const std::string subject = concat("the catalog ", quote(client.settings_.url),
                                       warehouse.empty() ? "" : ", warehouse " + quote(warehouse));
    TARN_TRY(client.config_,
             client.call("config" + query, {}, context).read(parse_config_reply).within(subject));
    return client;
  }

  /// `path` is below `/v1/PREFIX/`. With a body it is a POST, which is repeated only if it was
  /// never sent.
  RestAnswer call(const std::string& path, std::optional<std::string> body,
                  const Context& context) const {
    const std::string prefix = config_.prefix.empty() ? "" : percent_encoded(config_.prefix) + "/";
    HttpRequest request{concat(settings_.url, "/v1/", prefix, path), config_.headers,
                        std::move(body)};
    if (request.body) request.headers.emplace_back("Content-Type", "application/json");
    for (RetryBudget retries(settings_.max_retries, settings_.retry_wait);;) {
      RestAnswer answer = send_with_token(request, context);
      const bool may_repeat = answer.is_passing() && (!request.body || !answer.was_sent());
      if (!may_repeat || !retries.spend()) return answer;
      if (Status waited = retries.wait(context); !waited) return unsent(std::move(waited).error());
    }
  }

 private:
  RestClient(HttpTransport& transport, RestSettings settings)
      : transport_(&transport), settings_(std::move(settings)) {}

  static RestAnswer unsent(Error error) { return {std::move(error), false, "", {}}; }

  /// A token that was read from a file often ends in a line break.
  Result<std::string> token(bool was_refused) const {
    if (!settings_.token) return std::string();
    TARN_TRY(const std::string given, settings_.token(was_refused));
    const std::string_view text = trim(given);
    if (std::all_of(text.begin(), text.end(), [](char c) { return c > ' ' && c <= '~'; })) {
      return std::string(text);
    }
    return invalid("the token holds a space, a line break or a character outside ASCII; ",
                   "give it alone, without the word Bearer");
  }

  RestAnswer send_with_token(const HttpRequest& request, const Context& context) const {
    const Result<std::string> first = token(/*was_refused=*/false);
    if (!first) return unsent(first.error());
    RestAnswer answer = send(request, *first, context);
    if (answer.status() != 401) return answer;
    const Result<std::string> renewed = token(/*was_refused=*/true);
    if (!renewed) return unsent(renewed.error());
    return *renewed == *first ? answer : send(request, *renewed, context);
  }

  RestAnswer send(HttpRequest request, const std::string& bearer, const Context& context) const {
    if (Status going = check_cancelled(context); !going) return unsent(std::move(going).error());
    if (!bearer.empty()) request.headers.emplace_back("Authorization", "Bearer " + bearer);
    Result<HttpReply> reply = transport_->send(request, context);
    const bool was_sent = reply || !transport_->was_never_sent(reply.error());
    return {std::move(reply), was_sent, bearer, context.limits};
  }

  HttpTransport* transport_;
  RestSettings settings_;
  CatalogConfig config_;
};

}  // namespace tarn::inline v1::detail
