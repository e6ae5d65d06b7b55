#pragma once

#include <algorithm>
#include <vector>

#include <tarn/c/detail/handles.hpp>

namespace tarn::inline v1::detail {

inline Result<Polarity> check_fill(const tarn_selection* selection, std::size_t count,
                                   tarn_polarity polarity, const void* out) {
  TARN_CHECK(require(selection, "selection"));
  if (count != 0) TARN_CHECK(require(out, "the buffer"));
  if (count > UINT32_MAX) return invalid("a batch of ", count, " rows is too large");
  if (polarity == TARN_SELECTED) return Polarity::selected;
  if (polarity == TARN_EXCLUDED) return Polarity::excluded;
  return invalid(polarity, " is not a tarn_polarity");
}

}  // namespace tarn::inline v1::detail

// NOLINTBEGIN(misc-definitions-in-headers): one file includes this

tarn_error* tarn_selection_count(const tarn_selection* selection, uint64_t first, uint64_t count,
                                 uint64_t* out) {
  using namespace tarn::detail;
  return guarded([&]() -> tarn::Status {
    TARN_CHECK(require(selection, "selection"));
    TARN_CHECK(require(out, "out"));
    *out = selection->rows.count_in(first, count);
    return {};
  });
}

tarn_error* tarn_selection_fill_mask(const tarn_selection* selection, uint64_t first, size_t count,
                                     tarn_polarity polarity, uint64_t* words) {
  return tarn::detail::guarded([&]() -> tarn::Status {
    TARN_TRY(const auto marked, tarn::detail::check_fill(selection, count, polarity, words));
    selection->rows.fill_mask(first, count, {words, (count + 63) / 64}, marked);
    return {};
  });
}

tarn_error* tarn_selection_fill_bytes(const tarn_selection* selection, uint64_t first, size_t count,
                                      tarn_polarity polarity, uint8_t* filter) {
  return tarn::detail::guarded([&]() -> tarn::Status {
    TARN_TRY(const auto marked, tarn::detail::check_fill(selection, count, polarity, filter));
    selection->rows.fill_bytes(first, {filter, count}, marked);
    return {};
  });
}

tarn_error* tarn_selection_fill_indexes(const tarn_selection* selection, uint64_t first,
                                        size_t count, tarn_polarity polarity, uint32_t* indexes,
                                        size_t* found) {
  using namespace tarn::detail;
  return guarded([&]() -> tarn::Status {
    TARN_TRY(const auto marked, check_fill(selection, count, polarity, indexes));
    TARN_CHECK(require(found, "found"));
    *found = selection->rows.fill_indexes(first, {indexes, count}, marked);
    return {};
  });
}

tarn_error* tarn_selection_ranges(const tarn_selection* selection, uint64_t max_gap,
                                  tarn_range* ranges, size_t capacity, size_t* found) {
  using namespace tarn::detail;
  return guarded([&]() -> tarn::Status {
    TARN_CHECK(require(selection, "selection"));
    TARN_CHECK(require(found, "found"));
    if (capacity != 0) TARN_CHECK(require(ranges, "ranges"));
    const std::vector<tarn::RowRange> all = selection->rows.ranges(max_gap);
    *found = all.size();
    for (size_t i = 0; i < std::min(capacity, all.size()); ++i) {
      ranges[i] = {all[i].first, all[i].last};
    }
    return {};
  });
}

tarn_error* tarn_selection_intersect(const tarn_selection* a, const tarn_selection* b,
                                     tarn_selection** out) {
  using namespace tarn::detail;
  return make_handle(out, [&]() -> tarn::Result<tarn_selection> {
    TARN_CHECK(require(a, "a"));
    TARN_CHECK(require(b, "b"));
    if (a->rows.row_count() != b->rows.row_count()) {
      return invalid("the selections are of files with ", a->rows.row_count(), " and ",
                     b->rows.row_count(), " rows");
    }
    return tarn_selection{nullptr, a->rows.intersect(b->rows, tarn::c_base_context())};
  });
}

void tarn_selection_free(tarn_selection* selection) { delete selection; }

// NOLINTEND(misc-definitions-in-headers)
