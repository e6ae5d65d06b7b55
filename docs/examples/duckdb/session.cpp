#include "session.hpp"

#include <cstdint>
#include <memory>
#include <string_view>

#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/storage/object_cache.hpp>
#include <duckdb/transaction/meta_transaction.hpp>

namespace tarn_duckdb {
namespace {

constexpr const char* pushdown_setting = "tarn_pushdown";
constexpr const char* cache_setting = "tarn_cache_size";
constexpr std::size_t most_kept_views = 64;

struct CacheEntry final : duckdb::ObjectCacheEntry {
  explicit CacheEntry(std::uint64_t budget) : cache(std::make_shared<tarn::BlockCache>(budget)) {}

  static std::string ObjectType() { return "tarn_cache"; }
  std::string GetObjectType() override { return ObjectType(); }
  /// It keeps to its own budget, so DuckDB need never evict it.
  duckdb::optional_idx GetEstimatedCacheMemory() const override { return {}; }

  std::shared_ptr<tarn::BlockCache> cache;
};

std::shared_ptr<tarn::BlockCache> cache_of_database(ClientContext& context) {
  Value size;
  context.TryGetCurrentSetting(cache_setting, size);
  const std::uint64_t budget = unwrap(tarn::parse_memory_size(size.ToString()));
  auto& objects = duckdb::ObjectCache::GetObjectCache(context);
  auto entry = objects.Get<CacheEntry>(CacheEntry::ObjectType());
  if (!entry || entry->cache->budget() != budget) {
    entry = duckdb::make_shared_ptr<CacheEntry>(budget);
    objects.Put(CacheEntry::ObjectType(), entry);
  }
  return budget == 0 ? nullptr : entry->cache;
}

/// A number counts milliseconds since 1970. Anything else is read in the connection's time zone.
std::int64_t millis_of(ClientContext& context, const Value& time) {
  if (time.type().IsIntegral()) return time.GetValue<std::int64_t>();
  const auto instant = time.CastAs(context, LogicalType::TIMESTAMP_TZ);
  return duckdb::TimestampTZValue::Get(instant).value / 1000;
}

tarn::Options overrides_of(ClientContext& context, const duckdb::named_argument_map_t& arguments) {
  tarn::Options overrides;
  const auto set = [&](const std::string& key, const std::string& value) {
    if (overrides.find(key).value_or(value) != value)
      throw duckdb::BinderException("tarn: two arguments set %s", tarn::quote(key));
    overrides.set(key, value);
  };
  for (const auto& [name, value] : arguments) {
    // To Paimon a blank option is an unset one, which would give the latest rows.
    if (value.IsNull() || value.ToString().find_first_not_of(" \t") == std::string::npos)
      throw duckdb::BinderException("tarn: %s needs a value", name.GetIdentifierName());
    if (name == "snapshot") set("scan.snapshot-id", value.ToString());
    if (name == "tag") set("scan.tag-name", value.ToString());
    if (name == "branch") set("branch", value.ToString());
    if (name == "as_of") set("scan.timestamp-millis", std::to_string(millis_of(context, value)));
    if (name != "options") continue;
    for (const Value& entry : duckdb::MapValue::GetChildren(value)) {
      const auto& parts = duckdb::StructValue::GetChildren(entry);
      if (parts[1].IsNull())
        throw duckdb::BinderException("tarn: %s needs a value", tarn::quote(parts[0].ToString()));
      set(parts[0].ToString(), parts[1].ToString());
    }
  }
  return overrides;
}

}  // namespace

Host OpenTable::host() const { return session->host_for(location); }

void Session::add_settings(duckdb::DBConfig& config) {
  config.AddExtensionOption(pushdown_setting,
                            "Whether tarn_scan gives tarn its filters, limits and aggregates",
                            LogicalType::BOOLEAN, Value::BOOLEAN(true));
  const auto check_size = [](ClientContext&, duckdb::SetScope, Value& size) {
    unwrap(tarn::parse_memory_size(size.ToString()).within(cache_setting));
  };
  config.AddExtensionOption(cache_setting, "The memory for Paimon's indexes and manifests",
                            LogicalType::VARCHAR, Value("256 mb"), check_size,
                            duckdb::SetScope::GLOBAL);
}

duckdb::FunctionSignature Session::table_arguments() {
  duckdb::FunctionSignature signature;
  signature.AddPositionalOnly("table", LogicalType::VARCHAR);
  signature.WithTypedKwargs("state", [](duckdb::TypedKwargs& named) {
    named.Add("snapshot", LogicalType::BIGINT)
        .Add("tag", LogicalType::VARCHAR)
        .Add("as_of", LogicalType::ANY)
        .Add("branch", LogicalType::VARCHAR)
        .Add("options", LogicalType::MAP(LogicalType::VARCHAR, LogicalType::VARCHAR));
  });
  return signature;
}

OpenTable Session::open(ClientContext& context, const duckdb::TableFunctionBindInput& arguments) {
  if (arguments.inputs[0].IsNull()) throw duckdb::BinderException("tarn: the table is NULL");
  OpenTable table{context.registered_state->GetOrCreate<Session>("tarn", context),
                  duckdb::StringValue::Get(arguments.inputs[0])};
  table.view =
      table.session->view_of(table.location, overrides_of(context, arguments.named_parameters));
  return table;
}

Session::Session(ClientContext& context) : context_(context), storage_(context) {
  duckdb::ExtensionLoader catalog(*context.db, "tarn");
  parquet_ = catalog.GetTableFunction("read_single_parquet_file").functions.functions.at(0);
}

bool Session::pushes_down() const {
  Value setting;
  context_.TryGetCurrentSetting(pushdown_setting, setting);
  return setting.IsNull() || setting.GetValue<bool>();
}

Host Session::host_for(const std::string& location) {
  return {&storage_, cache_of_database(context_), duckdb::FileSystem::IsRemoteFile(location)};
}

View::Shared Session::view_of(const std::string& location, const tarn::Options& overrides) {
  const auto now = duckdb::MetaTransaction::Get(context_).global_transaction_id;
  const std::pair key(location, overrides.entries());
  if (const auto found = views_.find(key); found != views_.end()) {
    Kept& kept = found->second;
    if (kept.transaction != now) kept = {unwrap(kept.view->refreshed(host_for(location))), now};
    return kept.view;
  }
  if (views_.size() >= most_kept_views)
    std::erase_if(views_, [&](const auto& entry) { return entry.second.transaction != now; });
  View::Shared view = unwrap(View::open(location, overrides, host_for(location)));
  views_[key] = {view, now};
  return view;
}

}  // namespace tarn_duckdb
