#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include <tarn/rows/detail/id_lists.hpp>
#include <tarn/rows/serialization.hpp>

// Where a reader's row ids go: into a row set, a mask or a list. Each call brings a batch, so one
// decoder serves all three.

namespace tarn::inline v1::detail {

/// Takes ids in any order.
class IdSink {
 public:
  IdSink() = default;
  IdSink(const IdSink&) = delete;
  IdSink& operator=(const IdSink&) = delete;

  /// There is at least one id.
  virtual void add(std::span<const std::uint32_t> ids) = 0;
  virtual void add_wide(std::span<const std::uint64_t> ids) = 0;
  virtual void add_range(RowRange range) = 0;

  virtual void add_lists(const IdLists& lists) {
    for (const IdList& list : lists.lists()) add(list.ids);
  }

  /// The ids whose top 32 bits are `high`. `bitmap` is valid.
  virtual void add_bitmap(std::uint32_t high, const PortableView& bitmap) {
    bitmap.for_each_container([&](const Container& container) {
      const std::uint64_t base = std::uint64_t{high} << 32 | std::uint64_t{container.key} << 16;
      container.for_each_run(
          [&](std::uint32_t first, std::uint32_t last) { add_range({base + first, base + last}); });
    });
  }

  /// Bits that a kernel may set in place of calling `add`.
  virtual std::optional<BitTarget> bits() { return std::nullopt; }
  /// A forecast that about `more` ids will follow, spread like those so far.
  virtual void expect(std::size_t /*more*/) {}

  /// Adds the 64-bit bitmap that is all the rest of `in`.
  Status add_roaring64(ByteReader in, const Context& context) {
    TARN_CHECK(for_each_roaring64_part(
        in, context,
        [&](std::uint32_t high, const PortableView& part) { add_bitmap(high, part); }));
    return in.expect_end();
  }

 protected:
  ~IdSink() = default;
};

/// The ids in the 64-bit bitmap that is all the rest of `in`.
inline Result<std::uint64_t> count_roaring64(ByteReader in, const Context& context) {
  std::uint64_t total = 0;
  TARN_CHECK(for_each_roaring64_part(in, context, [&](std::uint32_t, const PortableView& part) {
    part.for_each_container([&](const Container& container) { total += container.cardinality; });
  }));
  TARN_CHECK(in.expect_end());
  return total;
}

class RowSetSink final : public IdSink {
 public:
  explicit RowSetSink(const Context& context) : rows_(context) {}

  void add(std::span<const std::uint32_t> ids) override {
    if (!rows_.empty() || few_count_ + ids.size() > std::size(few_))
      return rows_.bucket(0).add(ids);
    for (const std::uint32_t id : ids) few_[few_count_++] = id;
  }
  void add_wide(std::span<const std::uint64_t> ids) override { rows_.add(ids); }
  void add_range(RowRange range) override {
    split_range(range, [&](std::uint32_t high, std::uint32_t first, std::uint32_t last) {
      rows_.bucket(high).add_range(first, last);
    });
  }
  void add_lists(const IdLists& lists) override { rows_.bucket(0).add(lists); }
  void add_bitmap(std::uint32_t high, const PortableView& bitmap) override {
    rows_.bucket(high).add(bitmap);
  }
  std::optional<BitTarget> bits() override { return rows_.bucket(0).bits(); }
  void expect(std::size_t more) override { rows_.bucket(0).expect(more); }

  RowSet finish() && {
    if (rows_.empty())
      return few_count_ == 0 ? RowSet() : RowSet(own(roaring_bitmap_of_ptr(few_count_, few_)));
    rows_.bucket(0).add({few_, few_count_});
    return RowSet(std::move(rows_).finish());
  }

 private:
  BucketsBuilder rows_;
  std::size_t few_count_ = 0;
  std::uint32_t few_[8];  // the first ids, while they are too few to repay a builder
};

/// Sets bit `id % 64` of word `id / 64`.
class MaskSink final : public IdSink {
 public:
  MaskSink(std::span<std::uint64_t> words, const Context& context)
      : words_(words), kernels_(row_kernels_of(context)) {}

  void add(std::span<const std::uint32_t> ids) override {
    if (fits(kernels_.summarize(ids.data(), ids.size()).max))
      kernels_.set_bits(ids.data(), ids.size(), 0, words_.data());
  }
  void add_wide(std::span<const std::uint64_t> ids) override {
    for (const std::uint64_t id : ids) add_range({id, id});
  }
  void add_range(RowRange range) override {
    if (fits(range.last))
      set_bit_range(std::as_writable_bytes(words_).data(), range.first, range.last);
  }
  void add_lists(const IdLists& lists) override {
    if (fits(lists.max())) lists.set_bits(0, words_.data(), kernels_);
  }
  std::optional<BitTarget> bits() override {
    if (words_.empty()) return std::nullopt;
    return BitTarget{words_.data(), 0,
                     low_of(std::min<std::uint64_t>(64 * words_.size() - 1, UINT32_MAX))};
  }

  Status finish() const {
    if (!stray_) return {};
    return invalid("a mask of ", words_.size(), " words has no bit for row ", *stray_);
  }

 private:
  bool fits(std::uint64_t id) {
    if (id / 64 >= words_.size()) stray_ = id;
    return !stray_;
  }

  std::span<std::uint64_t> words_;
  const RowKernels& kernels_;
  std::optional<std::uint64_t> stray_;
};

/// Appends to a list. A few bytes of bitmap can stand for billions of ids, so it drops a range that
/// would take the list past `most`, and remembers that it did.
class ListSink final : public IdSink {
 public:
  ListSink(PodVector<std::uint64_t>& ids, std::uint64_t most) : ids_(ids), most_(most) {}

  void add(std::span<const std::uint32_t> ids) override {
    std::copy(ids.begin(), ids.end(), ids_.extend(ids.size()));
  }
  void add_wide(std::span<const std::uint64_t> ids) override { ids_.append(ids); }
  void add_range(RowRange range) override {
    overflowed_ = overflowed_ || ids_.size() + range.size() > most_;
    if (overflowed_) return;
    std::uint64_t* const added = ids_.extend(range.size());
    std::iota(added, ids_.end(), range.first);
  }
  void expect(std::size_t more) override {
    ids_.reserve(std::min<std::uint64_t>(ids_.size() + more + more / 8, most_));
  }

  bool overflowed() const { return overflowed_; }

 private:
  PodVector<std::uint64_t>& ids_;
  std::uint64_t most_;
  bool overflowed_ = false;
};

/// Sorts by radix, from the lowest digit, and drops repeats.
inline void sort_ids(PodVector<std::uint64_t>& ids) {
  if (ids.size() < 64) {
    std::sort(ids.begin(), ids.end());
  } else if (!std::is_sorted(ids.begin(), ids.end())) {
    std::uint64_t differences = 0;
    for (const std::uint64_t id : ids) differences |= id ^ ids[0];
    PodVector<std::uint64_t> scratch(ids.size(), ids.memory());
    for (int shift = 0; shift < static_cast<int>(std::bit_width(differences)); shift += 8) {
      std::size_t ends[256]{};
      for (const std::uint64_t id : ids) ++ends[id >> shift & 0xff];
      std::exclusive_scan(std::begin(ends), std::end(ends), ends, std::size_t{0});
      std::uint64_t* const out = scratch.data();
      for (const std::uint64_t id : ids) out[ends[id >> shift & 0xff]++] = id;
      ids.swap(scratch);
    }
  }
  ids.resize(static_cast<std::size_t>(std::unique(ids.begin(), ids.end()) - ids.begin()));
}

}  // namespace tarn::inline v1::detail
