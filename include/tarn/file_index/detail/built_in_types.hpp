#pragma once

#include <string_view>
#include <tuple>

#include <tarn/core/result.hpp>
#include <tarn/core/text.hpp>
#include <tarn/types/data_type.hpp>

namespace tarn::inline v1::detail::file_index {

/// What a container's reader knows of an index type before it opens a payload. The defaults are
/// those of a host's type.
struct TypeTraits {
  std::string_view name{};
  /// Which scalar columns it takes, as Java decides it.
  bool (*takes)(const DataType&) = nullptr;
  /// Of a column's indexes, those with the lowest turn are asked first.
  int turn_for_keys = 2;
  int turn_for_ranges = 1;
  bool answers_top_n = true;
  /// Whether its header lists the blocks of a dictionary, and so grows with the payload.
  bool lists_blocks = false;
};

inline constexpr int last_turn = 2;

/// The classes need only be declared, so that a host that reads compiles no writer, and the
/// reverse.
template <class R, class W>
struct BuiltInType : TypeTraits {
  using Reader = R;
  using Writer = W;
};

class BloomFilterReader;
class BloomFilterWriter;
class BitmapReader;
class BitmapWriter;
class RangeBitmapReader;
class RangeBitmapWriter;
class BsiReader;
class BsiWriter;

inline bool bloom_filter_takes(const DataType& type) {
  return type.kind() != TypeKind::boolean && type.kind() != TypeKind::decimal;
}
inline bool bitmap_takes(const DataType& type) {
  return !type.is_binary() && type.kind() != TypeKind::decimal;
}
inline bool range_bitmap_takes(const DataType& type) {
  return !type.is_binary() && !(type.kind() == TypeKind::decimal && type.precision() > 18) &&
         !(type.is_timestamp() && type.precision() > 6);
}
inline bool bsi_takes(const DataType& type) {
  return !type.holds_bytes() && !type.is_floating() && type.kind() != TypeKind::boolean;
}

inline constexpr std::tuple built_in_types{
    BuiltInType<BloomFilterReader, BloomFilterWriter>{{.name = "bloom-filter",
                                                       .takes = bloom_filter_takes,
                                                       .turn_for_keys = 0,
                                                       .turn_for_ranges = 0,
                                                       .answers_top_n = false}},
    BuiltInType<BitmapReader, BitmapWriter>{{.name = "bitmap",
                                             .takes = bitmap_takes,
                                             .turn_for_keys = 1,
                                             .turn_for_ranges = 2,
                                             .answers_top_n = false,
                                             .lists_blocks = true}},
    BuiltInType<RangeBitmapReader, RangeBitmapWriter>{
        {.name = "range-bitmap", .takes = range_bitmap_takes, .lists_blocks = true}},
    BuiltInType<BsiReader, BsiWriter>{{.name = "bsi", .takes = bsi_takes, .answers_top_n = false}}};

/// Calls `visit(entry)` for the built-in type `name`, if there is one.
void visit_built_in(std::string_view name, const auto& visit) {
  std::apply([&](const auto&... all) { ((all.name == name ? visit(all) : void()), ...); },
             built_in_types);
}

inline const TypeTraits* find_built_in(std::string_view name) {
  const TypeTraits* found = nullptr;
  visit_built_in(name, [&](const TypeTraits& traits) { found = &traits; });
  return found;
}

/// `ErrorCode::unsupported`, unless `name` is a built-in type that takes a column of `type`.
inline Status check_column_type(std::string_view name, const DataType& type) {
  const TypeTraits* traits = find_built_in(name);
  if (!traits) return unsupported("no index type is named ", quote(name));
  if (type.is_scalar() && traits->takes(type)) return {};
  return unsupported("a ", name, " index cannot hold ", printable(type.to_string()));
}

}  // namespace tarn::inline v1::detail::file_index
