#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/core/text.hpp>
#include <tarn/meta/data_file.hpp>

// `DataFileMeta` as a binary row, with its fields in the order of the struct. Each version of the
// format has a prefix of them. Keys and bounds are byte fields that hold a serialized row.

namespace tarn::inline v1 {
namespace detail {

namespace file_field {
enum Number : unsigned {
  file_name,
  file_size,
  row_count,
  min_key,
  max_key,
  key_stats,
  value_stats,
  min_sequence_number,
  max_sequence_number,
  schema_id,
  level,
  extra_files,
  // From here on they may be null.
  creation_time,
  delete_row_count,
  embedded_index,
  file_source,
  value_stats_cols,
  external_path,
  first_row_id,
  write_cols,
  write_cols_sequences,
  count
};
}  // namespace file_field

inline constexpr const char* data_file_field_names[file_field::count] = {"_FILE_NAME",
                                                                         "_FILE_SIZE",
                                                                         "_ROW_COUNT",
                                                                         "_MIN_KEY",
                                                                         "_MAX_KEY",
                                                                         "_KEY_STATS",
                                                                         "_VALUE_STATS",
                                                                         "_MIN_SEQUENCE_NUMBER",
                                                                         "_MAX_SEQUENCE_NUMBER",
                                                                         "_SCHEMA_ID",
                                                                         "_LEVEL",
                                                                         "_EXTRA_FILES",
                                                                         "_CREATION_TIME",
                                                                         "_DELETE_ROW_COUNT",
                                                                         "_EMBEDDED_FILE_INDEX",
                                                                         "_FILE_SOURCE",
                                                                         "_VALUE_STATS_COLS",
                                                                         "_EXTERNAL_PATH",
                                                                         "_FIRST_ROW_ID",
                                                                         "_WRITE_COLS",
                                                                         "_WRITE_COLS_SEQUENCES"};

/// As `is_utf8`, and quick on ASCII, which nearly every name is.
inline bool is_utf8_name(std::string_view text) {
  if (text.size() < 8) return is_utf8(text);
  const std::byte* const last = as_bytes(text).last(8).data();
  auto seen = load_le<std::uint64_t>(last);
  for (const std::byte* at = as_bytes(text).data(); at < last; at += 8) {
    seen |= load_le<std::uint64_t>(at);
  }
  return (seen & 0x8080808080808080) == 0 || is_utf8(text);
}

// Each check gives null, or what is wrong. They make no `Error`, so that they inline to a few
// comparisons.

/// What a slot of a row with up to 56 fields points to, if that lies inside the row.
[[gnu::always_inline]] inline std::optional<Bytes> field_bytes(Bytes row, std::size_t i) {
  return slot_bytes(row, row.data() + 8 + 8 * i);
}

inline constexpr const char* outside_fault = "a value lies outside its row or array";
inline constexpr const char* null_fault = "a required value is null";

inline const char* check_text(std::optional<Bytes> bytes) {
  if (!bytes) return outside_fault;
  return is_utf8_name(as_text(*bytes)) ? nullptr : "a name is not UTF-8";
}

inline const char* check_file_name(std::optional<Bytes> bytes) {
  if (const char* fault = check_text(bytes)) return fault;
  return is_bare_name(as_text(*bytes)) ? nullptr : "a name is not a bare file name";
}

[[gnu::always_inline]] inline bool is_serialized_row(Bytes bytes) {
  return bytes.size() >= 4 && row_fits(load_be<std::uint32_t>(bytes.data()), bytes.size() - 4);
}

[[gnu::always_inline]] inline const char* check_serialized_row(std::optional<Bytes> bytes) {
  if (!bytes) return outside_fault;
  return is_serialized_row(*bytes) ? nullptr : "a binary row is too short for its fields";
}

/// Of numbers or strings, whose slots have 8 bytes.
[[gnu::always_inline]] inline const char* check_array(std::optional<Bytes> bytes) {
  if (!bytes) return outside_fault;
  const bool whole =
      bytes->size() >= 4 && array_fits(load_le<std::uint32_t>(bytes->data()), 8, bytes->size());
  return whole ? nullptr : "a binary array is too short for its elements";
}

/// Null for an array of numbers.
using TextCheck = const char* (*)(std::optional<Bytes>);

[[gnu::noinline]] inline const char* check_elements(Bytes bytes, TextCheck check_name) {
  const BinaryArray array = *BinaryArray::of({bytes}, types::bigint());
  const std::byte* slots = bytes.data() + array_header_size(array.size());
  std::size_t total = 0;
  for (std::size_t i = 0; i < array.size(); ++i) {
    if (array.is_null(i)) return null_fault;
    if (!check_name) continue;
    const auto name = slot_bytes(bytes, slots + 8 * i);
    // Slots that all point at one long string would cost time and memory quadratic in the input.
    total += name ? name->size() : 0;
    if (total > bytes.size()) return "the strings of an array overlap";
    if (const char* fault = check_name(name)) return fault;
  }
  return nullptr;
}

[[gnu::always_inline]] inline const char* check_list(std::optional<Bytes> bytes,
                                                     TextCheck check_name) {
  if (const char* fault = check_array(bytes)) return fault;
  return load_le<std::uint32_t>(bytes->data()) == 0 ? nullptr : check_elements(*bytes, check_name);
}

/// Minimums, maximums, and null counts that may be null as a whole. A planner copies the rows of
/// bounds from a manifest unread, so a sound split may have ones that do not decode.
[[gnu::always_inline]] inline const char* check_stats(std::optional<Bytes> row) {
  if (!row) return outside_fault;
  if (!row_fits(3, row->size())) return "the statistics are too short";
  const auto nulls = std::to_integer<unsigned>((*row)[1]);
  if ((nulls & 3) != 0) return null_fault;
  if (!field_bytes(*row, 0) || !field_bytes(*row, 1)) return outside_fault;
  return (nulls & 4) != 0 ? nullptr : check_array(field_bytes(*row, 2));
}

}  // namespace detail

/// A data file's metadata, read in place from a split's bytes, which must outlive it and what it
/// returns. Every field has been checked, so no getter can fail. `DataFileMeta` describes them.
class DataFileView {
 public:
  /// `arity` is the number of fields in this version of the format, from 15 to 21.
  static Result<DataFileView> of(Bytes row, std::size_t arity) {
    TARN_ASSERT(arity > detail::file_field::embedded_index && arity <= detail::file_field::count);
    if (!detail::row_fits(arity, row.size())) [[unlikely]] {
      return detail::corrupt("a row of ", row.size(), " bytes cannot hold ", arity, " fields");
    }
    const DataFileView view(row, arity);
    unsigned field = 0;
    if (const char* fault = view.check(field)) [[unlikely]] {
      return detail::corrupt(detail::data_file_field_names[field], ": ", fault);
    }
    return view;
  }

  std::string_view file_name() const { return as_text(bytes(Field::file_name)); }
  std::uint64_t file_size() const { return number<std::uint64_t>(Field::file_size); }
  std::uint64_t row_count() const { return number<std::uint64_t>(Field::row_count); }
  BinaryRow min_key() const { return key(bytes(Field::min_key), {}); }
  BinaryRow max_key() const { return key(bytes(Field::max_key), {}); }
  SimpleStats key_stats() const { return stats(Field::key_stats, {}); }
  SimpleStats value_stats() const { return stats(Field::value_stats, {}); }
  std::int64_t min_sequence_number() const {
    return number<std::int64_t>(Field::min_sequence_number);
  }
  std::int64_t max_sequence_number() const {
    return number<std::int64_t>(Field::max_sequence_number);
  }
  std::int64_t schema_id() const { return number<std::int64_t>(Field::schema_id); }
  std::int32_t level() const { return number<std::int32_t>(Field::level); }
  std::vector<std::string_view> extra_files() const {
    return *list<std::string_view>(Field::extra_files);
  }
  std::optional<std::int64_t> creation_time_millis() const {
    return optional_number<std::int64_t>(Field::creation_time);
  }
  std::optional<std::uint64_t> delete_row_count() const {
    return optional_number<std::uint64_t>(Field::delete_row_count);
  }
  std::optional<Bytes> embedded_index() const {
    if (is_null(Field::embedded_index)) return std::nullopt;
    return bytes(Field::embedded_index);
  }
  std::optional<FileSourceKind> file_source() const {
    if (is_null(Field::file_source)) return std::nullopt;
    return FileSourceKind{number<std::uint8_t>(Field::file_source)};
  }
  std::optional<std::vector<std::string_view>> value_stats_cols() const {
    return list<std::string_view>(Field::value_stats_cols);
  }
  std::optional<std::string_view> external_path() const {
    if (is_null(Field::external_path)) return std::nullopt;
    return as_text(bytes(Field::external_path));
  }
  std::optional<std::uint64_t> first_row_id() const {
    return optional_number<std::uint64_t>(Field::first_row_id);
  }
  std::optional<std::vector<std::string_view>> write_cols() const {
    return list<std::string_view>(Field::write_cols);
  }
  std::optional<std::vector<std::int64_t>> write_cols_sequences() const {
    return list<std::int64_t>(Field::write_cols_sequences);
  }

  /// Every field, as a value. Its keys and bounds stay in the split's bytes, and share `owner`.
  DataFileMeta to_meta(const std::shared_ptr<const void>& owner) const {
    const auto index = embedded_index();
    return {std::string(file_name()),
            file_size(),
            row_count(),
            key(bytes(Field::min_key), owner),
            key(bytes(Field::max_key), owner),
            stats(Field::key_stats, owner),
            stats(Field::value_stats, owner),
            min_sequence_number(),
            max_sequence_number(),
            schema_id(),
            level(),
            *list<std::string>(Field::extra_files),
            creation_time_millis(),
            delete_row_count(),
            index ? std::optional<ByteVector>(std::in_place, index->begin(), index->end())
                  : std::nullopt,
            file_source(),
            list<std::string>(Field::value_stats_cols),
            std::optional<std::string>(external_path()),
            first_row_id(),
            list<std::string>(Field::write_cols),
            write_cols_sequences()};
  }

 private:
  using Field = detail::file_field::Number;

  DataFileView(Bytes row, std::size_t arity)
      : row_(row), nulls_(detail::load_le<std::uint32_t>(row.data() + 1) | UINT32_MAX << arity) {}

  bool is_null(Field i) const { return (nulls_ >> i & 1) != 0; }
  Bytes bytes(Field i) const { return *detail::field_bytes(row_, i); }

  template <class T>
  T number(Field i) const {
    return detail::load_le<T>(row_.data() + 8 + 8 * i);
  }

  template <class T>
  std::optional<T> optional_number(Field i) const {
    return is_null(i) ? std::nullopt : std::optional(number<T>(i));
  }

  /// Every key of an append table is the empty row, which needs no owner.
  static BinaryRow key(Bytes serialized, const std::shared_ptr<const void>& owner) {
    if (as_text(serialized) == std::string_view("\0\0\0\0\0\0\0\0\0\0\0\0", 12)) return {};
    return *BinaryRow::deserialize({serialized, owner});
  }

  template <class T>
  static std::vector<T> elements(Bytes bytes) {
    std::vector<T> out(detail::load_le<std::uint32_t>(bytes.data()));
    const std::byte* slot = bytes.data() + detail::array_header_size(out.size());
    for (std::size_t i = 0; i < out.size(); ++i, slot += 8) {
      if constexpr (std::convertible_to<T, std::string_view>) {
        out[i] = as_text(*detail::slot_bytes(bytes, slot));
      } else if (!detail::test_bit(bytes, detail::array_null_bits_start + i)) {
        out[i] = detail::load_le<std::int64_t>(slot);
      }
    }
    return out;
  }

  template <class T>
  std::optional<std::vector<T>> list(Field i) const {
    if (is_null(i)) return std::nullopt;
    return elements<T>(bytes(i));
  }

  SimpleStats stats(Field i, const std::shared_ptr<const void>& owner) const {
    using Count = std::optional<std::int64_t>;
    const Bytes row = bytes(i);
    const Bytes min = *detail::field_bytes(row, 0);
    const Bytes max = *detail::field_bytes(row, 1);
    if (!detail::is_serialized_row(min) || !detail::is_serialized_row(max)) return {};
    const bool has_counts = !detail::test_bit(row, detail::row_null_bits_start + 2);
    return {key(min, owner), key(max, owner),
            has_counts ? elements<Count>(*detail::field_bytes(row, 2)) : std::vector<Count>()};
  }

  [[gnu::always_inline]] const char* check_field(Field i) const {
    using namespace detail;
    if (is_null(i)) return i < Field::creation_time ? null_fault : nullptr;
    switch (i) {
      case Field::file_name:
        return check_file_name(field_bytes(row_, i));
      case Field::external_path:
        return check_text(field_bytes(row_, i));
      case Field::file_size:
      case Field::row_count:
      case Field::delete_row_count:
      case Field::first_row_id:
        return number<std::int64_t>(i) >= 0 ? nullptr : "the value is negative";
      case Field::min_key:
      case Field::max_key:
        return check_serialized_row(field_bytes(row_, i));
      case Field::key_stats:
      case Field::value_stats:
        return check_stats(field_bytes(row_, i));
      case Field::extra_files:
        return check_list(field_bytes(row_, i), check_file_name);
      case Field::value_stats_cols:
      case Field::write_cols:
        return check_list(field_bytes(row_, i), check_text);
      case Field::write_cols_sequences:
        return check_list(field_bytes(row_, i), nullptr);
      case Field::embedded_index:
        return field_bytes(row_, i) ? nullptr : outside_fault;
      case Field::file_source:
        return number<std::uint8_t>(i) <= 1 ? nullptr : "the value is neither append nor compact";
      default:
        return nullptr;
    }
  }

  /// Null, or what is wrong with `field`. Unrolled, so that the switch above folds away.
  const char* check(unsigned& field) const {
#pragma GCC unroll 21
    for (unsigned i = 0; i < Field::count; ++i) {
      if (const char* fault = check_field(static_cast<Field>(i))) [[unlikely]] {
        field = i;
        return fault;
      }
    }
    return nullptr;
  }

  Bytes row_;
  std::uint32_t nulls_;  // fields that this version lacks count as null
};

}  // namespace tarn::inline v1
