#include "reader.hpp"

#include <algorithm>
#include <utility>

#include <arrow/array/util.h>
#include <arrow/compute/cast.h>

namespace cli {
namespace {

/// Whether Arrow's cast gives what Paimon's does: both keep every value as it is.
bool is_widening(const tarn::DataType& from, const tarn::DataType& to) {
  using Kind = tarn::TypeKind;
  if (from.with_nullable(true) == to.with_nullable(true)) return true;
  if (from.is_integer() && to.is_integer()) return from.kind() < to.kind();
  if (to.kind() == Kind::float64) {
    return from.kind() == Kind::float32 || (from.is_integer() && from.kind() != Kind::bigint);
  }
  if (from.kind() != to.kind()) return false;
  if (to.kind() == Kind::decimal) {
    return from.scale() <= to.scale() &&
           from.precision() - from.scale() <= to.precision() - to.scale();
  }
  if (to.kind() == Kind::varchar || to.kind() == Kind::varbinary) {
    return from.length() <= to.length();
  }
  return (to.is_timestamp() || to.kind() == Kind::time) && from.precision() <= to.precision();
}

/// The name under which `file` stores `field`.
tarn::Result<std::string> stored_name(const SchemaById& schemas, const tarn::DataFileMeta& file,
                                      const tarn::Field& field) {
  if (field == row_id_field()) return field.name;
  TARN_TRY(const auto schema, schemas(file.schema_id));
  const tarn::Field* stored = schema->find_by_id(field.id);
  if (!stored) {
    return tarn::Error(tarn::ErrorCode::not_found,
                       "schema " + std::to_string(file.schema_id) + " does not have it");
  }
  if (is_widening(stored->type, field.type)) return stored->name;
  return tarn::Error(tarn::ErrorCode::unsupported,
                     "its type has changed from " + stored->type.to_string() + " to " +
                         field.type.to_string() + ", a conversion that this program lacks");
}

/// The files from which to read a column, in the order of their rows. None: it is NULL.
tarn::Result<std::vector<std::size_t>> files_with(const tarn::Field& field,
                                                  const tarn::Split& split,
                                                  const tarn::SplitPlan& plan,
                                                  const tarn::GroupPlan& group) {
  if (field == row_id_field()) return std::vector{group.files[0]};
  std::vector<std::size_t> files;
  std::uint64_t covered = 0;
  bool supplied = false;
  for (const std::size_t i : group.files) {
    const auto& ids = plan.files[i].field_ids;
    if (std::find(ids.begin(), ids.end(), field.id) == ids.end()) continue;
    supplied = true;
    const tarn::DataFileMeta& file = split.data_files[i];
    if (file.first_row_id.value_or(0) - group.first_row_id.value_or(0) == covered) {
      files.push_back(i);
      covered += file.row_count;
    } else if (files.empty() ||
               file.max_sequence_number >= split.data_files[files.back()].max_sequence_number) {
      covered = UINT64_MAX;  // a gap, or a newer file over part of an older one
      break;
    }
  }
  if (!supplied || covered == group.rows.row_count()) return files;
  return tarn::Error(tarn::ErrorCode::unsupported,
                     "its blob or vector files overlap in part, or leave a gap");
}

}  // namespace

tarn::Result<std::shared_ptr<GroupReader>> GroupReader::open(
    const SchemaById& schemas, const tarn::Split& split, const tarn::SplitPlan& plan,
    const tarn::GroupPlan& group, const tarn::Schema& columns, const tarn::Context& context) {
  if (plan.needs_merge) {
    return tarn::Error(tarn::ErrorCode::unsupported,
                       "the files of " + tarn::quote(split.bucket_path) +
                           " must be merged by primary key, which this program does not do");
  }
  auto out = std::make_shared<GroupReader>();
  out->context_ = context;
  TARN_TRY(out->schema_, to_arrow_schema(columns));
  out->rows_left_ = group.rows.count();
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const tarn::Field& field = columns[column];
    if (field == row_id_field() && group.first_row_id) {
      out->row_id_column_ = static_cast<int>(column);
      for (const tarn::RowRange range : group.rows.ranges()) {
        out->row_ids_.push_back(
            {*group.first_row_id + range.first, *group.first_row_id + range.last});
      }
      std::reverse(out->row_ids_.begin(), out->row_ids_.end());
      continue;
    }
    const std::string subject = "column " + tarn::quote(field.name);
    TARN_TRY(auto files, files_with(field, split, plan, group).within(subject));
    if (files.empty()) continue;
    TARN_CHECK(
        out->add_column(schemas, split, plan, std::move(files), static_cast<int>(column), field)
            .within(subject));
  }
  return out;
}

tarn::Status GroupReader::add_column(const SchemaById& schemas, const tarn::Split& split,
                                     const tarn::SplitPlan& plan, std::vector<std::size_t> files,
                                     int column, const tarn::Field& field) {
  auto strand = std::find_if(strands_.begin(), strands_.end(),
                             [&](const Strand& other) { return other.files == files; });
  if (strand == strands_.end()) {
    strand = strands_.insert(strand, Strand{std::move(files)});
    for (const std::size_t i : strand->files) {
      tarn::FileRef file{plan.files[i].path};
      if (split.data_files[i].file_size != 0) file.size = split.data_files[i].file_size;
      strand->pieces.push_back({std::move(file), plan.files[i].rows, {}});
    }
  }
  strand->columns.push_back(column);
  for (std::size_t k = 0; k < strand->files.size(); ++k) {
    TARN_TRY(strand->pieces[k].names.emplace_back(),
             stored_name(schemas, split.data_files[strand->files[k]], field));
  }
  return {};
}

void GroupReader::prefetch() {
  if (!context_.reads.executor) return;
  for (Strand& strand : strands_) {
    if (strand.pieces[0].rows.empty()) continue;
    // The job has its own copies, since a failed scan does not wait for it.
    const auto job = std::make_shared<std::packaged_task<tarn::Result<ParquetReader>()>>(
        [piece = strand.pieces[0], context = context_] {
          return ParquetReader::open(piece.file, piece.rows, piece.names, context);
        });
    strand.prefetched = job->get_future();
    (*context_.reads.executor)([job] { (*job)(); });
  }
}

tarn::Status GroupReader::refill(Strand& strand) const {
  while (!strand.pending || strand.pending->num_rows() == 0) {
    if (strand.reader) {
      TARN_TRY(strand.pending, strand.reader->next());
      if (!strand.pending) strand.reader.reset();
      continue;
    }
    if (strand.opened == strand.pieces.size()) {
      return tarn::Error(tarn::ErrorCode::corrupt, "the file has too few rows")
          .within(strand.pieces.back().file.path);
    }
    const Piece& piece = strand.pieces[strand.opened++];
    if (piece.rows.empty()) continue;
    TARN_TRY(strand.reader, strand.prefetched.valid() ? strand.prefetched.get()
                                                      : ParquetReader::open(piece.file, piece.rows,
                                                                            piece.names, context_));
  }
  return {};
}

tarn::Result<std::shared_ptr<arrow::Array>> GroupReader::next_row_ids(std::int64_t count) {
  std::vector<std::uint64_t> ids(static_cast<std::size_t>(count));
  for (std::uint64_t& id : ids) {
    id = row_ids_.back().first++;
    if (id == row_ids_.back().last) row_ids_.pop_back();
  }
  return std::make_shared<arrow::Int64Array>(count, arrow::Buffer::FromVector(std::move(ids)));
}

tarn::Result<BatchPointer> GroupReader::next() {
  if (rows_left_ == 0) return BatchPointer();
  // Every strand yields the same rows, but in batches that end at its own row groups.
  auto size = static_cast<std::int64_t>(std::min<std::uint64_t>(rows_left_, 8192));
  for (Strand& strand : strands_) {
    TARN_CHECK(refill(strand));
    size = std::min(size, strand.pending->num_rows());
  }
  rows_left_ -= static_cast<std::uint64_t>(size);

  arrow::ArrayVector arrays(static_cast<std::size_t>(schema_->num_fields()));
  for (Strand& strand : strands_) {
    int stored = 0;
    for (const int column : strand.columns) {
      const auto& field = schema_->field(column);
      auto& array = arrays[static_cast<std::size_t>(column)];
      array = strand.pending->column(stored++)->Slice(0, size);
      if (array->type()->Equals(field->type())) continue;
      TARN_TRY(array, from_arrow(arrow::compute::Cast(*array, field->type()))
                          .within("column " + tarn::quote(field->name())));
    }
    strand.pending = strand.pending->Slice(size);
  }
  for (int column = 0; column < schema_->num_fields(); ++column) {
    auto& array = arrays[static_cast<std::size_t>(column)];
    if (array) continue;
    TARN_TRY(array, column == row_id_column_
                        ? next_row_ids(size)
                        : from_arrow(arrow::MakeArrayOfNull(schema_->field(column)->type(), size)));
  }
  return arrow::RecordBatch::Make(schema_, size, std::move(arrays));
}

arrow::Status GroupReader::ReadNext(BatchPointer* batch) {
  auto read = next();
  if (!read) return arrow::Status::IOError(read.error().to_string());
  *batch = *std::move(read);
  return arrow::Status::OK();
}

}  // namespace cli
