#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/global_index/detail/composite/flat_tuple.hpp>
#include <tarn/index/reader.hpp>
#include <tarn/scan/detail/answers/key_projection.hpp>
#include <tarn/types/value_order.hpp>

namespace tarn::inline v1::detail {

/// The form in which a walk in this order gives the values of several columns.
inline FlatTuples flat_tuples_for(const Field& wanted, const std::optional<ValueOrder>& order) {
  return FlatTuples(key_columns(wanted), order && order->nulls_first() == order->descending());
}

/// Makes one shard of a composite key look like an index of some of its columns. The key of one
/// column is its value, and NULL is left out. That of several is a flat tuple. Keys may repeat.
class ProjectedCursor final : public KeyCursor {
 public:
  /// Null if the reader cannot walk its keys. It borrows both `reader` and `projection`.
  static Result<std::unique_ptr<KeyCursor>> open(const IndexReader& reader,
                                                 const KeyProjection& projection,
                                                 const std::optional<ValueOrder>& order,
                                                 KeyWalk how, const Context& context) {
    auto cursor = std::make_unique<ProjectedCursor>(projection, order, context);
    std::vector<Filter> filters{projection.filter_with(ColumnFilter(KeyRanges::all()))};
    if (cursor->flat_ && (!order || projection.must_sort)) {
      filters = {projection.filter};
    } else if (cursor->flat_) {
      // An index has NULL first, so those rows are walked apart. The last filter goes first.
      filters.insert(order->nulls_first() ? filters.end() : filters.begin(),
                     projection.filter_with(ColumnFilter({}, /*matches_null=*/true)));
    }
    for (const Filter& filter : filters) {
      TARN_TRY(cursor->walks_.emplace_back(), reader.composite_keys(filter, how, context));
      if (!cursor->walks_.back()) return std::unique_ptr<KeyCursor>();
    }
    return cursor;
  }

  ProjectedCursor(const KeyProjection& projection, const std::optional<ValueOrder>& order,
                  const Context& context)
      : projection_(projection),
        order_(order),
        merges_zeros_(projection.sorting == Sorting::every_column &&
                      context.float_order != FloatOrder::paimon),
        entries_(context.memory),
        bytes_(context.memory),
        ids_(context.memory),
        keys_(context.memory),
        ends_(context.memory) {
    if (is_composite_key(projection.wanted)) flat_ = flat_tuples_for(projection.wanted, order);
  }

  Result<bool> next(KeyBatch& batch, const Context& context) override {
    TARN_CHECK(status_);
    while (!walks_.empty()) {
      KeyBatch stored;
      TARN_TRY(const bool has_batch, walks_.back()->next(stored, context));
      if (!has_batch) {
        walks_.pop_back();
        continue;
      }
      // The inner cursor has already moved on, so an error here must be remembered: asking again
      // would not repeat it.
      TARN_CHECK(status_ = add(stored, context));
      if (!projection_.must_sort) break;
    }
    if (entries_.empty()) return false;
    if (projection_.must_sort) sort();
    keys_.clear();
    ends_.clear();
    for (const Entry& entry : entries_) {
      keys_.push_back(key_of(entry));
      ends_.push_back((ends_.empty() ? 0 : ends_.back()) + entry.rows);
    }
    entries_.clear();
    batch = {keys_, ends_, ids_};
    return true;
  }

 private:
  /// One key of the next batch.
  struct Entry {
    Int128 number;
    std::size_t first_byte;
    std::size_t size;
    std::size_t first_id;
    std::uint64_t rows;
  };

  Datum key_of(const Entry& entry) const {
    return {entry.number, as_text(bytes_.bytes().subspan(entry.first_byte, entry.size))};
  }

  Status add(const KeyBatch& stored, const Context& context) {
    if (entries_.empty()) {
      bytes_.clear();
      ids_.clear();
    }
    const std::size_t width = projection_.key_size;
    if (stored.components.size() != width * stored.keys.size())
      return unsupported("it does not give the columns of its keys");
    Tuple values(projection_.places.size());
    for (std::size_t k = 0; k < stored.keys.size(); ++k) {
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = stored.components[k * width + projection_.places[i]].value_or(null_component);
      const std::uint64_t before = k == 0 ? 0 : stored.ends[k - 1];
      TARN_CHECK(add_key(values, ids_.size() + before, stored.ends[k] - before));
    }
    ids_.append(stored.ids);
    const std::uint64_t held = sizeof(Entry) * entries_.size() + bytes_.size() + 8 * ids_.size();
    const std::uint64_t limit = context.limits.max_payload_bytes;
    if (!projection_.must_sort || held <= limit) return check_cancelled(context);
    return unsupported("its keys are too many to sort within max_payload_bytes = ", limit);
  }

  Status add_key(Tuple& values, std::size_t first_id, std::uint64_t rows) {
    const std::size_t start = bytes_.size();
    const auto columns = key_columns(projection_.wanted);
    for (std::size_t i = 0; merges_zeros_ && i < values.size(); ++i) {
      if (columns[i].type.is_floating() && is_float_zero(values[i])) values[i] = positive_zero;
    }
    if (!flat_) {
      bytes_.append(as_bytes(values[0].bytes));
    } else if (const std::size_t taken = flat_->encode(view_of(values), bytes_);
               taken != values.size()) {
      return wrong_key_type("a value is out of range", columns[taken].type);
    }
    entries_.push_back(
        {flat_ ? 0 : values[0].number, start, bytes_.size() - start, first_id, rows});
    if (!order_ || projection_.must_sort) return {};
    const Datum rank = projection_.sorting == Sorting::every_column ? key_of(entries_.back())
                       : is_null_component(values[0])               ? order_->null()
                                                                    : values[0];
    if (last_rank_ && order_->before(rank, *last_rank_))
      return wrong_key_type(key_disorder, projection_.wanted.type);
    if (!last_rank_ || last_rank_->view() != rank) last_rank_.emplace(rank);
    return {};
  }

  void sort() {
    std::sort(entries_.begin(), entries_.end(),
              [&](const Entry& a, const Entry& b) { return order_->before(key_of(a), key_of(b)); });
    if (ids_.empty()) return;
    PodVector<std::uint64_t> sorted(ids_.memory());
    sorted.reserve(ids_.size());
    for (const Entry& entry : entries_) sorted.append({&ids_[entry.first_id], entry.rows});
    ids_ = std::move(sorted);
  }

  const KeyProjection& projection_;
  std::optional<ValueOrder> order_;
  bool merges_zeros_;
  std::optional<FlatTuples> flat_;
  std::vector<std::unique_ptr<KeyCursor>> walks_;  // with the next last
  PodVector<Entry> entries_;
  ByteWriter bytes_;
  PodVector<std::uint64_t> ids_;
  PodVector<Datum> keys_;
  PodVector<std::uint64_t> ends_;
  std::optional<Key> last_rank_;
  Status status_;
};

}  // namespace tarn::inline v1::detail
