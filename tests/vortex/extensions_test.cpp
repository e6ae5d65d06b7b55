#include "types.hpp"

namespace tarn::test {
namespace {

using vortex::DTypeWriter;
using vortex::Extensions;
using vortex::Metadata;
using vortex::TimestampMetadata;

static_assert(vortex::MetadataValue<std::string> && vortex::MetadataValue<TimeUnit>);
static_assert(!vortex::MetadataValue<std::string_view> && !vortex::MetadataValue<const char*>);
static_assert(!vortex::MetadataValue<Extent>, "it has equality, but no hash");

/// Parses an extension over a primitive that the writer might refuse to make.
Result<DType> parse_raw(std::string_view id, PType storage, Bytes metadata) {
  detail::FlatBuilder out(std::pmr::new_delete_resource());
  const std::size_t slots = out.table(out.table(0, {9, 0}) + 4, {0, 0, 0});
  out.string(slots, as_bytes(id));
  out.table(out.table(slots + 4, {3, 0}) + 4, {static_cast<std::uint32_t>(storage)});
  out.string(slots + 8, metadata);
  return vortex::parse_dtype(std::move(out).finish().bytes(), keep_unknown);
}

TEST(VortexMetadata, ComparesByTypeAndValue) {
  EXPECT_TRUE(Metadata(7) == Metadata(7));
  EXPECT_FALSE(Metadata(7) == Metadata(8));
  EXPECT_FALSE(Metadata(7) == Metadata(7U));
  EXPECT_EQ(Metadata(7).get_if<unsigned>(), nullptr);
  EXPECT_EQ(*Metadata(7).get_if<int>(), 7);
}

TEST(VortexMetadata, ParsesTemporalBytes) {
  const auto stamp = [](const char* digits) {
    return parse_raw("vortex.timestamp", PType::i64, hex(digits));
  };
  const auto date = [](const char* digits) {
    return parse_raw("vortex.date", PType::i32, hex(digits));
  };
  EXPECT_EQ(ok(date("04")), ok(dtypes::date()));
  EXPECT_EQ(ok(parse_raw("vortex.time", PType::i64, hex("00"))),
            ok(dtypes::time(TimeUnit::nanoseconds)));
  EXPECT_EQ(ok(stamp("02 0000")), ok(dtypes::timestamp(TimeUnit::milliseconds)));
  EXPECT_EQ(ok(stamp("01 0300 555443 00")), ok(dtypes::timestamp(TimeUnit::microseconds, "UTC")));
  EXPECT_TRUE(fails(date(""), ErrorCode::corrupt, "'vortex.date': the metadata is empty"));
  EXPECT_TRUE(fails(date("09"), ErrorCode::corrupt, "unknown time unit 9"));
  EXPECT_TRUE(fails(date("03"), ErrorCode::corrupt, "cannot be s"));
  EXPECT_TRUE(fails(date("02"), ErrorCode::corrupt, "cannot be stored as i32"));
  EXPECT_TRUE(fails(stamp("02"), ErrorCode::corrupt, "truncated"));
  EXPECT_TRUE(fails(stamp("02 0500 55"), ErrorCode::corrupt, "truncated"));
  EXPECT_TRUE(fails(stamp("02 0100 c3"), ErrorCode::corrupt, "not UTF-8"));
}

TEST(VortexMetadata, KeepsAZoneThatNobodyKnows) {
  const ByteVector stored = hex("00 0600 4d 61 72 73 2f 20");
  const DType type = ok(parse_raw("vortex.timestamp", PType::i64, stored));
  EXPECT_EQ(type.metadata().get_if<TimestampMetadata>()->zone, "Mars/ ");
  EXPECT_EQ(serialized(type), serialized(opaque("vortex.timestamp", type.storage(), stored)));
}

TEST(VortexMetadata, CapHoldsForEveryIdInBothDirections) {
  for (const char* id : {"vortex.timestamp", "vortex.time", "acme.thing"}) {
    const DType i64 = dtypes::primitive(PType::i64);
    EXPECT_TRUE(parse_raw(id, PType::i64, ByteVector(65536)).ok());
    EXPECT_TRUE(fails(parse_raw(id, PType::i64, ByteVector(65537)), ErrorCode::limit, id));
    EXPECT_TRUE(DTypeWriter::create(opaque(id, i64, ByteVector(65536))).ok());
    EXPECT_TRUE(
        fails(DTypeWriter::create(opaque(id, i64, ByteVector(65537))), ErrorCode::limit, id));
  }
  const auto zoned = [](std::size_t size) {
    return ok(dtypes::timestamp(TimeUnit::seconds, std::string(size, 'z')));
  };
  EXPECT_EQ(ok(vortex::parse_dtype(serialized(zoned(65533)))), zoned(65533));
  EXPECT_TRUE(fails(DTypeWriter::create(zoned(65534)), ErrorCode::limit, "vortex.timestamp"));
  EXPECT_TRUE(fails(DTypeWriter::create(zoned(65537)), ErrorCode::limit, "vortex.timestamp"));
}

TEST(VortexIds, OneGuardChecksThemEverywhere) {
  for (const auto& [id, words] : {std::pair{"", "blank"},
                                  {"  ", "blank"},
                                  {"a\nb", "'a\\x0ab' has a control"},
                                  {"a\xc2\x85", "control"},
                                  {"\xff", "not UTF-8"}}) {
    Extensions extensions;
    const auto decoder = [](Bytes, const DType&) { return Metadata(); };
    const auto encoder = [](const Metadata&) { return ByteVector(); };
    EXPECT_TRUE(fails(parse_raw(id, PType::u8, {}), ErrorCode::corrupt, words));
    EXPECT_TRUE(fails(dtypes::extension(id, dtypes::utf8()), ErrorCode::invalid_argument, words));
    EXPECT_TRUE(fails(extensions.add_decoder(id, decoder), ErrorCode::invalid_argument, words));
    EXPECT_TRUE(fails(extensions.add_encoder(id, encoder), ErrorCode::invalid_argument, words));
  }
}

TEST(VortexIds, WellKnownOnesAreCheckedAgainstTheirStorage) {
  const DType f64 = dtypes::primitive(PType::f64);
  const DType point = dtypes::structure({{"x", f64}, {"y", f64}, {"m", f64}});
  const DType box = dtypes::structure({{"xmin", f64}, {"ymin", f64}, {"xmax", f64}, {"ymax", f64}});
  const DType uuid = dtypes::fixed_size_list(dtypes::primitive(PType::u8), 16);
  for (const DType& type :
       {opaque("vortex.uuid", uuid, hex("07")), opaque("vortex.json", dtypes::utf8()),
        opaque("vortex.st.wkb", dtypes::binary(), hex("0a00")), opaque("vortex.st.point", point),
        opaque("vortex.st.box", box),
        opaque("vortex.st.polygon", dtypes::list(dtypes::list(point))),
        opaque("vortex.tensor.vector", dtypes::fixed_size_list(f64, 3))}) {
    EXPECT_EQ(ok(vortex::parse_dtype(serialized(type))), type);
    EXPECT_TRUE(fails(parse_raw(type.id(), PType::u8, {}), ErrorCode::corrupt, type.id()));
    EXPECT_TRUE(fails(DTypeWriter::create(opaque(type.id(), dtypes::list(point))),
                      ErrorCode::invalid_argument, type.id()));
  }
  EXPECT_FALSE(DTypeWriter::create(opaque("vortex.uuid", uuid, hex("09"))).ok());
}

TEST(VortexDecoders, ResolveNestedIdsStorageFirst) {
  Extensions extensions;
  ok(extensions.add_decoder("inner", [](Bytes bytes, const DType&) { return bytes.size(); }));
  ok(extensions.add_decoder("outer", [](Bytes, const DType& storage) {
    return *storage.element().metadata().get_if<std::size_t>() + 1;
  }));
  const DType untouched = dtypes::list(ok(dtypes::date()));
  const DType stored = dtypes::structure(
      {{"a", opaque("outer", dtypes::list(opaque("inner", dtypes::utf8(), hex("0000"))))},
       {"b", untouched}});
  const DType resolved = ok(extensions.resolve(stored));
  EXPECT_EQ(*resolved.children()[0].type.metadata().get_if<std::size_t>(), 3);
  EXPECT_TRUE(resolved.children()[1].type.is_same_node(untouched));
  EXPECT_TRUE(ok(extensions.resolve(resolved)).is_same_node(resolved));
  EXPECT_EQ(ok(vortex::parse_dtype(serialized(stored), {&extensions})), resolved);
}

TEST(VortexDecoders, UnknownIdsAreRefusedOrKept) {
  const DType type = dtypes::list(opaque("acme.thing", dtypes::utf8(), hex("00ff")));
  EXPECT_TRUE(fails(vortex::parse_dtype(serialized(type)), ErrorCode::unsupported, "'acme.thing'"));
  EXPECT_EQ(serialized(ok(vortex::parse_dtype(serialized(type), keep_unknown))), serialized(type));
  EXPECT_TRUE(ok(Extensions().resolve(type, vortex::UnknownIds::keep_opaque)).is_same_node(type));
}

TEST(VortexDecoders, FailuresNameTheId) {
  Extensions extensions;
  const auto decoder = [](Bytes, const DType&) { return Error(ErrorCode::io, "no luck", 42); };
  ok(extensions.add_decoder("acme.thing", decoder));
  const auto resolved = extensions.resolve(opaque("acme.thing", dtypes::utf8()));
  ASSERT_TRUE(fails(resolved, ErrorCode::io, "'acme.thing': its decoder failed: no luck"));
  EXPECT_EQ(resolved.error().host_code(), 42);
  constexpr auto invalid = ErrorCode::invalid_argument;
  EXPECT_TRUE(fails(extensions.add_decoder("acme.thing", decoder), invalid, "already"));
  EXPECT_TRUE(fails(extensions.add_decoder("vortex.date", decoder), invalid, "tarn itself"));
  EXPECT_TRUE(fails(extensions.add_decoder("acme.other", nullptr), invalid, "empty decoder"));
}

TEST(VortexEncoders, RunOncePerWriter) {
  int calls = 0;
  Extensions extensions;
  ok(extensions.add_encoder<TimeUnit>("acme.period", [&](TimeUnit) {
    ++calls;
    return hex("2a");
  }));
  const auto period = [] {
    return ok(dtypes::extension("acme.period", dtypes::utf8(), TimeUnit::days));
  };
  const auto writer = ok(DTypeWriter::create(
      dtypes::structure({{"a", period()}, {"b", dtypes::list(period().with_nullable())}}),
      extensions));
  MemorySink sink;
  ok(writer.write(sink));
  ok(writer.write(sink));
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(ok(vortex::parse_dtype(writer.bytes(), keep_unknown)).children()[0].type,
            opaque("acme.period", dtypes::utf8(), hex("2a")));
}

TEST(VortexEncoders, FailuresComeAtCreationAndNameTheId) {
  Extensions extensions;
  ok(extensions.add_encoder<std::size_t>("acme.sized", [](std::size_t size) -> Result<ByteVector> {
    if (size == 0) return Error(ErrorCode::io, "no luck");
    return ByteVector(size);
  }));
  const auto create = [&](const char* id, const Metadata& metadata) {
    return DTypeWriter::create(dtypes::list(ok(dtypes::extension(id, dtypes::utf8(), metadata))),
                               extensions);
  };
  constexpr auto invalid = ErrorCode::invalid_argument;
  EXPECT_TRUE(create("acme.sized", std::size_t{65536}).ok());
  EXPECT_TRUE(fails(create("acme.sized", std::size_t{65537}), ErrorCode::limit, "'acme.sized'"));
  EXPECT_TRUE(fails(create("acme.sized", std::size_t{0}), ErrorCode::io,
                    "'acme.sized': its encoder failed: no luck"));
  EXPECT_TRUE(fails(create("acme.sized", 1.5), invalid, "another type"));
  EXPECT_TRUE(
      fails(create("acme.unit", TimeUnit::days), invalid, "'acme.unit': its metadata needs"));
  EXPECT_TRUE(fails(create("acme.stamp", TimestampMetadata{}), invalid, "needs an encoder"));
  EXPECT_TRUE(fails(create("vortex.date", TimestampMetadata{}), invalid, "needs an encoder"));
  EXPECT_TRUE(fails(create("vortex.date", TimeUnit::days), invalid, "cannot be stored as utf8"));
}

}  // namespace
}  // namespace tarn::test
