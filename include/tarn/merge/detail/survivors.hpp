#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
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
      : merge_(section, rules, reader, context) {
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
  Status take_window() {
    for (std::size_t i = 0; i < merge_.key_count(); ++i) {
      TARN_TRY(const WindowEntry* survivor, merge_.survivor(merge_.key(i)));
      if (!survivor) continue;
      kept_[survivor->run].push_back(merge_.cursor(survivor->run).position(survivor->index));
    }
    for (std::size_t run = 0; run < kept_.size(); ++run) {
      if (kept_[run].empty()) continue;
      found_.find(merge_.cursor(run).file().place)->second.add_many(kept_[run]);
      kept_[run].clear();
    }
    return {};
  }

  SectionMerge merge_;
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
