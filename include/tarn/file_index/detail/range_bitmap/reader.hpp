#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/file_index/detail/key_blocks.hpp>
#include <tarn/file_index/detail/range_bitmap/top_n.hpp>
#include <tarn/rows/match.hpp>

// A range-bitmap payload gives each distinct key a code, its rank, and slices the rows' codes. It
// is big-endian, and each of its three headers follows its own i32 size.
//
//   header       u8 1 | i32 rows | i32 keys | [least key | greatest key] | i32 dictionary size
//   dictionary   header:  u8 1 | i32 chunks | i32 size of offsets | i32 size of chunk headers
//                an i32 offset for each chunk header | chunk headers | chunks
//   slices       header:  u8 1 | u8 slices | i32 size of present | i32 8 x slices
//                         | for each slice, i32 offset after present and i32 size
//                the bitmap of present rows | slices
//
//   chunk header   u8 1 | first key | i32 its code | i32 offset of the chunk | i32 further keys
//                  | numbers: i32 size of keys | i32 width;  text: i32 size of offsets | of keys
//   chunk          for text, an i32 offset for each further key | further keys

namespace tarn::inline v1::detail::file_index {

/// A query reads the chunks that it lacks with the list of slices, and then the slices.
class RangeBitmapReader {
 public:
  explicit RangeBitmapReader(const KeyLayout& layout) : layout_(layout) {}

  Status open(const auto& payload) {
    return payload.parse_from(0, 0, "the range-bitmap index", header_,
                              [&](ByteReader& in) { return read_header(in); });
  }

  std::optional<std::uint64_t> row_count() const { return row_count_; }

  Result<Match> query(const ColumnFilter& filter, const auto& payload) const {
    TARN_TRY(auto codes, find_codes(filter, payload));
    TARN_TRY(RowSet rows, select(std::move(codes), payload));
    if (filter.matches_null()) {
      TARN_TRY(RowSet nulls, null_rows(payload));
      rows |= std::move(nulls);
    }
    return Match::exact(std::move(rows));
  }

  Result<Match> top_n(const TopN& order, const RowSet* among, const auto& payload) const {
    // IEEE comparison gives NaN no place, and hosts that use it disagree on where to sort it.
    if (payload.context().float_order == FloatOrder::ieee && layout_.type().is_floating() &&
        key_count_ != 0 && greatest_ == Datum(layout_.max())) {
      return Match::unknown();
    }
    RowSet taken;
    for (const bool nulls : {order.nulls_first, !order.nulls_first}) {
      const std::uint64_t room = order.limit - std::min(order.limit, taken.count());
      if (room == 0) break;
      TARN_TRY(RowSet next, nulls ? null_rows(payload) : first_values(order, room, among, payload));
      if (nulls && among) next &= *among;
      taken |= nulls && !order.with_ties ? next.smallest(room) : std::move(next);
    }
    return Match::exact(std::move(taken));
  }

 private:
  /// Enough for the codes of 2^32 keys.
  static constexpr std::uint64_t slice_list_size = 14 + 8 * 32;

  struct Dictionary {
    Buffer bytes;  // holds the first keys
    KeyBlocks keys;
    std::vector<std::uint32_t> codes;  // of each chunk's first key, and then the number of keys
  };

  struct SliceList {
    std::vector<Extent> extents;  // the present rows, and then each slice
    std::vector<Lazy<Slice>> bitmaps;

    std::size_t slice_count() const { return extents.size() - 1; }
  };

  /// Takes a header's size and version. Returns where the header ends.
  static Result<std::uint64_t> begin_header(ByteReader& in) {
    TARN_TRY(const std::uint32_t size, read_size(in));
    const std::uint64_t end = in.offset() + size;
    TARN_CHECK(read_version(in, 1));
    return end;
  }

  Status read_header(ByteReader& in) {
    TARN_TRY(dictionary_start_, begin_header(in));
    TARN_TRY(row_count_, read_size(in));
    TARN_TRY(key_count_, read_size(in));
    if (key_count_ != 0) {
      TARN_TRY(least_, layout_.read(in));
      TARN_TRY(greatest_, layout_.read(in));
    }
    TARN_TRY(const std::uint32_t dictionary_size, read_size(in));
    slices_start_ = dictionary_start_ + dictionary_size;
    if (in.offset() == dictionary_start_ && key_count_ <= row_count_ && least_ <= greatest_)
      return {};
    return in.fault("a header that is damaged, or for another type than ",
                    printable(layout_.type().to_string()));
  }

  /// Takes the dictionary's own header.
  static Status find_chunk_headers(ByteReader& in, Extent& headers, std::uint32_t& count) {
    TARN_TRY(const std::uint64_t end, begin_header(in));
    TARN_TRY(count, read_size(in));
    TARN_TRY(const std::uint32_t offsets_size, read_size(in));
    TARN_TRY(headers.size, read_size(in));
    headers.offset = end + offsets_size;
    return {};
  }

  Result<Dictionary> read_dictionary(const auto& payload) const {
    Extent headers;
    std::uint32_t count = 0;
    Buffer bytes;
    TARN_CHECK(
        payload.parse_from(dictionary_start_, 17, "the dictionary", bytes,
                           [&](ByteReader& in) { return find_chunk_headers(in, headers, count); }));
    TARN_CHECK(
        keep_with_slice_list({headers}, payload, [&](std::size_t /*i*/, const Buffer& buffer) {
          bytes = buffer;
          return Status();
        }));
    return parse_dictionary(std::move(bytes), headers, count);
  }

  Result<Dictionary> parse_dictionary(Buffer bytes, Extent headers, std::uint32_t count) const {
    ByteReader in(bytes.bytes, "the dictionary", headers.offset);
    TARN_CHECK(in.check_count(count, 21 + layout_.size_of({})));
    std::vector<KeyBlocks::Handle> handles(count);
    std::vector<std::uint32_t> codes{0};
    for (KeyBlocks::Handle& handle : handles) {
      TARN_CHECK(read_version(in, 1));
      TARN_TRY(handle.first, layout_.read(in));
      TARN_TRY(const Bytes numbers, in.take(20));
      const auto field = [&](std::size_t i) { return load_be<std::uint32_t>(&numbers[4 * i]); };
      handle.further_keys = field(2);
      // The keys of a chunk of text are walked, so its offsets are not read.
      handle.extent = layout_.width() == 0 ? Extent{headers.end() + field(1) + field(3), field(4)}
                                           : Extent{headers.end() + field(1), field(3)};
      if (field(0) != codes.back() || handle.further_keys >= key_count_ - codes.back() ||
          (&handle != handles.data() && (&handle - 1)->first >= handle.first)) {
        return in.fault("chunks out of order");
      }
      codes.push_back(codes.back() + 1 + handle.further_keys);
    }
    if (codes.back() != key_count_) return in.fault(codes.back(), " keys of ", key_count_);
    return Dictionary{std::move(bytes),
                      {layout_, KeyBlocks::Form::chunks, std::move(handles), greatest_},
                      std::move(codes)};
  }

  Status parse_slice_list(ByteReader& in, std::vector<Extent>& extents) const {
    TARN_TRY(const std::uint64_t end, begin_header(in));
    TARN_TRY(const std::size_t count, in.u8());
    if (count > most_slices || key_count_ - 1 > low_bits(count)) {
      return in.fault(count, " slices for ", key_count_, " keys");
    }
    TARN_TRY(const std::uint32_t present_size, read_size(in));
    TARN_CHECK(in.take(4));
    extents.assign(count + 1, {end, present_size});
    for (Extent& extent : std::span(extents).subspan(1)) {
      TARN_TRY(const std::uint32_t offset, read_size(in));
      TARN_TRY(extent.size, read_size(in));
      extent.offset = end + present_size + offset;
    }
    return {};
  }

  Result<const SliceList*> slice_list(const auto& payload) const {
    return slice_list_.get([&]() -> Result<SliceList> {
      std::vector<Extent> extents;
      Buffer bytes;
      TARN_CHECK(payload.parse_from(slices_start_, slice_list_size, "the list of slices", bytes,
                                    [&](ByteReader& in) { return parse_slice_list(in, extents); }));
      const std::size_t size = extents.size();
      return SliceList{std::move(extents), std::vector<Lazy<Slice>>(size)};
    });
  }

  /// As `keep_each`. If that takes a read, the list of slices comes with it: it is needed next.
  Status keep_with_slice_list(std::vector<Extent> extents, const auto& payload,
                              const auto& visit) const {
    const std::size_t own = extents.size();
    const auto held = [&](Extent extent) { return payload.holds(extent); };
    if (!slice_list_.peek() && slices_start_ < payload.size() &&
        !std::all_of(extents.begin(), extents.end(), held)) {
      extents.push_back({slices_start_, std::min(slice_list_size, payload.size() - slices_start_)});
    }
    return payload.keep_each(extents, [&](std::size_t i, const Buffer& buffer) -> Status {
      if (i < own) return visit(i, buffer);
      const Piece list{slices_start_, buffer};
      TARN_CHECK(slice_list(payload.holding(list)));
      return {};
    });
  }

  /// The present rows, and then each slice, with null for the `idle` lowest.
  Result<std::vector<const Slice*>> load_slices(const SliceList& list, std::size_t idle,
                                                const auto& payload) const {
    std::vector<const Slice*> loaded(list.extents.size());
    std::vector<std::size_t> missing;
    std::vector<Extent> extents;
    for (std::size_t i = 0; i < loaded.size(); i += i == 0 ? idle + 1 : 1) {
      loaded[i] = list.bitmaps[i].peek();
      if (loaded[i]) continue;
      missing.push_back(i);
      extents.push_back(list.extents[i]);
    }
    TARN_CHECK(payload.keep_each(extents, [&](std::size_t i, const Buffer& buffer) -> Status {
      ByteReader in(buffer.bytes, "a slice", extents[i].offset);
      TARN_TRY(Slice slice,
               Slice::read(in, buffer, row_count_, payload.context(), payload.lasting_memory()));
      loaded[missing[i]] = list.bitmaps[missing[i]].set(std::move(slice));
      return {};
    }));
    return loaded;
  }

  Result<std::vector<NumberRange>> find_codes(const ColumnFilter& filter,
                                              const auto& payload) const {
    std::vector<NumberRange> codes;
    if (key_count_ == 0 || !filter.ranges().overlaps(least_, greatest_)) return codes;
    if (!filter.tests_keys() && filter.ranges().covers(least_, greatest_)) return all_codes();
    TARN_TRY(const Dictionary* dictionary,
             dictionary_.get([&] { return read_dictionary(payload); }));
    const KeyBlocks& keys = dictionary->keys;
    const KeyBlocks::Bounds bounds = keys.bounds_of(filter);
    if (const KeyBlocks::Wanted wanted = keys.wanted_to_find(filter, bounds); !wanted.empty()) {
      TARN_CHECK(keep_with_slice_list(
          keys.extents_of(wanted), payload, [&](std::size_t i, const Buffer& buffer) {
            return keys.set_block(wanted[i], buffer, payload.lasting_memory());
          }));
    }
    const KeySpans spans = keys.find(filter, bounds);
    const auto code_of = [&](KeyPlace place) {
      return dictionary->codes[place.block] + place.index;
    };
    codes.reserve(spans.size());
    for (const KeySpan& span : spans) codes.push_back({code_of(span.from), code_of(span.to) - 1});
    return codes;
  }

  std::vector<NumberRange> all_codes() const { return {{0, key_count_ - 1}}; }

  Result<RowSet> select(std::vector<NumberRange> codes, const auto& payload) const {
    if (codes.empty() || key_count_ == 0) return RowSet();
    TARN_TRY(const SliceList* list, slice_list(payload));
    // No row has a later code, and a range that is open at the top needs fewer slices.
    if (codes.back().last == key_count_ - 1) codes.back().last = low_bits(list->slice_count());
    TARN_TRY(const auto loaded,
             load_slices(*list, idle_slices(codes, list->slice_count()), payload));
    return select_numbers(*loaded[0], Slices(loaded).subspan(1), std::move(codes),
                          payload.context());
  }

  Result<RowSet> null_rows(const auto& payload) const {
    TARN_TRY(const RowSet present, select(all_codes(), payload));
    return RowSet::first_n(row_count_) - present;
  }

  /// The first `limit` rows that are not null.
  Result<RowSet> first_values(const TopN& order, std::uint64_t limit, const RowSet* among,
                              const auto& payload) const {
    // Every code has a row, so the first rows of all are among those of the first codes.
    std::vector<NumberRange> codes = all_codes();
    if (!among && limit < key_count_) {
      codes[0] = order.descending ? NumberRange{key_count_ - limit, key_count_ - 1}
                                  : NumberRange{0, limit - 1};
    }
    TARN_TRY(RowSet candidates, select(std::move(codes), payload));
    if (among) candidates &= *among;
    if (candidates.count() < limit) return candidates;

    TARN_TRY(const SliceList* list, slice_list(payload));
    TARN_TRY(const auto loaded, load_slices(*list, 0, payload));
    Cutoff cutoff = CutoffFinder::find(candidates, Slices(loaded).subspan(1), limit,
                                       order.descending, payload.context());
    if (!order.with_ties) return cutoff.tied.smallest(limit - cutoff.ahead.count()) | cutoff.ahead;
    TARN_TRY(RowSet zeros, tied_zeros(cutoff.number, payload));
    if (among) zeros &= *among;
    return std::move(cutoff.ahead) | cutoff.tied | zeros;
  }

  /// The rows of both zeros, if the host takes them as equal and `code` is one of them.
  Result<RowSet> tied_zeros(std::uint64_t code, const auto& payload) const {
    if (!layout_.type().is_floating()) return RowSet();
    const ComparisonBinder binder(layout_.type(), payload.context().float_order);
    TARN_TRY(auto codes,
             find_codes(ColumnFilter(binder.ties_of(Key(Datum::of_double(0)))), payload));
    if (codes.empty() || code < codes[0].first || code > codes[0].last) return RowSet();
    return select(std::move(codes), payload);
  }

  const KeyLayout& layout_;
  Buffer header_;  // holds the least and greatest keys
  std::uint32_t row_count_ = 0;
  std::uint32_t key_count_ = 0;
  Datum least_;
  Datum greatest_;
  std::uint64_t dictionary_start_ = 0;
  std::uint64_t slices_start_ = 0;
  Lazy<Dictionary> dictionary_;
  Lazy<SliceList> slice_list_;
};

}  // namespace tarn::inline v1::detail::file_index
