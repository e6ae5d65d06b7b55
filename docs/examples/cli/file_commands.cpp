// The commands that work on one file.

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tarn/global_index.hpp>

#include "commands.hpp"
#include "format.hpp"
#include "output_file.hpp"
#include "unread_files.hpp"

namespace cli {
namespace {

struct Arguments {
  std::string file;
  std::string schema;
  std::optional<std::string> key;
  std::string where;
  std::string index;
  std::string rows;
  tarn::FloatOrder float_order = tarn::FloatOrder::paimon;
  std::vector<std::string> options;
  bool count_only = false;
};

/// In the order in which they are tried: those with the weakest signatures come last.
std::vector<Format> all_formats() {
  std::vector<Format> all;
  for (const auto list : {global_index_formats, file_index_formats, vortex_formats,
                          search_index_formats, table_formats, split_formats}) {
    for (const Format& format : list()) all.push_back(format);
  }
  return all;
}

tarn::Result<Format> recognise(const std::filesystem::path& path, const tarn::AnySource& file,
                               const tarn::Context& context) {
  if (file.size() == 0) return tarn::Error(tarn::ErrorCode::corrupt, "the file is empty");
  const std::uint64_t size = std::min<std::uint64_t>(file.size(), 64);
  TARN_TRY(const auto head, tarn::read_extent(file, {0, size}, context));
  TARN_TRY(const auto tail, tarn::read_extent(file, {file.size() - size, size}, context));
  const std::vector<Format> formats = all_formats();
  const auto found = std::find_if(formats.begin(), formats.end(), [&](const Format& format) {
    return format.recognises && format.recognises(head.bytes, tail.bytes);
  });
  if (found != formats.end() && found->has_magic_number) return *found;
  const std::string name = path.filename().string();
  if (const auto kind =
          unread_kind({name, file.size(), tarn::as_text(head.bytes), tarn::as_text(tail.bytes)})) {
    return tarn::Error(tarn::ErrorCode::unsupported, *kind + ", which this command does not read");
  }
  if (found != formats.end()) return *found;
  return tarn::Error(tarn::ErrorCode::corrupt,
                     "no magic number that tarn knows: the file is truncated or of another format");
}

tarn::Status check_key(const Format& format, const Request& request) {
  if (!request.key || format.takes_key) return {};
  return usage_error("--key does not apply to the kind " + tarn::quote(format.name));
}

tarn::Result<Request> make_request(const Arguments& arguments) {
  Request request;
  if (!arguments.schema.empty()) {
    TARN_TRY(request.schema, from_arguments(tarn::parse_schema(arguments.schema)));
  }
  if (arguments.key) {
    if (request.schema.empty()) return usage_error("--key needs --schema, for its columns' types");
    TARN_TRY(request.key,
             from_arguments(tarn::find_key(request.schema, *arguments.key).within("--key")));
  }
  TARN_TRY(request.options, parse_options(arguments.options));
  request.context.float_order = arguments.float_order;
  return request;
}

tarn::Result<Report> query(const Arguments& arguments) {
  TARN_TRY(const Request request, make_request(arguments));
  TARN_TRY(const auto predicate,
           from_arguments(tarn::parse_predicate(arguments.where, request.schema)));
  TARN_TRY(const tarn::AnySource file, tarn::FileSource::open(arguments.file));
  TARN_TRY(const Format format,
           recognise(arguments.file, file, request.context).within(arguments.file));
  if (!format.query) {
    return tarn::Error(
               tarn::ErrorCode::unsupported,
               "a file of the kind " + tarn::quote(format.name) + " cannot answer a predicate")
        .within(arguments.file);
  }
  TARN_CHECK(check_key(format, request));
  TARN_TRY(const auto match, format.query(file, predicate, request).within(arguments.file));
  Report report{{"match", to_string(match.kind())}};
  if (match.is_unknown()) return report;
  report["count"] = match.rows().count();
  if (arguments.count_only) return report;
  Report& ranges = report["ranges"] = Report::array();
  match.rows().for_each_range(
      [&](tarn::RowRange range) { ranges.push_back({range.first, range.last}); });
  return report;
}

tarn::Result<Report> inspect(const Arguments& arguments) {
  TARN_TRY(const Request request, make_request(arguments));
  TARN_TRY(const tarn::AnySource file, tarn::FileSource::open(arguments.file));
  TARN_TRY(const Format format,
           recognise(arguments.file, file, request.context).within(arguments.file));
  TARN_CHECK(check_key(format, request));
  TARN_TRY(const Report fields, format.inspect(file, request).within(arguments.file));
  Report report{{"kind", format.name}};
  report.update(fields);
  return report;
}

tarn::Result<Report> build(const Arguments& arguments) {
  TARN_TRY(const Request request, make_request(arguments));
  if (std::error_code absent; std::filesystem::equivalent(arguments.rows, arguments.file, absent)) {
    return usage_error("--output would replace --rows");
  }
  std::string known;
  for (const Format& format : all_formats()) {
    if (!format.build) continue;
    known += (known.empty() ? "" : ", ") + std::string(format.name);
    if (format.name != arguments.index) continue;
    TARN_CHECK(check_key(format, request));
    OutputFile out(arguments.file);
    TARN_CHECK(out.check());
    TARN_TRY(Report report, format.build(arguments.rows, out, request));
    TARN_CHECK(out.commit());
    return report;
  }
  return usage_error("--index is " + tarn::quote(arguments.index) + ", but must be one of " +
                     known);
}

}  // namespace

void add_file_commands(Commands& commands) {
  const auto arguments = std::make_shared<Arguments>();
  const auto add = [&](const char* name, const char* description, auto action, bool needs_schema) {
    CLI::App* command =
        commands.add(name, description, [=](Output&) { return action(*arguments); });
    command->add_option("--schema", arguments->schema, "Columns, such as 'id BIGINT, name STRING'")
        ->required(needs_schema);
    command->add_option("--key", arguments->key,
                        "The columns of a composite BTree key, in order, between commas");
    add_table_options(*command, arguments->options);
    return command;
  };

  CLI::App* querying = add("query", "Ask an index file which rows match a predicate", query, true);
  querying->add_option("file", arguments->file, "The index")->required();
  querying->add_option("--where", arguments->where, "A SQL condition")->required();
  querying->add_flag("--count", arguments->count_only, "Leave out the ranges of rows");
  add_float_order(*querying, arguments->float_order);

  CLI::App* building = add("build", "Build an index from JSON Lines", build, true);
  building->add_option("--index", arguments->index, "The kind of index, such as btree")->required();
  building->add_option("--rows", arguments->rows, "One JSON object a line; row n has id n")
      ->required();
  building->add_option("--output", arguments->file, "Appears whole or not at all")->required();

  add("inspect", "Describe a file and verify its checksums, or show a table's indexes", inspect,
      false)
      ->footer("For the options that a table takes: tarn inspect TABLE --help")
      ->add_option("file", arguments->file, "Any file that tarn reads, or a table")
      ->required();
}

}  // namespace cli
