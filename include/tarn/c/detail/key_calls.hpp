#pragma once

#include <cerrno>
#include <cstdint>
#include <memory>
#include <utility>

#include <tarn/arrow/schema.hpp>
#include <tarn/c/detail/table_handles.hpp>
#include <tarn/scan/index_key_reader.hpp>

namespace tarn::inline v1::detail {

/// Has `array` keep `owner` until it is released. Each child does too, since a consumer may move
/// one out and release it last.
inline void keep_until_release(ArrowArray& array, const std::shared_ptr<const void>& owner) {
  struct Kept {
    std::shared_ptr<const void> owner;
    void* private_data;
    void (*release)(ArrowArray*);
  };
  for (std::int64_t i = 0; i < array.n_children; ++i) keep_until_release(*array.children[i], owner);
  array.private_data = new Kept{owner, array.private_data, array.release};
  array.release = [](ArrowArray* self) {
    const std::unique_ptr<Kept> kept(static_cast<Kept*>(self->private_data));
    self->private_data = kept->private_data;
    kept->release(self);
  };
}

/// The state of the stream that `tarn_table_keys` gives.
class KeyStream {
 public:
  KeyStream(std::shared_ptr<const BoundQuery> query, IndexKeyReader reader)
      : query_(std::move(query)), reader_(std::move(reader)) {}

  static ArrowArrayStream export_owned(std::unique_ptr<KeyStream> state) {
    return {.get_schema = [](ArrowArrayStream* stream,
                             ArrowSchema* out) { return of(stream).give_schema(out); },
            .get_next = [](ArrowArrayStream* stream,
                           ArrowArray* out) { return of(stream).give_batch(out); },
            .get_last_error = [](ArrowArrayStream* stream) -> const char* {
              const tarn_error* error = of(stream).error_.get();
              return error ? tarn_error_message(error) : nullptr;
            },
            .release =
                [](ArrowArrayStream* stream) {
                  delete &of(stream);
                  stream->release = nullptr;
                },
            .private_data = state.release()};
  }

 private:
  static KeyStream& of(ArrowArrayStream* stream) {
    return *static_cast<KeyStream*>(stream->private_data);
  }

  int give_schema(ArrowSchema* out) {
    return run([&]() -> Status {
      *out = schema_to_arrow(reader_.columns()).take();
      return {};
    });
  }

  int give_batch(ArrowArray* out) {
    *out = {};
    return run([&]() -> Status {
      TARN_TRY(auto batch, reader_.next());
      if (!batch) return {};
      keep_until_release(**batch, query_);
      *out = batch->take();
      return {};
    });
  }

  /// An error is final, since a batch may have been lost with it.
  int run(const auto& body) {
    if (!error_) error_.reset(guarded(body));
    if (!error_) return 0;
    return error_->code == TARN_LIMIT ? ENOMEM : error_->code == TARN_CANCELLED ? ECANCELED : EIO;
  }

  std::shared_ptr<const BoundQuery> query_;
  IndexKeyReader reader_;
  std::unique_ptr<tarn_error, decltype(&tarn_error_free)> error_{nullptr, tarn_error_free};
};

inline Result<KeyRequest> key_request(const BoundQuery& bound, tarn_key_form form) {
  static_assert(static_cast<int>(KeyForm::with_row_ids) == TARN_KEYS_WITH_ROW_IDS &&
                static_cast<int>(KeyForm::distinct) == TARN_KEYS_DISTINCT);
  if (form < TARN_KEYS_VALUES || form > TARN_KEYS_DISTINCT)
    return invalid(form, " is not a tarn_key_form");
  if (bound.counts || bound.with_ties)
    return invalid("keys are neither counted nor kept with ties");
  if (!bound.query.columns || bound.query.columns->size() != 1)
    return invalid("a query for keys has exactly one column, and is ordered by no other");
  KeyRequest request{.column = bound.query.columns->front(),
                     .form = static_cast<KeyForm>(form),
                     .limit = bound.limit};
  if (!bound.order_by.empty()) request.order = bound.order;
  return request;
}

}  // namespace tarn::inline v1::detail

// NOLINTBEGIN(misc-definitions-in-headers): one file includes this

tarn_error* tarn_table_keys(const tarn_table* table, const tarn_query* query, tarn_key_form form,
                            const tarn_context* context, ArrowArrayStream* keys,
                            tarn_planner** left) {
  using namespace tarn::detail;
  if (keys) *keys = {};
  std::unique_ptr<KeyStream> stream;
  tarn_error* error = make_handle(left, [&]() -> tarn::Result<tarn_planner> {
    TARN_CHECK(require(keys, "keys"));
    TARN_TRY(const auto bound, bind_query(table, query, context));
    TARN_TRY(const tarn::KeyRequest request, key_request(*bound, form));
    TARN_TRY(auto reader,
             tarn::IndexKeyReader::open(bound->table.view, bound->query, request, bound->context));
    tarn_planner planner{.query = bound, .planned = reader.left(), .summary = reader.summary()};
    stream = std::make_unique<KeyStream>(bound, std::move(reader));
    return planner;
  });
  if (keys && !error) *keys = KeyStream::export_owned(std::move(stream));
  return error;
}

// NOLINTEND(misc-definitions-in-headers)
