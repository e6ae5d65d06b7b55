#include <string>

#include <tarn/search.hpp>

#include "reads/time_travel/history.hpp"

namespace tarn::test {
namespace {

using Handling = ReadOption::Handling;

class ReadOptions : public History {
 protected:
  ReadOptions() { append(main, 1); }

  Result<SplitScanner> scanner(const Context& context = {}) {
    return SplitScanner::create(ok(main.table().schemas()), {}, files, {}, context);
  }

  static testing::AssertionResult refuses(const auto& result, std::string_view key) {
    return fails(result, ErrorCode::unsupported, quote(key));
  }
};

TEST_F(ReadOptions, ARefusedOneIsNamedWhereverItIsSet) {
  for (const ReadOption& option : read_options()) {
    if (option.handling != Handling::refused) continue;
    const std::string key(option.key);
    const Options set{{key, option.usual == "false" ? "true" : "1"}};
    const Options unset{{key, std::string(option.usual)}};
    EXPECT_TRUE(refuses(read(set), key));
    EXPECT_TRUE(refuses(files_read(main.view(), set), key));
    EXPECT_TRUE(refuses(search_vectors(main.view(), "id", {}, {.overrides = set}), key));
    EXPECT_TRUE(refuses(check_split_overrides({}, set), key));
    main.set_options(set);
    EXPECT_TRUE(refuses(read(), key));
    EXPECT_TRUE(refuses(files_read(ok(TableView::at(main.table(), 1))), key));
    EXPECT_TRUE(refuses(search_text(main.view(), "id", {}, {}), key));
    EXPECT_TRUE(scanner().ok()) << key;
    EXPECT_EQ(ok(read(unset)), Sizes{1}) << key;
    EXPECT_EQ(ok(files_read(main.view(), unset)), Sizes{1}) << key;
    main.set_options(unset);
  }
}

TEST_F(ReadOptions, HowATableWasWrittenCannotBeOverridden) {
  EXPECT_TRUE(refuses(read({{"data-evolution.enabled", "false"}}), "data-evolution.enabled"));
  EXPECT_TRUE(read({{"data-evolution.enabled", "TRUE"}, {"partition.legacy-name", "true"}}).ok());
  const Options folder{{"partition.default-name", "__default_partition__"}};
  EXPECT_TRUE(refuses(files_read(main.view(), folder), "partition.default-name"));
  const Options older{{"blob.stored-descriptor-fields", "id"}};
  EXPECT_TRUE(refuses(check_split_overrides({}, older), "blob.stored-descriptor-fields"));
  main.set_options({{"type", "materialized-table"}});
  EXPECT_TRUE(read().ok());
  main.set_options({{"type", "format-table"}});
  EXPECT_TRUE(refuses(read(), "type"));
}

TEST_F(ReadOptions, ASplitHasChosenItsSnapshot) {
  EXPECT_TRUE(refuses(check_split_overrides({}, {{"scan.tag-name", "v"}}), "scan.tag-name"));
  EXPECT_TRUE(check_split_overrides({{"scan.tag-name", "v"}}, {{"branch", "dev"}}).ok());
}

TEST_F(ReadOptions, AccessRulesNeedAHostThatAppliesThem) {
  constexpr const char* key = "query-auth.enabled";
  EXPECT_TRUE(refuses(files_read(main.view(), {{key, "true"}}), key));
  main.set_options({{key, "true"}});
  EXPECT_TRUE(refuses(read(), key));
  EXPECT_TRUE(refuses(read({{key, "false"}}), key));
  EXPECT_TRUE(refuses(read({{"scan.snapshot-id", "1"}}), key));  // from before the rules
  EXPECT_TRUE(refuses(files_read(ok(TableView::at(main.table(), 1))), key));
  EXPECT_TRUE(refuses(exact_rows(main.view(), {}, nullptr), key));
  EXPECT_TRUE(refuses(search_vectors(main.view(), "id", {}), key));
  EXPECT_TRUE(refuses(scanner(), key));

  const Context host{.applies_query_auth = true};
  EXPECT_EQ(ok(files_read(ok(open()), {}, host)), Sizes{1});
  EXPECT_EQ(ok(exact_rows(ok(TableView::open(main.table(host))), {}, nullptr)).count(), 1);
  EXPECT_TRUE(scanner(host).ok());
  main.set_options({{key, "yes"}});
  EXPECT_TRUE(fails(read(), ErrorCode::invalid_argument, key));
}

TEST_F(ReadOptions, DeletionVectorsThatAreTurnedOffAreRefused) {
  main.set_options({{"deletion-vectors.enabled", "false"}});
  EXPECT_TRUE(read().ok());
  using detail::Json;
  const Json vectors = Json::array({Json::array({"data-0.parquet", 1, 22, 1})});
  const std::string partition(as_text(TableWriter::partition(0).serialize()));
  Snapshot snapshot = ok(main.table().snapshot(1));
  snapshot.index_manifest = main.write_avro(
      detail::index_manifest_schema,
      {Json::array({1, 0, partition, 0, "DELETION_VECTORS", "index", 30, 1, vectors, {}, {}})});
  main.write_snapshot(snapshot);
  EXPECT_TRUE(refuses(read(), "deletion-vectors.enabled"));
}

TEST_F(ReadOptions, AViewsOverridesServeItsQueries) {
  append(main, 2);
  const SnapshotView view = ok(open({{"source.split.target-size", "1b"}}));
  EXPECT_EQ(ok(plan_table(view, {}, {})).splits.size(), 2);
  const Query query{.options = {.overrides = {{"source.split.target-size", "1gb"}}}};
  EXPECT_EQ(ok(plan_table(view, query, {})).splits.size(), 1);
}

}  // namespace
}  // namespace tarn::test
