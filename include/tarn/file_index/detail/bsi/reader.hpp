#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/file_index/detail/bit_slices.hpp>
#include <tarn/file_index/detail/key_layout.hpp>
#include <tarn/file_index/detail/lazy.hpp>
#include <tarn/file_index/detail/payload.hpp>
#include <tarn/rows/match.hpp>

// A bsi payload, big-endian:
//
//   u8 1 | i32 rows | a half for the keys from 0 up | a half for the magnitudes of those below 0
//   half   u8 0;  or  u8 1 | u8 1 | i64 min | i64 max | present rows | i32 slices | slices
//
// The slices hold each number less `min`. Nothing states a size, so only parsing the first half
// finds the second.

namespace tarn::inline v1::detail::file_index {

/// A query makes one read, of the halves that it needs and lacks.
class BsiReader {
 public:
  explicit BsiReader(const KeyLayout& /*layout*/) {}

  Status open(const auto& payload) {
    ByteReader in(payload.head(), "the bsi index");
    TARN_CHECK(read_version(in, 1));
    TARN_TRY(row_count_, read_size(in));
    TARN_TRY(positive_, read_half(in));
    return {};
  }

  std::optional<std::uint64_t> row_count() const { return row_count_; }

  Result<Match> query(const ColumnFilter& filter, const auto& payload) const {
    // The nulls are the rows that neither half has: leave out the keys that do not match.
    const KeyRanges others = filter.matches_null() ? filter.ranges().complement() : KeyRanges();
    const KeyRanges& keys = filter.matches_null() ? others : filter.ranges();
    RowSet rows;
    if (keys.overlaps(-INT64_MAX, -1)) {
      TARN_TRY(const Piece rest, read_to_end(payload));
      const auto ahead = payload.holding(rest);
      TARN_TRY(const Half* half, negative_.get([&] { return read_negative_half(ahead); }));
      TARN_TRY(rows, select(*half, keys, ahead));
    }
    TARN_TRY(RowSet more, select(positive_, keys, payload));
    rows |= std::move(more);
    return Match::exact(filter.matches_null() ? RowSet::first_n(row_count_) - rows
                                              : std::move(rows));
  }

 private:
  /// The header of a half.
  struct Half {
    bool exists = false;
    std::int64_t min = 0;
    std::int64_t max = 0;
    std::uint64_t end = 0;

    std::uint64_t span() const { return static_cast<std::uint64_t>(max - min); }
    /// The fewest that hold its numbers.
    std::size_t slices() const { return static_cast<std::size_t>(std::bit_width(span())); }
  };

  struct Bitmaps {
    std::vector<Slice> all;  // the present rows, and then each slice
    std::vector<const Slice*> slices;
    std::uint64_t end = 0;
  };

  static Result<Half> read_half(ByteReader& in) {
    Half half;
    TARN_TRY(const auto exists, in.u8());
    if (exists > 1) return in.fault("a flag of ", exists);
    half.exists = exists != 0;
    if (half.exists) {
      TARN_CHECK(read_version(in, 1));
      TARN_TRY(half.min, in.be<std::int64_t>());
      TARN_TRY(half.max, in.be<std::int64_t>());
      if (half.min < 0 || half.min > half.max) return in.fault("impossible bounds");
    }
    half.end = in.offset();
    return half;
  }

  /// `in` reads `bytes`.
  Status parse_bitmaps(ByteReader& in, const Buffer& bytes, const Half& half,
                       const Context& context, std::pmr::memory_resource* memory,
                       Bitmaps& out) const {
    out.all.clear();
    for (std::size_t count = 0; out.all.size() <= count;) {
      TARN_TRY(Slice next, Slice::read(in, bytes, row_count_, context, memory));
      out.all.push_back(std::move(next));
      if (out.all.size() > 1) continue;
      TARN_TRY(count, read_size(in));
      if (count < half.slices() || count > most_slices) return in.fault(count, " slices");
    }
    for (const Slice& slice : std::span(out.all).subspan(1)) out.slices.push_back(&slice);
    out.end = in.offset();
    return {};
  }

  Result<Bitmaps> read_bitmaps(const Half& half, const auto& payload) const {
    const std::uint64_t containers = row_count_ / container_bits + 1;
    const std::uint64_t largest_bitmap =
        std::min(containers * container_bytes, 2 * std::uint64_t{row_count_}) + 9 * containers + 8;
    Bitmaps out;
    Buffer bytes;
    const auto parse = [&](ByteReader& in) {
      return parse_bitmaps(in, bytes, half, payload.context(), payload.lasting_memory(), out);
    };
    TARN_CHECK(payload.parse_from(half.end, (half.slices() + 1) * largest_bitmap + 32,
                                  "the bsi index", bytes, parse));
    return out;
  }

  /// Finding the negative half and reading it would be up to three reads in turn. This is all that
  /// they could need, or nothing if they need no finding or it is over the limit.
  Result<Piece> read_to_end(const auto& payload) const {
    if (negative_.peek() || !positive_.exists) return Piece{};
    const Bitmaps* positive = positive_bitmaps_.peek();
    const std::uint64_t start = positive ? positive->end : positive_.end;
    if (payload.size() - start > payload.context().limits.max_payload_bytes) return Piece{};
    TARN_TRY(Buffer bytes, payload.keep({start, payload.size() - start}));
    return Piece{start, std::move(bytes)};
  }

  Result<const Bitmaps*> bitmaps_of(const Half& half, const auto& payload) const {
    const auto& bitmaps = &half == &positive_ ? positive_bitmaps_ : negative_bitmaps_;
    return bitmaps.get([&] { return read_bitmaps(half, payload); });
  }

  Result<Half> read_negative_half(const auto& payload) const {
    std::uint64_t start = positive_.end;
    if (positive_.exists) {
      TARN_TRY(const Bitmaps* bitmaps, bitmaps_of(positive_, payload));
      start = bitmaps->end;
    }
    TARN_TRY(const Buffer bytes,
             payload.keep({start, std::min<std::uint64_t>(18, payload.size() - start)}));
    ByteReader in(bytes.bytes, "the bsi index", start);
    return read_half(in);
  }

  /// The numbers that `half` stores for `keys`, ascending.
  std::vector<NumberRange> numbers_of(const Half& half, const KeyRanges& keys) const {
    if (!half.exists) return {};
    const bool negative = &half != &positive_;
    std::vector<NumberRange> ranges;
    for (const auto& [from, to] : keys.list()) {
      const Int128 first = std::max<Int128>(negative ? 1 - to.number : from.number, half.min);
      const Int128 last = std::min<Int128>(negative ? -from.number : to.number - 1, half.max);
      if (first > last) continue;
      // The negative half has no zero, and a range that starts at 0 needs fewer slices.
      ranges.push_back({negative && first == 1 ? 0 : static_cast<std::uint64_t>(first - half.min),
                        static_cast<std::uint64_t>(last - half.min)});
      if (negative && last == 0) ranges.pop_back();
    }
    if (negative) std::reverse(ranges.begin(), ranges.end());
    return ranges;
  }

  Result<RowSet> select(const Half& half, const KeyRanges& keys, const auto& payload) const {
    std::vector<NumberRange> ranges = numbers_of(half, keys);
    if (ranges.empty()) return RowSet();
    TARN_TRY(const Bitmaps* bitmaps, bitmaps_of(half, payload));
    if (ranges.back().last == half.span()) ranges.back().last = low_bits(bitmaps->slices.size());
    return select_numbers(bitmaps->all[0], bitmaps->slices, std::move(ranges), payload.context());
  }

  std::uint32_t row_count_ = 0;
  Half positive_;
  Lazy<Half> negative_;
  Lazy<Bitmaps> positive_bitmaps_;
  Lazy<Bitmaps> negative_bitmaps_;
};

}  // namespace tarn::inline v1::detail::file_index
