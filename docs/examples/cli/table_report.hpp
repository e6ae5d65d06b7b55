#pragma once

#include <tarn/table.hpp>

#include "report.hpp"

namespace cli {

inline Report describe_schema(const tarn::TableSchema& schema) {
  Report fields = Report::array();
  for (const tarn::Field& field : schema.fields) {
    fields.push_back({{"id", field.id}, {"name", field.name}, {"type", field.type.to_string()}});
  }
  return {{"id", schema.id},
          {"fields", fields},
          {"partition_keys", schema.partition_keys},
          {"primary_keys", schema.primary_keys},
          {"options", schema.options.entries()}};
}

}  // namespace cli
