#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <tarn/scan/detail/answers/shard_merge.hpp>

// Planning every file of a large table costs far more than finding its first rows. So a cut-off is
// guessed from the indexes alone, with no regard to deletions or stale runs, and added to the
// filter, where it skips manifests as any test does. If that plan has as many certain rows as the
// limit, the first rows are all in it. If not, the whole table is planned after all.

namespace tarn::inline v1::detail {

/// A literal that equals `key` under every host's rules, where the type has one.
inline std::optional<Value> literal_of(const Datum& key, const DataType& type) {
  if (type.is_integer()) return Value(static_cast<std::int64_t>(key.number));
  if (type.is_text()) return Value(key.bytes);
  if (type.is_timestamp()) return Value::timestamp(key.millis(), key.nanos_of_milli());
  if (type.kind() == TypeKind::decimal) return Value::decimal(key.number, type.scale());
  if (type.kind() == TypeKind::date) return Value::date(static_cast<std::int32_t>(key.number));
  return std::nullopt;
}

/// Whether a guess is likely to hold, and to spare enough files to pay for the lookups.
inline Result<bool> is_worth_a_guess(PlannedRows& planned, const Field& column,
                                     std::uint64_t limit) {
  constexpr double fewest_files = 512;
  const TableQuery& query = planned.branches().front().query;
  bool tests_others = false;
  query.setup.filter.for_each_leaf([&](const ScanFilter& test) {
    tests_others |= !test.partition_index && test.bound->column != column.name;
  });
  // The `fast` mode would take the added test to be false for unindexed rows.
  TARN_TRY(const SearchMode mode, query.mode_of_search());
  return !tests_others && mode != SearchMode::fast && !query.lookup_budget() &&
         planned.branches().size() == 1 && literal_of({}, column.type) &&
         files_listed(query.state) >= fewest_files + 4 * static_cast<double>(limit);
}

/// A key that about twice `limit` rows reach, if the indexes have that many.
inline Result<std::optional<Key>> guess_cut_off(PlannedRows& planned, const Field& column,
                                                const ValueOrder& order, std::uint64_t limit) {
  IndexCover cover(planned, column);
  TARN_CHECK(cover.choose_unproven());
  std::uint64_t missing = 2 * limit + 8;
  ShardMerge merge(cover, {order, /*with_ids=*/false, missing});
  TARN_CHECK(merge.start(/*opens_all=*/false));
  while (true) {
    TARN_TRY(const ShardEntry* entry, merge.next());
    if (!entry) return std::nullopt;
    if (entry->count >= missing) return Key(entry->key);
    missing -= entry->count;
  }
}

/// A whole plan that has the first rows of `query`, and perhaps no others.
inline Result<std::unique_ptr<PlannedRows>> plan_for_top(const SnapshotView& view,
                                                         const Query& query, const Field& column,
                                                         const TopN& top, bool exact_summary,
                                                         const Context& context) {
  TARN_TRY(auto all, PlannedRows::start(view, query, {&column.name, 1}, !exact_summary, context));
  TARN_TRY(const bool guesses, is_worth_a_guess(*all, column, top.limit));
  // A run that fails here may be outdated. If it is not, the plan will meet the error again.
  const auto cut_off = guesses && !exact_summary
                           ? guess_cut_off(*all, column, {column.type, {top.descending}}, top.limit)
                           : Result<std::optional<Key>>(std::nullopt);
  if (cut_off && *cut_off) {
    const Column key(column.name);
    const Value last = *literal_of(**cut_off, column.type);
    Predicate early = top.descending ? key >= last : key <= last;
    if (top.nulls_first) early = std::move(early) || key.is_null();
    Query narrowed = query;
    narrowed.where = std::move(narrowed.where) && std::move(early);
    TARN_TRY(auto some, PlannedRows::whole(view, narrowed, {&column.name, 1}, false, context));
    UInt128 certain = 0;
    for (const Part& part : some->parts) certain += part.is_exact() ? part.rows().count() : 0;
    if (certain >= top.limit) return some;
  }
  TARN_CHECK(all->add_all());
  return all;
}

}  // namespace tarn::inline v1::detail
