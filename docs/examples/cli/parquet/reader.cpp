#include "reader.hpp"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/util.h>

#include "arrow_bridge.hpp"

namespace cli {
namespace {

tarn::FileRef file_of(const std::string& path, std::uint64_t size) {
  tarn::FileRef file{path};
  if (size != 0) file.size = size;
  return file;
}

tarn::RowSelection rows_from(std::uint64_t first, std::uint64_t count, std::uint64_t row_count) {
  return tarn::RowSelection::of(row_count, tarn::RowSet::of_range({first, first + count - 1}));
}

/// A file whose rows have no first id stores each row's own.
tarn::ColumnRecipe stored_row_ids(const tarn::GroupPlan& group) {
  const tarn::ValueRecipe value{row_id_field(), row_id_field()};
  return {{{group.files[0], {0, group.rows.row_count() - 1}, 0, value}}};
}

/// One ROW from several, as `tarn::ColumnRecipe::merges_members` describes. `suppliers` has, for
/// each member, the one to take it from.
tarn::Result<std::shared_ptr<arrow::Array>> merge_rows(const arrow::ArrayVector& rows,
                                                       const std::vector<std::size_t>& suppliers) {
  arrow::ArrayVector members;
  for (const std::size_t supplier : suppliers) {
    const auto& row = static_cast<const arrow::StructArray&>(*rows[supplier]);
    const auto position = static_cast<int>(members.size());
    TARN_TRY(members.emplace_back(), from_arrow(row.GetFlattenedField(position)));
  }
  const std::int64_t count = rows[0]->length();
  TARN_TRY(const auto valid, from_arrow(arrow::AllocateEmptyBitmap(count)));
  for (const auto& row : rows) {
    for (std::int64_t i = 0; i < count; ++i) {
      if (row->IsValid(i)) arrow::bit_util::SetBit(valid->mutable_data(), i);
    }
  }
  return std::make_shared<arrow::StructArray>(rows[0]->type(), count, members, valid);
}

}  // namespace

tarn::Result<std::shared_ptr<GroupReader>> GroupReader::open(
    const tarn::SchemaLookup& schemas, const tarn::Split& split, const tarn::SplitPlan& plan,
    const tarn::GroupPlan& group, const tarn::Schema& columns, const ReadSettings& settings) {
  auto out = std::make_shared<GroupReader>();
  out->settings_ = settings;
  out->rows_left_ = group.rows.count();
  TARN_TRY(out->schema_, to_arrow_schema(columns));
  TARN_TRY(auto recipes, tarn::column_recipes(columns, split, plan, group, schemas));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::vector<Part>& parts = out->parts_.emplace_back();
    if (columns[i] == row_id_field() && group.first_row_id) {
      for (const tarn::RowRange range : group.rows.ranges()) {
        out->row_ids_.push_back(
            {*group.first_row_id + range.first, *group.first_row_id + range.last});
      }
      std::reverse(out->row_ids_.begin(), out->row_ids_.end());
      continue;
    }
    if (columns[i] == row_id_field()) recipes[i] = stored_row_ids(group);
    const auto& field = out->schema_->fields()[i];
    if (!recipes[i].merges_members) {
      parts.push_back(out->add_part(recipes[i].sources, field, split, plan, group));
      continue;
    }
    for (const tarn::ColumnSource& source : recipes[i].sources) {
      Part& part = parts.emplace_back(out->add_part({&source, 1}, field, split, plan, group));
      for (const auto& member : source.value.children) {
        part.has_member.push_back(member.stored.has_value());
      }
    }
  }
  return out;
}

tarn::Result<std::shared_ptr<GroupReader>> GroupReader::open(const tarn::Field& column,
                                                             const tarn::ColumnSlice& slice,
                                                             const ReadSettings& settings) {
  TARN_TRY(const auto recipe, tarn::value_recipe(slice.stored_column, column));
  const tarn::RowRange rows{slice.first_position, slice.first_position + slice.rows.size() - 1};
  return open({slice.path, slice.file_size, slice.file_row_count, rows, {recipe}}, settings);
}

tarn::Result<std::shared_ptr<GroupReader>> GroupReader::open(const tarn::KeyRead& read,
                                                             const ReadSettings& settings) {
  auto out = std::make_shared<GroupReader>();
  out->settings_ = settings;
  out->rows_left_ = read.positions.size();
  tarn::Schema columns;
  for (const tarn::ValueRecipe& column : read.columns) {
    out->parts_.push_back({Part{0, static_cast<int>(columns.size())}});
    columns.push_back(column.field);
  }
  TARN_TRY(out->schema_, to_arrow_schema(columns));
  const auto rows = rows_from(read.positions.first, out->rows_left_, read.file_row_count);
  out->strands_.emplace_back().pieces.push_back(
      {out->rows_left_, FileRead{file_of(read.path, read.file_size), rows, read.columns}});
  return out;
}

GroupReader::Part GroupReader::add_part(std::span<const tarn::ColumnSource> sources,
                                        const std::shared_ptr<arrow::Field>& field,
                                        const tarn::Split& split, const tarn::SplitPlan& plan,
                                        const tarn::GroupPlan& group) {
  Strand wanted;
  std::vector<const tarn::ValueRecipe*> recipes;  // of each piece that has a file
  std::uint64_t position = 0;
  const auto add_nulls_before = [&](std::uint64_t end) {
    const std::uint64_t count = group.rows.count_in(position, end - position);
    if (count != 0) wanted.pieces.push_back({count});
  };
  for (const tarn::ColumnSource& source : sources) {
    add_nulls_before(source.rows.first);
    position = source.rows.last + 1;
    const tarn::FilePlan& file = plan.files[source.file];
    tarn::RowSelection rows = file.rows;
    if (source.rows.size() != rows.row_count()) {
      rows = rows.intersect(rows_from(source.first_position, source.rows.size(), rows.row_count()));
    }
    if (rows.empty()) continue;
    const tarn::FileRef place = file_of(file.path, split.data_files[source.file].file_size);
    wanted.files.emplace_back(source.file, source.rows);
    wanted.pieces.push_back({rows.count(), FileRead{place, rows}});
    recipes.push_back(&source.value);
  }
  add_nulls_before(group.rows.row_count());

  auto strand = std::find_if(strands_.begin(), strands_.end(),
                             [&](const Strand& other) { return other.files == wanted.files; });
  if (strand == strands_.end()) strand = strands_.insert(strand, std::move(wanted));
  auto recipe = recipes.begin();
  for (Piece& piece : strand->pieces) {
    if (piece.read) piece.read->columns.push_back(**recipe++);
  }
  strand->fields.push_back(field);
  return {static_cast<std::size_t>(strand - strands_.begin()),
          static_cast<int>(strand->fields.size()) - 1};
}

void GroupReader::prefetch() {
  const auto& executor = settings_.context.reads.executor;
  for (Strand& strand : strands_) {
    if (!executor || strand.pieces.empty() || !strand.pieces[0].read) continue;
    // The job has its own copies, since a failed scan does not wait for it.
    const auto job =
        std::make_shared<std::packaged_task<tarn::Result<std::unique_ptr<FileReader>>()>>(
            [read = *strand.pieces[0].read, settings = settings_] {
              return FileReader::open(read, settings);
            });
    strand.prefetched = job->get_future();
    (*executor)([job] { (*job)(); });
  }
}

tarn::Result<BatchPointer> GroupReader::read_piece(Strand& strand, const FileRead& read) const {
  if (!strand.reader) {
    TARN_TRY(strand.reader, strand.prefetched.valid() ? strand.prefetched.get()
                                                      : FileReader::open(read, settings_));
  }
  TARN_TRY(BatchPointer batch, strand.reader->next());
  if (!batch) return tarn::Error(tarn::ErrorCode::corrupt, "the file has too few rows");
  return batch;
}

tarn::Status GroupReader::refill(Strand& strand) const {
  while (!strand.pending || strand.pending->num_rows() == 0) {
    Piece& piece = strand.pieces.at(strand.current);
    if (piece.read) {
      TARN_TRY(strand.pending, read_piece(strand, *piece.read).within(piece.read->file.path));
    } else {
      const auto count =
          static_cast<std::int64_t>(std::min<std::uint64_t>(piece.count, rows_in_batch));
      arrow::ArrayVector nulls;
      for (const auto& field : strand.fields) {
        TARN_TRY(nulls.emplace_back(), from_arrow(arrow::MakeArrayOfNull(field->type(), count)));
      }
      strand.pending = arrow::RecordBatch::Make(arrow::schema(strand.fields), count, nulls);
    }
    piece.count -= static_cast<std::uint64_t>(strand.pending->num_rows());
    if (piece.count != 0) continue;
    strand.reader.reset();
    ++strand.current;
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

tarn::Result<std::shared_ptr<arrow::Array>> GroupReader::next_column(std::size_t column,
                                                                     std::int64_t count) {
  const std::vector<Part>& parts = parts_[column];
  if (parts.empty()) return next_row_ids(count);
  arrow::ArrayVector arrays;
  std::vector<std::size_t> suppliers(parts[0].has_member.size());
  for (const Part& part : parts) {
    for (std::size_t i = 0; i < suppliers.size(); ++i) {
      if (part.has_member[i]) suppliers[i] = arrays.size();
    }
    arrays.push_back(strands_[part.strand].pending->column(part.column)->Slice(0, count));
  }
  if (arrays.size() == 1) return arrays[0];
  return merge_rows(arrays, suppliers);
}

tarn::Result<BatchPointer> GroupReader::next() {
  if (rows_left_ == 0) return BatchPointer();
  // Every strand yields the same rows, but in batches that end at its own row groups.
  auto size = static_cast<std::int64_t>(std::min<std::uint64_t>(rows_left_, rows_in_batch));
  for (Strand& strand : strands_) {
    TARN_CHECK(refill(strand));
    size = std::min(size, strand.pending->num_rows());
  }
  rows_left_ -= static_cast<std::uint64_t>(size);

  arrow::ArrayVector arrays(parts_.size());
  for (std::size_t column = 0; column < arrays.size(); ++column) {
    TARN_TRY(arrays[column], next_column(column, size));
  }
  for (Strand& strand : strands_) strand.pending = strand.pending->Slice(size);
  return arrow::RecordBatch::Make(schema_, size, std::move(arrays));
}

arrow::Status GroupReader::ReadNext(BatchPointer* batch) {
  auto read = next();
  if (!read) return arrow::Status::IOError(read.error().to_string());
  *batch = *std::move(read);
  return arrow::Status::OK();
}

}  // namespace cli
