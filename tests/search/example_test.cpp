// The example of docs/search.md.

#include <vector>

#include <tarn/search.hpp>

#include "vectors.hpp"

namespace {

tarn::Result<std::vector<tarn::Hit>> build_and_search() {
  TARN_TRY(auto writer,
           tarn::IvfFlatWriter::create({.dimension = 2, .metric = tarn::VectorMetric::l2}));
  TARN_CHECK(writer.add(0, std::vector<float>{0, 0}));
  TARN_CHECK(writer.add(2, std::vector<float>{3, 4}));  // row 1 is null
  tarn::MemorySink sink;
  TARN_CHECK(writer.finish(sink));

  TARN_TRY(const auto reader,
           tarn::IvfFlatReader<tarn::MemorySource>::open(tarn::MemorySource(sink.take())));
  return reader.search({.vector = std::vector<float>{3, 3}, .top_k = 1});
}

TEST(SearchExamples, BuildAndSearch) {
  EXPECT_EQ(tarn::test::ok(build_and_search()), (std::vector<tarn::Hit>{{2, 0.5F}}));
}

}  // namespace
