#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include <tarn/rows/detail/portable_writer.hpp>

namespace tarn::inline v1::detail {

/// Writes strictly ascending ids as Java's portable bitmaps, without building one. An index writes
/// a bitmap for each key, so the headers' memory is kept from one to the next.
class SortedIdsWriter {
 public:
  /// Java's bytes depend on how it added the ids: it took runs of at least `shortest_range` as
  /// ranges, and the others one by one.
  explicit SortedIdsWriter(std::pmr::memory_resource* memory, std::size_t shortest_range = SIZE_MAX)
      : shortest_range_(shortest_range), headers_(memory) {}

  /// The 64-bit form.
  void write(ByteWriter& out, std::span<const std::uint64_t> ids) {
    const std::size_t count_at = out.size();
    std::uint64_t buckets = 0;
    out.le<std::uint64_t>(0);
    for (std::size_t next = 0; next < ids.size(); ++buckets) {
      out.le<std::uint32_t>(static_cast<std::uint32_t>(ids[next] >> 32));
      next = write_bucket(out, ids, next);
    }
    store_le(out.data() + count_at, buckets);
  }

  /// The 32-bit form.
  void write32(ByteWriter& out, std::span<const std::uint32_t> ids) { write_bucket(out, ids, 0); }

 private:
  /// Writes the ids that share their high 32 bits with `ids[first]`. Returns where they end.
  template <class Id>
  std::size_t write_bucket(ByteWriter& out, std::span<const Id> ids, std::size_t first) {
    headers_.clear();
    std::size_t end = first;
    while (end < ids.size() && std::uint64_t{ids[end] ^ ids[first]} >> 32 == 0) {
      headers_.push_back(describe_container(ids, end));
      end += headers_.back().cardinality;
    }
    store_portable_header(out.extend(portable_header_size(headers_.size(), any_runs(headers_))),
                          headers_);
    for (const ContainerHeader& header : headers_) {
      store_container(out.extend(header.stored_size), header,
                      ids.subspan(first, header.cardinality));
      first += header.cardinality;
    }
    return end;
  }

  template <class Id>
  ContainerHeader describe_container(std::span<const Id> ids, std::size_t first) const {
    std::uint32_t runs = 1;
    std::size_t end = first + 1;
    for (const Id last = ids[first] | 0xffff; end < ids.size() && ids[end] <= last; ++end) {
      runs += ids[end] != ids[end - 1] + 1 ? 1U : 0U;
    }
    return java_container(static_cast<std::uint16_t>(ids[first] >> 16),
                          static_cast<std::uint32_t>(end - first), runs,
                          starts_as_runs(ids, first, end));
  }

  template <class Id>
  static void store_container(std::byte* at, const ContainerHeader& header,
                              std::span<const Id> ids) {
    const auto put = [&](std::uint64_t value) {
      store_le(at, static_cast<std::uint16_t>(value));
      at += 2;
    };
    if (header.kind() == ContainerKind::array) {
      for (const Id id : ids) put(id);
    } else if (header.kind() == ContainerKind::bitset) {
      std::memset(at, 0, header.stored_size);
      for (const Id id : ids) at[(id & 0xffff) / 8] |= std::byte{1} << (id % 8);
    } else {
      put(header.stored_size / 4);
      for (std::size_t first = 0, end = 1; first < ids.size(); first = end++) {
        while (end < ids.size() && ids[end] == ids[end - 1] + 1) ++end;
        put(ids[first]);
        put(end - first - 1);
      }
    }
  }

  /// Java makes a run container when a range puts the first three or more ids into it.
  template <class Id>
  bool starts_as_runs(std::span<const Id> ids, std::size_t first, std::size_t end) const {
    if (shortest_range_ > ids.size() || end - first < 3 || ids[first + 2] != ids[first] + 2)
      return false;
    std::size_t from = first;
    while (from > 0 && first - from < shortest_range_ && ids[from - 1] + 1 == ids[from]) --from;
    const std::size_t last = from + shortest_range_ - 1;
    return last < ids.size() && ids[last] - ids[from] == last - from;
  }

  std::size_t shortest_range_;
  PodVector<ContainerHeader> headers_;
};

}  // namespace tarn::inline v1::detail
