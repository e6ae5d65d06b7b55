#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

#include <tarn/sst/block.hpp>
#include <tarn/types/big_integer.hpp>

// How global indexes store keys. Numbers are little-endian, so they compare as values, not bytes.
//
//   BOOLEAN, TINYINT; SMALLINT; INT, DATE, TIME; BIGINT   1; 2; 4; 8 bytes
//   FLOAT; DOUBLE                                         4; 8 bytes, with one NaN
//   DECIMAL                                               i64 unscaled; above 18 digits, a
//   BigInteger TIMESTAMP                                             i64 milliseconds; above
//   precision 3, then
//                                                         a varint of nanoseconds
//   CHAR, VARCHAR                                         UTF-8

namespace tarn::inline v1::detail {

/// Room for any key that is not text.
using KeyBuffer = std::array<std::byte, 24>;

struct NumberOrder {
  static bool less(Datum a, Datum b) { return a.number < b.number; }
};

template <class T, std::int64_t Unit = 1>
struct IntegerOrder : NumberOrder {
  static std::optional<Datum> decode(Bytes key) {
    if (key.size() != sizeof(T)) return std::nullopt;
    return Datum(Int128{load_le<T>(key.data())} * Unit);
  }
  static Bytes encode(Datum key, KeyBuffer& out) {
    store_le(out.data(), static_cast<T>(key.number / Unit));
    return {out.data(), sizeof(T)};
  }
};

template <class Bits>
struct FloatingOrder : NumberOrder {
  static std::optional<Datum> decode(Bytes key) {
    if (key.size() != sizeof(Bits)) return std::nullopt;
    if constexpr (sizeof(Bits) == 4) return Datum::of_float(load_le<float>(key.data()));
    if constexpr (sizeof(Bits) == 8) return Datum::of_double(load_le<double>(key.data()));
  }
  static Bytes encode(Datum key, KeyBuffer& out) {
    store_le(out.data(), flip_negative(static_cast<Bits>(key.number)));
    return {out.data(), sizeof(Bits)};
  }
};

struct WideDecimalOrder : NumberOrder {
  static std::optional<Datum> decode(Bytes key) {
    const std::optional<Int128> number = load_big_integer(key);
    constexpr Int128 bound = power_of_ten(38);
    if (!number || *number <= -bound || *number >= bound) return std::nullopt;
    return Datum(*number);
  }
  static Bytes encode(Datum key, KeyBuffer& out) {
    return {out.data(), store_big_integer(out.data(), key.number)};
  }
};

struct NanosOrder : NumberOrder {
  static std::optional<Datum> decode(Bytes key) {
    if (key.size() <= 8) return std::nullopt;
    const std::byte* at = key.data() + 8;
    const std::byte* const end = key.data() + key.size();
    std::uint64_t nanos = 0;
    if (!load_varint(at, end, nanos) || at != end || nanos >= nanos_per_milli) return std::nullopt;
    return Datum::of_timestamp(load_le<std::int64_t>(key.data()), static_cast<std::int64_t>(nanos));
  }
  static Bytes encode(Datum key, KeyBuffer& out) {
    store_le(out.data(), key.millis());
    return {out.data(), store_varint(&out[8], static_cast<std::uint64_t>(key.nanos_of_milli()))};
  }
};

struct TextOrder {
  static bool less(Datum a, Datum b) { return a < b; }
  static std::optional<Datum> decode(Bytes key) { return Datum(as_text(key)); }
  static Bytes encode(Datum key, KeyBuffer& /*out*/) { return as_bytes(key.bytes); }
};

/// A key type's order, chosen once from a table so that readers need not be templates on it.
class KeyCodec {
 public:
  static Result<KeyCodec> of(const DataType& type) {
    const Table* table = table_for(type);
    if (table) return KeyCodec(type, table);
    return unsupported("a global index cannot have keys of ", printable(type.to_string()));
  }

  /// For a file whose key type is not known: keys are their stored bytes, in no known order.
  static KeyCodec untyped() { return {types::bytes(), &table<TextOrder>}; }

  const DataType& type() const { return type_; }
  bool is_typed() const { return !type_.is_binary(); }
  /// False only if `a` is known not to come before `b`.
  bool may_precede(Datum a, Datum b) const { return a < b || !is_typed(); }

  /// The result points into `key` or `buffer`. `key` must be in the type's `Domain`.
  Bytes encode(Datum key, KeyBuffer& buffer) const { return table_->encode(key, buffer); }

  Result<Datum> decode(Bytes key) const {
    if (const auto datum = table_->decode(key)) return *datum;
    return wrong_type(concat("a key of ", key.size(), " bytes is malformed"));
  }

  Result<Datum> key_at(const Block& block, std::size_t i) const {
    TARN_TRY(const BlockEntry entry, entry_at(block, i));
    return decode(entry.key).at(block.file_offset);
  }

  /// The position of the first key from `start` on that is not below `target`.
  Result<std::size_t> lower_bound(const Block& block, Datum target, std::size_t start) const {
    if (const auto position = table_->lower_bound(block, target, start)) return *position;
    return wrong_type("a key is malformed").at(block.file_offset);
  }

  /// Checks that up to `most` evenly spread keys, from the first to the last, ascend.
  Status check_order(const Block& block, std::size_t most) const {
    const std::size_t samples = std::min(most, block.count);
    Datum previous = Key::lowest().number;
    for (std::size_t i = 0; i < samples; ++i) {
      TARN_TRY(const Datum key, key_at(block, i == 0 ? 0 : i * (block.count - 1) / (samples - 1)));
      if (!may_precede(std::exchange(previous, key), key))
        return out_of_order().at(block.file_offset);
    }
    return {};
  }

  Error out_of_order() const { return wrong_type("keys are out of order"); }

  /// A file does not record its key type, so damage and a wrong type look alike.
  Error wrong_type(std::string_view symptom) const {
    return corrupt(symptom, ": the index is damaged, or its keys are not ",
                   type_.with_nullable(true).to_string());
  }

 private:
  struct Table {
    Bytes (*encode)(Datum, KeyBuffer&);
    std::optional<Datum> (*decode)(Bytes);
    std::optional<std::size_t> (*lower_bound)(const Block&, Datum, std::size_t);
  };

  template <class Order>
  static std::optional<std::size_t> search(const Block& block, Datum target, std::size_t start) {
    return block.with_layout([&]<class Layout>(Layout layout) {
      BlockIterator<Layout, Order> iterator(block, layout, start);
      return iterator.seek(target) ? std::optional(iterator.position()) : std::nullopt;
    });
  }

  template <class Order>
  static constexpr Table table{Order::encode, Order::decode, search<Order>};

  static const Table* table_for(const DataType& type) {
    switch (type.kind()) {
      case TypeKind::boolean:
      case TypeKind::tinyint:
        return &table<IntegerOrder<std::int8_t>>;
      case TypeKind::smallint:
        return &table<IntegerOrder<std::int16_t>>;
      case TypeKind::integer:
      case TypeKind::date:
      case TypeKind::time:
        return &table<IntegerOrder<std::int32_t>>;
      case TypeKind::bigint:
        return &table<IntegerOrder<std::int64_t>>;
      case TypeKind::float32:
        return &table<FloatingOrder<std::int32_t>>;
      case TypeKind::float64:
        return &table<FloatingOrder<std::int64_t>>;
      case TypeKind::decimal:
        if (type.precision() > max_compact_decimal_precision) return &table<WideDecimalOrder>;
        return &table<IntegerOrder<std::int64_t>>;
      case TypeKind::timestamp:
      case TypeKind::timestamp_ltz:
        if (type.precision() > 3) return &table<NanosOrder>;
        return &table<IntegerOrder<std::int64_t, nanos_per_milli>>;
      case TypeKind::character:
      case TypeKind::varchar:
        return &table<TextOrder>;
      default:
        return nullptr;
    }
  }

  KeyCodec(DataType type, const Table* functions) : type_(std::move(type)), table_(functions) {}

  DataType type_;
  const Table* table_;
};

}  // namespace tarn::inline v1::detail
