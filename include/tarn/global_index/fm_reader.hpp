#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/global_index/detail/fm/lookup.hpp>
#include <tarn/index/kind.hpp>

namespace tarn::inline v1 {

/// How `FmReader::open` reads, and what a manifest says of the file.
struct FmReadOptions {
  /// Gives a superset, or no answer, where finding the rows would cost more than it saves a host
  /// that can test them itself. A table's readers do.
  bool weighs_costs = false;
  std::optional<Bytes> meta{};  ///< `_INDEX_META`, which saves two reads. It lasts for `open`.
  std::string_view path{};      ///< Readers that give the same share their blocks in a cache.
};

/// What `FmReader::verify` found.
struct FmSummary {
  RowRange rows{};
  std::uint64_t null_count = 0;
  std::uint64_t text_size = 0;  ///< The bytes of all values.
  std::uint64_t partition_count = 0;
  std::uint64_t block_count = 0;
  std::uint32_t sample_rate = 0;  ///< Of the first partition.
  ByteVector meta{};
};

/// One `fm` file: an index of every substring of a text column. It answers comparisons, NULL tests
/// and patterns of one piece of text exactly, negated or not. For any other pattern it gives the
/// rows that have all its pieces. Threads may share it, and it keeps blocks in `Context::cache`.
class FmReader final : public IndexReader {
 public:
  /// Given at least the last 64 bytes of a file.
  static bool recognises(Bytes tail) {
    return detail::fm::ends_with_footer(tail, detail::fm::file_magic);
  }

  /// Reads the directory of each partition.
  static Result<FmReader> open(AnySource source, const Field& column, const Context& context = {},
                               const FmReadOptions& options = {}) {
    TARN_CHECK(detail::fm::check_column(column.type));
    TARN_TRY(auto file,
             detail::fm::File::open(std::move(source), options.meta, options.path, context));
    return FmReader(std::move(file), column, options.weighs_costs, context);
  }

  /// Reads every block, and checks its checksum and its counts.
  static Result<FmSummary> verify(AnySource source, const Context& context = {}) {
    Context uncached = context;
    uncached.cache = nullptr;
    TARN_TRY(const auto file, detail::fm::File::open(std::move(source), {}, {}, uncached));
    TARN_TRY(const Buffer meta, file.read_meta(uncached));
    const auto partitions = file.partitions();
    FmSummary summary{.rows = detail::fm::rows_of(partitions),
                      .partition_count = partitions.size(),
                      .block_count = file.blocks().size(),
                      .sample_rate = partitions[0].sample_rate,
                      .meta = {meta.bytes.begin(), meta.bytes.end()}};
    for (std::uint32_t i = 0; i < partitions.size(); ++i) {
      detail::fm::BandBlocks blocks(file, {i, 1}, uncached);
      for (auto block = partitions[i].first_block(); block < partitions[i].end_block; ++block)
        blocks.want(block);
      TARN_CHECK(blocks.load());
      summary.null_count += partitions[i].null_count;
      summary.text_size += partitions[i].length - partitions[i].rows - 1;
    }
    return summary;
  }

  /// The files of one row range of a table each have a part of it.
  RowRange rows() const { return detail::fm::rows_of(file_.partitions()); }

  Result<Match> query(const Predicate& predicate) const { return query(predicate, context_); }
  Result<Match> query(const Predicate& predicate, const Context& context) const {
    TARN_TRY(const Filter filter, bind_predicate(predicate, {&column_, 1}, context));
    return query(filter, context);
  }

  Result<Match> query(const Filter& filter, const Context& context) const override {
    return evaluate_leaves(filter, [&](const Filter& leaf) -> Result<Match> {
      return is_about(column_, leaf) ? find(leaf.values, context) : Match::unknown();
    });
  }

  /// The bytes are those of the searches. Only they can tell how many rows match.
  Result<std::optional<IndexCost>> estimate(const Filter& filter,
                                            const Context& /*context*/) const override {
    if (!is_about(column_, filter)) return std::nullopt;
    const detail::fm::Plan plan(filter.values);
    std::uint64_t steps = 0;
    for (const detail::fm::Search& search : plan.searches()) {
      // A search of the first row goes through the same blocks as that of the others.
      if (search.lead != detail::fm::text_end) steps += search.steps();
    }
    IndexCost cost;
    std::uint64_t nulls = 0;
    for (const detail::fm::Partition& partition : file_.partitions()) {
      const std::uint64_t blocks =
          detail::fm::divide_up(partition.length, detail::fm::digits_per_block);
      cost.bytes += file_.stored_size(partition.first_block(), partition.marks) / blocks *
                        std::min(steps, blocks) +
                    file_.stored_size(partition.nulls, partition.row_ends);
      nulls += partition.null_count;
    }
    if (filter.values.ranges().empty()) {
      cost.share = static_cast<double>(nulls) / static_cast<double>(rows().size());
    }
    return cost;
  }

  std::optional<std::uint64_t> size_in_bytes() const override {
    return sizeof *this + file_.held_bytes();
  }

 private:
  friend IndexKind fm_index_kind();

  FmReader(detail::fm::File file, Field column, bool weighs_costs, const Context& context)
      : file_(std::move(file)),
        column_(std::move(column)),
        weighs_costs_(weighs_costs),
        context_(context) {}

  static bool is_about(const Field& column, const Filter& test) {
    return test.kind == Filter::Kind::column && test.column == column.name && column.type.is_text();
  }

  Result<Match> find(const ColumnFilter& values, const Context& context) const {
    const detail::fm::Plan plan(values);
    Match all = Match::exact({});
    bool narrows = false;
    for (const detail::fm::Band band : file_.bands()) {
      detail::fm::BandLookup lookup(file_, band, plan, weighs_costs_, context);
      TARN_TRY(Match match, lookup.run(values.matches_null()));
      narrows |= !match.is_unknown();
      if (match.is_unknown()) match = Match::superset(RowSet::of_range(lookup.rows()));
      all = std::move(all) | std::move(match);
    }
    return narrows ? std::move(all) : Match::unknown();
  }

  detail::fm::File file_;
  Field column_;
  bool weighs_costs_;
  Context context_;
};

/// `fm`, for reading. `scalar_index_kinds()` has it.
inline IndexKind fm_index_kind() {
  const auto answers = [](const Field& column, const Filter& test) {
    return FmReader::is_about(column, test) &&
           detail::fm::Plan(test.values).root().kind != detail::fm::Test::Kind::unknown;
  };
  const auto open = [](const IndexPayload& payload,
                       const Context& context) -> Result<std::unique_ptr<IndexReader>> {
    // Only a table gives its payloads paths, and there a scan can test what the index leaves.
    const FmReadOptions options{!payload.path.empty(), payload.meta, payload.path};
    TARN_TRY(auto reader, FmReader::open(payload.source, payload.column, context, options));
    const RowRange rows = reader.rows();
    if (payload.dense_row_count && (rows.first != 0 || rows.size() != *payload.dense_row_count)) {
      return detail::corrupt("the fm index has the rows from ", rows.first, " to ", rows.last,
                             ", but the table lists ", *payload.dense_row_count);
    }
    return std::make_unique<FmReader>(std::move(reader));
  };
  return {.name = std::string(detail::fm::type_name),
          .recognises = [](Bytes, Bytes tail, const Field&) { return FmReader::recognises(tail); },
          .answers = answers,
          .open = open};
}

}  // namespace tarn::inline v1
