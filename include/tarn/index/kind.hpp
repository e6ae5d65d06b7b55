#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/core/options.hpp>
#include <tarn/index/composite_key.hpp>
#include <tarn/index/reader.hpp>
#include <tarn/io/source.hpp>

namespace tarn::inline v1 {

class IndexFamily;
struct FileIndexType;

/// A payload of a global index, and what its table says about it. It lasts only for the call.
struct IndexPayload {
  AnySource source;
  const Field& column;
  const Options& options;       ///< The table's, under the query's overrides.
  std::optional<Bytes> meta{};  ///< What its builder returned.
  /// If present, it holds exactly the ids below this number.
  std::optional<std::uint64_t> dense_row_count{};
  std::string_view path{};  ///< Empty if it has none that a cache could know it by.
};

/// Two keys, between which lie all those of a payload. Nothing: it has none but NULL.
using KeyBounds = std::optional<std::pair<Key, Key>>;

/// All that tarn knows of one kind of index. Any member but the name may be left out.
struct IndexKind {
  std::string name;  ///< As manifests and file index containers spell it.

  /// Whether a file that has these first and last 64 bytes, or fewer if it is shorter, may be a
  /// global index of this kind on `column`.
  std::function<bool(Bytes head, Bytes tail, const Field& column)> recognises{};
  /// Whether its global indexes on `column` can answer `test`, a leaf of a filter on that column.
  std::function<bool(const Field& column, const Filter& test)> answers{};
  /// False if a payload's metadata shows that no row matches, so that it need not be opened.
  std::function<Result<bool>(Bytes meta, const Field& column, const Filter& test)> may_match{};
  /// Of `context`, the reader may keep only `memory`, `limits`, `codecs`, `kernels` and `cache`.
  std::function<Result<std::unique_ptr<IndexReader>>(const IndexPayload&, const Context& context)>
      open{};
  /// Builds its global indexes, and should claim no other kind's.
  std::shared_ptr<const IndexFamily> family{};

  std::shared_ptr<const FileIndexType> file_index{};  ///< Its form beside a data file.

  /// Reads a payload's metadata. A kind that has this is asked for `IndexReader::keys` and
  /// `IndexReader::count`, so that it can answer a query by itself.
  std::function<Result<KeyBounds>(Bytes meta, const Field& column)> key_bounds{};

  /// Whether its payloads have keys of several columns. Each `column` above is then the
  /// `index_key` of those, and each `test` is any filter over them. Paimon gives such payloads the
  /// type of those on one column, so two kinds may share a name.
  bool is_composite = false;
};

}  // namespace tarn::inline v1
