#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/arrow/detail/row_operand.hpp>
#include <tarn/types/filter.hpp>

namespace tarn::inline v1::detail {

/// A predicate bound for rows. Each value that it tests becomes a column of its own, named by its
/// number, so that ordinary binding leaves only `Filter::Kind::column` leaves.
class FlatFilter {
 public:
  /// A test that no row can decide is `ErrorCode::unsupported`.
  static Result<FlatFilter> bind(const Predicate& predicate, std::span<const Field> schema,
                                 const Context& context) {
    Flattener flattener{schema, context};
    TARN_TRY(const Predicate flat, flattener.flatten(predicate, 0));
    Schema columns;
    for (const RowOperand& operand : flattener.operands) {
      columns.push_back({std::to_string(columns.size()), operand.type()});
    }
    FlatFilter out;
    TARN_TRY(out.filter_, bind_predicate(flat, columns, context));
    out.operands_ = std::move(flattener.operands);
    return out;
  }

  const Filter& filter() const { return filter_; }
  std::span<const RowOperand> operands() const { return operands_; }

  const RowOperand& operand_of(const Filter& leaf) const {
    std::size_t number = 0;
    std::from_chars(leaf.column.data(), leaf.column.data() + leaf.column.size(), number);
    return operands_[number];
  }

 private:
  struct Flattener {
    std::span<const Field> schema;
    const Context& context;
    std::vector<RowOperand> operands{};
    /// Tests of one value share an operand, and so are fused.
    std::map<std::vector<std::string>, std::size_t> numbers{};

    Result<Predicate> flatten(const Predicate& node, std::uint32_t depth) {
      if (const std::uint32_t limit = context.limits.max_predicate_depth; depth > limit) {
        return over_limit("the predicate's depth", depth, "max_predicate_depth", limit);
      }
      if (node.op < Op::all_of) return flatten_test(node).within("column " + quote(node.column));
      if (node.op == Op::opaque)
        return unsupported("tarn cannot decide an opaque predicate for each row");
      Predicate flat{node.op};
      for (const Predicate& child : node.children) {
        TARN_TRY(Predicate part, flatten(child, depth + 1));
        flat.children.push_back(std::move(part));
      }
      return flat;
    }

    // Not inlined, to keep its locals out of the recursion above.
    [[gnu::noinline]] Result<Predicate> flatten_test(const Predicate& test) {
      TARN_TRY(ColumnPath path, ColumnPath::of(test, schema, context.float_order));
      if (is_array_test(test.op)) {
        TARN_TRY(ArrayTest array_test, ArrayTest::of(test, path.type(), context.float_order));
        operands.emplace_back(std::move(path), std::move(array_test));
        return Column(std::to_string(operands.size() - 1)) == true;
      }
      // Binding would take a literal that does not fit as unknown, and not say why.
      TARN_CHECK(ComparisonBinder(path.type(), context.float_order).bind(test, false));
      std::vector<std::string> spelling{test.column};
      for (const Value& step : test.path) spelling.push_back(step.to_string());
      const auto [known, is_new] = numbers.emplace(std::move(spelling), operands.size());
      if (is_new) operands.emplace_back(std::move(path));
      return Predicate{test.op, std::to_string(known->second), test.literals};
    }
  };

  Filter filter_;
  std::vector<RowOperand> operands_;
};

}  // namespace tarn::inline v1::detail
