#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/core/options.hpp>
#include <tarn/types/datum.hpp>

namespace tarn::inline v1::detail {

/// One column's value on its way through a key's records. With neither a record nor a result, it is
/// NULL.
struct MergeCell {
  static MergeCell of(Datum result) { return {std::nullopt, Key(result)}; }

  bool is_null() const { return !record && !computed; }
  /// Of a scalar that is not NULL.
  Datum datum() const { return computed ? computed->view() : stored; }

  std::optional<std::size_t> record{};
  std::optional<Key> computed{};
  Datum stored{};  ///< The record's value, if it is a scalar.
};

/// One of Paimon's aggregate functions, for one column.
class FieldAggregate {
 public:
  static Result<FieldAggregate> create(std::string_view name, const Field& column,
                                       const Options& options) {
    const auto is_named = [&](const Named& each) { return each.name == name; };
    const Named* found = std::find_if(std::begin(functions), std::end(functions), is_named);
    if (found == std::end(functions) || !takes(found->function, column.type)) {
      return unsupported(
          "tarn does not have the aggregate function ", quote(name),
          found == std::end(functions) ? "" : " for " + printable(column.type.to_string()),
          ", which the column ", quote(column.name), " needs");
    }
    FieldAggregate out(*found, column);
    const std::string prefix = "fields." + column.name;
    TARN_TRY(out.ignores_retractions_, options.boolean(prefix + ".ignore-retract", false));
    TARN_TRY(out.is_distinct_, options.boolean(prefix + ".distinct", false));
    out.delimiter_ = options.find(prefix + ".list-agg-delimiter").value_or(",");
    return out;
  }

  /// Call it for each key.
  void reset() { has_first_ = false; }

  Result<MergeCell> add(MergeCell earlier, MergeCell later) {
    switch (function_) {
      case Function::key:
      case Function::last:
        return later;
      case Function::first:
        return std::exchange(has_first_, true) ? earlier : later;
      case Function::first_non_null:
        return later.is_null() || std::exchange(has_first_, true) ? earlier : later;
      case Function::list:
        return joined(std::move(earlier), std::move(later));
      default:
        break;
    }
    if (later.is_null()) return earlier;
    if (earlier.is_null() || function_ == Function::last_non_null) return later;
    if (function_ == Function::sum) return compute(earlier.datum(), '+', later.datum());
    if (function_ == Function::product) return compute(earlier.datum(), '*', later.datum());
    const bool wants_more = function_ == Function::max || function_ == Function::any;
    return (earlier.datum() < later.datum()) == wants_more ? later : earlier;
  }

  Result<MergeCell> retract(MergeCell total, MergeCell taken) const {
    if (ignores_retractions_) return total;
    switch (function_) {
      case Function::key:
        return taken;
      case Function::last:
        return MergeCell();
      case Function::last_non_null:
        return taken.is_null() ? total : MergeCell();
      case Function::sum:
        if (taken.is_null()) return total;
        return compute(total.is_null() ? negative_zero() : total.datum(), '-', taken.datum());
      case Function::product:
        if (total.is_null() || taken.is_null()) return total;
        return compute(total.datum(), '/', taken.datum());
      default:
        return unsupported(
            "the aggregate function ", quote(name_), " cannot retract a value: ", "option ",
            quote("fields." + column_.name + ".ignore-retract"), " skips those records");
    }
  }

 private:
  enum class Function : std::uint8_t {
    key,
    last,
    last_non_null,
    first,
    first_non_null,
    sum,
    product,
    min,
    max,
    all,
    any,
    list,
  };
  struct Named {
    std::string_view name;
    Function function;
  };
  static constexpr Named functions[] = {
      {"primary-key", Function::key},
      {"last_value", Function::last},
      {"last_non_null_value", Function::last_non_null},
      {"first_value", Function::first},
      {"first_non_null_value", Function::first_non_null},
      {"first_not_null_value", Function::first_non_null},
      {"sum", Function::sum},
      {"product", Function::product},
      {"min", Function::min},
      {"max", Function::max},
      {"bool_and", Function::all},
      {"bool_or", Function::any},
      {"listagg", Function::list},
  };

  FieldAggregate(const Named& named, Field column)
      : name_(named.name), function_(named.function), column_(std::move(column)) {}

  static bool takes(Function function, const DataType& type) {
    switch (function) {
      case Function::sum:
        return type.is_integer() || type.is_floating() || type.kind() == TypeKind::decimal;
      case Function::product:
        return type.is_integer() || type.is_floating();
      case Function::min:
      case Function::max:
        return type.is_scalar();
      case Function::all:
      case Function::any:
        return type.kind() == TypeKind::boolean;
      case Function::list:
        return type.is_text();
      default:
        return true;
    }
  }

  /// Taking a value from it negates the value, even a zero.
  Datum negative_zero() const {
    if (!column_.type.is_floating()) return 0;
    return column_.type.kind() == TypeKind::float32 ? Datum::of_float(-0.0F)
                                                    : Datum::of_double(-0.0);
  }

  template <class T>
  static T apply(T a, char operation, T b) {
    if (operation == '+') return a + b;
    if (operation == '-') return a - b;
    return operation == '*' ? a * b : a / b;
  }

  Result<MergeCell> compute(Datum a, char operation, Datum b) const {
    const DataType& type = column_.type;
    if (type.kind() == TypeKind::float32) {
      return MergeCell::of(Datum::of_float(apply(a.to_float(), operation, b.to_float())));
    }
    if (type.kind() == TypeKind::float64) {
      return MergeCell::of(Datum::of_double(apply(a.to_double(), operation, b.to_double())));
    }
    if (type.kind() == TypeKind::decimal) {
      return decimal_sum(a.number, operation == '+' ? b.number : -b.number);
    }
    if (operation == '/' && b.number == 0) return invalid("a product has a zero retracted");
    const Int128 result = apply(a.number, operation, b.number);
    if (Domain(type).contains(result)) return MergeCell::of(result);
    return invalid("the aggregate function ", quote(name_), " overflows ",
                   printable(type.to_string()));
  }

  /// Paimon lets a sum of up to 18 digits grow as far as 64 bits hold. Any other overflow is NULL.
  MergeCell decimal_sum(Int128 a, Int128 b) const {
    Int128 sum = 0;
    if (__builtin_add_overflow(a, b, &sum)) return {};
    const DataType room = column_.type.precision() <= 18 ? types::bigint() : column_.type;
    return Domain(room).contains(sum) ? MergeCell::of(sum) : MergeCell();
  }

  /// As Java's `Character.isWhitespace` has it, which leaves out the spaces that do not break.
  static bool is_blank(std::string_view text) {
    while (!text.empty()) {
      const auto [c, size] = first_code_point(text);
      const bool is_white = (c >= 9 && c <= 13) || (c >= 0x1c && c <= 0x20) || c == 0x1680 ||
                            (c >= 0x2000 && c <= 0x200a && c != 0x2007) || c == 0x2028 ||
                            c == 0x2029 || c == 0x205f || c == 0x3000;
      if (!is_white) return false;
      text.remove_prefix(size);
    }
    return true;
  }

  /// An empty delimiter stands for spaces.
  std::vector<std::string_view> items_of(std::string_view list) const {
    const std::string_view delimiter = delimiter_.empty() ? " " : std::string_view(delimiter_);
    std::vector<std::string_view> items;
    for (std::size_t end = 0; (end = list.find(delimiter)) != std::string_view::npos;) {
      items.push_back(list.substr(0, end));
      list.remove_prefix(end + delimiter.size());
    }
    items.push_back(list);
    return items;
  }

  MergeCell joined(MergeCell earlier, MergeCell later) const {
    if (later.is_null() || is_blank(later.datum().bytes)) return earlier;
    if (earlier.is_null() || is_blank(earlier.datum().bytes)) return later;
    std::string text(earlier.datum().bytes);
    if (!is_distinct_)
      return MergeCell::of(std::string_view(text + delimiter_ += later.datum().bytes));
    const std::vector<std::string_view> known = items_of(earlier.datum().bytes);
    std::set<std::string_view> seen(known.begin(), known.end());
    for (const std::string_view item : items_of(later.datum().bytes)) {
      if (!is_blank(item) && seen.insert(item).second) text.append(delimiter_).append(item);
    }
    return MergeCell::of(std::string_view(text));
  }

  std::string_view name_;
  Function function_;
  Field column_;
  bool ignores_retractions_ = false;
  bool is_distinct_ = false;
  std::string delimiter_;
  bool has_first_ = false;
};

}  // namespace tarn::inline v1::detail
