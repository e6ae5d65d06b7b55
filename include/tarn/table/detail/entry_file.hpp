#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/core/detail/sha256.hpp>
#include <tarn/core/text.hpp>
#include <tarn/meta/data_file.hpp>
#include <tarn/table/detail/entry_format.hpp>

// From a manifest's record to a `DataFileMeta`, in two steps. The first reuses a file's memory and
// borrows its rows, which is enough to test it. Only a file that is kept takes the second.

namespace tarn::inline v1::detail {

/// Reads checked values, and keeps the first fault for the caller to look at once.
class EntryValues {
 public:
  explicit EntryValues(const RawEntry& entry) : entry_(entry) {}

  Status status() const { return expected_ ? Status(bad_field(field_, expected_)) : Status(); }

  bool expect(bool condition, EntryField field, const char* expected) {
    if (!condition && !expected_) [[unlikely]] {
      field_ = field;
      expected_ = expected;
    }
    return condition;
  }

  std::int32_t int32(EntryField field) {
    expect(std::in_range<std::int32_t>(entry_.number(field)), field, "an integer in range");
    return static_cast<std::int32_t>(entry_.number(field));
  }

  std::optional<std::uint64_t> natural(EntryField field) {
    if (!entry_.has(field)) return std::nullopt;
    expect(entry_.number(field) >= 0, field, "a number from 0 up");
    return static_cast<std::uint64_t>(entry_.number(field));
  }

  /// It borrows the record's bytes. No bytes are the empty row.
  bool try_row(EntryField field, BinaryRow& out) const {
    if (!entry_.has(field) || is_empty_row(entry_.bytes(field))) {
      if (out.bytes().data() != empty_row_bytes) out = {};
      return true;
    }
    auto parsed = BinaryRow::deserialize({entry_.bytes(field)});
    if (!parsed) return false;
    out = *std::move(parsed);
    return true;
  }
  void row(EntryField field, BinaryRow& out) { expect(try_row(field, out), field, "a binary row"); }

  /// Statistics that do not decode are given as having no columns.
  void stats(EntryField min, EntryField max, EntryField nulls, SimpleStats& out) const {
    if (!try_row(min, out.min_values) || !try_row(max, out.max_values)) {
      out = {};
      return;
    }
    out.null_counts.clear();
    out.null_counts.reserve(out.min_values.size());
    entry_.for_each_item<std::int64_t>(nulls, [&](const std::int64_t* count) {
      auto& added = out.null_counts.emplace_back();
      if (count) added = *count;
    });
  }

  void names(EntryField field, std::vector<std::string>& out) {
    out.clear();
    entry_.for_each_item<Bytes>(field, [&](const Bytes* name) {
      if (expect(name != nullptr, field, "a list of names")) out.emplace_back(as_text(*name));
    });
  }

  /// The value to fill, or null if the field is absent.
  template <class T>
  T* optional(EntryField field, std::optional<T>& out) {
    if (!entry_.has(field)) out.reset();
    if (entry_.has(field) && !out) out.emplace();
    return out ? &*out : nullptr;
  }

 private:
  /// No bytes, or an arity of 0 and a header of zeros.
  static bool is_empty_row(Bytes stored) {
    return stored.empty() || (stored.size() == 12 && load_le<std::uint32_t>(stored.data()) == 0 &&
                              load_le<std::uint64_t>(stored.data() + 4) == 0);
  }

  const RawEntry& entry_;
  EntryField field_ = EntryField::ignored;
  const char* expected_ = nullptr;
};

/// Overwrites all of `file`, whose rows are then views of the record.
inline Status view_data_file(const RawEntry& entry, DataFileMeta& file) {
  using F = EntryField;
  EntryValues in(entry);
  file.file_name = entry.text(F::file_name);
  in.expect(is_bare_name(file.file_name), F::file_name, "a bare file name");
  file.file_size = *in.natural(F::file_size);
  file.row_count = *in.natural(F::row_count);
  in.row(F::min_key, file.min_key);
  in.row(F::max_key, file.max_key);
  in.stats(F::key_min, F::key_max, F::key_nulls, file.key_stats);
  in.stats(F::value_min, F::value_max, F::value_nulls, file.value_stats);
  file.min_sequence_number = entry.number(F::min_sequence);
  file.max_sequence_number = entry.number(F::max_sequence);
  file.schema_id = entry.number(F::schema_id);
  file.level = in.int32(F::level);
  in.names(F::extra_files, file.extra_files);
  for (const std::string& name : file.extra_files) {
    in.expect(is_bare_name(name), F::extra_files, "a bare file name");
  }
  if (auto* time = in.optional(F::creation_time, file.creation_time_millis)) {
    *time = entry.number(F::creation_time);
  }
  file.delete_row_count = in.natural(F::delete_row_count);
  if (auto* index = in.optional(F::embedded_index, file.embedded_index)) {
    index->assign(entry.bytes(F::embedded_index).begin(), entry.bytes(F::embedded_index).end());
  }
  file.file_source.reset();
  if (const auto source = in.natural(F::file_source); source && *source <= 1) {
    file.file_source = static_cast<FileSourceKind>(*source);
  }
  if (auto* names = in.optional(F::stats_columns, file.value_stats_cols)) {
    in.names(F::stats_columns, *names);
  }
  if (auto* path = in.optional(F::external_path, file.external_path)) {
    *path = entry.text(F::external_path);
  }
  file.first_row_id = in.natural(F::first_row_id);
  if (auto* names = in.optional(F::write_columns, file.write_cols))
    in.names(F::write_columns, *names);
  if (auto* sequences = in.optional(F::write_sequences, file.write_cols_sequences)) {
    sequences->clear();
    entry.for_each_item<std::int64_t>(F::write_sequences, [&](const std::int64_t* sequence) {
      if (in.expect(sequence != nullptr, F::write_sequences, "a list of integers")) {
        sequences->push_back(*sequence);
      }
    });
  }
  return in.status();
}

/// Gives files copies of the rows that they borrow. Neighbours share an allocation, which grows
/// from one file's worth, so that a few files hold little more than their own bytes.
class RowCopier {
 public:
  void own_rows(DataFileMeta& file) {
    for (BinaryRow* row :
         {&file.min_key, &file.max_key, &file.key_stats.min_values, &file.key_stats.max_values,
          &file.value_stats.min_values, &file.value_stats.max_values}) {
      const Bytes borrowed = row->bytes();
      if (borrowed.data() == empty_row_bytes) continue;
      if (borrowed.size() > room_.size()) grow(borrowed.size());
      copy_bytes(room_.data(), borrowed);
      *row = *BinaryRow::of({room_.first(borrowed.size()), chunk_}, row->size());
      room_ = room_.subspan(borrowed.size());
    }
  }

 private:
  static constexpr std::size_t largest_chunk = 4096;

  void grow(std::size_t needed) {
    chunk_size_ = std::min(2 * chunk_size_, largest_chunk);
    const std::size_t size = needed > chunk_size_ / 4 ? needed : chunk_size_;
    NewBuffer chunk = allocate_buffer(size, std::pmr::new_delete_resource());
    chunk_ = std::move(chunk.buffer.owner);
    room_ = chunk.bytes;
  }

  std::shared_ptr<const void> chunk_;
  std::span<std::byte> room_;
  std::size_t chunk_size_ = 256;
};

/// About the memory that a file's metadata takes.
inline std::uint64_t size_in_memory(const DataFileMeta& file) {
  std::uint64_t size = sizeof file + file.file_name.size() + file.min_key.bytes().size() +
                       file.max_key.bytes().size();
  for (const SimpleStats* stats : {&file.key_stats, &file.value_stats}) {
    size += stats->min_values.bytes().size() + stats->max_values.bytes().size() +
            16 * stats->null_counts.size();
  }
  const auto add_names = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) size += sizeof(std::string) + name.size();
  };
  add_names(file.extra_files);
  if (file.value_stats_cols) add_names(*file.value_stats_cols);
  if (file.write_cols) add_names(*file.write_cols);
  if (file.embedded_index) size += file.embedded_index->size();
  if (file.external_path) size += file.external_path->size();
  if (file.write_cols_sequences) size += 8 * file.write_cols_sequences->size();
  return size;
}

/// What a deletion must share with an addition to cancel it. Adding an index to a file, or moving
/// it up a level, deletes and adds one name.
inline std::string identity_of(const DataFileMeta& file) {
  std::string key;
  const auto add_number = [&](std::uint64_t number) {
    std::byte bytes[max_varint_size];
    key += as_text({bytes, store_varint(bytes, number)});
  };
  const auto add = [&](std::string_view part) {
    add_number(part.size());
    key += part;
  };
  key.reserve(file.file_name.size() + 8);
  add_number(static_cast<std::uint32_t>(file.level));
  add(file.file_name);
  // A digest, so that remembering many files costs little however large their indexes are.
  add(file.embedded_index ? as_text(sha256(*file.embedded_index)) : "");
  add(file.external_path ? std::string_view(*file.external_path) : "");
  for (const std::string& name : file.extra_files) add(name);
  return key;
}

}  // namespace tarn::inline v1::detail
