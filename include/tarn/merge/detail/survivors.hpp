#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <tarn/merge/detail/section_merge.hpp>

namespace tarn::inline v1::detail {

/// The positions of the rows that survive, for each file of a section, by its place in the split.
using Survivors = std::map<std::uint32_t, RowSet>;

/// In a file that overlaps no other, those are all but the retractions.
inline Result<RowSet> unretracted_rows(const MergeFile& file, KeyReader& reader,
                                       const Context& context) {
  MergeInput stream;
  TARN_CHECK(stream.open(file.read, reader));
  PodVector<RecordKind> kinds(context.memory);
  RowSetBuilder retracted(context);
  while (true) {
    TARN_TRY(const bool has_batch, stream.advance(context));
    if (!has_batch) return file.rows.to_row_set() - std::move(retracted).finish();
    TARN_CHECK(decode_kinds(stream.columns()[0], kinds));
    for (std::size_t row = 0; row < kinds.size(); ++row) {
      if (is_retraction(kinds[row])) retracted.add(stream.first_position() + row);
    }
  }
}

/// Merges a section of several runs under `deduplicate` or `first-row`.
class SurvivorSearch {
 public:
  SurvivorSearch(const MergeSection& section, const MergeRules& rules, KeyReader& reader,
                 const Context& context)
      : merge_(section, rules, reader, context),
        goes_by_sequence_number_(goes_by_sequence_number(section, rules)),
        keeps_first_(rules.engine == MergeEngine::first_row),
        sequences_(section.runs.size()),
        chosen_(context.memory) {
    section.for_each_file([&](const MergeFile& file) { found_.try_emplace(file.place, context); });
    for (std::size_t run = 0; run < section.runs.size(); ++run) kept_.emplace_back(context.memory);
  }

  Result<Survivors> run() && {
    while (true) {
      TARN_TRY(const bool has_window, merge_.advance());
      if (!has_window) break;
      TARN_CHECK(take_window());
    }
    Survivors survivors;
    for (auto& [place, rows] : found_) survivors[place] = std::move(rows).finish();
    return survivors;
  }

 private:
  /// Whether a key's survivor is simply its record with the highest sequence number, or the lowest.
  static bool goes_by_sequence_number(const MergeSection& section, const MergeRules& rules) {
    bool retracts = false;
    std::set<std::int32_t> compacted_levels;
    section.for_each_file([&](const MergeFile& file) {
      retracts |= file.kind_column.has_value();
      if (file.level > 0) compacted_levels.insert(file.level);
    });
    const bool treats_retractions_apart =
        rules.ignores_deletes || rules.engine == MergeEngine::first_row;
    return rules.sequence_fields.empty() && !(retracts && treats_retractions_apart) &&
           !(rules.compacts_by_lookup && compacted_levels.size() > 1);
  }

  /// The common case. How many records a key has, and which is newest, cannot be predicted, so this
  /// uses masks where `choose_by_rules` branches. It gives up if two records of a key tie.
  bool choose_by_sequence_number() {
    const std::span<const WindowEntry> entries = merge_.window().entries();
    const bool* const starts_key = merge_.window().starts_key().data();
    for (std::size_t run = 0; run < sequences_.size(); ++run) {
      sequences_[run] = merge_.cursor(run).sequence_numbers().data();
    }
    chosen_.resize(merge_.key_count());
    std::size_t* const chosen = chosen_.data();
    const std::int64_t* const* const sequences = sequences_.data();
    const std::int64_t direction = keeps_first_ ? -1 : 0;
    std::int64_t best_rank = 0;
    std::size_t best = 0;
    std::size_t ties = 0;
    for (std::size_t i = 0, keys = 0; i < entries.size(); ++i) {
      const std::int64_t rank = sequences[entries[i].run][entries[i].index] ^ direction;
      const auto starts = static_cast<std::size_t>(starts_key[i]);
      const std::size_t wins = 0 - (starts | static_cast<std::size_t>(rank > best_rank));
      ties |= ~starts & static_cast<std::size_t>(rank == best_rank);
      best_rank ^= (best_rank ^ rank) & static_cast<std::int64_t>(wins);
      best ^= (best ^ i) & wins;
      keys += starts;
      chosen[keys - 1] = best;
    }
    if (ties != 0) return false;
    for (const std::size_t i : chosen_) {
      if (!is_retraction(merge_.kind(entries[i]))) keep(entries[i]);
    }
    return true;
  }

  Status choose_by_rules() {
    for (std::size_t i = 0; i < merge_.key_count(); ++i) {
      TARN_TRY(const WindowEntry* survivor, merge_.survivor(merge_.key(i)));
      if (survivor) keep(*survivor);
    }
    return {};
  }

  void keep(const WindowEntry& entry) {
    kept_[entry.run].push_back(merge_.cursor(entry.run).position(entry.index));
  }

  Status take_window() {
    if (!goes_by_sequence_number_ || !choose_by_sequence_number()) TARN_CHECK(choose_by_rules());
    for (std::size_t run = 0; run < kept_.size(); ++run) {
      if (kept_[run].empty()) continue;
      found_.find(merge_.cursor(run).file().place)->second.add_many(kept_[run]);
      kept_[run].clear();
    }
    return {};
  }

  SectionMerge merge_;
  bool goes_by_sequence_number_;
  bool keeps_first_;
  std::vector<const std::int64_t*> sequences_;  // of each run's batch
  PodVector<std::size_t> chosen_;               // the entry of each key of the window
  std::map<std::uint32_t, RowSetBuilder> found_;
  std::vector<PodVector<std::uint64_t>> kept_;  // of each run, in the window
};

inline Result<Survivors> find_survivors(const MergeSection& section, const MergeRules& rules,
                                        KeyReader& reader, const Context& context) {
  if (section.overlaps()) return SurvivorSearch(section, rules, reader, context).run();
  const MergeFile& file = section.runs[0][0];
  Survivors survivors;
  TARN_TRY(survivors[file.place],
           unretracted_rows(file, reader, context).within(quote(file.read.path)));
  return survivors;
}

}  // namespace tarn::inline v1::detail
