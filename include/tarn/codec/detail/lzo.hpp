#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <tarn/core/bytes.hpp>
#include <tarn/core/result.hpp>

// An LZO1X stream is a series of instructions. Each copies from earlier output and then takes S
// literal bytes. `state` is the number of literals that the previous one took, capped at 4.
//
//   opcode    then            length   distance
//   0000LLLL  (state 0)       no copy, but 3 + L literals
//   0000DDSS  H (state 1-3)   2        1 + D + 4H
//   0000DDSS  H (state 4)     3        2049 + D + 4H
//   0001HLLL  u16 D:14 S:2    2 + L    16384 + 16384H + D; exactly 16384 ends the stream
//   001LLLLL  u16 D:14 S:2    2 + L    1 + D
//   LLLDDDSS  H               1 + L    1 + D + 8H
//
// An L of 0 stands for its field's largest value, plus 255 for each zero byte that follows, plus
// the byte after those. A first opcode above 17 is that many literals, less 17.

namespace tarn::inline v1::detail {

class LzoDecoder {
 public:
  LzoDecoder(Bytes in, std::span<std::byte> out) : in_(in), out_(out) {}

  Result<std::size_t> run() {
    if (!in_.empty() && in_[0] > std::byte{17}) TARN_CHECK(literals(next() - 17));
    while (true) {
      const std::size_t opcode = next();
      if (opcode < 16 && state_ == 0) {
        TARN_CHECK(literals(3 + length(opcode, 15)));
        continue;
      }
      std::size_t size = 0;
      std::size_t distance = 0;
      std::size_t trailing = opcode & 3;
      if (opcode < 16) {
        size = state_ == 4 ? 3 : 2;
        distance = (state_ == 4 ? 2049 : 1) + (opcode >> 2) + 4 * next();
      } else if (opcode >= 64) {
        size = 1 + (opcode >> 5);
        distance = 1 + (opcode >> 2 & 7) + 8 * next();
      } else {
        const bool far = opcode < 32;
        size = 2 + length(opcode, far ? 7 : 31);
        const std::size_t low = next();
        distance = (far ? 16384 + ((opcode & 8) << 11) : 1) + (low >> 2) + 64 * next();
        trailing = low & 3;
        if (far && distance == 16384) break;
      }
      TARN_CHECK(copy(distance, size));
      TARN_CHECK(literals(trailing));
    }
    if (read_ != in_.size()) return corrupt("LZO data does not end at its end marker");
    return written_;
  }

 private:
  /// Past the end this gives 1, and moves on so that the next bounds check fails.
  std::size_t next() {
    return ++read_ <= in_.size() ? std::to_integer<std::size_t>(in_[read_ - 1]) : 1;
  }

  std::size_t length(std::size_t opcode, std::size_t mask) {
    if ((opcode & mask) != 0) return opcode & mask;
    std::size_t total = mask;
    std::size_t byte = 0;
    while ((byte = next()) == 0) total += 255;
    return total + byte;
  }

  Status literals(std::size_t size) {
    if (read_ > in_.size() || size > in_.size() - read_) return corrupt("LZO data is truncated");
    TARN_CHECK(make_room(size));
    copy_bytes(out_.data() + written_, in_.subspan(read_, size));
    read_ += size;
    written_ += size;
    state_ = size < 4 ? size : 4;
    return {};
  }

  Status copy(std::size_t distance, std::size_t size) {
    if (distance > written_) return corrupt("LZO data refers to bytes before its start");
    TARN_CHECK(make_room(size));
    std::byte* to = out_.data() + written_;
    const std::byte* from = to - distance;
    for (std::size_t i = 0; i < size; ++i) to[i] = from[i];  // an overlap repeats the pattern
    written_ += size;
    return {};
  }

  Status make_room(std::size_t size) const {
    if (size <= out_.size() - written_) return {};
    return make_error(ErrorCode::limit, {"LZO data expands past ", out_.size(), " bytes"});
  }

  Bytes in_;
  std::span<std::byte> out_;
  std::size_t read_ = 0;
  std::size_t written_ = 0;
  std::size_t state_ = 0;
};

inline Result<std::size_t> lzo_decompress(Bytes in, std::span<std::byte> out) {
  return LzoDecoder(in, out).run();
}

}  // namespace tarn::inline v1::detail
