#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/types/detail/comparison.hpp>

namespace tarn::inline v1::detail {

/// From a ROW to one of its members, or from a MAP to the value of one key.
struct PathStep {
  const Field* to;  ///< Lasts as long as any copy of the type that it is in.
  bool is_key = false;
  ColumnFilter keys{};  ///< Those that equal the key.
};

inline Result<PathStep> step_into(const DataType& type, const Value& name, FloatOrder order) {
  const std::span<const Field> parts = type.children();
  if (type.kind() == TypeKind::map) {
    auto keys = ComparisonBinder(parts[0].type, order).bind({Op::equal, {}, {name}}, false);
    if (!keys) return unsupported("the key ", keys.error().message());
    return PathStep{&parts[1], true, *std::move(keys)};
  }
  if (type.kind() == TypeKind::array) {
    return unsupported("an ARRAY takes no subscript, since engines count from 0 or from 1");
  }
  const bool is_name = type.kind() == TypeKind::row && name.kind() == Value::Kind::string;
  if (const Field* member = is_name ? find_field(parts, name.text()) : nullptr) {
    return PathStep{member};
  }
  return unsupported("there is no member ", printable(name.to_string()), " in ",
                     printable(type.to_string()));
}

/// The way from a top-level column to the value that a test is about.
struct ColumnPath {
  Field column;
  std::vector<PathStep> steps{};

  const DataType& type() const { return steps.empty() ? column.type : steps.back().to->type; }

  /// One that `schema` lacks is `ErrorCode::unsupported`.
  static Result<ColumnPath> of(const Predicate& test, std::span<const Field> schema,
                               FloatOrder order) {
    const Field* holder = find_holder(schema, test.column);
    if (!holder) return unsupported("there is no such column");
    ColumnPath path{*holder};
    if (holder->name != test.column) {
      std::string_view key = std::string_view(test.column).substr(holder->name.size() + 1);
      key.remove_suffix(1);
      path.steps.push_back(step_to_spelled_key(holder->type, key, order));
    }
    for (const Value& name : test.path) {
      TARN_TRY(PathStep step, step_into(path.type(), name, order));
      path.steps.push_back(std::move(step));
    }
    return path;
  }

 private:
  /// In the name `m[k]`, the key is spelled as by `format_datum`. Other text is an absent key.
  static PathStep step_to_spelled_key(const DataType& map, std::string_view text,
                                      FloatOrder order) {
    Value key = text;
    if (map.children()[0].type.is_binary()) {
      const auto bytes = from_hex(text);
      key = bytes ? Value::binary(*bytes) : Value();
    }
    auto step = step_into(map, key, order);
    return step ? *std::move(step) : PathStep{&map.children()[1], true};
  }
};

}  // namespace tarn::inline v1::detail
