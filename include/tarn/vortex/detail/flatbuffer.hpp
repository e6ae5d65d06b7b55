#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include <tarn/core/bytes.hpp>
#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/core/result.hpp>

// As much of FlatBuffers as Vortex's types and postscript need. All numbers are little-endian.
//   reference   u32, added to its own position: it points forward, so there are no cycles
//   buffer      a reference to the root table
//   table       i32, subtracted from its own position to find the vtable | fields
//   vtable      its own size: u16 | the table's size: u16 | for each slot, the field's position in
//               the table: u16, or 0 if the field is absent
//   vector      count: u32 | elements. A string is a vector of bytes with a 0 after it

namespace tarn::inline v1::detail {

/// A table in untrusted bytes.
class FlatTable {
 public:
  static Result<FlatTable> root(Bytes buffer) { return referred_to(buffer, 0); }

  bool has(std::size_t slot) const { return field(slot) != 0; }

  /// 0 if absent.
  template <Scalar T>
  Result<T> scalar(std::size_t slot) const {
    return has(slot) ? load<T>(buffer_, at_ + field(slot)) : Result<T>(T{0});
  }

  Result<FlatTable> table(std::size_t slot, std::string_view name) const {
    if (!has(slot)) return missing(name);
    return referred_to(buffer_, at_ + field(slot));
  }

  /// A vector's elements, each of `width` bytes, as a view of the buffer.
  Result<Bytes> vector(std::size_t slot, std::size_t width, std::string_view name) const {
    if (!has(slot)) return missing(name);
    return vector_at(at_ + field(slot), width);
  }

  /// Element `i` of a vector of references that `vector` gave.
  Result<FlatTable> table_in(Bytes references, std::size_t i) const {
    return referred_to(buffer_, position_of(references) + 4 * i);
  }
  Result<Bytes> string_in(Bytes references, std::size_t i) const {
    return vector_at(position_of(references) + 4 * i, 1);
  }

 private:
  FlatTable(Bytes buffer, std::size_t at, Bytes slots) : buffer_(buffer), at_(at), slots_(slots) {}

  static Result<Bytes> slice(Bytes buffer, std::uint64_t at, std::uint64_t size) {
    if (at <= buffer.size() && size <= buffer.size() - at) return buffer.subspan(at, size);
    return corrupt("a FlatBuffer of ", buffer.size(), " bytes is truncated or damaged: ", size,
                   " are wanted at ", static_cast<std::int64_t>(at));
  }

  template <Scalar T>
  static Result<T> load(Bytes buffer, std::uint64_t at) {
    TARN_TRY(const Bytes bytes, slice(buffer, at, sizeof(T)));
    return load_le<T>(bytes.data());
  }

  static Result<FlatTable> referred_to(Bytes buffer, std::uint64_t reference) {
    TARN_TRY(const auto ahead, load<std::uint32_t>(buffer, reference));
    const std::uint64_t at = reference + ahead;
    TARN_TRY(const auto back, load<std::int32_t>(buffer, at));
    const std::uint64_t vtable = at - static_cast<std::uint64_t>(std::int64_t{back});
    TARN_TRY(const auto size, load<std::uint16_t>(buffer, vtable));
    if (size < 4) return corrupt("a FlatBuffer has a vtable of ", size, " bytes");
    TARN_TRY(const Bytes slots, slice(buffer, vtable + 4, size - 4U));
    return FlatTable(buffer, at, slots);
  }

  Result<Bytes> vector_at(std::uint64_t reference, std::size_t width) const {
    TARN_TRY(const auto ahead, load<std::uint32_t>(buffer_, reference));
    TARN_TRY(const auto count, load<std::uint32_t>(buffer_, reference + ahead));
    return slice(buffer_, reference + ahead + 4, std::uint64_t{count} * width);
  }

  std::size_t position_of(Bytes part) const {
    return static_cast<std::size_t>(part.data() - buffer_.data());
  }
  std::size_t field(std::size_t slot) const {
    return 2 * slot + 2 <= slots_.size() ? load_le<std::uint16_t>(&slots_[2 * slot]) : 0;
  }
  static Error missing(std::string_view name) { return corrupt(name, " is missing"); }

  Bytes buffer_;
  std::size_t at_;
  Bytes slots_;
};

/// Builds a buffer from front to back. Each call appends an object and fills in the reference to it
/// that an earlier call left room for; the one to the root is at position 0.
class FlatBuilder {
 public:
  explicit FlatBuilder(std::pmr::memory_resource* memory) : out_(memory) { out_.zeros(4); }

  /// Gives each slot four bytes, which hold a reference or a scalar of any width up to that.
  /// Returns the position of the first.
  std::size_t table(std::size_t reference, std::initializer_list<std::uint32_t> slots) {
    align();
    const std::size_t vtable = out_.size();
    out_.le<std::uint16_t>(static_cast<std::uint16_t>(4 + 2 * slots.size()));
    out_.le<std::uint16_t>(static_cast<std::uint16_t>(4 + 4 * slots.size()));
    for (std::size_t i = 0; i < slots.size(); ++i) {
      out_.le<std::uint16_t>(static_cast<std::uint16_t>(4 + 4 * i));
    }
    begin(reference);
    out_.le<std::int32_t>(static_cast<std::int32_t>(out_.size() - vtable));
    for (const std::uint32_t slot : slots) out_.le<std::uint32_t>(slot);
    return out_.size() - 4 * slots.size();
  }

  /// A string, or a vector of bytes.
  void string(std::size_t reference, Bytes bytes) {
    begin(reference);
    out_.le<std::uint32_t>(static_cast<std::uint32_t>(bytes.size()));
    out_.append(bytes);
    out_.u8(0);
  }

  /// A vector of references. Returns the position of the first.
  std::size_t references(std::size_t reference, std::size_t count) {
    begin(reference);
    out_.le<std::uint32_t>(static_cast<std::uint32_t>(count));
    out_.zeros(4 * count);
    return out_.size() - 4 * count;
  }

  std::size_t size() const { return out_.size(); }
  ByteWriter finish() && {
    align();
    return std::move(out_);
  }

 private:
  void align() { out_.zeros(-out_.size() % 4); }
  void begin(std::size_t reference) {
    align();
    store_le(out_.data() + reference, static_cast<std::uint32_t>(out_.size() - reference));
  }

  ByteWriter out_;
};

}  // namespace tarn::inline v1::detail
