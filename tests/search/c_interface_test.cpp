#include <cstring>

#include <tarn/c/tarn.h>
#include <tarn/meta/deletion_vector.hpp>

#include "vectors.hpp"

namespace tarn::test {
namespace {

/// Empty for success.
std::string message_of(tarn_error* error) {
  std::string message = tarn_error_message(error);
  tarn_error_free(error);
  return message;
}

/// A payload behind the C interface.
struct CIndex {
  explicit CIndex(ByteVector payload, const tarn_search_libraries* libraries = nullptr)
      : bytes(std::move(payload)) {
    const tarn_source file = source();
    open_error = message_of(tarn_search_index_open(&file, libraries, nullptr, &index));
  }
  CIndex(const CIndex&) = delete;
  CIndex& operator=(const CIndex&) = delete;
  ~CIndex() { tarn_search_index_free(index); }

  tarn_source source() {
    const auto read = [](void* host, std::uint64_t offset, void* out, std::size_t size) {
      const auto& self = *static_cast<CIndex*>(host);
      if (self.throws) throw std::runtime_error("throttled");
      std::memcpy(out, self.bytes.data() + offset, size);
      return 0;
    };
    return {this, bytes.size(), read, nullptr};
  }

  ByteVector bytes;
  bool throws = false;
  tarn_search_index* index = nullptr;
  std::string open_error;
};

TEST(CSearch, MergesShardsUnderAFilter) {
  const VectorOptions options{1, VectorMetric::inner_product};
  const CIndex low(ivf_flat_of({{0, {5}}, {1, {9}}, {2, {1}}}, options));
  const CIndex high(ivf_flat_of({{0, {2}}, {1, {7}}}, options));
  MemorySink sink;
  const DeletionFile stored = ok(
      ok(DeletionFileWriter<MemorySink>::create(sink, "", DeletionVectorKind::bitmap32)).add({1}));
  CIndex deletions(sink.take());
  EXPECT_EQ(deletions.open_error, "no magic number of a vector index (at byte 0)");
  const tarn_source file = deletions.source();
  const tarn_deletion_file where{{"", 0}, stored.offset, stored.length, -1};
  tarn_selection* kept = nullptr;
  ASSERT_EQ(message_of(tarn_deletion_vector_read(&file, &where, 3, nullptr, &kept)), "");

  const float vector[] = {1, 1};
  tarn_hit hits[2];
  std::size_t found = 0;
  const tarn_search first{2, 0, kept, 0, 0};
  const tarn_search second{2, 100, nullptr, 0, 0};
  EXPECT_EQ(message_of(tarn_search_vector(low.index, vector, 1, &first, hits, &found)), "");
  EXPECT_EQ(message_of(tarn_search_vector(high.index, vector, 1, &second, hits, &found)), "");
  tarn_selection_free(kept);
  EXPECT_EQ(message_of(tarn_search_vector(low.index, vector, 2, &second, hits, &found)),
            "the query has 2 dimensions, but the index has 1");
  EXPECT_EQ(message_of(tarn_search_vector(nullptr, vector, 1, &second, hits, &found)),
            "`index` is null");
  EXPECT_EQ(message_of(tarn_search_text(low.index, "{}", 2, &second, hits, &found)),
            "a vector index cannot search for text");
  ASSERT_EQ(found, 2);
  EXPECT_EQ((Hit{hits[0].row_id, hits[0].score}), (Hit{101, 7}));
  EXPECT_EQ((Hit{hits[1].row_id, hits[1].score}), (Hit{0, 5}));
}

TEST(CSearch, NamesTheLibraryThatAnIndexNeeds) {
  EXPECT_NE(CIndex(read_file(golden("search/ivf-pq.index"))).open_error.find("paimon-vindex"),
            std::string::npos);
  EXPECT_NE(CIndex(read_file(golden("search/full-text.index"))).open_error.find("paimon-ftindex"),
            std::string::npos);
}

TEST_F(WithLibraries, TheCInterfaceSearchesThroughThem) {
  tarn_search_libraries* loaded = nullptr;
  ASSERT_EQ(message_of(tarn_search_libraries_load(std::getenv("TARN_VINDEX_LIBRARY"),
                                                  std::getenv("TARN_FTINDEX_LIBRARY"), &loaded)),
            "");
  const CIndex text(read_file(golden("search/full-text.index")), loaded);
  CIndex quantized(read_file(golden("search/ivf-sq.index")), loaded);
  tarn_search_libraries_free(loaded);

  const tarn_search search{5, 10, nullptr, 0, 0};
  tarn_hit hits[5];
  std::size_t found = 0;
  const std::string query = match_query("tarn");
  EXPECT_EQ(
      message_of(tarn_search_text(text.index, query.data(), query.size(), &search, hits, &found)),
      "");
  ASSERT_EQ(std::exchange(found, 0), 1);
  EXPECT_EQ(hits[0].row_id, 12);
  const Vector vector(8, 1);
  quantized.throws = true;
  EXPECT_EQ(
      message_of(tarn_search_vector(quantized.index, vector.data(), 8, &search, hits, &found)),
      "an exception was thrown during a read");
  quantized.throws = false;
  EXPECT_EQ(
      message_of(tarn_search_vector(quantized.index, vector.data(), 8, &search, hits, &found)), "");
  EXPECT_EQ(found, 5);
}

}  // namespace
}  // namespace tarn::test
