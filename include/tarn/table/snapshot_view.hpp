#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/split/split.hpp>
#include <tarn/table/detail/view_chooser.hpp>
#include <tarn/table/read_options.hpp>
#include <tarn/table/table.hpp>

namespace tarn::inline v1 {
namespace detail {
struct LoadedFiles;
struct ViewParts;

// These are templates only so that tarn/compiled/planner.hpp can leave their code to another unit.

template <class = void>
Result<ViewChooser::Chosen> choose_by_options(const ViewChooser& chooser, const Table& origin,
                                              const Options& overrides) {
  return chooser.by_options(origin, overrides);
}

/// The latest snapshot if `id` is absent.
template <class = void>
Result<ViewChooser::Chosen> choose_snapshot(const ViewChooser& chooser, const Table& table,
                                            std::optional<std::int64_t> id) {
  return id ? chooser.at(table, *id) : chooser.latest(table);
}

}  // namespace detail

/// A table frozen at one moment: a schema, a snapshot, its indexes and the list of its manifests.
/// It reads no manifest, and leaves each query to read those that it needs. It is immutable and
/// cheap to copy, so many threads and many queries may share one.
class SnapshotView {
 public:
  /// What a read of the table means: the branch and the snapshot that its options choose, with
  /// `overrides` beating the stored ones in this call and in each query. An earlier snapshot has
  /// the columns that it had. `context` becomes the table's.
  static Result<SnapshotView> open(FileSystem& files, std::string location,
                                   const Options& overrides, const Context& context) {
    TARN_TRY(auto folder, detail::TableFolder::of(std::move(location), {}));
    return open(detail::TableParts::join(files, std::move(folder), context), overrides, context);
  }

  /// With no override but the branch, if that is not empty.
  static Result<SnapshotView> open(FileSystem& files, std::string location,
                                   const Context& context = {}, std::string branch = {}) {
    Options overrides;
    if (!branch.empty()) overrides.set("branch", std::move(branch));
    return open(files, std::move(location), overrides, context);
  }

  /// Of a table that is open. `context` serves this call alone.
  static Result<SnapshotView> open(const Table& table, const Options& overrides,
                                   const Context& context) {
    return of(detail::choose_by_options(detail::ViewChooser(context), table, overrides));
  }

  /// The latest snapshot of the table's branch under the latest schema, as maintenance needs it.
  /// A query is refused if the table's options ask for other rows.
  static Result<SnapshotView> latest(const Table& table, const Context& context) {
    return of(detail::choose_snapshot(detail::ViewChooser(context), table, std::nullopt));
  }

  /// An earlier snapshot of the table's branch, under the schema that it had.
  static Result<SnapshotView> at(const Table& table, std::int64_t snapshot_id,
                                 const Context& context) {
    return of(detail::choose_snapshot(detail::ViewChooser(context), table, snapshot_id));
  }

  /// What `open` would give now, even after a rollback or a fast-forward. A view from `latest` or
  /// `at` gives the latest. It reads only what is new, and takes one round trip if it follows the
  /// latest snapshot and nothing is. Manifests that a cache holds serve the new view too.
  Result<SnapshotView> refreshed(const Context& context) const {
    const detail::ViewChooser chooser(context, reading_);
    if (!reading_->origin) return of(detail::choose_snapshot(chooser, state_->table, std::nullopt));
    return of(detail::choose_by_options(chooser, *reading_->origin, reading_->overrides));
  }

  /// It gives the schemas of this view's branch and history.
  const Table& table() const { return *table_; }
  const TableSchema& schema() const { return *state_->schema.schema; }
  /// What queries go by: the latest schema's options, under the overrides.
  const Options& options() const { return reading_->options; }
  /// Nothing for a table that was never written.
  const std::optional<Snapshot>& snapshot() const { return state_->snapshot; }
  const std::vector<IndexEntry>& indexes() const { return state_->indexes->entries; }

  /// The branch whose schemas and row ids a split of this view has. Under `scan.fallback-branch` or
  /// `scan.primary-branch` there are two, and splits are marked as Paimon marks them.
  const Table& table_of(const Split& split) const {
    const auto& other = reading_->choice.other;
    const bool is_others = other && other->is_primary != split.reads_fallback_branch();
    return is_others ? reading_->other->state->table : table();
  }

  Result<AnySource> open_index(const IndexEntry& entry) const {
    FileSystem* const own = table().context().files;
    return (own ? *own : table().files())
        .open_file(detail::file_ref(table().index_path(entry), entry.file_size));
  }

 private:
  friend class TableView;
  friend struct detail::ViewParts;

  explicit SnapshotView(std::shared_ptr<const detail::Reading> reading)
      : reading_(std::move(reading)),
        state_(reading_->state.get()),
        table_(reading_, &state_->table) {}

  static Result<SnapshotView> of(Result<std::shared_ptr<const detail::Reading>> chosen) {
    TARN_TRY(auto reading, std::move(chosen));
    return SnapshotView(std::move(reading));
  }

  std::shared_ptr<const detail::Reading> reading_;
  const detail::ViewState* state_;  // that of `reading_`
  std::shared_ptr<const Table> table_;
  std::shared_ptr<const detail::LoadedFiles> files_;  // null unless this is a `TableView`
};

namespace detail {

struct ViewParts {
  static const ViewState& state(const SnapshotView& view) { return *view.state_; }
  static const Reading& reading(const SnapshotView& view) { return *view.reading_; }
  static const LoadedFiles* files(const SnapshotView& view) { return view.files_.get(); }
  /// The view must have one.
  static SnapshotView other_branch(const SnapshotView& view) {
    return SnapshotView(view.reading_->other);
  }
};

}  // namespace detail
}  // namespace tarn::inline v1
