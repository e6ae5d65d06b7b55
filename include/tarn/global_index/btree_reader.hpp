#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/global_index/detail/btree/bloom_check.hpp>
#include <tarn/global_index/detail/btree/cursor.hpp>
#include <tarn/global_index/detail/btree/lookup.hpp>
#include <tarn/global_index/detail/btree/top_n.hpp>
#include <tarn/global_index/index_summary.hpp>
#include <tarn/global_index/read_options.hpp>
#include <tarn/global_index/top_rows.hpp>
#include <tarn/index/reader.hpp>
#include <tarn/rows/match.hpp>
#include <tarn/types/detail/lookup.hpp>

namespace tarn::inline v1 {

/// One BTree global index file. It is immutable, so threads may share it. Row ids are those in the
/// file, which count from the start of its manifest entry's row range.
template <Source S>
class BTreeReader {
 public:
  /// Takes one read, or two if the index block is larger than 64 KiB. The file does not record its
  /// key type: `column` must have the type that it had when the index was built.
  static Result<BTreeReader> open(S source, Field column, const Context& context = {},
                                  const IndexReadOptions& options = {}, IndexFacts facts = {}) {
    TARN_TRY(auto codec, detail::KeyCodec::of(column.type));
    TARN_TRY(File file,
             File::open(std::move(source), std::move(codec), context, options, facts.path));
    if (facts.meta) TARN_CHECK(file.adopt(*facts.meta));
    return BTreeReader(std::move(file), std::move(column), facts.dense_row_count, context);
  }

  /// Reads a whole file, and checks every checksum, key and row id, and that any Bloom filter holds
  /// every key. Without `key_type` it cannot check the order of keys, and gives their stored bytes.
  static Result<IndexSummary> verify(S source, const std::optional<DataType>& key_type,
                                     const Context& context = {}) {
    TARN_TRY(auto codec, key_type ? detail::KeyCodec::of(*key_type) : detail::KeyCodec::untyped());
    TARN_TRY(File file, File::open(std::move(source), codec, context, {}, {}));
    return BTreeReader(std::move(file), {"", codec.type()}, std::nullopt, context).summarize();
  }

  /// Exact, unless `predicate` involves other columns or literals of another type.
  Result<Match> query(const Predicate& predicate) const { return query(predicate, context_); }

  /// With this query's own memory, counters and cancellation. The cache stays the reader's.
  Result<Match> query(const Predicate& predicate, const Context& context) const {
    if (detail::LookupKeys wanted;
        file_.keys_ascend() && detail::as_lookup(predicate, column_, wanted)) {
      detail::BTreePlan plan = file_.new_plan();
      TARN_CHECK(file_.plan_keys(plan, {wanted.data(), wanted.size()}, context));
      detail::RowSetSink rows(context);
      TARN_CHECK(Lookup(file_, plan, nullptr, rows, context).run());
      return Match::exact(std::move(rows).finish());
    }
    TARN_TRY(const Filter filter, bind_predicate(predicate, {&column_, 1}, context));
    return evaluate(filter, [&](const std::string&, const ColumnFilter& values) -> Result<Match> {
      TARN_TRY(RowSet rows, find(values, context));
      return Match::exact(std::move(rows));
    });
  }

  /// The rows whose value is among `values`, which must be bound to this column's type.
  Result<RowSet> find(const ColumnFilter& values, const Context& context) const {
    RowSet rows;
    TARN_CHECK(with_shorter_plan(values, context, [&](auto& plan, auto& side) -> Status {
      detail::RowSetSink sink(context);
      TARN_CHECK(collect(plan, side, sink, context));
      rows = std::move(sink).finish();
      if (&side != &values) rows = RowSet::first_n(*dense_row_count_) - rows;
      return {};
    }));
    return rows;
  }

  /// The rows of `find`, in ascending order. For a few scattered rows this is quicker than a row
  /// set, which allocates for each 65,536 ids that have one.
  Result<std::vector<std::uint64_t>> list(const ColumnFilter& values,
                                          const Context& context) const {
    const std::uint64_t limit = context.limits.max_payload_bytes;
    detail::PodVector<std::uint64_t> ids(context.memory);
    detail::ListSink sink(ids, limit / sizeof(std::uint64_t));
    TARN_CHECK(collect(values, sink, context));
    if (sink.overflowed()) {
      return detail::make_error(ErrorCode::limit,
                                {"the list of rows is over the limit max_payload_bytes = ", limit});
    }
    detail::sort_ids(ids);
    return std::vector(ids.begin(), ids.end());
  }

  /// Makes bit `id % 64` of `words[id / 64]` say whether `find` has that row, with no row set in
  /// between. It fails if a row lies beyond `words`.
  Status fill_mask(const ColumnFilter& values, std::span<std::uint64_t> words,
                   const Context& context) const {
    std::fill(words.begin(), words.end(), 0);
    detail::MaskSink sink(words, context);
    TARN_CHECK(collect(values, sink, context));
    return sink.finish();
  }

  /// How many rows `find` would give. With a cache, it reads a block between the ends of a range
  /// only the first time.
  Result<std::uint64_t> count(const ColumnFilter& values, const Context& context) const {
    std::uint64_t rows = 0;
    TARN_CHECK(with_shorter_plan(values, context, [&](auto& plan, auto& side) -> Status {
      TARN_TRY(rows, detail::count_planned(file_, plan, file_.residual_of(side), context));
      TARN_TRY(const std::uint64_t nulls, side.matches_null() ? count_nulls(context) : 0U);
      rows += nulls;
      if (&side == &values) return {};
      if (rows > *dense_row_count_)
        return detail::corrupt("the index has more rows than its range");
      rows = *dense_row_count_ - rows;
      return {};
    }));
    return rows;
  }

  /// As `IndexReader::keys`. Null if the file's writer was given keys out of order.
  std::unique_ptr<KeyCursor> keys(const ColumnFilter& values, KeyWalk walk,
                                  const Context& context) const {
    if (!file_.keys_ascend()) return nullptr;
    return std::make_unique<detail::BTreeCursor<S>>(file_, values, walk, context.memory);
  }

  /// The rows that `ORDER BY column LIMIT n` keeps. It reads blocks from one end until it has them.
  Result<RowSet> top_n(const TopN& top, const EligibleRows& eligible = {}) const {
    return top_n(top, eligible, context_);
  }
  Result<RowSet> top_n(const TopN& top, const EligibleRows& eligible,
                       const Context& context) const {
    return detail::TopRows::of(*this, top, eligible, column_.type, context);
  }

  /// What `find` would take, from the index block alone.
  Result<IndexCost> estimate(const ColumnFilter& values) const {
    const BTreeFooter& footer = file_.footer();
    detail::BTreePlan plan = file_.new_plan();
    const KeyRanges all = file_.keys_ascend() ? KeyRanges() : KeyRanges::all();
    for (const KeyRange& range : (file_.keys_ascend() ? values.ranges() : all).list())
      TARN_CHECK(plan.add(range));
    std::uint64_t bytes = values.matches_null() ? footer.null_rows.size : 0;
    for (const Extent block : plan.blocks()) bytes += block.size;
    const std::uint64_t total =
        std::max<std::uint64_t>(1, footer.index_block.offset - footer.bloom_filter.size);
    bytes = std::min(bytes, total);
    const std::uint64_t others = total - bytes + total / (file_.block_count() + 1);
    return IndexCost{can_invert(values) ? std::min(bytes, others) : bytes,
                     static_cast<double>(bytes) / static_cast<double>(total)};
  }

  /// About the memory that it holds, apart from its cache.
  std::uint64_t size_in_bytes() const { return sizeof *this + file_.held_bytes(); }

 private:
  friend class detail::TopRows;

  using File = detail::BTreeFile<S>;
  using Lookup = detail::BTreeLookup<S>;

  BTreeReader(File file, Field column, std::optional<std::uint64_t> dense_row_count,
              const Context& context)
      : file_(std::move(file)),
        column_(std::move(column)),
        dense_row_count_(dense_row_count),
        context_(context) {}

  Status offer_to(detail::TopRows& best, const Context& context) const {
    return detail::BTreeTopN<S>(file_, best, context).offer();
  }

  bool can_invert(const ColumnFilter& values) const {
    return dense_row_count_ && !values.tests_keys();
  }

  /// Calls `visit(plan, side)`. `side` is `values` itself or, if the file's rows are known and that
  /// reads fewer blocks, every other value.
  Status with_shorter_plan(const ColumnFilter& values, const Context& context, auto&& visit) const {
    TARN_CHECK(file_.check_ends(values, context));
    detail::BTreePlan plan = file_.new_plan();
    TARN_CHECK(file_.plan_filter(plan, values, context));
    if (can_invert(values) && plan.blocks().size() > file_.block_count() / 2 + 1) {
      const ColumnFilter opposite = values.complement();
      detail::BTreePlan others = file_.new_plan();
      TARN_CHECK(file_.plan_filter(others, opposite, context));
      if (others.blocks().size() < plan.blocks().size()) return visit(others, opposite);
    }
    return visit(plan, values);
  }

  Status collect(const ColumnFilter& values, detail::IdSink& sink, const Context& context) const {
    TARN_CHECK(file_.check_ends(values, context));
    detail::BTreePlan plan = file_.new_plan();
    TARN_CHECK(file_.plan_filter(plan, values, context));
    return collect(plan, values, sink, context);
  }

  Status collect(const detail::BTreePlan& plan, const ColumnFilter& values, detail::IdSink& sink,
                 const Context& context) const {
    TARN_CHECK(Lookup(file_, plan, file_.residual_of(values), sink, context).run());
    if (!values.matches_null()) return {};
    return file_.with_null_rows(
        context, [&](detail::ByteReader bitmap) { return sink.add_roaring64(bitmap, context); });
  }

  Result<std::uint64_t> count_nulls(const Context& context) const {
    std::uint64_t rows = 0;
    TARN_CHECK(file_.with_null_rows(context, [&](detail::ByteReader bitmap) -> Status {
      TARN_TRY(rows, detail::count_roaring64(bitmap, context));
      return {};
    }));
    return rows;
  }

  Result<IndexSummary> summarize() const {
    TARN_TRY(IndexSummary summary, file_.survey_keys(context_));
    if (!summary.keys_ascend && file_.keys_ascend()) return file_.codec().out_of_order();
    TARN_CHECK(detail::check_bloom_filter(file_, context_));
    TARN_TRY(summary.null_count, count_nulls(context_));
    summary.meta.has_nulls = summary.null_count != 0;
    TARN_TRY(summary.rows, find(ColumnFilter(KeyRanges::all(), /*matches_null=*/true), context_));
    return summary;
  }

  File file_;
  Field column_;
  std::optional<std::uint64_t> dense_row_count_;
  Context context_;
};

}  // namespace tarn::inline v1
