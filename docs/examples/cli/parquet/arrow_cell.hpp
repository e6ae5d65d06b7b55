#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/util/decimal.h>

#include "batch_builder.hpp"

namespace cli {

/// A value of an array that Arrow has read from a Parquet file, in whatever type the writer
/// implied.
class ArrowCell {
 public:
  ArrowCell(const arrow::Array& array, std::int64_t row) : array_(&array), row_(row) {
    if (array.type_id() == arrow::Type::EXTENSION) {
      *this = {*as<arrow::ExtensionArray>().storage(), row};
    } else if (array.type_id() == arrow::Type::DICTIONARY && !is_null()) {
      const auto& encoded = as<arrow::DictionaryArray>();
      *this = {*encoded.dictionary(), encoded.GetValueIndex(row)};
    }
  }

  bool is_null() const { return array_->IsNull(row_); }
  bool is_record() const { return array_->type_id() == arrow::Type::STRUCT; }

  tarn::Result<tarn::Datum> value(const tarn::DataType& type) const {
    if (const auto datum = type.holds_bytes() ? bytes() : number(type)) return *datum;
    return not_stored_as(type);
  }

  std::optional<ArrowCell> member(std::string_view name) const {
    for (int i = 0; is_record() && i < array_->num_fields(); ++i) {
      if (array_->type()->field(i)->name() == name) return field(i);
    }
    return std::nullopt;
  }

  std::optional<std::size_t> element_count() const {
    const List list = this->list();
    return list.values ? std::optional(static_cast<std::size_t>(list.count)) : std::nullopt;
  }
  ArrowCell element(std::size_t i) const {
    const List list = this->list();
    return {*list.values, list.first + static_cast<std::int64_t>(i)};
  }

  /// A map is a list of pairs.
  std::optional<std::size_t> entry_count() const {
    const arrow::Array* pairs = list().values;
    const bool has_pairs =
        pairs && pairs->type_id() == arrow::Type::STRUCT && pairs->num_fields() == 2;
    return has_pairs ? element_count() : std::nullopt;
  }
  std::pair<ArrowCell, ArrowCell> entry(std::size_t i) const {
    const ArrowCell pair = element(i);
    return {pair.field(0), pair.field(1)};
  }

 private:
  struct List {
    const arrow::Array* values = nullptr;
    std::int64_t first = 0;
    std::int64_t count = 0;
  };

  template <class T>
  const T& as() const {
    return static_cast<const T&>(*array_);
  }

  ArrowCell field(int i) const { return {*as<arrow::StructArray>().field(i), row_}; }

  List list() const {
    const auto of = [&](const auto& array) {
      return List{array.values().get(), array.value_offset(row_), array.value_length(row_)};
    };
    switch (array_->type_id()) {
      case arrow::Type::LIST:
      case arrow::Type::MAP:
        return of(as<arrow::ListArray>());
      case arrow::Type::LARGE_LIST:
        return of(as<arrow::LargeListArray>());
      case arrow::Type::FIXED_SIZE_LIST:
        return of(as<arrow::FixedSizeListArray>());
      default:
        return {};
    }
  }

  std::optional<tarn::Datum> bytes() const {
    const arrow::Type::type id = array_->type_id();
    if (arrow::is_binary_like(id)) return as<arrow::BinaryArray>().GetView(row_);
    if (arrow::is_large_binary_like(id)) return as<arrow::LargeBinaryArray>().GetView(row_);
    if (arrow::is_binary_view_like(id)) return as<arrow::BinaryViewArray>().GetView(row_);
    if (id != arrow::Type::FIXED_SIZE_BINARY) return std::nullopt;
    return as<arrow::FixedSizeBinaryArray>().GetView(row_);
  }

  std::optional<tarn::Datum> number(const tarn::DataType& type) const {
    using Kind = tarn::TypeKind;
    const arrow::DataType& stored = *array_->type();
    const auto when = [](bool fits, tarn::Datum datum) {
      return fits ? std::optional(datum) : std::nullopt;
    };
    switch (stored.id()) {
      case arrow::Type::BOOL:
        return when(type.kind() == Kind::boolean, as<arrow::BooleanArray>().Value(row_));
      case arrow::Type::FLOAT:
        return when(type.kind() == Kind::float32, tarn::Datum::of_float(raw<float>()));
      case arrow::Type::DOUBLE:
        return when(type.kind() == Kind::float64, tarn::Datum::of_double(raw<double>()));
      case arrow::Type::INT8:
        return datum_of_integer(raw<std::int8_t>(), type);
      case arrow::Type::INT16:
        return datum_of_integer(raw<std::int16_t>(), type);
      case arrow::Type::INT32:
        return datum_of_integer(raw<std::int32_t>(), type);
      case arrow::Type::INT64:
        if (!type.is_timestamp()) return datum_of_integer(raw<std::int64_t>(), type);
        // Paimon 0.6 did not state a timestamp's unit.
        return when(type.precision() <= 6,
                    nanos(type.precision() <= 3 ? arrow::TimeUnit::MILLI : arrow::TimeUnit::MICRO));
      case arrow::Type::DATE32:
        return when(type.kind() == Kind::date, raw<std::int32_t>());
      case arrow::Type::TIME32:
      case arrow::Type::TIME64:
        return when(type.kind() == Kind::time,
                    nanos(static_cast<const arrow::TimeType&>(stored).unit()) / 1'000'000);
      case arrow::Type::TIMESTAMP:
        return when(type.is_timestamp(),
                    nanos(static_cast<const arrow::TimestampType&>(stored).unit()));
      case arrow::Type::DECIMAL128: {
        const arrow::Decimal128 unscaled(as<arrow::Decimal128Array>().GetValue(row_));
        return when(type.kind() == Kind::decimal &&
                        type.scale() == static_cast<const arrow::DecimalType&>(stored).scale(),
                    tarn::Int128{unscaled.high_bits()} << 64 | unscaled.low_bits());
      }
      default:
        return std::nullopt;
    }
  }

  template <class T>
  T raw() const {
    return array_->data()->GetValues<T>(1)[row_];
  }

  tarn::Int128 nanos(arrow::TimeUnit::type unit) const {
    const bool is_narrow = array_->type_id() == arrow::Type::TIME32;
    return tarn::Int128{is_narrow ? raw<std::int32_t>() : raw<std::int64_t>()} * nanos_in(unit);
  }

  const arrow::Array* array_;
  std::int64_t row_;
};

static_assert(Cell<ArrowCell>);

}  // namespace cli
