// Frozen: a host of tarn 0.2. It writes each format that 0.2 added, and asks the same questions of
// those bytes and of the ones that 0.2 wrote into FOLDER.
//
//   program_0_2 FOLDER [--write]
//
// FOLDER/table is the table of 0.1, after `tarn plan`, `build-shard` and `publish` of 0.2 with
// `--option global-index.btree.composite-keys=k,id --option global-index.fm.index-columns=s`.

#include <algorithm>
#include <cstdio>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include <tarn/answers.hpp>
#include <tarn/catalog.hpp>
#include <tarn/codec/all.hpp>
#include <tarn/global_index.hpp>
#include <tarn/maintenance.hpp>
#include <tarn/merge.hpp>

namespace {

using tarn::Column;
using tarn::Status;

const tarn::Context context{.codecs = &tarn::all_codecs};

Status expect(bool holds, const char* what) {
  return holds ? Status() : tarn::Error(tarn::ErrorCode::corrupt, std::string("wrong ") + what);
}

struct Format {
  std::string name;
  std::function<Status(tarn::AnySink)> write;
  std::function<Status(const tarn::AnySource&)> check;
};

Status sort_suffixes(tarn::Bytes text, std::span<std::int32_t> starts) {
  std::iota(starts.begin(), starts.end(), 0);
  std::sort(starts.begin(), starts.end(), [&](std::int32_t a, std::int32_t b) {
    return std::lexicographical_compare(text.begin() + a, text.end(), text.begin() + b, text.end());
  });
  return {};
}

Format substrings() {
  return {"fm",
          [](tarn::AnySink sink) -> Status {
            TARN_TRY(auto writer, tarn::FmWriter::create(sink, sort_suffixes,
                                                         {.partition_row_count = 2}, context));
            TARN_CHECK(writer.add("timed out"));
            TARN_CHECK(writer.add_null());
            TARN_CHECK(writer.add("refused"));
            TARN_CHECK(writer.add("in time"));
            TARN_TRY(const tarn::WrittenIndex written, writer.finish());
            return expect(written.row_count == 4, "row count");
          },
          [](const tarn::AnySource& file) -> Status {
            TARN_CHECK(tarn::FmReader::verify(file, context));
            TARN_TRY(const auto reader,
                     tarn::FmReader::open(file, {"s", tarn::types::string()}, context));
            TARN_TRY(const tarn::Match match, reader.query(Column("s").like("%time%")));
            return expect(match == tarn::Match::exact({0, 3}), "rows");
          }};
}

Format composite() {
  const tarn::Field key =
      tarn::index_key({{"s", tarn::types::string()}, {"k", tarn::types::integer()}});
  return {"btree-composite",
          [=](tarn::AnySink sink) -> Status {
            using Values = std::vector<std::optional<tarn::Datum>>;
            TARN_TRY(auto builder, tarn::CompositeBTreeBuilder::create(key));
            TARN_CHECK(builder.add(Values{"b", 7}, 0));
            TARN_CHECK(builder.add(Values{"a", 9}, 1));
            TARN_CHECK(builder.add(Values{"b", std::nullopt}, 2));
            TARN_CHECK(builder.add(Values{"b", 5}, 3));
            TARN_CHECK(builder.finish(sink));
            return {};
          },
          [=](const tarn::AnySource& file) -> Status {
            TARN_TRY(const auto reader, tarn::CompositeBTreeReader::open(file, key));
            TARN_TRY(const tarn::Match match, reader.query(Column("s") == "b" && Column("k") > 4));
            return expect(match == tarn::Match::exact({0, 3}), "rows");
          }};
}

/// A message of version 2, with each member that it added.
Format maintenance_plan() {
  const tarn::ShardTask task{.definition = {"btree",
                                            {"k", tarn::types::bigint(), 2},
                                            {},
                                            {{"s", tarn::types::string(), 3}}},
                             .rows = {0, 9},
                             .slices = {{.rows = {0, 9}, .path = "t/a.parquet"}},
                             .folder = "t/index",
                             .job = "0123abcd",
                             .extra_slices = {{{.rows = {0, 9}, .path = "t/b.parquet"}}}};
  const tarn::MaintenancePlan plan{.snapshot_id = 7,
                                   .tasks = {task},
                                   .base_fingerprint = "base",
                                   .renewed = {{.type = "btree", .file_name = "kept.index"}},
                                   .notes = {"a note"}};
  return {"plan", [=](tarn::AnySink sink) { return sink.write(tarn::encode_message(plan)); },
          [=](const tarn::AnySource& file) -> Status {
            TARN_TRY(const tarn::Buffer bytes, tarn::read_extent(file, {0, file.size()}, context));
            TARN_TRY(const auto read, tarn::decode_message<tarn::MaintenancePlan>(bytes.bytes));
            return expect(read == plan, "plan");
          }};
}

Status check_plans(const tarn::SnapshotView& view) {
  const tarn::Query query{.where = Column("k") == 3 && Column("id") >= 0, .columns = {{"id"}}};
  TARN_TRY(auto planner, tarn::TablePlanner::create(view, query, context));
  std::uint64_t rows = 0;
  while (true) {
    TARN_TRY(const auto next, planner.next());
    if (!next) break;
    for (const tarn::GroupPlan& group : next->plan.groups) rows += group.rows.count();
  }
  const tarn::PlanSummary& summary = planner.summary();
  const auto is_the_key = [](const tarn::IndexUse& use) {
    return use.column == "k,id" && use.rows_covered == 100 && use.unusable.empty();
  };
  TARN_CHECK(expect(rows == 9 && summary.pruned.selected() == 9 && summary.lookups > 0, "plan"));
  TARN_CHECK(
      expect(std::any_of(summary.indexes.begin(), summary.indexes.end(), is_the_key), "coverage"));

  TARN_TRY(const auto totals, tarn::plan_aggregates(view, query, {.count = true}, context));
  TARN_CHECK(expect(totals.count == 9 && totals.left.empty(), "count"));
  TARN_TRY(const auto first,
           tarn::plan_first_rows(view, {}, {.limit = 2, .order_by = "id"}, context));
  return expect(first.splits.size() == 1 && first.splits[0].plan.groups[0].rows.count() == 2,
                "first rows");
}

Status run(const std::string& folder, bool writes) {
  tarn::LocalFileSystem files;
  for (const Format& format : {substrings(), composite(), maintenance_plan()}) {
    const std::string path = folder + "/" + format.name + ".bin";
    tarn::MemorySink fresh;
    TARN_CHECK(format.write(fresh).within(format.name));
    TARN_CHECK(format.check(tarn::MemorySource(fresh.bytes())).within(format.name));
    if (writes) {
      TARN_TRY(const auto file, files.create(path, tarn::IfExists::fail));
      TARN_CHECK(file->write(fresh.bytes()));
      TARN_CHECK(file->commit());
    }
    TARN_TRY(const tarn::AnySource kept, files.open(path));
    TARN_CHECK(format.check(kept).within(path));
  }
  TARN_TRY(const auto opened, tarn::SnapshotView::open(files, folder + "/table", context));
  TARN_TRY(const auto view, opened.refreshed(context));
  TARN_CHECK(expect(view.snapshot()->id == 8 && view.indexes().size() == 31, "snapshot"));
  return check_plans(view);
}

}  // namespace

// The rest only has to compile.

struct Keys : tarn::KeyReader {
  Status read(const tarn::KeyRead& read, ArrowArrayStream*) override {
    return expect(read.positions.last < read.file_row_count && !read.columns.empty(),
                  read.path.c_str());
  }
};

inline Status merge_and_walk(const tarn::SnapshotView& view, const tarn::PlannedSplit& planned) {
  Keys keys;
  TARN_TRY(const auto merger, tarn::SplitMerger::create(view, {}, context));
  if (merger.selects_rows(planned.split))
    TARN_CHECK(merger.survivors(planned.split, planned.plan, keys, context));
  TARN_TRY(auto records, merger.records(planned.split, planned.plan, keys, context));
  TARN_CHECK(records.next());
  TARN_TRY(auto reader, tarn::IndexKeyReader::open(
                            view, {}, {.column = "k", .form = tarn::KeyForm::distinct}, context));
  TARN_CHECK(reader.next());
  TARN_TRY(const auto statistics, tarn::table_statistics(view, {}, context));
  return expect(statistics.row_count.is_exact && reader.left().empty(), "statistics");
}

inline Status resume_job(tarn::HttpTransport& http, tarn::FileSystem& files,
                         tarn::MaintenancePlan plan, const tarn::ShardResult& result) {
  TARN_TRY(const auto catalog, tarn::RestCatalog::connect(http, {.url = "url", .warehouse = "w"}));
  TARN_TRY(const tarn::CatalogTable found, catalog.find_table("shop", "orders"));
  TARN_TRY(const tarn::Table table, found.open(files, context));
  TARN_TRY(plan.tasks[0].job, tarn::new_job_id());
  TARN_CHECK(
      tarn::adopt_result(table, plan.tasks[0], result).within(tarn::shard_key(plan.tasks[0])));
  TARN_CHECK(tarn::sweep_job(table, plan));
  return {};
}

int main(int argc, char** argv) {
  const Status status = run(argc > 1 ? argv[1] : ".", argc > 2);
  std::puts(status.ok() ? "every file opens" : status.error().to_string().c_str());
  return status.ok() ? 0 : 1;
}
