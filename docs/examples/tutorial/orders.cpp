#include <cstdint>
#include <iostream>
#include <string>

#include <tarn/avro.hpp>
#include <tarn/codec/zstd.hpp>
#include <tarn/scan.hpp>

// An engine would use its own expression evaluator and its own output here.
tarn::Status print_order(const tarn::AvroView& record, const tarn::Schema& columns,
                         bool needs_filter) {
  std::string line;
  for (const tarn::Field& column : columns) {
    const auto cell = record.member(column.name);
    if (!cell || cell->is_null()) {
      return tarn::Error(tarn::ErrorCode::unsupported, "an order has no " + column.name);
    }
    TARN_TRY(const tarn::Datum value, cell->value(column.type));
    if (needs_filter && ((column.name == "day" && value.number < 2) ||
                         (column.name == "customer" && value.number != 42) ||
                         (column.name == "amount" && value.number <= 100))) {
      return {};
    }
    line += (line.empty() ? "" : " ") + column.name + "=" + tarn::format_datum(value, column.type);
  }
  std::cout << line << '\n';
  return {};
}

tarn::Status read_file(const tarn::FilePlan& file, const tarn::Schema& columns,
                       const tarn::Context& context) {
  TARN_TRY(const auto source, tarn::FileSource::open(file.path));
  TARN_TRY(auto reader, tarn::AvroReader::open(source, context));
  for (std::uint64_t position = 0;; ++position) {
    TARN_TRY(const auto record, reader.next());
    if (!record) return {};
    if (file.rows.contains(position)) TARN_CHECK(print_order(*record, columns, file.needs_filter));
  }
}

tarn::Status query_orders(const std::string& folder) {
  tarn::LocalFileSystem files;
  const tarn::Codecs codecs{.zstd = tarn::zstd_codec};
  const tarn::Context context{.codecs = &codecs};
  TARN_TRY(const auto view, tarn::SnapshotView::open(files, folder, context));
  const tarn::Schema& columns = view.schema().fields;
  const char* sql = "day >= 2 AND customer = 42 AND amount > 100";
  TARN_TRY(const auto where, tarn::parse_predicate(sql, columns));
  TARN_TRY(const auto plan, tarn::plan_table(view, {.where = where}, context));

  std::cout << "SELECT * FROM orders WHERE " << sql << "\n\n";
  for (const tarn::PlannedSplit& planned : plan.splits) {
    if (planned.plan.needs_merge || planned.plan.files.size() != planned.plan.groups.size()) {
      return tarn::Error(tarn::ErrorCode::unsupported, "this program cannot combine files");
    }
    for (const tarn::FilePlan& file : planned.plan.files) {
      TARN_CHECK(read_file(file, columns, context));
    }
  }
  std::cout << "\nThe table has " << plan.pruned.total << " rows in " << plan.files_in_table
            << " files.\nPartitions ruled out " << plan.pruned.by_partition
            << " rows, and the index on customer " << plan.pruned.by_row_ids << ".\nThat left "
            << plan.pruned.selected() << " rows in " << plan.files_to_read << " files to read.\n";
  return {};
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;  // the table's folder
  const tarn::Status status = query_orders(argv[1]);
  if (!status) std::cerr << status.error().to_string() << '\n';
  return status ? 0 : 1;
}
