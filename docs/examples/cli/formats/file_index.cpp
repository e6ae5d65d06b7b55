// File index containers: the indexes of one data file.

#include <tarn/file_index.hpp>

#include "format.hpp"
#include "json_rows.hpp"

namespace cli {
namespace {

/// What a payload says about its column. Nothing if tarn does not know its type.
tarn::Result<Report> describe_payload(const tarn::AnySource& file,
                                      const tarn::ContainerEntry& entry, const Request& request) {
  Report report = Report::object();
  const tarn::DataType* type = tarn::find_column_type(request.schema, entry.column);
  if (!type || !entry.payload) return report;
  const auto reader = tarn::open_payload(entry.type, tarn::SliceSource(file, *entry.payload), *type,
                                         request.context);
  if (!reader && reader.error().code() == tarn::ErrorCode::unsupported) return report;
  if (!reader) return reader.error();
  TARN_TRY(const auto nulls, (*reader)->query(tarn::ColumnFilter({}, /*matches_null=*/true)));
  if (const auto rows = (*reader)->row_count()) report["row_count"] = *rows;
  if (nulls.is_exact()) report["null_count"] = nulls.rows().count();
  return report;
}

tarn::Result<Report> inspect_container(const tarn::AnySource& file, const Request& request) {
  TARN_TRY(const auto directory, tarn::read_container_directory(file, request.context));
  Report indexes = Report::array();
  for (const tarn::ContainerEntry& entry : directory.entries) {
    Report index{{"column", entry.column}, {"type", entry.type}, {"start", -1}, {"length", 0}};
    if (entry.payload) {
      index["start"] = entry.payload->offset;
      index["length"] = entry.payload->size;
    }
    TARN_TRY(const Report more, describe_payload(file, entry, request)
                                    .within("the " + tarn::quote(entry.type) + " index of " +
                                            tarn::quote(entry.column)));
    index.update(more);
    indexes.push_back(std::move(index));
  }
  return Report{{"version", directory.version}, {"indexes", std::move(indexes)}};
}

tarn::Result<tarn::Match> query_container(const tarn::AnySource& file,
                                          const tarn::Predicate& predicate,
                                          const Request& request) {
  TARN_TRY(const auto reader, tarn::ContainerReader::open(file, request.schema, request.context));
  return reader.query(predicate);
}

/// Where an indexed column's value lies in a row. A map is a JSON object.
struct IndexedCell {
  std::string column;
  const tarn::Field* field = nullptr;
  std::optional<std::string> map_key{};

  IndexedCell(std::string name, const tarn::FieldsByName& fields)
      : column(std::move(name)), field(fields.find(column)) {
    if (field) return;
    const std::size_t bracket = column.find('[');
    field = fields.find(column.substr(0, bracket));
    map_key = column.substr(bracket + 1, column.size() - bracket - 2);
  }

  tarn::Result<std::optional<tarn::Key>> read(const Cell& row) const {
    const Cell* cell = row.find(field->name);
    if (!map_key || !cell || cell->is_null()) return to_key(cell, field->type);
    if (cell->shape != Cell::Shape::object) {
      return tarn::Error(tarn::ErrorCode::invalid_argument, "a map must be a JSON object");
    }
    const Cell* value = cell->find(*map_key);
    if (!value) return std::nullopt;
    return to_key(value, field->type.children()[1].type);
  }
};

tarn::Result<Report> build_container(const std::string& rows, tarn::AnySink out,
                                     const Request& request) {
  TARN_TRY(const auto options, from_arguments(tarn::FileIndexOptions::parse(request.options)));
  if (options.indexes.empty()) {
    return usage_error("name the indexes to build, as in --option file-index.bitmap.columns=a,b");
  }
  TARN_TRY(auto writer, from_arguments(tarn::DataFileIndexWriter::create(request.schema, options,
                                                                         request.context)));
  const tarn::FieldsByName fields(request.schema);
  std::vector<IndexedCell> cells;
  tarn::Schema indexed;
  for (std::string& column : writer.columns()) {
    indexed.push_back(*cells.emplace_back(std::move(column), fields).field);
  }
  TARN_TRY(const std::uint64_t row_count,
           for_each_row(rows, indexed, [&](const Cell& row, std::uint64_t) -> tarn::Status {
             for (const IndexedCell& cell : cells) {
               TARN_TRY(const auto key,
                        cell.read(row).within("column " + tarn::quote(cell.column)));
               const auto value = key ? std::optional(key->view()) : std::nullopt;
               TARN_CHECK(writer.add_column(cell.column, std::span(&value, 1)));
             }
             return {};
           }));
  TARN_TRY(const std::uint64_t size, writer.write_to(out));
  return Report{{"size", size}, {"row_count", row_count}};
}

}  // namespace

std::vector<Format> file_index_formats() {
  return {{.name = "file-index",
           .recognises = [](tarn::Bytes head, tarn::Bytes) { return tarn::is_container(head); },
           .inspect = inspect_container,
           .query = query_container,
           .build = build_container}};
}

}  // namespace cli
