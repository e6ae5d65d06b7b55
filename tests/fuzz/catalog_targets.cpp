// The replies of a REST catalog.

#include <cstdlib>

#include <tarn/catalog/detail/rest_client.hpp>

#include "fuzz/target.hpp"
#include "support/files.hpp"

namespace tarn::test::fuzz {
namespace {

/// The line is the HTTP status. The body is read as the reply to each call.
void run_catalog_reply(const Input& input, Probe& probe) {
  const std::string token = "~token~";
  const auto status = static_cast<int>(std::strtol(input.line(0).c_str(), nullptr, 10) % 1000);
  const detail::RestAnswer answer(HttpReply{status, std::string(as_text(input.body))}, true, token,
                                  probe.context.limits);
  const auto read = [&](const char* call, auto parse) {
    auto value = probe.ask(call, answer.read(parse));
    require(value.ok() || value.error().message().find(token) == std::string::npos,
            "no message shows the token");
    require(!value.ok() || (answer.is_success() && !answer.is_refusal() && !answer.is_missing("")),
            "only a success has a value");
    return value;
  };
  if (const auto config = read("config", detail::parse_config_reply)) {
    for (const auto& [name, value] : config->headers) {
      require((name + value).find_first_of("\r\n") == std::string::npos, "a header is one line");
    }
  }
  static_cast<void>(read("table", detail::parse_table_reply));
  static_cast<void>(read("commit", detail::parse_commit_reply));
  if (const auto latest = read("snapshot", detail::parse_snapshot_reply); latest && *latest) {
    const auto again = parse_snapshot(to_json(**latest));
    require(again && *again == **latest, "a snapshot can be sent as it came");
  }
}

std::vector<Input> catalog_reply_seeds() {
  const std::string table = golden("table/history-2.1.1/table");
  const std::pair<const char*, std::string> replies[] = {
      {"200", R"({"defaults": {"prefix": "p", "header.X-Zone": "1"}, "overrides": {"a": null}})"},
      {"200",
       R"({"id": "1", "path": "s3://lake/t", "isExternal": false, "schemaId": 0, "schema": )" +
           read_text(table + "/schema/schema-0") + "}"},
      {"200", R"({"snapshot": {"snapshot": )" +
                  read_text(table + "/snapshot/snapshot-" + read_text(table + "/snapshot/LATEST")) +
                  "}}"},
      {"200", R"({"success": true})"},
      {"404", R"({"resourceType": "SNAPSHOT", "message": "none for ~token~", "code": 404})"}};
  std::vector<Input> seeds;
  for (const auto& [status, body] : replies) {
    const Bytes bytes = as_bytes(body);
    seeds.push_back({{status}, {bytes.begin(), bytes.end()}});
  }
  return seeds;
}

}  // namespace

std::vector<Target> catalog_targets() {
  return {{"catalog-reply", run_catalog_reply, catalog_reply_seeds}};
}

}  // namespace tarn::test::fuzz
