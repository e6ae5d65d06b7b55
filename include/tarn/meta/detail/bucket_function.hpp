#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <utility>

#include <tarn/core/detail/murmur.hpp>
#include <tarn/meta/binary_row_writer.hpp>

// Which bucket a writer sends a key to. Each of Paimon's functions makes a number of the key, and
// takes it modulo the number of buckets.

namespace tarn::inline v1::detail {

/// The values of `bucket-function.type`. `murmur` is the one called `default`.
enum class BucketFunction : std::uint8_t { murmur, mod, hive };

inline std::uint32_t fold_words(std::uint64_t bits) {
  return static_cast<std::uint32_t>(bits ^ bits >> 32);
}

/// Java's `BigDecimal.hashCode`, once the zeros that end the fraction are gone.
inline std::uint32_t hive_decimal_hash(Int128 unscaled, int scale) {
  for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
  const auto magnitude = static_cast<UInt128>(unscaled < 0 ? -unscaled : unscaled);
  std::uint32_t hash = 0;
  for (const int shift : {96, 64, 32, 0})
    hash = 31 * hash + static_cast<std::uint32_t>(magnitude >> shift);
  return 31 * (unscaled < 0 ? 0 - hash : hash) + static_cast<std::uint32_t>(scale);
}

/// Of one column that is no timestamp.
inline std::uint32_t hive_hash(Datum value, const DataType& type) {
  switch (type.kind()) {
    case TypeKind::bigint:
      return fold_words(static_cast<std::uint64_t>(value.number));
    case TypeKind::float32:
      return value.to_float() == 0 ? 0 : std::bit_cast<std::uint32_t>(value.to_float());
    case TypeKind::float64:
      return value.to_double() == 0 ? 0
                                    : fold_words(std::bit_cast<std::uint64_t>(value.to_double()));
    case TypeKind::decimal:
      return hive_decimal_hash(value.number, type.scale());
    default:
      break;
  }
  if (!type.holds_bytes()) return static_cast<std::uint32_t>(value.number);
  std::uint32_t hash = 0;
  for (const char byte : value.bytes)
    hash = 31 * hash + static_cast<std::uint32_t>(std::int32_t{static_cast<std::int8_t>(byte)});
  return hash;
}

/// `key` has a value for each of `columns`, which are scalars. Nothing if the function does not
/// take such columns.
inline std::optional<std::int64_t> bucket_hash(BucketFunction function,
                                               std::span<const Field> columns,
                                               std::span<const Datum> key) {
  if (function == BucketFunction::mod) {
    if (columns.size() != 1) return std::nullopt;
    const TypeKind kind = columns[0].type.kind();
    if (kind != TypeKind::integer && kind != TypeKind::bigint) return std::nullopt;
    return static_cast<std::int64_t>(key[0].number);
  }
  if (function == BucketFunction::hive) {
    std::uint32_t hash = 0;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].type.is_timestamp()) return std::nullopt;
      hash = 31 * hash + hive_hash(key[i], columns[i].type);
    }
    return hash & 0x7fffffffU;
  }
  BinaryRowWriter writer(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) writer.add_datum(key[i], columns[i].type);
  const Result<BinaryRow> row = std::move(writer).finish();
  if (!row) return std::nullopt;
  return std::abs(std::int64_t{static_cast<std::int32_t>(murmur3(row->bytes()))});
}

/// `total_buckets` is above 0.
inline std::int32_t bucket_of(std::int64_t hash, std::int32_t total_buckets) {
  const auto remainder = static_cast<std::int32_t>(hash % total_buckets);
  return remainder < 0 ? remainder + total_buckets : remainder;
}

}  // namespace tarn::inline v1::detail
