#include <tarn/arrow/schema.hpp>
#include <tarn/types/type_parser.hpp>
#include <tarn/vortex/arrow.hpp>
#include <tarn/vortex/paimon.hpp>

#include "types.hpp"

namespace tarn::test {
namespace {

TEST(VortexAndPaimon, ConvertBothWays) {
  struct Case {
    const char* paimon;
    const char* vortex;
    const char* back = paimon;
  };
  for (const Case& each : std::initializer_list<Case>{
           {"BOOLEAN NOT NULL", "bool"},
           {"TINYINT", "i8?"},
           {"BIGINT", "i64?"},
           {"FLOAT", "f32?"},
           {"DECIMAL(38, 4)", "decimal(38, 4)?"},
           {"CHAR(3)", "utf8?", "STRING"},
           {"VARBINARY(9)", "binary?", "BYTES"},
           {"DATE", "vortex.date[days](i32?)"},
           {"TIME(0)", "vortex.time[ms](i32?)", "TIME(3)"},
           {"TIMESTAMP(0)", "vortex.timestamp[s](i64?)"},
           {"TIMESTAMP(1)", "vortex.timestamp[ms](i64?)", "TIMESTAMP(3)"},
           {"TIMESTAMP(4)", "vortex.timestamp[us](i64?)", "TIMESTAMP(6)"},
           {"TIMESTAMP(9) WITH LOCAL TIME ZONE NOT NULL", "vortex.timestamp[ns, UTC](i64)"},
           {"VECTOR<FLOAT NOT NULL, 128>", "fixed_size_list(f32, 128)?"},
           {"MAP<INT, DOUBLE>", "map(i32, f64?)?", "MAP<INT NOT NULL, DOUBLE>"},
           {"ROW<`a` ARRAY<SMALLINT>, `b` VARIANT>", "{a: list(i16?)?, b: variant?}?"}}) {
    const DType type = ok(vortex::from_paimon(ok(parse_type(each.paimon))));
    EXPECT_EQ(type.to_string(), each.vortex);
    EXPECT_EQ(ok(vortex::to_paimon(type)).to_string(), each.back);
  }
}

TEST(VortexAndPaimon, AgreeWithTheRouteThroughArrow) {
  for (const char* name : {"temporal", "nested", "column"}) {
    const DType type = golden_dtype(name);
    for (const vortex::Member& member : type.children()) {
      if (member.name == "alarms") continue;  // Paimon's vectors hold only numbers and booleans
      EXPECT_EQ(ok(vortex::to_paimon(member.type)).to_string(),
                ok(type_from_arrow(*ok(vortex::to_arrow(member.type)))).to_string());
    }
  }
}

TEST(VortexAndPaimon, NameATypeWithNoCounterpart) {
  const DType custom = opaque("acme.thing", dtypes::utf8().with_nullable());
  for (const DType& type :
       {dtypes::null(), dtypes::primitive(PType::u32), dtypes::primitive(PType::f16),
        ok(dtypes::decimal(39, 0)), ok(dtypes::decimal(5, -1)), ok(dtypes::tagged_union({})),
        ok(dtypes::duration(TimeUnit::seconds)), ok(dtypes::timestamp(TimeUnit::days)),
        dtypes::fixed_size_list(dtypes::utf8(), 2), custom}) {
    EXPECT_TRUE(fails(vortex::to_paimon(dtypes::structure({{"c", type}})), ErrorCode::unsupported,
                      "field 'c': Paimon has no type for " + type.to_string()));
  }
  EXPECT_EQ(ok(vortex::to_paimon(custom, vortex::ForeignExtensions::use_storage)), types::string());
  for (const std::string name : {"MULTISET<INT>", "BLOB"}) {
    EXPECT_TRUE(fails(vortex::from_paimon(types::row({{"c", ok(parse_type(name))}})),
                      ErrorCode::unsupported, "field 'c': Vortex has no type for " + name));
  }
}

TEST(VortexAndArrow, UseArrowsFormats) {
  const auto formats = [](const char* name) {
    const auto schema = ok(vortex::to_arrow(golden_dtype(name)));
    EXPECT_EQ(ok(vortex::from_arrow(*schema)), golden_dtype(name));
    std::string text;
    for (const ArrowSchema* child :
         std::span(schema->children, static_cast<std::size_t>(schema->n_children))) {
      const auto extension = detail::find_arrow_metadata(*child, "ARROW:extension:name");
      text += detail::concat(child->format, extension ? "=" : "", extension.value_or(""), " ");
    }
    return text;
  };
  EXPECT_EQ(formats("scalars"), "n b b C S I L c s i l e f g d:10,2 d:5,-2 d:76,3,256 u z ");
  EXPECT_EQ(formats("temporal"),
            "tdD tdm tts ttm ttu ttn tss: tsm: tsu: tsn: tss:UTC tsm:Asia/Kolkata tsu:+05:30 "
            "tsn:America/Argentina/Buenos_Aires ");
  EXPECT_EQ(formats("nested"), "+l +w:3 +w:2 +m +m ");
  EXPECT_EQ(formats("others"), "w:16=arrow.uuid u=arrow.json +s=arrow.parquet.variant ");
}

TEST(VortexAndArrow, RandomTypesRoundTrip) {
  Random random(7);
  int converted = 0;
  for (int i = 0; i < 500; ++i) {
    const DType type = random_dtype(random, 3);
    const auto schema = vortex::to_arrow(type);
    if (!schema) {  // an extension directly over another
      ASSERT_TRUE(fails(schema, ErrorCode::unsupported, "Arrow has no type for acme.thing("));
      continue;
    }
    ASSERT_EQ(ok(vortex::from_arrow(**schema, keep_unknown)), type);
    ++converted;
  }
  EXPECT_GT(converted, 450);
}

TEST(VortexAndArrow, NameATypeWithNoCounterpart) {
  for (const char* format :
       {"w:4", "tiM", "", "t", "tsu", "tdDx", "d:", "d:1,x", "+w:-1", "+l", "+us:1", "+m"}) {
    EXPECT_TRUE(fails(vortex::from_arrow(*detail::make_arrow_schema({format})),
                      ErrorCode::unsupported, quote(format)));
  }
  EXPECT_TRUE(fails(vortex::from_arrow({}), ErrorCode::invalid_argument, "released"));
  EXPECT_TRUE(fails(vortex::from_arrow(*ok(vortex::to_arrow(opaque("acme.x", dtypes::utf8())))),
                    ErrorCode::unsupported, "'acme.x'"));
  for (const DType& type : {ok(dtypes::timestamp(TimeUnit::days)),
                            ok(dtypes::timestamp(TimeUnit::seconds, {"a\0b", 3})),
                            ok(dtypes::tagged_union({{"a", dtypes::utf8(), 200}}))}) {
    EXPECT_TRUE(fails(vortex::to_arrow(type), ErrorCode::unsupported, type.to_string()));
  }
}

TEST(VortexAndArrow, EncodingsGiveTheTypeOfTheirValues) {
  auto values = detail::make_arrow_schema({"vu"});
  auto indexes = detail::make_arrow_schema({"i", "", ARROW_FLAG_NULLABLE});
  indexes->dictionary = &*values;
  EXPECT_EQ(ok(vortex::from_arrow(*indexes)), dtypes::utf8().with_nullable());
  values->dictionary = &*indexes;
  EXPECT_TRUE(fails(vortex::from_arrow(*indexes), ErrorCode::limit, "depth"));
}

}  // namespace
}  // namespace tarn::test
