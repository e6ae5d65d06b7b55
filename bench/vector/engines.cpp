// tarn's ivf-flat and paimon-vindex's, behind C functions for compare.py. Both keep their payload
// in memory, and answer one query at a time.

#include <cstdio>
#include <cstdlib>
#include <functional>

#include <tarn/global_index/vector/ivf_flat_reader.hpp>
#include <tarn/global_index/vector/ivf_flat_writer.hpp>
#include <tarn/global_index/vector/vindex.hpp>
#include <tarn/simd/dispatch.hpp>

#include "support/ok.hpp"

namespace {

using Engine = std::function<tarn::Result<std::vector<tarn::Hit>>(const tarn::VectorQuery&)>;

using tarn::test::ok;

tarn::MemorySource payload_of(auto writer, const float* vectors, std::size_t count,
                              std::size_t dimension) {
  for (std::size_t i = 0; i < count; ++i) ok(writer.add(i, {vectors + i * dimension, dimension}));
  tarn::MemorySink sink;
  ok(writer.finish(sink));
  return tarn::MemorySource(sink.take());
}

Engine* engine_of(const auto& reader) {
  return new Engine([reader](const tarn::VectorQuery& query) { return reader.search(query); });
}

}  // namespace

extern "C" {

/// `library` is the path of paimon-vindex's, or null for tarn's own index.
void* engine_build(const char* library, const float* vectors, std::uint32_t count,
                   std::uint32_t dimension, std::uint32_t nlist) {
  const tarn::Context context{.kernels = &tarn::dispatched_kernels()};
  if (!library) {
    auto writer =
        ok(tarn::IvfFlatWriter::create({dimension, tarn::VectorMetric::l2, nlist}, context));
    return engine_of(ok(tarn::IvfFlatReader<tarn::MemorySource>::open(
        payload_of(std::move(writer), vectors, count, dimension), context)));
  }
  const auto vindex = ok(tarn::VindexLibrary::load(library));
  const auto column = tarn::types::vector(tarn::types::float32(), static_cast<int>(dimension));
  auto writer = ok(tarn::VindexWriter::create(
      vindex, "ivf-flat", column,
      {{"ivf-flat.metric", "l2"}, {"ivf-flat.nlist", std::to_string(nlist)}}));
  return engine_of(ok(
      tarn::VindexReader::open(vindex, payload_of(std::move(writer), vectors, count, dimension))));
}

/// Fills `top_k` places of `ids` for each query, as far as it has hits.
void engine_search(void* engine, const float* queries, std::uint32_t count, std::uint32_t dimension,
                   std::uint32_t top_k, std::uint32_t nprobe, std::uint64_t* ids) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto hits =
        ok((*static_cast<Engine*>(engine))({{queries + i * dimension, dimension}, top_k, nprobe}));
    for (std::size_t rank = 0; rank < hits.size(); ++rank)
      ids[i * top_k + rank] = hits[rank].row_id;
  }
}

}  // extern "C"
