#include <tarn/table.hpp>

#include "format.hpp"
#include "table_report.hpp"

namespace cli {
namespace {

tarn::Result<Report> inspect_avro(const tarn::AnySource& file, const Request& request) {
  TARN_TRY(const std::string json,
           tarn::describe_avro_file(file, request.context).within("an Avro file"));
  Report report = Report::parse(json);
  if (const Report& records = report["records"]; !records.empty()) {
    const Report& first = records.front();
    report["content"] = first.contains("_NUM_ADDED_FILES") ? "manifest list"
                        : first.contains("_INDEX_TYPE")    ? "index manifest"
                        : first.contains("_FILE")          ? "manifest"
                                                           : "data";
  }
  return report;
}

/// However an editor saved it, so that what is wrong with it can be named.
bool is_json_object(tarn::Bytes head, tarn::Bytes /*tail*/) {
  const std::string_view text = tarn::as_text(head);
  const std::size_t start = text.find_first_not_of(" \t\r\n\xef\xbb\xbf\xff\xfe");
  return start != std::string_view::npos && text[start] == '{';
}

/// A schema or a snapshot.
tarn::Result<Report> inspect_table_json(const tarn::AnySource& file, const Request& request) {
  const tarn::Limits& limits = request.context.limits;
  const tarn::Extent whole{0, std::min(file.size(), limits.max_metadata_bytes + 1)};
  TARN_TRY(const tarn::Buffer bytes, tarn::read_extent(file, whole, request.context));
  const std::string_view text = tarn::as_text(bytes.bytes);
  if (text.find("\"baseManifestList\"") != std::string_view::npos &&
      text.find("\"fields\"") == std::string_view::npos) {
    TARN_TRY(const tarn::Snapshot snapshot, tarn::parse_snapshot(text, limits));
    return Report{{"snapshot", Report::parse(to_json(snapshot))}};
  }
  TARN_TRY(const tarn::TableSchema schema, tarn::parse_table_schema(text, limits));
  return Report{{"schema", describe_schema(schema)}};
}

/// `LATEST` or `EARLIEST`.
bool is_hint(tarn::Bytes head, tarn::Bytes /*tail*/) {
  std::string_view text = tarn::as_text(head);
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  return head.size() < 19 && !text.empty() && text.find_first_not_of("0123456789") == text.npos;
}

tarn::Result<Report> inspect_hint(const tarn::AnySource& file, const Request& request) {
  TARN_TRY(const auto digits, tarn::read_extent(file, {0, file.size()}, request.context));
  return Report{{"snapshot_id", std::stoll(std::string(tarn::as_text(digits.bytes)))}};
}

}  // namespace

std::vector<Format> table_formats() {
  return {{"avro",
           [](tarn::Bytes head, tarn::Bytes) { return tarn::as_text(head).starts_with("Obj\x01"); },
           inspect_avro},
          {.name = "table-metadata",
           .recognises = is_json_object,
           .inspect = inspect_table_json,
           .has_magic_number = false},
          {.name = "snapshot-hint",
           .recognises = is_hint,
           .inspect = inspect_hint,
           .has_magic_number = false}};
}

}  // namespace cli
