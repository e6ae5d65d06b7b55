#include <unordered_set>

#include "types.hpp"

#if __has_include(<flatbuffers/flatbuffers.h>)
#include <flatbuffers/flatbuffers.h>
#endif

namespace tarn::test {
namespace {

// The expected texts restate the schemas in tests/python/vortex_goldens.py.
TEST(VortexFile, ReadsWhatVortexWrote) {
  EXPECT_EQ(golden_dtype("scalars").to_string(),
            "{nothing: null, flag: bool, maybe: bool?, uint8: u8, uint16: u16, uint32: u32, "
            "uint64: u64, int8: i8, int16: i16, int32: i32, int64: i64, halffloat: f16?, "
            "float: f32?, double: f64?, price: decimal(10, 2), hundreds: decimal(5, -2)?, "
            "wide: decimal(76, 3)?, 名前: utf8?, blob: binary}");
  EXPECT_EQ(golden_dtype("temporal").to_string(),
            "{date_days: vortex.date[days](i32), date_ms: vortex.date[ms](i64?), "
            "time_s: vortex.time[s](i32?), time_ms: vortex.time[ms](i32?), "
            "time_us: vortex.time[us](i64?), time_ns: vortex.time[ns](i64?), "
            "local_s: vortex.timestamp[s](i64?), local_ms: vortex.timestamp[ms](i64?), "
            "local_us: vortex.timestamp[us](i64?), local_ns: vortex.timestamp[ns](i64?), "
            "zoned_s: vortex.timestamp[s, UTC](i64), "
            "zoned_ms: vortex.timestamp[ms, Asia/Kolkata](i64), "
            "zoned_us: vortex.timestamp[us, +05:30](i64), "
            "zoned_ns: vortex.timestamp[ns, America/Argentina/Buenos_Aires](i64)}");
  EXPECT_EQ(golden_dtype("nested").to_string(),
            "{events: list({day: vortex.date[days](i32), "
            "at: list(vortex.timestamp[us, Europe/Oslo](i64?))?})?, "
            "embedding: fixed_size_list(f32, 3), "
            "alarms: fixed_size_list(vortex.time[ms](i32?), 2)?, "
            "seen: map(utf8, vortex.timestamp[us, Europe/Oslo](i64?))?, "
            "sorted: map(vortex.date[days](i32), i8?, sorted)}");
  EXPECT_EQ(golden_dtype("others").to_string(),
            "{id: vortex.uuid(fixed_size_list(u8, 16)?), document: vortex.json(utf8), "
            "any: variant?}");
  EXPECT_EQ(golden_dtype("column"),
            ok(dtypes::timestamp(TimeUnit::nanoseconds, "UTC")).with_nullable());
}

/// A file that has only a type, `gap` bytes before its postscript. `spec` is the slot of the
/// segment, 3 or 4, that gets a table whose first field is `scheme`.
ByteVector file_around(Bytes type, std::size_t gap, std::size_t spec = 0,
                       std::uint32_t scheme = 0) {
  detail::FlatBuilder postscript(std::pmr::new_delete_resource());
  const std::size_t root = postscript.table(0, {0});
  const auto size = static_cast<std::uint32_t>(type.size());
  // The offset is read as eight bytes, so the length's slot is pointed elsewhere below.
  const std::size_t slots = postscript.table(root, {8, 0, size, 0, 0});
  if (spec != 0) postscript.table(slots + 4 * spec, {scheme});
  detail::ByteWriter script = std::move(postscript).finish();
  std::byte* vtable = &script[slots - 4] - detail::load_le<std::int32_t>(&script[slots - 4]);
  detail::store_le<std::uint16_t>(vtable + 6, 12);
  for (std::size_t slot = 2; slot < 5; ++slot) {
    if (slot != spec) detail::store_le<std::uint16_t>(vtable + 4 + 2 * slot, 0);
  }
  detail::ByteWriter file;
  file.append(as_bytes({"VTXF\0\0\0\0", 8}));
  file.append(type);
  file.zeros(gap);
  file.append(script.bytes());
  file.le<std::uint16_t>(1);
  file.le<std::uint16_t>(static_cast<std::uint16_t>(script.size()));
  file.append(as_bytes("VTXF"));
  return file.to_vector();
}

TEST(VortexFile, TakesOneReadUnlessTheTypeIsFarFromTheEnd) {
  const auto reads = [](ByteVector file, const DType& expected) {
    Counters counters;
    EXPECT_EQ(ok(vortex::read_dtype(AnySource(MemorySource(std::move(file))), {},
                                    {.counters = &counters})),
              expected);
    return counters.reads.load();
  };
  const DType type = golden_dtype("nested");
  EXPECT_EQ(reads(read_file(golden("vortex/nested.vortex")), type), 1);
  EXPECT_EQ(reads(file_around(serialized(type), 60'000), type), 1);
  EXPECT_EQ(reads(file_around(serialized(type), 65'400), type), 2);
}

TEST(VortexFile, NamesWhatIsWrongWithAFile) {
  const auto read = [](ByteVector file) {
    return vortex::read_dtype(MemorySource(std::move(file)));
  };
  const ByteVector type = serialized(dtypes::utf8());
  const auto ending = [&](const std::string& digits) {
    ByteVector file = file_around(type, 0);
    const ByteVector end = hex(digits);
    std::copy_backward(end.begin(), end.end(), file.end());
    return read(file);
  };
  EXPECT_TRUE(fails(read({}), ErrorCode::corrupt, "magic"));
  EXPECT_TRUE(fails(ending("00"), ErrorCode::corrupt, "magic"));
  EXPECT_TRUE(fails(ending("56525458"), ErrorCode::unsupported, "obsolete"));
  EXPECT_TRUE(fails(ending("0200 0000 56545846"), ErrorCode::unsupported, "version 2"));
  EXPECT_TRUE(fails(ending("0100 ffff 56545846"), ErrorCode::corrupt, "postscript"));
  EXPECT_TRUE(fails(read(hex("56545846 08000000 04000400 04000000 0100 0c00 56545846")),
                    ErrorCode::not_found, "without its type"));
  EXPECT_EQ(ok(read(file_around(type, 0, 3, 0))), dtypes::utf8());
  EXPECT_TRUE(fails(read(file_around(type, 0, 3, 3)), ErrorCode::unsupported, "compressed"));
  EXPECT_TRUE(fails(read(file_around(type, 0, 4)), ErrorCode::unsupported, "encrypted"));
  ByteVector cut = file_around(type, 0);
  cut.erase(cut.begin() + 8, cut.begin() + 12);
  EXPECT_TRUE(fails(read(cut), ErrorCode::corrupt, "truncated"));
}

TEST(VortexFile, SurvivesEveryDamagedByte) {
  ByteVector file = file_around(serialized(golden_dtype("nested")), 0);
  int refused = 0;
  for (std::byte& byte : file) {
    for (const auto mask : {std::byte{0x04}, std::byte{0xff}}) {
      byte ^= mask;
      const auto type = vortex::read_dtype(MemorySource(Bytes(file)), keep_unknown);
      byte ^= mask;
      refused += !type.ok();
      if (!type.ok()) continue;
      ASSERT_EQ(ok(vortex::parse_dtype(serialized(*type), keep_unknown)), *type);
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(VortexType, RandomTypesRoundTripAndHashByContent) {
  Random random(5);
  std::unordered_set<DType> types;
  std::unordered_set<std::size_t> hashes;
  std::unordered_set<std::string> encodings;
  for (int i = 0; i < 1000; ++i) {
    const DType type = random_dtype(random, 4);
    ByteVector bytes = serialized(type);
    encodings.emplace(as_text(bytes));
    const DType parsed = ok(vortex::parse_dtype(bytes, keep_unknown));
    std::fill(bytes.begin(), bytes.end(), std::byte{0xee});  // it must not be a view
    ASSERT_EQ(parsed, type);
    ASSERT_EQ(parsed.hash(), type.hash());
    types.insert({type, parsed});
    hashes.insert(type.hash());
  }
  EXPECT_EQ(types.size(), encodings.size());
  EXPECT_EQ(hashes.size(), encodings.size());
}

TEST(VortexType, RefusesWhatVortexWould) {
  constexpr auto invalid = ErrorCode::invalid_argument;
  EXPECT_TRUE(fails(dtypes::decimal(77, 0), invalid, "decimal(77, 0)"));
  EXPECT_TRUE(fails(dtypes::decimal(5, 6), invalid, "decimal(5, 6)"));
  EXPECT_TRUE(fails(dtypes::date(TimeUnit::seconds), invalid, "unit s"));
  EXPECT_TRUE(fails(dtypes::time(TimeUnit::days), invalid, "unit days"));
  EXPECT_TRUE(fails(dtypes::map(dtypes::null(), dtypes::utf8()), invalid, "nullable"));
  EXPECT_TRUE(fails(dtypes::tagged_union({{"a", dtypes::utf8(), 1}, {"b", dtypes::utf8(), 1}}),
                    invalid, "twice"));
  EXPECT_TRUE(fails(vortex::DTypeWriter::create(dtypes::structure({{"\xff", dtypes::utf8()}})),
                    invalid, "UTF-8"));
}

/// Structs, `levels` deep, whose two members are one table and whose two names are one string.
ByteVector doubling_type(int levels, const std::string& name) {
  detail::FlatBuilder out(std::pmr::new_delete_resource());
  std::vector<std::size_t> pairs;
  std::size_t reference = 0;
  for (int level = 0; level < levels; ++level) {
    const std::size_t slots = out.table(out.table(reference, {7, 0}) + 4, {0, 0, 0});
    pairs.push_back(out.references(slots, 2));
    pairs.push_back(reference = out.references(slots + 4, 2));
    out.string(pairs.end()[-2], as_bytes(name));
  }
  out.table(out.table(reference, {1, 0}) + 4, {});
  ByteVector bytes = std::move(out).finish().to_vector();
  for (const std::size_t first : pairs) {
    detail::store_le(&bytes[first + 4], detail::load_le<std::uint32_t>(&bytes[first]) - 4);
  }
  return bytes;
}

TEST(VortexType, BoundsDepthNodesAndCopies) {
  const Context small{.limits = {.max_metadata_bytes = 100'000, .max_type_nodes = 1023}};
  EXPECT_TRUE(vortex::parse_dtype(doubling_type(9, "a"), {}, small).ok());
  EXPECT_TRUE(fails(vortex::parse_dtype(doubling_type(60, "a"), {}, small), ErrorCode::limit,
                    "max_type_nodes"));
  EXPECT_TRUE(fails(vortex::parse_dtype(doubling_type(9, std::string(200, 'a')), {}, small),
                    ErrorCode::limit, "max_metadata_bytes"));
  EXPECT_TRUE(
      fails(vortex::parse_dtype(doubling_type(64, "a")), ErrorCode::limit, "max_nesting_depth"));

  DType deep = dtypes::utf8();
  DType wide = deep;
  for (int level = 1; level < 64; ++level) {
    deep = dtypes::list(deep);
    wide = dtypes::structure({{"a", wide}, {"b", wide}});
  }
  EXPECT_EQ(ok(vortex::parse_dtype(serialized(deep))), deep);
  EXPECT_TRUE(fails(vortex::DTypeWriter::create(dtypes::list(deep)), ErrorCode::limit, "depth"));
  EXPECT_TRUE(fails(vortex::DTypeWriter::create(wide), ErrorCode::limit, "max_type_nodes"));
  EXPECT_TRUE(fails(vortex::Extensions().resolve(wide), ErrorCode::limit, "max_type_nodes"));
  const DType long_name = dtypes::structure({{std::string(100'000, 'a'), deep.element()}});
  EXPECT_TRUE(fails(vortex::DTypeWriter::create(long_name, {}, small), ErrorCode::limit,
                    "max_metadata_bytes"));
}

#if __has_include(<flatbuffers/flatbuffers.h>)
/// Vortex's schema, stated to FlatBuffers' verifier. For each kind, a letter for each slot: `b`yte,
/// `w`ord, `t`ype, `s`tring, `v`ector of bytes, and vectors of `S`trings and of `T`ypes.
bool verify_dtype(flatbuffers::Verifier& verifier, const flatbuffers::Table* type) {
  namespace fb = flatbuffers;
  constexpr std::string_view kinds[] = {"",   "b",   "bb",  "bbb", "b",    "b",   "STb",
                                        "tb", "stv", "twb", "b",   "STvb", "ttbb"};
  if (!type->VerifyTableStart(verifier) || !type->VerifyField<std::uint8_t>(verifier, 4, 1) ||
      !type->VerifyOffsetRequired(verifier, 6)) {
    return false;
  }
  const auto* table = type->GetPointer<const fb::Table*>(6);
  bool sound = table->VerifyTableStart(verifier);
  fb::voffset_t at = 2;
  for (const char slot : kinds[type->GetField<std::uint8_t>(4, 0) - 1]) {
    at += 2;
    if (slot == 'b' || slot == 'w') {
      sound = sound && (slot == 'b' ? table->VerifyField<std::uint8_t>(verifier, at, 1)
                                    : table->VerifyField<std::uint32_t>(verifier, at, 4));
    } else if (!sound || !table->VerifyOffsetRequired(verifier, at)) {
      return false;
    } else if (slot == 't') {
      sound = verify_dtype(verifier, table->GetPointer<const fb::Table*>(at));
    } else if (slot == 's') {
      sound = verifier.VerifyString(table->GetPointer<const fb::String*>(at));
    } else if (slot == 'v') {
      sound = verifier.VerifyVector(table->GetPointer<const fb::Vector<std::uint8_t>*>(at));
    } else if (slot == 'S') {
      const auto* names = table->GetPointer<const fb::Vector<fb::Offset<fb::String>>*>(at);
      sound = verifier.VerifyVector(names) && verifier.VerifyVectorOfStrings(names);
    } else {
      const auto* types = table->GetPointer<const fb::Vector<fb::Offset<fb::Table>>*>(at);
      if (!verifier.VerifyVector(types)) return false;
      for (const fb::Table* child : *types) sound = sound && verify_dtype(verifier, child);
    }
  }
  return sound && verifier.EndTable() && verifier.EndTable();
}

TEST(VortexType, PassesTheFlatBuffersVerifier) {
  const auto verify = [](Bytes bytes) {
    const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
    flatbuffers::Verifier verifier(data, bytes.size());
    return verifier.VerifyOffset(0) != 0 &&
           verify_dtype(verifier, flatbuffers::GetRoot<flatbuffers::Table>(data));
  };
  Random random(6);
  for (int i = 0; i < 500; ++i) {
    const DType type = random_dtype(random, 4);
    const ByteVector bytes = serialized(type);
    ASSERT_TRUE(verify(bytes)) << type.to_string();
    ASSERT_FALSE(verify(Bytes(bytes).first(bytes.size() - 8))) << type.to_string();
  }
}
#else
TEST(VortexType, PassesTheFlatBuffersVerifier) { GTEST_SKIP() << "FlatBuffers is not installed"; }
#endif

}  // namespace
}  // namespace tarn::test
