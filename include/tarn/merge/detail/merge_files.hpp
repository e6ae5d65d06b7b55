#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include <tarn/merge/detail/key_tests.hpp>
#include <tarn/merge/detail/rules.hpp>
#include <tarn/merge/key_reader.hpp>
#include <tarn/scan/detail/scan_schemas.hpp>
#include <tarn/scan/split_plan.hpp>
#include <tarn/split/split.hpp>

// Works out which files of a split must be read for a merge, and which of their columns.

namespace tarn::inline v1::detail {

/// One file's part in a merge. It borrows nothing from the split.
struct MergeFile {
  std::uint32_t place = 0;  ///< In the split.
  std::int32_t level = 0;
  RowSelection rows{};  ///< Not empty.
  /// If the file overlaps another, the key's columns come first. If it has no columns at all, every
  /// row survives.
  KeyRead read{};
  /// Places in `read.columns`. A field that the file lacks is NULL.
  std::vector<std::optional<std::size_t>> sequence_field_columns{};
  std::optional<std::size_t> sequence_column{};
  std::optional<std::size_t> kind_column{};  ///< Absent if the file retracts nothing.
  std::int64_t sequence_number = 0;          ///< Stands in for a `sequence_column` that is absent.
};

struct MergeSection {
  /// A section of one run has one file.
  bool overlaps() const { return runs.size() > 1; }

  void for_each_file(const auto& visit) const {
    for (const auto& run : runs) std::for_each(run.begin(), run.end(), visit);
  }

  std::vector<std::vector<MergeFile>> runs{};
  KeyTests tests{};  ///< Of the keys to merge, if it overlaps.
};

class MergeFiles {
 public:
  /// The sections of the files of which `plan` selects some rows. `schemas` has theirs.
  static Result<std::vector<MergeSection>> sections(const Split& split, const SplitPlan& plan,
                                                    const MergeRules& rules,
                                                    const ScanSchemas& schemas) {
    MergeFiles files(split, plan, rules, schemas);
    TARN_CHECK(files.list());
    std::vector<MergeSection> out;
    for (const Section& section : sections_of(files.spans_)) {
      files.mark_interleaved(section);
      MergeSection& merged = out.emplace_back();
      for (const SortedRun& run : section) {
        auto& described = merged.runs.emplace_back();
        for (const std::size_t i : run) {
          TARN_TRY(described.emplace_back(), files.describe(i, section.size() > 1));
        }
      }
    }
    return out;
  }

 private:
  MergeFiles(const Split& split, const SplitPlan& plan, const MergeRules& rules,
             const ScanSchemas& schemas)
      : split_(split), plan_(plan), rules_(rules), schemas_(schemas) {}

  const DataFileMeta& meta(std::size_t i) const { return split_.data_files[places_[i]]; }

  Status list() {
    if (split_.bucket < 0) {
      return unsupported("the files of ", quote(split_.bucket_path), " have not been given a ",
                         "bucket yet, so they are not sorted by key");
    }
    for (std::uint32_t place = 0; place < plan_.files.size(); ++place) {
      if (!plan_.files[place].rows.empty()) places_.push_back(place);
    }
    spans_.resize(places_.size());
    is_interleaved_.resize(places_.size());
    if (places_.size() < 2) return {};
    if (!rules_.is_sorted_by_key) {
      return unsupported("option 'pk-clustering-override' is on, so the files of ",
                         quote(split_.bucket_path),
                         " are not sorted by key, yet they need merging");
    }
    for (std::size_t i = 0; i < places_.size(); ++i) {
      TARN_TRY(const StoredSchema* stored, schemas_.of(meta(i)));
      TARN_TRY(spans_[i], key_span_of(meta(i), stored->key(), rules_.key));
    }
    return {};
  }

  bool has_one_sequence_number(const DataFileMeta& file) const {
    return rules_.orders_by_snapshot && file.file_source == FileSourceKind::append;
  }

  std::pair<std::int64_t, std::int64_t> sequence_range(const DataFileMeta& file) const {
    const std::int64_t min = file.min_sequence_number;
    if (has_one_sequence_number(file)) return {min, min};
    if (!rules_.trusts_metadata || min > file.max_sequence_number) return {INT64_MIN, INT64_MAX};
    return {min, file.max_sequence_number};
  }

  /// Marks each file whose keys and whose sequence numbers both overlap those of another. Any other
  /// file is wholly older or wholly newer than each file that it shares keys with, as a writer's
  /// flushes are, so its sequence numbers need not be read.
  void mark_interleaved(const Section& section) {
    for (std::size_t run = 0; run < section.size(); ++run) {
      for (std::size_t other = 0; other < run; ++other) {
        auto a = section[run].begin();
        auto b = section[other].begin();
        while (a != section[run].end() && b != section[other].end()) {
          if (interleave(*a, *b)) is_interleaved_[*a] = is_interleaved_[*b] = true;
          ++(spans_[*a].last < spans_[*b].last ? a : b);
        }
      }
    }
  }

  bool interleave(std::size_t a, std::size_t b) const {
    const auto [min_a, max_a] = sequence_range(meta(a));
    const auto [min_b, max_b] = sequence_range(meta(b));
    return min_a <= max_b && min_b <= max_a && !(spans_[a].last < spans_[b].first) &&
           !(spans_[b].last < spans_[a].first);
  }

  static RowRange extent_of(const RowSelection& rows) {
    if (rows.is_all()) return {0, rows.row_count() - 1};
    const RowSet selected = rows.to_row_set();
    return {selected.min(), selected.max()};
  }

  static std::size_t add_system_column(KeyRead& read, const char* name, const DataType& type,
                                       std::int32_t id) {
    const Field field{name, type.with_nullable(false), id};
    read.columns.push_back({field, field});
    return read.columns.size() - 1;
  }

  Result<MergeFile> describe(std::size_t i, bool overlaps) const {
    const DataFileMeta& file = meta(i);
    const FilePlan& planned = plan_.files[places_[i]];
    MergeFile out{places_[i], file.level, planned.rows,
                  KeyRead{planned.path, file.file_size, file.row_count, extent_of(planned.rows)}};
    out.sequence_number = file.min_sequence_number;
    if (overlaps) TARN_CHECK(add_ordering_columns(file, out).within(quote(planned.path)));
    if (is_interleaved_[i] && !has_one_sequence_number(file)) {
      out.sequence_column =
          add_system_column(out.read, "_SEQUENCE_NUMBER", types::bigint(), INT32_MAX - 1);
    }
    // Paimon itself goes by the count where it does not merge.
    if (file.delete_row_count != 0U || (overlaps && !rules_.trusts_metadata)) {
      out.kind_column = add_system_column(out.read, "_VALUE_KIND", types::tinyint(), INT32_MAX - 2);
    }
    return out;
  }

  /// The key is taken from the table's own columns, since thin files lack the `_KEY_` copies.
  Status add_ordering_columns(const DataFileMeta& file, MergeFile& out) const {
    if (rules_.orders_by_snapshot && !file.file_source) {
      return unsupported("option 'sequence.snapshot-ordering' is on, but the file is too old to ",
                         "say whether a compaction wrote it");
    }
    TARN_TRY(const StoredSchema* stored, schemas_.of(file));
    std::vector<ValueRecipe>& columns = out.read.columns;
    for (const Field& field : rules_.key) {
      TARN_TRY(ValueRecipe recipe, value_recipe(*stored->find(field.id), field));
      columns.push_back(std::move(recipe));
    }
    for (const Field& field : rules_.sequence_fields) {
      std::optional<std::size_t>& place = out.sequence_field_columns.emplace_back();
      const Field* written = stored->find(field.id);
      if (!written) continue;
      const auto is_same = [&](const ValueRecipe& column) { return column.field.id == field.id; };
      place = std::find_if(columns.begin(), columns.end(), is_same) - columns.begin();
      if (place != columns.size()) continue;
      TARN_TRY(ValueRecipe recipe, value_recipe(*written, field));
      columns.push_back(std::move(recipe));
    }
    return {};
  }

  const Split& split_;
  const SplitPlan& plan_;
  const MergeRules& rules_;
  const ScanSchemas& schemas_;
  // One of each for every file that has rows.
  std::vector<std::uint32_t> places_;
  std::vector<KeySpan> spans_;
  std::vector<bool> is_interleaved_;
};

}  // namespace tarn::inline v1::detail
