#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <tarn/codec/suffix_sorter.hpp>
#include <tarn/global_index/detail/fm/output.hpp>

namespace tarn::inline v1::detail::fm {

/// Gathers the rows of one partition after another, and writes them. Its buffers are used again.
class PartitionWriter {
 public:
  PartitionWriter(SuffixSorter sorter, std::uint32_t sample_rate, const Context& context)
      : sorter_(sorter),
        sample_rate_(sample_rate),
        memory_(context.memory),
        text_(memory_),
        row_ends_(memory_),
        nulls_(memory_),
        starts_(memory_),
        words_(memory_),
        marks_(memory_),
        samples_(memory_) {}

  std::uint32_t rows() const { return static_cast<std::uint32_t>(row_ends_.size()); }
  /// Of the text, were it to end here.
  std::uint32_t length() const { return static_cast<std::uint32_t>(text_.size()) + 1; }

  void add(std::string_view value, bool is_null) {
    if (rows() % 64 == 0) nulls_.push_back(0);
    nulls_.back() |= std::uint64_t{is_null} << rows() % 64;
    text_.append({reinterpret_cast<const std::uint8_t*>(value.data()), value.size()});
    row_ends_.push_back(static_cast<std::uint32_t>(text_.size()));
    text_.push_back(0);  // holds the place of the row's end
  }

  /// There must be a row. Afterwards there is none.
  Status write(std::uint64_t first_row, Output& out) {
    length_ = length();
    choose_symbols();
    const std::uint32_t level_count = levels_for(symbol_count_);
    ByteWriter directory(memory_);
    put(directory,
        std::array{rows(), length_, sample_rate_, level_count, symbol_count_, words_per_block});
    put(directory, symbol_of_);
    put(directory, std::span(below_).first(symbol_count_ + 1));
    text_.push_back(0);
    if (symbol_count_ <= 256) {
      TARN_CHECK(write_levels<std::uint8_t>(text_, out, directory));
    } else {
      PodVector<std::uint16_t> wide(length_, memory_);  // no UTF-8 has so many different bytes
      TARN_CHECK(write_levels<std::uint16_t>(wide, out, directory));
    }
    TARN_CHECK(out.write_vector(bit_items, marks_, length_, directory));
    TARN_CHECK(out.write_samples(samples_, directory));
    TARN_CHECK(out.write_vector(bit_items, nulls_, rows(), directory));
    clear_bits(marks_);
    for (const std::uint32_t end : row_ends_) set_bit(marks_, end);
    TARN_CHECK(out.write_vector(bit_items, marks_, length_, directory));

    ByteWriter fields(memory_);
    fields.be<std::uint64_t>(first_row);
    put(fields, std::array{rows(), length_, sample_rate_});
    text_.clear();
    row_ends_.clear();
    nulls_.clear();
    return out.write_ending(directory.bytes(), fields.bytes(), partition_magic);
  }

 private:
  void clear_bits(PodVector<std::uint64_t>& bits) const {
    bits.resize(divide_up(length_, 64));
    std::fill(bits.begin(), bits.end(), 0);
  }
  static void set_bit(PodVector<std::uint64_t>& bits, std::size_t at) {
    bits[at / 64] |= std::uint64_t{1} << at % 64;
  }

  void choose_symbols() {
    std::array<std::uint32_t, 256> counts{};
    for (const std::uint8_t byte : text_) ++counts[byte];
    counts[0] -= rows();
    below_ = {0, 1, 1 + rows()};
    symbol_count_ = first_byte_symbol;
    for (std::size_t byte = 0; byte < counts.size(); ++byte) {
      symbol_of_[byte] = counts[byte] == 0 ? UINT32_MAX : symbol_count_;
      if (counts[byte] == 0) continue;
      below_[symbol_count_ + 1] = below_[symbol_count_] + counts[byte];
      ++symbol_count_;
    }
  }

  /// Leaves the marks and the samples to be written. `symbols` may be the text itself.
  template <class Symbol>
  Status write_levels(std::span<Symbol> symbols, Output& out, ByteWriter& directory) {
    std::transform(text_.begin(), text_.end(), symbols.begin(),
                   [this](std::uint8_t byte) { return static_cast<Symbol>(symbol_of_[byte]); });
    for (const std::uint32_t end : row_ends_) symbols[end] = row_end;
    symbols.back() = text_end;
    TARN_CHECK(sort_suffixes(symbols));
    PodVector<Symbol> before(length_, memory_);
    sample_suffixes<Symbol>(symbols, before);
    std::span<Symbol> level = before;
    for (std::uint32_t left = levels_for(symbol_count_); left-- != 0; std::swap(level, symbols)) {
      Counts lower{};
      for (std::uint32_t symbol = 0; symbol < symbol_count_; ++symbol) {
        for (std::uint32_t digit = (symbol >> 2 * left & 3) + 1; digit < 4; ++digit)
          lower[digit] += below_[symbol + 1] - below_[symbol];
      }
      put(directory, lower);
      pack_digits<Symbol>(level, 2 * left);
      TARN_CHECK(out.write_vector(digit_items, words_, length_, directory));
      if (left == 0) break;
      for (const Symbol symbol : level) symbols[lower[symbol >> 2 * left & 3U]++] = symbol;
    }
    return {};
  }

  Status sort_suffixes(std::span<std::uint8_t> symbols) {
    starts_.clear();
    starts_.reserve(symbols.size());
    starts_.resize(symbols.size());
    return sorter_(std::as_bytes(symbols), starts_);
  }

  /// As pairs of bytes, the high one first, of whose suffixes half start at a symbol.
  Status sort_suffixes(std::span<std::uint16_t> symbols) {
    if (symbols.size() > INT32_MAX / 2)
      return invalid("an fm partition of text that is not UTF-8 must be smaller than 1 GiB");
    PodVector<std::uint8_t> pairs(2 * symbols.size(), memory_);
    for (std::size_t i = 0; i < symbols.size(); ++i)
      store_be(reinterpret_cast<std::byte*>(&pairs[2 * i]), symbols[i]);
    TARN_CHECK(sort_suffixes(std::span<std::uint8_t>(pairs)));
    std::size_t kept = 0;
    for (const std::int32_t start : starts_) {
      if (start % 2 == 0) starts_[kept++] = start / 2;
    }
    starts_.resize(kept);
    return {};
  }

  /// Also puts the symbol before each suffix in `before`: the Burrows-Wheeler transform.
  template <class Symbol>
  void sample_suffixes(std::span<const Symbol> symbols, std::span<Symbol> before) {
    constexpr std::size_t ahead = 32;
    clear_bits(marks_);
    samples_.clear();
    samples_.reserve(divide_up(length_, sample_rate_));
    const std::span<const std::int32_t> starts = starts_;
    const std::uint32_t unsampled = sample_rate_ - 1;
    for (std::size_t i = 0; i < starts.size(); ++i) {
      if (i + ahead < starts.size()) __builtin_prefetch(symbols.data() + starts[i + ahead]);
      const auto start = static_cast<std::uint32_t>(starts[i]);
      before[i] = start == 0 ? Symbol{text_end} : symbols[start - 1];
      if ((start & unsampled) != 0) continue;
      set_bit(marks_, i);
      samples_.push_back(start);
    }
  }

  template <class Symbol>
  void pack_digits(std::span<const Symbol> level, std::uint32_t shift) {
    words_.resize(divide_up(length_, 32));
    for (std::size_t first = 0; first < level.size(); first += 32) {
      std::uint64_t word = 0;
      if (sizeof(Symbol) == 1 && first + 32 <= level.size()) {
        for (std::size_t i = 0; i < 32; i += 8) {
          // Each step joins neighbours, until eight digits lie in 16 bits.
          auto digits = load_le<std::uint64_t>(std::as_bytes(level.subspan(first + i)).data());
          digits = digits >> shift & 0x0303'0303'0303'0303;
          digits = (digits | digits >> 6) & 0x000f'000f'000f'000f;
          digits = (digits | digits >> 12) & 0x0000'00ff'0000'00ff;
          word |= ((digits | digits >> 24) & 0xffff) << 2 * i;
        }
      } else {
        for (std::size_t i = 0; i < 32 && first + i < level.size(); ++i)
          word |= (std::uint64_t{level[first + i]} >> shift & 3) << 2 * i;
      }
      words_[first / 32] = word;
    }
  }

  SuffixSorter sorter_;
  std::uint32_t sample_rate_;
  std::pmr::memory_resource* memory_;
  PodVector<std::uint8_t> text_;
  PodVector<std::uint32_t> row_ends_;
  PodVector<std::uint64_t> nulls_;
  // The rest serve `write`.
  PodVector<std::int32_t> starts_;
  PodVector<std::uint64_t> words_;
  PodVector<std::uint64_t> marks_;
  PodVector<std::uint32_t> samples_;
  std::uint32_t length_ = 0;
  std::uint32_t symbol_count_ = 0;
  std::array<std::uint32_t, 256> symbol_of_{};
  std::array<std::uint32_t, max_symbols + 1> below_{};
};

}  // namespace tarn::inline v1::detail::fm
