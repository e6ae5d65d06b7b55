#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/file_index/detail/bit_slices.hpp>
#include <tarn/file_index/detail/payload.hpp>

// A bsi payload, big-endian:
//
//   u8 1 | i32 rows | a half for the keys from 0 up | a half for the magnitudes of those below 0
//   half   u8 0;  or  u8 1 | u8 1 | i64 min | i64 max | present rows | i32 slices | slices
//
// The slices hold each number less `min`. Nothing states a size, so only parsing the first half
// finds the second.

namespace tarn::inline v1::detail::file_index {

class BsiReader final : public KeyedReader {
 public:
  using KeyedReader::KeyedReader;

  Status open() override {
    ByteReader in(payload().head(), "the bsi index");
    TARN_CHECK(read_version(in, 1));
    TARN_TRY(row_count_, read_size(in));
    TARN_TRY(positive_, read_half(in));
    return {};
  }

  std::optional<std::uint64_t> row_count() const override { return row_count_; }

 private:
  /// The header of a half.
  struct Half {
    bool exists = false;
    std::int64_t min = 0;
    std::int64_t max = 0;
    std::uint64_t end = 0;

    std::uint64_t span() const { return static_cast<std::uint64_t>(max - min); }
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

  Result<Bitmaps> read_bitmaps(const Half& half) const {
    const std::uint64_t containers = row_count_ / container_bits + 1;
    const std::uint64_t largest_bitmap =
        std::min(containers * container_bytes, 2 * std::uint64_t{row_count_}) + 9 * containers + 8;
    const auto needed = static_cast<std::uint64_t>(std::bit_width(half.span()));
    Bitmaps out;
    Buffer bytes;
    TARN_CHECK(payload().parse_from(half.end, (needed + 1) * largest_bitmap + 32, "the bsi index",
                                    bytes, [&](ByteReader& in) -> Status {
                                      out.all.clear();
                                      for (std::size_t count = 0; out.all.size() <= count;) {
                                        TARN_TRY(Slice next,
                                                 Slice::read(in, bytes, row_count_, context()));
                                        out.all.push_back(std::move(next));
                                        if (out.all.size() > 1) continue;
                                        TARN_TRY(count, read_size(in));
                                        if (count < needed || count > most_slices)
                                          return in.fault(count, " slices");
                                      }
                                      out.end = in.offset();
                                      return {};
                                    }));
    for (const Slice& slice : std::span(out.all).subspan(1)) out.slices.push_back(&slice);
    return out;
  }

  Result<const Bitmaps*> bitmaps_of(const Half& half) const {
    const auto& bitmaps = &half == &positive_ ? positive_bitmaps_ : negative_bitmaps_;
    return bitmaps.get([&] { return read_bitmaps(half); });
  }

  Result<Half> read_negative_half() const {
    std::uint64_t start = positive_.end;
    if (positive_.exists) {
      TARN_TRY(const Bitmaps* bitmaps, bitmaps_of(positive_));
      start = bitmaps->end;
    }
    TARN_TRY(const Buffer bytes,
             payload().read({start, std::min<std::uint64_t>(18, payload().size() - start)}));
    ByteReader in(bytes.bytes, "the bsi index", start);
    return read_half(in);
  }

  Result<RowSet> select(const Half& half, const KeyRanges& keys) const {
    if (!half.exists) return RowSet();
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
    if (ranges.empty()) return RowSet();
    if (negative) std::reverse(ranges.begin(), ranges.end());
    TARN_TRY(const Bitmaps* bitmaps, bitmaps_of(half));
    if (ranges.back().last == half.span()) ranges.back().last = low_bits(bitmaps->slices.size());
    return select_numbers(bitmaps->all[0], bitmaps->slices, std::move(ranges), context());
  }

  Result<Match> query_keys(const ColumnFilter& filter) const override {
    // The nulls are the rows that neither half has: leave out the keys that do not match.
    const KeyRanges others = filter.matches_null() ? filter.ranges().complement() : KeyRanges();
    const KeyRanges& keys = filter.matches_null() ? others : filter.ranges();
    TARN_TRY(RowSet rows, select(positive_, keys));
    if (keys.overlaps(-INT64_MAX, -1)) {
      TARN_TRY(const Half* half, negative_.get([&] { return read_negative_half(); }));
      TARN_TRY(RowSet more, select(*half, keys));
      rows |= std::move(more);
    }
    return Match::exact(filter.matches_null() ? RowSet::first_n(row_count_) - rows
                                              : std::move(rows));
  }

  std::uint32_t row_count_ = 0;
  Half positive_;
  Lazy<Half> negative_;
  Lazy<Bitmaps> positive_bitmaps_;
  Lazy<Bitmaps> negative_bitmaps_;
};

}  // namespace tarn::inline v1::detail::file_index
