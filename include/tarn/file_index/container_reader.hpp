#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/file_index/container_format.hpp>
#include <tarn/file_index/open_payload.hpp>

namespace tarn::inline v1 {

struct ContainerReadOptions {
  /// The host's own index types. The reader copies those that it needs.
  std::span<const FileIndexType> types{};
  /// The rows in the data file, if the host knows. An index of another length is then ignored, and
  /// an empty entry can answer IS NULL.
  std::optional<std::uint64_t> row_count{};
};

/// Asks the indexes of one data file which of its rows can match. Rows count from the file's first.
///
/// A payload is opened when a query first needs it, and what a query reads of its dictionary and
/// slices is kept until the last copy of the reader goes. Many threads may share one.
class ContainerReader {
 public:
  /// `schema` must be the one that the data file was written with: a container records neither
  /// field ids nor types.
  static Result<ContainerReader> open(AnySource source, Schema schema, const Context& context = {},
                                      const ContainerReadOptions& options = {}) {
    Context rest = context;
    if (source.size() <= small_container_size) {
      TARN_TRY(Buffer whole, read_extent(source, {0, source.size()}, context));
      source = MemorySource(std::move(whole));
      rest.counters = nullptr;  // no further read reaches the host
    }
    TARN_TRY(ContainerDirectory directory, read_container_directory(source, rest));
    auto state = std::make_shared<State>(
        State{std::move(source), std::move(schema), rest, options.row_count, std::move(directory)});
    for (const ContainerEntry& entry : state->directory.entries) {
      Index& index = state->columns[entry.column][entry.type];
      index.entry = &entry;  // as in Java, the last of a repeated entry wins
      if (const auto* type = detail::file_index::find_type(options.types, entry.type)) {
        index.host_type = *type;
      }
    }
    return ContainerReader(std::move(state));
  }

  int version() const { return state_->directory.version; }
  /// All of them, whether or not their types are known.
  std::span<const ContainerEntry> entries() const { return state_->directory.entries; }

  Result<Match> query(const Predicate& predicate) const {
    TARN_TRY(const Filter filter, bind_predicate(predicate, state_->schema, state_->context));
    return query(filter);
  }

  /// `filter` must be bound to the reader's schema.
  Result<Match> query(const Filter& filter) const {
    return evaluate(filter, [&](std::string_view column, const ColumnFilter& values) {
      return query(column, values);
    });
  }

  /// Intersects the answers of the column's indexes, and stops at the first exact one.
  Result<Match> query(std::string_view column, const ColumnFilter& filter) const {
    if (filter.ranges().empty() && !filter.matches_null()) return Match::exact({});
    const auto found = state_->columns.find(column);
    if (found == state_->columns.end()) return Match::unknown();
    const Indexes& indexes = found->second;
    if (indexes.size() == 1) return ask(indexes.begin()->second, filter);
    Match match = Match::unknown();
    for (int turn = 0; turn < 3; ++turn) {
      for (const auto& [type, index] : indexes) {
        if (turn_of(*index.entry, filter) != turn) continue;
        TARN_TRY(Match next, ask(index, filter));
        if (next.is_exact()) return next;
        match = std::move(match) & std::move(next);
        if (match.is_empty()) return match;
      }
    }
    return match;
  }

  /// The first rows in `order` out of `among`, or out of all if that is null. `among` must hold
  /// just the rows that pass the query's filter and are not deleted. Of the built-in types only
  /// `range-bitmap` answers; without one, the match is unknown.
  Result<Match> top_n(std::string_view column, const TopN& order,
                      const RowSet* among = nullptr) const {
    const auto found = state_->columns.find(column);
    if (found == state_->columns.end()) return Match::unknown();
    for (const auto& [type, index] : found->second) {
      if (!index.entry->payload || (!index.host_type && type != "range-bitmap")) continue;
      TARN_TRY(Match match,
               use(index, [&](const PayloadReader& reader) { return reader.top_n(order, among); }));
      if (!match.is_unknown()) return match;
    }
    return Match::unknown();
  }

 private:
  /// One up to this size is read whole, at once.
  static constexpr std::uint64_t small_container_size = 16384;

  struct Index {
    const ContainerEntry* entry = nullptr;
    std::optional<FileIndexType> host_type;
    detail::file_index::Lazy<std::unique_ptr<PayloadReader>> reader;  // holds null if it is no use
  };
  using Indexes = std::map<std::string_view, Index>;

  struct State {
    AnySource source;
    Schema schema;
    Context context;
    std::optional<std::uint64_t> row_count;
    ContainerDirectory directory;
    std::map<std::string_view, Indexes> columns{};
  };

  explicit ContainerReader(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  /// The cheapest go first: a Bloom filter, then bitmaps for single keys or slices for ranges.
  int turn_of(const ContainerEntry& entry, const ColumnFilter& filter) const {
    if (!entry.payload || entry.type == "bloom-filter") return 0;
    const DataType* type = find_column_type(state_->schema, entry.column);
    const auto ranges = filter.ranges().list();
    const bool points = !type || ranges.empty() || ranges[0].is_point(*type);
    return (entry.type == "bitmap") == points ? 1 : 2;
  }

  Result<Match> ask(const Index& index, const ColumnFilter& filter) const {
    if (index.entry->payload) {
      return use(index, [&](const PayloadReader& reader) { return reader.query(filter); });
    }
    if (!filter.matches_null()) return Match::exact({});
    return state_->row_count ? Match::exact(RowSet::first_n(*state_->row_count)) : Match::unknown();
  }

  /// It has one `return`, so that the answer is never moved: a Bloom probe costs less than that.
  template <class Question>
  Result<Match> use(const Index& index, const Question& question) const {
    const auto reader = index.reader.get([&] { return open_reader(index); });
    Result<Match> match = !reader    ? Result<Match>(reader.error())
                          : **reader ? question(***reader)
                                     : Result<Match>(Match::unknown());
    if (!match) [[unlikely]]
      match = settle(match.error(), *index.entry);
    return match;
  }

  Result<std::unique_ptr<PayloadReader>> open_reader(const Index& index) const {
    const ContainerEntry& entry = *index.entry;
    const DataType* type = find_column_type(state_->schema, entry.column);
    if (!type || (index.host_type && !index.host_type->open)) return nullptr;
    const AnySource payload = SliceSource(state_->source, *entry.payload);
    auto reader = index.host_type ? index.host_type->open(payload, *type, state_->context)
                                  : open_payload(entry.type, payload, *type, state_->context);
    if (!reader && reader.error().code() == ErrorCode::unsupported) return nullptr;
    const auto rows = reader && *reader ? (*reader)->row_count() : std::nullopt;
    if (rows && state_->row_count && rows != state_->row_count) return nullptr;
    return reader;
  }

  /// Names the index, and counts a fault's offset from the start of the container.
  [[gnu::cold]] static Result<Match> settle(Error error, const ContainerEntry& entry) {
    if (error.code() == ErrorCode::unsupported) return Match::unknown();
    if (const auto offset = error.offset(); offset && error.code() == ErrorCode::corrupt) {
      error = Error(error.code(), error.message(), error.host_code())
                  .at(entry.payload->offset + *offset);
    }
    return std::move(error).within(detail::file_index::index_name(entry.type, entry.column));
  }

  std::shared_ptr<const State> state_;
};

}  // namespace tarn::inline v1
