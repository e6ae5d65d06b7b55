#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <ostream>
#include <vector>

#include <tarn/global_index/search_libraries.hpp>
#include <tarn/global_index/vector/ivf_flat_reader.hpp>
#include <tarn/global_index/vector/ivf_flat_writer.hpp>

#include "support/files.hpp"
#include "support/random.hpp"

namespace tarn::inline v1 {

inline void PrintTo(const Hit& hit, std::ostream* out) { *out << hit.row_id << ':' << hit.score; }

}  // namespace tarn::inline v1

namespace tarn::test {

using Vector = std::vector<float>;
using Vectors = std::map<std::uint64_t, Vector>;

inline constexpr VectorMetric all_metrics[] = {VectorMetric::l2, VectorMetric::inner_product,
                                               VectorMetric::cosine};

inline Vector random_vector(Random& random, std::size_t dimension) {
  Vector vector(dimension);
  for (float& value : vector) value = static_cast<float>(random.between(-4000, 4000)) / 1024;
  return vector;
}

/// About one id in five is left out, as a null would be.
inline Vectors random_vectors(Random& random, std::size_t count, std::size_t dimension) {
  Vectors vectors;
  for (std::uint64_t id = 0; vectors.size() < count; ++id) {
    if (!random.one_in(5)) vectors[id] = random_vector(random, dimension);
  }
  return vectors;
}

/// Paimon's score, by its definition.
inline float true_score(const Vector& a, const Vector& b, VectorMetric metric) {
  double dot = 0;
  double gap = 0;
  double norms[2] = {};
  for (std::size_t i = 0; i < a.size(); ++i) {
    dot += double{a[i]} * b[i];
    gap += std::pow(double{a[i]} - b[i], 2);
    norms[0] += double{a[i]} * a[i];
    norms[1] += double{b[i]} * b[i];
  }
  if (metric == VectorMetric::cosine && dot != 0) dot /= std::sqrt(norms[0] * norms[1]);
  return static_cast<float>(metric == VectorMetric::l2 ? 1 / (1 + gap) : dot);
}

inline std::vector<Hit> brute_force(const Vectors& vectors, const VectorQuery& query,
                                    VectorMetric metric) {
  std::vector<Hit> hits;
  const Vector asked(query.vector.begin(), query.vector.end());
  for (const auto& [id, vector] : vectors) {
    if (!query.rows || query.rows->contains(id))
      hits.push_back({id, true_score(asked, vector, metric)});
  }
  std::sort(hits.begin(), hits.end(),
            [](Hit a, Hit b) { return std::tie(b.score, a.row_id) < std::tie(a.score, b.row_id); });
  hits.resize(std::min(hits.size(), query.top_k));
  return hits;
}

/// The same rows in the same order, with scores that differ only by rounding.
inline testing::AssertionResult same_hits(const std::vector<Hit>& actual,
                                          const std::vector<Hit>& expected) {
  if (std::equal(actual.begin(), actual.end(), expected.begin(), expected.end(), [](Hit a, Hit b) {
        return a.row_id == b.row_id &&
               std::abs(a.score - b.score) <= 1e-4F * (0.1F + std::abs(b.score));
      })) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << testing::PrintToString(actual) << " is not " << testing::PrintToString(expected);
}

ByteVector payload_of(auto writer, const Vectors& vectors) {
  for (const auto& [id, vector] : vectors) ok(writer.add(id, vector));
  MemorySink sink;
  const std::uint64_t size = ok(writer.finish(sink));
  EXPECT_EQ(size, sink.bytes().size());
  return sink.take();
}

inline ByteVector ivf_flat_of(const Vectors& vectors, const VectorOptions& options,
                              const Context& context = {}) {
  return payload_of(ok(IvfFlatWriter::create(options, context)), vectors);
}

inline IvfFlatReader<MemorySource> open_ivf_flat(ByteVector bytes, const Context& context = {}) {
  return ok(IvfFlatReader<MemorySource>::open(MemorySource(std::move(bytes)), context));
}

/// For the tests that need Apache's libraries, which the `interop` preset installs and names.
class WithLibraries : public testing::Test {
 protected:
  void SetUp() override {
    const char* vindex = std::getenv("TARN_VINDEX_LIBRARY");
    const char* ftindex = std::getenv("TARN_FTINDEX_LIBRARY");
    if (!vindex || !ftindex) GTEST_SKIP() << "the interop preset runs this with Apache's libraries";
    libraries = ok(SearchLibraries::load(vindex, ftindex));
  }

  SearchLibraries libraries;
};

}  // namespace tarn::test
