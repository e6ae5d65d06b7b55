#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <tarn/core/detail/byte_reader.hpp>
#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/sst/detail/key_codec.hpp>
#include <tarn/types/column_filter.hpp>

// A manifest entry's `_INDEX_META` for a BTree or bitmap index, little-endian:
//
//   i32 size | first key | i32 size | last key | has nulls: u8 | [u8 1 | flags: u8]
//
// Flag 1 says there is no first key, and flag 2 no last key. The older form stops before them.

namespace tarn::inline v1 {

/// What a manifest records about an index file's keys, so that a query can skip it unopened.
struct IndexMeta {
  struct Bounds {
    Key first;
    Key last;
    friend bool operator==(const Bounds&, const Bounds&) = default;
  };

  std::optional<Bounds> keys{};  ///< Absent if every row is NULL.
  bool has_nulls = false;

  static Result<IndexMeta> parse(Bytes bytes, const DataType& key_type) {
    TARN_TRY(const auto codec, detail::KeyCodec::of(key_type));
    return parse_with(bytes, codec);
  }

  /// For a composite key. The keys are their stored bytes, which `may_match` cannot compare.
  static Result<IndexMeta> parse_composite(Bytes bytes) {
    return parse_with(bytes, detail::KeyCodec::untyped());
  }

  Result<ByteVector> serialize(const DataType& key_type) const {
    TARN_TRY(const auto codec, detail::KeyCodec::of(key_type));
    detail::ByteWriter out;
    for (const auto bound : {&Bounds::first, &Bounds::last}) {
      detail::KeyBuffer buffer;
      const Bytes key = keys ? codec.encode((*keys).*bound, buffer) : Bytes();
      out.le<std::uint32_t>(static_cast<std::uint32_t>(key.size()));
      out.append(key);
    }
    out.u8(has_nulls ? 1 : 0);
    out.u8(1);
    out.u8(keys ? 0 : 3);
    return out.to_vector();
  }

  bool may_match(const ColumnFilter& filter) const {
    return (has_nulls && filter.matches_null()) ||
           (keys && filter.ranges().overlaps(keys->first, keys->last));
  }

  friend bool operator==(const IndexMeta&, const IndexMeta&) = default;

 private:
  static Result<IndexMeta> parse_with(Bytes bytes, const detail::KeyCodec& codec) {
    detail::ByteReader in(bytes, "the index metadata");
    Bytes stored[2];
    for (Bytes& key : stored) {
      TARN_TRY(const auto size, in.le<std::uint32_t>());
      TARN_TRY(key, in.take(size));
    }
    TARN_TRY(const auto has_nulls, in.u8());
    IndexMeta meta{.has_nulls = has_nulls != 0};
    // Without flags, two empty keys mean no keys. For text they could also be the empty string, and
    // taking them as that can never lose a row.
    bool has_keys = codec.type().is_text() || !stored[0].empty() || !stored[1].empty();
    if (!in.at_end()) {
      TARN_TRY(const auto version, in.u8());
      if (version != 1) return detail::unsupported("index metadata of version ", version);
      TARN_TRY(const auto flags, in.u8());
      if (flags != 0 && flags != 3) return in.fault("the flags ", flags);
      has_keys = flags == 0;
    }
    if (!has_keys) return meta;
    TARN_TRY(const Datum first, codec.decode(stored[0]));
    TARN_TRY(const Datum last, codec.decode(stored[1]));
    if (codec.is_typed() && last < first) return codec.out_of_order();
    meta.keys = {Key(first), Key(last)};
    return meta;
  }
};

/// What a writer returns for the file's manifest entry.
struct WrittenIndex {
  std::uint64_t size = 0;
  std::uint64_t row_count = 0;
  ByteVector meta{};  ///< `_INDEX_META`.
};

}  // namespace tarn::inline v1
