#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <tarn/index/composite_key.hpp>
#include <tarn/scan/detail/index_answer.hpp>

// The children of an AND or an OR that test only the columns of a composite key are joined into one
// more test, of that key. Such a child then has several ways to be answered. They are tried from
// the cheapest, and in each zone the first exact answer settles it.

namespace tarn::inline v1::detail {

/// For each zone, the rows that the rest of the filter has left. Zones with none are not asked.
using InPlay = std::vector<std::uint64_t>;

/// Whether `test`, a leaf, is of the value of one of the key's columns.
inline bool is_in_key(const ScanFilter& test, const Field& key) {
  return test.field && test.tests_value() && test.map_key.empty() &&
         place_in_key(key, test.field->name);
}

/// Whether `node` has a test, and all of its tests are of the key's columns.
inline bool tests_only(const ScanFilter& node, const Field& key) {
  bool any = false;
  bool all = true;
  node.for_each_leaf([&](const ScanFilter& test) {
    any = true;
    all = all && is_in_key(test, key);
  });
  return any && all;
}

/// What is known of an AND or an OR in each zone, while its children are being answered.
class Siblings {
 public:
  /// A child, or some children that are joined.
  struct Step {
    const ScanFilter* test;
    /// The children that it answers for. Empty for a child that is joined to no key.
    std::vector<const ScanFilter*> settles{};
    std::size_t joined_columns = 0;  ///< Those that it tests, if it is the test of a key.
  };

  Siblings(std::span<const ScanFilter> children, bool all, InPlay in_play,
           std::span<const Field* const> keys)
      : all_(all),
        in_play_(std::move(in_play)),
        matches_(in_play_.size(), {all ? Verdict::all : Verdict::none}) {
    for (const Field* key : keys) join(children, *key);
    for (const ScanFilter& child : children) {
      steps_.push_back({&child});
      if (open_.contains(&child)) steps_.back().settles = {&child};
    }
  }

  std::span<const Step> steps() const { return steps_; }

  /// The rows in play for `step`, without the zones in which it has nothing left to settle.
  InPlay in_play_for(const Step& step) const {
    InPlay rows = in_play_;
    for (std::size_t z = 0; z < rows.size(); ++z) {
      if (!is_needed(step, z)) rows[z] = 0;
    }
    return rows;
  }

  bool is_needed(const Step& step) const {
    for (std::size_t z = 0; z < in_play_.size(); ++z) {
      if (is_needed(step, z)) return true;
    }
    return false;
  }

  /// Takes a step's answer, `found`, for the zones of `in_play_for`. The rows that are left are
  /// counted for the next step, so not after the last.
  void add(const Step& step, std::vector<ZoneMatch> found, bool is_last) {
    for (std::size_t z = 0; z < found.size(); ++z) {
      if (!is_needed(step, z)) continue;
      ZoneMatch& match = found[z];
      if (match.verdict != Verdict::maybe) {
        for (const ScanFilter* child : step.settles) open_.at(child)[z].reset();
      } else if (!step.settles.empty()) {
        // Another step may yet be exact. A superset narrows an AND at once, but an OR must wait.
        if (!match.rows) continue;
        if (!all_) {
          keep_superset(step, z, match);
          continue;
        }
        match.verdict = Verdict::all;
      }
      merge(z, std::move(match), !is_last);
    }
  }

  std::vector<ZoneMatch> finish() && {
    for (auto& [child, zones] : open_) {
      for (std::size_t z = 0; z < zones.size(); ++z) {
        if (in_play_[z] != 0 && zones[z]) merge(z, *std::move(zones[z]), false);
      }
    }
    return std::move(matches_);
  }

 private:
  struct Joined {
    Filter bound;
    ScanFilter test{&bound};
  };

  void join(std::span<const ScanFilter> children, const Field& key) {
    Step step{nullptr};
    std::set<const Field*> columns;
    for (const ScanFilter& child : children) {
      if (!tests_only(child, key)) continue;
      step.settles.push_back(&child);
      child.for_each_leaf([&](const ScanFilter& test) { columns.insert(test.field); });
    }
    if (step.settles.empty()) return;
    Joined& joined = joined_.emplace_back();
    joined.bound.kind = all_ ? Filter::Kind::all_of : Filter::Kind::any_of;
    joined.test.field = &key;
    for (const ScanFilter* child : step.settles) {
      joined.bound.children.push_back(*child->bound);
      open_.try_emplace(child, in_play_.size(), ZoneMatch());
    }
    step.test = &joined.test;
    step.joined_columns = columns.size();
    const auto is_narrower = [&](const Step& other) {
      return other.joined_columns < columns.size();
    };
    steps_.insert(std::find_if(steps_.begin(), steps_.end(), is_narrower), std::move(step));
  }

  bool is_needed(const Step& step, std::size_t z) const {
    const auto is_open = [&](const ScanFilter* child) { return open_.at(child)[z].has_value(); };
    return in_play_[z] != 0 &&
           (step.settles.empty() || std::any_of(step.settles.begin(), step.settles.end(), is_open));
  }

  void keep_superset(const Step& step, std::size_t z, const ZoneMatch& superset) {
    for (const ScanFilter* child : step.settles) {
      if (auto& known = open_.at(child)[z]) known->intersect(superset);
    }
  }

  void merge(std::size_t z, ZoneMatch found, bool counts_rows) {
    ZoneMatch& match = matches_[z];
    all_ ? match.intersect(std::move(found)) : match.unite(std::move(found));
    if (all_ && match.rows && counts_rows) in_play_[z] = std::min(in_play_[z], match.rows->count());
    if (!match.rows && (match.verdict == Verdict::none) == all_) in_play_[z] = 0;
  }

  bool all_;
  InPlay in_play_;
  std::vector<ZoneMatch> matches_;
  std::list<Joined> joined_;
  std::vector<Step> steps_;
  /// For each joined child, the zones in which it is not settled, with what is known of it there.
  std::map<const ScanFilter*, std::vector<std::optional<ZoneMatch>>> open_;
};

}  // namespace tarn::inline v1::detail
