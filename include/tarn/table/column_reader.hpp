#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/arrow/owner.hpp>
#include <tarn/table/table_view.hpp>
#include <tarn/table/value_recipe.hpp>

// tarn reads no data file. It works out which file holds a column's current values, and the host
// reads them.

namespace tarn::inline v1 {

/// Consecutive values of one column that lie in one data file.
struct ColumnSlice {
  RowRange rows{};  ///< Their row ids.
  /// Empty if no file has the column for these rows, which are then null.
  std::string path{};
  std::uint64_t file_size = 0;
  std::uint64_t file_row_count = 0;
  std::uint64_t first_position = 0;  ///< Of the first value, counting the file's rows from 0.
  /// As the file has it: it may have been renamed, or given another type, since. See
  /// `value_recipe`.
  Field stored_column{"", types::boolean()};

  friend bool operator==(const ColumnSlice&, const ColumnSlice&) = default;
};

/// The host's reader of data files. Many threads may call it at once.
class ColumnReader {
 public:
  virtual ~ColumnReader() = default;
  /// Fills `out` with a stream of exactly the slice's values, in order, deleted rows included, and
  /// converted to `column`'s type if that has changed. Its batches have that one column.
  virtual Status read(const Field& column, const ColumnSlice& slice, ArrowArrayStream* out) = 0;
};

namespace detail {

/// One column as one data file holds it.
struct StoredColumn {
  const TableSchema* schema;  ///< The file's own.
  const Field* field;         ///< In that schema.
  std::int64_t sequence;      ///< The snapshot that last changed it in this file.
};

/// Finds one column, by its id, in data files of any schema.
class ColumnLocator {
 public:
  /// Without a fetcher, schemas are read under the table's own context.
  ColumnLocator(const Table& table, std::int32_t field_id, Fetcher* fetcher = nullptr)
      : table_(table), field_id_(field_id), fetcher_(fetcher) {}

  std::int32_t field_id() const { return field_id_; }

  Result<std::optional<StoredColumn>> find(const DataFileMeta& file) {
    if (!schema_ || schema_->id != file.schema_id) {
      TARN_TRY(schema_, fetcher_ ? folder_of(table_).schema(file.schema_id, *fetcher_)
                                 : table_.schema(file.schema_id));
      field_ = schema_->find_by_id(field_id_);
    }
    if (!field_) return std::nullopt;
    const auto place = place_of(*schema_, file, *field_);
    if (!place) return std::nullopt;
    const auto& sequences = file.write_cols_sequences;
    const bool known = sequences && sequences->size() == place->count;
    return StoredColumn{schema_.get(), field_,
                        known ? (*sequences)[place->position] : file.max_sequence_number};
  }

 private:
  const Table& table_;
  std::int32_t field_id_;
  Fetcher* fetcher_;
  std::shared_ptr<const TableSchema> schema_;  // a view's table keeps earlier ones alive
  const Field* field_ = nullptr;
};

/// Appends the slices of `window`, which lies inside `group`.
inline Status slice_group(const TableBucket& bucket, const FileGroup& group, RowRange window,
                          ColumnLocator& locator, std::vector<ColumnSlice>& out) {
  const auto files = files_of(bucket, group);
  std::vector<StoredColumn> columns(files.size());
  FilePlaces sources;
  for (std::size_t i = 0; i < files.size(); ++i) {
    TARN_TRY(const auto stored, locator.find(files[i]));
    if (!stored) continue;
    columns[i] = *stored;
    sources.push_back(i);
  }
  const auto file_at = [&](std::size_t i) { return WrittenFile{files[i], *columns[i].schema}; };
  if (choose_sources(sources, locator.field_id(), file_at)) {
    return unsupported("the members of column ", quote(columns[sources[0]].field->name),
                       " lie in several files, which a slice cannot describe");
  }
  const auto start = std::ssize(out);
  RangeList open{window};
  for (const std::size_t i : sources) {
    const DataFileMeta* file = &files[i];
    for (const RowRange rows : ranges_within(open, row_range_of(*file))) {
      out.push_back({rows, file->path(bucket.path), file->file_size, file->row_count,
                     rows.first - *file->first_row_id,
                     as_written(*columns[i].schema, *file, *columns[i].field)});
    }
    open = ranges_without(open, {row_range_of(*file)});
  }
  for (const RowRange rows : open) out.push_back({rows});
  std::sort(out.begin() + start, out.end(),
            [](const auto& a, const auto& b) { return a.rows.first < b.rows.first; });
  return {};
}

inline Status slice_bucket(const TableBucket& bucket, RowRange window, ColumnLocator& locator,
                           std::vector<ColumnSlice>& out) {
  for (const FileGroup& group : groups_overlapping(bucket, window)) {
    TARN_CHECK(slice_group(bucket, group, intersection(group.rows, window), locator, out));
  }
  return {};
}

using BatchVisitor = std::function<Status(const ArrowSchema& type, const ArrowArray& values)>;

/// Reads a slice that has a path, and checks that the host gives all of its values: one too few
/// would shift every later row id.
class SliceStream {
 public:
  /// `slice` must outlive the stream.
  static Result<SliceStream> open(ColumnReader& reader, const Field& column,
                                  const ColumnSlice& slice) {
    SliceStream out(slice);
    TARN_CHECK(reader.read(column, slice, out.stream_.out()));
    TARN_CHECK(out.read_type().within(quote(slice.path)));
    return out;
  }

  const ArrowSchema& type() const { return *schema_->children[0]; }

  /// A window on the next batch's values, valid until the next call. Nothing at the end.
  Result<std::optional<ArrowArray>> next(const Context& context) {
    return read_values(context).within(quote(slice_->path));
  }

  /// Narrows `values` to `count` of them, from the one at `first`.
  static ArrowArray window_of(ArrowArray values, std::int64_t first, std::int64_t count) {
    if (values.length != count && values.null_count > 0) values.null_count = -1;
    values.offset += first;
    values.length = count;
    return values;
  }

 private:
  explicit SliceStream(const ColumnSlice& slice) : slice_(&slice) {}

  Status read_type() {
    TARN_TRY(schema_, read_schema(*stream_));
    if (schema_->format && std::string_view(schema_->format) == "+s" && schema_->n_children == 1)
      return {};
    return invalid("the stream's batches must have exactly one column");
  }

  Result<std::optional<ArrowArray>> read_values(const Context& context) {
    const std::uint64_t rows = slice_->rows.size();
    TARN_CHECK(check_cancelled(context));
    batch_.reset();
    TARN_TRY(batch_, read_batch(*stream_));
    if (!batch_ && seen_ == rows) return std::nullopt;
    if (!batch_) return invalid("the stream has ", seen_, " of the ", rows, " rows asked for");
    const ArrowArray& batch = **batch_;
    if (batch.n_children != 1 || batch.length < 0 || batch.offset < 0 ||
        batch.children[0]->length - batch.offset < batch.length) {
      return invalid("a batch does not fit the stream's schema");
    }
    seen_ += static_cast<std::uint64_t>(batch.length);
    if (seen_ > rows) return invalid("the stream has more than the ", rows, " rows asked for");
    return window_of(*batch.children[0], batch.offset, batch.length);
  }

  const ColumnSlice* slice_;
  ArrowOwner<ArrowArrayStream> stream_;
  ArrowOwner<ArrowSchema> schema_;
  std::optional<ArrowOwner<ArrowArray>> batch_;
  std::uint64_t seen_ = 0;
};

/// Visits the values of a slice that has a path.
inline Status read_slice(ColumnReader& reader, const Field& column, const ColumnSlice& slice,
                         const Context& context, const BatchVisitor& visit) {
  TARN_TRY(SliceStream stream, SliceStream::open(reader, column, slice));
  while (true) {
    TARN_TRY(const auto values, stream.next(context));
    if (!values) return {};
    TARN_CHECK(visit(stream.type(), *values).within(quote(slice.path)));
  }
}

}  // namespace detail

/// Where the values of `column` lie for the live rows in `window`, ascending.
inline Result<std::vector<ColumnSlice>> column_slices(const TableView& view, const Field& column,
                                                      RowRange window) {
  std::vector<ColumnSlice> slices;
  detail::ColumnLocator locator(view.table(), column.id);
  for (const TableBucket& bucket : view.buckets()) {
    TARN_CHECK(detail::slice_bucket(bucket, window, locator, slices));
  }
  std::sort(slices.begin(), slices.end(),
            [](const auto& a, const auto& b) { return a.rows.first < b.rows.first; });
  return slices;
}

}  // namespace tarn::inline v1
