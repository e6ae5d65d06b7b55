#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include <tarn/file_index/detail/payload_parts.hpp>
#include <tarn/file_index/detail/slice_writer.hpp>
#include <tarn/file_index/index_type.hpp>

namespace tarn::inline v1::detail::file_index {

/// Writes the layout in `bsi_reader.hpp`, byte for byte as Java does.
class BsiWriter final : public PayloadWriter {
 public:
  static Result<std::unique_ptr<PayloadWriter>> create(const DataType& type,
                                                       const Options& /*options*/,
                                                       const Context& context) {
    return std::make_unique<BsiWriter>(type, context);
  }

  BsiWriter(const DataType& type, const Context& context)
      : layout_(type),
        halves_{SliceWriter(context), SliceWriter(context)},
        memory_(context.memory) {}

  Status add(std::span<const std::optional<Datum>> values) override {
    TARN_CHECK(check_rows_fit_format(row_count_ + values.size()));
    for (const auto& value : values) {
      const std::uint32_t row = row_count_++;
      if (!value) continue;
      std::int64_t key = 0;
      if (!layout_.to_key(*value, key)) return layout_.refuse(*value);
      if (key == INT64_MIN) return invalid("a bsi index cannot hold -2^63, which has no magnitude");
      halves_[key < 0 ? 1 : 0].add(row, static_cast<std::uint64_t>(key < 0 ? -key : key));
    }
    return {};
  }

  Result<bool> write_to(PayloadSink& sink) override {
    ByteWriter out(memory_);
    out.u8(1);
    write_sizes(out, {row_count_});
    for (SliceWriter& half : halves_) {
      out.u8(half.empty() ? 0 : 1);
      if (half.empty()) continue;
      out.u8(1);
      out.be<std::uint64_t>(0);  // Java never raises `min`
      out.be<std::uint64_t>(half.max());
      half.write_present(out);
      const auto count = static_cast<std::size_t>(std::bit_width(half.max()));
      write_sizes(out, {count});
      for (std::size_t bit = 0; bit < count; ++bit) half.write_slice(out, bit);
    }
    return write_parts(sink, {&out});
  }

 private:
  KeyLayout layout_;
  SliceWriter halves_[2];
  std::pmr::memory_resource* memory_;
  std::uint32_t row_count_ = 0;
};

}  // namespace tarn::inline v1::detail::file_index
