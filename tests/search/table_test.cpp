#include <span>

#include <tarn/maintenance/maintain.hpp>
#include <tarn/maintenance/scalar_family.hpp>
#include <tarn/maintenance/search_families.hpp>
#include <tarn/meta/deletion_vector.hpp>
#include <tarn/scan/text_search.hpp>
#include <tarn/scan/vector_search.hpp>
#include <tarn/search.hpp>
#include <tarn/types/predicate_parser.hpp>

#include "support/arrow_stream.hpp"
#include "support/memory_files.hpp"
#include "support/table_writer.hpp"
#include "vectors.hpp"

namespace tarn::test {
namespace {

const Options declares_vectors{{"global-index.vector.index-columns", "v"},
                               {"fields.v.global-index.vector.index-type", "ivf-flat"},
                               {"fields.v.dimension", "8"},
                               {"fields.v.metric", "l2"},
                               {"global-index.row-count-per-shard", "100"}};
const Options declares_text{{"global-index.full-text.index-columns", "body"},
                            {"global-index.row-count-per-shard", "100"}};

/// A table whose row n has `tag` n % 7, or null if that is 0; a random vector, or null if n % 10 is
/// 3; and the text of n % 4. It plays the host's reader too.
class Corpus final : public ColumnReader {
 public:
  explicit Corpus(const Options& options)
      : writer(files, "/t", "tag INT, v ARRAY<FLOAT>, body STRING", options) {}

  std::string append(std::uint64_t count) {
    for (const std::uint64_t end = size_ + count; size_ < end; ++size_) {
      if (size_ % 10 != 3) vectors[size_] = random_vector(random_, 8);
    }
    const DataFileMeta file = writer.new_file(count);
    writer.commit({{file}});
    return file.file_name;
  }

  Result<MaintenanceReport> try_maintain(FileSystem& store) {
    MaintenanceHost host{search_families(libraries), this};
    host.families.push_back(scalar_family());
    TARN_TRY(const Table table, Table::open(store, "/t"));
    return tarn::maintain(table, host);
  }
  MaintenanceReport maintain() { return ok(try_maintain(files)); }

  Result<SearchResult> nearest(const VectorQuery& query, std::optional<SearchMode> mode = {}) {
    return search_vectors(writer.view(), "v", query, {this, libraries, mode});
  }
  Result<SearchResult> text(std::string_view words, const RowSet* rows = nullptr,
                            std::optional<SearchMode> mode = {}) {
    return search_text(writer.view(), "body", {match_query(words), 1000, rows},
                       {this, libraries, mode});
  }

  /// With every list probed.
  SearchResult expect_brute_force(VectorMetric metric, const RowSet* rows = nullptr) {
    const Vector vector = random_vector(random_, 8);
    const VectorQuery query{vector, 25, 1000, 0, rows};
    SearchResult result = ok(nearest(query));
    EXPECT_TRUE(same_hits(result.hits, brute_force(vectors, query, metric)));
    return result;
  }

  Status read(const Field& column, const ColumnSlice& slice, ArrowArrayStream* out) override {
    static const std::string texts[] = {"a mountain lake", "running dogs", "the lakes run deep",
                                        ""};
    std::vector<std::int32_t> tags;
    std::vector<std::string> bodies;
    std::vector<std::int32_t> offsets{0};
    std::vector<std::size_t> nulls;
    Vector floats;
    for (std::uint64_t id = slice.rows.first; id <= slice.rows.last; ++id) {
      if (column.name == "v" ? !vectors.contains(id) : id % 7 == 0) nulls.push_back(tags.size());
      tags.push_back(static_cast<std::int32_t>(id % 7));
      bodies.push_back(texts[id % 4]);
      if (vectors.contains(id)) floats.insert(floats.end(), vectors[id].begin(), vectors[id].end());
      offsets.push_back(static_cast<std::int32_t>(floats.size()));
    }
    rows_read += slice.rows.size();
    const TestArray values = column.name == "v"
                                 ? TestArray::list(offsets, TestArray::numbers("f", floats))
                             : column.name == "tag" ? TestArray::numbers("i", tags)
                                                    : TestArray::strings(bodies);
    *out = stream_of({values.with_nulls(nulls)});
    return {};
  }

  MemoryFiles files;
  TableWriter writer;
  SearchLibraries libraries;
  Vectors vectors;
  std::uint64_t rows_read = 0;

 private:
  Random random_{31};
  std::uint64_t size_ = 0;
};

std::vector<VectorHeader> headers_in(FileSystem& files) {
  const TableView view = ok(TableView::latest(ok(Table::open(files, "/t"))));
  std::vector<VectorHeader> headers;
  for (const IndexEntry& entry : view.indexes()) {
    headers.push_back(ok(read_vector_header(ok(view.open_index(entry)))));
  }
  return headers;
}

TEST(TableSearch, EqualsBruteForceWithNoPartialAndFullCoverage) {
  for (const VectorMetric metric : all_metrics) {
    Corpus corpus(declares_vectors);
    corpus.writer.set_options(
        {{"fields.v.metric", std::string(to_string(metric))}, {"fields.v.nlist", "4"}});
    EXPECT_TRUE(corpus.expect_brute_force(metric).hits.empty());
    corpus.append(250);
    EXPECT_EQ(corpus.expect_brute_force(metric).rows_unindexed, 250);
    const std::vector<IndexEntry> added = corpus.maintain().added;
    ASSERT_EQ(added.size(), 3);
    EXPECT_EQ(added[0].row_count, 100);  // nulls count
    EXPECT_EQ(as_text(*added[0].global->meta), "{}");
    corpus.rows_read = 0;
    EXPECT_EQ(corpus.expect_brute_force(metric).rows_indexed, 250);
    EXPECT_EQ(corpus.rows_read, 0);
    corpus.append(40);
    EXPECT_EQ(corpus.expect_brute_force(metric).rows_unindexed, 40);
    EXPECT_EQ(corpus.rows_read, 40);
  }
}

TEST(TableSearch, TheModeDecidesOnUnindexedRows) {
  Corpus corpus(declares_vectors);
  corpus.append(50);
  corpus.maintain();
  corpus.append(50);
  const VectorQuery query{corpus.vectors[70], 1};
  EXPECT_EQ(ok(corpus.nearest(query, SearchMode::full)).hits[0], (Hit{70, 1}));
  EXPECT_EQ(ok(corpus.nearest(query, SearchMode::detail)).hits[0], (Hit{70, 1}));
  EXPECT_TRUE(fails(search_vectors(corpus.writer.view(), "v", query), ErrorCode::invalid_argument,
                    "ColumnReader"));
  corpus.writer.set_options({{"vector-index.search-mode", "fast"}});
  EXPECT_LT(ok(corpus.nearest(query)).hits[0].row_id, 50);
  EXPECT_TRUE(fails(corpus.nearest({Vector{1, 2}}), ErrorCode::invalid_argument, "2 dimensions"));
  EXPECT_TRUE(fails(search_vectors(corpus.writer.view(), "tag", query), ErrorCode::invalid_argument,
                    "not INT"));
}

TEST(TableSearch, FiltersByPredicates) {
  Corpus corpus(declares_vectors);
  corpus.append(150);
  const auto check = [&](std::string_view sql, const auto& holds) {
    const TableView view = corpus.writer.view();
    const RowSet rows =
        ok(exact_rows(view, ok(parse_predicate(sql, view.schema().fields)), &corpus));
    RowSet expected;
    for (std::uint64_t id = 0; id < view.live_rows().count(); ++id) {
      if (holds(id)) expected.add(id);
    }
    EXPECT_TRUE(rows == expected) << sql;
    corpus.expect_brute_force(VectorMetric::l2, &rows);
  };
  for (int round = 0; round < 3; ++round) {  // with no scalar index, a whole one and a partial one
    check("tag <> 2", [](std::uint64_t id) { return id % 7 != 0 && id % 7 != 2; });
    check("tag IS NULL OR tag > 5", [](std::uint64_t id) { return id % 7 == 0 || id % 7 == 6; });
    check("tag = 1 AND body LIKE '%lake%'",
          [](std::uint64_t id) { return id % 7 == 1 && id % 2 == 0; });
    check("tag > 9", [](std::uint64_t) { return false; });
    corpus.writer.set_options({{"global-index.btree.index-columns", "tag"}});
    corpus.maintain();
    if (round == 1) corpus.append(30);
  }
  EXPECT_TRUE(fails(exact_rows(corpus.writer.view(), Predicate::opaque(), &corpus),
                    ErrorCode::unsupported, "cannot decide"));
}

TEST(TableSearch, LeavesOutDeletedRows) {
  Corpus corpus(declares_vectors);
  corpus.append(10);
  const std::string file = corpus.append(170);
  const auto out = ok(corpus.files.create("/t/index/deletions", IfExists::fail));
  auto deletions =
      ok(DeletionFileWriter<OutputFile>::create(*out, "", DeletionVectorKind::bitmap32));
  const DeletionFile stored = ok(deletions.add(RowSet::of_range({10, 129})));
  ok(out->commit());
  using detail::Json;
  const Json ranges = Json::array({Json::array({file, stored.offset, stored.length, 120})});
  Snapshot snapshot = *corpus.writer.view().snapshot();
  snapshot.index_manifest = corpus.writer.write_avro(
      detail::index_manifest_schema,
      {Json::array({1, 0, std::string(as_text(BinaryRow().serialize())), 0, "DELETION_VECTORS",
                    "deletions", 0, 1, ranges, nullptr, nullptr})});
  corpus.writer.write_snapshot(snapshot);
  corpus.vectors.erase(corpus.vectors.find(20), corpus.vectors.find(140));
  EXPECT_EQ(corpus.expect_brute_force(VectorMetric::l2).rows_unindexed, 60);
  const Vectors live = corpus.vectors;
  for (std::uint64_t id = 20; id < 140; ++id)
    corpus.vectors[id] = Vector(8);  // payloads hold these
  corpus.maintain();
  corpus.vectors = live;
  EXPECT_EQ(corpus.expect_brute_force(VectorMetric::l2).rows_indexed, 60);
}

// An example of docs/search.md.
tarn::Result<tarn::SearchResult> nearest_tagged(const tarn::TableView& view,
                                                tarn::ColumnReader& columns,
                                                std::span<const float> vector) {
  TARN_TRY(const tarn::RowSet rows, tarn::exact_rows(view, tarn::Column("tag") == 5, &columns));
  return tarn::search_vectors(view, "v", {.vector = vector, .top_k = 3, .rows = &rows},
                              {.columns = &columns});
}

TEST(TableSearch, Example) {
  Corpus corpus(declares_vectors);
  corpus.append(20);
  const SearchResult result = ok(nearest_tagged(corpus.writer.view(), corpus, corpus.vectors[12]));
  EXPECT_EQ(result.hits.size(), 3);
  EXPECT_EQ(result.hits[0], (Hit{12, 1}));
}

TEST(TableSearch, AnIndexBuiltByHandLendsItsMetricToUnindexedRows) {
  Corpus corpus({});
  corpus.append(50);
  corpus.expect_brute_force(VectorMetric::inner_product);
  ok(build_index(corpus.writer.table(), "v", "ivf-flat",
                 {search_families(),
                  &corpus,
                  nullptr,
                  {{"ivf-flat.metric", "cosine"}, {"ivf-flat.dimension", "8"}}}));
  corpus.append(50);
  EXPECT_EQ(corpus.expect_brute_force(VectorMetric::cosine).rows_indexed, 50);
}

TEST(VectorMaintenance, ANewMetricOrDimensionReplacesEveryPayloadInOneSnapshot) {
  Corpus corpus(declares_vectors);
  corpus.append(250);
  const std::int64_t built = *corpus.maintain().snapshot_id;
  corpus.writer.set_options({{"fields.v.nlist", "7"},
                             {"fields.v.train.seed", "5"},
                             {"fields.v.train.sample-ratio", "0.5"}});
  EXPECT_FALSE(corpus.maintain().snapshot_id);

  corpus.writer.set_options({{"fields.v.metric", "cosine"}});
  EXPECT_EQ(corpus.expect_brute_force(VectorMetric::cosine).skipped.size(), 3);
  EXPECT_TRUE(fails(corpus.nearest({corpus.vectors[0]}, SearchMode::fast), ErrorCode::unsupported,
                    "built for l2"));
  const MaintenanceReport replaced = corpus.maintain();
  EXPECT_EQ(replaced.snapshot_id, built + 1);
  EXPECT_EQ(replaced.retired.size(), 3);
  EXPECT_EQ(headers_in(corpus.files),
            std::vector(3, VectorHeader{"ivf-flat", 8, VectorMetric::cosine}));

  corpus.writer.set_options({{"fields.v.dimension", "4"}});
  EXPECT_TRUE(fails(corpus.try_maintain(corpus.files), ErrorCode::invalid_argument,
                    "row 0 has 8 dimensions"));
  for (auto& [id, vector] : corpus.vectors) vector.resize(4);
  EXPECT_EQ(corpus.maintain().snapshot_id, built + 2);
  EXPECT_EQ(headers_in(corpus.files),
            std::vector(3, VectorHeader{"ivf-flat", 4, VectorMetric::cosine}));
}

TEST(VectorMaintenance, AnInterruptedReplacementNeverMixesPayloads) {
  Corpus corpus(declares_vectors);
  corpus.writer.set_options(
      {{"global-index.row-count-per-shard", "4"}, {"commit.max-retries", "0"}});
  corpus.append(8);
  const std::int64_t built = *corpus.maintain().snapshot_id;
  corpus.writer.set_options({{"fields.v.metric", "cosine"}});
  const std::vector before(2, VectorHeader{"ivf-flat", 8, VectorMetric::l2});
  const std::vector after(2, VectorHeader{"ivf-flat", 8, VectorMetric::cosine});
  int interruptions = 0;
  for (bool died = true; died; ++interruptions) {
    MemoryFiles fork(corpus.files);
    int changes = 0;
    died = false;
    HookedFiles dying(fork, [&](const HookedFiles::Call& call) -> Status {
      const bool is_change = call.name == "write" || call.name == "commit";
      died = died || (is_change && changes++ == interruptions);
      return died ? Error(ErrorCode::io, "the process died") : Status();
    });
    static_cast<void>(corpus.try_maintain(dying));
    EXPECT_TRUE(headers_in(fork) == before || headers_in(fork) == after);
    ok(corpus.try_maintain(fork));
    EXPECT_EQ(headers_in(fork), after);
    EXPECT_EQ(ok(ok(Table::open(fork, "/t")).latest_snapshot())->id, built + 1);
  }
  EXPECT_GT(interruptions, 12);
}

TEST(VectorMaintenance, AShardOfNullsGetsNoPayload) {
  Corpus corpus(declares_vectors);
  corpus.append(150);
  corpus.vectors.erase(corpus.vectors.begin(), corpus.vectors.find(100));
  EXPECT_EQ(corpus.maintain().added.size(), 1);
  EXPECT_FALSE(corpus.maintain().snapshot_id);
  corpus.expect_brute_force(VectorMetric::l2);
}

TEST(VectorMaintenance, LeavesAloneWhatItCannotBuildOrRead) {
  Corpus corpus(declares_vectors);
  corpus.append(100);
  const auto foreign = [&](const std::string& type, RowRange rows, const std::string& meta) {
    const Bytes bytes = as_bytes(meta);
    const std::string payload(100, '?');
    const Table table = corpus.writer.table();
    ok(detail::write_whole_file(table.files(), table.location() + "/index/" + type + "-file",
                                as_bytes(payload), IfExists::fail));
    return IndexEntry{
        .type = type,
        .file_name = type + "-file",
        .file_size = payload.size(),
        .row_count = rows.size(),
        .global = GlobalIndexEntry{rows, 1, {}, ByteVector(bytes.begin(), bytes.end())}};
  };
  corpus.writer.commit_indexes(
      {foreign("lumina", {0, 99}, ""), foreign("ivf-flat", {0, 49}, R"({"routed":1})")});
  const MaintenanceReport report = corpus.maintain();
  EXPECT_TRUE(report.retired.empty());
  EXPECT_EQ(report.added.at(0).global->rows, (RowRange{50, 99}));
  const SearchResult result = corpus.expect_brute_force(VectorMetric::l2);
  ASSERT_EQ(result.skipped.size(), 2);
  EXPECT_EQ(result.skipped[0].type, "lumina");

  const auto files = corpus.files.paths();
  const auto refused = [&](const Options& options, std::string_view words) {
    EXPECT_TRUE(fails(validate_declarations(corpus.writer.schema(), search_families(), options),
                      ErrorCode::unsupported, words));
    EXPECT_TRUE(
        fails(maintain(corpus.writer.table(), {search_families(), &corpus, nullptr, options}),
              ErrorCode::unsupported, words));
  };
  refused({{"fields.v.global-index.vector.index-type", "diskann"}},
          "'diskann' needs Apache's paimon-vindex");
  refused(declares_text, "'full-text' needs Apache's paimon-ftindex");
  EXPECT_EQ(corpus.files.paths(), files);
  EXPECT_TRUE(fails(corpus.text("lake"), ErrorCode::unsupported, "paimon-ftindex"));
}

TEST_F(WithLibraries, ANewAlgorithmReplacesEveryPayload) {
  Corpus corpus(declares_vectors);
  corpus.libraries = libraries;
  corpus.append(150);
  corpus.maintain();
  for (const std::string type : {"ivf-sq", "ivf-pq", "ivf-rq", "diskann"}) {
    corpus.writer.set_options({{"fields.v.global-index.vector.index-type", type}});
    EXPECT_EQ(corpus.maintain().retired.size(), 2);
    EXPECT_EQ(headers_in(corpus.files), std::vector(2, VectorHeader{type, 8, VectorMetric::l2}));
    const SearchResult result = ok(corpus.nearest({corpus.vectors[120], 1}));
    EXPECT_EQ(result.rows_indexed, 150);
    EXPECT_EQ(result.hits.at(0).row_id, 120);
  }
  corpus.libraries = {};
  EXPECT_EQ(corpus.expect_brute_force(VectorMetric::l2).skipped.size(), 2);
}

TEST_F(WithLibraries, UnindexedTextScoresAsItsPayloadWill) {
  Corpus corpus(declares_text);
  corpus.libraries = libraries;
  corpus.writer.set_options({{"full-text.stem", "false"}});
  corpus.append(100);
  const RowSet some = RowSet::of_range({90, 110});
  const auto ids = [](const SearchResult& result) {
    RowSet rows;
    for (const Hit& hit : result.hits) rows.add(hit.row_id);
    return rows;
  };
  EXPECT_EQ(ok(corpus.text("lake")).hits.size(), 21);  // a quarter of the rows, less four nulls
  EXPECT_TRUE(ok(corpus.text("lake", nullptr, SearchMode::fast)).hits.empty());
  EXPECT_EQ(as_text(*corpus.maintain().added.at(0).global->meta), R"({"stem":"false"})");
  corpus.append(30);
  const SearchResult partly = ok(corpus.text("lake dogs", &some));
  EXPECT_TRUE(ids(partly) == (RowSet{92, 93, 96, 97, 100, 101, 104, 108, 109}));
  EXPECT_EQ(partly.rows_unindexed, 11);
  corpus.maintain();
  const SearchResult wholly = ok(corpus.text("lake dogs", &some));
  EXPECT_EQ(wholly.rows_unindexed, 0);
  EXPECT_TRUE(same_hits(partly.hits, wholly.hits));
}

TEST_F(WithLibraries, ANewAnalyzerRebuildsTheText) {
  Corpus corpus(declares_text);
  corpus.libraries = libraries;
  corpus.append(120);
  corpus.maintain();
  const std::size_t stemmed = ok(corpus.text("lake")).hits.size();
  corpus.writer.set_options({{"full-text.stem", "TRUE"}});  // which it was
  EXPECT_FALSE(corpus.maintain().snapshot_id);
  corpus.writer.set_options({{"full-text.stem", "false"}});
  const SearchResult raw = ok(corpus.text("lake"));
  EXPECT_EQ(raw.skipped.size(), 2);
  EXPECT_LT(raw.hits.size(), stemmed);
  const MaintenanceReport report = corpus.maintain();
  EXPECT_EQ(report.retired.size(), 2);
  EXPECT_EQ(report.added.size(), 2);
  EXPECT_TRUE(same_hits(ok(corpus.text("lake")).hits, raw.hits));
  corpus.writer.set_options({{"deletion-vectors.enabled", "true"}});
  EXPECT_TRUE(fails(corpus.try_maintain(corpus.files), ErrorCode::unsupported, "deletion vectors"));
}

}  // namespace
}  // namespace tarn::test
