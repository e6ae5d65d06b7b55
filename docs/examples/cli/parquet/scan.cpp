#include "scan.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include <tarn/io/local_file_system.hpp>
#include <tarn/split/decode.hpp>
#include <tarn/types/predicate_parser.hpp>

#include "commands.hpp"
#include "reader.hpp"
#include "row_values.hpp"

namespace cli {
namespace {

struct ScanArguments {
  std::string table;
  std::vector<std::string> splits;
  std::optional<std::string> where;
  std::vector<std::string> select;
  std::vector<std::string> options;
  std::string floats = "paimon";
  bool count_only = false;
};

tarn::Result<tarn::Buffer> read_whole_file(tarn::FileSystem& files, const std::string& path) {
  TARN_TRY(const tarn::AnySource file, files.open(path));
  if (file.size() > INT32_MAX) return tarn::Error(tarn::ErrorCode::limit, path + ": over 2 GiB");
  return tarn::read_extent(file, {0, file.size()}, {}).within(path);
}

tarn::Result<PlannedTable> plan_given_splits(const std::vector<std::string>& paths,
                                             const ScanRequest& request) {
  TARN_TRY(const auto scanner, tarn::SplitScanner::create(request.schemas, request.predicate,
                                                          request.files, {}, request.context));
  PlannedTable out;
  tarn::PrunedRows pruned;
  for (const std::string& path : paths) {
    TARN_TRY(const tarn::Buffer bytes, read_whole_file(request.files, path));
    TARN_TRY(tarn::Split split, tarn::decode_split(bytes, request.context).within(path));
    TARN_TRY(tarn::SplitPlan plan, scanner.plan(split).within(path));
    pruned += plan.pruned;
    out.splits.push_back({std::move(split), std::move(plan)});
  }
  out.notes["rows_in_splits"] = pruned.total;
  out.notes["rows_skipped"] = {{"by_partition", pruned.by_partition},
                               {"by_statistics", pruned.by_statistics},
                               {"by_row_ids", pruned.by_row_ids},
                               {"by_file_indexes", pruned.by_file_indexes},
                               {"by_deletions", pruned.by_deletions}};
  return out;
}

/// Reads the groups of planned splits, and keeps the rows that match.
class RowCollector {
 public:
  /// `shown` are the columns to keep, and `tested` are those followed by the filter's others.
  RowCollector(const ScanRequest& request, const tarn::Filter& filter, const tarn::Schema& shown,
               const tarn::Schema& tested)
      : request_(request), filter_(filter), shown_(shown), tested_(tested) {}

  tarn::Status read(const tarn::Split& split, const tarn::SplitPlan& plan) {
    for (const tarn::GroupPlan& group : plan.groups) {
      if (group.rows.empty()) continue;
      // Where the indexes were exact, the filter's columns need not even be read.
      const bool needs_filter = plan.files[group.files[0]].needs_filter;
      TARN_TRY(const auto reader, GroupReader::open(request_.schemas, split, plan, group,
                                                    needs_filter ? tested_ : shown_));
      while (true) {
        TARN_TRY(const BatchPointer batch, reader->next());
        if (!batch) break;
        TARN_CHECK(add(*batch, needs_filter));
      }
    }
    return {};
  }

  Report rows = Report::array();
  std::uint64_t rows_read = 0;
  std::uint64_t rows_matched = 0;

 private:
  tarn::Status add(const arrow::RecordBatch& batch, bool needs_filter) {
    BatchView exported;
    TARN_TRY(const tarn::ArrowView view, exported.of(batch));
    const std::vector<bool> kept =
        needs_filter ? apply_filter(filter_, tested_, view) : std::vector(view.size(), true);
    for (std::size_t row = 0; row < kept.size(); ++row) {
      if (!kept[row]) continue;
      ++rows_matched;
      if (shown_.empty()) continue;
      Report& object = rows.emplace_back(Report::object());
      for (std::size_t i = 0; i < shown_.size(); ++i) {
        object[shown_[i].name] = cell_to_report(view.children()[i], row, shown_[i].type);
      }
    }
    progress_.show("rows read", rows_read += view.size());
    return {};
  }

  const ScanRequest& request_;
  const tarn::Filter& filter_;
  const tarn::Schema& shown_;
  const tarn::Schema& tested_;
  Progress progress_;
};

tarn::Result<tarn::Schema> select_columns(const std::vector<std::string>& names,
                                          const tarn::Schema& available) {
  tarn::Schema columns;
  for (const std::string& name : names) {
    const tarn::Field* field = tarn::find_field(available, name);
    if (const std::size_t first = name.find_first_not_of(" `"); !field && first != name.npos) {
      field =
          tarn::find_field(available, name.substr(first, name.find_last_not_of(" `") + 1 - first));
    }
    if (!field) return usage_error("--select: the table has no column " + tarn::quote(name));
    if (!tarn::find_field(columns, field->name)) columns.push_back(*field);
  }
  return columns;
}

tarn::Result<Report> scan(const ScanArguments& arguments, bool json) {
  tarn::LocalFileSystem files;
  ScanRequest request{.table = arguments.table, .files = files, .context = host_context()};
  if (arguments.floats != "paimon") {
    request.context.float_order =
        arguments.floats == "ieee" ? tarn::FloatOrder::ieee : tarn::FloatOrder::zeros_equal;
  }
  TARN_TRY(request.options, parse_options(arguments.options));
  TARN_TRY(request.schemas, load_schemas(arguments.table, files));
  tarn::TableSchema& table = request.schemas.back();
  for (const auto& [key, value] : request.options.entries()) table.options.set(key, value);

  tarn::Schema available = table.fields;
  TARN_TRY(const bool has_row_ids, table.options.boolean("row-tracking.enabled", false));
  if (has_row_ids) available.push_back(row_id_field());
  if (arguments.where) {
    TARN_TRY(request.predicate, from_arguments(tarn::parse_predicate(*arguments.where, available)));
  }
  TARN_TRY(const tarn::Filter filter,
           from_arguments(tarn::bind_predicate(request.predicate, available, request.context)));
  TARN_TRY(tarn::Schema shown, select_columns(arguments.select, available));
  if (shown.empty() && !arguments.count_only) shown = table.fields;
  tarn::Schema tested = shown;
  TARN_CHECK(add_tested_columns(filter, available, tested));

  TARN_TRY(const PlannedTable planned, arguments.splits.empty()
                                           ? plan_table(request)
                                           : plan_given_splits(arguments.splits, request));
  Report report = Report::object();
  {
    RowCollector collector(request, filter, shown, tested);
    for (const auto& [split, plan] : planned.splits) TARN_CHECK(collector.read(split, plan));
    if (!arguments.count_only) report["rows"] = std::move(collector.rows);
    report["rows_matched"] = collector.rows_matched;
    report["rows_read"] = collector.rows_read;
  }
  if (!json && !arguments.count_only) {
    std::puts(format_table(report["rows"], shown).c_str());
    report.erase("rows");
  }
  report.update(planned.notes);
  return report;
}

}  // namespace

tarn::Result<std::vector<tarn::TableSchema>> load_schemas(const std::string& table,
                                                          tarn::FileSystem& files) {
  const std::string folder = table + "/schema/";
  TARN_TRY(const auto names, files.list(folder));
  std::vector<tarn::TableSchema> schemas;
  for (const std::string& name : names) {
    if (!name.starts_with("schema-") || name.find_first_not_of("0123456789", 7) != name.npos)
      continue;
    TARN_TRY(const tarn::Buffer text, read_whole_file(files, folder + name));
    TARN_TRY(schemas.emplace_back(),
             tarn::parse_table_schema(tarn::as_text(text.bytes)).within(folder + name));
  }
  if (schemas.empty()) {
    return tarn::Error(tarn::ErrorCode::not_found,
                       table + ": not a Paimon table: it has no schema");
  }
  std::sort(schemas.begin(), schemas.end(), [](auto& a, auto& b) { return a.id < b.id; });
  return schemas;
}

void add_scan_command(Commands& commands) {
  const auto arguments = std::make_shared<ScanArguments>();
  CLI::App* command =
      commands.add("scan", "Read the rows of a table that match a predicate",
                   [arguments, &commands] { return scan(*arguments, commands.prints_json()); });
  command->add_option("table", arguments->table, "The table's folder")->required();
  command
      ->add_option("--split", arguments->splits,
                   "A serialized split to read; its relative paths start at the working folder")
      ->allow_extra_args(false);
  command->add_option("--where", arguments->where, "A SQL condition");
  CLI::Option* select =
      command->add_option("--select", arguments->select, "Columns, separated by commas")
          ->delimiter(',')
          ->allow_extra_args(false);
  command->add_flag("--count", arguments->count_only, "Leave out the rows")->excludes(select);
  command->add_option("--option", arguments->options, "A Paimon table option, as KEY=VALUE")
      ->allow_extra_args(false);
  command->add_option("--floats", arguments->floats, "How zeros and NaN compare")
      ->check(CLI::IsMember({"paimon", "zeros-equal", "ieee"}));
}

}  // namespace cli
