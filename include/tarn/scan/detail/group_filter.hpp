#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/file_index/container_reader.hpp>
#include <tarn/io/file_system.hpp>
#include <tarn/scan/detail/scan_schemas.hpp>
#include <tarn/scan/split_plan.hpp>
#include <tarn/split/split.hpp>

namespace tarn::inline v1::detail {

/// A filter whose columns have been looked up in the table.
struct ScanFilter {
  Filter::Kind kind = Filter::Kind::unknown;
  std::size_t number = 0;  ///< Its place among the nodes of the tree.
  std::vector<ScanFilter> children{};

  ColumnFilter values{};
  const Field* field = nullptr;
  std::string map_key{};  ///< `[k]` for one key of a map; otherwise empty.
  std::optional<std::size_t> partition_index{};
  bool is_primary_key = false;

  static ScanFilter of(Filter filter, const TableSchema& table, std::size_t& nodes) {
    ScanFilter out{.kind = filter.kind, .number = nodes++, .values = std::move(filter.values)};
    for (Filter& child : filter.children)
      out.children.push_back(of(std::move(child), table, nodes));
    if (filter.kind == Filter::Kind::all_of || filter.kind == Filter::Kind::any_of) return out;
    if (filter.kind != Filter::Kind::column) return {.number = out.number};
    out.field = find_field(table.fields, filter.column);
    if (!out.field) {
      out.field = find_field(table.fields, filter.column.substr(0, filter.column.find('[')));
      out.map_key = filter.column.substr(out.field->name.size());
      return out;
    }
    const auto& keys = table.partition_keys;
    if (const auto key = std::find(keys.begin(), keys.end(), filter.column); key != keys.end()) {
      out.partition_index = static_cast<std::size_t>(key - keys.begin());
    }
    out.is_primary_key =
        std::count(table.primary_keys.begin(), table.primary_keys.end(), filter.column) != 0;
    return out;
  }
};

/// Applies a filter to the groups of one split: first what their metadata says, then their indexes.
class GroupFilter {
 public:
  GroupFilter(const ScanFilter& root, std::size_t nodes, const ScanSchemas& schemas,
              const Split& split, const SplitPlan& plan)
      : root_(root), schemas_(schemas), split_(split), plan_(plan), verdicts_(nodes) {}

  Result<Verdict> judge_partition() {
    group_ = nullptr;
    return judge(root_);
  }

  /// From partition values and statistics.
  Result<Verdict> judge_group(const GroupPlan& group) {
    group_ = &group;
    indexes_.clear();
    return judge(root_);
  }

  /// Asks file indexes about the tests that the last `judge_group` left open.
  Result<Match> look_up(FileSystem& files, std::span<const FileIndexType> types,
                        const Context& context) {
    return look_up(root_, {files, types, context});
  }

 private:
  /// The one file whose copy of a column is live, and that column as the file knows it.
  struct Supplier {
    std::size_t file;
    const StoredSchema* schema;
    const Field* field;
    bool comparable;  ///< Whether the file's statistics and indexes can answer the filter.
  };

  struct IndexAccess {
    FileSystem& files;
    std::span<const FileIndexType> types;
    const Context& context;
  };

  Result<std::optional<Supplier>> supplier_of(const ScanFilter& test) const {
    // From the back, so that a blob or vector file with the column is noticed.
    for (auto i = group_->files.rbegin(); i != group_->files.rend(); ++i) {
      const std::vector<std::int32_t>& ids = plan_.files[*i].field_ids;
      if (std::find(ids.begin(), ids.end(), test.field->id) == ids.end()) continue;
      const DataFileMeta& file = split_.data_files[*i];
      TARN_TRY(const StoredSchema* schema, schemas_.of(file));
      const Field* field = schema->find(test.field->id);
      return Supplier{*i, schema, field,
                      !file.is_dedicated() && keeps_datums(field->type, test.field->type)};
    }
    return std::nullopt;
  }

  Result<Verdict> judge(const ScanFilter& node) {
    Verdict& verdict = verdicts_[node.number] = Verdict::maybe;
    if (node.kind == Filter::Kind::column) {
      TARN_TRY(verdict, judge_test(node));
    } else if (node.kind != Filter::Kind::unknown) {
      const bool all = node.kind == Filter::Kind::all_of;
      verdict = all ? Verdict::all : Verdict::none;
      for (const ScanFilter& child : node.children) {
        TARN_TRY(const Verdict next, judge(child));
        verdict = all ? std::min(verdict, next) : std::max(verdict, next);
        if (verdict == (all ? Verdict::none : Verdict::all)) break;
      }
    }
    return verdict;
  }

  Result<Verdict> judge_test(const ScanFilter& test) const {
    if (test.partition_index) {
      TARN_TRY(const auto value,
               split_.partition.datum(*test.partition_index, test.field->type).within("partition"));
      return judge_value(test.values, value);
    }
    if (!group_ || is_unsettled(test)) return Verdict::maybe;
    TARN_TRY(const auto supplier, supplier_of(test));
    if (!supplier) return judge_value(test.values, std::nullopt);
    if (!supplier->comparable || !test.map_key.empty()) return Verdict::maybe;
    const DataFileMeta& file = split_.data_files[supplier->file];
    auto bounds = supplier->schema->bounds_in(file, *supplier->field);
    if (!bounds) return std::move(bounds).error().within("statistics of " + quote(file.file_name));
    return judge_bounds(test.values, supplier->field->type, *bounds);
  }

  /// Before a merge, a row that fails a test of a value may be needed to replace one that passes.
  bool is_unsettled(const ScanFilter& test) const {
    return plan_.needs_merge && !test.is_primary_key;
  }

  /// For a node whose verdict is `maybe`. Its other children change nothing: they are true under an
  /// AND, or false under an OR.
  Result<Match> look_up(const ScanFilter& node, const IndexAccess& access) {
    if (node.kind == Filter::Kind::unknown) return Match::unknown();
    if (node.kind == Filter::Kind::column) return look_up_test(node, access);
    const bool all = node.kind == Filter::Kind::all_of;
    std::optional<Match> match;
    for (const ScanFilter& child : node.children) {
      if (verdicts_[child.number] != Verdict::maybe) continue;
      TARN_TRY(Match next, look_up(child, access));
      if (match)
        next = all ? *std::move(match) & std::move(next) : *std::move(match) | std::move(next);
      match = std::move(next);
      if (all ? match->is_empty() : match->is_unknown()) break;
    }
    return *std::move(match);
  }

  Result<Match> look_up_test(const ScanFilter& test, const IndexAccess& access) {
    TARN_TRY(const auto supplier, supplier_of(test));
    if (is_unsettled(test) || !supplier || !supplier->comparable) return Match::unknown();
    const DataFileMeta& file = split_.data_files[supplier->file];
    auto match = [&]() -> Result<Match> {
      const auto [index, is_new] = indexes_.try_emplace(supplier->file);
      if (is_new) {
        TARN_TRY(index->second, open_index(file, supplier->schema->fields(), access));
      }
      if (!index->second) return Match::unknown();
      return index->second->query(supplier->field->name + test.map_key, test.values);
    }();
    // A container of a later version is no reason to fail: the file can be scanned instead.
    if (match || match.error().code() != ErrorCode::unsupported) {
      return match ? std::move(match)
                   : std::move(match).within("index of " + quote(file.file_name));
    }
    return Match::unknown();
  }

  Result<std::optional<ContainerReader>> open_index(const DataFileMeta& file, const Schema& schema,
                                                    const IndexAccess& access) const {
    const auto path = file.index_path(split_.bucket_path);
    // File indexes count rows in 31 bits.
    if ((!file.embedded_index && !path) || file.row_count > INT32_MAX) return std::nullopt;
    if (!file.embedded_index) count(access.context, &Counters::files_opened);
    TARN_TRY(AnySource source, file.embedded_index
                                   ? Result<AnySource>(MemorySource(Bytes(*file.embedded_index)))
                                   : access.files.open(*path));
    TARN_TRY(ContainerReader reader,
             ContainerReader::open(std::move(source), schema, access.context,
                                   {.types = access.types, .row_count = file.row_count}));
    return reader;
  }

  const ScanFilter& root_;
  const ScanSchemas& schemas_;
  const Split& split_;
  const SplitPlan& plan_;
  const GroupPlan* group_ = nullptr;
  std::vector<Verdict> verdicts_;
  std::map<std::size_t, std::optional<ContainerReader>> indexes_;
};

}  // namespace tarn::inline v1::detail
