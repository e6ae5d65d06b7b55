#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/arrow/array_view.hpp>
#include <tarn/global_index/composite_builder.hpp>
#include <tarn/global_index/detail/composite/kind.hpp>
#include <tarn/table/index_family.hpp>

// What `scalar_family` does for a BTree whose key is composite.

namespace tarn::inline v1::detail {

class CompositePayloadBuilder final : public PayloadBuilder {
 public:
  static Result<std::unique_ptr<PayloadBuilder>> create(Field key, const Options& settings,
                                                        SortOptions sort, const Context& context) {
    TARN_TRY(const auto options, BTreeWriteOptions::from(settings));
    TARN_TRY(auto builder, CompositeBTreeBuilder::create(key, options, std::move(sort), context));
    return std::make_unique<CompositePayloadBuilder>(std::move(builder), std::move(key),
                                                     context.limits);
  }

  CompositePayloadBuilder(CompositeBTreeBuilder builder, Field key, const Limits& limits)
      : builder_(std::move(builder)), key_(std::move(key)), limits_(limits) {}

  Status add(const ArrowSchema& /*type*/, const ArrowArray& /*values*/) override {
    return invalid("a composite key takes its rows through add_columns");
  }

  Status add_nulls(std::uint64_t count) override {
    return add_columns(std::vector<ColumnBatch>(key_columns(key_).size()), count);
  }

  Status add_columns(std::span<const ColumnBatch> columns, std::uint64_t count) override {
    const auto fields = key_columns(key_);
    if (columns.size() != fields.size())
      return invalid("the key has ", fields.size(), " columns, not ", columns.size());
    std::vector<std::optional<ArrowView>> views(columns.size());
    for (std::size_t c = 0; c < columns.size(); ++c) {
      if (!columns[c].values) continue;
      const std::string subject = "column " + quote(fields[c].name);
      TARN_TRY(views[c],
               ArrowView::of(*columns[c].type, *columns[c].values, limits_).within(subject));
      TARN_CHECK(views[c]->check_type(fields[c].type).within(subject));
      if (views[c]->size() != count) return invalid(subject, " does not have ", count, " values");
    }
    std::vector<std::optional<Datum>> values(columns.size());
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t c = 0; c < views.size(); ++c) {
        if (views[c]) values[c] = views[c]->get(row);
      }
      TARN_CHECK(builder_.add(values, next_id_++));
    }
    return {};
  }

  Result<std::optional<ByteVector>> finish(AnySink out) override {
    TARN_TRY(WrittenIndex written, builder_.finish(out));
    return std::move(written.meta);
  }

 private:
  CompositeBTreeBuilder builder_;
  Field key_;
  Limits limits_;
  std::uint64_t next_id_ = 0;
};

inline Status check_composite_payload(const IndexPayload& payload, PayloadCheck depth,
                                      const Context& context) {
  TARN_CHECK(open_composite(payload, context));
  if (payload.meta) TARN_CHECK(composite_may_match(*payload.meta, payload.column, Filter()));
  if (depth == PayloadCheck::full)
    TARN_CHECK(CompositeBTreeReader::verify(payload.source, payload.column, context));
  return {};
}

}  // namespace tarn::inline v1::detail
