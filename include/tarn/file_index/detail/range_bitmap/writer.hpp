#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include <tarn/file_index/detail/key_dictionary.hpp>
#include <tarn/file_index/detail/payload_parts.hpp>
#include <tarn/file_index/detail/slice_writer.hpp>
#include <tarn/file_index/index_type.hpp>

namespace tarn::inline v1::detail::file_index {

/// Writes the layout in `reader.hpp`, byte for byte as Java does.
class RangeBitmapWriter final : public PayloadWriter {
 public:
  static Result<std::unique_ptr<PayloadWriter>> create(const DataType& type, const Options& options,
                                                       const Context& context) {
    const bool few_keys = type.kind() <= TypeKind::smallint;
    TARN_TRY(const auto chunk_size,
             options.memory_size("chunk-size", few_keys ? 0 : 16 << 10, 0, INT32_MAX));
    return std::make_unique<RangeBitmapWriter>(type, chunk_size, context);
  }

  RangeBitmapWriter(const DataType& type, std::uint64_t chunk_size, const Context& context)
      : dictionary_(type, context), chunk_size_(chunk_size), context_(context) {}

  Status add(std::span<const std::optional<Datum>> values) override {
    return dictionary_.add(values);
  }

  Result<bool> write_to(PayloadSink& sink) override {
    const auto [keys, codes] = dictionary_.encode();
    ByteWriter offsets(context_.memory);
    ByteWriter chunk_headers(context_.memory);
    ByteWriter chunks(context_.memory);
    for (std::size_t code = 0; code < keys.size();) {
      write_sizes(offsets, {chunk_headers.size()});
      code += write_chunk(keys, code, chunk_headers, chunks);
    }

    ByteWriter head(context_.memory);
    write_header(head, [&, rows = codes.size(), all = std::span<const Datum>(keys)] {
      write_sizes(head, {rows, all.size()});
      if (!all.empty()) dictionary_.layout().write(head, all.front());
      if (!all.empty()) dictionary_.layout().write(head, all.back());
      write_sizes(head, {17 + offsets.size() + chunk_headers.size() + chunks.size()});
    });
    write_header(head, [&] {
      write_sizes(head, {offsets.size() / 4, offsets.size(), chunk_headers.size()});
    });

    ByteWriter slice_head(context_.memory);
    ByteWriter slices(context_.memory);
    write_slices(codes, keys.size(), slice_head, slices);
    return write_parts(sink, {&head, &offsets, &chunk_headers, &chunks, &slice_head, &slices});
  }

 private:
  /// Writes a size and a version, and then what `write_fields` appends.
  static void write_header(ByteWriter& out, const auto& write_fields) {
    const std::size_t start = out.size();
    out.zeros(4);
    out.u8(1);
    write_fields();
    store_be(out.data() + start, static_cast<std::uint32_t>(out.size() - start - 4));
  }

  /// Returns how many keys it took.
  std::size_t write_chunk(std::span<const Datum> keys, std::size_t code, ByteWriter& headers,
                          ByteWriter& chunks) const {
    const KeyLayout& layout = dictionary_.layout();
    const std::size_t start = chunks.size();
    std::size_t further = 0;
    std::size_t size = 0;
    for (const Datum& key : keys.subspan(code + 1)) {
      if (size + layout.size_of(key) > chunk_size_) break;
      if (layout.width() == 0) write_sizes(chunks, {size});
      size += layout.size_of(key);
      ++further;
    }
    for (const Datum& key : keys.subspan(code + 1, further)) layout.write(chunks, key);
    headers.u8(1);
    layout.write(headers, keys[code]);
    write_sizes(headers, {code, start, further});
    if (layout.width() == 0) {
      write_sizes(headers, {4 * further, size});
    } else {
      write_sizes(headers, {size, layout.width()});
    }
    return 1 + further;
  }

  void write_slices(std::span<const std::uint32_t> codes, std::uint64_t key_count, ByteWriter& head,
                    ByteWriter& body) const {
    SliceWriter slices(context_);
    for (std::uint32_t row = 0; row < codes.size(); ++row) {
      if (codes[row] != KeyDictionary::null_code) slices.add(row, codes[row]);
    }
    // With no keys the greatest code is -1, for which Java writes 64 empty slices.
    const auto count = static_cast<std::size_t>(std::bit_width((key_count - 1) | 1));
    write_header(head, [&] {
      const std::size_t present_size = slices.write_present(body);
      head.u8(static_cast<std::uint8_t>(count));
      write_sizes(head, {present_size, 8 * count});
      for (std::size_t bit = 0; bit < count; ++bit) {
        write_sizes(head, {body.size() - present_size});
        write_sizes(head, {slices.write_slice(body, bit)});
      }
    });
  }

  KeyDictionary dictionary_;
  std::uint64_t chunk_size_;
  Context context_;
};

}  // namespace tarn::inline v1::detail::file_index
