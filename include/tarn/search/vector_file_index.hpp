#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <tarn/file_index/index_type.hpp>
#include <tarn/global_index/vector/ivf_flat_writer.hpp>

namespace tarn::inline v1 {
namespace detail {

class IvfFlatPayloadWriter final : public PayloadWriter {
 public:
  explicit IvfFlatPayloadWriter(IvfFlatWriter writer) : writer_(std::move(writer)) {}

  Status add(std::span<const std::optional<Datum>> /*values*/) override {
    return invalid("a vector index takes no scalars");
  }
  Status add_nested(const ArrowView& values) override {
    return writer_.add(std::exchange(rows_, rows_ + values.size()), values);
  }
  Result<bool> write_to(PayloadSink& sink) override {
    TARN_TRY(const std::uint64_t size, writer_.finish(sink));
    return size != 0;
  }

 private:
  IvfFlatWriter writer_;
  std::uint64_t rows_ = 0;
};

}  // namespace detail

/// The name is tarn's own. Java Paimon fails on a column that carries a file index of this type.
inline constexpr std::string_view ivf_flat_file_index_name = "tarn-ivf-flat";

/// An `ivf-flat` payload for each data file, streamed straight into its container. Its options are
/// those of `VectorOptions::parse`. It answers no predicate: search its entry's extent with an
/// `IvfFlatReader`, whose ids are then positions in the file. A file with no vectors has no
/// payload.
inline FileIndexType ivf_flat_file_index() {
  return {.name = std::string(ivf_flat_file_index_name),
          .open = [](const AnySource& /*payload*/, const DataType& /*type*/,
                     const Context& /*context*/) -> Result<std::unique_ptr<PayloadReader>> {
            return detail::unsupported("a vector index answers no predicate");
          },
          .create = [](const DataType& type, const Options& options,
                       const Context& context) -> Result<std::unique_ptr<PayloadWriter>> {
            TARN_TRY(const VectorOptions parsed, VectorOptions::parse(type, options));
            TARN_TRY(IvfFlatWriter writer, IvfFlatWriter::create(parsed, context));
            return std::make_unique<detail::IvfFlatPayloadWriter>(std::move(writer));
          }};
}

}  // namespace tarn::inline v1
