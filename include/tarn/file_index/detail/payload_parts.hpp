#pragma once

#include <cstdint>
#include <initializer_list>

#include <tarn/file_index/detail/key_layout.hpp>
#include <tarn/file_index/payload_sink.hpp>

namespace tarn::inline v1::detail::file_index {

/// Appends an i32 for each count, size or offset. `write_parts` refuses a payload in which one
/// could have overflowed.
inline void write_sizes(ByteWriter& out, std::initializer_list<std::size_t> sizes) {
  for (const std::size_t size : sizes) out.be<std::uint32_t>(static_cast<std::uint32_t>(size));
}

/// Writes a whole payload of a built-in type, or nothing if it is too large for the format.
inline Result<bool> write_parts(PayloadSink& sink, std::initializer_list<const ByteWriter*> parts) {
  std::uint64_t size = 0;
  for (const ByteWriter* part : parts) size += part->size();
  TARN_CHECK(check_payload_size(size));
  for (const ByteWriter* part : parts) TARN_CHECK(sink.write(part->bytes()));
  return true;
}

}  // namespace tarn::inline v1::detail::file_index
