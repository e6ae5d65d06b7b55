#include <tarn/table.hpp>

#include "format.hpp"

namespace cli {
namespace {

tarn::Result<Report> inspect_avro(const tarn::AnySource& file, const Request& request) {
  TARN_TRY(const std::string json, tarn::describe_avro_file(file, request.context));
  return Report::parse(json);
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
  Report fields = Report::array();
  for (const tarn::Field& field : schema.fields) {
    fields.push_back({{"id", field.id}, {"name", field.name}, {"type", field.type.to_string()}});
  }
  return Report{{"schema",
                 {{"id", schema.id},
                  {"fields", fields},
                  {"partition_keys", schema.partition_keys},
                  {"primary_keys", schema.primary_keys},
                  {"options", schema.options.entries()}}}};
}

}  // namespace

std::vector<Format> table_formats() {
  return {{"avro",
           [](tarn::Bytes head, tarn::Bytes) { return tarn::as_text(head).starts_with("Obj\x01"); },
           inspect_avro},
          {"table-metadata", is_json_object, inspect_table_json}};
}

}  // namespace cli
