#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/core/detail/varint.hpp>
#include <tarn/global_index/vector/query.hpp>
#include <tarn/io/detail/fetch.hpp>

namespace tarn::inline v1 {
namespace detail {

// Little-endian, with no checksum:
//   header     "LFVI" | version: u32 = 1 | dimension: i32 | lists: i32 | metric: u32
//              | vectors: i64 | flags: u32 = 1 | 32 zeros
//   centroids  f32 x dimension, for each list
//   table      offset: i64 | count: i32 | id bytes: i32, for each list
//   a list     first id: i64 | id bytes: i32 | a varint gap for each id, the first being 0
//              | f32 x dimension for each id, unaligned. An empty list takes no bytes
struct IvfFlatDirectory {
  struct List {
    Extent extent;
    std::uint32_t count = 0;
    std::uint32_t id_bytes = 0;
  };

  VectorHeader header;
  std::uint32_t list_count = 0;
  std::uint64_t vector_count = 0;
  Buffer body{};  ///< The centroids and the table.

  std::uint64_t vector_size() const { return std::uint64_t{header.dimension} * sizeof(float); }
  Extent body_extent() const { return {vector_header_size, list_count * (vector_size() + 16)}; }

  List list(std::size_t i) const {
    const std::byte* entry = &body.bytes[list_count * vector_size() + 16 * i];
    const auto count = load_le<std::uint32_t>(entry + 8);
    const auto id_bytes = load_le<std::uint32_t>(entry + 12);
    const std::uint64_t size = count == 0 ? 0 : 12 + count * vector_size() + id_bytes;
    return {{load_le<std::uint64_t>(entry), size}, count, id_bytes};
  }

  static Result<IvfFlatDirectory> parse_head(Bytes head, std::uint64_t file_size,
                                             const Limits& limits) {
    TARN_TRY(const VectorHeader header, parse_vector_header(head));
    if (header.type != ivf_flat_layout.type) {
      return unsupported("an index of type ", header.type, " needs Apache's paimon-vindex library");
    }
    if (const auto flags = load_le<std::uint32_t>(&head[28]); flags != 1) {
      return unsupported("unknown ivf-flat flags ", flags).at(28);
    }
    if (as_text(head.subspan(32)).find_first_not_of('\0') != std::string_view::npos) {
      return unsupported("the reserved bytes of the ivf-flat header are in use").at(32);
    }
    const auto lists = load_le<std::int32_t>(&head[12]);
    if (lists <= 0) return corrupt("a count of ", lists, " lists").at(12);
    IvfFlatDirectory directory{header, static_cast<std::uint32_t>(lists),
                               load_le<std::uint64_t>(&head[20])};
    if (directory.list_count > (file_size - vector_header_size) / (directory.vector_size() + 16)) {
      return corrupt("the file is truncated or damaged: it is too short for ", lists, " lists");
    }
    if (const std::uint64_t size = directory.body_extent().size; size > limits.max_payload_bytes) {
      return over_limit("the size of the centroids", size, "max_payload_bytes",
                        limits.max_payload_bytes);
    }
    return directory;
  }

  /// Lists may not take more than the file, so a search's work is bounded by the file's size.
  Status check_table(std::uint64_t file_size) const {
    const Extent room{body_extent().end(), file_size - body_extent().end()};
    std::uint64_t vectors = 0;
    std::uint64_t bytes = 0;
    for (std::size_t i = 0; i < list_count; ++i) {
      const List entry = list(i);
      if (entry.count == 0) continue;
      vectors += entry.count;
      bytes += entry.extent.size;
      if (entry.count > room.size / vector_size() || entry.id_bytes < entry.count ||
          !entry.extent.lies_within(room) || bytes > room.size) {
        return corrupt("the file is truncated or damaged: list ", i, " does not fit in it");
      }
    }
    if (vectors == vector_count) return {};
    return corrupt("the lists hold ", vectors, " vectors, but the header says ", vector_count);
  }
};

/// One query's work on an `ivf-flat` payload.
class IvfFlatSearch {
 public:
  using Visit = std::function<Status(std::size_t, const Buffer&)>;
  using Fetch = std::function<Status(std::span<const Extent>, const Visit&)>;

  IvfFlatSearch(const IvfFlatDirectory& directory, const Fetch& fetch, const Context& context)
      : directory_(directory), fetch_(fetch), context_(context), ids_(context.memory) {}

  Result<std::vector<Hit>> run(const VectorQuery& query) {
    const VectorHeader& header = directory_.header;
    TARN_TRY(auto nearest, NearestRows::create(query, header.dimension, header.metric, context_));
    if (query.top_k == 0 || (query.rows && query.rows->empty())) return std::vector<Hit>();
    PodVector<float> distances(directory_.list_count, context_.memory);
    distance_kernels_of(context_).squared_l2(nearest.query().data(), directory_.body.bytes.data(),
                                             distances.size(), header.dimension, distances.data());
    std::size_t width = query.nprobe != 0 ? query.nprobe : first_width(query);
    for (std::size_t probed = 0; probed < distances.size(); width *= 2) {
      TopHits closest(width);
      for (std::size_t i = 0; i < distances.size(); ++i) closest.add({i, -distances[i]});
      const std::vector<Hit> lists = std::move(closest).finish();
      TARN_CHECK(probe(std::span(lists).subspan(probed), nearest));
      probed = lists.size();
      if (query.nprobe != 0 || nearest.is_full()) break;
    }
    return std::move(nearest).finish();
  }

  /// Decodes every list's ids.
  Status verify() {
    std::vector<Hit> lists(directory_.list_count);
    for (std::size_t i = 0; i < lists.size(); ++i) lists[i].row_id = i;
    return for_each_list(lists, [&](const List& list, Bytes bytes) -> Status {
      TARN_CHECK(decode_ids(list, bytes));
      return {};
    });
  }

 private:
  using List = IvfFlatDirectory::List;

  /// Eight lists or a sixteenth, with four vectors for each hit, and more as a filter keeps fewer.
  std::size_t first_width(const VectorQuery& query) const {
    const double lists = directory_.list_count;
    const double vectors = std::max(1.0, static_cast<double>(directory_.vector_count));
    const double kept =
        query.rows ? std::min(vectors, static_cast<double>(query.rows->count())) : vectors;
    const double width =
        std::max({8.0, lists / 16, 4 * static_cast<double>(query.top_k) * lists / vectors});
    return static_cast<std::size_t>(std::ceil(std::min(lists, width * vectors / kept)));
  }

  Status probe(std::span<const Hit> lists, NearestRows& nearest) {
    return for_each_list(lists, [&](const List& list, Bytes bytes) {
      return nearest.add(bytes.data() + 12 + list.id_bytes, list.count,
                         [&] { return decode_ids(list, bytes); });
    });
  }

  /// Calls `visit` for each list that is not empty, with its bytes.
  Status for_each_list(std::span<const Hit> chosen, auto&& visit) {
    std::vector<List> lists;
    std::vector<Extent> extents;
    for (const Hit& each : chosen) {
      const List list = directory_.list(each.row_id);
      if (const std::uint64_t limit = context_.limits.max_payload_bytes; list.extent.size > limit) {
        return over_limit("a list's size", list.extent.size, "max_payload_bytes", limit);
      }
      if (list.count == 0) continue;
      lists.push_back(list);
      extents.push_back(list.extent);
    }
    return fetch_(extents, [&](std::size_t i, const Buffer& buffer) {
      count(context_, &Counters::blocks_scanned);
      return visit(lists[i], buffer.bytes).at(extents[i].offset);
    });
  }

  Result<std::span<const std::uint64_t>> decode_ids(const List& list, Bytes bytes) {
    auto id = load_le<std::uint64_t>(bytes.data());
    if (load_le<std::uint32_t>(&bytes[8]) != list.id_bytes) {
      return corrupt("a list and the table disagree on the size of its ids");
    }
    const std::byte* at = &bytes[12];
    const std::byte* const end = at + list.id_bytes;
    std::uint64_t seen = id;  // the top bit shows a negative id, or an overflow
    ids_.resize(list.count);
    for (std::uint64_t& out : ids_) {
      std::uint64_t gap = 0;
      if (!load_varint(at, end, gap)) return corrupt("a list has a malformed id");
      out = id += gap;
      seen |= gap | id;
    }
    if (at != end) return corrupt("a list has bytes after its ids");
    if (seen > max_row_id) return corrupt("a list has an id that no row can have");
    return std::span(ids_.data(), ids_.size());
  }

  const IvfFlatDirectory& directory_;
  const Fetch& fetch_;
  const Context& context_;
  PodVector<std::uint64_t> ids_;
};

}  // namespace detail

/// Searches Paimon's `ivf-flat` payload. It keeps the centroids, and reads only the lists that a
/// query probes. It is immutable, so many threads may share it.
template <Source S>
class IvfFlatReader {
 public:
  /// Takes two reads.
  static Result<IvfFlatReader> open(S source, const Context& context = {}) {
    TARN_TRY(const Buffer head, detail::read_vector_head(source, context));
    TARN_TRY(auto directory,
             detail::IvfFlatDirectory::parse_head(head.bytes, source.size(), context.limits));
    TARN_TRY(directory.body, read_extent(source, directory.body_extent(), context));
    TARN_CHECK(directory.check_table(source.size()));
    return IvfFlatReader(std::move(source), std::move(directory), context);
  }

  const VectorHeader& header() const { return directory_.header; }
  std::uint32_t nlist() const { return directory_.list_count; }
  std::uint64_t vector_count() const { return directory_.vector_count; }

  /// The best hit first, with Paimon's scores and the ids that the writer was given.
  Result<std::vector<Hit>> search(const VectorQuery& query) const {
    return search(query, context_);
  }
  /// The same, with the query's own context.
  Result<std::vector<Hit>> search(const VectorQuery& query, const Context& context) const {
    return detail::IvfFlatSearch(directory_, fetcher(context), context).run(query);
  }

  /// Reads every list and checks its structure. The format has no checksums.
  Status verify() const {
    return detail::IvfFlatSearch(directory_, fetcher(context_), context_).verify();
  }

 private:
  IvfFlatReader(S source, detail::IvfFlatDirectory directory, const Context& context)
      : source_(std::move(source)), directory_(std::move(directory)), context_(context) {}

  detail::IvfFlatSearch::Fetch fetcher(const Context& context) const {
    return [this, &context](std::span<const Extent> extents,
                            const detail::IvfFlatSearch::Visit& visit) {
      return detail::fetch(source_, extents, {.gap = 0, .window = 8 << 20}, context, visit);
    };
  }

  S source_;
  detail::IvfFlatDirectory directory_;
  Context context_;
};

}  // namespace tarn::inline v1
