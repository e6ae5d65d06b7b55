#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include <tarn/global_index/detail/btree/plan.hpp>
#include <tarn/global_index/detail/btree/zeros.hpp>
#include <tarn/global_index/index_summary.hpp>
#include <tarn/global_index/read_options.hpp>
#include <tarn/global_index/top_rows.hpp>
#include <tarn/index/reader.hpp>
#include <tarn/rows/match.hpp>
#include <tarn/sst/detail/block_file.hpp>
#include <tarn/sst/detail/key_bloom.hpp>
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
    TARN_TRY(BTreeReader reader, load(std::move(source), std::move(column), std::move(codec),
                                      context, options, facts.path));
    reader.dense_row_count_ = facts.dense_row_count;
    if (options.require_key_order) {
      if (!reader.keys_ascend_) return reader.codec_.out_of_order();
      TARN_CHECK(reader.codec_.check_order(reader.index_, reader.index_.count));
    }
    if (facts.meta) TARN_CHECK(reader.adopt(*facts.meta));
    return reader;
  }

  /// Reads a whole file, and checks every checksum, key and row id. Without `key_type` it cannot
  /// check the order of keys, and gives their stored bytes.
  static Result<IndexSummary> verify(S source, const std::optional<DataType>& key_type,
                                     const Context& context = {}) {
    TARN_TRY(auto codec, key_type ? detail::KeyCodec::of(*key_type) : detail::KeyCodec::untyped());
    TARN_TRY(const BTreeReader reader,
             load(std::move(source), {"", codec.type()}, codec, context, {}));
    return reader.summarize();
  }

  /// Exact, unless `predicate` involves other columns or literals of another type.
  Result<Match> query(const Predicate& predicate) const { return query(predicate, context_); }

  /// With this query's own memory, counters and cancellation. The cache stays the reader's.
  Result<Match> query(const Predicate& predicate, const Context& context) const {
    if (detail::LookupKeys keys; keys_ascend_ && detail::as_lookup(predicate, column_, keys)) {
      if (std::any_of(keys.begin(), keys.end(), [&](Datum key) { return is_zero(key); })) {
        TARN_CHECK(check_zeros(context));
      }
      detail::BTreePlan plan(index_, codec_, first_key_);
      TARN_CHECK(plan_keys(plan, keys, context));
      TARN_TRY(RowSet rows, collect(plan, nullptr, context));
      return Match::exact(std::move(rows));
    }
    TARN_TRY(const Filter filter, bind_predicate(predicate, {&column_, 1}, context));
    return evaluate(filter, [&](const std::string&, const ColumnFilter& values) -> Result<Match> {
      TARN_TRY(RowSet rows, find(values, context));
      return Match::exact(std::move(rows));
    });
  }

  /// The rows whose value is among `values`, which must be bound to this column's type.
  Result<RowSet> find(const ColumnFilter& values, const Context& context) const {
    if (column_.type.is_floating() && detail::ends_at_zero(values.ranges())) {
      TARN_CHECK(check_zeros(context));
    }
    detail::BTreePlan plan(index_, codec_, first_key_);
    TARN_CHECK(plan_filter(plan, values, context));
    if (dense_row_count_ && !values.tests_keys() && plan.blocks().size() > index_.count / 2 + 1) {
      const ColumnFilter opposite(values.ranges().complement(), !values.matches_null());
      detail::BTreePlan others(index_, codec_, first_key_);
      TARN_CHECK(plan_filter(others, opposite, context));
      if (others.blocks().size() < plan.blocks().size()) {
        TARN_TRY(const RowSet excluded, run(others, opposite, context));
        return RowSet::first_n(*dense_row_count_) - excluded;
      }
    }
    return run(plan, values, context);
  }

  /// The rows that `ORDER BY column LIMIT n` keeps. It reads blocks from one end until it has them.
  Result<RowSet> top_n(const TopN& top, const EligibleRows& eligible = {}) const {
    return top_n(top, eligible, context_);
  }
  Result<RowSet> top_n(const TopN& top, const EligibleRows& eligible,
                       const Context& context) const {
    detail::TopRows best(top, eligible, column_.type, context);
    TARN_CHECK(offer_to(best, context));
    return std::move(best).finish(context);
  }

  /// What `find` would take, from the index block alone.
  Result<IndexCost> estimate(const ColumnFilter& values) const {
    detail::BTreePlan plan(index_, codec_, first_key_);
    const KeyRanges all = keys_ascend_ ? KeyRanges() : KeyRanges::all();
    for (const KeyRange& range : (keys_ascend_ ? values.ranges() : all).list())
      TARN_CHECK(plan.add(range));
    std::uint64_t bytes = values.matches_null() ? footer_.null_rows.size : 0;
    for (const Extent block : plan.blocks()) bytes += block.size;
    const std::uint64_t total =
        std::max<std::uint64_t>(1, footer_.index_block.offset - footer_.bloom_filter.size);
    bytes = std::min(bytes, total);
    const bool can_invert = dense_row_count_ && !values.tests_keys();
    return IndexCost{
        can_invert ? std::min(bytes, total - bytes + total / (index_.count + 1)) : bytes,
        static_cast<double>(bytes) / static_cast<double>(total)};
  }

  /// About the memory that it holds, apart from its cache.
  std::uint64_t size_in_bytes() const {
    return sizeof *this + file_.size_with(footer_.index_block, index_bytes_);
  }

 private:
  friend class detail::TopRows;

  Status offer_to(detail::TopRows& best, const Context& context) const {
    const auto offer_nulls = [&]() -> Status {
      if (!best.wants(best.null_key())) return {};
      TARN_TRY(RowSet rows, null_rows(context));
      best.offer(best.null_key(), std::move(rows));
      return {};
    };
    if (best.nulls_first()) TARN_CHECK(offer_nulls());
    bool done = false;
    bool met_zero = false;
    for (std::size_t b = 0; b < index_.count && !done; ++b) {
      TARN_CHECK(
          with_block(best.nth(b, index_.count), context, [&](const detail::Block& block) -> Status {
            for (std::size_t e = 0; e < block.count; ++e) {
              const std::size_t i = best.nth(e, block.count);
              TARN_TRY(const Datum key, codec_.key_at(block, i));
              met_zero = met_zero || is_zero(key);
              done = keys_ascend_ && !best.wants(key);
              if (done) break;
              detail::PostingCollector rows(footer_.version, context);
              TARN_CHECK(rows.add_entries(block, i, i + 1));
              best.offer(key, std::move(rows).finish());
            }
            return {};
          }));
    }
    if (met_zero) TARN_CHECK(check_zeros(context));
    return best.nulls_first() ? Status() : offer_nulls();
  }

  bool is_zero(Datum key) const { return column_.type.is_floating() && detail::is_float_zero(key); }

  /// Reads the blocks that may hold a zero: at most three, unless it fails.
  Status check_zeros(const Context& context) const {
    if (file_.in_tail({0, 0}) || first_key_.view() > detail::positive_zero) return {};
    TARN_TRY(std::size_t b, codec_.lower_bound(index_, detail::negative_zero, 0));
    Datum last = Key::lowest().number;
    for (; b < index_.count && last <= detail::positive_zero; ++b) {
      TARN_CHECK(with_block(b, context, [&](const detail::Block& block) {
        return detail::check_zeros_ascend(block, codec_, last);
      }));
    }
    return {};
  }

  using File = detail::BlockFile<S>;
  using Framing = detail::Framing;

  BTreeReader(File file, Field column, detail::KeyCodec codec, const Context& context)
      : file_(std::move(file)),
        column_(std::move(column)),
        codec_(std::move(codec)),
        context_(context) {}

  static Result<BTreeReader> load(S source, Field column, detail::KeyCodec codec,
                                  const Context& context, const IndexReadOptions& options,
                                  std::string_view path = {}) {
    TARN_TRY(auto file, File::open(std::move(source), BTreeFooter::size, options.read_buffer_size,
                                   detail::cache_for(options, context), path, context));
    BTreeReader reader(std::move(file), std::move(column), std::move(codec), context);
    TARN_CHECK(reader.load_index());
    reader.use_bloom_filter_ = options.use_bloom_filter && reader.index_.count != 0 &&
                               detail::KeyBloom::is_plausible(reader.footer_.bloom_filter.size,
                                                              reader.footer_.bloom_key_count);
    return reader;
  }

  bool has_nulls() const { return footer_.null_rows != Extent{}; }

  Status load_index() {
    TARN_TRY(footer_, detail::read_btree_footer(file_.footer()));
    TARN_TRY(index_bytes_, file_.load(footer_.index_block, Framing::block, context_));
    TARN_TRY(index_, detail::Block::parse(index_bytes_.bytes, footer_.index_block.offset));
    TARN_CHECK(check_parts_adjoin());
    TARN_CHECK(codec_.check_order(index_, order_samples));
    // Java's writer takes keys in any order, and a search would miss those that are out of place. A
    // file that has been read whole costs little to check, and few keys would expose a wrong type.
    if (!file_.in_tail({0, 0})) return {};
    TARN_TRY(const IndexSummary keys, survey_keys());
    keys_ascend_ = keys.keys_ascend;
    return {};
  }

  /// The footer has no checksum. Since writers leave no gaps, this catches damage to its handles.
  Status check_parts_adjoin() const {
    std::uint64_t end = 0;
    if (index_.count != 0) {
      TARN_TRY(const Extent last, detail::block_handle(index_, index_.count - 1));
      end = last.end() + detail::block_trailer_size;
    }
    const std::uint64_t between =
        footer_.bloom_filter.size + (has_nulls() ? footer_.null_rows.size + 4 : 0);
    const bool bloom_in_place =
        footer_.bloom_filter.size == 0 || footer_.bloom_filter.end() == footer_.index_block.offset;
    if (end + between == footer_.index_block.offset && bloom_in_place) return {};
    return detail::corrupt("the footer's handles do not fit the file").at(file_.body_size());
  }

  Status adopt(const IndexMeta& meta) {
    bool fits = meta.has_nulls == has_nulls();
    if (index_.count != 0) {
      TARN_TRY(const Datum last, codec_.key_at(index_, index_.count - 1));
      fits = fits && meta.keys && meta.keys->last.view() == last;
    }
    if (!fits) return detail::corrupt("the index metadata describes another file");
    if (meta.keys) first_key_ = meta.keys->first;
    return {};
  }

  Status plan_keys(detail::BTreePlan& plan, const detail::LookupKeys& keys,
                   const Context& context) const {
    return with_bloom_filter(keys.size(), context, [&](Bytes bloom_filter) -> Status {
      for (const Datum key : keys) {
        if (may_hold(bloom_filter, key)) TARN_CHECK(plan.add(key));
      }
      return {};
    });
  }

  Status plan_filter(detail::BTreePlan& plan, const ColumnFilter& values,
                     const Context& context) const {
    if (!keys_ascend_) return plan.add(KeyRange{});
    const auto ranges = values.ranges().list();
    const auto is_key = [&](const KeyRange& range) {
      return !values.tests_keys() && range.is_point(column_.type);
    };
    const auto keys = static_cast<std::size_t>(std::count_if(ranges.begin(), ranges.end(), is_key));
    return with_bloom_filter(keys, context, [&](Bytes bloom_filter) -> Status {
      for (const KeyRange& range : ranges) {
        if (!is_key(range)) {
          TARN_CHECK(plan.add(range));
        } else if (may_hold(bloom_filter, range.from)) {
          TARN_CHECK(plan.add(range.from.view()));
        }
      }
      return {};
    });
  }

  /// Calls `visit` with the filter, or with no bytes if reading it would cost more than the blocks
  /// that it could save for this many keys.
  Status with_bloom_filter(std::size_t keys, const Context& context, auto&& visit) const {
    const Extent filter = footer_.bloom_filter;
    if (keys == 0 || !use_bloom_filter_) return visit(Bytes());
    const bool stays_in_memory =
        file_.in_tail(filter) || (file_.cache() && filter.size <= file_.cache()->budget() / 8);
    if (!stays_in_memory && filter.size / keys > filter.offset / index_.count)
      return visit(Bytes());
    return file_.with(filter, Framing::bare, context, visit);
  }

  bool may_hold(Bytes bloom_filter, Datum key) const {
    if (bloom_filter.empty() || !detail::Domain(column_.type).contains(key)) return true;
    detail::KeyBuffer buffer;
    return detail::KeyBloom(bloom_filter.size(), footer_.bloom_key_count)
        .may_hold(bloom_filter, detail::murmur3(codec_.encode(key, buffer)));
  }

  Result<RowSet> collect(detail::BTreePlan& plan, const ColumnFilter* residual,
                         const Context& context) const {
    detail::PostingCollector rows(footer_.version, context);
    TARN_CHECK(file_.for_each(
        plan.blocks(), Framing::block, context,
        [&](std::size_t i, Bytes plain) { return plan.scan(i, plain, residual, rows, context); }));
    return std::move(rows).finish();
  }

  Result<RowSet> run(detail::BTreePlan& plan, const ColumnFilter& values,
                     const Context& context) const {
    TARN_TRY(RowSet rows,
             collect(plan, values.tests_keys() || !keys_ascend_ ? &values : nullptr, context));
    if (!values.matches_null()) return rows;
    TARN_TRY(RowSet nulls, null_rows(context));
    return std::move(rows |= std::move(nulls));
  }

  Result<RowSet> null_rows(const Context& context) const {
    RowSet rows;
    if (!has_nulls()) return rows;
    TARN_CHECK(
        file_.with(footer_.null_rows, Framing::checksum, context, [&](Bytes bitmap) -> Status {
          TARN_TRY(rows, deserialize_roaring64(bitmap, context).within("the null rows"));
          return {};
        }));
    return rows;
  }

  Status with_block(std::size_t i, const Context& context, auto&& visit) const {
    TARN_TRY(const Extent handle, detail::block_handle(index_, i));
    if (i > 0) {
      TARN_TRY(const Extent previous, detail::block_handle(index_, i - 1));
      if (handle.offset <= previous.end()) return detail::overlapping_parts(handle.offset);
    }
    return file_.with(handle, Framing::block, context, [&](Bytes plain) -> Status {
      TARN_TRY(const auto block, detail::Block::parse(plain, handle.offset));
      return visit(block);
    });
  }

  /// Fills in what a pass over all the keys shows.
  Result<IndexSummary> survey_keys() const {
    IndexSummary summary{footer_.version, footer_.bloom_filter.size};
    for (; summary.block_count < index_.count; ++summary.block_count) {
      TARN_TRY(const Datum listed, codec_.key_at(index_, summary.block_count));
      TARN_CHECK(
          with_block(summary.block_count, context_, [&](const detail::Block& block) -> Status {
            TARN_CHECK(codec_.check_order(block, order_samples));
            return detail::survey_block(block, listed, codec_, summary);
          }));
    }
    return summary;
  }

  Result<IndexSummary> summarize() const {
    TARN_TRY(IndexSummary summary, survey_keys());
    if (!summary.keys_ascend && keys_ascend_) return codec_.out_of_order();
    TARN_TRY(summary.rows, null_rows(context_));
    summary.null_count = summary.rows.count();
    summary.meta.has_nulls = summary.null_count != 0;
    TARN_TRY(RowSet keyed, find(ColumnFilter(KeyRanges::all()), context_));
    summary.rows |= std::move(keyed);
    return summary;
  }

  static constexpr std::size_t order_samples = 16;

  File file_;
  Field column_;
  detail::KeyCodec codec_;
  Context context_;
  BTreeFooter footer_;
  Buffer index_bytes_;
  detail::Block index_;
  Key first_key_ = Key::lowest();
  std::optional<std::uint64_t> dense_row_count_;
  bool use_bloom_filter_ = true;
  bool keys_ascend_ = true;  // if not, queries test every key
};

}  // namespace tarn::inline v1
