#pragma once

#include <algorithm>

#include <boost/container/small_vector.hpp>

#include <tarn/types/predicate.hpp>

namespace tarn::inline v1::detail {

using LookupKeys = boost::container::small_vector<Datum, 4>;

/// A short cut past binding, which costs more than a look-up in a warm index. If `predicate` is `=`
/// or IN on `column`, with literals that are datums as they stand, it gives them as views, in
/// ascending order and without repeats.
inline bool as_lookup(const Predicate& predicate, const Field& column, LookupKeys& keys) {
  const bool one = predicate.op == Op::equal && predicate.literals.size() == 1;
  if ((!one && predicate.op != Op::in) || predicate.column != column.name) return false;
  if (!predicate.path.empty()) return false;
  if (!column.type.is_text() && !column.type.is_integer()) return false;
  const Value::Kind kind = column.type.is_text() ? Value::Kind::string : Value::Kind::integer;
  for (const Value& literal : predicate.literals) {
    if (literal.kind() != kind) return false;
    keys.emplace_back(literal.number(), literal.text());
  }
  if (one) return true;
  std::sort(keys.begin(), keys.end());
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return true;
}

}  // namespace tarn::inline v1::detail
