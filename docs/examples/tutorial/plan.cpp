#include <iostream>

#include <tarn/codec/zstd.hpp>
#include <tarn/scan.hpp>

tarn::Status print_plan(const char* folder, const char* sql) {
  tarn::LocalFileSystem files;
  const tarn::Codecs codecs{.zstd = tarn::zstd_codec};
  const tarn::Context context{.codecs = &codecs};
  TARN_TRY(const auto view, tarn::SnapshotView::open(files, folder, context));
  TARN_TRY(const auto where, tarn::parse_predicate(sql, view.schema().fields));
  TARN_TRY(const auto plan, tarn::plan_table(view, {.where = where}, context));
  std::cout << "Read " << plan.pruned.selected() << " of " << plan.pruned.total << " rows, in "
            << plan.files_to_read << " of " << plan.files_in_table << " files.\n";
  return {};
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;  // the table's folder, and a condition
  const tarn::Status status = print_plan(argv[1], argv[2]);
  if (!status) std::cerr << status.error().to_string() << '\n';
  return status ? 0 : 1;
}
