#include <cerrno>

#include <tarn/arrow/schema.hpp>
#include <tarn/types/type_parser.hpp>

#include "support/arrow.hpp"
#include "support/check.hpp"

namespace tarn::test {
namespace {

TEST(ArrowSchema, MapsEachTypeToItsFormatAndBack) {
  struct Case {
    const char* type;
    const char* format;
    const char* back = nullptr;
  };
  const Case cases[] = {
      {"BOOLEAN NOT NULL", "b"},
      {"TINYINT", "c"},
      {"SMALLINT", "s"},
      {"INT", "i"},
      {"BIGINT", "l"},
      {"FLOAT", "f"},
      {"DOUBLE", "g"},
      {"DECIMAL(38, 4)", "d:38,4"},
      {"DATE", "tdD"},
      {"TIME(0)", "ttm", "TIME(3)"},
      {"TIMESTAMP(0)", "tss:"},
      {"TIMESTAMP(1)", "tsm:", "TIMESTAMP(3)"},
      {"TIMESTAMP(6) WITH LOCAL TIME ZONE", "tsu:UTC"},
      {"TIMESTAMP(7)", "tsn:", "TIMESTAMP(9)"},
      {"CHAR(3)", "u", "STRING"},
      {"STRING", "u"},
      {"BINARY(3)", "z", "BYTES"},
      {"BYTES", "z"},
      {"BLOB", "Z", "BYTES"},
      {"ARRAY<INT NOT NULL>", "+l"},
      {"VECTOR<FLOAT, 8>", "+w:8"},
      {"MAP<STRING NOT NULL, ARRAY<INT>>", "+m"},
      {"MULTISET<INT>", "+m", "MAP<INT NOT NULL, INT NOT NULL>"},
      {"ROW<`a` INT, `b` STRING>", "+s"},
      {"VARIANT", "+s", "ROW<`value` BYTES NOT NULL, `metadata` BYTES NOT NULL>"}};
  for (const Case& c : cases) {
    const auto exported = type_to_arrow(ok(parse_type(c.type)));
    EXPECT_STREQ(exported->format, c.format);
    EXPECT_EQ(ok(type_from_arrow(*exported)).to_string(), c.back ? c.back : c.type);
  }
}

TEST(ArrowSchema, KeepsFieldIds) {
  const Schema schema{{"a", types::integer(), 7}, {"b", types::row({{"c", types::date(), 12}}), 3}};
  EXPECT_EQ(ok(schema_from_arrow(*schema_to_arrow(schema))), schema);
}

TEST(ArrowSchema, AChildMayBeMovedOut) {
  auto parent = schema_to_arrow(Schema{{"a", types::array(types::integer())}});
  const ArrowOwner child(parent->children[0]);
  parent = {};
  EXPECT_EQ(ok(type_from_arrow(*child)), types::array(types::integer()));
}

TEST(ArrowSchema, ADictionaryHasTheTypeOfItsValues) {
  const auto array = TestArray("s", 0).with_dictionary(TestArray::strings({}));
  EXPECT_EQ(ok(type_from_arrow(array.schema())), types::string());
}

TEST(ArrowSchema, RefusesWhatPaimonLacks) {
  for (const char* format : {"", "e", "n", "tDs", "d:39,0,256", "d:5,-1", "d:5", "d:5,2,",
                             "w:", "w:0", "w:2x", "tsx:", "+ud:0"}) {
    EXPECT_TRUE(fails(type_from_arrow(TestArray(format, 0).schema()), ErrorCode::unsupported,
                      "no Paimon type"))
        << format;
  }
  const auto deep = type_to_arrow(ok(parse_type("ARRAY<ARRAY<ARRAY<INT>>>")));
  EXPECT_TRUE(fails(type_from_arrow(*deep, {.max_nesting_depth = 2}), ErrorCode::limit, "depth"));
  EXPECT_TRUE(fails(schema_from_arrow(*deep), ErrorCode::invalid_argument, "struct"));
}

TEST(ArrowOwner, ReleasesAStreamAndItsBatchesOnce) {
  struct State {
    int calls = 0;
    int releases = 0;
  } state;
  static constexpr auto release = [](auto* self) {
    ++static_cast<State*>(self->private_data)->releases;
    self->release = nullptr;
  };
  {
    ArrowOwner<ArrowArrayStream> stream;
    *stream.out() = {
        .get_schema = [](ArrowArrayStream*, ArrowSchema*) { return EIO; },
        .get_next =
            [](ArrowArrayStream* self, ArrowArray* out) {
              if (static_cast<State*>(self->private_data)->calls++ == 0) {
                *out = {.length = 5, .release = release, .private_data = self->private_data};
              }
              return 0;
            },
        .get_last_error = [](ArrowArrayStream*) { return "disk gone"; },
        .release = release,
        .private_data = &state};
    const auto schema = read_schema(*stream);
    ASSERT_TRUE(fails(schema, ErrorCode::io, "disk gone"));
    EXPECT_EQ(schema.error().host_code(), EIO);
    auto batch = ok(read_batch(*stream));
    EXPECT_EQ(batch.value()->length, 5);
    EXPECT_EQ(state.releases, 0);
    batch = ok(read_batch(*stream));
    EXPECT_FALSE(batch);
    EXPECT_EQ(state.releases, 1);
  }
  EXPECT_EQ(state.releases, 2);
}

}  // namespace
}  // namespace tarn::test
