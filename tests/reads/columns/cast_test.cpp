#include <bit>

#include <tarn/table.hpp>

#include "support/files.hpp"

namespace tarn::test {
namespace {

/// Europe/Berlin, in the years that the goldens have.
std::int32_t berlin(std::int64_t instant) {
  return instant >= 1'711'846'800 && instant < 1'729'990'800 ? 7200 : 3600;
}

/// From the goldens' spelling of a datum.
Key spelled_key(const std::string& text, const DataType& type) {
  if (type.holds_bytes()) return Key(Datum(as_text(hex(text))));
  const Int128 number = ok(to_key(text, types::decimal(38, 0))).number;
  if (type.kind() == TypeKind::float32) {
    return Key(Datum::of_float(std::bit_cast<float>(static_cast<std::int32_t>(number))));
  }
  if (type.kind() != TypeKind::float64) return Key(number);
  return Key(Datum::of_double(std::bit_cast<double>(static_cast<std::int64_t>(number))));
}

TEST(Casts, GiveWhatJavaGives) {
  const auto goldens = nlohmann::json::parse(read_text(golden("casts.json")));
  ASSERT_GT(goldens["values"].size(), 100U);
  for (const auto& value : goldens["values"]) {
    const DataType from = ok(parse_type(value["type"].get<std::string>()));
    const Key stored = spelled_key(value["datum"], from);
    for (std::size_t i = 0; i < goldens["types"].size(); ++i) {
      const DataType to = ok(parse_type(goldens["types"][i].get<std::string>()));
      const auto& java = value["casts"][i];
      const auto ours = cast_datum(stored, from, to, berlin);
      const auto text_of = [&](const std::optional<Key>& key) {
        return key ? "'" + format_datum(*key, to) + "'" : "NULL";
      };
      const std::string expected = java.is_string()    ? text_of(spelled_key(java, to))
                                   : java.is_null()    ? "NULL"
                                   : java.is_boolean() ? "a bad value"
                                                       : "no cast";
      const std::string found = ours                                            ? text_of(*ours)
                                : ours.error().code() == ErrorCode::unsupported ? "no cast"
                                                                                : "a bad value";
      EXPECT_EQ(found, expected) << value["text"] << " from " << from.to_string() << " to "
                                 << to.to_string();
    }
  }
}

TEST(Casts, AskForAZoneOnlyWhereItMatters) {
  const DataType instant = types::timestamp_ltz(6);
  EXPECT_EQ(ok(cast_datum(1000, instant, types::timestamp_ltz(3))), Key(0));
  const auto local = cast_datum(0, instant, types::timestamp(6));
  ASSERT_FALSE(local.ok());
  EXPECT_NE(local.error().message().find("needs a time zone"), std::string::npos);
}

}  // namespace
}  // namespace tarn::test
