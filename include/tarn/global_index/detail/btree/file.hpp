#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <tarn/global_index/btree_footer.hpp>
#include <tarn/global_index/detail/btree/plan.hpp>
#include <tarn/global_index/detail/btree/zeros.hpp>
#include <tarn/global_index/index_summary.hpp>
#include <tarn/global_index/read_options.hpp>
#include <tarn/sst/detail/block_file.hpp>
#include <tarn/sst/detail/key_bloom.hpp>

namespace tarn::inline v1::detail {

/// An open BTree: its footer, its index block and its Bloom filter, and so which blocks a lookup
/// needs. It knows nothing of row ids. Immutable once it has been opened and has adopted its facts.
template <Source S>
class BTreeFile {
 public:
  static Result<BTreeFile> open(S source, KeyCodec codec, const Context& context,
                                const IndexReadOptions& options, std::string_view path) {
    TARN_TRY(auto parts,
             BlockFile<S>::open(std::move(source), BTreeFooter::size, options.read_buffer_size,
                                cache_for(options, context), path, context));
    BTreeFile file(std::move(parts), std::move(codec));
    TARN_CHECK(file.load_index(context));
    file.use_bloom_filter_ =
        options.use_bloom_filter && file.index_.count != 0 &&
        KeyBloom::is_plausible(file.footer_.bloom_filter.size, file.footer_.bloom_key_count);
    if (options.require_key_order) {
      if (!file.keys_ascend_) return file.codec_.out_of_order();
      TARN_CHECK(file.codec_.check_order(file.index_, file.index_.count));
    }
    return file;
  }

  /// Checks a manifest's word against the file, and takes the first key from it.
  Status adopt(const IndexMeta& meta) {
    bool fits = meta.has_nulls == has_nulls();
    if (index_.count != 0) {
      TARN_TRY(const Datum last, codec_.key_at(index_, index_.count - 1));
      fits = fits && meta.keys && meta.keys->last.view() == last;
    }
    if (!fits) return corrupt("the index metadata describes another file");
    if (meta.keys) first_key_ = meta.keys->first;
    return {};
  }

  const BlockFile<S>& parts() const { return parts_; }
  const KeyCodec& codec() const { return codec_; }
  const BTreeFooter& footer() const { return footer_; }
  const Block& index() const { return index_; }
  std::size_t block_count() const { return index_.count; }
  /// If not, lookups test every key.
  bool keys_ascend() const { return keys_ascend_; }
  std::uint64_t held_bytes() const { return parts_.size_with(footer_.index_block, index_bytes_); }

  BTreePlan new_plan() const { return {index_, codec_, first_key_}; }

  /// `keys` ascend, and so must the file's.
  Status plan_keys(BTreePlan& plan, std::span<const Datum> keys, const Context& context) const {
    return with_bloom_filter(keys.size(), context, [&](Bytes bloom_filter) -> Status {
      for (const Datum& key : keys) {
        if (may_hold(bloom_filter, key)) TARN_CHECK(plan.add(key));
      }
      return {};
    });
  }

  Status plan_filter(BTreePlan& plan, const ColumnFilter& values, const Context& context) const {
    if (!keys_ascend_) return plan.add(KeyRange{});
    const auto ranges = values.ranges().list();
    const auto is_key = [&](const KeyRange& range) {
      return !values.tests_keys() && range.is_point(codec_.type());
    };
    const auto keys = static_cast<std::size_t>(std::count_if(ranges.begin(), ranges.end(), is_key));
    return with_bloom_filter(keys, context, [&](Bytes bloom_filter) -> Status {
      for (const KeyRange& range : ranges) {
        if (!is_key(range)) {
          TARN_CHECK(plan.add(range));
        } else if (may_hold(bloom_filter, range.from)) {
          TARN_CHECK(plan.add(range.from));
        }
      }
      return {};
    });
  }

  /// What each key of the plan for `values` must still pass, or null.
  const ColumnFilter* residual_of(const ColumnFilter& values) const {
    return values.tests_keys() || !keys_ascend_ ? &values : nullptr;
  }

  /// Fails if a search for `values` could go astray among zeros that are out of order.
  Status check_ends(const ColumnFilter& values, const Context& context) const {
    if (!codec_.type().is_floating() || !ends_at_zero(values.ranges())) return {};
    return check_zeros(context);
  }

  /// Reads the blocks that may hold a zero: at most three, unless it fails.
  Status check_zeros(const Context& context) const {
    if (parts_.in_tail({0, 0}) || first_key_.view() > positive_zero) return {};
    TARN_TRY(std::size_t b, codec_.lower_bound(index_, negative_zero, 0));
    Datum last = Key::lowest().number;
    for (; b < index_.count && last <= positive_zero; ++b) {
      TARN_CHECK(with_block(
          b, context, [&](const Block& block) { return check_zeros_ascend(block, codec_, last); }));
    }
    return {};
  }

  /// Calls `visit(ByteReader)` with the bitmap of the NULL rows, if there is one.
  Status with_null_rows(const Context& context, auto&& visit) const {
    if (!has_nulls()) return {};
    return parts_.with(footer_.null_rows, Framing::checksum, context, [&](Bytes bitmap) {
      return visit(ByteReader(bitmap, "the 64-bit bitmap")).within("the null rows");
    });
  }

  /// Calls `visit` with the Bloom filter, or with no bytes if reading it would cost more than the
  /// blocks that it could save for this many keys.
  Status with_bloom_filter(std::size_t keys, const Context& context, auto&& visit) const {
    const Extent filter = footer_.bloom_filter;
    if (keys == 0 || !use_bloom_filter_) return visit(Bytes());
    const bool stays_in_memory =
        parts_.in_tail(filter) || (parts_.cache() && filter.size <= parts_.cache()->budget() / 8);
    if (!stays_in_memory && filter.size / keys > filter.offset / index_.count)
      return visit(Bytes());
    return parts_.with(filter, Framing::bare, context, visit);
  }

  /// Calls `visit(block)` for the data block that the index block lists at `number`.
  Status with_block(std::size_t number, const Context& context, auto&& visit) const {
    TARN_TRY(const Extent handle, block_handle(index_, number));
    if (number != 0) {
      TARN_TRY(const Extent before, block_handle(index_, number - 1));
      if (handle.offset <= before.end()) return overlapping_parts(handle.offset);
    }
    return parts_.with(handle, Framing::block, context, [&](Bytes plain) -> Status {
      TARN_TRY(const auto block, Block::parse(plain, handle.offset));
      return visit(block);
    });
  }

  /// Fills in what a pass over all the keys shows.
  Result<IndexSummary> survey_keys(const Context& context) const {
    IndexSummary summary{footer_.version, footer_.bloom_filter.size};
    for (; summary.block_count < index_.count; ++summary.block_count) {
      TARN_TRY(const Datum listed, codec_.key_at(index_, summary.block_count));
      TARN_CHECK(with_block(summary.block_count, context, [&](const Block& block) -> Status {
        TARN_CHECK(codec_.check_order(block, order_samples));
        return survey_block(block, listed, codec_, summary);
      }));
    }
    return summary;
  }

 private:
  static constexpr std::size_t order_samples = 16;

  BTreeFile(BlockFile<S> parts, KeyCodec codec)
      : parts_(std::move(parts)), codec_(std::move(codec)) {}

  bool has_nulls() const { return footer_.null_rows != Extent{}; }

  Status load_index(const Context& context) {
    TARN_TRY(footer_, read_btree_footer(parts_.footer()));
    TARN_TRY(index_bytes_, parts_.load(footer_.index_block, Framing::block, context));
    TARN_TRY(index_, Block::parse(index_bytes_.bytes, footer_.index_block.offset));
    TARN_CHECK(check_parts_adjoin());
    TARN_CHECK(codec_.check_order(index_, order_samples));
    // Java's writer takes keys in any order, and a search would miss those that are out of place. A
    // file that has been read whole costs little to check, and few keys would expose a wrong type.
    if (!parts_.in_tail({0, 0})) return {};
    TARN_TRY(const IndexSummary keys, survey_keys(context));
    keys_ascend_ = keys.keys_ascend;
    return {};
  }

  /// The footer has no checksum. Since writers leave no gaps, this catches damage to its handles.
  Status check_parts_adjoin() const {
    std::uint64_t end = 0;
    if (index_.count != 0) {
      TARN_TRY(const Extent last, block_handle(index_, index_.count - 1));
      end = last.end() + block_trailer_size;
    }
    const std::uint64_t between =
        footer_.bloom_filter.size + (has_nulls() ? footer_.null_rows.size + 4 : 0);
    const bool bloom_in_place =
        footer_.bloom_filter.size == 0 || footer_.bloom_filter.end() == footer_.index_block.offset;
    if (end + between == footer_.index_block.offset && bloom_in_place) return {};
    return corrupt("the footer's handles do not fit the file").at(parts_.body_size());
  }

  bool may_hold(Bytes bloom_filter, const Datum& key) const {
    if (bloom_filter.empty() || !Domain(codec_.type()).contains(key)) return true;
    KeyBuffer buffer;
    return KeyBloom(bloom_filter.size(), footer_.bloom_key_count)
        .may_hold(bloom_filter, murmur3(codec_.encode(key, buffer)));
  }

  BlockFile<S> parts_;
  KeyCodec codec_;
  BTreeFooter footer_;
  Buffer index_bytes_;
  Block index_;
  Key first_key_ = Key::lowest();
  bool use_bloom_filter_ = true;
  bool keys_ascend_ = true;
};

}  // namespace tarn::inline v1::detail
