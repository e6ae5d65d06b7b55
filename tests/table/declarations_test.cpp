#include <tarn/table/declarations.hpp>

#include "support/check.hpp"

namespace tarn::test {
namespace {

TableSchema table_with(const Options& options) {
  return {0, ok(parse_schema("id BIGINT, name STRING, v ARRAY<FLOAT>")), {}, {}, options};
}

std::string declared(const Options& options, const Options& overrides = {}) {
  std::string out;
  for (const IndexDefinition& index : ok(declared_indexes(table_with(options), overrides))) {
    out += index.column.name + ":" + index.type + " ";
  }
  return out;
}

std::string resolved(const char* column, const char* type, const char* key, const Options& table,
                     const Options& overrides = {}) {
  const IndexDefinition index = ok(define_index(table_with(table), column, type, overrides));
  return std::string(index.options.find(key).value_or("unset"));
}

TEST(Declarations, BothGenerationsOfKeys) {
  EXPECT_EQ(declared({{"global-index.btree.index-columns", " id , name"}}), "id:btree name:btree ");
  EXPECT_EQ(declared({{"global-index.full-text.index-column", "name"}}), "name:full-text ");
  EXPECT_EQ(declared({{"global-index.bitmap.index-column", "id"},
                      {"global-index.bitmap.index-columns", "name"}}),
            "name:bitmap ");
  EXPECT_EQ(declared({{"global-index.ivf-sq.index-columns", "v"}}), "v:ivf-sq ");
  EXPECT_EQ(declared({{"global-index.vector.index-columns", "v"},
                      {"fields.v.global-index.vector.index-type", "diskann"}}),
            "v:diskann ");
  EXPECT_EQ(declared({{"global-index.btree.index-columns", "id"}},
                     {{"global-index.btree.index-columns", "name"}}),
            "name:btree ");
  EXPECT_EQ(declared({{"global-index.index-columns", "id"}, {"global-index.enabled", "true"}}), "");
}

TEST(Declarations, BadOnesAreNamed) {
  const auto refused = [](const Options& options, std::string_view words) {
    return fails(declared_indexes(table_with(options)), ErrorCode::invalid_argument, words);
  };
  const std::string key = "global-index.btree.index-columns";
  EXPECT_TRUE(refused({{key, ""}}, "none of them empty"));
  EXPECT_TRUE(refused({{key, "id,"}}, "none of them empty"));
  EXPECT_TRUE(refused({{key, "id,id"}}, "'id' is declared"));
  EXPECT_TRUE(refused({{key, "ID"}}, "no column 'ID'"));
  EXPECT_TRUE(refused({{key, "id"}, {"global-index.bitmap.index-columns", "id"}}, "and again by"));
  EXPECT_TRUE(refused({{"global-index.vector.index-columns", "v"}}, "vector.index-type"));
  for (const char* text : {"[]", "{", R"({"a": null})", R"({"a": {}})"}) {
    EXPECT_TRUE(refused({{key, "id"}, {"fields.id.index-options", text}}, "a JSON object"));
  }
}

TEST(Declarations, ExplicitOptionsBeatTheColumnsWhichBeatTheTables) {
  const char* size = "btree-index.block-size";
  const std::string family = "fields.id.global-index.btree.index-options";
  const std::string shared = "fields.id.index-options";
  const std::string text = R"({"block-size": "2 kb", "file-version": 2, "global-index.x": true})";
  EXPECT_EQ(resolved("id", "btree", size, {{size, "1 kb"}}), "1 kb");
  EXPECT_EQ(resolved("id", "btree", size, {{family, text}}), "2 kb");
  EXPECT_EQ(resolved("name", "btree", size, {{family, text}}), "unset");
  EXPECT_EQ(resolved("id", "btree", "btree-index.file-version", {{family, text}}), "2");
  EXPECT_EQ(resolved("id", "btree", "global-index.x", {{family, text}, {"global-index.x", "no"}}),
            "true");
  EXPECT_EQ(resolved("id", "btree", size, {{shared, text}, {size, "1 kb"}}), "2 kb");
  EXPECT_EQ(resolved("id", "btree", size, {{shared, "{}"}, {family, "not read"}}), "unset");
  EXPECT_EQ(resolved("id", "btree", size, {{family, text}, {size, "1 kb"}}, {{size, "3 kb"}}),
            "3 kb");
  EXPECT_TRUE(fails(define_index(table_with({{family, text}, {size, "1 kb"}}), "id", "btree"),
                    ErrorCode::invalid_argument, "but the table sets it to '1 kb'"));
}

TEST(Declarations, AHigherLayerWinsHoweverItSpellsASetting) {
  const char* width = "sorted-index.records-per-file";
  EXPECT_EQ(resolved("id", "btree", width, {{width, "1"}, {"sorted-index.records-per-range", "2"}}),
            "1");
  EXPECT_EQ(
      resolved("id", "btree", width, {{width, "1"}}, {{"btree-index.records-per-range", "3"}}),
      "3");
  const char* metric = "ivf-flat.metric";
  const Options table{{"ivf-flat.distance.metric", "l2"}, {"fields.v.metric", "cosine"}};
  EXPECT_EQ(resolved("v", "ivf-flat", metric, table), "cosine");
  EXPECT_EQ(resolved("name", "ivf-flat", metric, table), "l2");
  EXPECT_EQ(resolved("v", "ivf-flat", metric, table, {{metric, "inner_product"}}), "inner_product");
}

TEST(Declarations, AColumnsVectorSettingWinsInEitherSpelling) {
  const std::pair<std::string, std::string> spellings[] = {{"dimension", "index.dimension"},
                                                           {"metric", "distance.metric"},
                                                           {"use-opq", "pq.use-opq"},
                                                           {"max-degree", "diskann.max-degree"}};
  for (const auto& [usual, other] : spellings) {
    const std::string key = "diskann." + usual;
    const auto value = [&](const Options& table, const Options& overrides = {}) {
      return resolved("v", "diskann", key.c_str(), table, overrides);
    };
    EXPECT_EQ(value({{key, "4"}, {"fields.v." + other, "2"}}), "2") << usual;
    EXPECT_EQ(value({{"diskann." + other, "4"}, {"fields.v." + usual, "2"}}), "2") << usual;
    EXPECT_EQ(value({{key, "4"}, {"diskann." + other, "2"}}), "4") << usual;
    EXPECT_EQ(value({{"fields.v." + usual, "4"}}, {{"diskann." + other, "2"}}), "2") << usual;
  }
}

TEST(Declarations, SearchModes) {
  EXPECT_EQ(ok(search_mode({}, "scalar")), SearchMode::full);
  const Options options{{"global-index.search-mode", "fast"},
                        {"vector-index.search-mode", "Detail"}};
  EXPECT_EQ(ok(search_mode(options, "scalar")), SearchMode::fast);
  EXPECT_EQ(ok(search_mode(options, "vector")), SearchMode::detail);
  EXPECT_TRUE(fails(search_mode({{"scalar-index.search-mode", "slow"}}, "scalar"),
                    ErrorCode::invalid_argument, "fast, full or detail"));
}

}  // namespace
}  // namespace tarn::test
