#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

#include <tarn/table/detail/read_choice.hpp>
#include <tarn/table/detail/view_state.hpp>

namespace tarn::inline v1::detail {

/// Partitions, each as its bucket 0.
using PartitionSet = std::unordered_set<BucketId, BucketId::Hash>;

/// A view's state with the options that it is read under. They are checked when it is made, so that
/// a query has only its own overrides to look at.
struct Reading {
  /// `now` is the branch's latest schema: even an old snapshot is read under today's options.
  Reading(std::shared_ptr<const ViewState> view, std::shared_ptr<const TableSchema> now,
          Options given, ReadChoice made)
      : state(std::move(view)),
        latest_schema(std::move(now)),
        overrides(std::move(given)),
        choice(std::move(made)),
        options(latest_schema->options),
        has_rules_(has_access_rules(latest_schema->options, overrides)),
        verdict_(judge(overrides)) {
    for (const auto& [key, value] : overrides.entries()) options.set(key, value);
  }

  /// Refuses a query unless the view has the rows that its options ask for.
  Status check_query(const Options& query_overrides, const Context& context) const {
    if (!has_rules_.ok()) return has_rules_.error();
    TARN_CHECK(check_access(*has_rules_, context));
    if (query_overrides.entries().empty() || !bears_on_the_view(query_overrides)) return verdict_;
    TARN_TRY(const bool has_rules, has_access_rules({}, query_overrides));
    TARN_CHECK(check_access(has_rules, context));
    // The table's own branch answers for what a query asks of both.
    return is_other_branch ? verdict_ : judge(stacked_overrides(overrides, query_overrides));
  }

  /// For a query whose answer is row ids, since each branch gives out its own.
  Status check_one_branch(const Options& query_overrides, const Context& context) const {
    TARN_CHECK(check_query(query_overrides, context));
    if (!state->schema.schema->primary_keys.empty())
      return unsupported("the rows of a table with a primary key have no row ids: plan a scan");
    if (const auto bucket = effective_setting(options, query_overrides, {"scan.bucket", {}}))
      return refusal_of(*bucket, "which only the plan of a scan obeys");
    if (!choice.other) return {};
    return refusal_of({choice.other->key(), choice.other->name},
                      "but row ids, as a search gives them, are of one branch");
  }

  bool hides(const BinaryRow& partition) const {
    return hidden && hidden->contains({partition, 0});
  }

  std::shared_ptr<const ViewState> state;
  std::shared_ptr<const TableSchema> latest_schema;
  Options overrides;
  ReadChoice choice;  ///< What the view shows, which may not be what the options ask for.
  Options options;    ///< The latest schema's, under the overrides.

  /// The table that was opened, if the options chose the view. A refresh has them choose again.
  std::optional<Table> origin;
  std::shared_ptr<const Reading> other;  ///< Of `choice.other`.
  bool is_other_branch = false;
  std::shared_ptr<const PartitionSet> hidden;  ///< Those that the other of two branches supplies.

 private:
  static bool bears_on_the_view(const Options& given) {
    const auto all = read_options();
    return std::any_of(all.begin(), all.end(), [&](const ReadOption& option) {
      return option.handling != ReadOption::Handling::query &&
             option.handling != ReadOption::Handling::host && find_setting(given, option);
    });
  }

  Status judge(const Options& given) const {
    const Options& stored = latest_schema->options;
    TARN_CHECK(check_plan_options(stored, given));
    TARN_CHECK(check_deletions());
    TARN_TRY(const ReadChoice asked, read_choice(stored, given, choice.branch));
    if (asked.branch != choice.branch) return not_opened_for("branch");
    if (asked.other != choice.other) {
      return not_opened_for(asked.other ? asked.other->key() : choice.other->key());
    }
    if (shows(asked.point)) return {};
    TARN_TRY(NamedPoint named, find_point(given));
    if (named.point.is_latest()) {
      TARN_TRY(named, find_point(stored, given));
    }
    if (!named.point.is_latest()) return not_opened_for(named.setting.key);
    return unsupported(
        "the options ask for the latest snapshot, but the view is of an earlier one");
  }

  bool shows(const TravelPoint& point) const {
    const std::optional<Snapshot>& snapshot = state->snapshot;
    return point == choice.point ||
           (point.kind == TravelPoint::Kind::snapshot && !choice.other && snapshot &&
            snapshot->id == point.number && snapshot->schema_id == state->schema.schema->id);
  }

  /// Paimon would then bring the deleted rows back.
  Status check_deletions() const {
    constexpr std::string_view key = "deletion-vectors.enabled";
    const Options& own = state->schema.schema->options;
    TARN_TRY(const bool is_enabled, own.boolean(key, true));
    if (is_enabled || state->indexes->deletions.empty()) return {};
    return refusal_of({key, *own.find(key)}, "but the snapshot has deletion vectors");
  }

  static Error not_opened_for(std::string_view key) {
    return unsupported("option ", quote(key), " asks for other rows than this view has: ",
                       "let the options choose them, with SnapshotView::open or TableView::open");
  }

  Result<bool> has_rules_;
  Status verdict_;
};

}  // namespace tarn::inline v1::detail
