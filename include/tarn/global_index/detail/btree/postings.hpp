#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include <tarn/global_index/btree_footer.hpp>
#include <tarn/rows/detail/id_sinks.hpp>
#include <tarn/sst/detail/block.hpp>

namespace tarn::inline v1::detail {

/// Whether the kernels for keys with one row are worth trying on these entries.
inline bool suits_entry_kernels(const Block& block, std::size_t first, std::size_t end) {
  // Of the entries that they decode: a size, a key, a size, a tag and an id.
  constexpr std::size_t longest_entry = 1 + 127 + 1 + 1 + 4;
  return end - first >= 8 && block.entries.size() <= longest_entry * block.count;
}

inline EntryBatch entry_batch(const Block& block, std::size_t first, std::size_t end,
                              std::uint32_t version) {
  // A key with one row has a count of 1 in version 1, and the form 0 in version 2.
  return {block.entries.data(),
          block.entries.size(),
          block.offsets ? block.offsets + 4 * first : nullptr,
          first * block.stride,
          block.stride,
          end - first,
          version == 1 ? std::uint8_t{1} : std::uint8_t{0}};
}

inline Error malformed_postings(const Block& block, std::uint32_t version) {
  return corrupt("a key's row ids are malformed for file version ", version).at(block.file_offset);
}

/// Decodes the row ids of a BTree's entries into a sink. The kernels take the common shapes in
/// batches; whatever they leave goes through `add_value`, which knows the whole format.
class PostingDecoder {
 public:
  PostingDecoder(std::uint32_t version, IdSink& sink, const Context& context)
      : version_(version), context_(context), kernels_(row_kernels_of(context)), sink_(sink) {}

  /// Entries `first` up to `end` of `block`. No key is decoded.
  Status add_entries(const Block& block, std::size_t first, std::size_t end) {
    if (!suits_entry_kernels(block, first, end)) return add_each(block, first, end);
    while (first < end) {
      if (const auto bits = sink_.bits()) {
        const std::size_t done =
            kernels_.set_single_ids(entry_batch(block, first, end, version_), *bits);
        first += done;
        batched_ += done;
      }
      const std::size_t stop = std::min(first + id_batch_size, end);
      TARN_CHECK(add_decoded(block, std::exchange(first, stop), stop));
    }
    return {};
  }

  /// Roughly how many ids there have been.
  std::size_t ids_so_far() const { return batched_; }

  /// The value of one entry of `block`.
  Status add(const BlockEntry& entry, const Block& block) { return add_value(entry.value, block); }

  /// Passes on the ids that wait for a full batch. Call it last.
  void flush() {
    if (narrow_count_ != 0) add_batch({narrow_, std::exchange(narrow_count_, 0)});
    if (wide_count_ != 0) sink_.add_wide({wide_, std::exchange(wide_count_, 0)});
  }

 private:
  static constexpr std::size_t fewest_for_a_kernel = 12;

  Status add_decoded(const Block& block, std::size_t first, std::size_t end) {
    std::uint32_t ids[id_batch_room];
    std::size_t decoded = end - first;
    if (!kernels_.decode_single_ids(entry_batch(block, first, end, version_), ids)) {
      decoded = 0;
      for (std::size_t i = first; i < end; ++i) {
        if (ids[i - first] == undecoded_id) {
          TARN_CHECK(add_each(block, i, i + 1));
        } else {
          ids[decoded++] = ids[i - first];
        }
      }
    }
    if (decoded != 0) add_batch({ids, decoded});
    return {};
  }

  Status add_each(const Block& block, std::size_t first, std::size_t end) {
    return block.with_layout([&]<class Layout>(Layout layout) -> Status {
      for (BlockIterator<Layout, SkipKeys> it(block, layout, first); it.position() < end;
           it.next()) {
        const auto entry = it.entry();
        if (!entry) return block.bad_entry();
        TARN_CHECK(add_value(entry->value, block));
      }
      return {};
    });
  }

  Status add_value(Bytes value, const Block& block) {
    const std::byte* at = value.data();
    const std::byte* const end = at + value.size();
    const std::byte* const readable = block.entries.data() + block.entries.size();
    std::uint64_t count = 0;
    bool valid = false;
    if (version_ == 1) {
      valid = load_varint(at, end, count) && add_ids(at, end, readable, count);
    } else if (!value.empty()) {
      const auto form = static_cast<PostingForm>(*at++);
      if (form == PostingForm::bitmap) {
        return sink_.add_roaring64({value.subspan(1), "a key's bitmap", block.file_offset},
                                   context_);
      }
      if (form == PostingForm::single) valid = add_ids(at, end, readable, 1);
      if (form == PostingForm::gaps) {
        valid = load_varint(at, end, count) && count >= 2 && add_gaps(at, end, readable, count);
      }
    }
    if (valid && at == end) return {};
    return malformed_postings(block, version_);
  }

  /// The kernel may read as far as `readable`, so it is `end` that bounds what is accepted.
  bool add_ids(const std::byte*& at, const std::byte* end, const std::byte* readable,
               std::uint64_t count) {
    while (count >= fewest_for_a_kernel) {
      const VarintRun run = kernels_.decode_run(at, readable, count, narrow_ + narrow_count_);
      if (run.count == 0 || std::cmp_greater(run.size, end - at)) break;
      at += run.size;
      count -= run.count;
      narrow_count_ += run.count;
      if (narrow_count_ >= id_batch_size) flush();
    }
    for (std::uint64_t id = 0; count > 0; --count) {
      if (!load_varint(at, end, id) || id > max_row_id) return false;
      push(id);
    }
    return true;
  }

  bool add_gaps(const std::byte*& at, const std::byte* end, const std::byte* readable,
                std::uint64_t count) {
    std::uint64_t id = 0;
    if (!load_varint(at, end, id) || id > max_row_id) return false;
    push(id);
    const auto step = [&](std::uint64_t gap) {
      if (gap == 0 || gap > max_row_id - id) return false;
      push(id += gap);
      return true;
    };
    for (--count; count >= fewest_for_a_kernel;) {
      std::uint32_t gaps[id_batch_room];
      const VarintRun run = kernels_.decode_run(at, readable, count, gaps);
      if (run.count == 0 || std::cmp_greater(run.size, end - at)) break;
      at += run.size;
      count -= run.count;
      if (id > UINT32_MAX ||
          !kernels_.sum_gaps(gaps, run.count, low_of(id), narrow_ + narrow_count_)) {
        if (!std::all_of(gaps, gaps + run.count, step)) return false;
        continue;
      }
      narrow_count_ += run.count;
      id = narrow_[narrow_count_ - 1];
      if (narrow_count_ >= id_batch_size) flush();
    }
    for (std::uint64_t gap = 0; count > 0; --count) {
      if (!load_varint(at, end, gap) || !step(gap)) return false;
    }
    return true;
  }

  void push(std::uint64_t id) {
    if (id <= UINT32_MAX) {
      narrow_[narrow_count_++] = low_of(id);
    } else {
      wide_[wide_count_++] = id;
    }
    if (narrow_count_ == id_batch_size || wide_count_ == id_batch_size) flush();
  }

  void add_batch(std::span<const std::uint32_t> ids) {
    sink_.add(ids);
    batched_ += ids.size();
  }

  std::uint32_t version_;
  const Context& context_;
  const RowKernels& kernels_;
  IdSink& sink_;
  std::size_t batched_ = 0;
  // Ids wait here until there is a batch of them. Between calls there is less than one.
  std::size_t narrow_count_ = 0;
  std::size_t wide_count_ = 0;
  std::uint32_t narrow_[id_batch_size + id_batch_room];
  std::uint64_t wide_[id_batch_size];
};

}  // namespace tarn::inline v1::detail
