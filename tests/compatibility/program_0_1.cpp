// Frozen: a host of tarn 0.1. It writes each format, and asks the same questions of those bytes and
// of the ones that 0.1 wrote into FOLDER.
//
//   program_0_1 FOLDER [--write]
//
// FOLDER/table is a table of Java's, after `tarn maintain` of 0.1 with
// `--option global-index.btree.index-columns=id,k --option global-index.bitmap.index-columns=s`.

#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include <tarn/codec/all.hpp>
#include <tarn/file_index/container_reader.hpp>
#include <tarn/file_index/data_file_index_writer.hpp>
#include <tarn/global_index/scalar_index_builder.hpp>
#include <tarn/global_index/scalar_index_reader.hpp>
#include <tarn/global_index/vector/ivf_flat_reader.hpp>
#include <tarn/global_index/vector/ivf_flat_writer.hpp>
#include <tarn/io/local_file_system.hpp>
#include <tarn/maintenance/maintain.hpp>
#include <tarn/maintenance/scalar_family.hpp>
#include <tarn/maintenance/serialization.hpp>
#include <tarn/meta/deletion_vector.hpp>
#include <tarn/scan/table_scan.hpp>
#include <tarn/split/decode.hpp>
#include <tarn/split/encode.hpp>
#include <tarn/types/predicate_parser.hpp>
#include <tarn/vortex/reader.hpp>
#include <tarn/vortex/writer.hpp>

namespace {

using tarn::AnySink;
using tarn::AnySource;
using tarn::Status;

constexpr std::uint64_t row_count = 300;
const tarn::Context context{.codecs = &tarn::all_codecs};

Status expect(bool holds, const char* what) {
  if (holds) return {};
  return tarn::Error(tarn::ErrorCode::corrupt, std::string("wrong ") + what);
}

std::optional<tarn::Datum> cell(std::uint64_t row) {
  if (row % 11 == 0) return std::nullopt;
  return tarn::Datum(row * 7 % 50);
}

tarn::RowSet rows_between(int low, int high) {
  tarn::RowSet rows;
  for (std::uint64_t row = 0; row < row_count; ++row) {
    if (cell(row) && cell(row)->number >= low && cell(row)->number <= high) rows.add(row);
  }
  return rows;
}

tarn::Result<tarn::Buffer> whole(const AnySource& file) {
  return tarn::read_extent(file, {0, file.size()}, context);
}

struct Format {
  std::string name;
  std::function<Status(AnySink)> write;
  std::function<Status(const AnySource&)> check;
};

Format global_index(const std::string& name, const std::string& type,
                    const tarn::Options& options) {
  const bool lists = type == "multivalue";
  const tarn::Field column{
      "k", lists ? tarn::types::array(tarn::types::bigint()) : tarn::types::bigint()};
  return {name,
          [=](AnySink sink) -> Status {
            TARN_TRY(auto builder,
                     tarn::ScalarIndexBuilder::create(type, column.type, options, {}, context));
            for (std::uint64_t row = 0; row < row_count; ++row) {
              TARN_CHECK(cell(row) ? builder.add(*cell(row), row) : builder.add_null(row));
            }
            TARN_TRY(const tarn::WrittenIndex written, builder.finish(sink));
            return expect(written.row_count == row_count, "row count");
          },
          [=](const AnySource& file) -> Status {
            TARN_TRY(const auto reader, tarn::ScalarIndexReader::open(type, file, column, context));
            const tarn::Column k("k");
            TARN_TRY(const tarn::Match match,
                     reader.query(lists ? k.arrays_overlap({10, 11, 12}) : k.between(10, 12)));
            return expect(match == tarn::Match::exact(rows_between(10, 12)), "rows");
          }};
}

Format container(const std::string& type, int version) {
  const tarn::Schema schema{{"k", tarn::types::bigint()}};
  return {type + "-in-v" + std::to_string(version),
          [=](AnySink sink) -> Status {
            tarn::FileIndexOptions options{.format_version = version, .indexes = {{"k", type}}};
            if (type == "bloom-filter") options.indexes[0].options.set("items", "500");
            TARN_TRY(auto writer, tarn::DataFileIndexWriter::create(schema, options, context));
            std::vector<std::optional<tarn::Datum>> cells(row_count);
            for (std::uint64_t row = 0; row < row_count; ++row) cells[row] = cell(row);
            TARN_CHECK(writer.add_column("k", cells));
            TARN_CHECK(writer.write_to(sink));
            return {};
          },
          [=](const AnySource& file) -> Status {
            TARN_TRY(const auto reader, tarn::ContainerReader::open(file, schema, context));
            TARN_TRY(const tarn::Predicate where, tarn::parse_predicate("k IN (20, 21)", schema));
            TARN_TRY(const tarn::Match match, reader.query(where));
            TARN_TRY(const tarn::Match absent, reader.query(tarn::Column("k") == 77));
            const bool found = type == "bloom-filter"
                                   ? match.is_unknown()
                                   : match == tarn::Match::exact(rows_between(20, 21));
            return expect(found && absent.is_empty(), "rows");
          }};
}

Format deletions(const std::string& name, tarn::DeletionVectorKind kind) {
  return {name,
          [=](AnySink sink) -> Status {
            TARN_TRY(auto writer, tarn::DeletionFileWriter<AnySink>::create(sink, name, kind));
            TARN_CHECK(writer.add({1, 2, 70}));
            return {};
          },
          [](const AnySource& file) -> Status {
            TARN_TRY(const auto vectors, tarn::read_deletion_file(file));
            TARN_CHECK(expect(vectors.size() == 1, "count"));
            std::uint64_t mask[1];
            tarn::RowSelection::of(row_count, tarn::Match::unknown(), vectors[0].positions)
                .fill_mask(0, 8, mask);
            return expect(mask[0] == 0xf9, "mask");
          }};
}

Format split() {
  const tarn::Split split{
      .snapshot_id = 7,
      .bucket_path = "t/bucket-0",
      .data_files = {{.file_name = "a.parquet", .row_count = row_count, .first_row_id = 0}},
      .row_ranges = {{{3, 9}}}};
  return {"split",
          [=](AnySink sink) -> Status {
            TARN_TRY(const tarn::ByteVector bytes, tarn::encode_split(split));
            return sink.write(bytes);
          },
          [=](const AnySource& file) -> Status {
            TARN_TRY(const tarn::Buffer bytes, whole(file));
            TARN_TRY(const tarn::Split read, tarn::decode_split(bytes));
            return expect(read == split, "split");
          }};
}

Format task() {
  const tarn::ShardTask task{.definition = {"btree", {"k", tarn::types::bigint(), 2}},
                             .rows = {0, 9},
                             .slices = {{.rows = {0, 9}, .path = "t/a.parquet"}},
                             .folder = "t/index"};
  return {"task", [=](AnySink sink) { return sink.write(tarn::encode_message(task)); },
          [=](const AnySource& file) -> Status {
            TARN_TRY(const tarn::Buffer bytes, whole(file));
            TARN_TRY(const auto read, tarn::decode_message<tarn::ShardTask>(bytes.bytes));
            return expect(read == task, "task");
          }};
}

Format vectors() {
  return {
      "ivf-flat",
      [](AnySink sink) -> Status {
        TARN_TRY(auto writer, tarn::IvfFlatWriter::create(
                                  {.dimension = 2, .metric = tarn::VectorMetric::l2, .nlist = 3}));
        for (std::uint64_t row = 0; row < 30; ++row) {
          TARN_CHECK(writer.add(row, std::vector<float>{static_cast<float>(row), 1}));
        }
        TARN_CHECK(writer.finish(sink));
        return {};
      },
      [](const AnySource& file) -> Status {
        TARN_TRY(const auto reader, tarn::IvfFlatReader<AnySource>::open(file));
        TARN_TRY(const auto hits, reader.search({.vector = std::vector<float>{17, 2}, .top_k = 1}));
        return expect(hits == std::vector<tarn::Hit>{{17, 0.5F}}, "hits");
      }};
}

Format vortex_type() {
  namespace vx = tarn::vortex;
  return {
      "vortex-type",
      [](AnySink sink) -> Status {
        TARN_TRY(const vx::DType stamp, vx::dtypes::timestamp(vx::TimeUnit::milliseconds, "UTC"));
        TARN_TRY(const auto writer, vx::DTypeWriter::create(vx::dtypes::list(stamp)));
        return writer.write(sink);
      },
      [](const AnySource& file) -> Status {
        TARN_TRY(const tarn::Buffer bytes, whole(file));
        TARN_TRY(const vx::DType read, vx::parse_dtype(bytes.bytes));
        TARN_TRY(const vx::DType stamp, vx::dtypes::timestamp(vx::TimeUnit::milliseconds, "UTC"));
        return expect(read == vx::dtypes::list(stamp), "type");
      }};
}

Status check_table(tarn::FileSystem& files, const std::string& location) {
  TARN_TRY(const tarn::Table table, tarn::Table::open(files, location, context));
  TARN_TRY(const tarn::TableView view, tarn::TableView::latest(table));
  TARN_TRY(const tarn::TablePlan plan, tarn::plan_table(view, tarn::Column("id").between(35, 84)));
  TARN_CHECK(expect(view.snapshot()->id == 7 && view.live_rows().count() == 100, "snapshot"));
  TARN_CHECK(expect(plan.indexes.size() == 1 && plan.indexes[0].rows_unindexed == 0, "coverage"));
  TARN_CHECK(expect(plan.pruned.selected() + plan.pruned.by_deletions == 50, "plan"));
  // It has no reader of columns, so this succeeds only if there is nothing to build.
  const tarn::MaintenanceHost host{.families = {tarn::scalar_family(context)},
                                   .overrides = {{"global-index.btree.index-columns", "id,k"},
                                                 {"global-index.bitmap.index-columns", "s"}}};
  TARN_TRY(const tarn::MaintenanceReport report, tarn::maintain(table, host));
  return expect(!report.snapshot_id, "report");
}

Status run(const std::string& folder, bool writes) {
  const tarn::Options tuned{{"btree-index.file-version", "2"},
                            {"btree-index.block-size", "300 b"},
                            {"btree-index.compression", "zstd"},
                            {"btree-index.bloom-filter.enabled", "true"}};
  tarn::LocalFileSystem files;
  for (const Format& format :
       {global_index("btree-v1", "btree", {}), global_index("btree-v2", "btree", tuned),
        global_index("bitmap-global", "bitmap", {{"bitmap-index.compression", "lz4"}}),
        global_index("multivalue", "multivalue", {}), container("bloom-filter", 1),
        container("bitmap", 1), container("range-bitmap", 2), container("bsi", 2),
        deletions("deletions-32", tarn::DeletionVectorKind::bitmap32),
        deletions("deletions-64", tarn::DeletionVectorKind::bitmap64), split(), task(), vectors(),
        vortex_type()}) {
    const std::string path = folder + "/" + format.name + ".bin";
    tarn::MemorySink fresh;
    TARN_CHECK(format.write(fresh).within(format.name));
    TARN_CHECK(format.check(tarn::MemorySource(fresh.bytes())).within(format.name));
    if (writes) {
      TARN_TRY(const auto file, files.create(path, tarn::IfExists::fail));
      TARN_CHECK(file->write(fresh.bytes()));
      TARN_CHECK(file->commit());
    }
    TARN_TRY(const AnySource kept, files.open(path));
    TARN_CHECK(format.check(kept).within(path));
  }
  return check_table(files, folder + "/table");
}

}  // namespace

int main(int argc, char** argv) {
  const Status status = run(argc > 1 ? argv[1] : ".", argc > 2);
  std::puts(status.ok() ? "every file opens" : status.error().to_string().c_str());
  return status.ok() ? 0 : 1;
}
