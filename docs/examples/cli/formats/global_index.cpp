#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tarn/global_index.hpp>

#include "format.hpp"
#include "interrupts.hpp"
#include "json_rows.hpp"
#include "memory.hpp"

namespace cli {
namespace {
namespace global {

bool has_composite_key(const Request& request) {
  return request.key && tarn::is_composite_key(*request.key);
}

tarn::Result<tarn::Field> only_column(const Request& request) {
  if (has_composite_key(request)) return usage_error("only a btree index can have a composite key");
  if (request.key) return *request.key;
  if (request.schema.size() == 1) return request.schema[0];
  return usage_error("a global index has one column, but --schema lists " +
                     std::to_string(request.schema.size()) +
                     ". Name it with --key, or name those of a composite key");
}

bool is_array(const tarn::Field& column) { return column.type.kind() == tarn::TypeKind::array; }

tarn::Result<tarn::Match> query(bool btree, const tarn::AnySource& file,
                                const tarn::Predicate& predicate, const Request& request) {
  TARN_TRY(const auto column, only_column(request));
  TARN_TRY(const auto options, from_arguments(tarn::IndexReadOptions::from(request.options)));
  const char* type = btree ? "btree" : is_array(column) ? "multivalue" : "bitmap";
  TARN_TRY(const auto index,
           tarn::ScalarIndexReader::open(type, file, column, request.context, options));
  return index.query(predicate);
}

tarn::Status add_row(tarn::ScalarIndexBuilder& builder, const tarn::Field& column, const Cell* cell,
                     std::uint64_t id) {
  if (!is_array(column) || !cell || cell->is_null()) {
    TARN_TRY(const auto key, to_key(cell, column.type));
    return key ? builder.add(*key, id) : builder.add_null(id);
  }
  if (cell->shape != Cell::Shape::array)
    return tarn::Error(tarn::ErrorCode::invalid_argument, "the value is not an array");
  for (const Cell& element : cell->children) {
    TARN_TRY(const auto key, to_key(&element, column.type.children()[0].type));
    if (key) TARN_CHECK(builder.add(*key, id));
  }
  return builder.add_null(id);  // counts the row even if it has no element
}

Report describe(const tarn::WrittenIndex& written) {
  return {{"size", written.size},
          {"row_count", written.row_count},
          {"meta_hex", tarn::to_hex(written.meta)}};
}

tarn::Result<tarn::SortOptions> sort_options(const Request& request, tarn::FileSystem& spills) {
  tarn::SortOptions sort{.file_system = &spills};
  TARN_TRY(sort.memory_budget, from_arguments(request.options.memory_size("sort-spill-buffer-size",
                                                                          sort.memory_budget, 1)));
  return sort;
}

tarn::Result<Report> build(const char* type, const std::string& rows, tarn::AnySink out,
                           const Request& request) {
  TARN_TRY(const auto column, only_column(request));
  tarn::TemporaryFileSystem spills(spill_folder());
  TARN_TRY(const auto sort, sort_options(request, spills));
  TARN_TRY(auto builder, from_arguments(tarn::ScalarIndexBuilder::create(
                             type, column.type, request.options, sort, request.context)));
  TARN_CHECK(
      for_each_row(rows, request.schema, [&](const Cell& row, std::uint64_t id) -> tarn::Status {
        auto added = add_row(builder, column, row.find(column.name), id);
        return added ? added : std::move(added).within("column " + tarn::quote(column.name));
      }));
  TARN_TRY(const auto written, builder.finish(out));
  return describe(written);
}

/// `keys` is what to say of the first and the last key.
Report describe(const tarn::IndexSummary& summary, std::uint64_t size, const Report& keys) {
  Report report{{"version", summary.version},        {"size", size},
                {"blocks", summary.block_count},     {"keys", summary.key_count},
                {"row_count", summary.rows.count()}, {"null_count", summary.null_count}};
  if (!summary.rows.empty()) report["row_ids"] = {summary.rows.min(), summary.rows.max()};
  report.update(keys);
  if (summary.bloom_filter_size != 0) report["bloom_filter_size"] = summary.bloom_filter_size;
  if (!summary.keys_ascend) report["keys_ascend"] = false;
  report["checksums"] = "verified";
  return report;
}

template <class Reader>
tarn::Result<Report> inspect(const tarn::AnySource& file, const Request& request) {
  std::optional<tarn::DataType> key_type;
  if (!request.schema.empty()) {
    TARN_TRY(const auto column, only_column(request));
    key_type = is_array(column) ? column.type.children()[0].type : column.type;
  }
  TARN_TRY(const auto summary, Reader::verify(file, key_type, request.context));
  Report ends = Report::object();
  if (const auto& keys = summary.meta.keys) {
    const std::string suffix = key_type ? "_key" : "_key_hex";
    ends["first" + suffix] = to_report(keys->first, key_type.value_or(tarn::types::bytes()));
    ends["last" + suffix] = to_report(keys->last, key_type.value_or(tarn::types::bytes()));
  }
  return describe(summary, file.size(), ends);
}

tarn::Result<Report> describe_key(const tarn::Key& stored, const tarn::Field& key) {
  TARN_TRY(const auto values,
           tarn::CompositeBTreeReader::decode_key(tarn::as_bytes(stored.bytes), key));
  Report list = Report::array();
  for (std::size_t i = 0; i < values.size(); ++i)
    list.push_back(values[i] ? to_report(*values[i], tarn::key_columns(key)[i].type) : Report());
  return list;
}

tarn::Result<Report> inspect_btree(const tarn::AnySource& file, const Request& request) {
  if (!has_composite_key(request))
    return inspect<tarn::BTreeReader<tarn::AnySource>>(file, request);
  TARN_TRY(const auto summary,
           tarn::CompositeBTreeReader::verify(file, *request.key, request.context));
  Report ends = Report::object();
  if (const auto& keys = summary.meta.keys) {
    TARN_TRY(ends["first_key"], describe_key(keys->first, *request.key));
    TARN_TRY(ends["last_key"], describe_key(keys->last, *request.key));
  }
  return describe(summary, file.size(), ends);
}

tarn::Result<tarn::Match> query_btree(const tarn::AnySource& file, const tarn::Predicate& predicate,
                                      const Request& request) {
  if (!has_composite_key(request)) return query(true, file, predicate, request);
  TARN_TRY(const auto options, from_arguments(tarn::IndexReadOptions::from(request.options)));
  TARN_TRY(const auto index,
           tarn::CompositeBTreeReader::open(file, *request.key, request.context, options));
  return index.query(predicate);
}

tarn::Result<Report> build_btree(const std::string& rows, tarn::AnySink out,
                                 const Request& request) {
  if (!has_composite_key(request)) return build("btree", rows, out, request);
  const auto columns = tarn::key_columns(*request.key);
  tarn::TemporaryFileSystem spills(spill_folder());
  TARN_TRY(const auto sort, sort_options(request, spills));
  TARN_TRY(const auto options, from_arguments(tarn::BTreeWriteOptions::from(request.options)));
  TARN_TRY(auto builder, from_arguments(tarn::CompositeBTreeBuilder::create(
                             *request.key, options, sort, request.context)));
  std::vector<std::optional<tarn::Key>> keys(columns.size());
  std::vector<std::optional<tarn::Datum>> values;
  TARN_CHECK(
      for_each_row(rows, request.schema, [&](const Cell& row, std::uint64_t id) -> tarn::Status {
        for (std::size_t i = 0; i < columns.size(); ++i) {
          auto key = to_key(row.find(columns[i].name), columns[i].type);
          if (!key) return std::move(key).error().within("column " + tarn::quote(columns[i].name));
          keys[i] = *std::move(key);
        }
        values.assign(keys.begin(), keys.end());
        return builder.add(values, id);
      }));
  TARN_TRY(const auto written, builder.finish(out));
  return describe(written);
}

tarn::Result<tarn::Match> query_fm(const tarn::AnySource& file, const tarn::Predicate& predicate,
                                   const Request& request) {
  TARN_TRY(const auto column, only_column(request));
  TARN_TRY(const auto index, tarn::FmReader::open(file, column, request.context));
  return index.query(predicate);
}

tarn::Result<Report> build_fm(const std::string& rows, tarn::AnySink out, const Request& request) {
  TARN_TRY(const auto column, only_column(request));
  if (!column.type.is_text())
    return usage_error("an fm index needs a column of CHAR, VARCHAR or STRING");
  TARN_TRY(const auto options, from_arguments(tarn::FmWriteOptions::from(request.options)));
  // The output is open from the first partition on, so an interrupt only sets this flag.
  tarn::Context context = request.context;
  context.cancelled = Interrupts::flag();
  TARN_TRY(auto writer, tarn::FmWriter::create(out, host_sorter, options, context));
  TARN_CHECK(
      for_each_row(rows, request.schema, [&](const Cell& row, std::uint64_t) -> tarn::Status {
        TARN_TRY(const auto key, to_key(row.find(column.name), column.type)
                                     .within("column " + tarn::quote(column.name)));
        return key ? writer.add(key->bytes) : writer.add_null();
      }));
  TARN_TRY(const auto written, writer.finish());
  if (written.row_count != 0) return describe(written);
  return tarn::Error(tarn::ErrorCode::invalid_argument, "an fm index needs at least one row")
      .within(rows);
}

tarn::Result<Report> inspect_fm(const tarn::AnySource& file, const Request& request) {
  TARN_TRY(const auto summary, tarn::FmReader::verify(file, request.context));
  return Report{{"size", file.size()},
                {"partitions", summary.partition_count},
                {"blocks", summary.block_count},
                {"sample_rate", summary.sample_rate},
                {"text_size", summary.text_size},
                {"row_count", summary.rows.size()},
                {"null_count", summary.null_count},
                {"row_ids", {summary.rows.first, summary.rows.last}},
                {"meta_hex", tarn::to_hex(summary.meta)},
                {"checksums", "verified"}};
}

}  // namespace global
}  // namespace

std::vector<Format> global_index_formats() {
  using tarn::AnySink, tarn::AnySource, tarn::Bytes, tarn::Predicate;
  std::vector<Format> formats{
      {"btree", [](Bytes, Bytes tail) { return tarn::BTreeFooter::recognises(tail); },
       global::inspect_btree, global::query_btree, global::build_btree},
      {"bitmap-global",
       [](Bytes, Bytes tail) { return tarn::BitmapGlobalFooter::recognises(tail); },
       global::inspect<tarn::BitmapGlobalReader<AnySource>>,
       [](const AnySource& file, const Predicate& where, const Request& request) {
         return global::query(false, file, where, request);
       },
       [](const std::string& rows, AnySink out, const Request& request) {
         return global::build("bitmap", rows, out, request);
       }},
      {"fm", [](Bytes, Bytes tail) { return tarn::FmReader::recognises(tail); }, global::inspect_fm,
       global::query_fm, global::build_fm},
      {.name = "multivalue",
       .build = [](const std::string& rows, AnySink out, const Request& request) {
         return global::build("multivalue", rows, out, request);
       }}};
  for (Format& format : formats) format.takes_key = true;
  return formats;
}

}  // namespace cli
