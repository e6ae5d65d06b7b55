#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

#include <tarn/sst/detail/block.hpp>
#include <tarn/types/detail/big_integer.hpp>

// How global indexes store keys. Numbers are little-endian, so they compare as values, not bytes.
//
//   BOOLEAN, TINYINT   1 byte
//   SMALLINT           2 bytes
//   INT, DATE, TIME    4 bytes
//   BIGINT             8 bytes
//   FLOAT, DOUBLE      4 and 8 bytes, with one NaN
//   DECIMAL            i64 unscaled; above 18 digits, a BigInteger
//   TIMESTAMP          i64 milliseconds; above precision 3, then a varint of nanoseconds
//   CHAR, VARCHAR      UTF-8

namespace tarn::inline v1::detail {

/// Room for any key that is not text.
using KeyBuffer = std::array<std::byte, 24>;

struct NumberOrder {
  static bool less(const Datum& a, const Datum& b) { return a.number < b.number; }

  /// As `BlockIterator::seek`. Each probe of a bisection misses the processor's cache, so this
  /// first guesses from the block's ends and brackets the guess. A bad guess costs five probes.
  static bool search(auto& keys, std::size_t count, const Datum& target) {
    const auto is_below = [&](const Datum& key) { return key.number < target.number; };
    std::size_t end = count;
    if (const std::size_t start = keys.position(); start + 64 < count) {
      const std::optional<Datum> first = keys.key_at(start);
      const std::optional<Datum> last = keys.key_at(count - 1);
      if (!first || !last) return false;
      if (!is_below(*first)) return true;
      const auto gap = [&](const Datum& to) {  // a wider one only spoils the guess
        return static_cast<double>(static_cast<std::uint64_t>(to.number - first->number));
      };
      const double share =
          is_below(*last) ? 1 : std::min(1.0, gap(target) / std::max(1.0, gap(*last)));
      const std::size_t guess =
          start + static_cast<std::size_t>(share * static_cast<double>(count - 1 - start));
      if (!keys.narrow(guess, end, is_below)) return false;
      const bool onward = keys.position() > guess;
      for (const std::size_t step : {1U, 32U}) {
        const std::size_t probe = onward ? guess + step : guess - step;
        if (probe >= keys.position() && probe < end && !keys.narrow(probe, end, is_below))
          return false;
      }
    }
    return keys.bisect(end, is_below);
  }
};

template <class T, std::int64_t Unit = 1>
struct IntegerOrder : NumberOrder {
  static std::optional<Datum> decode(Bytes key) {
    if (key.size() != sizeof(T)) return std::nullopt;
    return Datum(Int128{load_le<T>(key.data())} * Unit);
  }
  static Bytes encode(Int128 number, KeyBuffer& out) {
    store_le(out.data(), static_cast<T>(number / Unit));
    return {out.data(), sizeof(T)};
  }
};

template <class Bits>
struct FloatingOrder : NumberOrder {
  static std::optional<Datum> decode(Bytes key) {
    if (key.size() != sizeof(Bits)) return std::nullopt;
    if constexpr (sizeof(Bits) == 4) return Datum::of_float(load_le<float>(key.data()));
    if constexpr (sizeof(Bits) == 8) return Datum::of_double(load_le<double>(key.data()));
  }
  static Bytes encode(Int128 number, KeyBuffer& out) {
    store_le(out.data(), flip_negative(static_cast<Bits>(number)));
    return {out.data(), sizeof(Bits)};
  }
};

struct WideDecimalOrder : NumberOrder {
  static std::optional<Datum> decode(Bytes key) {
    const std::optional<Int128> number = load_big_integer(key);
    constexpr Int128 bound = power_of_ten(38);
    if (!number || *number <= -bound || *number >= bound) return std::nullopt;
    return Datum(*number);
  }
  static Bytes encode(Int128 number, KeyBuffer& out) {
    return {out.data(), store_big_integer(out.data(), number)};
  }
};

struct NanosOrder : NumberOrder {
  static std::optional<Datum> decode(Bytes key) {
    if (key.size() <= 8) return std::nullopt;
    const std::byte* at = key.data() + 8;
    const std::byte* const end = key.data() + key.size();
    std::uint64_t nanos = 0;
    if (!load_varint(at, end, nanos) || at != end || nanos >= nanos_per_milli) return std::nullopt;
    return Datum::of_timestamp(load_le<std::int64_t>(key.data()), static_cast<std::int64_t>(nanos));
  }
  static Bytes encode(Int128 number, KeyBuffer& out) {
    const Datum key(number);
    store_le(out.data(), key.millis());
    return {out.data(), store_varint(&out[8], static_cast<std::uint64_t>(key.nanos_of_milli()))};
  }
};

struct TextOrder {
  static bool less(const Datum& a, const Datum& b) { return a < b; }
  /// As `BlockIterator::seek`. The first eight bytes settle most comparisons without a call.
  static bool search(auto& keys, std::size_t count, const Datum& target) {
    if (target.number != 0 || target.bytes.size() < 8) return keys.seek(target);
    const auto head_of = [](const Datum& key) {
      return load_be<std::uint64_t>(as_bytes(key.bytes).data());
    };
    const std::uint64_t head = head_of(target);
    return keys.bisect(count, [&](const Datum& key) {
      return key.bytes.size() >= 8 && head_of(key) != head ? head_of(key) < head
                                                           : key.bytes < target.bytes;
    });
  }
  static std::optional<Datum> decode(Bytes key) { return Datum(as_text(key)); }
  static constexpr std::nullptr_t encode = nullptr;
};

}  // namespace tarn::inline v1::detail
