#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/scan/detail/table_query.hpp>
#include <tarn/scan/plan_summary.hpp>
#include <tarn/table/detail/payload_sources.hpp>

// The indexes of a primary-key table. Their payloads are those of global indexes, of any kind in
// the registry, but number the rows of a few files and not of the table. Data files never change,
// so a payload is current for as long as a file that it names is live.

namespace tarn::inline v1::detail {

/// A file that shares no live key with another, so that any test may narrow its rows.
struct IndexTarget {
  ScanGroup* group;
  const BucketId* bucket;
  BucketFolder* folder;
};

class KeyIndexes {
 public:
  KeyIndexes(TableQuery& query, PlanSummary& summary)
      : query_(query),
        summary_(summary),
        no_proof_(query.state, query.manifests, query.scope, query.fetcher) {
    query.setup.filter.for_each_leaf([&](const ScanFilter& test) {
      if (may_have_index(test)) columns_.try_emplace(test.field->id, Column{test.field});
    });
    for (const IndexEntry& entry : query.view.indexes()) {
      if (!entry.global || !entry.global->extra_field_ids.empty()) continue;
      const auto column = columns_.find(entry.global->field_id);
      const IndexKind* kind = query.kinds().find(entry.type);
      if (column != columns_.end() && kind && kind->open && kind->answers)
        column->second.entries[{entry.partition, entry.bucket}].push_back(&entry);
    }
    std::erase_if(columns_, [](const auto& column) { return column.second.entries.empty(); });
  }

  /// Narrows the rows of `targets`, among which those of one bucket are together.
  Status apply(std::span<const IndexTarget> targets) {
    if (columns_.empty() || targets.empty()) return {};
    targets_ = targets;
    for (auto& [id, column] : columns_) TARN_CHECK(find_payloads(column));
    TARN_TRY(Matches matches, evaluate(query_.setup.filter, InPlay(targets.size(), true)));
    const Context& context = query_.fetcher.context();
    for (std::size_t i = 0; i < targets.size(); ++i) {
      ScanGroup& group = *targets[i].group;
      ZoneMatch& match = matches[i];
      group.all_match = match.verdict == Verdict::all;
      if (!match.rows && match.verdict != Verdict::none) continue;
      group.narrow(
          RowSelection::of(group.rows.row_count(), match.rows ? *std::move(match.rows) : RowSet(),
                           Polarity::selected, context),
          summary_.pruned.by_row_ids, context);
    }
    for (auto& [id, column] : columns_) report(column);
    return {};
  }

 private:
  using Matches = std::vector<ZoneMatch>;  ///< One for each target, by position in its file.
  using InPlay = std::vector<bool>;

  struct Payload {
    Run run{};
    RunUse use{};
  };
  /// Where a data file's rows start among the rows that an index payload numbers.
  struct Cover {
    RunUse* use = nullptr;
    std::uint64_t first_ordinal = 0;
  };
  struct Column {
    const Field* field;
    BucketMap<std::vector<const IndexEntry*>> entries{};
    // These two are of the present targets.
    std::deque<Payload> payloads{};
    std::vector<Cover> covers{};
  };

  static bool may_have_index(const ScanFilter& test) {
    return test.field && test.map_key.empty() && !test.partition_index;
  }

  IndexUse& use_of(const Column& column) {
    for (IndexUse& use : summary_.indexes) {
      if (use.column == column.field->name) return use;
    }
    return summary_.indexes.emplace_back(IndexUse{column.field->name});
  }

  static Result<PayloadSources> sources_of(const IndexEntry& entry) {
    const GlobalIndexEntry& global = *entry.global;
    TARN_TRY(PayloadSources sources,
             parse_payload_sources(global.source_meta ? *global.source_meta : Bytes()));
    if (global.rows.first == 0 && global.rows.size() == sources.row_count &&
        entry.row_count == sources.row_count) {
      return sources;
    }
    return corrupt("it does not have the ", sources.row_count, " rows of its data files");
  }

  /// Whether the payload's keys are of the column's present type. A payload is built after its
  /// files are written, so they are if any of those files has that type.
  bool has_present_type(const DataFileMeta& file, const Field& column) const {
    const Field* stored = (*query_.setup.schemas.of(file))->find(column.id);
    return stored && same_values(stored->type, column.type);
  }

  Status find_payloads(Column& column) {
    column.covers.assign(targets_.size(), {});
    for (std::size_t first = 0, end = 0; first < targets_.size(); first = end) {
      while (end < targets_.size() && targets_[end].bucket == targets_[first].bucket) ++end;
      const auto listed = column.entries.find(*targets_[first].bucket);
      if (listed == column.entries.end()) continue;
      for (const IndexEntry* entry : listed->second)
        TARN_CHECK(add_payload(column, *entry, first, end));
    }
    return {};
  }

  /// The targets from `first` to `end` are those of the entry's bucket.
  Status add_payload(Column& column, const IndexEntry& entry, std::size_t first, std::size_t end) {
    TARN_TRY(std::string path, targets_[first].folder->index_path(entry, query_.fetcher));
    const Result<PayloadSources> sources = sources_of(entry);
    if (!sources) {
      use_of(column).unusable.push_back({std::move(path), sources.error().message()});
      return {};
    }
    Payload* payload = nullptr;
    for (std::size_t i = first; i < end; ++i) {
      const DataFileMeta& file = targets_[i].group->file(0);
      const PayloadSource* source = sources->find(file.file_name);
      if (column.covers[i].use || !source || source->row_count != file.row_count ||
          !has_present_type(file, *column.field)) {
        continue;
      }
      if (!payload) payload = &column.payloads.emplace_back();
      column.covers[i] = {&payload->use, source->first_ordinal};
    }
    if (!payload) return {};
    Run& run = payload->run;
    run.type = entry.type;
    run.range = entry.global->rows;
    run.shards.push_back(shard_of(entry, std::move(path), *column.field));
    run.is_dense = true;
    run.state = RunState::current;
    payload->use.run = &run;
    payload->use.kind = query_.kinds().find(entry.type);
    payload->use.forgives_damage = true;  // as in Java, since only a compaction can replace it
    return {};
  }

  /// The matches of targets that are not in play mean nothing.
  Result<Matches> evaluate(const ScanFilter& node, InPlay in_play) {
    Matches matches(targets_.size());
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      if (!in_play[i]) continue;
      TARN_TRY(matches[i].verdict,
               GroupFilter(*targets_[i].group, query_.setup.schemas).judge(node));
      in_play[i] = matches[i].verdict == Verdict::maybe;
    }
    if (node.is_leaf()) {
      TARN_CHECK(ask(node, in_play, matches));
      return matches;
    }
    const bool all = node.is_all_of();
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      if (in_play[i]) matches[i].verdict = all ? Verdict::all : Verdict::none;
    }
    for (const ScanFilter& child : node.children) {
      TARN_TRY(Matches found, evaluate(child, in_play));
      for (std::size_t i = 0; i < targets_.size(); ++i) {
        if (!in_play[i]) continue;
        ZoneMatch& match = matches[i];
        all ? match.intersect(std::move(found[i])) : match.unite(std::move(found[i]));
        in_play[i] = match.rows || (match.verdict == Verdict::none) != all;
      }
    }
    return matches;
  }

  Status ask(const ScanFilter& test, const InPlay& in_play, Matches& matches) {
    const auto column = may_have_index(test) ? columns_.find(test.field->id) : columns_.end();
    if (column == columns_.end()) return {};
    const std::vector<Cover>& covers = column->second.covers;
    for (const IndexKind& kind : query_.kinds().all()) {
      std::vector<RunLookup> lookups;
      std::map<const RunUse*, std::size_t> lookup_of;
      for (std::size_t i = 0; i < covers.size(); ++i) {
        RunUse* use = covers[i].use;
        if (!in_play[i] || !use || use->kind != &kind || !use->is_usable()) continue;
        if (lookup_of.try_emplace(use, lookups.size()).second) lookups.push_back({use});
      }
      if (lookups.empty() || !kind.answers(*test.field, *test.bound)) continue;
      TARN_CHECK(look_up(lookups, kind, test));
      for (std::size_t i = 0; i < covers.size(); ++i) {
        const auto place = in_play[i] ? lookup_of.find(covers[i].use) : lookup_of.end();
        if (place == lookup_of.end()) continue;
        const RunLookup& lookup = lookups[place->second];
        if (lookup.is_declined || !lookup.use->is_usable() || lookup.match.is_unknown()) continue;
        matches[i] = ZoneMatch::of(rows_from(lookup.match.rows(), covers[i].first_ordinal,
                                             targets_[i].group->rows.row_count()),
                                   lookup.match.is_exact());
      }
    }
    return {};
  }

  Status look_up(std::span<RunLookup> lookups, const IndexKind& kind, const ScanFilter& test) {
    TARN_TRY(const Options options,
             OptionResolver(test.field->name, kind.name).resolve_keyed(query_.options()));
    ShardLookups shards(options, no_proof_, query_.fetcher);
    if (const auto budget = query_.lookup_budget()) {
      TARN_CHECK(shards.estimate(lookups, *test.field, *test.bound));
      std::uint64_t& bytes = bytes_for_[&test];
      for (const RunLookup& lookup : lookups) bytes += lookup.bytes;
      for (RunLookup& lookup : lookups) lookup.is_declined = bytes > *budget && lookup.bytes != 0;
    }
    for (const RunLookup& lookup : lookups)
      ++(lookup.is_declined ? summary_.lookups_declined : summary_.lookups);
    return shards.query(lookups, *test.field, *test.bound);
  }

  void report(Column& column) {
    IndexUse& use = use_of(column);
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      const RunUse* cover = column.covers[i].use;
      (cover && cover->is_usable() ? use.rows_covered : use.rows_unindexed) +=
          targets_[i].group->rows.row_count();
    }
    use.files_current += column.payloads.size();
    for (const Payload& payload : column.payloads) {
      if (payload.use.fault) use.unusable.push_back(*payload.use.fault);
    }
    column.payloads.clear();
  }

  TableQuery& query_;
  PlanSummary& summary_;
  RunProof no_proof_;
  std::map<std::int32_t, Column> columns_;  // those of the filter that have payloads, by id
  std::map<const ScanFilter*, std::uint64_t> bytes_for_;  // estimated so far, under a budget
  std::span<const IndexTarget> targets_;
};

}  // namespace tarn::inline v1::detail
