#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/scan/detail/table_query.hpp>
#include <tarn/types/fields_by_name.hpp>

namespace tarn::inline v1::detail {

/// The columns that a query reads or tests.
class Projection {
 public:
  static Result<Projection> of(const Query& query, const TableSchema& table) {
    Projection out;
    if (!query.columns) return out;
    out.ids_.emplace();
    const FieldsByName fields(table.fields);
    for (const std::string& name : *query.columns) {
      const Field* field = fields.find(name);
      if (field) out.ids_->push_back(field->id);
      if (!field && !is_tracking_column(name))
        return invalid("the table has no column ", quote(name));
    }
    for_each_column_name(query.where, [&](const std::string& name) {
      const Field* field = find_holder(table.fields, name);
      if (!field) field = find_field(table.fields, name.substr(0, name.find_first_of("[.")));
      if (field) out.ids_->push_back(field->id);
    });
    std::sort(out.ids_->begin(), out.ids_->end());
    return out;
  }

  bool has(std::int32_t id) const {
    return !ids_ || std::binary_search(ids_->begin(), ids_->end(), id);
  }

  /// Takes the other columns out of a group's `plans`, and the files that are left with none out of
  /// `order`. The group keeps the file that has its deletion vector, and one that has all its rows.
  Status apply(const ScanGroup& group, std::span<FilePlan> plans, FilePlaces& order) const {
    if (!ids_) return {};
    bool has_all_rows = false;
    for (const std::size_t i : order) {
      std::erase_if(plans[i].field_ids, [&](std::int32_t id) { return !has(id); });
      has_all_rows |= !plans[i].field_ids.empty() && !group.file(i).is_dedicated();
    }
    if (order.size() == 1 || group.file(order[0]).is_dedicated()) return {};
    TARN_TRY(const DataFileMeta* anchor, anchor_of(group, true));
    const auto is_idle = [&](std::size_t i) {
      return plans[i].field_ids.empty() &&
             (group.files[i] != anchor || (has_all_rows && !group.deletions));
    };
    order.erase(std::remove_if(order.begin(), order.end(), is_idle), order.end());
    return {};
  }

 private:
  std::optional<std::vector<std::int32_t>> ids_;
};

}  // namespace tarn::inline v1::detail
