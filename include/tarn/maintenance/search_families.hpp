#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <tarn/global_index/search_libraries.hpp>
#include <tarn/global_index/vector/ivf_flat_reader.hpp>
#include <tarn/global_index/vector/ivf_flat_writer.hpp>
#include <tarn/table/declarations.hpp>

// Vector and full-text indexes in maintenance. A builder holds its shard's values in memory, so
// `global-index.row-count-per-shard` bounds it, rather than the memory budget.

namespace tarn::inline v1 {
namespace detail {

/// Feeds any of the writers that take Arrow columns and leave out nulls.
template <class Writer>
class SearchPayloadBuilder final : public PayloadBuilder {
 public:
  static Result<std::unique_ptr<PayloadBuilder>> of(Result<Writer> writer, std::string_view meta,
                                                    const Limits& limits) {
    if (!writer) return std::move(writer).error();
    return std::make_unique<SearchPayloadBuilder>(*std::move(writer), as_bytes(meta), limits);
  }

  SearchPayloadBuilder(Writer writer, Bytes meta, const Limits& limits)
      : writer_(std::move(writer)), meta_(meta.begin(), meta.end()), limits_(limits) {}

  Status add(const ArrowSchema& type, const ArrowArray& values) override {
    TARN_TRY(const ArrowView column, ArrowView::of(type, values, limits_));
    return writer_.add(std::exchange(rows_, rows_ + column.size()), column);
  }
  Status add_nulls(std::uint64_t count) override {
    rows_ += count;
    return {};
  }
  Result<std::optional<ByteVector>> finish(AnySink out) override {
    TARN_TRY(const std::uint64_t size, writer_.finish(out));
    return size == 0 ? std::nullopt : std::optional(meta_);
  }

 private:
  Writer writer_;
  ByteVector meta_;
  Limits limits_;
  std::uint64_t rows_ = 0;
};

inline Result<VectorOptions> vector_options_of(const IndexDefinition& definition) {
  return VectorOptions::parse(definition.column.type, definition.options, definition.type + ".");
}

/// A version that tarn does not know is another program's payload, and no error.
inline Result<PayloadFit> fit_of(const Result<bool>& same) {
  if (same.ok()) return *same ? PayloadFit::compatible : PayloadFit::incompatible;
  if (same.error().code() == ErrorCode::unsupported) return PayloadFit::foreign;
  return same.error();
}

}  // namespace detail

/// Builds `ivf-flat` itself, and Paimon's other algorithms through the library, without which their
/// declarations are refused. A change of algorithm, metric or dimension replaces a column's
/// payloads.
class VectorFamily final : public IndexFamily {
 public:
  explicit VectorFamily(std::optional<VindexLibrary> library = {}) : library_(std::move(library)) {}

  bool builds(std::string_view type) const override { return detail::is_vector_type(type); }

  Status validate(const IndexDefinition& definition, const TableSchema& /*schema*/) const override {
    TARN_CHECK(new_builder(definition, {}));
    return {};
  }

  Result<std::unique_ptr<PayloadBuilder>> new_builder(
      const IndexDefinition& definition, const BuildResources& resources) const override {
    const Context& context = resources.context;
    if (definition.type == detail::ivf_flat_layout.type) {
      TARN_TRY(const VectorOptions options, detail::vector_options_of(definition));
      return detail::SearchPayloadBuilder<IvfFlatWriter>::of(
          IvfFlatWriter::create(options, context), detail::vector_meta, context.limits);
    }
    if (!library_) return detail::needs_library(definition.type);
    return detail::SearchPayloadBuilder<VindexWriter>::of(
        VindexWriter::create(*library_, definition.type, definition.column.type, definition.options,
                             context),
        detail::vector_meta, context.limits);
  }

  Result<PayloadFit> fit(const IndexDefinition& definition, const StoredPayload& payload,
                         const Context& context) const override {
    if (!detail::is_plain_vector_meta(payload.meta)) return PayloadFit::foreign;
    TARN_TRY(const VectorOptions options, detail::vector_options_of(definition));
    TARN_TRY(const AnySource source, payload.open());
    const auto header = read_vector_header(source, context);
    if (!header) return detail::fit_of(header.error());
    return detail::fit_of(*header ==
                          VectorHeader{definition.type, options.dimension, options.metric});
  }

  /// Of the other algorithms' payloads, only the header is read.
  Status check_payload(std::string_view type, const IndexPayload& payload, PayloadCheck depth,
                       const Context& context) const override {
    if (!detail::is_plain_vector_meta(payload.meta.value_or(Bytes()))) {
      return detail::unsupported("an unknown variant of ", type);
    }
    if (type != detail::ivf_flat_layout.type || depth != PayloadCheck::full) {
      TARN_CHECK(read_vector_header(payload.source, context));
      return {};
    }
    TARN_TRY(const auto reader, IvfFlatReader<AnySource>::open(payload.source, context));
    return reader.verify();
  }

  std::uint64_t least_memory(const IndexDefinition& definition, std::uint64_t rows) const override {
    const auto options = detail::vector_options_of(definition);
    // A row has its vector, its id and its place in a list. No shard that fits has 2^32 rows.
    return options ? std::min<std::uint64_t>(rows, UINT32_MAX) *
                         (options->dimension * sizeof(float) + 32)
                   : 0;
  }

 private:
  std::optional<VindexLibrary> library_;
};

/// Builds `full-text` through the library, without which its declarations are refused. A change of
/// analyzer replaces a column's payloads.
class FullTextFamily final : public IndexFamily {
 public:
  explicit FullTextFamily(std::optional<FtindexLibrary> library = {})
      : library_(std::move(library)) {}

  bool builds(std::string_view type) const override { return type == detail::full_text_type; }

  Status validate(const IndexDefinition& definition, const TableSchema& schema) const override {
    TARN_CHECK(detail::check_text_column(definition.column.type));
    TARN_TRY(const bool deletes, schema.options.boolean("deletion-vectors.enabled", false));
    if (deletes) return detail::unsupported("Paimon has no full-text index with deletion vectors");
    TARN_CHECK(new_builder(definition, {}));
    return {};
  }

  Result<std::unique_ptr<PayloadBuilder>> new_builder(
      const IndexDefinition& definition, const BuildResources& resources) const override {
    if (!library_) return detail::needs_library(definition.type);
    return detail::SearchPayloadBuilder<FullTextWriter>::of(
        FullTextWriter::create(*library_, definition.options),
        detail::full_text_meta(definition.options), resources.context.limits);
  }

  Result<PayloadFit> fit(const IndexDefinition& definition, const StoredPayload& payload,
                         const Context& context) const override {
    if (!library_) return PayloadFit::foreign;
    return detail::fit_of(
        detail::has_analyzer(*library_, definition.options, payload.meta, payload.open, context));
  }

  Status check_payload(std::string_view /*type*/, const IndexPayload& payload,
                       PayloadCheck /*depth*/, const Context& context) const override {
    TARN_CHECK(read_full_text_envelope(payload.source, context));
    return {};
  }

 private:
  std::optional<FtindexLibrary> library_;
};

/// Both families, to add to a host's others.
inline IndexFamilies search_families(const SearchLibraries& libraries = {}) {
  return {std::make_shared<VectorFamily>(libraries.vindex),
          std::make_shared<FullTextFamily>(libraries.ftindex)};
}

}  // namespace tarn::inline v1
