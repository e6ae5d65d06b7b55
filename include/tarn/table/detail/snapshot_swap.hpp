#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include <tarn/core/detail/sha256.hpp>
#include <tarn/table/committer.hpp>
#include <tarn/table/detail/retry.hpp>
#include <tarn/table/table.hpp>

// The last step of a commit: making a snapshot the latest, and finding out whether that happened.

namespace tarn::inline v1::detail {

inline Status write_whole_file(FileSystem& files, const std::string& path, Bytes bytes,
                               IfExists if_exists) {
  TARN_TRY(const auto file, files.create(path, if_exists));
  TARN_CHECK(file->write(bytes));
  return file->commit();
}

/// Tells a snapshot and a schema from others that get their ids after a rollback or a fast-forward.
/// Old writers give a snapshot no uuid, but the names of its manifest lists are unique too.
inline std::string fingerprint_of(const Snapshot& snapshot, const TableSchema& schema) {
  Json fields = Json::array();
  for (const Field& field : schema.fields) {
    fields.push_back(Json::array({field.id, field.name, field.type.to_string()}));
  }
  const Json parts = Json::array({snapshot.uuid.value_or(""), snapshot.base_manifest_list,
                                  snapshot.delta_manifest_list, fields, schema.options.entries()});
  return to_hex(sha256(as_bytes(dump_json(parts))));
}

/// Offers one snapshot until its fate is known. Each offer is a compare and swap, so repeating it
/// is safe, and a doubt never costs a second set of files.
class SnapshotSwap {
 public:
  SnapshotSwap(const Table& table, SnapshotCommitter* committer, const Snapshot& base,
               const Snapshot& next)
      : table_(table),
        committer_(committer),
        catalog_(committer ? nullptr : folder_of(table).snapshot_catalog()),
        base_(base),
        next_(next) {}

  /// An error means that no offer had any effect. Without `retries` there is one offer.
  Result<CommitOutcome> run(RetryBudget* retries, const std::function<bool()>& base_stands) const {
    Result<CommitOutcome> first = offer();
    if (!first || first->kind == Kind::committed) return first;
    const bool was_declined = first->kind == Kind::superseded;
    if (was_declined && !catalog_) return first;

    // A catalog declines our own commit too, if something between it and us sent that twice.
    Result<std::optional<CommitOutcome>> fate = look();
    if (fate && was_declined) return fate->value_or(CommitOutcome{});
    Error doubt = was_declined ? fate.error() : *first->cause;
    while (!fate || !*fate) {
      if (!retries || !retries->spend() || !retries->wait(table_.context())) {
        return CommitOutcome{Kind::unknown, next_, std::move(doubt)};
      }
      if (base_stands()) {
        Result<CommitOutcome> again = offer();
        if (again && again->kind == Kind::committed) return again;
      }
      fate = look();
    }
    return **std::move(fate);
  }

 private:
  using Kind = CommitOutcome::Kind;

  Result<CommitOutcome> offer() const {
    if (catalog_) return catalog_->commit(table_.branch(), base_, next_, table_.context());
    if (!committer_) return create_file();
    Result<bool> won = committer_->commit(table_, base_, next_);
    if (won.ok()) return *won ? CommitOutcome{Kind::committed, next_} : CommitOutcome{};
    if (committer_->made_nothing(won.error())) return std::move(won).error();
    return CommitOutcome{Kind::unknown, next_, std::move(won).error()};
  }

  Result<CommitOutcome> create_file() const {
    auto file = table_.files().create(folder_of(table_).snapshot_path(next_.id), IfExists::fail);
    if (!file && file.error().code() == ErrorCode::conflict) return CommitOutcome{};
    if (!file) return std::move(file).error();
    TARN_CHECK((*file)->write(as_bytes(to_json(next_))));
    Status created = (*file)->commit();
    if (created) return CommitOutcome{Kind::committed, next_};
    // Not even a conflict is a sure loss: a store's client may have retried our own request.
    if (created.error().code() != ErrorCode::conflict && !(*file)->may_have_appeared()) {
      return std::move(created).error();
    }
    return CommitOutcome{Kind::unknown, next_, std::move(created).error()};
  }

  /// The outcome, once some snapshot has the id that we asked for.
  Result<std::optional<CommitOutcome>> look() const {
    TARN_TRY(const std::optional<Snapshot> holder, holder_of_id());
    if (!holder) return std::nullopt;
    return holder->uuid == next_.uuid ? CommitOutcome{Kind::committed, next_} : CommitOutcome{};
  }

  Result<std::optional<Snapshot>> holder_of_id() const {
    if (!catalog_) return if_found(table_.snapshot(next_.id));
    TARN_TRY(std::optional<Snapshot> latest, table_.latest_snapshot());
    if (!latest || latest->id < next_.id) return std::nullopt;
    if (latest->id == next_.id) return latest;
    TARN_TRY(Snapshot earlier, table_.snapshot(next_.id));
    return earlier;
  }

  const Table& table_;
  SnapshotCommitter* committer_;
  const CatalogLink* catalog_;
  const Snapshot& base_;
  const Snapshot& next_;
};

}  // namespace tarn::inline v1::detail
