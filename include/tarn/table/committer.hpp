#pragma once

#include <cstdint>
#include <optional>

#include <tarn/table/snapshot.hpp>

namespace tarn::inline v1 {

class Table;

/// Makes a snapshot the table's latest. A host with a lock service or a catalog of its own
/// implements this. A table from a `RestCatalog` needs none.
class SnapshotCommitter {
 public:
  virtual ~SnapshotCommitter() = default;
  /// Compare and swap: true if `next` is now committed, and false if this call will never commit it
  /// because `base` is no longer the latest. After an error the outcome is unknown, and the same
  /// `next` may be offered again.
  virtual Result<bool> commit(const Table& table, const Snapshot& base, const Snapshot& next) = 0;
  /// Whether an error from `commit` proves that the call had no effect, as a denied permission
  /// does. Maintenance then fails at once and removes its files.
  virtual bool made_nothing(const Error& /*error*/) const { return false; }
};

struct CommitOutcome {
  enum class Kind : std::uint8_t {
    committed,
    /// Another commit, a rollback or a schema change came first. Nothing refers to the new
    /// payloads.
    superseded,
    /// `snapshot` may be committed, now or later, so its files must stay.
    unknown,
  };

  Kind kind = Kind::superseded;
  std::optional<Snapshot> snapshot{};  ///< Absent if superseded, or if there was nothing to commit.
  std::optional<Error> cause{};        ///< Of an unknown outcome.
};

}  // namespace tarn::inline v1
