#include <tarn/meta/binary_row_writer.hpp>
#include <tarn/types/convert.hpp>
#include <tarn/types/type_parser.hpp>

#include "split/split_goldens.hpp"

namespace tarn::test {
namespace {

std::optional<Key> key_of_json(const nlohmann::json& value, const DataType& type) {
  if (value.is_null()) return std::nullopt;
  if (type.is_binary()) return Key(as_text(hex(value)));
  return ok(to_key(value.is_string() ? value.get<std::string>() : value.dump(), type));
}

TEST(BinaryRow, ReadsAndWritesEveryScalarTypeAsJavaDoes) {
  const auto cases = split_cases()["binary_rows"];
  ASSERT_GE(cases.size(), 20U);
  for (const auto& one : cases) {
    const DataType type = ok(parse_type(one["type"].get<std::string>()));
    SCOPED_TRACE(type.to_string());
    const std::size_t size = one["values"].size();
    const auto row = ok(BinaryRow::of(Buffer::adopt(hex(one["row_hex"])), size));
    const auto array =
        ok(BinaryArray::of(Buffer::adopt(hex(one["array_hex"].get<std::string>())), type));
    ASSERT_EQ(array.size(), size);
    BinaryRowWriter row_writer(size);
    BinaryArrayWriter array_writer(size, type);
    for (std::size_t i = 0; i < size; ++i) {
      const auto key = key_of_json(one["values"][i], type);
      const auto datum = key ? std::optional(key->view()) : std::nullopt;
      EXPECT_TRUE(ok(row.datum(i, type)) == datum) << one["values"][i];
      EXPECT_TRUE(ok(array.datum(i, type)) == datum) << one["values"][i];
      row_writer.add_datum(datum, type);
      array_writer.add_datum(datum, type);
    }
    EXPECT_EQ(to_hex(ok(std::move(row_writer).finish()).bytes()),
              one["row_hex"].get<std::string>());
    EXPECT_EQ(to_hex(ok(std::move(array_writer).finish()).bytes()),
              one["array_hex"].get<std::string>());
  }
}

TEST(BinaryRow, NestedValuesOutliveTheirRow) {
  BinaryArrayWriter numbers(2, types::smallint());
  numbers.add_null();
  numbers.add_number<std::int16_t>(-5);
  BinaryRowWriter inner(1);
  inner.add_array(ok(std::move(numbers).finish()));
  BinaryRowWriter outer(1);
  outer.add_row(ok(std::move(inner).finish()));

  const BinaryArray array =
      ok(ok(ok(std::move(outer).finish()).row(0, 1)).array(0, types::smallint()));
  EXPECT_TRUE(array.is_null(0));
  EXPECT_EQ(array.number<std::int16_t>(1), -5);
  EXPECT_TRUE(fails(array.datum(1, types::string()), ErrorCode::corrupt, "narrower"));
}

TEST(BinaryRow, RefusesSlotsThatLie) {
  const auto row = [](const std::string& slot) {
    return ok(BinaryRow::of(Buffer::adopt(hex("0000000000000000" + slot)), 1));
  };
  constexpr auto corrupt = ErrorCode::corrupt;
  EXPECT_TRUE(fails(row("09000000 08000000").binary(0), corrupt, "outside"));
  EXPECT_TRUE(fails(row("ffffffff ffffff7f").binary(0), corrupt, "outside"));
  EXPECT_TRUE(fails(row("00000000 00000088").binary(0), corrupt, "outside"));
  EXPECT_TRUE(fails(row("00000000 08000000").datum(0, types::decimal(20, 0)), corrupt, "decimal"));
  EXPECT_TRUE(fails(row("40420f00 08000000").datum(0, types::timestamp(9)), corrupt, "timestamp"));
  EXPECT_TRUE(fails(row("00000000 09000000").datum(0, types::timestamp(9)), corrupt, "outside"));
  EXPECT_TRUE(fails(BinaryRow::deserialize(Buffer::adopt(hex("00000002 0000000000000000"))),
                    corrupt, "cannot hold 2 fields"));
  EXPECT_TRUE(
      fails(BinaryRow::deserialize(Buffer::adopt(hex("ffffffff"))), corrupt, "cannot hold"));
}

TEST(BinaryRow, AnArrayOfNullsStillNeedsItsSlots) {
  const Buffer only_null_bits = Buffer::adopt(hex("40000000 ffffffffffffffff"));
  EXPECT_TRUE(fails(BinaryArray::of(only_null_bits, types::bigint()), ErrorCode::corrupt,
                    "cannot hold 64 elements"));
}

}  // namespace
}  // namespace tarn::test
