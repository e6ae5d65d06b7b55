#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/global_index/detail/btree/bloom_check.hpp>
#include <tarn/global_index/detail/btree/lookup.hpp>
#include <tarn/global_index/detail/composite/cursor.hpp>
#include <tarn/index/reader.hpp>

namespace tarn::inline v1 {

/// One BTree file whose key has several columns. It holds every row's key, so any filter over those
/// columns is exact. It is immutable, so threads may share it.
class CompositeBTreeReader final : public IndexReader {
 public:
  /// `key` is from `index_key`. The file does not record its columns: they must have the order and
  /// the types that they had when it was built. The keys in `facts.meta` are stored bytes.
  static Result<CompositeBTreeReader> open(AnySource source, const Field& key,
                                           const Context& context = {},
                                           const IndexReadOptions& options = {},
                                           const IndexFacts& facts = {}) {
    TARN_TRY(auto codec, detail::TupleCodec::of(key));
    TARN_TRY(File file, File::open(std::move(source), detail::KeyCodec::untyped(), context, options,
                                   facts.path));
    if (file.footer().null_rows != Extent{})
      return detail::wrong_key_type("some rows have no key", key.type);
    if (facts.meta) TARN_CHECK(file.adopt(*facts.meta));
    CompositeBTreeReader reader(std::move(file), std::move(codec), facts.dense_row_count, context);
    detail::ByteWriter last(context.memory);
    TARN_CHECK(reader.check_order(reader.file_.index(),
                                  options.require_key_order ? SIZE_MAX : order_samples, last));
    // A file that has been read whole costs little to check, and few keys would expose wrong types.
    if (reader.file_.parts().in_tail({0, 0})) TARN_CHECK(reader.check_all_keys());
    return reader;
  }

  /// Reads a whole file, and checks every checksum, key and row id. The summary's first and last
  /// keys are stored bytes, for `decode_key`.
  static Result<IndexSummary> verify(AnySource source, const Field& key,
                                     const Context& context = {}) {
    TARN_TRY(const auto reader, open(std::move(source), key, context));
    TARN_TRY(IndexSummary summary, reader.file_.survey_keys(context));
    TARN_CHECK(reader.check_all_keys());
    TARN_CHECK(detail::check_bloom_filter(reader.file_, context));
    TARN_TRY(Match all, reader.query(Filter(), context));
    summary.rows = std::move(all).rows();
    return summary;
  }

  /// The value of each column of a stored key. Nothing stands for NULL.
  static Result<std::vector<std::optional<Key>>> decode_key(Bytes stored, const Field& key) {
    TARN_TRY(const auto codec, detail::TupleCodec::of(key));
    TARN_TRY(const detail::Tuple tuple, codec.decode(stored));
    std::vector<std::optional<Key>> values(tuple.size());
    for (std::size_t i = 0; i < tuple.size(); ++i) {
      if (!detail::is_null_component(tuple[i])) values[i].emplace(tuple[i]);
    }
    return values;
  }

  /// Exact, unless `predicate` involves other columns or literals of another type.
  Result<Match> query(const Predicate& predicate) const { return query(predicate, context_); }
  Result<Match> query(const Predicate& predicate, const Context& context) const {
    TARN_TRY(const Filter filter, bind_predicate(predicate, key_columns(codec_.key()), context));
    return query(filter, context);
  }

  /// `filter` must be bound to a schema in which the key's columns have this index's types.
  Result<Match> query(const Filter& filter, const Context& context) const override {
    const detail::TupleFilter test(filter, codec_);
    if (!test.is_exact() && !test.of_any_key().may_fail) return Match::unknown();
    RowSet rows;
    TARN_CHECK(with_shorter_plan(test, context, [&](const Plan& plan, bool is_opposite) -> Status {
      detail::RowSetSink sink(context);
      TARN_CHECK(detail::BTreeLookup<AnySource>(file_, plan, nullptr, sink, context).run());
      rows = std::move(sink).finish();
      if (is_opposite) rows = RowSet::first_n(*dense_row_count_) - rows;
      return {};
    }));
    return test.is_exact() ? Match::exact(std::move(rows)) : Match::superset(std::move(rows));
  }

  /// From the index block alone. The share is that of the blocks to read, so it is too high if the
  /// filter leaves a leading column open.
  Result<std::optional<IndexCost>> estimate(const Filter& filter,
                                            const Context& /*context*/) const override {
    const detail::TupleSearch search(file_, codec_, {filter, codec_});
    Plan plan = file_.new_plan();
    TARN_CHECK(search.plan(plan));
    const std::uint64_t total = std::max<std::uint64_t>(
        1, file_.footer().index_block.offset - file_.footer().bloom_filter.size);
    std::uint64_t bytes = 0;
    for (const Extent block : plan.blocks()) bytes += std::min(block.size, total - bytes);
    return IndexCost{bytes, static_cast<double>(bytes) / static_cast<double>(total)};
  }

  Result<std::optional<std::uint64_t>> count(const Filter& filter,
                                             const Context& context) const override {
    const detail::TupleFilter test(filter, codec_);
    if (!test.is_exact()) return std::nullopt;
    std::uint64_t rows = 0;
    TARN_CHECK(with_shorter_plan(test, context, [&](const Plan& plan, bool is_opposite) -> Status {
      TARN_TRY(rows, detail::count_planned(file_, plan, nullptr, context));
      if (!is_opposite) return {};
      if (rows > *dense_row_count_)
        return detail::corrupt("the index has more rows than its range");
      rows = *dense_row_count_ - rows;
      return {};
    }));
    return rows;
  }

  Result<std::unique_ptr<KeyCursor>> composite_keys(const Filter& filter, KeyWalk walk,
                                                    const Context& context) const override {
    return std::make_unique<detail::TupleCursor>(file_, codec_, filter, walk, context.memory);
  }

  std::optional<std::uint64_t> size_in_bytes() const override {
    return sizeof *this + file_.held_bytes();
  }

 private:
  using File = detail::BTreeFile<AnySource>;
  using Plan = detail::BTreePlan;

  static constexpr std::size_t order_samples = 16;

  CompositeBTreeReader(File file, detail::TupleCodec codec,
                       std::optional<std::uint64_t> dense_row_count, const Context& context)
      : file_(std::move(file)),
        codec_(std::move(codec)),
        dense_row_count_(dense_row_count),
        context_(context) {}

  /// Visits the plan for `test` or, if the file's rows are known and that reads fewer blocks, the
  /// plan for its opposite.
  Status with_shorter_plan(const detail::TupleFilter& test, const Context& context,
                           const std::function<Status(const Plan&, bool)>& visit) const {
    detail::TupleSearch search(file_, codec_, test);
    TARN_CHECK(search.consult_bloom_filter(context));
    Plan plan = file_.new_plan();
    TARN_CHECK(search.plan(plan));
    if (dense_row_count_ && plan.blocks().size() > file_.block_count() / 2 + 1) {
      const detail::TupleSearch opposite(file_, codec_, test.opposite());
      Plan others = file_.new_plan();
      TARN_CHECK(opposite.plan(others));
      if (others.blocks().size() < plan.blocks().size()) return visit(others, true);
    }
    return visit(plan, false);
  }

  /// Checks that up to `most` evenly spread keys of `block` ascend, from after the stored key
  /// `last` unless that is empty. It leaves the block's own last key there.
  Status check_order(const detail::Block& block, std::size_t most, detail::ByteWriter& last) const {
    detail::Tuple previous(codec_.size(), detail::TupleFilter::before_null);
    detail::Tuple key(codec_.size());
    if (!last.empty() && !codec_.decode(last.bytes(), previous.data())) return codec_.malformed();
    const std::size_t samples = std::min(most, block.count);
    for (std::size_t i = 0; i < samples; ++i) {
      if (!codec_.decode_at(block, i == 0 ? 0 : i * (block.count - 1) / (samples - 1), key.data()))
        return codec_.malformed().at(block.file_offset);
      if (!codec_.may_precede(detail::view_of(previous), detail::view_of(key)))
        return codec_.out_of_order().at(block.file_offset);
      std::copy(key.begin(), key.end(), previous.begin());
    }
    if (samples == 0) return {};
    TARN_TRY(const detail::BlockEntry entry, detail::entry_at(block, block.count - 1));
    last.clear();
    last.append(entry.key);
    return {};
  }

  Status check_all_keys() const {
    detail::ByteWriter last(context_.memory);
    for (std::size_t i = 0; i < file_.block_count(); ++i) {
      TARN_CHECK(file_.with_block(i, context_, [&](const detail::Block& block) {
        return check_order(block, SIZE_MAX, last);
      }));
    }
    return {};
  }

  File file_;
  detail::TupleCodec codec_;
  std::optional<std::uint64_t> dense_row_count_;
  Context context_;
};

}  // namespace tarn::inline v1
