#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/table/detail/view_state.hpp>
#include <tarn/table/table.hpp>

namespace tarn::inline v1 {
namespace detail {
struct LoadedFiles;
struct ViewParts;
}  // namespace detail

/// A table frozen at one moment: a schema, a snapshot, its indexes and the list of its manifests.
/// It reads no manifest, and leaves each query to read those that it needs. It is immutable and
/// cheap to copy, so many threads and many queries may share one.
class SnapshotView {
 public:
  /// As `Table::open` and then `latest`, in fewer round trips. `context` becomes the table's.
  static Result<SnapshotView> open(FileSystem& files, std::string location,
                                   const Context& context = {}, std::string branch = {}) {
    TARN_TRY(auto folder, detail::TableFolder::of(std::move(location), std::move(branch)));
    return latest(detail::TableParts::join(files, std::move(folder), context), context);
  }

  /// The latest snapshot, under the latest schema. `context` serves this call alone.
  static Result<SnapshotView> latest(const Table& table, const Context& context) {
    return of(detail::ViewLoader(table, context).latest());
  }

  /// An earlier snapshot, under the schema that it had.
  static Result<SnapshotView> at(const Table& table, std::int64_t snapshot_id,
                                 const Context& context) {
    return of(detail::ViewLoader(table, context).at(snapshot_id));
  }

  /// The table as it is now, even after a rollback or a fast-forward. It reads only what is new,
  /// and takes one round trip if nothing is. Manifests that a cache holds serve the new view too.
  Result<SnapshotView> refreshed(const Context& context) const {
    return of(detail::ViewLoader(state_->table, context).after(state_));
  }

  /// It gives the schemas of this view's history.
  const Table& table() const { return *table_; }
  const TableSchema& schema() const { return *state_->schema.schema; }
  /// Nothing for a table that was never written.
  const std::optional<Snapshot>& snapshot() const { return state_->snapshot; }
  const std::vector<IndexEntry>& indexes() const { return state_->indexes->entries; }

  Result<AnySource> open_index(const IndexEntry& entry) const {
    FileSystem* const own = table().context().files;
    return (own ? *own : table().files())
        .open_file(detail::file_ref(table().index_path(entry), entry.file_size));
  }

 private:
  friend class TableView;
  friend struct detail::ViewParts;

  explicit SnapshotView(std::shared_ptr<const detail::ViewState> state)
      : state_(std::move(state)), table_(state_, &state_->table) {}

  static Result<SnapshotView> of(Result<std::shared_ptr<const detail::ViewState>> loaded) {
    TARN_TRY(auto state, std::move(loaded));
    return SnapshotView(std::move(state));
  }

  std::shared_ptr<const detail::ViewState> state_;
  std::shared_ptr<const Table> table_;
  std::shared_ptr<const detail::LoadedFiles> files_;  // null unless this is a `TableView`
};

namespace detail {

struct ViewParts {
  static const ViewState& state(const SnapshotView& view) { return *view.state_; }
  static const LoadedFiles* files(const SnapshotView& view) { return view.files_.get(); }
};

}  // namespace detail
}  // namespace tarn::inline v1
