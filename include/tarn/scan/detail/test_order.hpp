#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include <tarn/scan/detail/zoned_runs.hpp>

namespace tarn::inline v1::detail {

/// Decides which child of an AND or an OR is put to the indexes next. It goes by the form of the
/// tests where that is enough, and otherwise by the indexes' estimates. No choice changes the rows
/// that match.
class TestOrder {
 public:
  /// What a test's form says of its cost, from the cheapest.
  enum class Form : std::uint8_t {
    needs_no_index,
    several_columns,  ///< Of one composite key.
    keys,
    ranges,
    spare,  ///< Of a composite key, for a column that has an index of its own too.
  };
  using Steps = std::vector<std::pair<Form, const Siblings::Step*>>;

  TestOrder(ZonedRuns& runs, ShardLookups& shards, const std::vector<Zone>& zones)
      : runs_(runs), shards_(shards), zones_(zones) {}

  /// `keys` are those that its tests may be joined to.
  Form form_of(const ScanFilter& node, CompositeKeys keys = {}) {
    Form form = Form::needs_no_index;
    node.for_each_leaf([&](const ScanFilter& test) {
      if (!runs_.has_index(test)) {
        const auto has_column = [&](const Field* key) { return is_in_key(test, *key); };
        if (!test.partition_index && std::any_of(keys.begin(), keys.end(), has_column))
          form = Form::ranges;
        return;
      }
      const auto ranges = test.values().ranges().list();
      const auto is_key = [&](const KeyRange& range) {
        return !test.tests_value() || range.is_point(test.field->type);
      };
      form = std::max(
          form, std::all_of(ranges.begin(), ranges.end(), is_key) ? Form::keys : Form::ranges);
    });
    return form;
  }

  Form form_of(const Siblings::Step& step, CompositeKeys keys) {
    if (step.joined_columns == 0)
      return form_of(*step.test, step.settles.empty() ? keys : CompositeKeys());
    if (step.joined_columns > 1) return Form::several_columns;
    return form_of(*step.settles[0]) == Form::needs_no_index ? Form::ranges : Form::spare;
  }

  /// An OR needs all of its children. So the test of a key goes before them only if it is cheap, or
  /// should pass over fewer rows than those that it spares. Of several, the best one does.
  Status weigh_joined(Steps& steps, const Siblings& siblings) {
    Form* best = nullptr;
    double most_saved = 0;
    bool is_chosen = false;
    for (auto& [form, step] : steps) {
      if (step->joined_columns == 0 || std::exchange(form, Form::spare) == Form::spare || is_chosen)
        continue;
      const InPlay in_play = siblings.in_play_for(*step);
      TARN_TRY(const Cost cost, estimate(*step->test, in_play));
      is_chosen = cost.is_cheap;
      double saved = -cost.rows;
      for (std::size_t i = 0; i < step->settles.size() && !is_chosen; ++i) {
        TARN_TRY(const Cost spared, estimate(*step->settles[i], in_play));
        saved += spared.rows;
      }
      if (is_chosen || saved > most_saved) std::tie(best, most_saved) = std::pair(&form, saved);
    }
    if (best) *best = Form::several_columns;
    return {};
  }

  /// The step whose lookups should pass over the fewest rows. `steps` are sorted by their forms. A
  /// cheap lookup of keys goes first without more ado, since opening the other indexes to compare
  /// would cost as much.
  Result<std::size_t> most_selective(const Steps& steps, const Siblings& siblings) {
    const Form first = steps[0].first;
    std::size_t rivals = steps.size();
    while (first != Form::spare && steps[rivals - 1].first == Form::spare) --rivals;
    if (rivals == 1 || first == Form::needs_no_index) return 0U;
    std::size_t best = 0;
    double fewest = 0;
    for (std::size_t i = 0; i < rivals; ++i) {
      const Siblings::Step& step = *steps[i].second;
      TARN_TRY(const Cost cost, estimate(*step.test, siblings.in_play_for(step)));
      if (i == 0 && first <= Form::keys && cost.is_cheap) break;
      if (i == 0 || cost.rows < fewest) std::tie(best, fewest) = std::pair(i, cost.rows);
    }
    return best;
  }

 private:
  struct Cost {
    double rows = 0;
    bool is_cheap = true;
  };

  Result<Cost> estimate(const ScanFilter& node, InPlay in_play) {
    Cost total;
    for (const ScanFilter& child : node.children) {
      TARN_TRY(const Cost cost, estimate(child, in_play));
      const bool is_first = &child == node.children.data();
      total.rows =
          node.is_all_of() && !is_first ? std::min(total.rows, cost.rows) : total.rows + cost.rows;
      total.is_cheap = total.is_cheap && cost.is_cheap;
    }
    if (!node.is_leaf()) return total;
    std::vector<std::size_t> lookup_of(in_play.size());
    std::vector<RunLookup> lookups = runs_.choose_runs(node, in_play, {}, lookup_of);
    if (!lookups.empty()) TARN_CHECK(shards_.estimate(lookups, *node.field, *node.bound));
    for (const RunLookup& lookup : lookups) {
      total.rows += lookup.rows;
      total.is_cheap = total.is_cheap && lookup.bytes <= cheap_lookup_bytes;
    }
    for (std::size_t z = 0; z < in_play.size(); ++z) {
      const bool is_covered = lookup_of[z] != no_lookup && lookups[lookup_of[z]].use->is_usable();
      if (in_play[z] != 0 && !is_covered) total.rows += static_cast<double>(zones_[z].range.size());
    }
    return total;
  }

  ZonedRuns& runs_;
  ShardLookups& shards_;
  const std::vector<Zone>& zones_;
};

}  // namespace tarn::inline v1::detail
