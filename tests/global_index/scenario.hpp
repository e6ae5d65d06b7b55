#pragma once

#include "global_index/harness.hpp"
#include "global_index/oracle.hpp"
#include "support/random.hpp"

namespace tarn::test {

/// A random column, with random options and predicates to go with it.
class Scenario {
 public:
  explicit Scenario(std::uint64_t seed) : Scenario(Random(seed)) {}
  explicit Scenario(Random choices) : random(choices) {
    type = random.pick(
        std::vector{types::bigint(), types::string(), types::float64(), types::decimal(30, 0)});
    order = static_cast<FloatOrder>(random.below(3));
    spread_ = random.pick(std::vector<std::int64_t>{3, 40, 100'000});
    dense = !random.one_in(3);
    const std::uint64_t count = random.below(random.one_in(4) ? 1'200 : 150);
    std::uint64_t id = dense ? 0
                             : random.pick(std::vector<std::uint64_t>{
                                   9, (1U << 28) - 99, UINT32_MAX - 99, max_row_id - 9'999});
    for (std::uint64_t i = 0; i < count; ++i, id += dense ? 1 : 1 + random.below(4))
      rows.push_back({value(), id});
    random.shuffle(rows);
  }

  Options options() {
    const std::string size = random.pick(std::vector{"1 b", "40 b", "300 b", "4 kb", "64 kb"});
    const std::string codec = random.pick(std::vector{"none", "none", "zstd", "lz4", "lzo"});
    return {{"btree-index.block-size", size},
            {"bitmap-index.dictionary-block-size", size},
            {"btree-index.compression", codec},
            {"bitmap-index.compression", codec},
            {"btree-index.file-version", random.one_in(2) ? "1" : "2"},
            {"btree-index.bloom-filter.enabled", random.one_in(2) ? "true" : "false"}};
  }

  IndexReadOptions read_options() {
    return {random.pick(std::vector<std::uint64_t>{1, 100, 1'000, 1 << 20}),
            random.pick(std::vector<std::uint64_t>{0, 2'000, 1 << 20})};
  }

  Predicate predicate(int depth = 3) {
    const auto choice = random.below(depth == 0 ? 10 : 15);
    if (choice >= 13) return !predicate(depth - 1);
    if (choice >= 10)
      return {random.one_in(2) ? Op::all_of : Op::any_of,
              {},
              {},
              {predicate(depth - 1), predicate(depth - 1)}};
    Predicate test{random.pick(std::vector{Op::equal, Op::less, Op::less_equal, Op::greater,
                                           Op::greater_equal, Op::null_safe_equal}),
                   "k"};
    if (choice < 3)
      test.op = random.pick(std::vector{Op::between, Op::between, Op::in, Op::in, Op::is_null});
    if (choice > 6 && type.is_text()) {
      test.op = random.pick(
          std::vector{Op::starts_with, Op::ends_with, Op::contains, Op::like, Op::like});
      test.literals = {text({"a", "b", "é", "%", "%", "_"}, 4)};
      return test;
    }
    const std::uint64_t count = test.op == Op::in        ? random.below(9)
                                : test.op == Op::between ? 2
                                                         : test.op != Op::is_null;
    for (std::uint64_t i = 0; i < count; ++i) test.literals.push_back(literal());
    return test;
  }

  RowSet scan(const Predicate& where) const {
    RowSet matching;
    for (const Row& row : rows) {
      if (Oracle(order).evaluate(where, row.value) == true) matching.add(row.id);
    }
    return matching;
  }

  RowSet scan(const TopN& top, const RowSet& deleted) const {
    const Oracle oracle(order == FloatOrder::ieee ? FloatOrder::zeros_equal : order);
    const auto before = [&](const Row* a, const Row* b) {
      if (a->value.is_null() || b->value.is_null())
        return a->value.is_null() == top.nulls_first && b->value.is_null() != top.nulls_first;
      return std::is_lt(top.descending ? oracle.compare(b->value, a->value)
                                       : oracle.compare(a->value, b->value));
    };
    std::vector<const Row*> live;
    for (const Row& row : rows) {
      if (!deleted.contains(row.id)) live.push_back(&row);
    }
    std::sort(live.begin(), live.end(),
              [&](auto* a, auto* b) { return before(a, b) || (!before(b, a) && a->id < b->id); });
    RowSet best;
    for (std::size_t i = 0; i < live.size() && top.limit != 0; ++i) {
      if (i < top.limit || (top.with_ties && !before(live[top.limit - 1], live[i])))
        best.add(live[i]->id);
    }
    return best;
  }

  Random random;
  DataType type = types::bigint();
  FloatOrder order;
  bool dense;
  std::vector<Row> rows;

 private:
  std::string text(const std::vector<const char*>& pieces, std::uint64_t most) {
    std::string out;
    for (auto count = random.below(most + 1); count > 0; --count) out += random.pick(pieces);
    return out;
  }

  Value value() {
    if (random.one_in(10)) return {};
    if (type.is_text()) return text({"a", "b", "é", "😀", "aaaaaaab"}, spread_ > 40 ? 7 : 3);
    const std::int64_t number = random.between(-spread_, spread_);
    if (!type.is_floating())
      return random.one_in(50) ? random.pick(std::vector{INT64_MIN, INT64_MAX}) : number;
    return random.one_in(4) ? random.pick(std::vector{-0.0, 0.0, std::nan(""), HUGE_VAL, -HUGE_VAL})
                            : static_cast<double>(number) / 4;
  }

  Value literal() {
    if (!type.is_text() && random.one_in(8))
      return static_cast<double>(random.between(-spread_, spread_)) + 0.5;
    return rows.empty() || random.one_in(3) ? value() : random.pick(rows).value;
  }

  std::int64_t spread_;
};

}  // namespace tarn::test
