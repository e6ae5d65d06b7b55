#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <tarn/index/key_cursor.hpp>
#include <tarn/rows/match.hpp>

namespace tarn::inline v1 {

/// What a lookup would take, as far as an open index can tell without making it.
struct IndexCost {
  std::uint64_t bytes = 0;  ///< To read.
  double share = 1;         ///< Of the payload's rows, about how many would match.
};

/// One open payload of a global index. Many threads and queries may share it, so it reads and
/// allocates under the context of each call.
///
/// To batch reads across files, tarn may fail one and repeat the call once its bytes have arrived.
/// So return a source's error as it is, and do not remember it.
class IndexReader {
 public:
  virtual ~IndexReader() = default;

  /// Ids count from the start of the payload's row range. After an unknown match or
  /// `ErrorCode::unsupported`, its rows count as unindexed.
  virtual Result<Match> query(const Filter& filter, const Context& context) const = 0;

  /// Nothing: the planner assumes that all of the payload is read, and that any row may match.
  virtual Result<std::optional<IndexCost>> estimate(const Filter& /*filter*/,
                                                    const Context& /*context*/) const {
    return std::nullopt;
  }

  /// Exactly how many rows match `test`, a leaf of a filter, without building them. Nothing: it
  /// cannot tell, and `query` must be asked.
  virtual Result<std::optional<std::uint64_t>> count(const Filter& /*test*/,
                                                     const Context& /*context*/) const {
    return std::nullopt;
  }

  /// Walks the column's keys that are among `values`. It reads nothing yet, and the cursor's memory
  /// is that of `context`. Null: it cannot, as when a row has several keys.
  virtual Result<std::unique_ptr<KeyCursor>> keys(const ColumnFilter& /*values*/, KeyWalk /*walk*/,
                                                  const Context& /*context*/) const {
    return std::unique_ptr<KeyCursor>();
  }

  /// The most memory that it will hold. Only a reader that says is kept in `Context::cache`.
  virtual std::optional<std::uint64_t> size_in_bytes() const { return std::nullopt; }

  /// As `keys`, for a composite key: it walks those that match `filter`, and fills
  /// `KeyBatch::components`. They ascend column by column with NULL first, except that keys which
  /// have a FLOAT or DOUBLE zero in one column, and agree before it, may come in any order.
  virtual Result<std::unique_ptr<KeyCursor>> composite_keys(const Filter& /*filter*/,
                                                            KeyWalk /*walk*/,
                                                            const Context& /*context*/) const {
    return std::unique_ptr<KeyCursor>();
  }
};

}  // namespace tarn::inline v1
