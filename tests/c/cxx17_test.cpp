// A C++17 host. Run from the folder above goldens/.

#include <cstring>
#include <fstream>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <gtest/gtest.h>

#include <tarn/c/tarn.h>

#include "support/allocations.hpp"
#include "support/c_handle.hpp"

static_assert(__cplusplus == 201703L);

namespace {

using tarn::test::Failure;
using tarn::test::failure;
using tarn::test::Handle;

/// Files kept in memory, with reads that can be made to go wrong.
struct Storage {
  enum class Fault { none, code, exception, strange_exception };

  struct File {
    Storage* storage;
    std::string bytes;
  };

  File& load(const char* path) {
    if (const auto found = files.find(path); found != files.end()) return found->second;
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return files[path] = {this, bytes.str()};
  }

  tarn_source source(const char* path) {
    File& file = load(path);
    ++open_files;
    return {&file, file.bytes.size(), read,
            [](void* host) { --static_cast<File*>(host)->storage->open_files; }};
  }

  tarn_file_system file_system() {
    return {this, [](void* host, const char* path, tarn_source* out) {
              *out = static_cast<Storage*>(host)->source(path);
              return 0;
            }};
  }

  static int read(void* host, uint64_t offset, void* out, size_t size) {
    const File& file = *static_cast<File*>(host);
    if (file.storage->fault == Fault::code) return 503;
    if (file.storage->fault == Fault::exception) throw std::runtime_error("throttled");
    if (file.storage->fault == Fault::strange_exception) throw 1;
    std::memcpy(out, file.bytes.data() + offset, size);
    return 0;
  }

  std::map<std::string, File, std::less<>> files;
  Fault fault = Fault::none;
  int open_files = 0;
};

TEST(CInterface, AccessRulesNeedAHostThatAppliesThem) {
  const std::string_view json = R"({"id": 0, "fields": [{"id": 0, "name": "a", "type": "INT"}],
                                    "options": {"query-auth.enabled": "true"}})";
  const std::string_view sql = "a = 1";
  Storage storage;
  const tarn_file_system files = storage.file_system();
  Handle<tarn_schema, tarn_schema_free> schema;
  Handle<tarn_predicate, tarn_predicate_free> where;
  Handle<tarn_scanner, tarn_scanner_free> scanner;
  ASSERT_FALSE(tarn_schema_from_json(json.data(), json.size(), &schema.value));
  ASSERT_FALSE(tarn_predicate_parse(sql.data(), sql.size(), schema.value, &where.value));
  const auto create = [&](uint32_t flags) {
    return tarn_scanner_new(&schema.value, 1, where.value, &files, flags, nullptr, &scanner.value);
  };
  const Failure error = failure(create(0));
  ASSERT_TRUE(error);
  EXPECT_NE(std::strstr(tarn_error_message(error.get()), "query-auth.enabled"), nullptr);
  EXPECT_FALSE(create(TARN_SCAN_APPLIES_QUERY_AUTH));
}

/// Counts the rows of a split that match. Once its files are loaded, only tarn allocates.
tarn_error* count_returns(Storage& storage, const tarn_context* context, uint64_t& total) {
  const std::string& json = storage.load("goldens/scan/shop.db/orders/schema/schema-0").bytes;
  const std::string& split = storage.load("goldens/scan/orders-0.split").bytes;
  const std::string_view sql = "status = 'returned' AND amount > 400";
  const tarn_file_system files = storage.file_system();
  Handle<tarn_schema, tarn_schema_free> schema;
  Handle<tarn_predicate, tarn_predicate_free> where;
  Handle<tarn_scanner, tarn_scanner_free> scanner;
  Handle<tarn_plan, tarn_plan_free> plan;
  Handle<tarn_scan, tarn_scan_free> scan;
  // nlohmann JSON allocates in its destructors, where a failure would end the process.
  const std::size_t allowance = std::exchange(tarn::test::allocations_left, SIZE_MAX);
  tarn_error* error = tarn_schema_from_json(json.data(), json.size(), &schema.value);
  tarn::test::allocations_left = allowance;
  if (!error) error = tarn_predicate_parse(sql.data(), sql.size(), schema.value, &where.value);
  if (!error) {
    error = tarn_scanner_new(&schema.value, 1, where.value, &files, 0, context, &scanner.value);
  }
  if (!error) error = tarn_plan_from_split(split.data(), split.size(), context, &plan.value);
  if (!error) error = tarn_scanner_scan(scanner.value, plan.value, &scan.value);
  total = 0;
  for (size_t i = 0; i < 4 && !error; ++i) {
    tarn_file_scan file{};
    uint64_t count = 0;
    error = tarn_scan_get_file(scan.value, i, &file);
    if (!error) error = tarn_selection_count(file.rows, 0, UINT64_MAX, &count);
    total += count;
  }
  return error;
}

TEST(CInterface, AHostsFailuresComeBackAsErrors) {
  Storage storage;
  uint64_t total = 0;
  EXPECT_EQ(failure(count_returns(storage, nullptr, total)), nullptr);
  EXPECT_EQ(total, 9U);

  storage.fault = Storage::Fault::code;
  Failure error = failure(count_returns(storage, nullptr, total));
  EXPECT_EQ(tarn_error_code(error.get()), TARN_IO);
  EXPECT_EQ(tarn_error_host_code(error.get()), 503);

  storage.fault = Storage::Fault::exception;
  error = failure(count_returns(storage, nullptr, total));
  EXPECT_EQ(tarn_error_code(error.get()), TARN_EXCEPTION);
  EXPECT_STREQ(tarn_error_message(error.get()), "an exception was thrown: throttled");

  storage.fault = Storage::Fault::strange_exception;
  EXPECT_EQ(tarn_error_code(failure(count_returns(storage, nullptr, total)).get()), TARN_EXCEPTION);
  EXPECT_EQ(storage.open_files, 0);
}

TEST(CInterface, RunningOutOfMemoryAnywhereIsAnError) {
  Storage storage;
  uint64_t total = 0;
  ASSERT_EQ(failure(count_returns(storage, nullptr, total)), nullptr);
  std::size_t allowed = 0;
  for (;; ++allowed) {
    tarn::test::allocations_left = allowed;
    const Failure error = failure(count_returns(storage, nullptr, total));
    tarn::test::allocations_left = SIZE_MAX;
    ASSERT_EQ(storage.open_files, 0);
    if (!error) break;
    ASSERT_EQ(tarn_error_code(error.get()), TARN_LIMIT) << tarn_error_message(error.get());
  }
  EXPECT_GT(allowed, 100U);
  EXPECT_EQ(total, 9U);
}

TEST(CInterface, Cancels) {
  Storage storage;
  Handle<tarn_context, tarn_context_free> context;
  ASSERT_EQ(failure(tarn_context_new(TARN_FLOATS_PAIMON, &context.value)), nullptr);
  tarn_context_cancel(context.value);
  uint64_t total = 0;
  EXPECT_EQ(tarn_error_code(failure(count_returns(storage, context.value, total)).get()),
            TARN_CANCELLED);
}

TEST(CInterface, OpensGlobalIndexesByTheirBytes) {
  struct Case {
    std::string path, columns, where;
    tarn_match match;
    uint64_t count;
  };
  const Case cases[] = {
      {"btree/int", "k INT", "k IS NULL", TARN_MATCH_EXACT, 5},
      {"btree-composite/int-string", "a INT, b STRING", "a IS NULL AND b IS NULL", TARN_MATCH_EXACT,
       2},
      {"fm/lz4", "k STRING", "k LIKE '%54'", TARN_MATCH_EXACT, 1},
      {"bitmap-global/string", "k STRING", "k = ''", TARN_MATCH_EXACT, 4},
      {"bitmap-global/multivalue-int", "k ARRAY<INT>", "ARRAY_CONTAINS(k, -2147483648)",
       TARN_MATCH_EXACT, 6},
  };
  for (const Case& one : cases) {
    SCOPED_TRACE(one.path);
    Storage storage;
    const tarn_source source = storage.source(("goldens/" + one.path + "/index.bin").c_str());
    Handle<tarn_schema, tarn_schema_free> schema;
    Handle<tarn_predicate, tarn_predicate_free> where;
    Handle<tarn_index, tarn_index_free> index;
    Handle<tarn_selection, tarn_selection_free> rows;
    tarn_match match = -1;
    uint64_t count = 0;
    for (tarn_error* error :
         {tarn_schema_from_sql(one.columns.data(), one.columns.size(), &schema.value),
          tarn_predicate_parse(one.where.data(), one.where.size(), schema.value, &where.value),
          tarn_index_open(&source, schema.value, nullptr, &index.value),
          tarn_index_query(index.value, where.value, 100000, &match, &rows.value),
          tarn_selection_count(rows.value, 0, UINT64_MAX, &count)}) {
      EXPECT_STREQ(tarn_error_message(failure(error).get()), "");
    }
    EXPECT_EQ(match, one.match);
    EXPECT_EQ(count, one.count);
  }
}

TEST(CInterface, CancellingOneQueryLeavesTheIndexFitForTheNext) {
  Storage storage;
  const tarn_source source = storage.source("goldens/btree/int/index.bin");
  Handle<tarn_context, tarn_context_free> cancelled;
  Handle<tarn_context, tarn_context_free> live;
  Handle<tarn_schema, tarn_schema_free> schema;
  Handle<tarn_predicate, tarn_predicate_free> where;
  Handle<tarn_index, tarn_index_free> index;
  for (tarn_error* error :
       {tarn_context_new(TARN_FLOATS_PAIMON, &cancelled.value),
        tarn_context_new(TARN_FLOATS_PAIMON, &live.value),
        tarn_schema_from_sql("k INT", 5, &schema.value),
        tarn_predicate_parse("k IS NULL", 9, schema.value, &where.value),
        tarn_index_open(&source, schema.value, cancelled.value, &index.value)}) {
    ASSERT_EQ(failure(error), nullptr);
  }
  tarn_context_cancel(cancelled.value);
  tarn_match match = -1;
  Handle<tarn_selection, tarn_selection_free> rows;
  const auto query = [&](const tarn_context* context) {
    return failure(
        tarn_index_query_with(index.value, where.value, context, 100000, &match, &rows.value));
  };
  EXPECT_EQ(tarn_error_code(query(cancelled.value).get()), TARN_CANCELLED);
  EXPECT_EQ(query(live.value), nullptr);
  EXPECT_EQ(match, TARN_MATCH_EXACT);
}

TEST(CInterface, LimitsTheDepthOfAPredicateAsItIsBuilt) {
  Handle<tarn_predicate, tarn_predicate_free> predicate;
  Failure error = failure(tarn_predicate_combine(TARN_OP_OPAQUE, nullptr, 0, &predicate.value));
  for (int depth = 0; depth < 1000 && !error; ++depth) {
    Handle<tarn_predicate, tarn_predicate_free> deeper;
    error = failure(tarn_predicate_combine(TARN_OP_NOT, &predicate.value, 1, &deeper.value));
    std::swap(predicate.value, deeper.value);
  }
  EXPECT_EQ(tarn_error_code(error.get()), TARN_LIMIT);
}

}  // namespace
