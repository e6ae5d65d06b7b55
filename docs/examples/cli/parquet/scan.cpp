#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/scan.hpp>

#include "commands.hpp"
#include "planning.hpp"
#include "row_scanner.hpp"
#include "saved_splits.hpp"
#include "storage.hpp"
#include "table_choice.hpp"

namespace cli {
namespace {

struct ScanArguments {
  StorageArguments storage;
  std::vector<std::string> splits;
  std::optional<std::string> where;
  ShapeArguments shape;
  std::vector<std::string> options;
  std::optional<std::string> lookup_budget;
  std::optional<std::string> split_folder;
  tarn::FloatOrder float_order = tarn::FloatOrder::paimon;
  bool explain = false;
};

std::vector<std::string> names_of(const tarn::Schema& columns) {
  std::vector<std::string> names;
  for (const tarn::Field& column : columns) names.push_back(column.name);
  return names;
}

/// The table's columns, and `_ROW_ID` if it tracks rows.
tarn::Result<tarn::Schema> available_columns(const tarn::TableSchema& table) {
  TARN_TRY(const bool has_row_ids, table.options.boolean("row-tracking.enabled", false));
  tarn::Schema columns = table.fields;
  if (has_row_ids) columns.push_back(row_id_field());
  return columns;
}

tarn::Result<Report> read_rows(const Planning& planning, const tarn::Query& query,
                               const ResultShape& shape, const RowRequest& request,
                               Output& output) {
  if (!shape.shown.empty()) output.begin_rows(names_of(shape.shown));
  const tarn::Table* branch = nullptr;  // of the split that is being added
  const auto schemas = [&](std::int64_t id) { return branch->schema(id); };
  TARN_TRY(const auto settings, ReadSettings::of(planning.schema(), query.options.overrides,
                                                 planning.table().context()));
  RowSink sink(shape, settings.context.float_order, output);
  RowScanner scanner(request, schemas, planning.merger(query), settings, sink);
  TARN_TRY(const Report summary,
           planning.run(query, shape, &sink, [&](const auto& split, const auto& plan) {
             branch = &planning.table_of(split);
             return scanner.add(split, plan);
           }));
  TARN_CHECK(scanner.finish());
  TARN_TRY(Report report, sink.finish());
  report.update(summary);
  return report;
}

/// The plan's summary and its I/O. Text and JSON Lines also have a row for each file to read.
tarn::Result<Report> explain(const Planning& planning, const tarn::Query& query,
                             const ResultShape& shape,
                             const std::optional<std::string>& split_folder,
                             const tarn::Counters& io, Output& output) {
  std::optional<SplitFolder> saved;
  if (split_folder) {
    TARN_TRY(saved, SplitFolder::open(*split_folder));
  }
  const bool lists_files = output.form() != Output::Form::json;
  if (lists_files)
    output.begin_rows({"split", "rows_in_file", "rows_read", "needs_filter", "path"});
  std::uint64_t number = 0;
  const auto list = [&](const tarn::Split& split, const tarn::SplitPlan& plan) -> tarn::Status {
    if (saved) TARN_CHECK(saved->add(number, {split, plan}));
    for (const tarn::FilePlan& file : plan.files) {
      if (!lists_files || file.rows.empty()) continue;
      TARN_CHECK(output.add_row(std::array<Report, 5>{
          number, file.rows.row_count(), file.rows.count(), file.needs_filter, file.path}));
    }
    ++number;
    return {};
  };
  TARN_TRY(Report report, planning.run(query, shape, nullptr, list));
  report["io"] = {{"requests", io.requests.load()},
                  {"round_trips", io.round_trips.load()},
                  {"bytes", io.bytes_read.load()}};
  return report;
}

tarn::Result<Report> scan(const ScanArguments& arguments, Output& output) {
  tarn::Query query;
  if (arguments.lookup_budget) {
    TARN_TRY(query.lookup_budget, parse_size("--lookup-budget", *arguments.lookup_budget));
  }
  TARN_TRY(query.options.overrides, parse_options(arguments.options));
  TARN_TRY(const auto storage, Storage::for_table(arguments.storage));
  tarn::Context context = storage->context();
  context.float_order = arguments.float_order;
  TARN_TRY(const auto planning,
           Planning::open(*storage, arguments.splits, query.options.overrides, context));

  TARN_TRY(const auto available, available_columns(planning->schema()));
  if (arguments.where) {
    TARN_TRY(query.where, from_arguments(tarn::parse_predicate(*arguments.where, available)));
  }
  TARN_TRY(auto filter, from_arguments(tarn::RowFilter::bind(query.where, available, context)));
  TARN_TRY(const ResultShape shape,
           parse_shape(arguments.shape, tarn::FieldsByName(available), planning->schema().fields));
  RowRequest request{std::move(filter), shape.needed(), shape.needed()};
  for (const tarn::Field& column : request.filter.columns()) {
    if (!tarn::find_field(request.tested, column.name)) request.tested.push_back(column);
  }

  // A scan opens only the files of its columns anyway, and its `files_selected` counts the others.
  if (!arguments.explain) return read_rows(*planning, query, shape, request, output);
  if (!arguments.shape.select.empty()) query.columns = names_of(request.needed);
  return explain(*planning, query, shape, arguments.split_folder, storage->counters(), output);
}

/// Given an optional itself, CLI11 would take an empty value for none, and so ignore the option.
CLI::Option* add_text(CLI::App& command, const std::string& name, std::optional<std::string>& value,
                      const std::string& help) {
  return command.add_option_function<std::string>(
      name, [&value](const std::string& text) { value = text; }, help);
}

}  // namespace

void add_scan_command(Commands& commands) {
  const auto arguments = std::make_shared<ScanArguments>();
  CLI::App* command = commands.add(scan_command.name, scan_command.description,
                                   [arguments](Output& output) { return scan(*arguments, output); },
                                   {"text", "json", "jsonl"});
  add_storage_options(*command, arguments->storage);
  CLI::Option* split =
      command
          ->add_option("--split", arguments->splits,
                       "A serialized split to read; its relative paths start at the working folder")
          ->allow_extra_args(false);
  command->add_option("--where", arguments->where, "A SQL condition");
  CLI::Option* select =
      command->add_option("--select", arguments->shape.select, "Columns, separated by commas")
          ->delimiter(',')
          ->allow_extra_args(false);
  CLI::Option* count =
      command->add_flag("--count", arguments->shape.count_only, "Leave out the rows")
          ->excludes(select);
  CLI::Option* order =
      add_text(*command, "--order-by", arguments->shape.order_by,
               "COLUMN [ASC | DESC] [NULLS FIRST | NULLS LAST]; NULL comes last by default")
          ->excludes(count);
  CLI::Option* limit =
      add_text(*command, "--limit", arguments->shape.limit, "The most rows to give")
          ->type_name("N");
  add_text(*command, "--min", arguments->shape.min, "A column whose least value replaces the rows")
      ->excludes(select, order, limit);
  add_text(*command, "--max", arguments->shape.max,
           "A column whose greatest value replaces the rows")
      ->excludes(select, order, limit);
  CLI::Option* explained = command->add_flag("--explain", arguments->explain,
                                             "Print the plan and its I/O, and read no rows");
  command
      ->add_option("--save-splits", arguments->split_folder,
                   "A new or empty folder for the plan's splits, which Java and --split can read")
      ->needs(explained)
      ->excludes(split);
  command
      ->add_option("--lookup-budget", arguments->lookup_budget,
                   "A lookup in a global index that would read more is left to the filter")
      ->excludes(split);
  add_table_options(*command, arguments->options);
  add_time_travel_flags(*command, arguments->options);
  add_float_order(*command, arguments->float_order);
}

}  // namespace cli
