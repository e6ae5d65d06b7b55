#pragma once

#include <cstdint>
#include <utility>

#include <tarn/file_index/detail/stored_bitmaps.hpp>

namespace tarn::inline v1::detail::file_index {

/// Unites the rows of some keys, each a single row or a stored bitmap.
class PostingUnion {
 public:
  /// `rows` are the single ones. The `bitmaps` that will be added have `bytes` in all.
  PostingUnion(PodVector<std::uint32_t> rows, std::size_t bitmaps, std::uint64_t bytes,
               std::uint32_t row_count, const Context& context)
      : context_(context),
        row_count_(row_count),
        single_(bitmaps == 1),
        rows_(std::move(rows)),
        builder_(row_kernels_of(context), context.memory),
        bits_(context.memory) {
    // Past this size, setting bits takes less time than sorting rows, and little more memory.
    if (bitmaps > 1 && row_count != 0 && bytes >= row_count / 64) {
      bits_ = DenseBits(0, row_count - 1, context.memory);
    }
  }

  /// `offset` is the bitmap's, for errors.
  Status add(Bytes bitmap, std::uint64_t offset) {
    ByteReader in(bitmap, "a key's bitmap", offset);
    TARN_TRY(const PortableView view, read_rows(in, row_count_, context_));
    if (!bits_.empty()) {
      view.for_each_container([&](const Container& container) {
        set_container_bits(container, bits_.words() + container.key * container_words);
      });
    } else if (single_ || !list_rows(view)) {
      builder_.add(load_bitmap(view.bytes()));
    }
    return {};
  }

  RowSet finish() && {
    if (bits_.empty()) {
      builder_.add(rows_);
      return to_rows(std::move(builder_).finish());
    }
    const RowKernels& kernels = row_kernels_of(context_);
    kernels.set_bits(rows_.data(), rows_.size(), 0, bits_.words());
    return to_rows(std::move(bits_).to_bitmap(kernels));
  }

 private:
  /// Lists the rows of the array containers. Returns whether those are all.
  bool list_rows(const PortableView& view) {
    bool all = true;
    view.for_each_container([&](const Container& container) {
      all &= container.kind == ContainerKind::array;
      if (!all) return;
      std::uint32_t* const out = rows_.extend(container.cardinality);
      for (std::size_t i = 0; i < container.cardinality; ++i) {
        out[i] = std::uint32_t{container.key} << 16 | container.u16(i);
      }
    });
    return all;
  }

  const Context& context_;
  std::uint32_t row_count_;
  bool single_;
  PodVector<std::uint32_t> rows_;
  BitmapBuilder builder_;
  DenseBits bits_;
};

}  // namespace tarn::inline v1::detail::file_index
