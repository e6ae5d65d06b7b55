#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/avro/detail/avro_value.hpp>

// Finds the fields of a manifest's records in place. A table may have millions, so the writer's
// schema is turned once into a flat list of steps. Fields go by name: those that a writer lacks are
// absent, and those that tarn lacks are skipped.

namespace tarn::inline v1::detail {

enum class EntryField : std::uint8_t {
  kind,
  partition,
  bucket,
  file_name,
  file_size,
  row_count,
  min_key,
  max_key,
  min_sequence,
  max_sequence,
  schema_id,
  level,
  // The rest may be absent.
  total_buckets,
  key_min,
  key_max,
  value_min,
  value_max,
  key_nulls,
  value_nulls,
  extra_files,
  creation_time,
  delete_row_count,
  embedded_index,
  file_source,
  stats_columns,
  external_path,
  first_row_id,
  write_columns,
  write_sequences,
  ignored
};

enum class FieldShape : std::uint8_t { number, bytes, numbers, texts, record, other };

struct EntryFieldName {
  std::string_view record;
  std::string_view name;
  FieldShape shape;
};

/// In the order of `EntryField`.
inline constexpr EntryFieldName entry_field_names[] = {
    {"", "_KIND", FieldShape::number},
    {"", "_PARTITION", FieldShape::bytes},
    {"", "_BUCKET", FieldShape::number},
    {"_FILE", "_FILE_NAME", FieldShape::bytes},
    {"_FILE", "_FILE_SIZE", FieldShape::number},
    {"_FILE", "_ROW_COUNT", FieldShape::number},
    {"_FILE", "_MIN_KEY", FieldShape::bytes},
    {"_FILE", "_MAX_KEY", FieldShape::bytes},
    {"_FILE", "_MIN_SEQUENCE_NUMBER", FieldShape::number},
    {"_FILE", "_MAX_SEQUENCE_NUMBER", FieldShape::number},
    {"_FILE", "_SCHEMA_ID", FieldShape::number},
    {"_FILE", "_LEVEL", FieldShape::number},
    {"", "_TOTAL_BUCKETS", FieldShape::number},
    {"_KEY_STATS", "_MIN_VALUES", FieldShape::bytes},
    {"_KEY_STATS", "_MAX_VALUES", FieldShape::bytes},
    {"_VALUE_STATS", "_MIN_VALUES", FieldShape::bytes},
    {"_VALUE_STATS", "_MAX_VALUES", FieldShape::bytes},
    {"_KEY_STATS", "_NULL_COUNTS", FieldShape::numbers},
    {"_VALUE_STATS", "_NULL_COUNTS", FieldShape::numbers},
    {"_FILE", "_EXTRA_FILES", FieldShape::texts},
    {"_FILE", "_CREATION_TIME", FieldShape::number},
    {"_FILE", "_DELETE_ROW_COUNT", FieldShape::number},
    {"_FILE", "_EMBEDDED_FILE_INDEX", FieldShape::bytes},
    {"_FILE", "_FILE_SOURCE", FieldShape::number},
    {"_FILE", "_VALUE_STATS_COLS", FieldShape::texts},
    {"_FILE", "_EXTERNAL_PATH", FieldShape::bytes},
    {"_FILE", "_FIRST_ROW_ID", FieldShape::number},
    {"_FILE", "_WRITE_COLS", FieldShape::texts},
    {"_FILE", "_WRITE_COLS_SEQUENCES", FieldShape::numbers}};

constexpr std::size_t place_of(EntryField field) { return static_cast<std::size_t>(field); }
static_assert(std::size(entry_field_names) == place_of(EntryField::ignored));

[[gnu::cold]] inline Error bad_field(EntryField field, std::string_view expected) {
  return corrupt("field ", entry_field_names[place_of(field)].name, " must be ", expected);
}

/// Avro's values, from bytes that may be malformed. Each call is false if they are.
struct AvroCursor {
  /// For a value that is not in a union with null.
  static constexpr std::int8_t never_null = -1;

  const std::byte* at;
  const std::byte* end;

  [[gnu::always_inline]] bool number(std::int64_t& value) {
    std::uint64_t zigzag = 0;
    const bool whole = load_varint(at, end, zigzag);
    value = static_cast<std::int64_t>(zigzag >> 1 ^ (0 - (zigzag & 1)));
    return whole;
  }

  [[gnu::always_inline]] bool bytes(Bytes& value) {
    std::int64_t size = 0;
    if (!number(size) || size < 0 || size > end - at) return false;
    value = {at, static_cast<std::size_t>(size)};
    at += size;
    return true;
  }

  [[gnu::always_inline]] bool branch(std::int8_t null_branch, bool& is_null) {
    is_null = false;
    if (null_branch == never_null) return true;
    if (at == end) return false;
    const int chosen = std::to_integer<int>(*at++);  // 0 or 1, as a zigzag varint
    is_null = chosen == 2 * null_branch;
    return (chosen & ~2) == 0;
  }

  /// Calls `item(is_null)` for each of a list's items, to take it unless it is null.
  [[gnu::always_inline]] bool list(std::int8_t null_branch, const auto& item) {
    for (std::int64_t count = 0, size = 0; number(count);) {
      if (count == 0) return true;
      if (count < 0 && !number(size)) return false;
      for (const int step = count < 0 ? 1 : -1; count != 0; count += step) {
        if (bool is_null = false; !branch(null_branch, is_null) || !item(is_null)) return false;
      }
    }
    return false;
  }
};

/// One record's fields, as views of its bytes.
class RawEntry {
 public:
  bool has(EntryField field) const { return (present_ >> place_of(field) & 1) != 0; }
  /// These three are for a field that is present.
  std::int64_t number(EntryField field) const { return numbers_[place_of(field)]; }
  Bytes bytes(EntryField field) const { return bytes_[place_of(field)]; }
  std::string_view text(EntryField field) const { return as_text(bytes(field)); }

  /// Calls `visit(const T*)`, with null for a null, for each item of a list of `std::int64_t` or
  /// of `Bytes`. An absent list is empty.
  template <class T>
  void for_each_item(EntryField field, const auto& visit) const {
    if (!has(field)) return;
    AvroCursor in{bytes(field).data(), bytes(field).data() + bytes(field).size()};
    in.list(static_cast<std::int8_t>(number(field)), [&](bool is_null) {
      T value{};
      if constexpr (std::same_as<T, Bytes>) {
        if (!is_null) in.bytes(value);
      } else {
        if (!is_null) in.number(value);
      }
      visit(is_null ? nullptr : &value);
      return true;
    });
  }

 private:
  friend class EntryFormat;

  std::uint32_t present_ = 0;
  /// For a list, which branch of its items is null.
  std::array<std::int64_t, place_of(EntryField::ignored) + 1> numbers_{};
  std::array<Bytes, place_of(EntryField::ignored) + 1> bytes_{};
};

class EntryFormat {
 public:
  static Result<EntryFormat> of(std::shared_ptr<const AvroSchema> schema) {
    EntryFormat format;
    TARN_CHECK(format.add_record(schema->root(), ""));
    format.schema_ = std::move(schema);
    return format;
  }

  const AvroSchema& schema() const { return *schema_; }

  /// Takes one record from `in`. `others` reads `in` too, and skips values of unusual types.
  Status read(ByteReader& in, AvroDecoder& others, RawEntry& out) const {
    AvroCursor cursor{in.rest().data(), in.rest().data() + in.remaining()};
    const auto catch_up = [&] {
      static_cast<void>(in.take(static_cast<std::size_t>(cursor.at - in.rest().data())));
    };
    std::uint32_t present = 0;
    for (const Step *step = steps_.data(), *const end = step + steps_.size(); step != end; ++step) {
      bool is_null = false;
      bool sound = cursor.branch(step->null_branch, is_null);
      if (is_null) {
        step += step->inner_steps;
        continue;
      }
      present |= std::uint32_t{1} << step->place;
      if (step->shape == FieldShape::number) {
        sound = sound && cursor.number(out.numbers_[step->place]);
      } else if (step->shape == FieldShape::bytes) {
        sound = sound && cursor.bytes(out.bytes_[step->place]);
      } else if (step->shape == FieldShape::other) {
        catch_up();
        AvroValue skipped;
        TARN_CHECK(others.read(*step->type, skipped));
        cursor.at = in.rest().data();
      } else if (step->shape != FieldShape::record) {
        sound = sound && read_list(cursor, *step, out);
      }
      if (!sound) [[unlikely]]
        return in.fault("a record that is truncated or malformed");
    }
    catch_up();
    out.present_ = present;
    constexpr std::uint32_t required =
        (std::uint32_t{1} << place_of(EntryField::total_buckets)) - 1;
    if ((present & required) == required) return {};
    return bad_field(static_cast<EntryField>(std::countr_one(present)), "present");
  }

 private:
  /// Fields that take no bytes would otherwise let a small file cost any amount of time.
  static constexpr std::size_t most_steps = 1024;

  struct Step {
    FieldShape shape;
    std::int8_t null_branch;
    std::uint8_t place = place_of(EntryField::ignored);
    std::int8_t item_null_branch = AvroCursor::never_null;
    std::uint32_t inner_steps = 0;  ///< Of a record.
    const AvroType* type = nullptr;
  };

  EntryFormat() = default;

  /// The type inside a union with null, and the place of that null.
  static std::pair<const AvroType*, std::int8_t> unwrap(const AvroType& type) {
    if (type.kind == AvroKind::choice && type.children.size() == 2) {
      if (type.children[0]->kind == AvroKind::null) return {type.children[1], 0};
      if (type.children[1]->kind == AvroKind::null) return {type.children[0], 1};
    }
    return {&type, AvroCursor::never_null};
  }

  static FieldShape scalar_shape(const AvroType& type) {
    if (type.kind == AvroKind::int32 || type.kind == AvroKind::int64) return FieldShape::number;
    const bool holds_bytes = type.kind == AvroKind::bytes || type.kind == AvroKind::string;
    return holds_bytes ? FieldShape::bytes : FieldShape::other;
  }

  static Step step_for(const AvroType& declared) {
    const auto [type, null_branch] = unwrap(declared);
    Step step{scalar_shape(*type), null_branch};
    if (type->kind == AvroKind::array) {
      const auto [item, item_null_branch] = unwrap(*type->children[0]);
      if (scalar_shape(*item) == FieldShape::number) step.shape = FieldShape::numbers;
      if (scalar_shape(*item) == FieldShape::bytes) step.shape = FieldShape::texts;
      step.item_null_branch = item_null_branch;
    }
    if (step.shape != FieldShape::other) return step;
    return {.shape = FieldShape::other, .null_branch = AvroCursor::never_null, .type = &declared};
  }

  Status add_record(const AvroType& declared, std::string_view name) {
    const auto [record, null_branch] = unwrap(declared);
    if (record->kind != AvroKind::record) {
      return corrupt(name.empty() ? "an entry" : "field ", name, " must be a record");
    }
    const std::size_t first = steps_.size();
    steps_.push_back({FieldShape::record, null_branch});
    for (std::size_t i = 0; i < record->children.size(); ++i) {
      if (steps_.size() >= most_steps) return unsupported("its entries have too many fields");
      const std::string& field = record->field_names[i];
      const bool is_inner =
          name.empty() ? field == "_FILE"
                       : name == "_FILE" && (field == "_KEY_STATS" || field == "_VALUE_STATS");
      TARN_CHECK(is_inner ? add_record(*record->children[i], field)
                          : add_field(*record->children[i], name, field));
    }
    steps_[first].inner_steps = static_cast<std::uint32_t>(steps_.size() - first - 1);
    return {};
  }

  Status add_field(const AvroType& type, std::string_view record, std::string_view name) {
    if (type.kind == AvroKind::null) return {};
    Step& step = steps_.emplace_back(step_for(type));
    for (std::size_t i = 0; i < std::size(entry_field_names); ++i) {
      const EntryFieldName& known = entry_field_names[i];
      if (known.record != record || known.name != name) continue;
      constexpr std::string_view shapes[] = {"an integer", "text or bytes", "a list of integers",
                                             "a list of names"};
      if (known.shape != step.shape) {
        if (record.ends_with("_STATS")) continue;  // statistics of another form are unknown
        return bad_field(static_cast<EntryField>(i), shapes[static_cast<int>(known.shape)]);
      }
      step.place = static_cast<std::uint8_t>(i);
    }
    return {};
  }

  [[gnu::always_inline]] static bool read_list(AvroCursor& in, const Step& step, RawEntry& out) {
    const std::byte* const start = in.at;
    std::int64_t number = 0;
    Bytes text;
    const bool sound = in.list(step.item_null_branch, [&](bool is_null) {
      return is_null || (step.shape == FieldShape::numbers ? in.number(number) : in.bytes(text));
    });
    out.bytes_[step.place] = {start, in.at};
    out.numbers_[step.place] = std::int64_t{step.item_null_branch};
    return sound;
  }

  std::shared_ptr<const AvroSchema> schema_;
  std::vector<Step> steps_;
};

}  // namespace tarn::inline v1::detail
