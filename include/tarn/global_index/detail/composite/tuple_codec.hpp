#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/global_index/detail/btree/zeros.hpp>
#include <tarn/index/composite_key.hpp>
#include <tarn/sst/detail/key_codec.hpp>

// How a BTree stores a composite key:
//
//   u8 0 | a bit for each column that is NULL, in whole bytes | each other column's value
//
// A value is stored as a key of its type is, and text and wide decimals have a varint of their size
// in front. Keys compare column by column, with NULL first.

namespace tarn::inline v1::detail {

/// The values of a key's columns. NULL is `null_component`, so they compare as the key does.
using Tuple = boost::container::small_vector<Datum, 4>;
using TupleView = std::span<const Datum>;

inline TupleView view_of(const Tuple& tuple) { return {tuple.data(), tuple.size()}; }

/// Just below `Key::lowest()`.
inline constexpr Datum null_component = -(Int128{3} << 125) - 1;

inline bool is_null_component(const Datum& value) { return value.number == null_component.number; }

class TupleCodec {
 public:
  static Result<TupleCodec> of(const Field& key) {
    const auto columns = key_columns(key);
    if (columns.size() < 2) return invalid("a composite key needs at least two columns");
    TupleCodec codec(key);
    std::set<std::string_view> names;
    for (const Field& column : columns) {
      if (!names.insert(column.name).second)
        return invalid("the key has column ", quote(column.name), " twice");
      TARN_TRY(KeyCodec own, KeyCodec::of(column.type).within("column " + quote(column.name)));
      codec.columns_.push_back({form_of(column.type), std::move(own)});
    }
    return codec;
  }

  const Field& key() const { return key_; }
  std::size_t size() const { return columns_.size(); }
  bool is_text(std::size_t i) const { return columns_[i].form == Form::text; }

  /// Spark sorts -0.0 and 0.0 as one value, and Java's writer takes keys as they come. So among the
  /// keys that have a zero in some column, and agree before it, no order can be relied on.
  bool is_zero(std::size_t i, const Datum& value) const {
    return (columns_[i].form == Form::float32 || columns_[i].form == Form::float64) &&
           is_float_zero(value);
  }

  /// False only if no sound file has `a` before `b`.
  bool may_precede(TupleView a, TupleView b) const {
    for (std::size_t i = 0; i < size(); ++i) {
      if (is_zero(i, a[i]) && is_zero(i, b[i])) return true;
      if (const auto order = a[i] <=> b[i]; std::is_neq(order)) return std::is_lt(order);
    }
    return false;
  }

  /// Appends `tuple`, whose values must be in their types' `Domain`.
  void encode(TupleView tuple, ByteWriter& out) const {
    const std::size_t nulls = out.size() + 1;
    out.zeros(header_size());
    for (std::size_t i = 0; i < size(); ++i) {
      if (is_null_component(tuple[i])) {
        *(out.end() - (out.size() - nulls - i / 8)) |= std::byte{1} << (i % 8);
        continue;
      }
      KeyBuffer buffer;
      const Bytes value = columns_[i].codec.encode(tuple[i], buffer);
      if (is_text(i) || columns_[i].form == Form::wide_decimal) out.varint(value.size());
      out.append(value);
    }
  }

  /// Fills `out`, which has room for `size()` values, with views of `stored`. False if that is not
  /// a key of these columns.
  [[nodiscard]] bool decode(Bytes stored, Datum* out) const {
    if (stored.size() < header_size() || stored[0] != std::byte{0}) return false;
    const std::byte* at = stored.data() + header_size();
    const std::byte* const end = stored.data() + stored.size();
    for (std::size_t i = 0; i < size(); ++i) {
      if ((stored[1 + i / 8] & std::byte{1} << (i % 8)) != std::byte{0}) {
        out[i] = null_component;
      } else if (!take(columns_[i].form, at, end, out[i])) {
        return false;
      }
    }
    return at == end &&
           std::to_integer<unsigned>(stored[header_size() - 1]) >> (size() - 1) % 8 < 2;
  }

  Result<Tuple> decode(Bytes stored) const {
    Tuple tuple(size());
    if (!decode(stored, tuple.data())) return malformed();
    return tuple;
  }

  /// As `decode`, for the key of entry `i`.
  [[nodiscard]] bool decode_at(const Block& block, std::size_t i, Datum* out) const {
    const auto entry = block.with_layout([&]<class Layout>(Layout layout) {
      return BlockIterator<Layout, SkipKeys>(block, layout, i).entry();
    });
    return entry && decode(entry->key, out);
  }

  Error malformed() const { return wrong_key_type("a key is malformed", key_.type); }
  Error out_of_order() const { return wrong_key_type(key_disorder, key_.type); }

 private:
  enum class Form : std::uint8_t {
    int8,
    int16,
    int32,
    int64,
    float32,
    float64,
    wide_decimal,
    millis,
    nanos,
    text,
  };

  struct Column {
    Form form;
    KeyCodec codec;
  };

  explicit TupleCodec(Field key) : key_(std::move(key)) {}

  std::size_t header_size() const { return 1 + (size() + 7) / 8; }

  /// Of a type that has a `KeyCodec`.
  static Form form_of(const DataType& type) {
    if (type.is_text()) return Form::text;
    if (type.is_timestamp()) return type.precision() > 3 ? Form::nanos : Form::millis;
    switch (type.kind()) {
      case TypeKind::boolean:
      case TypeKind::tinyint:
        return Form::int8;
      case TypeKind::smallint:
        return Form::int16;
      case TypeKind::bigint:
        return Form::int64;
      case TypeKind::float32:
        return Form::float32;
      case TypeKind::float64:
        return Form::float64;
      case TypeKind::decimal:
        return type.precision() > max_compact_decimal_precision ? Form::wide_decimal : Form::int64;
      default:
        return Form::int32;
    }
  }

  template <class Order>
  [[gnu::always_inline]] static bool take(std::uint64_t width, const std::byte*& at,
                                          const std::byte* end, Datum& out) {
    if (std::cmp_greater(width, end - at)) return false;
    const std::optional<Datum> value = Order::decode({at, width});
    at += width;
    if (value) out = *value;
    return value.has_value();
  }

  [[gnu::always_inline]] static bool take(Form form, const std::byte*& at, const std::byte* end,
                                          Datum& out) {
    std::uint64_t width = 0;
    switch (form) {
      case Form::int8:
        return take<IntegerOrder<std::int8_t>>(1, at, end, out);
      case Form::int16:
        return take<IntegerOrder<std::int16_t>>(2, at, end, out);
      case Form::int32:
        return take<IntegerOrder<std::int32_t>>(4, at, end, out);
      case Form::int64:
        return take<IntegerOrder<std::int64_t>>(8, at, end, out);
      case Form::float32:
        return take<FloatingOrder<std::int32_t>>(4, at, end, out);
      case Form::float64:
        return take<FloatingOrder<std::int64_t>>(8, at, end, out);
      case Form::millis:
        return take<IntegerOrder<std::int64_t, nanos_per_milli>>(8, at, end, out);
      case Form::nanos:  // up to the last byte of the varint that follows the milliseconds
        for (width = 9; std::cmp_less(width, end - at) && at[width - 1] >= std::byte{0x80};)
          ++width;
        return take<NanosOrder>(width, at, end, out);
      case Form::wide_decimal:
        return load_varint(at, end, width) && take<WideDecimalOrder>(width, at, end, out);
      default:
        return load_varint(at, end, width) && take<TextOrder>(width, at, end, out);
    }
  }

  Field key_;
  std::vector<Column> columns_;
};

}  // namespace tarn::inline v1::detail
