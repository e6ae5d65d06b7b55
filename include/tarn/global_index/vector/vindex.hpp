#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/global_index/detail/shared_library.hpp>
#include <tarn/global_index/vector/options.hpp>
#include <tarn/global_index/vector/query.hpp>
#include <tarn/rows/serialization.hpp>

// An optional adapter over Apache's paimon-vindex C library, for the algorithms that tarn lacks.
// The library brings its own threads and allocator, and a source or a sink lent to it must not
// throw.

namespace tarn::inline v1 {
namespace detail {

/// The part of the C ABI that tarn calls. Handles are opaque, and 0 means success.
struct VindexApi {
  struct Output {
    void* self;
    decltype(&LentSink::write) write;
    decltype(&LentSink::flush) flush;
    decltype(&LentSink::position) position;
  };
  struct Input {
    void* self;
    decltype(&LentSource::read_many) read_many;
    std::uint64_t latency_nanos = 0;  // zeros leave the choices to the library
    std::size_t window_bytes = 0;
    std::size_t ranges_per_read = 0;
  };
  struct Metadata {
    std::uint32_t type;
    std::size_t dimension;
    std::size_t nlist;
    std::uint32_t metric;
    std::int64_t vector_count;
    std::uint64_t unread[32];  // settings of each algorithm, with room for later ones
  };
  struct Search {
    enum Width : std::uint32_t { automatic, nprobe, l_search };
    std::size_t top_k;
    Width kind;
    std::size_t width;
  };

  const char* (*last_error)();
  void* (*trainer_open)(const char* const*, const char* const*, std::size_t);
  int (*trainer_add)(void*, const float*, std::size_t);
  void* (*trainer_finish)(void*);
  void* (*writer_open)(void*);
  int (*writer_add)(void*, const std::uint64_t*, const float*, std::size_t);
  int (*writer_write)(void*, Output);
  void* (*reader_open)(Input);
  int (*reader_metadata)(void*, Metadata*);
  int (*search)(void*, const float*, Search, std::int64_t*, float*, std::size_t);
  int (*search_filtered)(void*, const float*, Search, const std::byte*, std::size_t, std::int64_t*,
                         float*, std::size_t);
  LibraryFree trainer_free, training_free, writer_free, reader_free;

  Error failure(ErrorCode code) const {
    const char* cause = last_error();
    return make_error(code, {"paimon-vindex: ", printable(cause ? cause : "failed")});
  }
};

/// The library's options, from Paimon's `<type>.<key>` ones.
inline Options vindex_options(std::string_view type, const VectorOptions& common,
                              const Options& table) {
  std::string native_type(type);
  std::replace(native_type.begin(), native_type.end(), '-', '_');
  Options out{{"index.type", native_type},
              {"dimension", concat(common.dimension)},
              {"metric", std::string(to_string(common.metric))}};
  const auto pass = [&](std::string_view name, std::string native) {
    if (const auto value = table.find(concat(type, ".", name))) {
      out.set(std::move(native), std::string(*value));
    }
  };
  pass("pq.use-opq", "use-opq");
  for (const char* name :
       {"nlist", "expected-vector-count", "pq.m", "pq.code-ratio", "pq.bits", "rq.bits", "use-opq",
        "target-recall", "max-bytes-per-vector", "deployment-profile"}) {
    pass(name, name);
  }
  for (const char* name :
       {"build-preset", "max-degree", "build-search-list-size", "alpha", "seed",
        "memory-budget-bytes", "storage-layout", "raw-vector-encoding", "build-distance"}) {
    pass(concat("diskann.", name), concat("diskann.", name));
    pass(name, concat("diskann.", name));
  }
  return out;
}

/// When `ivf-pq` finds fewer hits than were asked for, version 0.5 fails rather than pad its
/// result. Its message says how many it found, and asking for that many succeeds.
inline std::optional<std::uint64_t> vindex_shortfall(std::string_view message) {
  constexpr std::string_view lead = "paimon-vindex: native result length mismatch: ids=";
  if (!message.starts_with(lead)) return std::nullopt;
  std::uint64_t count = 0;
  const auto parsed =
      std::from_chars(message.data() + lead.size(), message.data() + message.size(), count);
  return parsed.ec == std::errc() ? std::optional(count) : std::nullopt;
}

}  // namespace detail

/// `libpaimon_vindex_ffi`, as the `paimon-vindex` wheel ships it. Copies share it.
class VindexLibrary {
 public:
  static Result<VindexLibrary> load(const std::string& path) {
    detail::SharedLibrary library(path, "paimon_vindex_");
    auto api = std::make_shared<detail::VindexApi>();
    library.bind(api->last_error, "last_error");
    library.bind(api->trainer_open, "trainer_open");
    library.bind(api->trainer_add, "trainer_add_training_vectors");
    library.bind(api->trainer_finish, "trainer_finish");
    library.bind(api->trainer_free, "trainer_free");
    library.bind(api->training_free, "training_free");
    library.bind(api->writer_open, "writer_open");
    library.bind(api->writer_add, "writer_add_vectors");
    library.bind(api->writer_write, "writer_write_index");
    library.bind(api->writer_free, "writer_free");
    library.bind(api->reader_open, "reader_open");
    library.bind(api->reader_metadata, "reader_metadata");
    library.bind(api->search, "reader_search");
    library.bind(api->search_filtered, "reader_search_with_roaring_filter");
    library.bind(api->reader_free, "reader_free");
    TARN_CHECK(library.status());
    return VindexLibrary(std::move(api));
  }

 private:
  friend class VindexWriter;
  friend class VindexReader;
  explicit VindexLibrary(std::shared_ptr<const detail::VindexApi> api) : api_(std::move(api)) {}

  std::shared_ptr<const detail::VindexApi> api_;
};

/// Builds a payload of any of Paimon's five algorithms. It takes rows as `IvfFlatWriter` does.
class VindexWriter {
 public:
  /// `options` has Paimon's keys, such as `ivf-pq.metric` and `ivf-pq.pq.m`. The library checks
  /// them here.
  static Result<VindexWriter> create(const VindexLibrary& library, std::string_view type,
                                     const DataType& column, const Options& options,
                                     const Context& context = {}) {
    TARN_TRY(const auto common, VectorOptions::parse(column, options, detail::concat(type, ".")));
    VindexWriter writer(library.api_, common, detail::vindex_options(type, common, options),
                        context);
    TARN_CHECK(writer.open_trainer(100'000));
    return writer;
  }

  Status add(std::uint64_t row_id, std::span<const float> vector) {
    TARN_CHECK(vectors_.add(row_id, vector));
    return {};
  }
  Status add(std::uint64_t first_row_id, const ArrowView& column) {
    return detail::for_each_vector(column, first_row_id,
                                   [this](auto id, auto vector) { return this->add(id, vector); });
  }

  std::uint64_t vector_count() const { return vectors_.size(); }

  /// Returns the payload's size, which is 0 with no vectors.
  Result<std::uint64_t> finish(AnySink sink) const {
    if (vectors_.size() == 0) return 0U;
    TARN_TRY(const Handle training, train());
    const Handle writer(api_->writer_open(training.get()), api_->writer_free);
    if (!writer) return refusal();
    const std::uint64_t* ids = vectors_.ids().data();
    for (const auto& chunk : vectors_.chunks()) {
      TARN_CHECK(detail::check_cancelled(context_));
      const std::size_t count = chunk.size() / vectors_.dimension();
      if (api_->writer_add(writer.get(), ids, chunk.data(), count) != 0) return refusal();
      ids += count;
    }
    detail::LentSink out{sink};
    if (api_->writer_write(writer.get(), {&out, out.write, out.flush, out.position}) != 0) {
      return out.errors.cause(refusal());
    }
    return out.size;
  }

 private:
  using Handle = detail::LibraryHandle;

  VindexWriter(std::shared_ptr<const detail::VindexApi> api, const VectorOptions& common,
               Options native, const Context& context)
      : api_(std::move(api)),
        native_(std::move(native)),
        sample_ratio_(common.sample_ratio),
        context_(context),
        vectors_(common.dimension, context.memory) {}

  Error refusal() const { return api_->failure(ErrorCode::invalid_argument); }

  Result<Handle> open_trainer(std::size_t vector_count) const {
    Options options = native_;
    if (!options.find("expected-vector-count")) {
      options.set("expected-vector-count", detail::concat(vector_count));
    }
    TARN_TRY(const auto c, detail::COptions::of(options));
    Handle trainer(api_->trainer_open(c.keys.data(), c.values.data(), c.keys.size()),
                   api_->trainer_free);
    if (!trainer) return refusal();
    return trainer;
  }

  /// On evenly spaced vectors, of which the library may keep fewer still.
  Result<Handle> train() const {
    const std::size_t count = vectors_.size();
    TARN_TRY(const Handle trainer, open_trainer(count));
    const auto sample =
        static_cast<std::size_t>(std::ceil(static_cast<double>(count) * sample_ratio_));
    for (std::size_t i = 0; i < sample; ++i) {
      if (api_->trainer_add(trainer.get(), vectors_[i * count / sample].data(), 1) != 0) {
        return refusal();
      }
    }
    Handle training(api_->trainer_finish(trainer.get()), api_->training_free);
    if (!training) return refusal();
    return training;
  }

  std::shared_ptr<const detail::VindexApi> api_;
  Options native_;
  double sample_ratio_;
  Context context_;
  detail::VectorStore vectors_;
};

/// Searches a payload of any of Paimon's five algorithms. Threads may share it, and take turns.
class VindexReader {
 public:
  static Result<VindexReader> open(const VindexLibrary& library, AnySource source,
                                   const Context& context = {}) {
    TARN_TRY(const VectorHeader header, read_vector_header(source, context));
    const detail::VindexApi& api = *library.api_;
    auto state = std::make_shared<State>(library.api_, std::move(source), context);
    state->handle.reset(api.reader_open({&state->input, detail::LentSource::read_many}));
    detail::VindexApi::Metadata metadata{};
    if (!state->handle || api.reader_metadata(state->handle.get(), &metadata) != 0) {
      return state->failure(ErrorCode::corrupt);
    }
    // The library reads a query by its own idea of the dimension, and results are sized by the
    // count.
    const auto count = static_cast<std::uint64_t>(metadata.vector_count);
    if (metadata.dimension != header.dimension || count > state->input.source.size()) {
      return detail::corrupt("the ", header.type, " header does not fit its file");
    }
    return VindexReader(std::move(state), header, count);
  }

  const VectorHeader& header() const { return header_; }
  std::uint64_t vector_count() const { return vector_count_; }

  /// As `IvfFlatReader::search`. The scores of a quantizing algorithm are estimates.
  Result<std::vector<Hit>> search(const VectorQuery& query) const {
    TARN_CHECK(detail::check_query_vector(query.vector, header_.dimension));
    const ByteVector filter = query.rows ? serialize_roaring64(*query.rows) : ByteVector();
    auto top_k = std::min<std::uint64_t>(
        {query.top_k, vector_count_, query.rows ? query.rows->count() : UINT64_MAX});
    const std::lock_guard lock(state_->turn);
    while (top_k != 0) {
      auto hits = ask(query, top_k, filter);
      const auto found = hits ? std::nullopt : detail::vindex_shortfall(hits.error().message());
      if (!found || *found >= top_k) return hits;
      top_k = *found;
    }
    return std::vector<Hit>();
  }

 private:
  using State = detail::LibraryReader<detail::VindexApi>;

  VindexReader(std::shared_ptr<State> state, VectorHeader header, std::uint64_t vector_count)
      : state_(std::move(state)), header_(header), vector_count_(vector_count) {}

  Result<std::vector<Hit>> ask(const VectorQuery& query, std::size_t top_k, Bytes filter) const {
    using Search = detail::VindexApi::Search;
    const bool graph = header_.type == "diskann";
    Search search{top_k, graph ? Search::l_search : Search::nprobe,
                  graph ? query.l_search : query.nprobe};
    if (search.width == 0) search.kind = Search::automatic;
    std::vector<std::int64_t> ids(top_k);
    std::vector<float> distances(top_k);
    const detail::VindexApi& api = *state_->api;
    void* reader = state_->handle.get();
    const float* vector = query.vector.data();
    const int failed =
        query.rows ? api.search_filtered(reader, vector, search, filter.data(), filter.size(),
                                         ids.data(), distances.data(), top_k)
                   : api.search(reader, vector, search, ids.data(), distances.data(), top_k);
    if (failed != 0) return state_->failure(ErrorCode::corrupt);
    TopHits best(top_k);
    for (std::size_t i = 0; i < top_k; ++i) {
      // Places that it could not fill have the id -1.
      if (ids[i] >= 0) best.add({static_cast<std::uint64_t>(ids[i]), score_of(distances[i])});
    }
    return std::move(best).finish();
  }

  float score_of(float distance) const {
    // An estimate of a squared distance can fall below zero, where the formula stops falling.
    if (header_.metric == VectorMetric::l2) return 1 / (1 + std::max(distance, 0.0F));
    return header_.metric == VectorMetric::cosine ? 1 - distance : -distance;
  }

  std::shared_ptr<State> state_;
  VectorHeader header_;
  std::uint64_t vector_count_;
};

}  // namespace tarn::inline v1
