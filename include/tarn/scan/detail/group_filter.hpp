#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include <tarn/file_index/container_reader.hpp>
#include <tarn/io/detail/cached_source.hpp>
#include <tarn/scan/detail/file_groups.hpp>
#include <tarn/scan/detail/scan_filter.hpp>
#include <tarn/scan/detail/scan_schemas.hpp>
#include <tarn/types/detail/casts.hpp>

namespace tarn::inline v1::detail {

/// Applies a filter to one group: first what its metadata says, and then its file indexes.
class GroupFilter {
 public:
  GroupFilter(const ScanGroup& group, const ScanSchemas& schemas)
      : group_(group), schemas_(schemas) {}

  /// From partition values and statistics.
  Result<Verdict> judge(const ScanFilter& node) const {
    return node.judge([&](const ScanFilter& test) { return judge_test(test); });
  }

  /// Asks file indexes about the tests that `judge` leaves open. It may run as a task.
  Result<Match> look_up(const ScanFilter& node, std::span<const FileIndexType> types,
                        Fetcher& fetcher) {
    if (node.is_leaf()) return look_up_test(node, types, fetcher);
    const bool all = node.is_all_of();
    std::optional<Match> match;
    for (const ScanFilter& child : node.children) {
      // The other children change nothing: they are true under an AND, or false under an OR.
      TARN_TRY(const Verdict verdict, judge(child));
      if (verdict != Verdict::maybe) continue;
      TARN_TRY(Match next, look_up(child, types, fetcher));
      if (match)
        next = all ? *std::move(match) & std::move(next) : *std::move(match) | std::move(next);
      match = std::move(next);
      if (all ? match->is_empty() : match->is_unknown()) break;
    }
    return match ? *std::move(match) : Match::unknown();
  }

 private:
  /// The file whose copy of a column is live, and that column as the file knows it.
  struct Supplier {
    const DataFileMeta* file;
    const StoredSchema* schema;
    const Field* field;
    bool comparable;  ///< Whether the file's statistics and indexes can answer the filter.
  };

  Result<std::optional<Supplier>> supplier_of(const ScanFilter& test) const {
    FilePlaces sources;
    for (std::size_t i = 0; i < group_.files.size(); ++i) {
      TARN_TRY(const StoredSchema* schema, schemas_.of(group_.file(i)));
      TARN_TRY(const Field* field, schema->find_in(group_.file(i), test.field->id));
      if (field) sources.push_back(i);
    }
    const bool is_merged = choose_sources(sources, test.field->id, [&](std::size_t i) {
      return WrittenFile{group_.file(i), (*schemas_.of(group_.file(i)))->schema()};
    });
    if (sources.empty()) return std::nullopt;
    const DataFileMeta& file = group_.file(sources[0]);
    const StoredSchema* schema = *schemas_.of(file);
    const Field* field = *schema->find_in(file, test.field->id);
    return Supplier{
        &file, schema, field,
        !is_merged && !file.is_dedicated() && keeps_datums(field->type, test.field->type)};
  }

  /// Before a merge, a row that fails a test of a value may be needed to replace one that passes.
  bool can_settle(const ScanFilter& test) const {
    return test.field && test.tests_value() && (!group_.site->needs_merge || test.is_primary_key);
  }

  Result<Verdict> judge_test(const ScanFilter& test) const {
    if (test.partition_index) return judge_partition(test, group_.site->partition);
    if (test.is_row_id && group_.first_row_id) {
      return judge_range(test.values(), group_.row_ids().first, group_.row_ids().last);
    }
    if (!can_settle(test)) return Verdict::maybe;
    TARN_TRY(const auto supplier, supplier_of(test));
    if (!supplier) return judge_value(test.values(), std::nullopt);
    if (!supplier->comparable || !test.map_key.empty() || !test.use_statistics)
      return Verdict::maybe;
    const Field& field = *supplier->field;
    if (test.is_primary_key) {
      const Verdict by_keys =
          judge_bounds(test.values(), field.type,
                       key_bounds_in(*supplier->file, supplier->schema->key(), field));
      if (by_keys != Verdict::maybe) return by_keys;
    }
    return judge_bounds(
        test.values(), field.type,
        bounds_in(*supplier->file, supplier->schema->fields_of(*supplier->file), field));
  }

  Result<Match> look_up_test(const ScanFilter& test, std::span<const FileIndexType> types,
                             Fetcher& fetcher) {
    if (!can_settle(test)) return Match::unknown();
    TARN_TRY(const auto supplier, supplier_of(test));
    if (!supplier || !supplier->comparable) return Match::unknown();
    auto match = [&]() -> Result<Match> {
      if (!indexes_.contains(supplier->file)) {
        TARN_TRY(auto opened, open_index(*supplier, types, fetcher));
        indexes_.emplace(supplier->file, std::move(opened));
      }
      const std::optional<ContainerReader>& index = indexes_[supplier->file];
      if (!index) return Match::unknown();
      return index->query(supplier->field->name + test.map_key, test.values());
    }();
    // A container of a later version is no reason to fail: the file can be scanned instead.
    if (match) return match;
    if (match.error().code() == ErrorCode::unsupported) return Match::unknown();
    return std::move(match).within("index of " + quote(supplier->file->file_name));
  }

  Result<std::optional<ContainerReader>> open_index(const Supplier& supplier,
                                                    std::span<const FileIndexType> types,
                                                    Fetcher& fetcher) const {
    const DataFileMeta& file = *supplier.file;
    auto path = file.index_path(group_.site->bucket_path);
    // File indexes count rows in 31 bits.
    if ((!file.embedded_index && !path) || file.row_count > INT32_MAX) return std::nullopt;
    std::optional<AnySource> source;
    if (file.embedded_index) {
      source = MemorySource(Bytes(*file.embedded_index));
    } else {
      TARN_TRY(source, CachedSource::open({*std::move(path)}, fetcher));
    }
    TARN_TRY(ContainerReader reader,
             ContainerReader::open(*std::move(source), supplier.schema->fields(), fetcher.context(),
                                   {.types = types, .row_count = file.row_count}));
    if (!file.embedded_index) count(fetcher.context(), &Counters::files_opened);
    return reader;
  }

  const ScanGroup& group_;
  const ScanSchemas& schemas_;
  std::map<const DataFileMeta*, std::optional<ContainerReader>> indexes_;
};

}  // namespace tarn::inline v1::detail
