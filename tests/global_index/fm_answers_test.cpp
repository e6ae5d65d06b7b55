#include <sstream>

#include <nlohmann/json.hpp>

#include <tarn/codec/lz4.hpp>
#include <tarn/global_index.hpp>

#include "global_index/fm_harness.hpp"

// What an fm index answers: beside Java's files, and beside a plain scan.

namespace tarn::test::fm {
namespace {

testing::AssertionResult loses_no_row(const Match& match, const RowSet& truth) {
  if (match.is_unknown() ||
      (match.is_exact() ? match.rows() == truth : (truth - match.rows()).empty()))
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << testing::PrintToString(match) << ", but a scan finds " << testing::PrintToString(truth);
}

void expect_golden_answers(const FmReader& reader, const nlohmann::json& queries) {
  ASSERT_FALSE(queries.empty());
  for (const auto& query : queries) {
    RowSet expected;
    for (const auto& range : query["ranges"]) expected.add_range({range[0], range[1]});
    const std::string text = query["where"];
    const Match match = ok(reader.query(where(text)));
    EXPECT_TRUE(loses_no_row(match, expected)) << text;
    const bool counts_characters = text.starts_with("k LIKE") && text.find('_') != text.npos;
    EXPECT_TRUE(match.is_exact() || counts_characters) << text;
  }
}

TEST(Fm, IsReadAndWrittenAsJavaDoes) {
  const std::vector<std::string> names = names_in(golden("fm"));
  ASSERT_GE(names.size(), 8U);
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    const std::string folder = golden("fm/" + name);
    const auto facts = nlohmann::json::parse(read_text(folder + "/case.json"));
    const ByteVector meta = hex(facts["meta_hex"]);
    const AnySource file = ok(FileSource::open(folder + "/index.bin"));
    expect_golden_answers(ok(FmReader::open(file, text_column(), full_context(), {.meta = meta})),
                          facts["queries"]);

    Texts texts;
    std::istringstream lines(read_text(folder + "/rows.jsonl"));
    for (std::string line; std::getline(lines, line);) {
      const auto cell = nlohmann::json::parse(line)["k"];
      texts.push_back(cell.is_null() ? std::nullopt : std::optional(cell.get<std::string>()));
    }
    const FmSummary summary = ok(FmReader::verify(file, full_context()));
    EXPECT_EQ(summary.meta, meta);
    EXPECT_EQ(summary.rows, (RowRange{0, texts.size() - 1}));
    EXPECT_EQ(summary.null_count, std::count(texts.begin(), texts.end(), std::nullopt));

    const Indexed ours(texts,
                       ok(FmWriteOptions::from(Options(facts["options"].get<Options::Map>()))));
    EXPECT_EQ(ours.written.size, ours.bytes.size());
    EXPECT_EQ(ours.written.row_count, texts.size());
    if (facts["deterministic"]) {
      EXPECT_EQ(to_hex(ours.bytes), to_hex(read_file(folder + "/index.bin")));
      EXPECT_EQ(ours.written.meta, meta);
    } else {
      expect_golden_answers(ours.open(), facts["queries"]);
    }
  }
}

/// Few characters, so that pieces recur: of one to four bytes, some of which share their first.
class RandomText {
 public:
  explicit RandomText(std::uint64_t seed) : random(seed), letters_(2 + random.below(9)) {}

  std::string word(std::uint64_t most) {
    using namespace std::string_view_literals;
    constexpr std::string_view letters[] = {"a",    "é", "文", "😀", "b",
                                            "\0"sv, "è", "😁", "\1", "\x7f"};
    std::string text;
    // Now and then it takes a character that the column may lack.
    for (auto n = random.below(most + 1); n != 0; --n)
      text += letters[random.below(is_asking && random.one_in(12) ? std::size(letters) : letters_)];
    return text;
  }

  /// A test that the index has all it needs to answer exactly.
  Predicate exact_test() {
    const Op ops[] = {Op::equal,         Op::less,           Op::less_equal,  Op::greater,
                      Op::greater_equal, Op::contains,       Op::starts_with, Op::ends_with,
                      Op::contains,      Op::null_safe_equal};
    if (random.one_in(12)) return {Op::is_null, "k"};
    if (random.one_in(10)) return {Op::in, "k", {word(3), word(2), word(1)}};
    if (random.one_in(10)) return {Op::between, "k", {word(3), word(3)}};
    return {random.pick(ops), "k", {word(3)}};
  }

  Predicate pattern() {
    std::string text = word(2);
    for (auto n = 1 + random.below(3); n != 0; --n)
      text += (random.one_in(4) ? "_" : "%") + word(2);
    return {Op::like, "k", {text}};
  }

  Predicate tree(int depth, bool with_patterns) {
    if (depth == 0 || random.one_in(3))
      return with_patterns && random.one_in(2) ? pattern() : exact_test();
    Predicate left = tree(depth - 1, with_patterns);
    if (random.one_in(4)) return !std::move(left);
    Predicate right = tree(depth - 1, with_patterns);
    return random.one_in(2) ? std::move(left) && std::move(right)
                            : std::move(left) || std::move(right);
  }

  Random random;
  bool is_asking = false;

 private:
  std::uint64_t letters_;
};

TEST(Fm, AgreesWithAScanOnRandomText) {
  int supersets = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    RandomText source(seed);
    Random& random = source.random;
    Texts texts(1 + random.below(70));
    for (auto& text : texts) {
      if (!random.one_in(8)) text = source.word(7);
    }
    const Indexed index(texts, {.partition_size = 30 + random.below(900),
                                .partition_row_count = 1 + random.below(90),
                                .sample_rate = 1U << random.below(6),
                                .compression = {static_cast<Compression>(random.below(4))}});
    const FmReader reader = index.open();
    source.is_asking = true;
    for (int i = 0; i < 24; ++i) {
      const bool with_patterns = i % 2 == 1;
      const Predicate asked = source.tree(2, with_patterns);
      const Match match = ok(reader.query(asked));
      ASSERT_TRUE(loses_no_row(match, index.scan(asked))) << "seed " << seed << ", query " << i;
      ASSERT_TRUE(with_patterns || match.is_exact()) << "seed " << seed << ", query " << i;
      supersets += match.kind() == Match::Kind::superset ? 1 : 0;
    }
  }
  EXPECT_GT(supersets, 20);
}

TEST(Fm, APatternGivesTheRowsThatHaveAllItsPieces) {
  const Indexed index(Texts{"ab", "ba", "a-b", "a", std::nullopt, "", "cab"});
  const FmReader reader = index.open();
  const auto answer = [&](std::string_view text) { return ok(reader.query(where(text))); };
  EXPECT_EQ(answer("k LIKE '%a%b%'"), Match::superset({0, 1, 2, 6}));
  EXPECT_EQ(answer("k LIKE 'a%b'"), Match::superset({0, 2}));
  EXPECT_EQ(answer("k LIKE '_a'"), Match::superset({1, 3}));
  EXPECT_EQ(answer("k LIKE '%a%z%'"), Match::exact({}));
  EXPECT_EQ(answer("k NOT LIKE '%b'"), Match::exact({1, 3, 5}));
  EXPECT_EQ(answer("k = ''"), Match::exact({5}));
  EXPECT_EQ(answer("k LIKE '__'"), Match::unknown());
  EXPECT_EQ(answer("k NOT LIKE '%a%b%'"), Match::unknown());
}

TEST(Fm, CrossesTheEndsOfBlocks) {
  const Indexed index(log_lines(6600), {.sample_rate = 8});  // 270,601 symbols
  const FmReader reader = index.open();
  for (const char* text : {"k LIKE '%=659%'", "k LIKE '%zq%'", "k LIKE 'GET id=1%'", "k LIKE '%x'"})
    EXPECT_EQ(ok(reader.query(where(text))), Match::exact(index.scan(where(text)))) << text;
}

TEST(Fm, TakesTextWithEveryByte) {
  Texts texts;
  for (int byte = 0; byte < 256; ++byte)
    texts.emplace_back(std::string{static_cast<char>(byte), static_cast<char>(byte * 7)});
  const Indexed index(texts);
  EXPECT_EQ(index.bytes, Indexed(texts, {}, plain_sorter).bytes);
  for (const std::string& piece :
       {std::string(1, '\0'), std::string("\x7f"), std::string("\1\7")}) {
    const Predicate asked{Op::contains, "k", {piece}};
    EXPECT_EQ(ok(index.open().query(asked)), Match::exact(index.scan(asked)));
  }
}

// The code in docs/substrings.md.
tarn::Result<tarn::Match> find_timeouts(tarn::SuffixSorter sorter) {
  static constexpr tarn::Codecs codecs{.lz4 = tarn::lz4_codec};
  const tarn::Context context{.codecs = &codecs};

  tarn::MemorySink file;
  TARN_TRY(auto writer, tarn::FmWriter::create(file, sorter, {}, context));
  TARN_CHECK(writer.add("GET /orders: timeout after 30 s"));
  TARN_CHECK(writer.add_null());
  TARN_CHECK(writer.add("GET /users: 200"));
  TARN_CHECK(writer.finish());

  const tarn::Field column{"line", tarn::types::string()};
  TARN_TRY(auto index, tarn::FmReader::open(tarn::MemorySource(file.bytes()), column, context));
  return index.query(tarn::Column("line").like("%timeout%"));
}

TEST(Fm, TheManualsExample) { EXPECT_EQ(ok(find_timeouts(best_sorter)), Match::exact({0})); }

}  // namespace
}  // namespace tarn::test::fm
