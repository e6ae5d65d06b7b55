#pragma once

#include <tarn/core/context.hpp>
#include <tarn/types/datum.hpp>

namespace tarn::inline v1 {

/// The direction of an `ORDER BY`, and where it puts NULL.
struct SortOrder {
  bool descending = false;
  bool nulls_first = false;
};

/// Sorts the values of one column as a host does. Under every `FloatOrder`, NaN is the largest
/// value. The two zeros tie unless the order is Paimon's.
class ValueOrder {
 public:
  ValueOrder(const DataType& type, SortOrder order, FloatOrder floats = FloatOrder::paimon)
      : order_(order), zeros_tie_(type.is_floating() && floats != FloatOrder::paimon) {}

  bool descending() const { return order_.descending; }
  bool nulls_first() const { return order_.nulls_first; }

  /// Stands for NULL in `before`. It lies beyond `Key::lowest()` or `Key::highest()`.
  Datum null() const {
    return order_.nulls_first != order_.descending ? Key::lowest().number - 1
                                                   : Key::highest().number + 1;
  }

  /// Whether `a` comes first. If neither does, they tie.
  bool before(const Datum& a, const Datum& b) const {
    if (zeros_tie_ && is_zero(a) && is_zero(b)) return false;
    return order_.descending ? b < a : a < b;
  }

 private:
  /// The zeros of FLOAT have the same ranks as those of DOUBLE.
  static bool is_zero(const Datum& value) {
    return value == Datum::of_double(0.0) || value == Datum::of_double(-0.0);
  }

  SortOrder order_;
  bool zeros_tie_;
};

}  // namespace tarn::inline v1
