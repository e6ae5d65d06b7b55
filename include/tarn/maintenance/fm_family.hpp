#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <tarn/arrow/array_view.hpp>
#include <tarn/global_index/fm_reader.hpp>
#include <tarn/global_index/fm_writer.hpp>
#include <tarn/maintenance/detail/held_payload.hpp>
#include <tarn/table/index_family.hpp>

namespace tarn::inline v1 {
namespace detail {

class FmPayloadBuilder final : public PayloadBuilder {
 public:
  FmPayloadBuilder(DataType type, const FmWriteOptions& options, const BuildResources& resources)
      : type_(std::move(type)),
        limits_(resources.context.limits),
        payload_(resources, options.partition_size) {}

  Status start(SuffixSorter sorter, const FmWriteOptions& options, const Context& context) {
    TARN_TRY(FmWriter writer, FmWriter::create(payload_, sorter, options, context));
    writer_.emplace(std::move(writer));
    return {};
  }

  Status add(const ArrowSchema& type, const ArrowArray& values) override {
    TARN_TRY(const ArrowView view, ArrowView::of(type, values, limits_));
    TARN_CHECK(view.check_type(type_));
    const bool nullable = view.may_have_nulls();
    for (std::size_t row = 0; row < view.size(); ++row) {
      TARN_CHECK(nullable && view.is_null(row) ? writer_->add_null()
                                               : writer_->add(view.value(row).bytes));
    }
    return {};
  }

  Status add_nulls(std::uint64_t count) override {
    for (; count != 0; --count) TARN_CHECK(writer_->add_null());
    return {};
  }

  Result<std::optional<ByteVector>> finish(AnySink out) override {
    TARN_TRY(WrittenIndex written, writer_->finish());
    if (written.row_count == 0) return std::nullopt;
    TARN_CHECK(payload_.copy_to(out));
    return std::move(written.meta);
  }

 private:
  DataType type_;
  Limits limits_;
  HeldPayload payload_;
  std::optional<FmWriter> writer_;
};

class FmFamily final : public IndexFamily {
 public:
  FmFamily(SuffixSorter sorter, const Context& context) : sorter_(sorter), context_(context) {}

  bool builds(std::string_view type) const override { return type == fm::type_name; }

  Status validate(const IndexDefinition& definition, const TableSchema& /*schema*/) const override {
    TARN_CHECK(new_builder(definition, {context_}));
    return {};
  }

  Result<std::unique_ptr<PayloadBuilder>> new_builder(
      const IndexDefinition& definition, const BuildResources& resources) const override {
    TARN_CHECK(fm::check_column(definition.column.type));
    TARN_TRY(const auto options, FmWriteOptions::from(definition.options));
    auto builder = std::make_unique<FmPayloadBuilder>(definition.column.type, options, resources);
    TARN_CHECK(builder->start(sorter_, options, resources.context));
    return std::unique_ptr<PayloadBuilder>(std::move(builder));
  }

  /// Opening a payload checks its footers and its directories, against its metadata too.
  Status check_payload(std::string_view /*type*/, const IndexPayload& payload, PayloadCheck depth,
                       const Context& context) const override {
    TARN_CHECK(FmReader::open(payload.source, payload.column, context, {.meta = payload.meta}));
    if (depth == PayloadCheck::full) TARN_CHECK(FmReader::verify(payload.source, context));
    return {};
  }

  /// The writer's eight bytes for each of a partition's, and one for the output that waits.
  std::uint64_t least_memory(const IndexDefinition& definition,
                             std::uint64_t /*rows*/) const override {
    const auto options = FmWriteOptions::from(definition.options);
    return options ? 9 * options->partition_size : 0;
  }

 private:
  SuffixSorter sorter_;
  Context context_;
};

}  // namespace detail

/// Builds `fm` indexes. Validation refuses a compression that `context` has no codec for, and every
/// declaration if `sorter` is null.
inline std::shared_ptr<const IndexFamily> fm_family(SuffixSorter sorter,
                                                    const Context& context = {}) {
  return std::make_shared<const detail::FmFamily>(sorter, context);
}

}  // namespace tarn::inline v1
