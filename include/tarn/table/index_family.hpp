#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/arrow/c_abi.hpp>
#include <tarn/index/kind.hpp>
#include <tarn/io/file_system.hpp>
#include <tarn/table/table_schema.hpp>

// How a kind of global index plugs into declarations and maintenance.

namespace tarn::inline v1 {

/// One global index, with its options resolved.
struct IndexDefinition {
  std::string type;  ///< Paimon's name for the payload, such as `btree` or `ivf-flat`.
  Field column;
  /// The table's options, under the column's own, under the caller's. See `define_index`.
  Options options{};
  std::vector<Field> extra_columns{};  ///< Of a composite key, those that follow `column`.

  /// The `index_key` of its columns.
  Field key() const {
    std::vector<Field> columns{column};
    columns.insert(columns.end(), extra_columns.begin(), extra_columns.end());
    return index_key(std::move(columns));
  }

  friend bool operator==(const IndexDefinition&, const IndexDefinition&) = default;
};

/// What one build may use.
struct BuildResources {
  Context context{};
  /// A builder that can spill stays near this many bytes.
  std::uint64_t memory_budget = std::uint64_t{256} << 20;
  FileSystem* spill_files = nullptr;  ///< Null: passing the budget is an error instead.
  std::string spill_folder{};
};

/// Consecutive values of one column. Both are null for rows that were written before it was added.
struct ColumnBatch {
  const ArrowSchema* type = nullptr;
  const ArrowArray* values = nullptr;
};

/// Makes one payload from consecutive rows. The first row has id 0.
class PayloadBuilder {
 public:
  virtual ~PayloadBuilder() = default;
  /// `values` is the column itself, not a struct around it, and lasts only for the call.
  virtual Status add(const ArrowSchema& type, const ArrowArray& values) = 0;
  /// Rows that were written before the column was added.
  virtual Status add_nulls(std::uint64_t count) = 0;
  /// Writes the payload and returns the metadata for its manifest entry. Returns nothing, and
  /// writes nothing, if these rows need no payload.
  virtual Result<std::optional<ByteVector>> finish(AnySink out) = 0;
  /// For a composite key, in place of `add` and `add_nulls`: `count` values of each of its columns.
  virtual Status add_columns(std::span<const ColumnBatch> /*columns*/, std::uint64_t /*count*/) {
    return detail::unsupported("the builder takes no composite key");
  }
};

/// A payload that a table lists.
struct StoredPayload {
  Bytes meta;                               ///< From its manifest entry.
  std::function<Result<AnySource>()> open;  ///< Call it only if `meta` does not tell enough.
};

enum class PayloadFit : std::uint8_t {
  compatible,
  incompatible,  ///< Every payload of the column is replaced.
  foreign,       ///< A variant that the family does not know. It stays, and so do its rows.
};

/// How much of a payload is read to see that it is whole: the option `tarn.payload-check`.
enum class PayloadCheck : std::uint8_t {
  none,
  quick,  ///< Its size, and about what opening it takes.
  full,
};

/// Builds the indexes of some types. Many threads may call it at once.
class IndexFamily {
 public:
  virtual ~IndexFamily() = default;
  virtual bool builds(std::string_view type) const = 0;
  /// Checks the column's type and the options, without touching data.
  virtual Status validate(const IndexDefinition& definition, const TableSchema& schema) const = 0;
  virtual Result<std::unique_ptr<PayloadBuilder>> new_builder(
      const IndexDefinition& definition, const BuildResources& resources) const = 0;
  /// Asked only about payloads of the definition's own type, built for the column's present type.
  virtual Result<PayloadFit> fit(const IndexDefinition& /*definition*/,
                                 const StoredPayload& /*payload*/,
                                 const Context& /*context*/) const {
    return PayloadFit::compatible;
  }
  /// Looks inside a payload that has its listed size. `ErrorCode::corrupt` has it rebuilt, and
  /// `unsupported` leaves it alone. Read under `context`, and return a source's error as it is: the
  /// call is repeated once those bytes have been fetched.
  virtual Status check_payload(std::string_view /*type*/, const IndexPayload& /*payload*/,
                               PayloadCheck /*depth*/, const Context& /*context*/) const {
    return detail::unsupported("only its size was checked");
  }
  /// About how much a builder must hold for `rows`, whatever its budget. Maintenance runs no more
  /// builds at a time than its memory has room for.
  virtual std::uint64_t least_memory(const IndexDefinition& /*definition*/,
                                     std::uint64_t /*rows*/) const {
    return 0;
  }
  /// As `builds`, for definitions that have `extra_columns`.
  virtual bool builds_composite(std::string_view /*type*/) const { return false; }
};

/// The families that a host links. The first that builds a type is used for it.
using IndexFamilies = std::vector<std::shared_ptr<const IndexFamily>>;

namespace detail {

/// "column 'a'", or "key 'a,b'".
inline std::string describe_key(const Field& key) {
  return concat(is_composite_key(key) ? "key " : "column ", quote(key.name));
}

inline IndexDefinition define_on_key(std::string type, const Field& key, Options options = {}) {
  const auto columns = key_columns(key);
  return {std::move(type), columns[0], std::move(options), {columns.begin() + 1, columns.end()}};
}

inline Result<const IndexFamily*> family_for(const IndexFamilies& families,
                                             const IndexDefinition& definition) {
  const bool is_composite = !definition.extra_columns.empty();
  for (const auto& family : families) {
    if (is_composite ? family->builds_composite(definition.type) : family->builds(definition.type))
      return family.get();
  }
  if (is_composite) {
    return unsupported("none of the given index families can build an index of type ",
                       quote(definition.type), " on the composite key ",
                       quote(definition.key().name),
                       ". Paimon has such keys only in btree indexes");
  }
  return unsupported("column ", quote(definition.column.name), " asks for a global index of type ",
                     quote(definition.type), ", which none of the given index families can build");
}

}  // namespace detail
}  // namespace tarn::inline v1
