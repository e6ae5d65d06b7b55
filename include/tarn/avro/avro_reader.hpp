#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <tarn/avro/avro_file.hpp>
#include <tarn/types/datum.hpp>
#include <tarn/types/detail/big_integer.hpp>

// Paimon's Avro data files, for a host that has no Avro library of its own.

namespace tarn::inline v1 {

/// One value of a record, read as the Paimon type that it was written as.
class AvroView {
 public:
  bool is_null() const { return value_->kind == Kind::null; }
  bool is_record() const { return value_->kind == Kind::record; }

  /// Of a scalar that is not null. Its bytes lie in the reader.
  Result<Datum> value(const DataType& type) const {
    const auto datum = decode(type);
    if (datum) return *datum;
    return detail::corrupt("an Avro value is not of the type ", printable(type.to_string()));
  }

  /// Nothing unless this is a record with such a field.
  std::optional<AvroView> member(std::string_view name) const {
    const auto found = type_->positions.find(name);
    if (found == type_->positions.end()) return std::nullopt;
    return AvroView(*type_->children[found->second], value_->items[found->second]);
  }

  /// Nothing unless this is an array.
  std::optional<std::size_t> element_count() const {
    return value_->kind == Kind::array ? std::optional(value_->items.size()) : std::nullopt;
  }
  AvroView element(std::size_t i) const {
    TARN_ASSERT(i < element_count().value_or(0));
    return {*type_->children[0], value_->items[i]};
  }

  /// Nothing unless this is a map, or the array of pairs that stands for one whose keys are no
  /// text.
  std::optional<std::size_t> entry_count() const {
    if (value_->kind == Kind::map) return value_->items.size() / 2;
    const bool has_pairs = value_->kind == Kind::array &&
                           type_->children[0]->kind == Kind::record &&
                           type_->children[0]->children.size() == 2;
    return has_pairs ? element_count() : std::nullopt;
  }
  /// A key and its value.
  std::pair<AvroView, AvroView> entry(std::size_t i) const {
    TARN_ASSERT(i < entry_count().value_or(0));
    const auto& items = value_->items;
    if (value_->kind == Kind::map) {
      static const detail::AvroType key{Kind::string};
      return {{key, items[2 * i]}, {*type_->children[0], items[2 * i + 1]}};
    }
    const auto& types = type_->children[0]->children;
    return {{*types[0], items[i].items[0]}, {*types[1], items[i].items[1]}};
  }

 private:
  friend class AvroReader;
  using Kind = detail::AvroKind;

  AvroView(const detail::AvroType& type, const detail::AvroValue& value)
      : type_(type.kind == Kind::choice ? value.branch : &type), value_(&value) {}

  std::optional<Datum> decode(const DataType& type) const {
    const Kind kind = value_->kind;
    const Bytes bytes = value_->bytes;
    if (kind == Kind::bytes || kind == Kind::fixed || kind == Kind::string) {
      if (type.holds_bytes()) return as_text(bytes);
      if (type.kind() != TypeKind::decimal) return std::nullopt;
      const auto unscaled = detail::load_big_integer(bytes);
      return unscaled ? std::optional<Datum>(*unscaled) : std::nullopt;
    }
    if (kind == Kind::boolean && type.kind() == TypeKind::boolean) return value_->number != 0;
    if (kind == Kind::float32 && type.kind() == TypeKind::float32) {
      return Datum::of_float(detail::load_le<float>(bytes.data()));
    }
    if (kind == Kind::float64 && type.kind() == TypeKind::float64) {
      return Datum::of_double(detail::load_le<double>(bytes.data()));
    }
    if (kind != Kind::int32 && kind != Kind::int64) return std::nullopt;
    Int128 number = value_->number;
    if (type.is_timestamp()) return number * nanos_in_unit(type.precision() <= 3 ? 3 : 6);
    if (type.kind() == TypeKind::time) {
      number = number * nanos_in_unit(3) / detail::nanos_per_milli;
    } else if (!type.is_integer() && type.kind() != TypeKind::date) {
      return std::nullopt;
    }
    return detail::Domain(type).contains(number) ? std::optional<Datum>(number) : std::nullopt;
  }

  /// By the logical type, or else for a unit with `digits` of fraction.
  Int128 nanos_in_unit(int digits) const {
    if (type_->logical.ends_with("-millis")) digits = 3;
    if (type_->logical.ends_with("-micros")) digits = 6;
    if (type_->logical.ends_with("-nanos")) digits = 9;
    return detail::power_of_ten(9 - digits);
  }

  const detail::AvroType* type_;  // never a union
  const detail::AvroValue* value_;
};

/// Reads an Avro container's records in order, holding a few megabytes of it at a time. It has one
/// owner, and needs nlohmann JSON and the file's codec.
class AvroReader {
 public:
  static Result<AvroReader> open(AnySource source, const Context& context = {}) {
    TARN_TRY(Buffer start, read_extent(source, {0, std::min(source.size(), window)}, context));
    TARN_TRY(auto header, detail::AvroFile::of(start, context));
    const std::uint64_t body = header.body().offset();
    return AvroReader(std::make_unique<State>(
        State{std::move(source), context, std::move(header), std::move(start), body}));
  }

  /// Nothing at the end. The record lasts until the next call. Do not go on after an error.
  Result<std::optional<AvroView>> next() {
    State& state = *state_;
    while (state.records_left == 0) {
      if (state.records) TARN_CHECK(state.records->expect_end());
      if (state.next_block == state.source.size()) return std::nullopt;
      TARN_CHECK(open_block());
    }
    --state.records_left;
    const detail::AvroType& root = state.header.schema().root();
    TARN_CHECK(state.decoder->read(root, state.record));
    return AvroView(root, state.record);
  }

 private:
  static constexpr std::uint64_t window = 4 << 20;

  /// It stays in one place, since the decoder refers to its neighbours.
  struct State {
    AnySource source;
    Context context;
    detail::AvroFile header;
    Buffer held;
    std::uint64_t next_block;
    std::uint64_t held_from = 0;
    detail::ByteWriter plain{context.memory};
    std::optional<detail::ByteReader> records{};
    std::optional<detail::AvroDecoder> decoder{};
    std::size_t records_left = 0;
    detail::AvroValue record{};
  };

  explicit AvroReader(std::unique_ptr<State> state) : state_(std::move(state)) {}

  /// `size` bytes from the start of the next block, or as many as the file has.
  Result<detail::ByteReader> peek(std::uint64_t size) {
    State& state = *state_;
    const std::uint64_t at = state.next_block;
    const std::uint64_t rest = state.source.size() - at;
    size = std::min(size, rest);
    if (at + size > state.held_from + state.held.bytes.size()) {
      const Extent extent{at, std::min(std::max(size, window), rest)};
      TARN_TRY(state.held, read_extent(state.source, extent, state.context));
      state.held_from = at;
    }
    return detail::ByteReader(state.held.bytes.subspan(at - state.held_from, size), "the Avro file",
                              at);
  }

  Status open_block() {
    State& state = *state_;
    constexpr std::uint64_t two_longs = 20;
    TARN_TRY(detail::ByteReader frame, peek(two_longs));
    TARN_CHECK(detail::read_avro_long(frame));
    TARN_TRY(const std::int64_t stated, detail::read_avro_long(frame));
    if (stated < 0) return frame.fault("a negative size");
    const auto size = static_cast<std::uint64_t>(stated);
    if (const std::uint64_t limit = state.context.limits.max_block_bytes; size > limit) {
      return detail::over_limit("an Avro block's size", size, "max_block_bytes", limit);
    }
    TARN_TRY(const auto block, peek(frame.position() + size + detail::avro_marker_size));
    state.next_block += block.remaining();
    return state.header.for_each_block(
        block, state.plain, [&](const detail::ByteReader& records, std::size_t count) -> Status {
          state.decoder.emplace(state.records.emplace(records), state.context.limits);
          state.records_left = count;
          return {};
        });
  }

  std::unique_ptr<State> state_;
};

}  // namespace tarn::inline v1
