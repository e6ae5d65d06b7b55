#pragma once

// What the extension asks of tarn. Only planning.cpp includes the planner, which takes minutes to
// compile, and it knows nothing of DuckDB.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/arrow/array_view.hpp>
#include <tarn/core/options.hpp>
#include <tarn/io/block_cache.hpp>
#include <tarn/io/file_system.hpp>
#include <tarn/merge/key_reader.hpp>
#include <tarn/rows/row_selection.hpp>
#include <tarn/types/predicate.hpp>

namespace tarn_duckdb {

/// What one call borrows from the engine.
struct Host {
  tarn::FileSystem* files = nullptr;  ///< It must outlive the views that were opened through it.
  std::shared_ptr<tarn::BlockCache> cache{};
  bool is_remote = false;
};

/// `COUNT(*)`, and `MIN` and `MAX` of some columns.
struct Totals {
  bool count = false;
  std::vector<std::string> min{};
  std::vector<std::string> max{};
};

struct Limit {
  tarn::TopN top{};
  std::string order_by{};  ///< Empty: any rows will do.
};

struct Request {
  tarn::Predicate where{};
  tarn::Schema columns{};  ///< All that may be read, those of `where` among them.
  std::optional<std::uint64_t> lookup_budget{};
  /// At most one of these says what becomes of the rows, so that tarn may give fewer.
  std::optional<Totals> totals{};
  std::optional<Limit> limit{};
  bool takes_keys = false;  ///< Whether the values of the one column may come from its indexes.
};

/// The `Totals` of the rows that no split has.
struct KnownTotals {
  std::uint64_t count = 0;
  std::vector<std::optional<tarn::Key>> min{};
  std::vector<std::optional<tarn::Key>> max{};
};

struct DataFile {
  std::string path{};
  std::uint64_t size = 0;
  std::uint64_t row_count = 0;
};

struct StoredColumn {
  std::size_t file = 0;  ///< In `Group::files`.
  tarn::ValueRecipe value;
};

/// Rows to read from files that hold different columns of them.
struct Group {
  tarn::RowSelection rows{};
  bool needs_filter = true;
  std::vector<DataFile> files{};
  /// For each of `Request::columns`: none if it is NULL, and several if they share a ROW's members.
  std::vector<std::vector<StoredColumn>> columns{};
};

using Profile = std::vector<std::pair<std::string, std::string>>;

/// A query's rows: those of its splits, and either keys or known totals.
class Plan {
 public:
  virtual ~Plan() = default;
  virtual std::size_t split_count() const = 0;
  /// How many threads the splits can keep busy, roughly.
  virtual std::uint64_t useful_threads() const = 0;
  /// It first merges the split by primary key, if that is needed. Threads may call it at once.
  virtual tarn::Result<std::vector<Group>> groups_of(std::size_t split, tarn::KeyReader& keys) = 0;
  virtual const std::optional<KnownTotals>& known_totals() const = 0;
  /// At most `key_batch_size` values, which last until the next call. Null after the last. For one
  /// thread at a time.
  virtual tarn::Result<const tarn::ArrowView*> next_keys() = 0;
  /// What each step has pruned so far. Threads may call it at any time.
  virtual Profile profile() const = 0;

  static constexpr std::size_t key_batch_size = 2048;
};

struct IndexInfo {
  std::vector<std::string> columns{};
  std::string type{};
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::optional<std::uint64_t> rows_covered{};  ///< Known only for one column with row ids.
  std::uint64_t rows_in_table = 0;
};

/// A table at one moment. Immutable.
class View {
 public:
  using Shared = std::shared_ptr<const View>;

  static tarn::Result<Shared> open(const std::string& location, const tarn::Options& overrides,
                                   const Host& host);
  virtual ~View() = default;
  virtual tarn::Result<Shared> refreshed(const Host& host) const = 0;

  virtual const tarn::Schema& columns() const = 0;
  virtual bool has_primary_key() const = 0;
  virtual const tarn::Options& options() const = 0;
  /// The records in its files, which may be more than its rows.
  virtual std::uint64_t record_count() const = 0;
  virtual tarn::Result<std::unique_ptr<Plan>> plan(const Request& request,
                                                   const Host& host) const = 0;
  virtual tarn::Result<std::vector<IndexInfo>> indexes(const Host& host) const = 0;
};

}  // namespace tarn_duckdb
