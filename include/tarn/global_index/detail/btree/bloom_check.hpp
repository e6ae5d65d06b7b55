#pragma once

#include <cstddef>

#include <tarn/global_index/detail/btree/file.hpp>
#include <tarn/sst/detail/key_bloom.hpp>

namespace tarn::inline v1::detail {

/// A Bloom filter has no checksum, so only probing it for every key shows that it hides none.
template <Source S>
Status check_bloom_filter(const BTreeFile<S>& file, const Context& context) {
  const Extent extent = file.footer().bloom_filter;
  if (!KeyBloom::is_plausible(extent.size, file.footer().bloom_key_count)) return {};
  const KeyBloom bloom(extent.size, file.footer().bloom_key_count);
  TARN_TRY(const Buffer filter, file.parts().load(extent, Framing::bare, context));
  const auto check_block = [&](const Block& block) -> Status {
    for (std::size_t i = 0; i < block.count; ++i) {
      TARN_TRY(const BlockEntry entry, entry_at(block, i));
      if (!bloom.may_hold(filter.bytes, murmur3(entry.key)))
        return corrupt("the Bloom filter lacks a key of the index").at(extent.offset);
    }
    return {};
  };
  for (std::size_t number = 0; number < file.block_count(); ++number) {
    TARN_CHECK(file.with_block(number, context, check_block));
  }
  return {};
}

}  // namespace tarn::inline v1::detail
