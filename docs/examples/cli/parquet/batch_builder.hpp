#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/builder.h>

#include "arrow_bridge.hpp"
#include "file_reader.hpp"

// Follows recipes: from values as a file of any format stores them, to Arrow arrays of the table's
// present types.

namespace cli {

/// One stored value. `member` and the counts give nothing for a value of another shape.
template <class T>
concept Cell = requires(const T& cell, const tarn::DataType& type, std::size_t i) {
  { cell.is_null() } -> std::same_as<bool>;
  { cell.is_record() } -> std::same_as<bool>;
  { cell.value(type) } -> std::same_as<tarn::Result<tarn::Datum>>;
  { cell.member(std::string_view()) } -> std::same_as<std::optional<T>>;
  { cell.element_count() } -> std::same_as<std::optional<std::size_t>>;
  { cell.element(i) } -> std::same_as<T>;
  { cell.entry_count() } -> std::same_as<std::optional<std::size_t>>;
  { cell.entry(i) } -> std::same_as<std::pair<T, T>>;
};

inline tarn::Error undecodable(const std::string& what) {
  return {tarn::ErrorCode::unsupported, "this program cannot read " + what};
}

inline tarn::Error not_stored_as(const tarn::DataType& type) {
  return {tarn::ErrorCode::corrupt, "the file does not store it as " + type.to_string()};
}

inline tarn::Error not_stored(const std::string& name) {
  return {tarn::ErrorCode::unsupported, "the file does not store " + tarn::quote(name)};
}

inline tarn::Error wrong_row_count(const std::string& stored, std::uint64_t listed) {
  return {tarn::ErrorCode::corrupt,
          "the file has " + stored + " rows, but is listed with " + std::to_string(listed)};
}

inline std::int64_t nanos_in(arrow::TimeUnit::type unit) {
  constexpr std::int64_t nanos[] = {1'000'000'000, 1'000'000, 1000, 1};
  return nanos[unit];
}

/// A stored integer as a value of `type`, if it is one. Formats that lack dates or times use these.
inline std::optional<tarn::Datum> datum_of_integer(std::int64_t number,
                                                   const tarn::DataType& type) {
  using Kind = tarn::TypeKind;
  const bool fits = type.kind() == Kind::tinyint ? std::in_range<std::int8_t>(number)
                    : type.kind() == Kind::smallint
                        ? std::in_range<std::int16_t>(number)
                        : type.kind() == Kind::bigint || std::in_range<std::int32_t>(number);
  const bool is_counted =
      type.is_integer() || type.kind() == Kind::date || type.kind() == Kind::time;
  return is_counted && fits ? std::optional<tarn::Datum>(number) : std::nullopt;
}

/// The machine's zone, as a `tarn::TimeZone`. Java takes it too.
inline std::int32_t local_offset(std::int64_t instant) {
  const std::time_t time = instant;
  std::tm parts{};
  return ::localtime_r(&time, &parts) ? static_cast<std::int32_t>(parts.tm_gmtoff) : 0;
}

template <class Builder>
arrow::Status append_number(arrow::ArrayBuilder& out, tarn::Int128 number) {
  return static_cast<Builder&>(out).Append(static_cast<typename Builder::value_type>(number));
}

/// `out` is of the Arrow type that `to_arrow_schema` gives for the datum's.
inline arrow::Status append_datum(arrow::ArrayBuilder& out, tarn::Datum datum) {
  switch (const auto type = out.type(); type->id()) {
    case arrow::Type::BOOL:
      return static_cast<arrow::BooleanBuilder&>(out).Append(datum.number != 0);
    case arrow::Type::INT8:
      return append_number<arrow::Int8Builder>(out, datum.number);
    case arrow::Type::INT16:
      return append_number<arrow::Int16Builder>(out, datum.number);
    case arrow::Type::INT32:
      return append_number<arrow::Int32Builder>(out, datum.number);
    case arrow::Type::INT64:
      return append_number<arrow::Int64Builder>(out, datum.number);
    case arrow::Type::DATE32:
      return append_number<arrow::Date32Builder>(out, datum.number);
    case arrow::Type::TIME32:
      return append_number<arrow::Time32Builder>(out, datum.number);
    case arrow::Type::FLOAT:
      return static_cast<arrow::FloatBuilder&>(out).Append(datum.to_float());
    case arrow::Type::DOUBLE:
      return static_cast<arrow::DoubleBuilder&>(out).Append(datum.to_double());
    case arrow::Type::DECIMAL128:
      return static_cast<arrow::Decimal128Builder&>(out).Append(arrow::Decimal128(
          static_cast<std::int64_t>(datum.number >> 64), static_cast<std::uint64_t>(datum.number)));
    case arrow::Type::TIMESTAMP: {
      const std::int64_t unit = nanos_in(static_cast<const arrow::TimestampType&>(*type).unit());
      const tarn::Int128 count = datum.number / unit - (datum.number % unit < 0 ? 1 : 0);
      if (count >= INT64_MIN && count <= INT64_MAX) {
        return append_number<arrow::TimestampBuilder>(out, count);
      }
      return arrow::Status::NotImplemented("a timestamp is outside the years that Arrow's ",
                                           type->ToString(), " can hold");
    }
    default:
      return static_cast<arrow::BinaryBuilder&>(out).Append(datum.bytes);
  }
}

/// As Paimon prints a value whose type has become text.
template <Cell C>
tarn::Result<std::string> text_of(const C& cell, const tarn::DataType& type) {
  using Kind = tarn::TypeKind;
  if (cell.is_null()) return "null";
  if (type.is_scalar()) {
    TARN_TRY(const tarn::Datum datum, cell.value(type));
    TARN_TRY(auto text, tarn::cast_datum(datum, type, tarn::types::string(), local_offset));
    return std::move(text->bytes);
  }
  const auto parts = type.children();
  const auto count = type.kind() == Kind::array ? cell.element_count()
                     : type.kind() == Kind::map ? cell.entry_count()
                                                : std::optional(parts.size());
  if (!count) return not_stored_as(type);
  const auto item = [&](std::size_t i) -> tarn::Result<std::string> {
    if (type.kind() == Kind::array) return text_of(cell.element(i), parts[0].type);
    if (type.kind() == Kind::row) {
      const auto member = cell.member(parts[i].name);
      if (!member) return not_stored(parts[i].name);
      return text_of(*member, parts[i].type);
    }
    TARN_TRY(const std::string key, text_of(cell.entry(i).first, parts[0].type));
    TARN_TRY(const std::string value, text_of(cell.entry(i).second, parts[1].type));
    return key + " -> " + value;
  };
  std::string items;
  for (std::size_t i = 0; i < *count; ++i) {
    TARN_TRY(const std::string text, item(i));
    items += (i == 0 ? "" : ", ") + text;
  }
  return type.kind() == Kind::array ? "[" + items + "]" : "{" + items + "}";
}

template <Cell C>
tarn::Status append(arrow::ArrayBuilder& out, const C& cell, const tarn::ValueRecipe& recipe);

/// A value that needs no cast.
template <Cell C>
tarn::Status append_as(arrow::ArrayBuilder& out, const C& cell, const tarn::DataType& type) {
  if (cell.is_null()) return from_arrow(out.AppendNull());
  TARN_TRY(const tarn::Datum datum, cell.value(type));
  return from_arrow(append_datum(out, datum));
}

template <Cell C>
tarn::Status append_member(arrow::ArrayBuilder& out, const C& row,
                           const tarn::ValueRecipe& recipe) {
  if (!recipe.stored) return from_arrow(out.AppendNull());
  const auto member = row.member(recipe.stored->name);
  if (!member) return not_stored(recipe.stored->name);
  return append(out, *member, recipe);
}

template <Cell C>
tarn::Status append_row(arrow::StructBuilder& out, const C& cell, const tarn::ValueRecipe& recipe) {
  TARN_CHECK(from_arrow(out.Append()));
  int i = 0;
  for (const tarn::ValueRecipe& member : recipe.children) {
    TARN_CHECK(append_member(*out.field_builder(i++), cell, member));
  }
  return {};
}

template <Cell C>
tarn::Status append_variant(arrow::StructBuilder& out, const C& cell) {
  if (cell.member("typed_value")) return undecodable("a shredded VARIANT");
  TARN_CHECK(from_arrow(out.Append()));
  int i = 0;
  for (const char* name : {"value", "metadata"}) {
    const auto part = cell.member(name);
    if (!part) return not_stored(name);
    TARN_CHECK(append_as(*out.field_builder(i++), *part, tarn::types::bytes()));
  }
  return {};
}

template <class Builder, Cell C>
tarn::Status append_list(Builder& out, const C& cell, const tarn::ValueRecipe& recipe) {
  const tarn::DataType& type = recipe.stored->type;
  const auto count = cell.element_count();
  if (!count || (type.kind() == tarn::TypeKind::vector && !std::cmp_equal(*count, type.length()))) {
    return not_stored_as(type);
  }
  TARN_CHECK(from_arrow(out.Append()));
  for (std::size_t i = 0; i < *count; ++i) {
    TARN_CHECK(append(*out.value_builder(), cell.element(i), recipe.children[0]));
  }
  return {};
}

/// A multiset is a map from each element to how often it occurs.
template <Cell C>
tarn::Status append_map(arrow::MapBuilder& out, const C& cell, const tarn::ValueRecipe& recipe) {
  if (cell.is_record()) return undecodable("a MAP whose map.storage-layout is shared-shredding");
  const auto count = cell.entry_count();
  if (!count) return not_stored_as(recipe.stored->type);
  TARN_CHECK(from_arrow(out.Append()));
  for (std::size_t i = 0; i < *count; ++i) {
    const auto [key, value] = cell.entry(i);
    TARN_CHECK(append(*out.key_builder(), key, recipe.children[0]));
    if (out.key_builder()->null_count() != 0) return undecodable("a MAP with a NULL key");
    TARN_CHECK(recipe.children.size() == 2
                   ? append(*out.item_builder(), value, recipe.children[1])
                   : append_as(*out.item_builder(), value, tarn::types::integer()));
  }
  return {};
}

/// `recipe` is of a value that is stored.
template <Cell C>
tarn::Status append(arrow::ArrayBuilder& out, const C& cell, const tarn::ValueRecipe& recipe) {
  using Kind = tarn::TypeKind;
  if (cell.is_null()) return from_arrow(out.AppendNull());
  const tarn::DataType& type = recipe.stored->type;
  if (recipe.cast == tarn::Cast::print) {
    TARN_TRY(const std::string text, text_of(cell, type));
    return from_arrow(append_datum(out, std::string_view(text)));
  }
  if (recipe.cast == tarn::Cast::convert) {
    TARN_TRY(const tarn::Datum stored, cell.value(type));
    TARN_TRY(const auto cast, tarn::cast_datum(stored, type, recipe.field.type, local_offset));
    return from_arrow(cast ? append_datum(out, *cast) : out.AppendNull());
  }
  switch (type.kind()) {
    case Kind::row:
      return append_row(static_cast<arrow::StructBuilder&>(out), cell, recipe);
    case Kind::variant:
      return append_variant(static_cast<arrow::StructBuilder&>(out), cell);
    case Kind::array:
      return append_list(static_cast<arrow::ListBuilder&>(out), cell, recipe);
    case Kind::vector:
      return append_list(static_cast<arrow::FixedSizeListBuilder&>(out), cell, recipe);
    case Kind::map:
    case Kind::multiset:
      return append_map(static_cast<arrow::MapBuilder&>(out), cell, recipe);
    default:
      return append_as(out, cell, type.is_scalar() ? type : tarn::types::bytes());
  }
}

/// Makes batches of one file's columns.
class BatchBuilder {
 public:
  static tarn::Result<BatchBuilder> of(std::vector<tarn::ValueRecipe> columns) {
    BatchBuilder out;
    tarn::Schema fields;
    for (const tarn::ValueRecipe& column : columns) fields.push_back(column.field);
    TARN_TRY(out.schema_, to_arrow_schema(fields));
    for (const auto& field : out.schema_->fields()) {
      TARN_TRY(out.builders_.emplace_back(), from_arrow(arrow::MakeBuilder(field->type())));
    }
    out.columns_ = std::move(columns);
    return out;
  }

  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  const std::vector<tarn::ValueRecipe>& columns() const { return columns_; }

  template <Cell C>
  tarn::Status add(std::size_t column, const C& cell) {
    return named(column, append(*builders_[column], cell, columns_[column]));
  }

  /// Adds to every column.
  template <Cell C>
  tarn::Status add_row(const C& row) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      TARN_CHECK(named(i, append_member(*builders_[i], row, columns_[i])));
    }
    return {};
  }

  /// Takes what has been added. `ready` may have some of the columns instead.
  tarn::Result<BatchPointer> finish(arrow::ArrayVector ready = {}) {
    ready.resize(columns_.size());
    for (std::size_t i = 0; i < ready.size(); ++i) {
      if (ready[i]) continue;
      TARN_TRY(ready[i], from_arrow(builders_[i]->Finish()));
    }
    return arrow::RecordBatch::Make(schema_, ready[0]->length(), ready);
  }

 private:
  tarn::Status named(std::size_t column, tarn::Status status) const {
    if (status) return {};
    return std::move(status).within("column " + tarn::quote(columns_[column].field.name));
  }

  std::vector<tarn::ValueRecipe> columns_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders_;
};

/// Which of `count` rows, from `first` on, are selected. Its words are the bits of an Arrow array.
struct RowMask {
  RowMask(const tarn::RowSelection& rows, std::uint64_t first, std::size_t count)
      : words((count + 63) / 64) {
    rows.fill_mask(first, count, words);
  }

  bool operator[](std::size_t i) const { return (words[i / 64] >> i % 64 & 1) != 0; }

  std::vector<std::uint64_t> words;
};

}  // namespace cli
