#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <tarn/table/detail/file_stream.hpp>
#include <tarn/table/detail/reading.hpp>
#include <tarn/table/detail/snapshot_finder.hpp>

namespace tarn::inline v1::detail {

/// The partitions that have a live file. It reads every manifest.
inline Result<PartitionSet> live_partitions(const ViewState& view, const Context& context) {
  Fetcher fetcher(view.table.files(), context);
  ManifestReader manifests(view.folder(), view.manifests, fetcher);
  const FileScope everything;
  FileStream stream(manifests, everything, Grouping::none);
  PartitionSet partitions;
  while (!stream.is_done()) {
    TARN_CHECK(stream.step([&](const StreamBucket& bucket, std::span<DataFileMeta>) {
      partitions.insert({bucket.id.partition, 0});
      return Status();
    }));
  }
  return partitions;
}

/// Opens views, with as little reading as their options allow. A table that stores no point and no
/// branch takes no more than `ViewLoader` does.
class ViewChooser {
 public:
  using Chosen = std::shared_ptr<const Reading>;

  /// What still holds of `old`, if there is one, is not read again.
  explicit ViewChooser(const Context& context, Chosen old = nullptr)
      : context_(context), old_(std::move(old)) {}

  /// Whatever the table's options say.
  Result<Chosen> latest(const Table& table) const {
    TARN_TRY(auto state, load_latest(table, old_.get()));
    if (old_ && old_->state == state && old_->choice.point.is_latest()) return old_;
    auto schema = state->schema.schema;
    return std::make_shared<const Reading>(std::move(state), std::move(schema), Options(),
                                           ReadChoice{table.branch()});
  }

  /// Whatever the table's options say.
  Result<Chosen> at(const Table& table, std::int64_t id) const {
    TARN_TRY(auto state, ViewLoader(table, context_).at(id));
    TARN_TRY(auto schema, load_latest_schema(table));
    return std::make_shared<const Reading>(
        std::move(state), std::move(schema),
        Options{{"branch", table.branch()}, {"scan.snapshot-id", concat(id)}},
        ReadChoice{table.branch(), {TravelPoint::Kind::snapshot, id}});
  }

  Result<Chosen> by_options(const Table& origin, const Options& overrides) const {
    TARN_TRY(const Table table, branch_of(origin, chosen_branch({}, overrides, origin.branch())));
    TARN_TRY(const auto own, load_branch(table, overrides, old_.get()));
    own->origin = origin;
    if (own->choice.other) TARN_CHECK(add_other_branch(*own).within(own->choice.other->key()));
    return Chosen(own);
  }

 private:
  using State = std::shared_ptr<const ViewState>;

  Result<std::shared_ptr<const TableSchema>> load_latest_schema(const Table& table) const {
    Fetcher fetcher(table.files(), context_);
    TARN_TRY(SchemaFile file, folder_of(table).latest_schema(fetcher));
    return std::move(file.schema);
  }

  static bool is_of(const Reading* old, const Table& table) {
    return old && old->choice.branch == table.branch();
  }

  Result<State> load_latest(const Table& table, const Reading* old) const {
    // An old view is no guide to the latest schema if it has its snapshot's.
    const bool is_guide = is_of(old, table) && old->choice.point.is_latest();
    return is_guide ? ViewLoader(table, context_).after(old->state)
                    : ViewLoader(table, context_).latest();
  }

  Result<State> load_point(const Table& table, const TravelPoint& point, const Reading* old) const {
    Fetcher fetcher(table.files(), context_);
    TARN_TRY(Snapshot snapshot, SnapshotFinder(folder_of(table), fetcher).find(point));
    if (is_of(old, table) && !old->choice.point.is_latest() && old->state->snapshot == snapshot) {
      return old->state;
    }
    return ViewLoader(table, context_).at(std::move(snapshot));
  }

  /// The latest schema has the stored options, and comes with the latest view at no extra cost. So
  /// that view is loaded first, unless it is already known not to be the one.
  Result<std::shared_ptr<Reading>> load_branch(const Table& table, const Options& overrides,
                                               const Reading* old) const {
    TARN_TRY(const NamedPoint given, find_point(overrides));
    const bool travels = !given.point.is_latest() || (old && !old->choice.point.is_latest());
    State state;
    std::shared_ptr<const TableSchema> schema;
    if (travels || (old && !is_of(old, table))) {
      TARN_TRY(schema, load_latest_schema(table));
    } else {
      TARN_TRY(state, load_latest(table, old));
      schema = state->schema.schema;
    }
    const std::string branch = chosen_branch(schema->options, overrides, table.branch());
    if (branch != table.branch()) {  // only main leads elsewhere, so this recurs once
      TARN_TRY(const Table stored, branch_of(table, branch));
      return load_branch(stored, overrides, old);
    }
    TARN_TRY(ReadChoice choice, read_choice(schema->options, overrides, branch));
    if (!choice.point.is_latest()) {
      TARN_TRY(state, load_point(table, choice.point, old));
    } else if (!state) {
      TARN_TRY(state, load_latest(table, old));
      schema = state->schema.schema;
    }
    return std::make_shared<Reading>(std::move(state), std::move(schema), overrides,
                                     std::move(choice));
  }

  /// As in Paimon, the other branch is read under its own stored options and the same overrides.
  /// Branches number their snapshots apart, so an id stands for its time.
  Result<Options> overrides_for(const Table& other, const Reading& own) const {
    Options overrides = own.overrides;
    overrides.set("branch", other.branch());
    overrides.set("scan.fallback-branch", "");
    overrides.set("scan.primary-branch", "");
    TARN_TRY(const NamedPoint given, find_point(own.overrides));
    if (given.point.kind != TravelPoint::Kind::snapshot) return overrides;
    Fetcher fetcher(other.files(), context_);
    TARN_TRY(
        const auto then,
        SnapshotFinder(folder_of(other), fetcher).last_until(own.state->snapshot->time_millis));
    overrides.set("scan.snapshot-id", concat(then ? then->id : 1));
    return overrides;
  }

  Status add_other_branch(Reading& own) const {
    const OtherBranch& which = *own.choice.other;
    TARN_TRY(const Table table, branch_of(*own.origin, which.name));
    TARN_TRY(const Options overrides, overrides_for(table, own));
    const Reading* old_other = old_ ? old_->other.get() : nullptr;
    TARN_TRY(const auto other, load_branch(table, overrides, old_other));
    TARN_CHECK(check_same_columns(*own.state, *other->state));
    other->is_other_branch = true;
    own.other = other;

    Reading& first = which.is_primary ? *other : own;
    Reading& second = which.is_primary ? own : *other;
    const Reading* old_first = which.is_primary ? old_other : old_.get();
    const Reading* old_second = which.is_primary ? old_.get() : old_other;
    if (old_other && old_first->state == first.state) second.hidden = old_second->hidden;
    if (second.hidden) return {};
    TARN_TRY(PartitionSet partitions, live_partitions(*first.state, context_));
    second.hidden = std::make_shared<const PartitionSet>(std::move(partitions));
    return {};
  }

  /// One predicate and one set of field ids must serve the splits of both.
  static Status check_same_columns(const ViewState& own, const ViewState& other) {
    const auto is_same = [](const Field& a, const Field& b) {
      return a.id == b.id && a.name == b.name &&
             a.type.with_nullable(true) == b.type.with_nullable(true);
    };
    const TableSchema& a = *own.schema.schema;
    const TableSchema& b = *other.schema.schema;
    if (a.partition_keys == b.partition_keys && a.primary_keys == b.primary_keys &&
        std::equal(a.fields.begin(), a.fields.end(), b.fields.begin(), b.fields.end(), is_same)) {
      return {};
    }
    return unsupported("branches ", quote(own.table.branch()), " and ", quote(other.table.branch()),
                       " differ in their keys, or in the names, types or ids of their columns");
  }

  const Context& context_;
  Chosen old_;
};

}  // namespace tarn::inline v1::detail
