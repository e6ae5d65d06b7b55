#pragma once

#include <cstdint>
#include <span>

#include <tarn/rows/detail/portable_writer.hpp>

namespace tarn::inline v1::detail {

/// Writes strictly ascending ids as Java's portable 64-bit bitmap, without building one. An index
/// writes a bitmap for each key, so the buffers are kept from one to the next.
class SortedIdsWriter {
 public:
  /// Java's bytes depend on how it added the ids: it took runs of at least `shortest_range` as
  /// ranges, and the others one by one.
  explicit SortedIdsWriter(std::pmr::memory_resource* memory, std::size_t shortest_range = SIZE_MAX)
      : shortest_range_(shortest_range), headers_(memory), lows_(memory) {}

  void write(ByteWriter& out, std::span<const std::uint64_t> ids) {
    const std::size_t count_at = out.size();
    std::uint64_t buckets = 0;
    out.le<std::uint64_t>(0);
    for (std::size_t next = 0; next < ids.size(); ++buckets) {
      const std::uint64_t high = ids[next] >> 32;
      headers_.clear();
      lows_.clear();
      while (next < ids.size() && ids[next] >> 32 == high) next = add_container(ids, next);

      out.le<std::uint32_t>(static_cast<std::uint32_t>(high));
      store_portable_header(out.extend(portable_header_size(headers_.size(), any_runs(headers_))),
                            headers_);
      const std::uint16_t* lows = lows_.data();
      for (const ContainerHeader& header : headers_) {
        const Bytes values = std::as_bytes(std::span(lows, header.cardinality));
        write_container(out, {header.key, ContainerKind::array, header.cardinality, values},
                        header);
        lows += header.cardinality;
      }
    }
    store_le(out.data() + count_at, buckets);
  }

 private:
  /// Returns the position of the next container's first id.
  std::size_t add_container(std::span<const std::uint64_t> ids, std::size_t first) {
    std::uint32_t runs = 0;
    std::size_t end = first;
    for (; end < ids.size() && ids[end] >> 16 == ids[first] >> 16; ++end) {
      runs += end == first || ids[end] != ids[end - 1] + 1 ? 1U : 0U;
      lows_.push_back(static_cast<std::uint16_t>(ids[end]));
    }
    headers_.push_back(java_container(static_cast<std::uint16_t>(ids[first] >> 16),
                                      static_cast<std::uint32_t>(end - first), runs,
                                      starts_as_runs(ids, first, end)));
    return end;
  }

  /// Java makes a run container when a range puts the first three or more ids into it.
  bool starts_as_runs(std::span<const std::uint64_t> ids, std::size_t first,
                      std::size_t end) const {
    if (shortest_range_ > ids.size() || end - first < 3 || ids[first + 2] != ids[first] + 2)
      return false;
    std::size_t from = first;
    while (from > 0 && first - from < shortest_range_ && ids[from - 1] + 1 == ids[from]) --from;
    const std::size_t last = from + shortest_range_ - 1;
    return last < ids.size() && ids[last] - ids[from] == last - from;
  }

  std::size_t shortest_range_;
  PodVector<ContainerHeader> headers_;
  PodVector<std::uint16_t> lows_;
};

}  // namespace tarn::inline v1::detail
