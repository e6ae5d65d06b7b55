#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <orc/Type.hh>
#include <orc/Vector.hh>

#include "batch_builder.hpp"

namespace cli {

/// A value in one of the ORC library's batches.
class OrcCell {
 public:
  /// See `ReadSettings` for `shifts_instants`.
  OrcCell(const orc::Type& type, const orc::ColumnVectorBatch& batch, std::size_t row,
          bool shifts_instants)
      : type_(&type), batch_(&batch), row_(row), shifts_instants_(shifts_instants) {}

  bool is_null() const { return batch_->hasNulls && batch_->notNull.data()[row_] == 0; }
  bool is_record() const { return type_->getKind() == orc::STRUCT; }

  tarn::Result<tarn::Datum> value(const tarn::DataType& type) const {
    if (const auto datum = decode(type)) return *datum;
    return not_stored_as(type);
  }

  std::optional<OrcCell> member(std::string_view name) const {
    for (std::size_t i = 0; is_record() && i < type_->getSubtypeCount(); ++i) {
      if (type_->getFieldName(i) != name) continue;
      return child(i, *as<orc::StructVectorBatch>().fields[i], row_);
    }
    return std::nullopt;
  }

  std::optional<std::size_t> element_count() const {
    return type_->getKind() == orc::LIST ? count(as<orc::ListVectorBatch>()) : std::nullopt;
  }
  OrcCell element(std::size_t i) const {
    const auto& list = as<orc::ListVectorBatch>();
    return child(0, *list.elements, first(list) + i);
  }

  std::optional<std::size_t> entry_count() const {
    return type_->getKind() == orc::MAP ? count(as<orc::MapVectorBatch>()) : std::nullopt;
  }
  std::pair<OrcCell, OrcCell> entry(std::size_t i) const {
    const auto& map = as<orc::MapVectorBatch>();
    return {child(0, *map.keys, first(map) + i), child(1, *map.elements, first(map) + i)};
  }

 private:
  template <class T>
  const T& as() const {
    return static_cast<const T&>(*batch_);
  }

  OrcCell child(std::size_t i, const orc::ColumnVectorBatch& batch, std::size_t row) const {
    return {*type_->getSubtype(i), batch, row, shifts_instants_};
  }

  std::size_t first(const auto& list) const {
    return static_cast<std::size_t>(list.offsets.data()[row_]);
  }

  /// The library does not check the lengths that it adds up.
  std::optional<std::size_t> count(const auto& list) const {
    const auto end = static_cast<std::size_t>(list.offsets.data()[row_ + 1]);
    if (first(list) > end || end > list.elements->numElements) return std::nullopt;
    return end - first(list);
  }

  std::optional<tarn::Datum> decode(const tarn::DataType& type) const {
    using Kind = tarn::TypeKind;
    const orc::TypeKind stored = type_->getKind();
    switch (stored) {
      case orc::BOOLEAN:
        if (type.kind() != Kind::boolean) return std::nullopt;
        return as<orc::LongVectorBatch>().data.data()[row_] != 0;
      case orc::BYTE:
      case orc::SHORT:
      case orc::INT:
      case orc::LONG:
      case orc::DATE:
        return datum_of_integer(as<orc::LongVectorBatch>().data.data()[row_], type);
      case orc::FLOAT:
      case orc::DOUBLE: {
        const double number = as<orc::DoubleVectorBatch>().data.data()[row_];
        if (type.kind() == Kind::float64) return tarn::Datum::of_double(number);
        if (type.kind() != Kind::float32 || stored != orc::FLOAT) return std::nullopt;
        return tarn::Datum::of_float(static_cast<float>(number));
      }
      case orc::DECIMAL:
        return type.kind() == Kind::decimal ? unscaled(type.scale()) : std::nullopt;
      case orc::TIMESTAMP:
      case orc::TIMESTAMP_INSTANT:
        return type.is_timestamp() ? std::optional(timestamp()) : std::nullopt;
      case orc::STRING:
      case orc::VARCHAR:
      case orc::CHAR:
      case orc::BINARY:
        return type.holds_bytes() ? std::optional(bytes()) : std::nullopt;
      default:
        return std::nullopt;
    }
  }

  std::optional<tarn::Datum> unscaled(int scale) const {
    if (const auto* narrow = dynamic_cast<const orc::Decimal64VectorBatch*>(batch_)) {
      if (narrow->scale == scale) return narrow->values.data()[row_];
    } else if (const auto& wide = as<orc::Decimal128VectorBatch>(); wide.scale == scale) {
      const orc::Int128& number = wide.values.data()[row_];
      return tarn::Int128{number.getHighBits()} << 64 | number.getLowBits();
    }
    return std::nullopt;
  }

  tarn::Datum timestamp() const {
    const auto& times = as<orc::TimestampVectorBatch>();
    const std::int64_t seconds = times.data.data()[row_];
    const bool shifts = shifts_instants_ && type_->getKind() == orc::TIMESTAMP_INSTANT;
    return (tarn::Int128{seconds} + (shifts ? local_offset(seconds) : 0)) * 1'000'000'000 +
           times.nanoseconds.data()[row_];
  }

  /// The writer pads a CHAR with spaces, and Java's reader takes them off.
  tarn::Datum bytes() const {
    const auto& texts = as<orc::StringVectorBatch>();
    const std::string_view text(texts.data.data()[row_],
                                static_cast<std::size_t>(texts.length.data()[row_]));
    return type_->getKind() == orc::CHAR ? text.substr(0, text.find_last_not_of(' ') + 1) : text;
  }

  const orc::Type* type_;
  const orc::ColumnVectorBatch* batch_;
  std::size_t row_;
  bool shifts_instants_;
};

static_assert(Cell<OrcCell>);

}  // namespace cli
