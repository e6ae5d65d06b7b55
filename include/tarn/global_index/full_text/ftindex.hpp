#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/arrow/array_view.hpp>
#include <tarn/global_index/detail/shared_library.hpp>
#include <tarn/global_index/full_text/envelope.hpp>
#include <tarn/rows/hits.hpp>
#include <tarn/rows/serialization.hpp>

// An optional adapter over Apache's paimon-ftindex C library, which holds Tantivy. The library
// brings its own threads and allocator, and a source or a sink lent to it must not throw.

namespace tarn::inline v1 {
namespace detail {

/// The part of the C ABI that tarn calls. Handles are opaque, and 0 means success.
struct FtindexApi {
  struct Output {
    void* self;
    decltype(&LentSink::write) write;
    decltype(&LentSink::flush) flush;
  };
  struct Input {
    void* self;
    decltype(&LentSource::read) read;
  };

  const char* (*last_error)();
  void* (*writer_open)(const char* const*, const char* const*, std::size_t);
  int (*writer_add)(void*, std::int64_t, const char*);
  int (*writer_write)(void*, Output);
  void* (*reader_open)(Input);
  int (*search)(void*, const char*, std::size_t, std::uint64_t*, float*, std::size_t, std::size_t*);
  int (*search_filtered)(void*, const char*, std::size_t, const std::byte*, std::size_t,
                         std::uint64_t*, float*, std::size_t, std::size_t*);
  LibraryFree writer_free, reader_free;

  Error failure(ErrorCode code) const {
    const char* cause = last_error();
    return make_error(code, {"paimon-ftindex: ", printable(cause ? cause : "failed")});
  }
};

/// The library's options: Paimon's `full-text.<key>` ones, without the prefix.
inline Options ftindex_options(const Options& table) {
  constexpr std::string_view prefix = "full-text.";
  Options out;
  for (const auto& [key, value] : table.entries()) {
    if (key.starts_with(prefix)) out.set(key.substr(prefix.size()), value);
  }
  return out;
}

/// What a manifest entry records: those options, as a JSON object.
inline std::string full_text_meta(const Options& table) {
  const Options native = ftindex_options(table);
  Json meta = Json::object();
  for (const auto& [key, value] : native.entries()) meta[key] = value;
  return dump_json(meta);
}

}  // namespace detail

/// A full-text search. It borrows what it points to.
struct TextQuery {
  /// In Paimon's JSON query language. `match_query` makes the simplest.
  std::string_view json;
  std::size_t top_k = 10;
  const RowSet* rows = nullptr;  ///< The only rows that may be hits. Null: any.
};

/// The query for documents that have any of the words in `text`.
inline std::string match_query(std::string_view text) {
  return R"({"match":{"query":)" + detail::dump_json(std::string(text)) + "}}";
}

/// `libpaimon_ftindex_ffi`, as the `paimon-ftindex` wheel ships it. Copies share it.
class FtindexLibrary {
 public:
  static Result<FtindexLibrary> load(const std::string& path) {
    detail::SharedLibrary library(path, "paimon_ftindex_");
    auto api = std::make_shared<detail::FtindexApi>();
    library.bind(api->last_error, "last_error");
    library.bind(api->writer_open, "writer_open");
    library.bind(api->writer_add, "writer_add_document");
    library.bind(api->writer_write, "writer_write_index");
    library.bind(api->writer_free, "writer_free");
    library.bind(api->reader_open, "reader_open");
    library.bind(api->search, "reader_search");
    library.bind(api->search_filtered, "reader_search_with_roaring_filter");
    library.bind(api->reader_free, "reader_free");
    TARN_CHECK(library.status());
    return FtindexLibrary(std::move(api));
  }

 private:
  friend class FullTextWriter;
  friend class FullTextReader;
  explicit FtindexLibrary(std::shared_ptr<const detail::FtindexApi> api) : api_(std::move(api)) {}

  std::shared_ptr<const detail::FtindexApi> api_;
};

/// Builds Paimon's `full-text` payload.
class FullTextWriter {
 public:
  /// `options` has Paimon's keys, such as `full-text.tokenizer`. The library checks them here.
  static Result<FullTextWriter> create(const FtindexLibrary& library, const Options& options = {}) {
    const Options native = detail::ftindex_options(options);
    TARN_TRY(const auto c, detail::COptions::of(native));
    const detail::FtindexApi& api = *library.api_;
    Handle handle(api.writer_open(c.keys.data(), c.values.data(), c.keys.size()), api.writer_free);
    if (!handle) return api.failure(ErrorCode::invalid_argument);
    return FullTextWriter(library.api_, std::move(handle), detail::full_text_meta(options));
  }

  /// Leave out a row that is null. A NUL character counts as a space, since C cannot pass it.
  Status add(std::uint64_t row_id, std::string_view text) {
    if (!handle_) return finished();
    if (row_id > max_row_id) return detail::invalid("row ", row_id, " is past the largest row id");
    if (!detail::is_utf8(text)) return detail::invalid("row ", row_id, " is not UTF-8");
    text_ = text;
    std::replace(text_.begin(), text_.end(), '\0', ' ');
    if (api_->writer_add(handle_.get(), static_cast<std::int64_t>(row_id), text_.c_str()) != 0) {
      return api_->failure(ErrorCode::invalid_argument).within(detail::concat("row ", row_id));
    }
    ++document_count_;
    return {};
  }

  /// The rows of a text column, less those that are null.
  Status add(std::uint64_t first_row_id, const ArrowView& column) {
    TARN_CHECK(column.check_type(types::string()));
    for (std::size_t row = 0; row < column.size(); ++row) {
      if (!column.is_null(row)) TARN_CHECK(add(first_row_id + row, column.value(row).bytes));
    }
    return {};
  }

  std::uint64_t document_count() const { return document_count_; }
  /// For the payload's manifest entry. It lasts as long as the writer.
  Bytes meta() const { return as_bytes(meta_); }

  /// Returns the payload's size. It may be called once.
  Result<std::uint64_t> finish(AnySink sink) {
    if (!handle_) return finished();
    const Handle handle = std::move(handle_);
    detail::LentSink out{sink};
    if (api_->writer_write(handle.get(), {&out, out.write, out.flush}) == 0) return out.size;
    return out.errors.cause(api_->failure(ErrorCode::io));
  }

 private:
  using Handle = detail::LibraryHandle;

  FullTextWriter(std::shared_ptr<const detail::FtindexApi> api, Handle handle, std::string meta)
      : api_(std::move(api)), handle_(std::move(handle)), meta_(std::move(meta)) {}

  static Error finished() { return detail::invalid("the full-text writer has finished"); }

  std::shared_ptr<const detail::FtindexApi> api_;
  Handle handle_;
  std::string meta_;
  std::string text_;
  std::uint64_t document_count_ = 0;
};

/// Searches Paimon's `full-text` payload. Threads may share it, and take turns.
class FullTextReader {
 public:
  static Result<FullTextReader> open(const FtindexLibrary& library, AnySource source,
                                     const Context& context = {}) {
    TARN_TRY(FullTextEnvelope envelope, read_full_text_envelope(source, context));
    auto state = std::make_shared<State>(library.api_, std::move(source), context);
    state->handle.reset(library.api_->reader_open({&state->input, detail::LentSource::read}));
    if (!state->handle) return state->failure(ErrorCode::corrupt);
    return FullTextReader(std::move(state), std::move(envelope));
  }

  const FullTextEnvelope& envelope() const { return envelope_; }

  /// The best hit first, with BM25 scores from this payload's own statistics.
  Result<std::vector<Hit>> search(const TextQuery& query) const {
    TARN_CHECK(detail::check_c_string(query.json, "the query"));
    if (query.top_k == 0) return std::vector<Hit>();
    // At least one, so that an empty index still checks the query. A document takes over a byte.
    const std::size_t top_k = std::clamp<std::uint64_t>(
        std::min(envelope().document_count, state_->input.source.size()), 1, query.top_k);
    const std::string json(query.json);
    const ByteVector filter = query.rows ? serialize_roaring64(*query.rows) : ByteVector();
    std::vector<std::uint64_t> ids(top_k);
    std::vector<float> scores(top_k);
    std::size_t found = 0;

    const std::lock_guard lock(state_->turn);
    const detail::FtindexApi& api = *state_->api;
    void* reader = state_->handle.get();
    const int failed =
        query.rows
            ? api.search_filtered(reader, json.c_str(), top_k, filter.data(), filter.size(),
                                  ids.data(), scores.data(), top_k, &found)
            : api.search(reader, json.c_str(), top_k, ids.data(), scores.data(), top_k, &found);
    if (failed != 0) return state_->failure(ErrorCode::invalid_argument);
    TopHits best(top_k);
    for (std::size_t i = 0; i < std::min(found, top_k); ++i) best.add({ids[i], scores[i]});
    return std::move(best).finish();
  }

 private:
  using State = detail::LibraryReader<detail::FtindexApi>;

  FullTextReader(std::shared_ptr<State> state, FullTextEnvelope envelope)
      : state_(std::move(state)), envelope_(std::move(envelope)) {}

  std::shared_ptr<State> state_;
  FullTextEnvelope envelope_;
};

}  // namespace tarn::inline v1
