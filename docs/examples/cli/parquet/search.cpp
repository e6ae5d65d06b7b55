#include <charconv>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tarn/scan.hpp>
#include <tarn/search.hpp>

#include "column_reader.hpp"
#include "commands.hpp"
#include "search_libraries.hpp"
#include "storage.hpp"
#include "table_choice.hpp"

namespace cli {
namespace {

struct SearchArguments {
  StorageArguments storage;
  std::string column;
  std::optional<std::string> vector;
  std::optional<std::string> text;
  std::string json_query;
  std::string where;
  std::vector<std::string> options;
  std::int64_t top = 10;
  std::int32_t nprobe = 0;
  std::int32_t l_search = 0;
};

/// Numbers between commas, with any spaces, and in brackets or not.
tarn::Result<std::vector<float>> parse_vector(std::string_view text) {
  const auto trimmed = [](std::string_view part) {
    part.remove_prefix(std::min(part.size(), part.find_first_not_of(" \t\r\n")));
    return part.substr(0, part.find_last_not_of(" \t\r\n") + 1);
  };
  text = trimmed(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<float> values;
  for (std::size_t comma = 0; comma != std::string_view::npos; text.remove_prefix(comma + 1)) {
    comma = text.find(',');
    const std::string_view number = trimmed(text.substr(0, comma));
    double value = 0;  // so that a number too small for a float becomes 0
    const auto parsed = std::from_chars(number.data(), number.data() + number.size(), value);
    if (parsed.ec != std::errc() || parsed.ptr != number.data() + number.size() ||
        !(std::abs(value) <= std::numeric_limits<float>::max())) {
      return usage_error("--vector needs finite numbers between commas, but has " +
                         tarn::quote(number));
    }
    values.push_back(static_cast<float>(value));
  }
  return values;
}

/// The double with the float's shortest digits, so that 0.1 is not printed as 0.10000000149.
double printed_score(float score) {
  char digits[32];
  double wide = 0;
  std::from_chars(digits, std::to_chars(digits, std::end(digits), score).ptr, wide);
  return wide;
}

Report describe_search(const tarn::SearchResult& result) {
  Report hits = Report::array();
  for (const tarn::Hit& hit : result.hits) {
    hits.push_back({{"row_id", hit.row_id}, {"score", printed_score(hit.score)}});
  }
  Report skipped = Report::array();
  for (const tarn::IndexEntry& entry : result.skipped) {
    skipped.push_back({{"type", entry.type}, {"file_name", entry.file_name}});
  }
  return {{"hits", std::move(hits)},
          {"rows_indexed", result.rows_indexed},
          {"rows_unindexed", result.rows_unindexed},
          {"skipped", std::move(skipped)}};
}

tarn::Result<Report> search_table(const SearchArguments& arguments) {
  std::vector<float> vector;
  if (arguments.vector) {
    TARN_TRY(vector, parse_vector(*arguments.vector));
  }
  TARN_TRY(const auto storage, Storage::for_table(arguments.storage));
  tarn::SearchHost host;
  TARN_TRY(host.overrides, parse_options(arguments.options));
  TARN_TRY(host.libraries, host_libraries());
  TARN_TRY(const auto table, storage->open_table(host.overrides, storage->context()));
  TARN_TRY(const auto view, blaming(host.overrides, tarn::TableView::open(table, host.overrides)));
  if (!tarn::find_field(view.schema().fields, arguments.column)) {
    return usage_error("the table has no column " + tarn::quote(arguments.column));
  }
  TARN_TRY(const auto settings,
           ReadSettings::of(view.schema(), host.overrides, storage->context()));
  DataColumnReader columns(settings);
  host.columns = &columns;

  std::optional<tarn::RowSet> filter;
  if (!arguments.where.empty()) {
    TARN_TRY(const auto predicate,
             from_arguments(tarn::parse_predicate(arguments.where, view.schema().fields)));
    TARN_TRY(filter, tarn::exact_rows(view, predicate, &columns, host.overrides));
  }
  const tarn::RowSet* rows = filter ? &*filter : nullptr;
  const auto top = static_cast<std::size_t>(arguments.top);
  const std::string json =
      arguments.text ? tarn::match_query(*arguments.text) : arguments.json_query;
  const tarn::VectorQuery nearest{vector, top, static_cast<std::uint32_t>(arguments.nprobe),
                                  static_cast<std::uint32_t>(arguments.l_search), rows};
  TARN_TRY(const auto result,
           arguments.vector ? tarn::search_vectors(view, arguments.column, nearest, host)
                            : tarn::search_text(view, arguments.column, {json, top, rows}, host));
  return describe_search(result);
}

}  // namespace

void add_search_command(Commands& commands) {
  const auto arguments = std::make_shared<SearchArguments>();
  CLI::App* command = commands.add(search_command.name, search_command.description,
                                   [arguments](Output&) { return search_table(*arguments); });
  command->footer(libraries_help);
  add_storage_options(*command, arguments->storage);
  command->add_option("--column", arguments->column, "A column of vectors or of text")->required();
  CLI::App* query = command->add_option_group("query")->require_option(1);
  CLI::Option* vector = query->add_option("--vector", arguments->vector, "Such as 1,0,-0.5");
  query->add_option("--text", arguments->text, "Words, any of which may match");
  query->add_option("--text-json", arguments->json_query, "A query in Paimon's JSON language");
  const CLI::Range positive(1, INT32_MAX);
  command->add_option("--top", arguments->top, "How many hits")
      ->check(positive)
      ->capture_default_str();
  command->add_option("--where", arguments->where, "A SQL condition that hits must meet");
  command->add_option("--nprobe", arguments->nprobe, "Lists to probe in each ivf-* shard")
      ->check(positive)
      ->needs(vector);
  command->add_option("--l-search", arguments->l_search, "The size of diskann's search list")
      ->check(positive)
      ->needs(vector);
  add_table_options(*command, arguments->options);
  add_time_travel_flags(*command, arguments->options);
}

}  // namespace cli
