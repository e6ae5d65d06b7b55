#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <tarn/global_index/detail/fm/rank_block.hpp>
#include <tarn/io/block_cache.hpp>
#include <tarn/io/detail/fetch.hpp>

namespace tarn::inline v1::detail::fm {

inline constexpr ReadShape read_shape{.gap = 8 << 10, .window = 1 << 20};

inline std::size_t loaded_size(const BlockEntry& entry) {
  return entry.items->are_samples() ? entry.handle.plain_size : RankBlock::loaded_size(entry);
}

/// Consecutive partitions that a query works on together, and whose blocks it may hold at once.
struct Band {
  static constexpr std::uint64_t most_bytes = 64 << 20;  ///< Unless one partition has more.
  static constexpr std::size_t most_partitions = 64;

  std::uint32_t first;
  std::uint32_t count;
};

/// An open fm file: the directories of its partitions. Immutable.
class File {
 public:
  /// A `meta` from the manifest saves two reads. Those who give the same `path` share blocks in
  /// `Context::cache`.
  static Result<File> open(AnySource source, std::optional<Bytes> meta, std::string_view path,
                           const Context& context) {
    if (source.size() < footer_size) {
      return corrupt("the file has ", source.size(), " bytes, too few for an fm index");
    }
    File file(std::move(source), context);
    Buffer stored;
    if (!meta) {
      TARN_TRY(stored, file.read_meta(context));
    }
    TARN_TRY(const auto entries, parse_meta(meta.value_or(stored.bytes), context));
    TARN_TRY(const auto directories, file.read_footers(entries, context));
    TARN_CHECK(file.read_directories(entries, directories, context));
    TARN_CHECK(file.cut_bands(context.limits));
    if (file.cache_) {
      file.name_ = path.empty() ? CachedFile{file.cache_->new_file_id()}
                                : CachedFile::named(concat("fm ", path));
    }
    count(context, &Counters::files_opened);
    return file;
  }

  /// The metadata that the file itself holds.
  Result<Buffer> read_meta(const Context& context) const {
    TARN_TRY(const Buffer footer, read_extent(source_, footer_extent(), context));
    TARN_TRY(Fields in, open_footer(footer.bytes, file_magic, footer_extent().offset, context));
    const Handle handle = Handle::read(in);
    TARN_CHECK(check_description(handle, {0, footer_extent().offset}, 0, context.limits));
    TARN_TRY(const Buffer stored, read_extent(source_, handle.stored, context));
    ByteWriter scratch(context.memory);
    TARN_TRY(const Bytes plain, unpack(handle, stored.bytes, scratch, context));
    return copy_buffer(plain, context.memory);
  }

  const AnySource& source() const { return source_; }
  std::span<const Partition> partitions() const { return partitions_; }
  std::span<const Partition> partitions(Band band) const {
    return partitions().subspan(band.first, band.count);
  }
  std::span<const Band> bands() const { return bands_; }
  std::span<const BlockEntry> blocks() const { return blocks_; }
  BlockCache* cache() const { return cache_; }
  CacheKey key_of(std::uint32_t block) const { return {name_, block}; }

  std::uint64_t stored_size(std::uint32_t first_block, std::uint32_t end_block) const {
    std::uint64_t size = 0;
    for (; first_block < end_block; ++first_block) size += blocks_[first_block].handle.stored.size;
    return size;
  }

  std::uint64_t held_bytes() const {
    return partitions_.capacity() * sizeof(Partition) + blocks_.capacity() * sizeof(BlockEntry) +
           bands_.capacity() * sizeof(Band);
  }

 private:
  File(AnySource source, const Context& context)
      : source_(std::move(source)),
        partitions_(context.memory),
        blocks_(context.memory),
        bands_(context.memory),
        cache_(context.cache) {}

  Extent footer_extent() const { return {source_.size() - footer_size, footer_size}; }

  /// The meta, or a directory after others of `earlier` bytes.
  static Status check_description(const Handle& handle, Extent within, std::uint64_t earlier,
                                  const Limits& limits) {
    if (!handle.is_plausible(within))
      return corrupt("a footer of the fm index names a block that cannot be").at(within.end());
    const std::uint64_t size = earlier + handle.plain_size;
    if (size <= limits.max_metadata_bytes) return {};
    return over_limit("the size of the fm index's directories", size, "max_metadata_bytes",
                      limits.max_metadata_bytes);
  }

  /// Returns the handles of the directories.
  Result<PodVector<Handle>> read_footers(std::span<const PartitionEntry> entries,
                                         const Context& context) {
    PodVector<Extent> extents(context.memory);
    for (const PartitionEntry& entry : entries)
      extents.push_back({entry.extent.end() - footer_size, footer_size});
    extents.push_back(footer_extent());
    PodVector<Handle> directories(context.memory);
    std::uint64_t total = 0;
    const auto visit = [&](std::size_t i, const Buffer& footer) -> Status {
      const bool is_last = i == entries.size();
      TARN_TRY(Fields in, open_footer(footer.bytes, is_last ? file_magic : partition_magic,
                                      extents[i].offset, context));
      const Handle handle = Handle::read(in);
      const std::uint64_t first_row = in.u64();
      bool fits = first_row == entries[is_last ? 0 : i].first_row;
      if (is_last) {
        fits &= first_row + in.u64() == entries.back().first_row + entries.back().rows &&
                in.u32() == entries.size() && handle.stored.offset == entries.back().extent.end();
      } else {
        fits &= in.u32() == entries[i].rows;
      }
      if (!fits) return corrupt("the index metadata describes another file").at(extents[i].offset);
      if (is_last) return {};
      const Extent own = entries[i].extent;
      TARN_CHECK(
          check_description(handle, {own.offset, own.size - footer_size}, total, context.limits));
      total += std::max<std::uint64_t>(handle.plain_size, sizeof(Partition));
      directories.push_back(handle);
      partitions_.push_back({first_row, entries[i].rows, in.u32(), in.u32()});
      return {};
    };
    TARN_CHECK(fetch(source_, extents, read_shape, context, visit));
    return directories;
  }

  Status read_directories(std::span<const PartitionEntry> entries, std::span<const Handle> handles,
                          const Context& context) {
    PodVector<Extent> extents(context.memory);
    for (const Handle& handle : handles) extents.push_back(handle.stored);
    ByteWriter scratch(context.memory);
    return fetch(
        source_, extents, read_shape, context, [&](std::size_t i, const Buffer& stored) -> Status {
          TARN_TRY(const Bytes plain, unpack(handles[i], stored.bytes, scratch, context));
          const std::uint64_t start = entries[i].extent.offset;
          return DirectoryParser(plain, {start, extents[i].offset - start}, partitions_[i], blocks_)
              .parse()
              .within(concat("partition ", i));
        });
  }

  Status cut_bands(const Limits& limits) {
    const std::uint64_t most = std::min(Band::most_bytes, limits.max_payload_bytes);
    std::uint64_t held = 0;
    for (std::uint32_t i = 0; i < partitions_.size(); ++i) {
      std::uint64_t size = 0;
      for (auto block = partitions_[i].first_block(); block < partitions_[i].end_block; ++block)
        size += loaded_size(blocks_[block]);
      if (size > limits.max_payload_bytes) {
        return over_limit("the loaded size of an fm partition", size, "max_payload_bytes",
                          limits.max_payload_bytes);
      }
      if (bands_.empty() || held + size > most || bands_.back().count == Band::most_partitions) {
        bands_.push_back({i, 0});
        held = 0;
      }
      ++bands_.back().count;
      held += size;
    }
    return {};
  }

  AnySource source_;
  PodVector<Partition> partitions_;
  PodVector<BlockEntry> blocks_;
  PodVector<Band> bands_;
  BlockCache* cache_;
  CachedFile name_{};
};

}  // namespace tarn::inline v1::detail::fm
