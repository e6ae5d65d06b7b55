#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <tarn/global_index/bitmap_footer.hpp>
#include <tarn/global_index/detail/bitmap/cursor.hpp>
#include <tarn/global_index/index_summary.hpp>
#include <tarn/global_index/index_type.hpp>
#include <tarn/global_index/read_options.hpp>
#include <tarn/global_index/top_rows.hpp>
#include <tarn/index/reader.hpp>
#include <tarn/rows/match.hpp>
#include <tarn/rows/serialization.hpp>
#include <tarn/sst/detail/block_file.hpp>

namespace tarn::inline v1 {

/// One bitmap global index file or, for an ARRAY column, one multivalue index file. It is used as
/// `BTreeReader` is. For the `bitmap` files of Paimon 1.4, use `ScalarIndex`.
template <Source S>
class BitmapGlobalReader {
 public:
  static Result<BitmapGlobalReader> open(S source, Field column, const Context& context = {},
                                         const IndexReadOptions& options = {},
                                         const IndexFacts& facts = {}) {
    TARN_TRY(auto codec, detail::KeyCodec::of(detail::key_type_of(column.type)));
    TARN_TRY(BitmapGlobalReader reader, load(std::move(source), std::move(column), std::move(codec),
                                             context, options, facts.path));
    if (!reader.blocks_.empty() && reader.lists_no_rows() != reader.is_multivalue()) {
      return detail::corrupt(reader.is_multivalue()
                                 ? "the column is an ARRAY, but the index is not over arrays"
                                 : "the index is over arrays, but the column is not an ARRAY");
    }
    return reader;
  }

  /// As `BTreeReader::verify`. For a multivalue index, `key_type` is that of the elements.
  static Result<IndexSummary> verify(S source, const std::optional<DataType>& key_type,
                                     const Context& context = {}) {
    TARN_TRY(auto codec, key_type ? detail::KeyCodec::of(*key_type) : detail::KeyCodec::untyped());
    TARN_TRY(const BitmapGlobalReader reader,
             load(std::move(source), {"", codec.type()}, codec, context, {}));
    return reader.summarize();
  }

  Result<Match> query(const Predicate& predicate) const { return query(predicate, context_); }

  Result<Match> query(const Predicate& predicate, const Context& context) const {
    TARN_TRY(const Filter filter, bind_predicate(predicate, {&column_, 1}, context));
    return evaluate_leaves(filter, [&](const Filter& leaf) -> Result<Match> {
      if (!detail::answers_leaf(column_, leaf)) return Match::unknown();
      TARN_TRY(RowSet rows, find(leaf.values, context));
      return Match::exact(std::move(rows));
    });
  }

  /// The rows whose value, or any of whose elements, is among `values`.
  Result<RowSet> find(const ColumnFilter& values, const Context& context) const {
    const bool by_complement = inverts(values);
    TARN_TRY(
        RowSet rows,
        find_keys(by_complement ? ColumnFilter(values.ranges().complement()) : values, context));
    if (by_complement) {
      TARN_TRY(RowSet non_null, load_rows({&footer_.non_null_rows, 1}, context));
      rows = std::move(non_null) - rows;
    }
    if (!values.matches_null()) return rows;
    TARN_TRY(RowSet nulls, load_rows({&footer_.null_rows, 1}, context));
    return std::move(rows |= std::move(nulls));
  }

  /// How many rows `find` would give. Unless the column is an ARRAY, it builds none of them.
  Result<std::uint64_t> count(const ColumnFilter& values, const Context& context) const {
    if (is_multivalue()) {  // a row may be under several keys
      TARN_TRY(const RowSet rows, find(values, context));
      return rows.count();
    }
    const bool by_complement = inverts(values);
    const ColumnFilter wanted = by_complement ? ColumnFilter(values.ranges().complement()) : values;
    TARN_TRY(const auto bitmaps, bitmaps_of(blocks_of(wanted), wanted, context));
    TARN_TRY(std::uint64_t rows, count_rows(bitmaps, context));
    if (by_complement) {
      TARN_TRY(const std::uint64_t non_null, count_rows({&footer_.non_null_rows, 1}, context));
      if (non_null < rows) return wrong_totals();
      rows = non_null - rows;
    }
    if (!values.matches_null()) return rows;
    TARN_TRY(const std::uint64_t nulls, count_rows({&footer_.null_rows, 1}, context));
    return rows + nulls;
  }

  /// As `IndexReader::keys`.
  std::unique_ptr<KeyCursor> keys(const ColumnFilter& values, KeyWalk walk,
                                  const Context& context) const {
    if (is_multivalue()) return nullptr;
    return std::make_unique<detail::BitmapCursor<S>>(file_, codec_, blocks_of(values), values, walk,
                                                     context.memory);
  }

  Result<RowSet> top_n(const TopN& top, const EligibleRows& eligible = {}) const {
    return top_n(top, eligible, context_);
  }
  Result<RowSet> top_n(const TopN& top, const EligibleRows& eligible,
                       const Context& context) const {
    return detail::TopRows::of(*this, top, eligible, column_.type, context);
  }

  /// What `find` would take. It reads a few blocks of the dictionary, or else goes by their number.
  Result<IndexCost> estimate(const ColumnFilter& values, const Context& context) const {
    constexpr std::size_t few = 4;
    const bool by_complement = inverts(values);
    const ColumnFilter wanted = by_complement ? ColumnFilter(values.ranges().complement()) : values;
    const Entries blocks = blocks_of(wanted);
    const std::uint64_t total = std::max<std::uint64_t>(1, footer_.null_rows.offset);
    std::uint64_t bytes = blocks.size() > few ? total / blocks_.size() * blocks.size() : 0;
    if (blocks.size() <= few) {
      TARN_TRY(const auto bitmaps, bitmaps_of(blocks, wanted, context));
      for (const Extent bitmap : bitmaps) bytes += bitmap.size;
    }
    const double share = std::min(1.0, static_cast<double>(bytes) / static_cast<double>(total));
    return IndexCost{bytes + (values.matches_null() ? footer_.null_rows.size : 0),
                     by_complement ? 1 - share : share};
  }

  /// About the memory that it holds, apart from its cache.
  std::uint64_t size_in_bytes() const {
    return sizeof *this + file_.size_with(footer_.index_block, index_bytes_) +
           blocks_.capacity() * sizeof(detail::DictionaryEntry);
  }

 private:
  friend class detail::TopRows;

  Status offer_to(detail::TopRows& best, const Context& context) const {
    if (is_multivalue()) return detail::unsupported("a multivalue index cannot order its rows");
    const auto offer = [&](Datum key, Extent bitmap) -> Status {
      TARN_TRY(RowSet rows, load_rows({&bitmap, 1}, context));
      best.offer(key, std::move(rows));
      return {};
    };
    TARN_CHECK(offer(best.null_key(), footer_.null_rows));
    bool done = false;
    for (std::size_t b = 0; b < blocks_.size() && !done; ++b) {
      TARN_CHECK(for_each_block({&blocks_[best.nth(b, blocks_.size())], 1}, context,
                                [&](const Entries& entries) -> Status {
                                  for (std::size_t e = 0; e < entries.size() && !done; ++e) {
                                    const auto& [key, bitmap] =
                                        entries[best.nth(e, entries.size())];
                                    done = !best.wants(key);
                                    if (!done) TARN_CHECK(offer(key, bitmap));
                                  }
                                  return {};
                                }));
    }
    return {};
  }

  using File = detail::BlockFile<S>;
  using Entries = std::vector<detail::DictionaryEntry>;

  BitmapGlobalReader(File file, Field column, detail::KeyCodec codec, const Context& context)
      : file_(std::move(file)),
        column_(std::move(column)),
        codec_(std::move(codec)),
        context_(context) {}

  bool is_multivalue() const { return column_.type.kind() == TypeKind::array; }

  /// Whether the bitmap of non-null rows is empty, as in a multivalue index.
  bool lists_no_rows() const { return footer_.non_null_rows.size == sizeof(std::uint64_t); }

  static Result<BitmapGlobalReader> load(S source, Field column, detail::KeyCodec codec,
                                         const Context& context, const IndexReadOptions& options,
                                         std::string_view path = {}) {
    TARN_TRY(auto file,
             File::open(std::move(source), BitmapGlobalFooter::size, options.read_buffer_size,
                        detail::cache_for(options, context), path, context));
    BitmapGlobalReader reader(std::move(file), std::move(column), std::move(codec), context);
    TARN_TRY(reader.footer_, detail::read_bitmap_footer(reader.file_.footer()));
    const Extent index = reader.footer_.index_block;
    TARN_TRY(reader.index_bytes_, reader.file_.load(index, detail::Framing::block, context));
    TARN_TRY(reader.blocks_,
             detail::parse_dictionary(reader.index_bytes_.bytes, index.offset, reader.codec_));
    return reader;
  }

  /// Open at both ends, as `<>` and NOT IN are: what it leaves out is the shorter list.
  bool inverts(const ColumnFilter& values) const {
    const auto ranges = values.ranges().list();
    return !is_multivalue() && !values.tests_keys() && !ranges.empty() &&
           ranges.front().from == Key::lowest() && ranges.back().to == Key::highest();
  }

  /// Calls `visit(entries)` for each of `blocks`, which ascend and are fetched together.
  Status for_each_block(std::span<const detail::DictionaryEntry> blocks, const Context& context,
                        auto&& visit) const {
    return file_.for_each(detail::targets_of(blocks), detail::Framing::block, context,
                          [&](std::size_t i, Bytes plain) -> Status {
                            TARN_TRY(const Entries entries,
                                     detail::parse_listed_block(plain, blocks[i], codec_, context));
                            return visit(entries);
                          });
  }

  /// The blocks of the dictionary in which `values` may be.
  Entries blocks_of(const ColumnFilter& values) const {
    Entries wanted;
    auto block = blocks_.begin();  // the first that has not been taken
    for (const KeyRange& range : values.ranges().list()) {
      const auto after = std::partition_point(block, blocks_.end(),
                                              [&](auto& b) { return b.key <= range.from.view(); });
      if (after != block) block = after - 1;
      for (; block != blocks_.end() && block->key < range.to.view(); ++block)
        wanted.push_back(*block);
    }
    return wanted;
  }

  Result<std::vector<Extent>> bitmaps_of(const Entries& blocks, const ColumnFilter& values,
                                         const Context& context) const {
    std::vector<Extent> bitmaps;
    TARN_CHECK(for_each_block(blocks, context, [&](const Entries& entries) {
      for (const auto& [key, bitmap] : entries) {
        if (values.matches(key)) bitmaps.push_back(bitmap);
      }
      return Status();
    }));
    return bitmaps;
  }

  Result<RowSet> find_keys(const ColumnFilter& values, const Context& context) const {
    TARN_TRY(const auto bitmaps, bitmaps_of(blocks_of(values), values, context));
    return load_rows(bitmaps, context);
  }

  Result<IndexSummary> summarize() const {
    IndexSummary summary{.block_count = blocks_.size()};
    std::vector<Extent> bitmaps;
    auto& bounds = summary.meta.keys;
    TARN_CHECK(for_each_block(blocks_, context_, [&](const Entries& entries) -> Status {
      if (bounds && !codec_.may_precede(bounds->last, entries[0].key)) return codec_.out_of_order();
      bounds = {bounds ? bounds->first : Key(entries[0].key), Key(entries.back().key)};
      for (const auto& entry : entries) bitmaps.push_back(entry.target);
      return {};
    }));
    summary.key_count = bitmaps.size();
    TARN_TRY(summary.rows, load_rows(bitmaps, context_));
    TARN_TRY(const RowSet non_null, load_rows({&footer_.non_null_rows, 1}, context_));
    if (summary.key_count != footer_.key_count || (!lists_no_rows() && non_null != summary.rows)) {
      return wrong_totals();
    }
    TARN_TRY(const RowSet nulls, load_rows({&footer_.null_rows, 1}, context_));
    summary.null_count = nulls.count();
    summary.meta.has_nulls = !nulls.empty();
    summary.rows |= nulls;
    return summary;
  }

  static Error wrong_totals() {
    return detail::corrupt("the keys' bitmaps do not add up to the file's totals");
  }

  Result<std::uint64_t> count_rows(std::span<const Extent> bitmaps, const Context& context) const {
    std::uint64_t total = 0;
    TARN_CHECK(file_.for_each(
        bitmaps, detail::Framing::bare, context, [&](std::size_t i, Bytes bitmap) -> Status {
          TARN_TRY(const std::uint64_t rows,
                   detail::count_roaring64({bitmap, "a bitmap", bitmaps[i].offset}, context));
          total += rows;
          return {};
        }));
    return total;
  }

  Result<RowSet> load_rows(std::span<const Extent> bitmaps, const Context& context) const {
    detail::BucketsBuilder rows(context);
    TARN_CHECK(
        file_.for_each(bitmaps, detail::Framing::bare, context, [&](std::size_t i, Bytes bitmap) {
          return detail::add_roaring64({bitmap, "a bitmap", bitmaps[i].offset}, rows, context);
        }));
    return RowSet(std::move(rows).finish());
  }

  File file_;
  Field column_;
  detail::KeyCodec codec_;
  Context context_;
  BitmapGlobalFooter footer_;
  Buffer index_bytes_;
  Entries blocks_;
};

}  // namespace tarn::inline v1
