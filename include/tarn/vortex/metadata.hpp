#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <tarn/core/bytes.hpp>

namespace tarn::inline v1 {
namespace detail {

constexpr std::size_t combine_hashes(std::size_t seed, std::size_t next) {
  const std::uint64_t mixed = (std::uint64_t{seed} * 31 + next + 1) * 0x9e3779b97f4a7c15;
  return static_cast<std::size_t>(mixed ^ mixed >> 32);
}

}  // namespace detail

namespace vortex {

/// The most that one extension's metadata may take when serialized, whatever its id.
inline constexpr std::size_t max_metadata_size = 65536;

/// The metadata of `vortex.date`, `vortex.time` and `vortex.duration`. The numbers are stored.
enum class TimeUnit : std::uint8_t { nanoseconds, microseconds, milliseconds, seconds, days };

constexpr std::string_view to_string(TimeUnit unit) {
  constexpr std::string_view names[] = {"ns", "us", "ms", "s", "days"};
  return unit <= TimeUnit::days ? names[static_cast<std::size_t>(unit)] : "unknown";
}

/// The metadata of `vortex.timestamp`.
struct TimestampMetadata {
  TimeUnit unit = TimeUnit::microseconds;
  std::string zone{};  ///< As stored, and never looked up. Empty for none.

  friend bool operator==(const TimestampMetadata&, const TimestampMetadata&) = default;
};

/// Metadata that nothing has interpreted. It is written back unchanged.
struct OpaqueMetadata {
  ByteVector bytes{};

  friend bool operator==(const OpaqueMetadata&, const OpaqueMetadata&) = default;
};

}  // namespace vortex
}  // namespace tarn::inline v1

template <>
struct std::hash<tarn::vortex::TimestampMetadata> {
  std::size_t operator()(const tarn::vortex::TimestampMetadata& value) const {
    return tarn::detail::combine_hashes(std::hash<std::string>()(value.zone),
                                        static_cast<std::size_t>(value.unit));
  }
};

template <>
struct std::hash<tarn::vortex::OpaqueMetadata> {
  std::size_t operator()(const tarn::vortex::OpaqueMetadata& value) const {
    return std::hash<std::string_view>()(tarn::as_text(value.bytes));
  }
};

namespace tarn::inline v1::vortex {

/// What an extension may hold: a type with `==` and a `std::hash`. It must own its contents, so
/// pointers and `string_view` are refused, and a record should not hide one.
template <class T>
concept MetadataValue =
    requires(const T& value) {
      { std::hash<T>()(value) } -> std::convertible_to<std::size_t>;
    } && std::equality_comparable<T> && std::move_constructible<T> && !std::is_pointer_v<T> &&
    !std::same_as<T, std::string_view>;

/// An immutable value of any `MetadataValue` type. Two are equal when their types and values are.
///
/// It needs no RTTI: a type is known by the address of a variable. To share a type of your own
/// between libraries that hide their symbols, give that type and this class default visibility.
class Metadata {
 public:
  /// No bytes.
  Metadata() : Metadata(OpaqueMetadata{}) {}

  template <class T>
    requires(!std::same_as<T, Metadata> && MetadataValue<T>)
  Metadata(T value)
      : type_(&type_of<T>),
        hash_(std::hash<T>()(value)),
        value_(std::make_shared<const T>(std::move(value))) {}

  /// Null unless the value is a `T`.
  template <MetadataValue T>
  const T* get_if() const {
    return type_ == &type_of<T> ? static_cast<const T*>(value_.get()) : nullptr;
  }

  std::size_t hash() const { return hash_; }

  bool operator==(const Metadata& other) const {
    return type_ == other.type_ && type_->equal(value_.get(), other.value_.get());
  }

 private:
  struct Type {
    bool (*equal)(const void*, const void*);
  };

  template <class T>
  static bool equal(const void* a, const void* b) {
    return *static_cast<const T*>(a) == *static_cast<const T*>(b);
  }

  // Never written, but not const either: a linker may fold equal constants into one address.
  template <class T>
  static inline constinit Type type_of{&equal<T>};

  const Type* type_;
  std::size_t hash_;
  std::shared_ptr<const void> value_;
};

}  // namespace tarn::inline v1::vortex
