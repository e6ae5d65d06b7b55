#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include <tarn/core/context.hpp>
#include <tarn/types/datum.hpp>

namespace tarn::inline v1 {

/// How to walk the keys of an index.
struct KeyWalk {
  bool descending = false;
  bool with_ids = true;  ///< False: only how many rows each key has.
};

/// Consecutive keys of a walk. There is at least one, and each has at least one row.
struct KeyBatch {
  std::span<const Datum> keys;
  /// For each key, how many of the batch's rows belong to it and to the keys before it.
  std::span<const std::uint64_t> ends;
  /// The rows of each key in turn, ascending within a key whichever way the walk goes. Empty unless
  /// `KeyWalk::with_ids`.
  std::span<const std::uint64_t> ids;
  /// Whether the last key has more ids, and so starts the next batch too. Never without ids.
  bool continues = false;
  /// For composite keys, whose `keys` mean nothing: the value of each column of the first key, then
  /// of the second, and so on. Nothing stands for NULL.
  std::span<const std::optional<Datum>> components{};
};

/// A walk over keys in Paimon's order, in which -0.0 and 0.0 are two keys. It leaves out NULL. It
/// has one owner, and its reader must stay where it is for as long as it lasts.
class KeyCursor {
 public:
  virtual ~KeyCursor() = default;

  /// False at the end. `batch` is valid until the next call. A call that fails leaves the position
  /// as it was, so it can be repeated.
  virtual Result<bool> next(KeyBatch& batch, const Context& context) = 0;
};

}  // namespace tarn::inline v1
