#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/arrow/array_view.hpp>
#include <tarn/global_index/scalar_index_builder.hpp>
#include <tarn/global_index/scalar_kinds.hpp>
#include <tarn/maintenance/detail/composite_family.hpp>
#include <tarn/maintenance/fm_family.hpp>
#include <tarn/table/declarations.hpp>
#include <tarn/table/index_family.hpp>

namespace tarn::inline v1 {
namespace detail {

class ScalarPayloadBuilder final : public PayloadBuilder {
 public:
  ScalarPayloadBuilder(ScalarIndexBuilder builder, DataType type, const Limits& limits)
      : builder_(std::move(builder)), type_(std::move(type)), limits_(limits) {}

  Status add(const ArrowSchema& type, const ArrowArray& values) override {
    TARN_TRY(const ArrowView view, ArrowView::of(type, values, limits_));
    TARN_CHECK(view.check_type(type_));
    const bool is_list = type_.kind() == TypeKind::array;
    const bool nullable = view.may_have_nulls();
    for (std::size_t row = 0; row < view.size(); ++row, ++next_id_) {
      if (nullable && view.is_null(row)) {
        TARN_CHECK(builder_.add_null(next_id_));
      } else if (is_list) {
        TARN_CHECK(add_elements(view.children()[0], view.elements(row)));
      } else {
        TARN_CHECK(builder_.add(view.value(row), next_id_));
      }
    }
    return {};
  }

  Status add_nulls(std::uint64_t count) override {
    for (; count != 0; --count) TARN_CHECK(builder_.add_null(next_id_++));
    return {};
  }

  Result<std::optional<ByteVector>> finish(AnySink out) override {
    TARN_TRY(WrittenIndex written, builder_.finish(out));
    return std::move(written.meta);
  }

 private:
  Status add_elements(const ArrowView& elements, ArrowView::Elements span) {
    bool any = false;
    for (std::size_t i = span.first; i < span.first + span.count; ++i) {
      if (elements.is_null(i)) continue;
      TARN_CHECK(builder_.add(elements.value(i), next_id_));
      any = true;
    }
    return any ? Status() : builder_.add_null(next_id_);
  }

  ScalarIndexBuilder builder_;
  DataType type_;
  Limits limits_;
  std::uint64_t next_id_ = 0;
};

/// A lookup of scattered keys reads a block of every shard for each key, so a table's BTrees have
/// smaller blocks than Java's. In a wide shard, those would make the index block too large to come
/// with the footer.
inline Result<Options> with_table_defaults(const IndexDefinition& definition) {
  constexpr std::uint64_t widest_narrow_shard = 2'000'000;
  Options options = definition.options;
  TARN_TRY(const std::uint64_t width, shard_width(definition));
  if (width <= widest_narrow_shard && !options.find("btree-index.block-size"))
    options.set("btree-index.block-size", "16 kb");
  return options;
}

class ScalarFamily final : public IndexFamily {
 public:
  /// It builds only the type `only`, unless that is empty.
  explicit ScalarFamily(const Context& context, std::string only = {})
      : context_(context), only_(std::move(only)) {}

  bool builds(std::string_view type) const override {
    return is_scalar_index_type(type) && (only_.empty() || type == only_);
  }

  bool builds_composite(std::string_view type) const override {
    return type == composite_btree_type && builds(type);
  }

  Status validate(const IndexDefinition& definition, const TableSchema& /*schema*/) const override {
    TARN_CHECK(new_builder(definition, {context_}));
    return {};
  }

  Result<std::unique_ptr<PayloadBuilder>> new_builder(
      const IndexDefinition& definition, const BuildResources& resources) const override {
    const DataType& type = definition.column.type;
    const SortOptions sort{resources.memory_budget, resources.spill_files, resources.spill_folder};
    TARN_TRY(const Options options, with_table_defaults(definition));
    if (!definition.extra_columns.empty())
      return CompositePayloadBuilder::create(definition.key(), options, sort, resources.context);
    TARN_TRY(auto builder,
             ScalarIndexBuilder::create(definition.type, type, options, sort, resources.context));
    return std::make_unique<ScalarPayloadBuilder>(std::move(builder), type,
                                                  resources.context.limits);
  }

  /// Opening a payload as a scan does checks its footer, its index block and its metadata.
  Status check_payload(std::string_view type, const IndexPayload& payload, PayloadCheck depth,
                       const Context& context) const override {
    if (is_composite_key(payload.column)) return check_composite_payload(payload, depth, context);
    TARN_TRY(const auto reader, open_scalar(type, payload, context));
    const Field& column = payload.column;
    if (column.type.is_floating()) {
      // A lookup that ends at a zero checks the order of the zeros, which Spark can get wrong.
      TARN_TRY(const Filter zero,
               bind_predicate(Column(column.name) == -0.0F, {&column, 1}, context));
      TARN_CHECK(reader->query(zero, context));
    }
    if (depth != PayloadCheck::full) return {};
    const DataType& keys = key_type_of(column.type);
    TARN_TRY(const ScalarType known, scalar_type_for(type, column.type));
    if (known.layout == ScalarLayout::btree) {
      TARN_CHECK(BTreeReader<AnySource>::verify(payload.source, keys, context));
    } else if (payload.meta) {  // the bitmaps of Paimon 1.4 have none, nor any checksum
      TARN_CHECK(BitmapGlobalReader<AnySource>::verify(payload.source, keys, context));
    }
    return {};
  }

 private:
  Context context_;
  std::string only_;
};

}  // namespace detail

/// Builds `btree`, `bitmap` and `multivalue` indexes, and the `btree` of a composite key.
/// Validation refuses a compression that `context` has no codec for.
inline std::shared_ptr<const IndexFamily> scalar_family(const Context& context = {}) {
  return std::make_shared<const detail::ScalarFamily>(context);
}

/// `scalar_index_kinds`, each with the family that builds it. For `sorter`, see `fm_family`.
inline IndexKinds buildable_index_kinds(const Context& context = {},
                                        SuffixSorter sorter = nullptr) {
  IndexKinds kinds;
  for (IndexKind kind : scalar_index_kinds().all()) {
    kind.family = std::make_shared<const detail::ScalarFamily>(context, kind.name);
    if (kind.name == detail::fm::type_name) kind.family = fm_family(sorter, context);
    kinds.add(std::move(kind));
  }
  return kinds;
}

}  // namespace tarn::inline v1
