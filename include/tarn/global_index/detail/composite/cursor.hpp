#pragma once

#include <cstddef>
#include <memory_resource>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/global_index/detail/btree/cursor.hpp>
#include <tarn/global_index/detail/composite/search.hpp>

namespace tarn::inline v1::detail {

/// Walks the composite keys that match a filter. It borrows the file and the codec.
class TupleCursor final : public KeyCursor {
 public:
  TupleCursor(const BTreeFile<AnySource>& file, const TupleCodec& codec, Filter filter,
              KeyWalk walk, std::pmr::memory_resource* memory)
      : codec_(codec),
        filter_(std::move(filter)),
        search_(file, codec, TupleFilter(filter_, codec)),
        stored_(
            file, [this](BTreePlan& plan) { return search_.plan(plan); }, walk, memory),
        components_(memory) {}
  TupleCursor(const TupleCursor&) = delete;
  TupleCursor& operator=(const TupleCursor&) = delete;

  Result<bool> next(KeyBatch& batch, const Context& context) override {
    TARN_CHECK(status_);
    TARN_TRY(const bool has_batch, stored_.next(batch, context));
    if (!has_batch) return false;
    components_.clear();
    Tuple tuple(codec_.size());
    for (const Datum& key : batch.keys) {
      if (!codec_.decode(as_bytes(key.bytes), tuple.data()))
        TARN_CHECK(status_ = codec_.malformed());
      for (const Datum& value : tuple)
        components_.push_back(is_null_component(value) ? std::nullopt : std::optional(value));
    }
    batch.components = components_;
    return true;
  }

 private:
  const TupleCodec& codec_;
  Filter filter_;
  TupleSearch search_;
  BTreeCursor<AnySource> stored_;
  std::pmr::vector<std::optional<Datum>> components_;
  Status status_;  // a malformed key has been passed, so its error must be repeated from here
};

}  // namespace tarn::inline v1::detail
