#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/catalog/http_transport.hpp>
#include <tarn/table/snapshot.hpp>
#include <tarn/table/table_schema.hpp>

// The JSON of Paimon's REST protocol. Replies are untrusted, and members that tarn has no use for
// are ignored.

namespace tarn::inline v1::detail {

inline constexpr std::string_view rest_reply = "the catalog's reply";

struct CatalogConfig {
  std::string prefix{};  ///< The segment after `/v1/` in every other call. It may be empty.
  std::vector<std::pair<std::string, std::string>> headers{};  ///< To send with those calls.
};

/// A header that could end its line would let a reply forge the rest of a request.
inline bool is_plain_header(std::string_view name, std::string_view value) {
  const auto in_value = [](char c) { return c >= ' ' && c <= '~'; };
  const auto in_name = [&](char c) { return in_value(c) && c != ' ' && c != ':'; };
  return !name.empty() && std::all_of(name.begin(), name.end(), in_name) &&
         std::all_of(value.begin(), value.end(), in_value);
}

/// {"defaults": {KEY: VALUE}, "overrides": {KEY: VALUE}}
inline Result<CatalogConfig> parse_config_reply(std::string_view text, const Limits& limits) {
  TARN_TRY(const Json json, parse_json(text, rest_reply, limits));
  const JsonObject reply(json, rest_reply);
  if (!json.is_object()) return reply.lacks("defaults", "an object");
  Options options;
  for (const char* key : {"defaults", "overrides"}) {
    const Json* entries = reply.find(key);
    if (!entries) continue;
    if (!entries->is_object()) return reply.lacks(key, "an object");
    for (auto entry = entries->begin(); entry != entries->end(); ++entry) {
      if (!entry->is_null()) options.set(entry.key(), json_as_text(*entry));
    }
  }
  CatalogConfig config{std::string(options.find("prefix").value_or(""))};
  for (const auto& [key, value] : options.entries()) {
    constexpr std::string_view marker = "header.";
    if (!key.starts_with(marker)) continue;
    const std::string name = key.substr(marker.size());
    if (!is_plain_header(name, value)) return reply.lacks(key, "a valid header");
    if (!equal_ignoring_case(name, "Authorization")) config.headers.emplace_back(name, value);
  }
  return config;
}

struct TableReply {
  std::string id{};  ///< It changes if the table is dropped and made again.
  std::string path{};
  bool is_external = false;
  TableSchema schema{};
};

/// {"id", "path", "isExternal", "schemaId", "schema": a schema's file without its id and version}
inline Result<TableReply> parse_table_reply(std::string_view text, const Limits& limits) {
  TARN_TRY(const Json json, parse_json(text, rest_reply, limits));
  const JsonObject reply(json, rest_reply);
  TableReply table;
  TARN_TRY(table.id, reply.text("id"));
  TARN_TRY(table.path, reply.text("path"));
  if (table.path.empty()) return reply.lacks("path", "a location");
  if (const Json* external = reply.find("isExternal")) {
    if (!external->is_boolean()) return reply.lacks("isExternal", "true or false");
    table.is_external = external->get<bool>();
  }
  const Json* given = reply.find("schema");
  if (!given || !given->is_object()) return reply.lacks("schema", "an object");
  Json schema = *given;
  TARN_TRY(schema["id"], reply.integer("schemaId", 0));
  schema["version"] = 3;
  TARN_TRY(table.schema, parse_table_schema(dump_json(schema), limits).within(rest_reply));
  return table;
}

/// {"snapshot": {"snapshot": a snapshot's file, and totals}}. A table that was never written may
/// have a null for the outer one.
inline Result<std::optional<Snapshot>> parse_snapshot_reply(std::string_view text,
                                                            const Limits& limits) {
  TARN_TRY(const Json json, parse_json(text, rest_reply, limits));
  const JsonObject reply(json, rest_reply);
  if (!json.contains("snapshot")) return reply.lacks("snapshot", "a value");
  const Json* outer = reply.find("snapshot");
  if (!outer) return std::nullopt;
  TARN_TRY(const Json* inner, JsonObject(*outer, rest_reply).member("snapshot"));
  TARN_TRY(Snapshot snapshot, parse_snapshot(dump_json(*inner), limits).within(rest_reply));
  return snapshot;
}

/// An index commit changes no partition's statistics.
inline std::string commit_request(const std::string& table_id, const Snapshot& base,
                                  const Snapshot& next) {
  return dump_json({{"tableId", table_id},
                    {"baseSnapshotUuid", base.uuid ? Json(*base.uuid) : Json()},
                    {"snapshot", Json::parse(to_json(next), nullptr, /*allow_exceptions=*/false)},
                    {"statistics", Json::array()}});
}

/// {"success": true or false}
inline Result<bool> parse_commit_reply(std::string_view text, const Limits& limits) {
  TARN_TRY(const Json json, parse_json(text, rest_reply, limits));
  const JsonObject reply(json, rest_reply);
  const Json* success = reply.find("success");
  if (!success || !success->is_boolean()) return reply.lacks("success", "true or false");
  return success->get<bool>();
}

struct FaultReply {
  std::string resource_type{};  ///< What is missing: `DATABASE`, `TABLE` or `SNAPSHOT`.
  std::string message{};
};

/// {"resourceType", "message"}. Any other body, such as a proxy's page, gives neither.
inline FaultReply parse_fault_reply(std::string_view text, const Limits& limits) {
  const Result<Json> json = parse_json(text, rest_reply, limits);
  if (!json) return {};
  const auto text_of = [&](std::string_view key) {
    Result<std::string> value = JsonObject(*json, rest_reply).text(key);
    return value ? *std::move(value) : std::string();
  };
  return {text_of("resourceType"), text_of("message")};
}

}  // namespace tarn::inline v1::detail
