#include <tarn/search.hpp>

#include "format.hpp"
#include "json_rows.hpp"

namespace cli {
namespace {

tarn::Result<Report> inspect_vector_index(const tarn::AnySource& file, const Request& request) {
  TARN_TRY(const auto header, tarn::read_vector_header(file, request.context));
  Report report{
      {"kind", header.type}, {"dimension", header.dimension}, {"metric", to_string(header.metric)}};
  if (header.type != "ivf-flat") return report;
  TARN_TRY(const auto reader, tarn::IvfFlatReader<tarn::AnySource>::open(file, request.context));
  TARN_CHECK(reader.verify());
  report["nlist"] = reader.nlist();
  report["vector_count"] = reader.vector_count();
  return report;
}

tarn::Result<std::vector<float>> floats_of(const Cell& cell) {
  constexpr auto invalid = tarn::ErrorCode::invalid_argument;
  if (cell.shape != Cell::Shape::array) return tarn::Error(invalid, "a vector must be an array");
  std::vector<float> values;
  for (const Cell& element : cell.children) {
    TARN_TRY(const auto key, to_key(&element, tarn::types::float32().with_nullable(false)));
    values.push_back(tarn::Datum(*key).to_float());
  }
  return values;
}

tarn::Result<Report> build_ivf_flat(const std::string& rows, tarn::AnySink out,
                                    const Request& request) {
  if (request.schema.size() != 1) return usage_error("--schema must have exactly one column");
  const tarn::Field& column = request.schema[0];
  TARN_TRY(const auto options,
           from_arguments(tarn::VectorOptions::parse(column.type, request.options, "ivf-flat.")));
  TARN_TRY(auto writer, tarn::IvfFlatWriter::create(options, request.context));
  TARN_TRY(const auto count, for_each_row(rows, request.schema,
                                          [&](const Cell& row, std::uint64_t id) -> tarn::Status {
                                            const Cell* cell = row.find(column.name);
                                            if (!cell || cell->is_null()) return {};
                                            TARN_TRY(const auto vector, floats_of(*cell));
                                            return writer.add(id, vector);
                                          }));
  TARN_TRY(const auto size, writer.finish(out));
  if (size == 0)
    return tarn::Error(tarn::ErrorCode::invalid_argument, "no row has a vector").within(rows);
  return Report{
      {"size", size}, {"row_count", count}, {"meta_hex", tarn::to_hex(tarn::as_bytes("{}"))}};
}

tarn::Result<Report> inspect_full_text(const tarn::AnySource& file, const Request& request) {
  TARN_TRY(const auto envelope, tarn::read_full_text_envelope(file, request.context));
  Report files = Report::array();
  for (const auto& [name, extent] : envelope.files) {
    files.push_back({{"name", name}, {"start", extent.offset}, {"length", extent.size}});
  }
  return Report{{"document_count", envelope.document_count},
                {"tantivy_version", envelope.tantivy_version},
                {"config", Report::parse(envelope.config)},
                {"files", std::move(files)}};
}

}  // namespace

std::vector<Format> search_index_formats() {
  return {
      {.name = "ivf-flat",  // the other algorithms report their own kinds
       .recognises = [](tarn::Bytes head, tarn::Bytes) { return tarn::is_vector_index(head); },
       .inspect = inspect_vector_index,
       .build = build_ivf_flat},
      {.name = "full-text",
       .recognises = [](tarn::Bytes head, tarn::Bytes) { return tarn::is_full_text_index(head); },
       .inspect = inspect_full_text}};
}

}  // namespace cli
