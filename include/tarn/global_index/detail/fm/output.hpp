#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include <tarn/global_index/detail/fm/rank_block.hpp>
#include <tarn/io/sink.hpp>

namespace tarn::inline v1::detail::fm {

inline void put(ByteWriter& out, std::span<const std::uint32_t> numbers) {
  for (const std::uint32_t number : numbers) out.be<std::uint32_t>(number);
}

/// Appends the checksum of all that `out` holds.
inline void seal(ByteWriter& out, const Context& context) {
  out.be<std::uint32_t>(checksum_of(out.bytes(), 0, context));
}

/// Writes the blocks and footers of one file.
class Output {
 public:
  Output(AnySink sink, BlockCompression compression, const Context& context)
      : sink_(sink),
        compression_(compression),
        context_(context),
        plain_(context.memory),
        packed_(context.memory) {}

  std::uint64_t position() const { return position_; }
  Status flush() { return sink_.flush(); }

  Result<Handle> write_block(Bytes plain) {
    TARN_CHECK(check_cancelled(context_));
    packed_.clear();
    TARN_TRY(const bool is_packed, append_compressed(packed_, 0, plain, compression_, context_));
    const Bytes stored = is_packed ? packed_.bytes() : plain;
    const auto codec =
        static_cast<std::uint32_t>(is_packed ? compression_.codec : Compression::none);
    const Handle handle{{position_, stored.size()},
                        static_cast<std::uint32_t>(plain.size()),
                        codec,
                        checksum_of(stored, codec, context_)};
    TARN_CHECK(write(stored));
    return handle;
  }

  /// Writes `description` as a block, and then a footer with its handle and with `fields`.
  Status write_ending(Bytes description, Bytes fields, std::string_view magic) {
    TARN_TRY(const Handle handle, write_block(description));
    plain_.clear();
    handle.write(plain_);
    plain_.append(fields);
    put(plain_, std::array{format_features, 0U, format_version});
    plain_.append(as_bytes(magic));
    seal(plain_, context_);
    return write(plain_.bytes());
  }

  /// Writes the blocks of `length` digits or bits, and lists them in `directory`.
  Status write_vector(const Items& items, std::span<const std::uint64_t> words,
                      std::uint32_t length, ByteWriter& directory) {
    const auto counted = [&](const Counts& counts) {
      return std::span(counts).first(items.counted);
    };
    ByteWriter entries(context_.memory);
    Counts total{};
    for (std::uint32_t first = 0; first < length; first += items.per_block) {
      const std::uint32_t own_length = std::min(items.per_block, length - first);
      const std::uint32_t word_count = divide_up(own_length, items.per_word);
      const auto own = words.subspan(first / items.per_word, word_count);
      plain_.clear();
      put(plain_, std::array{word_count, divide_up(word_count, words_per_count) + 1});
      Counts within{};
      count_cells(
          items, own_length, [own](std::size_t i) { return own[i]; },
          [&](std::uint32_t, const Counts& counts) { put(plain_, counted(within = counts)); },
          [](std::uint32_t, const Cell&) {});
      std::byte* const stored = plain_.extend(own.size_bytes());
      for (std::size_t i = 0; i < own.size(); ++i) store_be(stored + 8 * i, own[i]);
      TARN_TRY(const Handle handle, write_block(plain_.bytes()));
      put(entries, std::array{first, own_length});
      put(entries, counted(total));
      put(entries, counted(within));
      handle.write(entries);
      for (std::size_t i = 0; i < total.size(); ++i) total[i] += within[i];
    }
    directory.be<std::uint32_t>(length);
    put(directory, counted(total));
    directory.be<std::uint32_t>(divide_up(length, items.per_block));
    directory.append(entries.bytes());
    return {};
  }

  Status write_samples(std::span<const std::uint32_t> samples, ByteWriter& directory) {
    const auto length = static_cast<std::uint32_t>(samples.size());
    put(directory, std::array{length, divide_up(length, samples_per_block)});
    for (std::uint32_t first = 0; first < length; first += samples_per_block) {
      const std::uint32_t own_length = std::min(samples_per_block, length - first);
      plain_.clear();
      put(plain_, samples.subspan(first, own_length));
      TARN_TRY(const Handle handle, write_block(plain_.bytes()));
      put(directory, std::array{first, own_length});
      handle.write(directory);
    }
    return {};
  }

 private:
  Status write(Bytes bytes) {
    position_ += bytes.size();
    return sink_.write(bytes);
  }

  AnySink sink_;
  BlockCompression compression_;
  Context context_;
  ByteWriter plain_;
  ByteWriter packed_;
  std::uint64_t position_ = 0;
};

}  // namespace tarn::inline v1::detail::fm
