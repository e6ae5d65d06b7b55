#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/arrow/array_view.hpp>
#include <tarn/file_index/container_writer.hpp>
#include <tarn/file_index/create_payload.hpp>
#include <tarn/file_index/options.hpp>
#include <tarn/file_index/spillable_sink.hpp>
#include <tarn/types/fields_by_name.hpp>

namespace tarn::inline v1 {

/// Builds the indexes that a table's options ask for on one data file. Give it the rows in the
/// file's order, as Arrow batches or column by column, and then call `finish` or `write_to`. Any
/// failure is final.
class DataFileIndexWriter {
 public:
  /// `types` are the host's own index types, beside the built-in four.
  static Result<DataFileIndexWriter> create(std::span<const Field> schema,
                                            const FileIndexOptions& options,
                                            const Context& context = {},
                                            std::span<const FileIndexType> types = {}) {
    TARN_CHECK(detail::file_index::check_container_version(options.format_version));
    DataFileIndexWriter writer(options, context);
    const FieldsByName fields(schema);
    for (const FileIndexSpec& spec : options.indexes) {
      TARN_CHECK(writer.declare(spec, fields, types)
                     .within(detail::file_index::index_name(spec.type, spec.column)));
    }
    return writer;
  }

  /// The names that `add_column` takes. None if the options ask for no index.
  std::vector<std::string> columns() const {
    std::vector<std::string> names(columns_.size());
    std::transform(columns_.begin(), columns_.end(), names.begin(), [](auto& c) { return c.name; });
    return names;
  }

  /// A record batch, which is only borrowed. Columns are found by name, and the others ignored.
  Status add_batch(const ArrowSchema& schema, const ArrowArray& batch) {
    return attempt([&]() -> Status {
      if (columns_.empty()) return {};
      std::vector<std::string_view> names;
      for (const IndexedColumn& column : columns_) names.emplace_back(column.field.name);
      TARN_TRY(const auto views, ArrowView::of_columns(schema, batch, names, context_.limits));
      for (std::size_t i = 0; i < views.size(); ++i) {
        TARN_CHECK(add_view(columns_[i], views[i]).within("column " + quote(columns_[i].name)));
      }
      return {};
    });
  }

  /// The next rows of one of `columns()`, with nothing for a null. Columns may advance at their own
  /// pace, but must end with the same number of rows.
  Status add_column(std::string_view name, std::span<const std::optional<Datum>> values) {
    return attempt([&]() -> Status {
      TARN_TRY(IndexedColumn * column, find_scalar(name));
      return feed(*column, values);
    });
  }

  /// As above, from `float`, `double`, text or the integers that `Datum` describes. `nulls` is
  /// empty, or has a byte for each value, which is not 0 for a null.
  template <class T>
    requires std::floating_point<T> || std::constructible_from<Datum, const T&>
  Status add_column(std::string_view name, std::span<const T> values,
                    std::span<const std::uint8_t> nulls = {}) {
    return attempt([&]() -> Status {
      TARN_TRY(IndexedColumn * column, find_scalar(name));
      if (!holds<T>(column->type) || (!nulls.empty() && nulls.size() != values.size())) {
        return detail::invalid("the values or nulls given for ", quote(name), " do not suit ",
                               printable(column->type.to_string()));
      }
      return feed_rows(*column, values.size(), [&](std::size_t row, std::optional<Datum>& out) {
        if (nulls.empty() || nulls[row] == 0) out = to_datum(values[row]);
      });
    });
  }

  /// Writes the container to any sink. Returns its size.
  Result<std::uint64_t> write_to(AnySink sink) {
    std::uint64_t size = 0;
    TARN_CHECK(attempt([&]() -> Status {
      TARN_TRY(size, write_container(sink));
      return {};
    }));
    state_ = detail::invalid("the index writer is finished");
    return size;
  }

  /// Keeps the container for the manifest if it is small enough, and otherwise writes
  /// `<data_file_path>.index`. With no index to write, the result is empty. `files` is borrowed
  /// until the last call to `abort`.
  Result<StoredFileIndex> finish(FileSystem& files, std::string_view data_file_path) {
    TARN_CHECK(state_);
    SpillableSink sink(files, data_file_path, threshold_, context_);
    if (!columns_.empty()) TARN_CHECK(write_to(sink));
    auto stored = sink.finish();
    state_ = stored ? detail::invalid("the index writer is finished") : stored.error();
    finished_sink_.emplace(std::move(sink));
    return stored;
  }

  /// For a data file that will not be committed: removes the file that `finish` made, if any.
  Status abort() {
    state_ = detail::invalid("the index writer was aborted");
    return finished_sink_ ? finished_sink_->abort() : Status();
  }

 private:
  /// Values decoded at a time, for all of a column's indexes. They stay in the first-level cache.
  static constexpr std::size_t chunk_rows = 256;

  struct Index {
    std::string type;
    std::unique_ptr<PayloadWriter> writer;
  };

  struct IndexedColumn {
    std::string name;
    Field field;
    DataType type;  // the field's, or that of its values
    std::optional<std::string> map_key{};
    std::vector<Index> indexes{};
    std::uint64_t rows = 0;
    bool key_seen = false;
  };

  DataFileIndexWriter(const FileIndexOptions& options, const Context& context)
      : version_(options.format_version),
        threshold_(options.in_manifest_threshold),
        context_(context) {}

  template <class T>
  static bool holds(const DataType& type) {
    if (std::same_as<T, Datum> || std::same_as<T, Key>) return true;
    if (std::floating_point<T>) {
      return type.kind() == (std::same_as<T, float> ? TypeKind::float32 : TypeKind::float64);
    }
    return !type.is_floating() && type.holds_bytes() == std::convertible_to<T, std::string_view>;
  }

  template <class T>
  static Datum to_datum(const T& value) {
    if constexpr (std::same_as<T, float>) {
      return Datum::of_float(value);
    } else if constexpr (std::floating_point<T>) {
      return Datum::of_double(value);
    } else {
      return Datum(value);
    }
  }

  /// An exception from a host's index type leaves the writer failed too.
  Status attempt(const auto& step) {
    TARN_CHECK(state_);
    state_ = detail::invalid("the index writer was interrupted");
    return state_ = step();
  }

  IndexedColumn* find(std::string_view name) {
    const auto found = positions_.find(name);
    return found == positions_.end() ? nullptr : &columns_[found->second];
  }

  Result<IndexedColumn*> find_scalar(std::string_view name) {
    IndexedColumn* column = find(name);
    if (column && column->type.is_scalar()) return column;
    return detail::invalid(quote(name), " is not an indexed column of a scalar type");
  }

  Status declare(const FileIndexSpec& spec, const FieldsByName& fields,
                 std::span<const FileIndexType> types) {
    IndexedColumn* column = find(spec.column);
    if (!column) {
      TARN_TRY(IndexedColumn resolved, resolve(spec.column, fields));
      positions_.emplace(spec.column, columns_.size());
      column = &columns_.emplace_back(std::move(resolved));
    }
    const FileIndexType* own = detail::file_index::find_type(types, spec.type);
    if (own && !own->create) return detail::unsupported("the index type has no writer");
    TARN_TRY(auto writer,
             own ? own->create(column->type, spec.options, context_)
                 : create_payload_writer(spec.type, column->type, spec.options, context_));
    column->indexes.push_back({spec.type, std::move(writer)});
    return {};
  }

  static Result<IndexedColumn> resolve(const std::string& name, const FieldsByName& fields) {
    if (const Field* field = fields.find(name)) return IndexedColumn{name, *field, field->type};
    const Field* map = fields.find(detail::file_index::top_level_column(name));
    if (!map) return detail::invalid("the schema has no such column");
    const auto pair = map->type.children();
    if (map->type.kind() != TypeKind::map || !pair[0].type.is_text() || !pair[1].type.is_scalar()) {
      return detail::invalid(quote(map->name), " is not a map from text to a scalar type");
    }
    const std::size_t start = map->name.size() + 1;
    return IndexedColumn{name, *map, pair[1].type, name.substr(start, name.size() - start - 1)};
  }

  Status feed(IndexedColumn& column, std::span<const std::optional<Datum>> values) {
    TARN_CHECK(detail::check_cancelled(context_));
    for (Index& index : column.indexes) {
      if (Status added = index.writer->add(values); !added) {
        return std::move(added).within(detail::file_index::index_name(index.type, column.name));
      }
    }
    column.rows += values.size();
    if (column.map_key && !column.key_seen) {
      column.key_seen =
          std::any_of(values.begin(), values.end(), [](auto& v) { return v.has_value(); });
    }
    return {};
  }

  /// `decode(row, out)` sets `out`, unless the row is null.
  Status feed_rows(IndexedColumn& column, std::size_t count, const auto& decode) {
    std::optional<Datum> chunk[chunk_rows];
    for (std::size_t first = 0; first < count; first += chunk_rows) {
      const std::span values(chunk, std::min(chunk_rows, count - first));
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i].reset();
        decode(first + i, values[i]);
      }
      TARN_CHECK(feed(column, values));
    }
    return {};
  }

  Status add_view(IndexedColumn& column, const ArrowView& view) {
    TARN_CHECK(view.check_type(column.field.type));
    if (column.map_key) return add_map_key(column, view);
    if (!column.type.is_scalar()) {
      for (Index& index : column.indexes) TARN_CHECK(index.writer->add_nested(view));
      column.rows += view.size();
      return {};
    }
    return feed_rows(column, view.size(), [&](std::size_t row, std::optional<Datum>& out) {
      if (!view.is_null(row)) out = view.value(row);
    });
  }

  /// A row that lacks the key counts as null, so that every row keeps its position.
  Status add_map_key(IndexedColumn& column, const ArrowView& map) {
    const ArrowView& keys = map.children()[0];
    const Datum wanted(*column.map_key);
    bool repeated = false;
    TARN_CHECK(feed_rows(column, map.size(), [&](std::size_t row, std::optional<Datum>& out) {
      if (map.is_null(row)) return;
      const auto [first, count] = map.elements(row);
      bool found = false;
      for (std::size_t i = first; i < first + count; ++i) {
        if (keys.get(i) != wanted) continue;
        repeated |= std::exchange(found, true);
        out = map.children()[1].get(i);
      }
      column.key_seen |= found;
    }));
    // Engines disagree on which of the values counts, and an index can hold only one.
    return repeated ? detail::invalid("a map has the key twice") : Status();
  }

  Result<std::uint64_t> write_container(AnySink sink) {
    for (const IndexedColumn& column : columns_) {
      if (column.rows == columns_[0].rows) continue;
      return detail::invalid("column ", quote(column.name), " has ", column.rows, " rows, but ",
                             quote(columns_[0].name), " has ", columns_[0].rows);
    }
    TARN_TRY(auto out, AnyContainerWriter<AnySink>::create(version_, sink, context_));
    for (IndexedColumn& column : columns_) {
      for (Index& index : column.indexes) {
        TARN_CHECK(
            out.write_index(column.name, index.type, [&](PayloadSink& payload) -> Result<bool> {
              if (column.map_key && !column.key_seen) return false;
              return index.writer->write_to(payload);
            }));
        index.writer.reset();
      }
    }
    TARN_CHECK(out.finish());
    return out.size();
  }

  int version_;
  std::uint64_t threshold_;
  Context context_;
  std::vector<IndexedColumn> columns_;
  std::map<std::string, std::size_t, std::less<>> positions_;  // in `columns_`, by name
  std::optional<SpillableSink> finished_sink_;
  Status state_;
};

}  // namespace tarn::inline v1
