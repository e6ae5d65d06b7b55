#pragma once

#include <ostream>

#include <tarn/rows/match.hpp>

// How GoogleTest shows row sets.

namespace tarn::inline v1 {

inline void PrintTo(RowRange range, std::ostream* out) {
  *out << range.first;
  if (range.last != range.first) *out << '-' << range.last;
}

inline void PrintTo(const RowSet& rows, std::ostream* out) {
  *out << rows.count() << " rows {";
  int shown = 0;
  rows.for_each_range([&](RowRange range) {
    if (++shown > 30) return;
    PrintTo(range, &(*out << ' '));
  });
  *out << (shown > 30 ? " ... }" : " }");
}

inline void PrintTo(const Match& match, std::ostream* out) {
  *out << to_string(match.kind()) << ' ';
  if (!match.is_unknown()) PrintTo(match.rows(), out);
}

}  // namespace tarn::inline v1
