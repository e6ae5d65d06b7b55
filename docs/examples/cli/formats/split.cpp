#include <tarn/scan.hpp>

#include "format.hpp"

namespace cli {
namespace {

template <class T>
Report or_null(const std::optional<T>& value) {
  return value ? Report(*value) : Report();
}

Report describe_binary_row(const tarn::BinaryRow& row) {
  return {{"arity", row.size()}, {"hex", tarn::to_hex(row.bytes())}};
}

Report describe_stats(const tarn::SimpleStats& stats) {
  Report null_counts = Report::array();
  for (const auto& count : stats.null_counts) null_counts.push_back(or_null(count));
  return {{"min", describe_binary_row(stats.min_values)},
          {"max", describe_binary_row(stats.max_values)},
          {"null_counts", std::move(null_counts)}};
}

Report describe_data_file(const tarn::DataFileMeta& file) {
  Report out;
  out["file_name"] = file.file_name;
  out["file_size"] = file.file_size;
  out["row_count"] = file.row_count;
  out["min_key"] = describe_binary_row(file.min_key);
  out["max_key"] = describe_binary_row(file.max_key);
  out["key_stats"] = describe_stats(file.key_stats);
  out["value_stats"] = describe_stats(file.value_stats);
  out["min_sequence_number"] = file.min_sequence_number;
  out["max_sequence_number"] = file.max_sequence_number;
  out["schema_id"] = file.schema_id;
  out["level"] = file.level;
  out["extra_files"] = file.extra_files;
  out["creation_time_millis"] = or_null(file.creation_time_millis);
  out["delete_row_count"] = or_null(file.delete_row_count);
  out["embedded_index_hex"] =
      file.embedded_index ? Report(tarn::to_hex(*file.embedded_index)) : Report();
  const bool appended = file.file_source == tarn::FileSourceKind::append;
  out["file_source"] = file.file_source ? Report(appended ? "APPEND" : "COMPACT") : Report();
  out["value_stats_cols"] = or_null(file.value_stats_cols);
  out["external_path"] = or_null(file.external_path);
  out["first_row_id"] = or_null(file.first_row_id);
  out["write_cols"] = or_null(file.write_cols);
  out["write_cols_sequences"] = or_null(file.write_cols_sequences);
  return out;
}

Report describe_deletion_files(const std::vector<std::optional<tarn::DeletionFile>>& files) {
  Report out = Report::array();
  for (const auto& file : files) {
    Report& entry = out.emplace_back();
    if (!file) continue;
    entry = {{"path", file->path},
             {"offset", file->offset},
             {"length", file->length},
             {"cardinality", or_null(file->cardinality)}};
  }
  return out;
}

Report describe_row_ranges(const std::vector<tarn::RowRange>& ranges) {
  Report out = Report::array();
  for (const tarn::RowRange range : ranges) out.push_back({range.first, range.last});
  return out;
}

Report describe_indexes(const std::vector<tarn::SplitIndex>& indexes) {
  Report out = Report::array();
  for (const tarn::SplitIndex& index : indexes) {
    Report files = Report::array();
    for (const tarn::SplitIndexFile& file : index.files) {
      files.push_back({{"path", file.path},
                       {"size", file.size},
                       {"row_count", or_null(file.row_count)},
                       {"meta_hex", file.meta ? Report(tarn::to_hex(*file.meta)) : Report()}});
    }
    out.push_back({{"type", index.type},
                   {"fields_json", index.fields_json},
                   {"rows", {index.rows.first, index.rows.last}},
                   {"files", std::move(files)}});
  }
  return out;
}

/// A split does not hold the types of its partition columns, so `--schema` must list them.
tarn::Result<Report> describe_partition(const tarn::BinaryRow& row, const tarn::Schema& columns) {
  if (columns.empty() && row.size() != 0) return Report();
  if (columns.size() != row.size()) {
    return usage_error("--schema must list the split's " + std::to_string(row.size()) +
                       " partition columns");
  }
  Report out = Report::array();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    TARN_TRY(const auto value, row.datum(i, columns[i].type));
    out.push_back(value ? to_report(*value, columns[i].type) : Report());
  }
  return out;
}

tarn::Result<Report> inspect_split(const tarn::AnySource& file, const Request& request) {
  if (file.size() > INT32_MAX)
    return tarn::Error(tarn::ErrorCode::corrupt, "too large for a split");
  TARN_TRY(const auto bytes, tarn::read_extent(file, {0, file.size()}, request.context));
  auto decoded = tarn::decode_split(bytes, request.context);
  if (!decoded && !tarn::has_split_magic(bytes.bytes)) {
    return std::move(decoded).error().within(
        "no magic number that tarn knows, and not a DataSplit of version 1");
  }
  TARN_TRY(const tarn::Split split, std::move(decoded));

  Report out;
  out["class"] = split.row_ranges    ? "IndexedSplit"
                 : split.index_query ? "IndexQuerySplit"
                 : split.is_fallback ? "FallbackDataSplit"
                                     : "DataSplit";
  out["version"] = split.encoding.version;
  out["framed"] = split.encoding.framed;
  out["snapshot_id"] = split.snapshot_id;
  TARN_TRY(out["partition"], describe_partition(split.partition, request.schema));
  out["partition_row"] = describe_binary_row(split.partition);
  out["bucket"] = split.bucket;
  out["bucket_path"] = split.bucket_path;
  out["total_buckets"] = or_null(split.total_buckets);
  out["is_streaming"] = split.is_streaming;
  out["raw_convertible"] = split.raw_convertible;
  if (split.is_fallback) out["is_fallback"] = *split.is_fallback;
  if (!split.fallback_frames.empty()) out["fallback_frames"] = split.fallback_frames;
  Report& files = out["data_files"] = Report::array();
  for (const auto& data_file : split.data_files) files.push_back(describe_data_file(data_file));
  out["deletion_files"] =
      split.deletion_files ? describe_deletion_files(*split.deletion_files) : Report();
  if (split.index_query) {
    out["indexes"] = describe_indexes(split.index_query->indexes);
    out["extra_rows"] = describe_row_ranges(split.index_query->extra_rows);
  }
  if (split.row_ranges) {
    out["row_ranges"] = describe_row_ranges(*split.row_ranges);
    Report& scores = out["scores"] = split.scores ? Report::array() : Report();
    for (const float score : split.scores.value_or(std::vector<float>())) {
      scores.push_back(to_report(tarn::Datum::of_float(score), tarn::types::float32()));
    }
  }
  return out;
}

tarn::Result<Report> inspect_deletion_file(const tarn::AnySource& file, const Request& request) {
  TARN_TRY(const auto vectors, tarn::read_deletion_file(file, request.context));
  Report list = Report::array();
  for (const tarn::DeletionVector& vector : vectors) {
    list.push_back({{"offset", vector.offset},
                    {"length", vector.length},
                    {"bits", vector.kind == tarn::DeletionVectorKind::bitmap32 ? 32 : 64},
                    {"cardinality", vector.positions.count()},
                    {"ranges", describe_row_ranges(vector.positions.ranges())}});
  }
  return Report{{"vectors", std::move(list)}};
}

/// Version 1 has no magic number, but starts with a snapshot id and then the size and the arity of
/// its partition, all of them small. It ends with two booleans.
bool looks_like_split(tarn::Bytes head, tarn::Bytes tail) {
  if (tarn::has_split_magic(head)) return true;
  const auto is_zero = [&](std::size_t at) { return head[at] == std::byte{0}; };
  return head.size() >= 16 && is_zero(0) && is_zero(1) && is_zero(8) && is_zero(12) &&
         is_zero(13) && (head[11] & std::byte{7}) == std::byte{4} && tail.back() <= std::byte{1};
}

}  // namespace

std::vector<Format> split_formats() {
  const auto is_deletion_file = [](tarn::Bytes head, tarn::Bytes /*tail*/) {
    // Paimon can leave a file with only its version byte.
    return tarn::has_deletion_file_magic(head) || tarn::as_text(head) == "\1";
  };
  return {
      {.name = "deletion-file", .recognises = is_deletion_file, .inspect = inspect_deletion_file},
      {.name = "split",
       .recognises = looks_like_split,
       .inspect = inspect_split,
       .has_magic_number = false}};
}

}  // namespace cli
