#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include <tarn/sst/detail/key_order.hpp>

namespace tarn::inline v1::detail {

inline constexpr std::string_view key_disorder = "keys are out of order";

/// A file does not record its key type, so damage and a wrong type look alike.
inline Error wrong_key_type(std::string_view symptom, const DataType& type) {
  return corrupt(symptom, ": the index is damaged, or its keys are not ",
                 printable(type.with_nullable(true).to_string()));
}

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
  bool may_precede(const Datum& a, const Datum& b) const { return a < b || !is_typed(); }

  /// The result points into `key` or `buffer`. `key` must be in the type's `Domain`.
  Bytes encode(const Datum& key, KeyBuffer& buffer) const {
    return table_->encode ? table_->encode(key.number, buffer) : as_bytes(key.bytes);
  }

  Result<Datum> decode(Bytes key) const {
    if (const auto datum = table_->decode(key)) return *datum;
    return wrong_type(concat("a key of ", key.size(), " bytes is malformed"));
  }

  Result<Datum> key_at(const Block& block, std::size_t i) const {
    TARN_TRY(const BlockEntry entry, entry_at(block, i));
    return decode(entry.key).at(block.file_offset);
  }

  /// Fills `keys` with those of the entries from `first` on, which must ascend if they are typed.
  Status decode_ascending(const Block& block, std::size_t first, std::span<Datum> keys) const {
    if (!is_typed()) {
      for (Datum& key : keys) {
        TARN_TRY(key, key_at(block, first++));
      }
      return {};
    }
    const std::size_t good = table_->decode_ascending(block, first, keys);
    if (good == keys.size()) return {};
    TARN_CHECK(key_at(block, first + good));
    return out_of_order().at(block.file_offset);
  }

  /// The position of the first key from `start` on that is not below `target`.
  Result<std::size_t> lower_bound(const Block& block, const Datum& target,
                                  std::size_t start) const {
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

  Error out_of_order() const { return wrong_type(key_disorder); }
  /// Whether `out_of_order` made it. Blocks have checksums, so this is a writer's doing, and a
  /// table can do without the index.
  static bool is_out_of_order(const Error& error) {
    return error.code() == ErrorCode::corrupt &&
           error.message().find(key_disorder) != std::string::npos;
  }

  Error wrong_type(std::string_view symptom) const { return wrong_key_type(symptom, type_); }

 private:
  struct Table {
    Bytes (*encode)(Int128, KeyBuffer&);  ///< Null for text, which is stored as it is.
    std::optional<Datum> (*decode)(Bytes);
    std::optional<std::size_t> (*lower_bound)(const Block&, const Datum&, std::size_t);
    std::size_t (*decode_ascending)(const Block&, std::size_t, std::span<Datum>);
  };

  template <class Order>
  static std::optional<std::size_t> search(const Block& block, const Datum& target,
                                           std::size_t start) {
    return block.with_layout([&]<class Layout>(Layout layout) {
      BlockIterator<Layout, Order> iterator(block, layout, start);
      return Order::search(iterator, block.count, target) ? std::optional(iterator.position())
                                                          : std::nullopt;
    });
  }

  /// Returns how many keys come before the first that is malformed or out of order.
  template <class Order>
  static std::size_t decode_many(const Block& block, std::size_t first, std::span<Datum> keys) {
    return block.with_layout([&]<class Layout>(Layout layout) {
      const BlockIterator<Layout, Order> iterator(block, layout, first);
      Datum previous;
      for (std::size_t i = 0; i < keys.size(); ++i) {
        const std::optional<Datum> key = iterator.key_at(first + i);
        if (!key || (i != 0 && !Order::less(previous, *key))) return i;
        keys[i] = previous = *key;
      }
      return keys.size();
    });
  }

  template <class Order>
  static constexpr Table table{Order::encode, Order::decode, search<Order>, decode_many<Order>};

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
