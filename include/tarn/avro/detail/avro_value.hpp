#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/avro/detail/avro_schema.hpp>
#include <tarn/core/detail/byte_reader.hpp>
#include <tarn/core/detail/byte_writer.hpp>

// Avro's binary encoding:
//   int, long, enum   zigzag varint          bytes, string   long size, then the bytes
//   boolean           one byte               float, double   4 or 8 bytes, little-endian
//   record            its fields in order    union           long branch, then the value
//   array, map        blocks of (long count, items), ended by a count of 0. A negative count is
//                     followed by the block's size. A map's item is a string and then a value.

namespace tarn::inline v1::detail {

/// Any value, as a view of its bytes and its schema. A union is its chosen branch.
struct AvroValue {
  AvroKind kind = AvroKind::null;
  std::int64_t number = 0;
  Bytes bytes{};                     ///< Floats stay bytes: Paimon's metadata has none to read.
  const AvroType* record = nullptr;  ///< Names the items of a record.
  std::vector<AvroValue> items{};    ///< A map's keys and values alternate.
  const AvroType* branch = nullptr;  ///< The type that was chosen, if this was read as a union.

  static AvroValue of(std::int64_t number) { return {AvroKind::int64, number}; }
  static AvroValue of(Bytes bytes) { return {AvroKind::bytes, 0, bytes}; }
  static AvroValue of(std::string_view text) { return {AvroKind::string, 0, as_bytes(text)}; }
  template <class T>
  static AvroValue of(const std::optional<T>& value) {
    return value ? of(*value) : AvroValue();
  }
};

inline Result<std::int64_t> read_avro_long(ByteReader& in) {
  TARN_TRY(const std::uint64_t zigzag, in.varint());
  return static_cast<std::int64_t>(zigzag >> 1 ^ (0 - (zigzag & 1)));
}

inline Result<Bytes> read_avro_bytes(ByteReader& in) {
  TARN_TRY(const std::int64_t size, read_avro_long(in));
  if (size < 0) return in.fault("a negative size");
  return in.take(static_cast<std::uint64_t>(size));
}

inline void write_avro_long(ByteWriter& out, std::int64_t number) {
  out.varint(static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63));
}

inline void write_avro_bytes(ByteWriter& out, Bytes bytes) {
  write_avro_long(out, std::ssize(bytes));
  out.append(bytes);
}

class AvroDecoder {
 public:
  /// Nulls and empty records take no bytes, so the bytes alone would not bound the work.
  AvroDecoder(ByteReader& in, const Limits& limits)
      : in_(in), limits_(limits), values_left_(16 * std::uint64_t{in.remaining()} + 4096) {}

  /// Reuses the memory of `out`, so that a run of like records allocates little.
  Status read(const AvroType& type, AvroValue& out) {
    record_bytes_ = 0;
    return read(type, out, 0);
  }

 private:
  Status read(const AvroType& type, AvroValue& out, std::uint32_t depth) {
    if (depth > limits_.max_nesting_depth) {
      return over_limit("an Avro value's depth", depth, "max_nesting_depth",
                        limits_.max_nesting_depth);
    }
    out.kind = type.kind;
    switch (type.kind) {
      case AvroKind::null:
        return {};
      case AvroKind::boolean: {
        TARN_TRY(out.number, in_.u8());
        return {};
      }
      case AvroKind::int32:
      case AvroKind::int64:
      case AvroKind::enumeration: {
        TARN_TRY(out.number, read_avro_long(in_));
        return {};
      }
      case AvroKind::float32:
        return take(4, out);
      case AvroKind::float64:
        return take(8, out);
      case AvroKind::fixed:
        return take(type.size, out);
      case AvroKind::bytes:
      case AvroKind::string: {
        TARN_TRY(out.bytes, read_avro_bytes(in_));
        return {};
      }
      case AvroKind::array:
      case AvroKind::map:
        return read_items(type, out, depth + 1);
      case AvroKind::record:
        return read_fields(type, out, depth + 1);
      case AvroKind::choice:
        break;
    }
    TARN_TRY(const std::int64_t branch, read_avro_long(in_));
    if (branch < 0 || branch >= std::ssize(type.children)) return in_.fault("no branch ", branch);
    out.branch = type.children[static_cast<std::size_t>(branch)];
    return read(*out.branch, out, depth + 1);
  }

  Status take(std::uint64_t size, AvroValue& out) {
    TARN_TRY(out.bytes, in_.take(size));
    return {};
  }

  Status admit(std::uint64_t values) {
    if (values > values_left_) return in_.fault("more values than its bytes can hold");
    values_left_ -= values;
    record_bytes_ += values * sizeof(AvroValue);
    if (record_bytes_ <= limits_.max_metadata_bytes) return {};
    return over_limit("an Avro record's size in memory", record_bytes_, "max_metadata_bytes",
                      limits_.max_metadata_bytes);
  }

  Status read_fields(const AvroType& type, AvroValue& out, std::uint32_t depth) {
    TARN_CHECK(admit(type.children.size()));
    out.record = &type;
    out.items.resize(type.children.size());
    for (std::size_t i = 0; i < out.items.size(); ++i) {
      TARN_CHECK(read(*type.children[i], out.items[i], depth));
    }
    return {};
  }

  Status read_items(const AvroType& type, AvroValue& out, std::uint32_t depth) {
    const AvroType key{AvroKind::string};
    out.items.clear();
    while (true) {
      TARN_TRY(const std::int64_t stored, read_avro_long(in_));
      if (stored == 0) return {};
      if (stored < 0) TARN_CHECK(read_avro_long(in_));
      const auto bits = static_cast<std::uint64_t>(stored);
      const std::uint64_t count = stored < 0 ? 0 - bits : bits;
      TARN_CHECK(admit(count));
      for (std::uint64_t i = 0; i < count; ++i) {
        if (type.kind == AvroKind::map) TARN_CHECK(read(key, out.items.emplace_back(), depth));
        TARN_CHECK(read(*type.children[0], out.items.emplace_back(), depth));
      }
    }
  }

  ByteReader& in_;
  const Limits& limits_;
  std::uint64_t values_left_;
  std::uint64_t record_bytes_ = 0;
};

/// A record's fields by name. A field that is missing or of the wrong kind reads as empty and sets
/// `status`, so that a caller reads them all and checks once.
class AvroFields {
 public:
  AvroFields(const AvroValue& record, Status& status) : record_(&record), status_(&status) {}

  /// Null if the field is absent or null. Asking in the stored order takes one comparison each.
  const AvroValue* find(std::string_view name) {
    if (record_->kind != AvroKind::record) return nullptr;
    const std::vector<std::string>& names = record_->record->field_names;
    for (std::size_t tries = 0; tries < names.size(); ++tries) {
      const std::size_t at = next_;
      if (++next_ == names.size()) next_ = 0;
      if (names[at] != name) continue;
      return record_->items[at].kind == AvroKind::null ? nullptr : &record_->items[at];
    }
    return nullptr;
  }

  /// `T` is a signed integer, `std::string`, `ByteVector`, `AvroFields`, or an optional or a vector
  /// of those.
  template <class T>
  T get(std::string_view name) {
    static const AvroValue absent;
    const AvroValue* value = find(name);
    return convert(value ? *value : absent, name, static_cast<T*>(nullptr));
  }

  /// A size or a count.
  std::uint64_t natural(std::string_view name) {
    const auto number = get<std::int64_t>(name);
    return expect(number >= 0, name, "a number from 0 up") ? static_cast<std::uint64_t>(number) : 0;
  }

  bool expect(bool condition, std::string_view name, std::string_view expected) {
    if (!condition && status_->ok()) *status_ = corrupt("field ", name, " must be ", expected);
    return condition;
  }

 private:
  template <std::signed_integral T>
  T convert(const AvroValue& value, std::string_view name, T* /*tag*/) {
    const bool number = value.kind == AvroKind::int32 || value.kind == AvroKind::int64;
    return expect(number && std::in_range<T>(value.number), name, "an integer in range")
               ? static_cast<T>(value.number)
               : 0;
  }
  Bytes bytes_of(const AvroValue& value, std::string_view name) {
    const bool holds = value.kind == AvroKind::bytes || value.kind == AvroKind::string;
    return expect(holds, name, "text or bytes") ? value.bytes : Bytes();
  }
  std::string convert(const AvroValue& value, std::string_view name, std::string* /*tag*/) {
    return std::string(as_text(bytes_of(value, name)));
  }
  ByteVector convert(const AvroValue& value, std::string_view name, ByteVector* /*tag*/) {
    const Bytes bytes = bytes_of(value, name);
    return {bytes.begin(), bytes.end()};
  }
  AvroFields convert(const AvroValue& value, std::string_view name, AvroFields* /*tag*/) {
    expect(value.kind == AvroKind::record, name, "a record");
    return {value, *status_};
  }
  template <class T>
  std::optional<T> convert(const AvroValue& value, std::string_view name,
                           std::optional<T>* /*tag*/) {
    if (value.kind == AvroKind::null) return std::nullopt;
    return convert(value, name, static_cast<T*>(nullptr));
  }
  /// A null list is empty.
  template <class T>
  std::vector<T> convert(const AvroValue& value, std::string_view name, std::vector<T>* /*tag*/) {
    std::vector<T> out;
    if (value.kind == AvroKind::null || !expect(value.kind == AvroKind::array, name, "a list")) {
      return out;
    }
    out.reserve(value.items.size());
    for (const AvroValue& item : value.items) {
      out.push_back(convert(item, name, static_cast<T*>(nullptr)));
    }
    return out;
  }

  const AvroValue* record_;
  Status* status_;
  std::size_t next_ = 0;
};

inline bool avro_type_holds(const AvroType& type, const AvroValue& value) {
  if (type.kind == AvroKind::int32 && value.kind == AvroKind::int64) {
    return std::in_range<std::int32_t>(value.number);
  }
  if (type.kind == AvroKind::fixed && type.size != value.bytes.size()) return false;
  return type.kind == value.kind || (type.kind == AvroKind::int64 && value.kind == AvroKind::int32);
}

/// Writes `value`, which may be of another schema: fields go by name, and missing ones are null.
inline Status write_avro_value(ByteWriter& out, const AvroType& type, const AvroValue& value) {
  if (type.kind == AvroKind::choice) {
    const auto holds = [&](const AvroType* branch) { return avro_type_holds(*branch, value); };
    // Among several records, prefer the one with the same fields.
    auto branch = std::find_if(type.children.begin(), type.children.end(), [&](const AvroType* t) {
      return holds(t) &&
             (t->kind != AvroKind::record || t->field_names == value.record->field_names);
    });
    if (branch == type.children.end()) {
      branch = std::find_if(type.children.begin(), type.children.end(), holds);
    }
    if (branch == type.children.end()) return unsupported("no branch of its type holds the value");
    write_avro_long(out, branch - type.children.begin());
    return write_avro_value(out, **branch, value);
  }
  if (!avro_type_holds(type, value)) return unsupported("its type cannot hold the value");
  switch (type.kind) {
    case AvroKind::boolean:
      out.u8(value.number != 0 ? 1 : 0);
      break;
    case AvroKind::int32:
    case AvroKind::int64:
    case AvroKind::enumeration:
      write_avro_long(out, value.number);
      break;
    case AvroKind::float32:
    case AvroKind::float64:
    case AvroKind::fixed:
      out.append(value.bytes);
      break;
    case AvroKind::bytes:
    case AvroKind::string:
      write_avro_bytes(out, value.bytes);
      break;
    case AvroKind::array:
    case AvroKind::map: {
      const std::size_t step = type.kind == AvroKind::map ? 2 : 1;
      if (!value.items.empty()) write_avro_long(out, std::int64_t(value.items.size() / step));
      for (std::size_t i = step - 1; i < value.items.size(); i += step) {
        if (step == 2) write_avro_bytes(out, value.items[i - 1].bytes);
        TARN_CHECK(write_avro_value(out, *type.children[0], value.items[i]));
      }
      write_avro_long(out, 0);
      break;
    }
    case AvroKind::record: {
      Status unused;
      AvroFields fields(value, unused);
      const AvroValue absent;
      for (std::size_t i = 0; i < type.children.size(); ++i) {
        const AvroValue* field = fields.find(type.field_names[i]);
        Status written = write_avro_value(out, *type.children[i], field ? *field : absent);
        if (!written) return std::move(written).within("field " + quote(type.field_names[i]));
      }
      break;
    }
    case AvroKind::null:
    case AvroKind::choice:
      break;
  }
  return {};
}

}  // namespace tarn::inline v1::detail
