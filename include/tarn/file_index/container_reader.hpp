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
/// slices is kept, in the memory of the context given to `open`, until the last copy of the reader
/// goes. Many threads may share one, and each query may bring a context of its own.
template <Source S>
class BasicContainerReader {
 public:
  /// `schema` must be the one that the data file was written with: a container records neither
  /// field ids nor types.
  static Result<BasicContainerReader> open(S source, Schema schema, const Context& context = {},
                                           const ContainerReadOptions& options = {}) {
    using namespace detail::file_index;
    const std::uint64_t size = source.size();
    const std::uint64_t wanted = size <= small_container_size ? size : container_probe_size;
    TARN_TRY(Buffer head, read_extent(source, {0, probe_size(wanted, size, context)}, context));
    TARN_TRY(ContainerDirectory directory, read_directory_after(head, source, context));
    auto state =
        std::make_shared<State>(State{std::move(source), std::move(head), std::move(schema),
                                      context, options.row_count, std::move(directory)});
    for (const ContainerEntry& entry : state->directory.entries) {
      Index& index = state->columns[entry.column][entry.type];
      index.entry = &entry;  // as in Java, the last of a repeated entry wins
      if (const TypeTraits* traits = find_built_in(entry.type)) index.traits = *traits;
      if (const FileIndexType* type = find_type(options.types, entry.type)) {
        index.host_type = *type;
        index.traits.answers_top_n = true;
      }
    }
    return BasicContainerReader(std::move(state));
  }

  int version() const { return state_->directory.version; }
  /// All of them, whether or not their types are known.
  std::span<const ContainerEntry> entries() const { return state_->directory.entries; }

  Result<Match> query(const Predicate& predicate) const {
    return query(predicate, state_->context);
  }
  Result<Match> query(const Predicate& predicate, const Context& context) const {
    TARN_TRY(const Filter filter, bind_predicate(predicate, state_->schema, context));
    return query(filter, context);
  }

  /// `filter` must be bound to the reader's schema.
  Result<Match> query(const Filter& filter) const { return query(filter, state_->context); }
  Result<Match> query(const Filter& filter, const Context& context) const {
    // Setting out to walk a tree costs as much as a Bloom probe.
    if (filter.kind == Filter::Kind::column) return query(filter.column, filter.values, context);
    return evaluate(filter, [&](std::string_view column, const ColumnFilter& values) {
      return query(column, values, context);
    });
  }

  /// Intersects the answers of the column's indexes, and stops at the first exact one.
  Result<Match> query(std::string_view column, const ColumnFilter& filter) const {
    return query(column, filter, state_->context);
  }
  Result<Match> query(std::string_view column, const ColumnFilter& filter,
                      const Context& context) const {
    if (filter.ranges().empty() && !filter.matches_null()) return Match::exact({});
    const auto found = state_->columns.find(column);
    if (found == state_->columns.end()) return Match::unknown();
    const Indexes& indexes = found->second;
    if (indexes.size() == 1) return ask(indexes.begin()->second, filter, context);
    return ask_all(indexes, filter, context);
  }

  /// The first rows in `order` out of `among`, or out of all if that is null. `among` must hold
  /// just the rows that pass the query's filter and are not deleted. Of the built-in types only
  /// `range-bitmap` answers; without one, the match is unknown.
  Result<Match> top_n(std::string_view column, const TopN& order,
                      const RowSet* among = nullptr) const {
    return top_n(column, order, among, state_->context);
  }
  Result<Match> top_n(std::string_view column, const TopN& order, const RowSet* among,
                      const Context& context) const {
    const auto found = state_->columns.find(column);
    if (found == state_->columns.end()) return Match::unknown();
    for (const auto& [type, index] : found->second) {
      if (!index.entry->payload || !index.traits.answers_top_n) continue;
      TARN_TRY(Match match, use(index, context, [&](const PayloadReader& reader) {
                 return reader.top_n(order, among, context);
               }));
      if (!match.is_unknown()) return match;
    }
    return Match::unknown();
  }

 private:
  /// One up to this size is read whole, at once.
  static constexpr std::uint64_t small_container_size = 16384;
  /// Less of a payload than this, read with the directory, may well lack part of its header.
  static constexpr std::uint64_t least_useful_head = 2048;
  /// With the default sizes, a list of blocks takes less than this part of its payload.
  static constexpr std::uint64_t block_list_ratio = 256;

  using Opened = Result<std::unique_ptr<PayloadReader>>;

  struct Index {
    const ContainerEntry* entry = nullptr;
    detail::file_index::TypeTraits traits;
    std::optional<FileIndexType> host_type;
    detail::file_index::Lazy<Buffer> head;  // so that a failure later in the header keeps it
    detail::file_index::Lazy<std::unique_ptr<PayloadReader>> reader;  // holds null if it is no use
  };
  using Indexes = std::map<std::string_view, Index>;

  /// An order of names that makes no call, since most differ in size or in their first bytes.
  struct ShorterFirst {
    bool operator()(std::string_view a, std::string_view b) const {
      if (a.size() != b.size()) return a.size() < b.size();
      const auto [left, right] = std::mismatch(a.begin(), a.end(), b.begin());
      return left != a.end() && *left < *right;
    }
  };

  struct State {
    S source;
    Buffer head;
    Schema schema;
    Context context;
    std::optional<std::uint64_t> row_count;
    ContainerDirectory directory;
    std::map<std::string_view, Indexes, ShorterFirst> columns{};
  };

  explicit BasicContainerReader(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  int turn_of(const Index& index, const ColumnFilter& filter) const {
    if (!index.entry->payload) return 0;
    const DataType* type = find_column_type(state_->schema, index.entry->column);
    const auto ranges = filter.ranges().list();
    const bool keys = !type || ranges.empty() || ranges[0].is_point(*type);
    return keys ? index.traits.turn_for_keys : index.traits.turn_for_ranges;
  }

  [[gnu::noinline]] Result<Match> ask_all(const Indexes& indexes, const ColumnFilter& filter,
                                          const Context& context) const {
    Match match = Match::unknown();
    for (int turn = 0; turn <= detail::file_index::last_turn; ++turn) {
      for (const auto& [type, index] : indexes) {
        if (turn_of(index, filter) != turn) continue;
        TARN_TRY(Match next, ask(index, filter, context));
        if (next.is_exact()) return next;
        match = std::move(match) & std::move(next);
        if (match.is_empty()) return match;
      }
    }
    return match;
  }

  Result<Match> ask(const Index& index, const ColumnFilter& filter, const Context& context) const {
    if (index.entry->payload) {
      return use(index, context,
                 [&](const PayloadReader& reader) { return reader.query(filter, context); });
    }
    if (!filter.matches_null()) return Match::exact({});
    return state_->row_count ? Match::exact(RowSet::first_n(*state_->row_count)) : Match::unknown();
  }

  /// It has one `return`, so that the answer is never moved: a Bloom probe costs less than that.
  template <class Question>
  Result<Match> use(const Index& index, const Context& context, const Question& question) const {
    const auto reader = index.reader.get([&] { return open_reader(index, context); });
    Result<Match> match = !reader    ? Result<Match>(reader.error())
                          : **reader ? question(***reader)
                                     : Result<Match>(Match::unknown());
    if (!match) [[unlikely]]
      match = settle(match.error(), *index.entry);
    return match;
  }

  [[gnu::noinline]] Opened open_reader(const Index& index, const Context& context) const {
    TARN_CHECK(detail::check_cancelled(context));
    const DataType* type = find_column_type(state_->schema, index.entry->column);
    if (!type) return nullptr;
    Opened reader =
        index.host_type ? open_host_type(index, *type) : open_built_in_type(index, *type, context);
    if (!reader && reader.error().code() == ErrorCode::unsupported) return nullptr;
    const auto rows = reader && *reader ? (*reader)->row_count() : std::nullopt;
    if (rows && state_->row_count && rows != state_->row_count) return nullptr;
    return reader;
  }

  /// The part of `payload` that was read with the directory.
  Buffer held_start(Extent payload) const {
    const std::uint64_t held = state_->head.bytes.size();
    if (payload.offset >= held) return {};
    return state_->head.slice(payload.offset, std::min(payload.size, held - payload.offset));
  }

  /// The reader outlives the query that opens it, so it gets the container's context.
  Opened open_host_type(const Index& index, const DataType& type) const {
    if (!index.host_type->open) return nullptr;
    const Extent payload = *index.entry->payload;
    Buffer held = held_start(payload);
    if (held.bytes.size() < payload.size) {
      return index.host_type->open(SliceSource(state_->source, payload), type, state_->context);
    }
    Context uncounted = state_->context;
    uncounted.counters = nullptr;  // no further read reaches the host
    return index.host_type->open(MemorySource(std::move(held)), type, uncounted);
  }

  Opened open_built_in_type(const Index& index, const DataType& type,
                            const Context& context) const {
    using namespace detail::file_index;
    const Extent payload = *index.entry->payload;
    TARN_CHECK(check_built_in(index.entry->type, type, payload.size));
    PayloadPlace<S> place{state_->source, payload, held_start(payload)};
    if (place.head.bytes.size() < std::min(payload.size, least_useful_head)) {
      const std::uint64_t list = index.traits.lists_blocks ? payload.size / block_list_ratio : 0;
      TARN_TRY(const Buffer* head, index.head.get([&] {
        return read_payload_head(place, std::max(payload_head_size, list), context,
                                 state_->context.memory);
      }));
      place.head = *head;
    }
    return open_built_in(index.entry->type, std::move(place), type, state_->context, context);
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

/// The reader for any source.
class ContainerReader : public BasicContainerReader<AnySource> {
 public:
  static Result<ContainerReader> open(AnySource source, Schema schema, const Context& context = {},
                                      const ContainerReadOptions& options = {}) {
    TARN_TRY(auto reader,
             BasicContainerReader::open(std::move(source), std::move(schema), context, options));
    return ContainerReader(std::move(reader));
  }

 private:
  explicit ContainerReader(BasicContainerReader reader) : BasicContainerReader(std::move(reader)) {}
};

}  // namespace tarn::inline v1
