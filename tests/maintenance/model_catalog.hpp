#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <tarn/catalog.hpp>
#include <tarn/table/commit.hpp>

#include "support/check.hpp"

namespace tarn::test {

/// A REST catalog without a network, whose one table `shop.t` is the folder `/t`. It answers as
/// Paimon's test server does, against which `tests/interop` runs the same client.
class ModelCatalog final : public HttpTransport {
 public:
  using Json = detail::Json;
  /// Gives the reply to a request. It calls `serve` if the request is to reach the server.
  using Network = std::function<Result<HttpReply>(const HttpRequest&)>;

  static constexpr int unreachable = 7;  ///< The host code of a request that was never sent.
  static constexpr std::string_view table_url = "http://rest/v1/p%2Fq/databases/shop/tables/t";

  explicit ModelCatalog(FileSystem& files) : files_(files) {}

  RestSettings settings() const {
    return {.url = "http://rest",
            .warehouse = "lake",
            .token = [this](bool) -> Result<std::string> { return token; },
            .max_retries = 2,
            .retry_wait = {}};
  }

  Result<Table> open(FileSystem& files, const RestSettings& with, std::string_view name = "t") {
    TARN_TRY(const auto catalog, RestCatalog::connect(*this, with));
    TARN_TRY(const auto found, catalog.find_table("shop", name));
    return found.open(files);
  }
  Table table() { return ok(open(files_, settings())); }

  Result<HttpReply> send(const HttpRequest& request, const Context& /*context*/) override {
    requests.push_back(request);
    return network ? network(request) : serve(request);
  }
  bool was_never_sent(const Error& error) const override {
    return error.host_code() == unreachable;
  }

  HttpReply serve(const HttpRequest& request) {
    const std::pair<std::string, std::string> wanted{"Authorization", "Bearer " + token};
    if (std::count(request.headers.begin(), request.headers.end(), wanted) != 1) return {401};
    if (request.url == "http://rest/v1/config?warehouse=lake") {
      return {200, R"({"defaults": {"prefix": "old", "header.X-Zone": "1"},
                       "overrides": {"prefix": "p/q"}})"};
    }
    if (!request.url.starts_with(table_url)) return missing("TABLE");
    std::string rest = request.url.substr(table_url.size());
    std::string branch;
    if (rest.starts_with("%24branch_")) {
      branch = rest.substr(10, rest.find('/') - 10);
      rest.erase(0, rest.find('/'));
    }
    const auto folder = Table::open(files_, "/t", {}, branch);
    if (!folder) return missing("TABLE");
    if (rest.empty()) return describe(*folder);
    const auto latest = pinned ? ok(folder->snapshot(*pinned)) : ok(folder->latest_snapshot());
    if (rest == "/commit") return commit(*folder, *latest, Json::parse(request.body.value()));
    if (rest != "/snapshot") return missing("TABLE");
    if (!latest) return missing("SNAPSHOT");
    return {200, R"({"snapshot": {"recordCount": 1, "snapshot": )" + to_json(*latest) + "}}"};
  }

  /// The bodies of the commits that were sent.
  std::vector<std::string> posts() const {
    std::vector<std::string> bodies;
    for (const HttpRequest& request : requests) {
      if (request.body) bodies.push_back(*request.body);
    }
    return bodies;
  }

  Network network;
  std::vector<HttpRequest> requests;
  std::string token = "s3cret-of-the-catalog";
  std::string table_id = "first";
  bool is_external = false;
  Options own_options;                 ///< Those that the folder's schema lacks.
  std::optional<std::int64_t> pinned;  ///< The latest snapshot, whatever the folder has.

 private:
  static HttpReply missing(const char* type) {
    return {404, Json{{"resourceType", type}, {"message", "no such thing"}}.dump()};
  }

  HttpReply describe(const Table& folder) const {
    const std::int64_t id = ok(folder.latest_schema())->id;
    const AnySource file = ok(files_.open(detail::folder_of(folder).schema_path(id)));
    Json schema = Json::parse(as_text(ok(read_extent(file, {0, file.size()}, {})).bytes));
    schema.erase("id");
    schema.erase("version");
    for (const auto& [key, value] : own_options.entries()) schema["options"][key] = value;
    const Json reply{{"id", table_id},
                     {"path", "/t"},
                     {"isExternal", is_external},
                     {"schemaId", id},
                     {"schema", schema}};
    return {200, reply.dump()};
  }

  HttpReply commit(const Table& folder, const Snapshot& latest, const Json& request) {
    if (request.at("tableId") != table_id) return missing("TABLE");
    const Snapshot next = ok(parse_snapshot(request.at("snapshot").dump()));
    const std::string path = detail::folder_of(folder).snapshot_path(next.id);
    const bool success =
        request.at("baseSnapshotUuid") == (latest.uuid ? Json(*latest.uuid) : Json()) &&
        detail::write_whole_file(files_, path, as_bytes(to_json(next)), IfExists::fail).ok();
    return {200, Json{{"success", success}}.dump()};
  }

  FileSystem& files_;
};

}  // namespace tarn::test
