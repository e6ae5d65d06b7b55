#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <tarn/core/options.hpp>
#include <tarn/file_index/payload_sink.hpp>
#include <tarn/io/source.hpp>
#include <tarn/rows/match.hpp>

// What an index type implements. A payload is the bytes of one index on one column.

namespace tarn::inline v1 {

class ArrowView;

/// Answers queries from one payload. Many threads may call it at once.
class PayloadReader {
 public:
  virtual ~PayloadReader() = default;

  /// Rows count from the start of the data file.
  virtual Result<Match> query(const ColumnFilter& filter) const = 0;

  /// The first rows in `order`, out of `among` or, if that is null, out of all.
  virtual Result<Match> top_n(const TopN& /*order*/, const RowSet* /*among*/) const {
    return Match::unknown();
  }

  /// The same, with the query's own context in place of the one that opened the reader.
  Result<Match> query(const ColumnFilter& filter, const Context& context) const {
    return query_with(filter, context);
  }
  Result<Match> top_n(const TopN& order, const RowSet* among, const Context& context) const {
    return top_n_with(order, among, context);
  }

  /// How many rows were indexed, if the payload records it.
  virtual std::optional<std::uint64_t> row_count() const { return std::nullopt; }

 protected:
  /// A type that reads during a query overrides these too, and reads with `context`. It must keep
  /// nothing that came from that context's memory, and must return a source's error as it is.
  virtual Result<Match> query_with(const ColumnFilter& filter, const Context& /*context*/) const {
    return query(filter);
  }
  virtual Result<Match> top_n_with(const TopN& order, const RowSet* among,
                                   const Context& /*context*/) const {
    return top_n(order, among);
  }
};

/// Builds one payload: values are added in row order, and then it is written, once. A type
/// overrides `write_to` to stream its payload, or else `serialize`.
class PayloadWriter {
 public:
  virtual ~PayloadWriter() = default;

  /// The next rows of a scalar column, with nothing for a null. Their bytes last only for the call.
  virtual Status add(std::span<const std::optional<Datum>> values) = 0;

  /// The next rows of a column of any other type.
  virtual Status add_nested(const ArrowView& /*values*/) {
    return detail::unsupported("the index type takes only scalar columns");
  }

  /// Returns whether there is a payload. Readers take its absence to mean that the column has no
  /// value, and skip the file: a writer that gives up must return an error instead.
  virtual Result<bool> write_to(PayloadSink& sink) {
    TARN_TRY(const auto bytes, serialize());
    if (bytes) TARN_CHECK(sink.write(*bytes));
    return bytes.has_value();
  }

 protected:
  /// The whole payload, which may have no bytes; or nothing, as when `write_to` returns false.
  virtual Result<std::optional<ByteVector>> serialize() {
    return detail::unsupported("the index type overrides neither write_to nor serialize");
  }
};

/// A host's own index type. One with the name of a built-in type takes its place.
struct FileIndexType {
  std::string name;
  /// `ErrorCode::unsupported`, from here or from a query, makes the answer unknown. The reader must
  /// copy the arguments that it keeps.
  std::function<Result<std::unique_ptr<PayloadReader>>(AnySource payload, const DataType& type,
                                                       const Context& context)>
      open{};
  /// `options` are the column's own, with short keys such as `fpp`.
  std::function<Result<std::unique_ptr<PayloadWriter>>(const DataType& type, const Options& options,
                                                       const Context& context)>
      create{};
};

namespace detail::file_index {

inline const FileIndexType* find_type(std::span<const FileIndexType> types, std::string_view name) {
  for (const FileIndexType& type : types) {
    if (type.name == name) return &type;
  }
  return nullptr;
}

}  // namespace detail::file_index
}  // namespace tarn::inline v1
