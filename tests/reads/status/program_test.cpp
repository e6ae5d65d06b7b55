// `tarn inspect` on tables and on the files in them, and what `tarn maintain` says.

#include <filesystem>
#include <set>

#include <nlohmann/json.hpp>

#include "support/run.hpp"

namespace tarn::test {
namespace {

/// The first file under a golden folder whose name holds `part`.
std::string golden_file(const std::string& folder, std::string_view part) {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(golden(folder))) {
    const std::string name = entry.path().filename().string();
    if (entry.is_regular_file() && name.find(part) != std::string::npos)
      paths.insert(entry.path().string());
  }
  if (paths.empty()) throw std::runtime_error("no such file in " + folder);
  return *paths.begin();
}

testing::AssertionResult prints(const Outcome& outcome, int status, std::string_view words) {
  const std::string all = outcome.out + outcome.err;
  if (outcome.status == status && all.find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "exit " << outcome.status << ": " << all;
}

Outcome inspect_path(const std::string& path) {
  return run_from_root({TARN_PROGRAM, "inspect", path});
}

TEST(InspectFile, NamesWhatPaimonWrote) {
  const struct {
    const char* folder;
    const char* name;
    int status;
    const char* words;
  } cases[] = {
      {"table/history-2.1.1", "LATEST", 0, "snapshot-hint\nsnapshot_id: "},
      {"table/history-2.1.1", "index-manifest", 0, "content: index manifest"},
      {"columns/evolved-avro", ".avro", 0, "content: data"},
      {"key-plans/indexed/table/p=0", "index-", 0, "kind: "},
      {"other-writers/zeros", ".parquet", 1, "a data file in Parquet"},
      {"other-writers/orc-char", ".orc", 1, "a data file in ORC"},
      {"other-writers/orc-manifests", "manifest-list", 1, "a manifest list in ORC"},
      {"other-writers/parquet-manifests", "index-manifest", 1, "an index manifest in Parquet"},
      {"columns/omitted", ".blob", 1, "a blob file"},
      {"sidecars/buckets", ".sidecar", 1, "the sidecar of a manifest"}};
  for (const auto& [folder, name, status, words] : cases) {
    EXPECT_TRUE(prints(inspect_path(golden_file(folder, name)), status, words));
  }
}

TEST(InspectFile, GoesByTheNameOnlyWhereThereIsNoMagicNumber) {
  using namespace std::string_literals;
  const std::string uuid = "0175ac34-24a8-428c-8464-70dfc3e97924";
  const std::string btree = read_text(golden("btree/orders/index.bin"));
  const std::string cases[][3] = {
      {"index-" + uuid + "-0", "{\0\0\7"s, "the hash index"},
      {"lumina-global-index-" + uuid + ".index", "closed", "of type 'lumina'"},
      {"bitmap-global-index-" + uuid + ".index", "\2\0\0\0\10 and so on"s, "of Paimon 1.4"},
      {"data-" + uuid + "-0.json", "{\"id\": 1}\n", "in the format json"},
      {"consumer-a", "{\n  \"nextSnapshot\" : 3\n}", "a consumer"},
      {"btree-global-index-" + uuid + ".index", btree.substr(0, 100), "is truncated"},
      {"data-" + uuid + "-0.parquet", "PAR1 and no end", "is truncated"}};
  const TempFolder folder;
  for (const auto& [name, bytes, words] : cases) {
    write_file(folder / name, as_bytes(bytes));
    EXPECT_TRUE(prints(inspect_path(folder / name), 1, words)) << name;
  }
}

#if TARN_HAS_PARQUET

/// A copy of a table of six rows, whose BTree on `x` has its zeros out of order.
class InspectTable : public testing::Test {
 protected:
  InspectTable() {
    std::filesystem::copy(golden("other-writers/zeros"), copy.path(),
                          std::filesystem::copy_options::recursive);
  }

  Outcome command(const char* name, std::vector<std::string> words = {}) const {
    words.insert(words.begin(), {TARN_PROGRAM, name, copy.path()});
    return run_from_root(words);
  }

  nlohmann::json status(std::vector<std::string> words = {}) const {
    words.insert(words.end(), {"--format", "json"});
    const Outcome outcome = command("inspect", words);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return nlohmann::json::parse(outcome.out);
  }

  TempFolder copy;
};

TEST_F(InspectTable, ShowsAFaultUntilMaintainRepairsIt) {
  const std::string declared = "global-index.btree.index-columns=x";
  EXPECT_EQ(status()["indexes"][0]["health"], "disordered");
  EXPECT_EQ(status()["indexes"][0]["repair"], "tarn maintain TABLE --verify --build 'x=btree'");
  EXPECT_EQ(status({"--option", declared})["maintenance"]["added"].size(), 1U);
  EXPECT_TRUE(prints(command("maintain", {"--option", declared}), 0, "its keys are out of order"));

  const nlohmann::json index = status({"--verify", "--payloads"})["indexes"][0];
  EXPECT_EQ(index["health"], "sound");
  EXPECT_EQ(index["rows_covered"], 6);
  EXPECT_EQ(status({"--snapshot", "2"})["indexes"][0]["health"], "disordered");
  EXPECT_TRUE(status({"--snapshot", "1"})["indexes"].empty());

  const std::string path = copy / ("index/" + index["payloads"][0]["file_name"].get<std::string>());
  EXPECT_EQ(index["size"], std::filesystem::file_size(path));
  std::filesystem::remove(path);
  EXPECT_EQ(status()["indexes"][0]["health"], "lost");
  EXPECT_TRUE(prints(command("scan", {"--where", "x = 0"}), 1, "--verify --build 'x=btree'"));
  EXPECT_TRUE(
      prints(command("maintain", {"--verify", "--build", "x=btree"}), 0, "file is missing"));
  EXPECT_TRUE(prints(command("scan", {"--where", "x = 0.0", "--count"}), 0, "rows_read: 2"));
}

TEST_F(InspectTable, MaintainExplainsItself) {
  EXPECT_TRUE(prints(command("maintain"), 0, "tarn: note: no index is declared"));
  EXPECT_TRUE(prints(command("maintain", {"--drop", "x=btre"}), 1, "Did you mean 'btree'?"));
  for (const std::string path : {"idx", "oss://bucket/idx"}) {
    const Outcome outcome = command(
        "maintain", {"--build", "id=btree", "--option", "global-index.external-path=" + path});
    EXPECT_TRUE(prints(outcome, 1, "global-index.external-path"));
  }
  EXPECT_TRUE(
      prints(command("maintain", {"--build", "id=btree"}), 0, "scalar-index.search-mode=full"));
}

TEST(InspectAnyTable, NeverJudgesTheIndexesOfAPrimaryKeyTable) {
  const Outcome outcome = inspect_path(golden("key-plans/indexed/table/"));
  EXPECT_TRUE(prints(outcome, 0, "health: unchecked"));
  EXPECT_EQ(outcome.out.find("outdated"), std::string::npos);
  EXPECT_TRUE(prints(inspect_path(golden("table")), 1, "is not a Paimon table"));
}

#endif

}  // namespace
}  // namespace tarn::test
