#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <tarn/merge/detail/key_window.hpp>
#include <tarn/merge/detail/run_cursor.hpp>

namespace tarn::inline v1::detail {

/// Merges the runs of one section, a window of keys at a time. A window has every record of its
/// keys, and its records of one run lie in one batch.
class SectionMerge {
 public:
  /// The arguments must outlive it.
  SectionMerge(const MergeSection& section, const MergeRules& rules, KeyReader& reader,
               const Context& context)
      : rules_(rules), reader_(reader), window_(context.memory), slices_(section.runs.size()) {
    cursors_.reserve(section.runs.size());
    for (const auto& run : section.runs) cursors_.emplace_back(run, section.tests, rules, context);
  }

  /// Moves to the next window. False at the end.
  Result<bool> advance() {
    // The window ends at the lowest of the last keys that the runs offer, since every run has all
    // of its records up to there.
    std::optional<MergeKey> bound;
    for (std::size_t run = 0; run < cursors_.size(); ++run) {
      RunCursor& cursor = cursors_[run];
      TARN_TRY(const bool has_keys, cursor.refill(reader_));
      const std::size_t end = std::min(cursor.size(), cursor.next() + keys_from_each_run);
      slices_[run] = {&cursor.keys(), cursor.next(), end};
      if (has_keys && (!bound || cursor.keys()[end - 1] < *bound)) bound = cursor.keys()[end - 1];
    }
    if (!bound) return false;
    for (std::size_t run = 0; run < cursors_.size(); ++run) {
      KeyWindow::Slice& slice = slices_[run];
      if (slice.first != slice.end)
        slice.end = slice.keys->upper_bound(slice.first, slice.end, *bound);
      cursors_[run].take_until(slice.end);
    }
    window_.merge(slices_);
    return true;
  }

  const KeyWindow& window() const { return window_; }
  std::size_t key_count() const { return window_.key_count(); }
  /// The records of one key of the window, in no order.
  std::span<WindowEntry> key(std::size_t i) { return window_.key(i); }

  const RunCursor& cursor(std::size_t run) const { return cursors_[run]; }
  RecordKind kind(const WindowEntry& entry) const { return cursors_[entry.run].kind(entry.index); }

  /// Puts those of a key's records that its merge engine sees first, oldest first, and returns
  /// them.
  std::span<WindowEntry> in_merge_order(std::span<WindowEntry> records) const {
    if (rules_.compacts_by_lookup) records = without_absorbed(records);
    std::sort(records.begin(), records.end(),
              [&](const WindowEntry& a, const WindowEntry& b) { return is_older(a, b); });
    return records;
  }

  /// The record that is the key's row under `deduplicate` or `first-row`. Null if it has no row.
  Result<const WindowEntry*> survivor(std::span<WindowEntry> records) const {
    const bool keeps_first = rules_.engine == MergeEngine::first_row;
    if (rules_.compacts_by_lookup) records = without_absorbed(records);
    const WindowEntry* best = nullptr;
    for (const WindowEntry& entry : records) {
      if (is_retraction(kind(entry))) {
        if (rules_.ignores_deletes) continue;
        if (keeps_first && records.size() > 1) return unexpected_retraction(rules_.engine);
      }
      if (!best || is_older(entry, *best) == keeps_first) best = &entry;
    }
    return best && !is_retraction(kind(*best)) ? best : nullptr;
  }

 private:
  /// It keeps a window in the processor's cache, however large the host's batches are.
  static constexpr std::size_t keys_from_each_run = 1024;

  /// A compaction by lookup folds what the higher levels hold of a key into the record that it
  /// writes. So of the compacted records, only that of the lowest level counts.
  std::span<WindowEntry> without_absorbed(std::span<WindowEntry> records) const {
    const auto level_of = [&](const WindowEntry& entry) {
      return cursors_[entry.run].file().level;
    };
    std::int32_t lowest = INT32_MAX;
    for (const WindowEntry& entry : records) {
      if (level_of(entry) > 0) lowest = std::min(lowest, level_of(entry));
    }
    const auto counts = [&](const WindowEntry& entry) { return level_of(entry) <= lowest; };
    return {records.begin(), std::partition(records.begin(), records.end(), counts)};
  }

  bool is_older(const WindowEntry& a, const WindowEntry& b) const {
    const RunCursor& of_a = cursors_[a.run];
    const RunCursor& of_b = cursors_[b.run];
    for (std::size_t field = 0; field < rules_.sequence_fields.size(); ++field) {
      const auto x = of_a.sequence_field(field, a.index);
      const auto y = of_b.sequence_field(field, b.index);
      if (x == y) continue;
      if (!x || !y) return !x;  // NULL is the oldest in either direction
      return (*x < *y) == rules_.sequence_ascends;
    }
    const std::int64_t x = of_a.sequence_number(a.index);
    const std::int64_t y = of_b.sequence_number(b.index);
    if (x != y) return x < y;
    if (is_retraction(kind(a)) != is_retraction(kind(b))) return is_retraction(kind(a));
    // Paimon leaves such a tie to chance. Here the file that is listed later wins.
    return of_a.file().place < of_b.file().place;
  }

  const MergeRules& rules_;
  KeyReader& reader_;
  std::vector<RunCursor> cursors_;
  KeyWindow window_;
  std::vector<KeyWindow::Slice> slices_;
};

}  // namespace tarn::inline v1::detail
