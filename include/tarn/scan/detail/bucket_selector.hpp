#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/meta/detail/bucket_function.hpp>
#include <tarn/scan/detail/key_sections.hpp>
#include <tarn/scan/detail/scan_filter.hpp>
#include <tarn/table/declarations.hpp>
#include <tarn/table/detail/view_state.hpp>

namespace tarn::inline v1::detail {

/// The value of `bucket` under which writers leave it to a compaction to choose a row's bucket.
inline constexpr std::int32_t postponed_bucket = -2;

/// How a table's writers choose a row's bucket.
struct BucketKey {
  /// Nothing if a row's values do not tell its bucket, or tarn cannot be sure that they do.
  static std::optional<BucketKey> of(const TableSchema& schema) {
    const auto buckets = schema.options.integer("bucket", -1);
    if (!buckets || (*buckets <= 0 && *buckets != postponed_bucket)) return std::nullopt;
    BucketKey out;
    const std::string_view name =
        trim(schema.options.find("bucket-function.type").value_or("default"));
    if (equal_ignoring_case(name, "mod")) {
      out.function = BucketFunction::mod;
    } else if (equal_ignoring_case(name, "hive")) {
      out.function = BucketFunction::hive;
    } else if (!equal_ignoring_case(name, "default")) {
      return std::nullopt;
    }
    if (const auto names = schema.options.find("bucket-key"); names && !trim(*names).empty()) {
      for (const std::string_view column : split_names(*names)) {
        const Field* field = find_field(schema.fields, column);
        if (!field) return std::nullopt;
        out.columns.push_back(*field);
      }
    } else {
      out.columns = trimmed_key(schema);
    }
    // ORC drops the spaces that end a CHAR, so what is read is not what was hashed.
    const bool is_orc = equal_ignoring_case(schema.options.find("file.format").value_or(""), "orc");
    const auto is_unfit = [&](const Field& field) {
      return !field.type.is_scalar() || (is_orc && field.type.kind() == TypeKind::character);
    };
    if (out.columns.empty() || std::any_of(out.columns.begin(), out.columns.end(), is_unfit))
      return std::nullopt;
    return out;
  }

  /// Whether a row that was written under `earlier` lies where this one would put it.
  bool agrees_with(const BucketKey& earlier) const {
    const auto hashes_alike = [](const Field& before, const Field& now) {
      const bool same_form =
          before.type.kind() == now.type.kind() &&
          (now.type.holds_bytes() || before.type.precision() == now.type.precision());
      return before.id == now.id && same_form && keeps_datums(before.type, now.type);
    };
    return function == earlier.function &&
           std::equal(earlier.columns.begin(), earlier.columns.end(), columns.begin(),
                      columns.end(), hashes_alike);
  }

  BucketFunction function = BucketFunction::murmur;
  Schema columns{};
};

/// The buckets that can hold a match, for a filter that leaves the bucket key only a few values.
/// The number of buckets is each file's own, since a rescale changes it a partition at a time.
class BucketSelector {
 public:
  /// Nothing if any bucket may hold one. It borrows `filter`.
  static Result<std::optional<BucketSelector>> of(const ViewState& view, const ScanFilter& filter,
                                                  Fetcher& fetcher) {
    std::optional<BucketKey> key = BucketKey::of(*view.schema.schema);
    if (!key || !filter.use_statistics) return std::nullopt;
    BucketSelector out(*std::move(key), filter);
    if (!out.list_keys()) return std::nullopt;
    TARN_TRY(const bool is_original, out.has_always_applied(view, fetcher));
    if (!is_original) return std::nullopt;
    return out;
  }

  /// Whether any of the buckets from `first` to `last` may hold a match, in any partition.
  bool wants_any(std::int32_t first, std::int32_t last, std::optional<std::int32_t> total) const {
    return first < 0 || total.value_or(0) < 1 || !keys_in(first, last, *total).empty();
  }

  bool wants(const BucketId& id, std::optional<std::int32_t> total) const {
    if (id.bucket < 0 || total.value_or(0) < 1) return true;
    const auto keys = keys_in(id.bucket, id.bucket, *total);
    return std::any_of(keys.begin(), keys.end(), [&](const Placed& placed) {
      return may_match(keys_[placed.second], id.partition);
    });
  }

 private:
  /// As in Java.
  static constexpr std::size_t most_keys = 1000;

  using Values = std::vector<Datum>;
  using Placed = std::pair<std::int32_t, std::size_t>;  ///< A bucket, and a place in `keys_`.

  BucketSelector(BucketKey key, const ScanFilter& filter)
      : key_(std::move(key)), filter_(&filter) {}

  static bool tests(const ScanFilter& leaf, const Field& column) {
    return leaf.field && leaf.field->id == column.id && leaf.tests_value();
  }

  /// A NaN has many forms, which hash differently.
  static bool is_nan(Datum value, const DataType& type) {
    return (type.kind() == TypeKind::float32 && std::isnan(value.to_float())) ||
           (type.kind() == TypeKind::float64 && std::isnan(value.to_double()));
  }

  static std::optional<Values> values_in(const ColumnFilter& filter, const DataType& type) {
    if (filter.matches_null() && type.nullable()) return std::nullopt;
    const Domain domain(type);
    Values values;
    for (const KeyRange& range : filter.ranges().list()) {
      if (type.holds_bytes()) {
        if (!range.is_point(type) || values.size() == most_keys) return std::nullopt;
        values.push_back(range.from.view());
        continue;
      }
      const Int128 from = std::max(range.from.number, domain.min);
      const Int128 end = std::min(range.to.number, domain.max + 1);
      for (Int128 number = -floor_divide(-from, domain.step) * domain.step; number < end;
           number += domain.step) {
        if (values.size() == most_keys || is_nan(number, type)) return std::nullopt;
        values.emplace_back(number);
      }
    }
    return values;
  }

  /// A list that has every value of `column` for which `node` may be true, or nothing if there are
  /// too many.
  static std::optional<Values> values_of(const ScanFilter& node, const Field& column) {
    if (node.is_leaf())
      return tests(node, column) ? values_in(node.values(), column.type) : std::nullopt;
    std::optional<Values> values;
    if (!node.is_all_of()) values.emplace();
    for (const ScanFilter& child : node.children) {
      std::optional<Values> more = values_of(child, column);
      if (node.is_all_of()) {
        if (more && (!values || more->size() < values->size())) values = std::move(more);
        continue;
      }
      if (!more) return std::nullopt;
      values->insert(values->end(), more->begin(), more->end());
      std::sort(values->begin(), values->end());
      values->erase(std::unique(values->begin(), values->end()), values->end());
      if (values->size() > most_keys) return std::nullopt;
    }
    return values;
  }

  /// Lists every combination of the columns' values, with its hash. False if it cannot.
  bool list_keys() {
    keys_.emplace_back();
    for (const Field& column : key_.columns) {
      const std::optional<Values> values = values_of(*filter_, column);
      if (!values || values->size() * keys_.size() > most_keys) return false;
      for (const Values& prefix : std::exchange(keys_, {})) {
        for (const Datum& value : *values) keys_.emplace_back(prefix).push_back(value);
      }
    }
    for (const Values& values : keys_) {
      if (const auto hash = bucket_hash(key_.function, key_.columns, values))
        hashes_.push_back(*hash);
    }
    return hashes_.size() == keys_.size();
  }

  /// Paimon lets a bucket key's type change, and leaves the rows where the old type put them.
  Result<bool> has_always_applied(const ViewState& view, Fetcher& fetcher) const {
    constexpr std::int64_t batch = 64;
    const TableFolder& folder = view.folder();
    for (std::int64_t id = 0; id < view.schema.schema->id; ++id) {
      if (!folder.known_schema(id)) {
        std::vector<std::int64_t> ids(
            static_cast<std::size_t>(std::min(batch, view.schema.schema->id - id)));
        std::iota(ids.begin(), ids.end(), id);
        TARN_CHECK(folder.fetch_schemas(std::move(ids), fetcher));
      }
      const auto schema = folder.known_schema(id);
      const std::optional<BucketKey> earlier = schema ? BucketKey::of(*schema) : std::nullopt;
      if (!earlier || !key_.agrees_with(*earlier)) return false;
    }
    return true;
  }

  std::span<const Placed> keys_in(std::int32_t first, std::int32_t last, std::int32_t total) const {
    if (total != placed_among_) {
      placed_.clear();
      for (const std::int64_t hash : hashes_)
        placed_.emplace_back(bucket_of(hash, total), placed_.size());
      std::sort(placed_.begin(), placed_.end());
      placed_among_ = total;
    }
    const auto begin = std::lower_bound(placed_.begin(), placed_.end(), Placed{first, 0});
    return {begin, std::upper_bound(begin, placed_.end(), Placed{last, SIZE_MAX})};
  }

  /// Under an OR, only some combinations of values and partitions are asked for.
  bool may_match(const Values& values, const BinaryRow& partition) const {
    const auto verdict = filter_->judge([&](const ScanFilter& test) -> Result<Verdict> {
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (tests(test, key_.columns[i])) return judge_value(test.values(), values[i]);
      }
      return judge_partition(test, partition);
    });
    return !verdict || *verdict != Verdict::none;
  }

  BucketKey key_;
  const ScanFilter* filter_;
  std::vector<Values> keys_;
  std::vector<std::int64_t> hashes_;
  // The keys by bucket, for the number of buckets that was last asked about.
  mutable std::vector<Placed> placed_;
  mutable std::int32_t placed_among_ = 0;
};

}  // namespace tarn::inline v1::detail
