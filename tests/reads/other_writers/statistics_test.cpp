#include <tarn/split.hpp>

#include "reads/other_writers/other_writers.hpp"

namespace tarn::test {
namespace {

TEST(OldPypaimonStatistics, OfWideTypesAreUnknown) {
  const SnapshotView view = other_writer("pypaimon-statistics");
  for (const char* where : {"wide = 0", "wide = 0.05", "micros > '2026-01-02 00:00:00'"}) {
    EXPECT_EQ(verdict_on(view, where), Verdict::maybe) << where;
  }
  EXPECT_EQ(verdict_on(view, "id > 1"), Verdict::none);
  EXPECT_EQ(verdict_on(view, "wide IS NULL"), Verdict::none);
}

TEST(OldPypaimonStatistics, ThatAreShiftedCanBeDistrusted) {
  const SnapshotView view = other_writer("pypaimon-statistics");
  const std::string where = "millis = '2026-01-02 12:00:00'";
  EXPECT_EQ(verdict_on(view, where), Verdict::none) << "the golden must have the fault";
  const Options off{{"tarn.statistics.read.enabled", "false"}};
  EXPECT_EQ(verdict_on(view, where, {.overrides = off}), Verdict::maybe);
  EXPECT_EQ(verdict_on(view, "id >= 0 AND wide IS NOT NULL", {.overrides = off}), Verdict::maybe);

  Query query{.where = ok(parse_predicate(where, view.schema().fields))};
  query.options.files.use_statistics = false;
  EXPECT_EQ(ok(plan_table(view, query, view.table().context())).files_to_read, 1U);
}

TEST(OldPypaimonStatistics, DoNotHideANullPartition) {
  const SnapshotView view = other_writer("pypaimon-null-key");
  EXPECT_EQ(verdict_on(view, "x IS NULL"), Verdict::all);
  EXPECT_EQ(verdict_on(view, "x IS NOT NULL"), Verdict::none);
}

TEST(OrcStatistics, OfCharAreUnknown) {
  const SnapshotView view = other_writer("orc-char");
  EXPECT_EQ(verdict_on(view, "x = 'a'"), Verdict::maybe);
  EXPECT_EQ(verdict_on(view, "x <> 'a'"), Verdict::maybe);
  EXPECT_EQ(verdict_on(view, "x IS NULL"), Verdict::none);
  EXPECT_EQ(verdict_on(view, "id = 1"), Verdict::none);
}

BinaryRow row_of_words(const std::vector<std::uint64_t>& words, std::size_t arity = 1) {
  return ok(BinaryRow::of(Buffer::adopt(TestArray::raw(words)), arity));
}

/// Of a file of two rows with one column, `c`.
Verdict verdict_by(const std::string& type, const SimpleStats& stats, const std::string& where) {
  MemoryFiles files;
  TableWriter writer(files, "/t", "c " + type);
  DataFileMeta file = writer.new_file(2);
  file.value_stats = stats;
  writer.commit({{file}});
  return verdict_on(writer.view(), where);
}

TEST(MalformedStatistics, PruneNothingAndProveNothing) {
  constexpr std::uint64_t past_slots = std::uint64_t{16} << 32;
  const struct {
    const char* type;
    BinaryRow bound;
    const char* value;
  } cases[] = {
      {"STRING", row_of_words({0, past_slots | 9}), "'a'"},
      {"STRING", row_of_words({0, 0}), "'a'"},
      {"DECIMAL(20, 0)", row_of_words({0, 5}), "5"},
      {"DECIMAL(20, 0)", row_of_words({0, static_cast<std::uint64_t>(-5)}), "-5"},
      {"DECIMAL(20, 0)", row_of_words({0, past_slots | 16, 0x11, 0x11}), "5"},
      {"TIMESTAMP(6)", row_of_words({0, 1000}), "'1970-01-01 00:00:01'"},
      {"TIMESTAMP(6)", row_of_words({0, past_slots, INT64_MAX}), "'1970-01-01 00:00:01'"},
  };
  for (const auto& [type, bound, value] : cases) {
    for (const std::string test : {"c = ", "c <> "}) {
      EXPECT_EQ(verdict_by(type, {bound, bound, {0}}, test + value), Verdict::maybe) << type;
    }
  }
  const BinaryRow sound = row_of_words({0, past_slots | 1, 5, 0});
  EXPECT_EQ(verdict_by("DECIMAL(20, 0)", {sound, sound, {0}}, "c = 5"), Verdict::all);
}

/// A serialized row's arity comes first. This gives each copy of `row` one that it cannot hold.
void forge_arity(ByteVector& bytes, const BinaryRow& row) {
  const ByteVector stored = row.serialize();
  auto at = std::search(bytes.begin(), bytes.end(), stored.begin(), stored.end());
  ASSERT_NE(at, bytes.end());
  for (; at != bytes.end(); at = std::search(at, bytes.end(), stored.begin(), stored.end())) {
    at[3] = std::byte{9};
  }
}

TEST(RowsOfBoundsThatDoNotDecode, FailNeitherAManifestNorASplit) {
  MemoryFiles files;
  TableWriter writer(files, "/t", "c INT");
  DataFileMeta file = writer.new_file(2);
  const BinaryRow bound = TableWriter::partition(77);
  file.value_stats = {bound, bound, {0}};
  writer.commit({{file}});
  EXPECT_EQ(verdict_on(writer.view(), "c = 1"), Verdict::none);

  ByteVector split = ok(encode_split(plan_where(writer.view(), "").splits[0].split));
  forge_arity(split, bound);
  EXPECT_EQ(ok(decode_split(Buffer::adopt(split))).data_files[0].value_stats, SimpleStats());

  const std::string path =
      "/t/manifest/" + detail::ViewParts::state(writer.view()).manifests[0].file_name;
  const AnySource source = ok(files.open(path));
  const Buffer stored = ok(read_extent(source, {0, source.size()}, {}));
  ByteVector manifest(stored.bytes.begin(), stored.bytes.end());
  forge_arity(manifest, bound);
  ok(detail::write_whole_file(files, path, manifest, IfExists::replace));
  EXPECT_EQ(verdict_on(writer.view(), "c = 1"), Verdict::maybe);
}

TEST(DistrustedStatistics, SkipNoManifest) {
  MemoryFiles files;
  ModelTable model(files, {}, "/t", /*partitioned=*/true);
  model.append(3, 1);
  model.append(3, 2);
  const SnapshotView view = latest_of(model.table());
  for (const bool trusts : {true, false}) {
    const Query query{.where = Column("p") == 1, .options = {.files = {.use_statistics = trusts}}};
    const auto planning = ok(detail::Planning::start(view, query, {}, true));
    while (ok(planning->next())) {
    }
    EXPECT_EQ(planning->summary().manifests_read, trusts ? 1U : 2U);
    EXPECT_EQ(planning->summary().files_to_read, 1U);
  }
}

}  // namespace
}  // namespace tarn::test
