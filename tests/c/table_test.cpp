// Whole tables from a C++17 host. Run from the folder above goldens/.

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <tarn/c/table.h>

#include "support/c_handle.hpp"

namespace {

using nlohmann::json;
using tarn::test::failure;
using tarn::test::Handle;
using Context = Handle<tarn_context, tarn_context_free>;
using Table = Handle<tarn_table, tarn_table_free>;
using Planner = Handle<tarn_planner, tarn_planner_free>;
using Split = Handle<tarn_split, tarn_split_free>;
using Group = Handle<tarn_group, tarn_group_free>;

const std::string history = "goldens/table/history-2.1.1/table";

void ok(tarn_error* error) {
  if (const auto owned = failure(error)) throw std::runtime_error(tarn_error_message(error));
}

testing::AssertionResult fails(tarn_error* error, tarn_code code, const char* words) {
  const auto owned = failure(error);
  if (tarn_error_code(error) == code && std::strstr(tarn_error_message(error), words))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << tarn_error_code(error) << ": " << tarn_error_message(error);
}

tarn_string text(const char* chars) { return {chars, std::strlen(chars)}; }

/// Storage that answers as an object store does, and an allocator that keeps count.
struct Engine {
  static constexpr int not_found = 404;

  tarn_host host() {
    tarn_host out{};
    out.struct_size = sizeof out;
    out.host = this;
    out.release = [](void* self) {
      ++of(self).releases;
      of(self).bytes_at_release = of(self).bytes_in_use;
    };
    out.open = open;
    out.list = list;
    out.not_found_code = not_found;
    out.allocator = {this, allocate, [](void* self, void* memory, size_t size, size_t) {
                       of(self).bytes_in_use -= size;
                       std::free(memory);
                     }};
    return out;
  }

  static Engine& of(void* self) { return *static_cast<Engine*>(self); }

  const std::string* find(const std::string& path) {
    if (hidden.count(path) != 0 || !std::filesystem::is_regular_file(path)) return nullptr;
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return &files.emplace(path, bytes.str()).first->second;
  }

  static int open(void* self, const char* path, uint64_t /*size*/, tarn_source* out) {
    ++of(self).opens;
    const std::string* file = of(self).find(path);
    if (!file) return not_found;
    *out = {const_cast<std::string*>(file), file->size(),
            [](void* bytes, uint64_t offset, void* to, size_t size) {
              std::memcpy(to, static_cast<std::string*>(bytes)->data() + offset, size);
              return 0;
            },
            nullptr};
    return 0;
  }

  static int list(void* self, const char* path, tarn_names* names) {
    if (!std::filesystem::is_directory(path)) return not_found;
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      const std::string name = entry.path().filename();
      if (of(self).hidden.count(entry.path()) == 0) tarn_names_add(names, name.data(), name.size());
    }
    return 0;
  }

  static void read_many(void* self, tarn_read* const* reads, size_t count) {
    of(self).largest_batch = std::max(of(self).largest_batch, count);
    for (size_t i = 0; i < count; ++i) {
      tarn_read& read = *reads[i];
      const std::string* file = of(self).find(read.path);
      read.code = file ? 0 : not_found;
      if (!file || (read.size == TARN_UNKNOWN_SIZE && !tarn_read_reserve(&read, file->size())))
        continue;
      std::memcpy(read.out, file->data() + read.offset, read.size);
    }
  }

  static void* allocate(void* self, size_t size, size_t alignment) {
    if (of(self).allocations++ == of(self).failing_allocation) return nullptr;
    of(self).bytes_in_use += size;
    return std::aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
  }

  std::map<std::string, std::string> files;
  std::set<std::string> hidden;
  size_t opens = 0;
  size_t largest_batch = 0;
  size_t allocations = 0;
  size_t failing_allocation = SIZE_MAX;
  size_t bytes_in_use = 0;
  size_t bytes_at_release = SIZE_MAX;
  int releases = 0;
};

/// A table, opened under a context that is freed at once.
struct Opened {
  Opened(const tarn_host& host, const std::string& location,
         const std::vector<tarn_option>& options = {}) {
    Context context;
    ok(tarn_context_from_host(&host, &context.value));
    ok(tarn_table_open(location.data(), location.size(), options.data(), options.size(),
                       context.value, &table.value));
    tarn_context_cancel(context.value);
  }

  /// It lasts until the next call.
  tarn_query query(const std::string& sql, uint64_t flags = 0) {
    Handle<tarn_schema, tarn_schema_free> schema;
    Handle<tarn_predicate, tarn_predicate_free> parsed;
    ok(tarn_table_schema(table.value, &schema.value));
    ok(tarn_predicate_parse(sql.data(), sql.size(), schema.value, &parsed.value));
    std::swap(where.value, parsed.value);
    tarn_query out{};
    out.struct_size = sizeof out;
    out.where = where.value;
    out.flags = flags;
    return out;
  }

  Table table;
  Handle<tarn_predicate, tarn_predicate_free> where;
};

/// The selected rows of a planner's splits, by row id, and whether each needs the filter.
std::map<uint64_t, bool> selected_rows(tarn_planner* planner) {
  std::map<uint64_t, bool> rows;
  while (true) {
    Split split;
    ok(tarn_planner_next(planner, &split.value));
    if (!split.value) return rows;
    for (size_t i = 0; i < tarn_split_group_count(split.value); ++i) {
      Group group;
      ok(tarn_split_group(split.value, i, &group.value));
      std::vector<uint32_t> positions(group.value->row_count);
      size_t found = 0;
      ok(tarn_selection_fill_indexes(group.value->rows, 0, positions.size(), TARN_SELECTED,
                                     positions.data(), &found));
      const auto first = static_cast<uint64_t>(group.value->first_row_id);
      for (size_t at = 0; at < found; ++at) rows[first + positions[at]] = group.value->needs_filter;
    }
  }
}

std::map<uint64_t, bool> plan(const Opened& opened, const tarn_query& query,
                              const tarn_context* context = nullptr) {
  Planner planner;
  ok(tarn_table_plan(opened.table.value, &query, context, &planner.value));
  return selected_rows(planner.value);
}

/// `k` in each live row of `history` as Java read it, by `id`, which is also the row id.
std::map<uint64_t, std::optional<int>> history_keys() {
  std::map<uint64_t, std::optional<int>> keys;
  const json described = json::parse(std::ifstream(history + "/../case.json"));
  for (const json& row : described["rows"])
    keys[row["id"]] = row["k"].is_null() ? std::nullopt : std::optional<int>(row["k"].get<int>());
  return keys;
}

/// The ids of the rows with `k >= 5`, among those of a plan.
std::set<uint64_t> matches(const std::map<uint64_t, bool>& rows) {
  const auto keys = history_keys();
  std::set<uint64_t> ids;
  for (const auto [id, needs_filter] : rows) {
    if (!needs_filter || keys.at(id) >= 5) ids.insert(id);
  }
  return ids;
}

std::set<uint64_t> all_matches() {
  std::set<uint64_t> ids;
  for (const auto& [id, key] : history_keys()) {
    if (key >= 5) ids.insert(id);
  }
  return ids;
}

TEST(CTables, GivesItsVersion) {
  const int32_t version = tarn_version();
  EXPECT_EQ(tarn_version_string(), std::to_string(version / 10000) + "." +
                                       std::to_string(version / 100 % 100) + "." +
                                       std::to_string(version % 100));
}

TEST(CTables, PlansTheRowsThatJavaReads) {
  Engine engine;
  Opened opened(engine.host(), history);
  const tarn_query query = opened.query("k >= 5");
  Planner planner;
  ok(tarn_table_plan(opened.table.value, &query, nullptr, &planner.value));
  const auto rows = selected_rows(planner.value);
  EXPECT_EQ(matches(rows), all_matches());
  uint64_t left = tarn_planner_figure(planner.value, TARN_FIGURE_ROWS_IN_TABLE);
  for (tarn_figure step = 1; step <= TARN_FIGURE_SKIPPED_BY_LIMIT; ++step)
    left -= tarn_planner_figure(planner.value, step);
  EXPECT_EQ(left, rows.size());
  EXPECT_GT(tarn_planner_figure(planner.value, TARN_FIGURE_SKIPPED_BY_GLOBAL_INDEXES), 0U);
}

TEST(CTables, OpensAnyMomentAndFollowsNewSnapshots) {
  Engine engine;
  const Opened earlier(engine.host(), history, {{text("scan.snapshot-id"), text("2")}});
  EXPECT_EQ(tarn_table_snapshot_id(earlier.table.value), 2);

  engine.hidden = {history + "/snapshot/snapshot-6", history + "/snapshot/LATEST"};
  const Opened kept(engine.host(), history);
  EXPECT_EQ(tarn_table_snapshot_id(kept.table.value), 5);
  engine.hidden.clear();
  Table refreshed;
  ok(tarn_table_refresh(kept.table.value, nullptr, &refreshed.value));
  EXPECT_EQ(tarn_table_snapshot_id(refreshed.value), 6);
}

TEST(CTables, CountsAndCutsToALimit) {
  Engine engine;
  Opened opened(engine.host(), history);
  tarn_query query = opened.query("k >= 5", TARN_QUERY_COUNT);
  Planner planner;
  ok(tarn_table_plan(opened.table.value, &query, nullptr, &planner.value));
  const uint64_t counted = tarn_planner_counted_rows(planner.value);
  EXPECT_GT(counted, 0U);
  EXPECT_EQ(counted + matches(selected_rows(planner.value)).size(), all_matches().size());

  query = opened.query("k >= 5", TARN_QUERY_LIMIT | TARN_QUERY_DESCENDING);
  query.order_by = text("k");
  query.limit = 3;
  const auto keys = history_keys();
  const auto top_three = [&](const std::set<uint64_t>& ids) {
    std::vector<std::optional<int>> found;
    found.reserve(ids.size());
    for (const uint64_t id : ids) found.push_back(keys.at(id));
    std::sort(found.rbegin(), found.rend());
    found.resize(3);
    return found;
  };
  const auto cut = matches(plan(opened, query));
  EXPECT_LT(cut.size(), all_matches().size());
  EXPECT_EQ(top_three(cut), top_three(all_matches()));
}

TEST(CTables, KeysOutliveEverythingThatMadeThem) {
  Engine engine;
  std::vector<ArrowArray> columns;
  std::set<uint64_t> ids;
  {
    Opened opened(engine.host(), history);
    tarn_query query = opened.query("k >= 5");
    const tarn_string column = text("k");
    query.columns = &column;
    query.column_count = 1;
    query.order_by = column;
    ArrowArrayStream keys;
    Planner left;
    ok(tarn_table_keys(opened.table.value, &query, TARN_KEYS_WITH_ROW_IDS, nullptr, &keys,
                       &left.value));
    ids = matches(selected_rows(left.value));
    ArrowSchema schema;
    ASSERT_EQ(keys.get_schema(&keys, &schema), 0);
    EXPECT_STREQ(schema.children[1]->name, "_ROW_ID");
    schema.release(&schema);
    ArrowArray batch;
    ASSERT_EQ(keys.get_next(&keys, &batch), 0);
    ASSERT_TRUE(batch.release);
    for (int i = 0; i < 2; ++i) columns.push_back(std::exchange(*batch.children[i], {}));
    batch.release(&batch);
    ASSERT_EQ(keys.get_next(&keys, &batch), 0);
    EXPECT_FALSE(batch.release);
    keys.release(&keys);
  }
  EXPECT_EQ(engine.releases, 0);
  const auto* values = static_cast<const int32_t*>(columns[0].buffers[1]);
  const auto* row_ids = static_cast<const uint64_t*>(columns[1].buffers[1]);
  const auto expected = history_keys();
  EXPECT_TRUE(std::is_sorted(values, values + columns[0].length));
  for (int64_t i = 0; i < columns[0].length; ++i) {
    EXPECT_EQ(values[i], expected.at(row_ids[i]));
    EXPECT_TRUE(ids.insert(row_ids[i]).second);
  }
  EXPECT_EQ(ids, all_matches());
  for (ArrowArray& column : columns) column.release(&column);
  EXPECT_EQ(engine.releases, 1);
  EXPECT_EQ(engine.bytes_at_release, 0U);
}

TEST(CTables, RecipesNameStoredColumnsAtEveryDepth) {
  Engine engine;
  Opened opened(engine.host(), "goldens/columns/evolved-parquet/table");
  tarn_query query = opened.query("id >= 0");
  const tarn_string columns[] = {text("n"), text("real")};
  query.columns = columns;
  query.column_count = 2;
  Planner planner;
  Split split;
  Group group;
  ok(tarn_table_plan(opened.table.value, &query, nullptr, &planner.value));
  ok(tarn_planner_next(planner.value, &split.value));
  ok(tarn_split_group(split.value, 0, &group.value));
  ASSERT_EQ(group.value->column_count, 3U);
  EXPECT_STREQ(group.value->columns[2].name.data, "id");
  const tarn_value_recipe& real = group.value->columns[1].sources[0].value;
  EXPECT_STREQ(real.stored_type.data, "FLOAT");
  EXPECT_STREQ(real.type.data, "DOUBLE");
  EXPECT_NE(real.cast, TARN_CAST_NONE);
  const tarn_value_recipe& row = group.value->columns[0].sources[0].value;
  EXPECT_FALSE(row.is_verbatim);
  ASSERT_EQ(row.child_count, 3U);
  EXPECT_STREQ(row.children[0].stored_name.data, "a");
  // A member of this name was dropped, and another was added.
  EXPECT_STREQ(row.children[2].name.data, "b");
  EXPECT_EQ(row.children[2].stored_name.data, nullptr);
}

TEST(CTables, BatchesReadsAndKeepsThemInTheCache) {
  Engine engine;
  Engine cache_memory;
  {
    Handle<tarn_cache, tarn_cache_free> cache;
    const tarn_allocator allocator = cache_memory.host().allocator;
    ok(tarn_cache_new(1 << 20, &allocator, &cache.value));
    tarn_host host = engine.host();
    host.read_many = Engine::read_many;
    host.in_flight = 32;
    host.cache = cache.value;
    Opened opened(host, history);
    Context first;
    Context second;
    ok(tarn_context_from_host(&host, &first.value));
    ok(tarn_context_from_host(&host, &second.value));
    EXPECT_EQ(matches(plan(opened, opened.query("k >= 5"), first.value)), all_matches());
    EXPECT_EQ(engine.opens, 0U);
    EXPECT_GT(engine.largest_batch, 1U);
    EXPECT_LT(tarn_context_counter(first.value, TARN_COUNTER_ROUND_TRIPS),
              tarn_context_counter(first.value, TARN_COUNTER_REQUESTS));
    EXPECT_GT(tarn_cache_used(cache.value), 0U);
    EXPECT_GT(cache_memory.bytes_in_use, 0U);

    EXPECT_EQ(matches(plan(opened, opened.query("k >= 5"), second.value)), all_matches());
    EXPECT_GT(tarn_context_counter(second.value, TARN_COUNTER_CACHE_HITS), 0U);
    EXPECT_LT(tarn_context_counter(second.value, TARN_COUNTER_REQUESTS),
              tarn_context_counter(first.value, TARN_COUNTER_REQUESTS));
  }
  EXPECT_EQ(engine.releases, 3);
  EXPECT_EQ(engine.bytes_in_use + cache_memory.bytes_in_use, 0U);
}

TEST(CTables, ARequestThatTheHostForgetsIsAnError) {
  Engine engine;
  tarn_host host = engine.host();
  for (const auto serve : std::vector<decltype(host.read_many)>{
           [](void*, tarn_read* const*, size_t) {},
           [](void*, tarn_read* const* reads, size_t count) {
             for (size_t i = 0; i < count; ++i) reads[i]->code = 0;
           },
           [](void*, tarn_read* const* reads, size_t count) {
             for (size_t i = 0; i < count; ++i) {
               EXPECT_EQ(tarn_read_reserve(reads[i], uint64_t{1} << 50), nullptr);
               reads[i]->code = 0;
             }
           }}) {
    host.read_many = serve;
    EXPECT_THROW(Opened(host, history), std::runtime_error);
  }
}

TEST(CTables, AnAllocatorMayRefuseAnyRequest) {
  size_t refusals = 0;
  for (size_t failing = 0; failing == refusals; failing += 7) {
    Engine engine;
    engine.failing_allocation = failing;
    tarn_host host = engine.host();
    host.read_many = Engine::read_many;
    try {
      Opened opened(host, history);
      const auto rows = plan(opened, opened.query("k >= 5"));
      EXPECT_LE(engine.allocations, failing);
      EXPECT_EQ(matches(rows), all_matches());
    } catch (const std::runtime_error& error) {
      EXPECT_STREQ(error.what(), "out of memory");
      refusals += 7;
    }
    ASSERT_EQ(engine.releases, 1);
    ASSERT_EQ(engine.bytes_at_release, 0U);
  }
  EXPECT_GT(refusals, 20U);
}

TEST(CTables, CancellingOneQueryLeavesTheTableFitForTheNext) {
  Engine engine;
  Opened opened(engine.host(), history);
  const tarn_query query = opened.query("k >= 5");
  Context context;
  Planner planner;
  Split split;
  ok(tarn_context_new(TARN_FLOATS_PAIMON, &context.value));
  ok(tarn_table_plan(opened.table.value, &query, context.value, &planner.value));
  tarn_context_cancel(context.value);
  for (int i = 0; i < 2; ++i)
    EXPECT_TRUE(fails(tarn_planner_next(planner.value, &split.value), TARN_CANCELLED, "cancel"));
  EXPECT_EQ(matches(plan(opened, query)), all_matches());
}

TEST(CTables, RefusesWhatItWouldOtherwiseIgnore) {
  Engine engine;
  Opened opened(engine.host(), history);
  const auto refuses = [&](uint64_t flags, uint64_t limit, const char* order, const char* words) {
    tarn_query query = opened.query("k >= 5", flags);
    query.limit = limit;
    query.order_by = text(order);
    Planner planner;
    return fails(tarn_table_plan(opened.table.value, &query, nullptr, &planner.value),
                 TARN_INVALID_ARGUMENT, words);
  };
  EXPECT_TRUE(refuses(32, 0, "", "unknown"));
  EXPECT_TRUE(refuses(0, 5, "", "TARN_QUERY_LIMIT"));
  EXPECT_TRUE(refuses(0, 0, "k", "needs a limit"));
  EXPECT_TRUE(refuses(TARN_QUERY_LIMIT | TARN_QUERY_DESCENDING, 5, "", "no `order_by`"));
  EXPECT_TRUE(refuses(TARN_QUERY_LIMIT | TARN_QUERY_COUNT, 5, "", "a count"));
  EXPECT_TRUE(refuses(TARN_QUERY_LIMIT, 5, "absent", "absent"));

  Opened unmerged(engine.host(), "goldens/scan/shop.db/unmerged");
  EXPECT_THROW(plan(unmerged, unmerged.query("id > 0")), std::runtime_error);
}

TEST(CTables, TakesAHostOfALaterReleaseUnlessItSetsMore) {
  Engine engine;
  struct {
    tarn_host host;
    uint64_t newer;
  } later{engine.host(), 1};
  later.host.struct_size = sizeof later;
  Context context;
  const auto create = [&] { return tarn_context_from_host(&later.host, &context.value); };
  EXPECT_TRUE(fails(create(), TARN_UNSUPPORTED, "a member that this release"));
  later.newer = 0;
  later.host.not_found_code = 0;
  EXPECT_TRUE(fails(create(), TARN_INVALID_ARGUMENT, "not_found_code"));
  later.host.not_found_code = Engine::not_found;
  ok(create());
  EXPECT_EQ(engine.releases, 0);
  Table table;
  EXPECT_TRUE(fails(tarn_table_open("goldens", 7, nullptr, 0, context.value, &table.value),
                    TARN_NOT_FOUND, "goldens"));
  EXPECT_TRUE(fails(tarn_table_open("goldens", 7, nullptr, 0, nullptr, &table.value),
                    TARN_INVALID_ARGUMENT, "storage"));
}

std::multiset<std::string> range_query(const std::string& arguments) {
  // NOLINTNEXTLINE(bugprone-command-processor): the arguments are this file's own
  FILE* pipe = popen(("'" RANGE_QUERY "' goldens/scan/shop.db/" + arguments).c_str(), "r");
  std::multiset<std::string> lines;
  if (!pipe) return lines;
  for (char line[256]; std::fgets(line, sizeof line, pipe);) lines.insert(line);
  EXPECT_EQ(pclose(pipe), 0) << arguments;
  return lines;
}

/// What the example should print, from the rows that Java read.
std::multiset<std::string> rows_between(const std::string& table, int low, int high,
                                        const std::vector<std::string>& columns) {
  std::multiset<std::string> lines;
  std::ifstream file("goldens/scan/" + table + ".jsonl");
  for (std::string line; std::getline(file, line);) {
    const json row = json::parse(line);
    if (row[columns[0]].is_null() || row[columns[0]] < low || row[columns[0]] > high) continue;
    std::string printed;
    for (const std::string& column : columns) {
      const json& value = row[column];
      printed += value.is_null()     ? "NULL"
                 : value.is_string() ? value.get<std::string>()
                                     : value.dump();
      printed += &column == &columns.back() ? '\n' : '\t';
    }
    lines.insert(printed);
  }
  EXPECT_GT(lines.size(), 5U);
  return lines;
}

TEST(CTables, TheExampleReadsWhatJavaReads) {
  if (std::string_view(RANGE_QUERY).empty()) GTEST_SKIP() << "Arrow's Parquet library is missing";
  EXPECT_EQ(range_query("altered n -3 6 id b a gone"),
            rows_between("altered", -3, 6, {"n", "id", "b", "a", "gone"}));
  EXPECT_EQ(range_query("patched c 0 22 id tag note"),
            rows_between("patched", 0, 22, {"c", "id", "tag", "note"}));
  EXPECT_EQ(range_query("accounts balance 100 400 id tier"),
            rows_between("accounts", 100, 400, {"balance", "id", "tier"}));
  // Of its 300 keys, 20 were written twice.
  std::multiset<std::string> each_key_once;
  for (int id = 0; id < 300; ++id) each_key_once.insert(std::to_string(id) + "\n");
  EXPECT_EQ(range_query("unmerged id 0 999"), each_key_once);
}

}  // namespace
