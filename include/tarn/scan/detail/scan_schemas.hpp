#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/meta/data_file.hpp>
#include <tarn/scan/detail/key_sections.hpp>
#include <tarn/scan/detail/statistics.hpp>
#include <tarn/table/detail/write_columns.hpp>

// What a data file holds, in terms of the table's present columns. Only field ids carry over from
// one schema to the next: a name may since have passed to another column.

namespace tarn::inline v1::detail {

/// A schema that files were written with.
class StoredSchema {
 public:
  StoredSchema(std::shared_ptr<const TableSchema> stored, const TableSchema& table)
      : stored_(std::move(stored)), key_(trimmed_key(*stored_)) {
    for (const Field& field : stored_->fields) by_id_.emplace_back(field.id, &field);
    std::sort(by_id_.begin(), by_id_.end());
    std::vector<bool> is_live(fields().size());
    for (const Field& field : table.fields) {
      if (const Field* ours = find(field.id))
        is_live[static_cast<std::size_t>(ours - fields().data())] = true;
    }
    for (std::size_t i = 0; i < is_live.size(); ++i) {
      const Field& field = fields()[i];
      by_name_.emplace_back(field.name, is_live[i] ? std::optional(field.id) : std::nullopt);
      if (!is_implied(*stored_, field)) continue;
      implied_.push_back(field);
      if (is_live[i]) live_ids_.push_back(field.id);
    }
    if (implied_.size() == fields().size()) implied_ = Schema();
    std::sort(by_name_.begin(), by_name_.end());
  }

  const TableSchema& schema() const { return *stored_; }
  const Schema& fields() const { return stored_->fields; }
  const Schema& key() const { return key_; }

  /// The fields that the statistics of `file` go by.
  const Schema& fields_of(const DataFileMeta& file) const {
    return file.write_cols || implied_.empty() ? fields() : implied_;
  }

  const Field* find(std::int32_t id) const {
    const auto* found = look_up(by_id_, id);
    return found ? *found : nullptr;
  }

  /// The column `id`, among `fields_of(file)`, if the file has any part of it. Otherwise null.
  Result<const Field*> find_in(const DataFileMeta& file, std::int32_t id) const {
    if (!file.write_cols) {
      const Field* field = find(id);
      return field && !implied_.empty() ? find_field(implied_, field->name) : field;
    }
    TARN_TRY(const auto ids, ids_in(file));
    return std::find(ids.begin(), ids.end(), id) == ids.end() ? nullptr : find(id);
  }

  /// The columns in `file` that the table still has.
  Result<std::vector<std::int32_t>> ids_in(const DataFileMeta& file) const {
    if (!file.write_cols) return live_ids_;
    std::vector<std::int32_t> ids;
    for (const std::string& name : *file.write_cols) {
      if (const auto* whole = look_up(by_name_, std::string_view(name))) {
        if (*whole) ids.push_back(**whole);
      } else if (const Field* row = follow_path(fields(), name).first;
                 row && writes_members(*stored_)) {
        const auto id = *look_up(by_name_, std::string_view(row->name));
        if (id && std::find(ids.begin(), ids.end(), *id) == ids.end()) ids.push_back(*id);
      } else if (!is_tracking_column(name)) {
        return corrupt("data file ", quote(file.file_name), " has the column ", quote(name),
                       ", which schema ", stored_->id, " lacks");
      }
    }
    return ids;
  }

 private:
  template <class Key, class T>
  static const T* look_up(const std::vector<std::pair<Key, T>>& sorted, Key key) {
    const auto found = std::partition_point(sorted.begin(), sorted.end(),
                                            [&](auto& pair) { return pair.first < key; });
    return found != sorted.end() && found->first == key ? &found->second : nullptr;
  }

  std::shared_ptr<const TableSchema> stored_;
  Schema key_;
  std::vector<std::pair<std::int32_t, const Field*>> by_id_;
  /// With the id, if the table still has the column.
  std::vector<std::pair<std::string_view, std::optional<std::int32_t>>> by_name_;
  std::vector<std::int32_t> live_ids_;  ///< Of a file that lists no columns.
  Schema implied_;                      ///< The fields of such a file, unless they are all of them.
};

/// A table's present schema, and those that its files were written with.
class ScanSchemas {
 public:
  explicit ScanSchemas(std::shared_ptr<const TableSchema> table) : table_(std::move(table)) {}

  const TableSchema& table() const { return *table_; }

  bool has(std::int64_t id) const { return stored_.contains(id); }
  void add(const std::shared_ptr<const TableSchema>& schema) {
    stored_.try_emplace(schema->id, schema, *table_);
  }

  Result<const StoredSchema*> of(const DataFileMeta& file) const {
    if (const auto found = stored_.find(file.schema_id); found != stored_.end()) {
      return &found->second;
    }
    return not_found("data file ", quote(file.file_name), " was written with schema ",
                     file.schema_id, ", which is not among those given");
  }

 private:
  std::shared_ptr<const TableSchema> table_;
  std::map<std::int64_t, StoredSchema> stored_;
};

}  // namespace tarn::inline v1::detail
