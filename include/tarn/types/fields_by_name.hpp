#pragma once

#include <map>
#include <span>
#include <string_view>

#include <tarn/types/data_type.hpp>

namespace tarn::inline v1 {

/// `find_field` for many names, in time that hardly grows with the schema. It borrows the fields.
class FieldsByName {
 public:
  explicit FieldsByName(std::span<const Field> schema) {
    for (const Field& field : schema) fields_.emplace(field.name, &field);
  }

  /// Null if there is no such field.
  const Field* find(std::string_view name) const {
    const auto found = fields_.find(name);
    return found == fields_.end() ? nullptr : found->second;
  }

 private:
  std::map<std::string_view, const Field*> fields_;
};

}  // namespace tarn::inline v1
