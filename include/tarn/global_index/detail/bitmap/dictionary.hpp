#pragma once

#include <cstdint>
#include <vector>

#include <tarn/core/detail/byte_reader.hpp>
#include <tarn/sst/detail/block_file.hpp>
#include <tarn/sst/detail/key_codec.hpp>

namespace tarn::inline v1::detail {

struct DictionaryEntry {
  Datum key;
  Extent target;
};

/// A dictionary block or the index block. Its keys point into `plain`.
inline Result<std::vector<DictionaryEntry>> parse_dictionary(Bytes plain, std::uint64_t offset,
                                                             const KeyCodec& codec) {
  ByteReader in(plain, "a dictionary block", offset);
  TARN_TRY(const auto stored, in.varint());
  TARN_TRY(const std::size_t count, in.check_count(stored, /*min_bytes_each=*/3));
  std::vector<DictionaryEntry> entries;
  for (std::size_t i = 0; i < count; ++i) {
    DictionaryEntry entry;
    TARN_TRY(const auto size, in.varint());
    TARN_TRY(const Bytes key, in.take(size));
    TARN_TRY(entry.key, codec.decode(key).at(offset));
    TARN_TRY(entry.target.offset, in.varint());
    TARN_TRY(entry.target.size, in.varint());
    if (i > 0 && !codec.may_precede(entries.back().key, entry.key))
      return codec.out_of_order().at(offset);
    if (i > 0 && entry.target.offset < entries.back().target.end())
      return overlapping_parts(offset);
    entries.push_back(entry);
  }
  TARN_CHECK(in.expect_end());
  return entries;
}

/// The dictionary block that the index block has `listed`.
inline Result<std::vector<DictionaryEntry>> parse_listed_block(Bytes plain,
                                                               const DictionaryEntry& listed,
                                                               const KeyCodec& codec,
                                                               const Context& context) {
  TARN_TRY(auto entries, parse_dictionary(plain, listed.target.offset, codec));
  if (entries.empty() || entries[0].key != listed.key)
    return codec.out_of_order().at(listed.target.offset);
  count(context, &Counters::blocks_scanned);
  return entries;
}

inline std::vector<Extent> targets_of(std::span<const DictionaryEntry> entries) {
  std::vector<Extent> targets;
  targets.reserve(entries.size());
  for (const DictionaryEntry& entry : entries) targets.push_back(entry.target);
  return targets;
}

}  // namespace tarn::inline v1::detail
