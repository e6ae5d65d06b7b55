#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <tarn/io/block_cache.hpp>
#include <tarn/merge/detail/survivors.hpp>
#include <tarn/scan/detail/scan_filter.hpp>

// A section's survivors follow from the rules, its files and their deletion vectors, none of which
// ever changes. They are kept under all of those, so they serve any snapshot that has the section.
//
// A query that tests the key sees only some of a section's files. To serve it too, each file of a
// whole section leaves a hint under the snapshot's id. Ids can be reused, so a hint is followed
// only if the query lacks no file of that section which could hold a key that it wants.

namespace tarn::inline v1::detail {

/// The survivors of each file of a section, by its place in the split.
using SectionRows = std::map<std::uint32_t, RowSelection>;

class SurvivorCache {
 public:
  /// The arguments must outlive it. `context` has a cache.
  SurvivorCache(const Split& split, const MergeRules& rules, const ScanFilter& filter,
                const Context& context)
      : split_(split),
        rules_(rules),
        filter_(filter),
        context_(context),
        prefix_("survivors " + rules.fingerprint()) {
    for (std::size_t place = 0; place < split.data_files.size(); ++place) {
      identities_.push_back(identity_of(place));
    }
    in_split_.insert(identities_.begin(), identities_.end());
  }

  /// They may include rows that the plan does not select.
  std::optional<SectionRows> find(const MergeSection& section) const {
    auto kept = Caching::find_object<Kept>(name_of(section), context_);
    if (!kept) {
      const auto hint =
          Caching::find_object<CachedFile>(hint_of(section.runs[0][0].place), context_);
      if (hint) kept = Caching::find_object<Kept>(*hint, context_);
    }
    if (!kept || !std::all_of(kept->begin(), kept->end(), [&](const auto& file) {
          return in_split_.contains(file.first) || is_refuted(file.second);
        })) {
      return std::nullopt;
    }
    SectionRows rows;
    bool has_all = true;
    section.for_each_file([&](const MergeFile& file) {
      const auto found = kept->find(identities_[file.place]);
      has_all &= found != kept->end();
      if (has_all) rows[file.place] = found->second.survivors;
    });
    return has_all ? std::optional(std::move(rows)) : std::nullopt;
  }

  /// Whether the merge saw every live row of the section's files, so that its result may be kept.
  bool is_whole(const MergeSection& section) const {
    bool whole = true;
    section.for_each_file([&](const MergeFile& file) {
      const DeletionFile* vector = deletions_of(file.place);
      const auto deleted = vector ? vector->cardinality : 0;
      whole &= deleted == file.rows.row_count() - file.rows.count();
    });
    return whole;
  }

  SectionRows keep(const MergeSection& section, Survivors survivors) const {
    const Context lasting{.memory = context_.cache->memory(), .kernels = context_.kernels};
    const auto kept = std::make_shared<Kept>();
    SectionRows rows;
    std::uint64_t size = 0;
    for (auto& [place, found] : survivors) {
      const DataFileMeta& file = split_.data_files[place];
      // A selection holds its rows twice, and the bounds are at most the statistics.
      size += 2 * found.size_in_bytes() + identities_[place].size() + size_of_file +
              file.key_stats.min_values.bytes().size() + file.key_stats.max_values.bytes().size();
      rows[place] = RowSelection::of(file.row_count, std::move(found), Polarity::selected, lasting);
      kept->try_emplace(identities_[place], KeptFile{rows[place], key_bounds_of(file)});
    }
    const CachedFile name = name_of(section);
    Caching::keep_object(*context_.cache, name, kept, size);
    if (tests_key()) return rows;  // the section may lack files, and a hint is never replaced
    const auto hint = std::make_shared<const CachedFile>(name);
    for (const auto& file : rows) {
      Caching::keep_object(*context_.cache, hint_of(file.first), hint, sizeof(CachedFile));
    }
    return rows;
  }

 private:
  static constexpr std::uint64_t size_of_file = 512;

  struct KeptBounds {
    std::optional<std::uint64_t> null_count;
    std::optional<Key> min;
    std::optional<Key> max;
  };
  struct KeptFile {
    RowSelection survivors;
    std::vector<KeptBounds> key;  ///< Of each column.
  };
  using Kept = std::map<std::string, KeptFile>;  ///< By identity.

  const DeletionFile* deletions_of(std::size_t place) const {
    const auto& all = split_.deletion_files;
    return all && place < all->size() && (*all)[place] ? &*(*all)[place] : nullptr;
  }

  /// A file that moves to another level keeps its name.
  std::string identity_of(std::size_t place) const {
    const DataFileMeta& file = split_.data_files[place];
    const std::string path = file.path(split_.bucket_path);
    std::string text = concat(path.size(), ":", path, " ", file.level, " ", file.row_count, " ",
                              file.min_sequence_number, " ");
    if (const DeletionFile* vector = deletions_of(place)) {
      text += concat(vector->path.size(), ":", vector->path, " ", vector->offset);
    }
    return text + ";";
  }

  CachedFile name_of(const MergeSection& section) const {
    std::string text = prefix_;
    section.for_each_file([&](const MergeFile& file) { text += identities_[file.place]; });
    return CachedFile::named(text);
  }

  CachedFile hint_of(std::uint32_t place) const {
    return CachedFile::named(concat("hint ", split_.snapshot_id, prefix_, identities_[place]));
  }

  bool tests_key() const {
    bool found = false;
    filter_.for_each_leaf(
        [&](const ScanFilter& test) { found |= test.is_primary_key && !test.partition_index; });
    return found;
  }

  std::vector<KeptBounds> key_bounds_of(const DataFileMeta& file) const {
    std::vector<KeptBounds> key;
    const auto owned = [](std::optional<Datum> bound) {
      return bound ? std::optional(Key(*bound)) : std::nullopt;
    };
    for (const Field& field : rules_.key) {
      const ColumnBounds bounds = key_bounds_in(file, rules_.key, field);
      key.push_back({bounds.null_count, owned(bounds.min), owned(bounds.max)});
    }
    return key;
  }

  bool is_refuted(const KeptFile& file) const {
    const auto verdict = filter_.judge([&](const ScanFilter& test) -> Result<Verdict> {
      if (!test.is_primary_key || !test.tests_value() || !test.use_statistics)
        return Verdict::maybe;
      for (std::size_t i = 0; i < file.key.size(); ++i) {
        if (rules_.key[i].id != test.field->id) continue;
        const auto& [null_count, min, max] = file.key[i];
        return judge_bounds(test.values(), test.field->type,
                            {file.survivors.row_count(), null_count, min, max});
      }
      return Verdict::maybe;
    });
    return *verdict == Verdict::none;
  }

  const Split& split_;
  const MergeRules& rules_;
  const ScanFilter& filter_;
  const Context& context_;
  std::string prefix_;
  std::vector<std::string> identities_;  // of each file of the split
  std::set<std::string_view> in_split_;
};

}  // namespace tarn::inline v1::detail
