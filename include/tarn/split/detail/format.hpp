#pragma once

#include <cstddef>
#include <cstdint>

// Big-endian, apart from the binary rows inside. `utf` is Java's modified UTF-8.
//
//   DataSplit      i64 magic, i32 version (both from version 2) | i64 snapshot | partition
//                  | i32 bucket | utf bucket path | optional i32 total buckets (from 6)
//                  | i32 before-files = 0 | absent deletion list | i32 n, n x (i32 size, file row)
//                  | optional (i32 n, n x optional deletion file) | bool streaming | bool raw
//   partition      i32 size | i32 arity | row
//   deletion file  utf path | i64 offset | i64 length | i64 cardinality or -1 (from 4)
//   IndexedSplit   i64 magic | i32 1 | DataSplit | i32 n, n x (i64 first, i64 last)
//                  | optional (i32 m, m x f32 score)
//   IndexQuerySplit  i32 1 | DataSplit | query, for which see index_query.hpp
//   frame          "SPLIT_V1" | i32 1 | i32 type | body
//   optional X     bool, then X if it is true

namespace tarn::inline v1::detail {

inline constexpr std::uint64_t data_split_magic = 0xdec3d2302c19ec66;
inline constexpr auto indexed_split_magic = static_cast<std::uint64_t>(-938472394838495695);
inline constexpr std::uint64_t split_frame_magic = 0x53504c49545f5631;
inline constexpr std::uint32_t java_object_stream_magic = 0xaced0005;

inline constexpr std::int32_t newest_split_version = 9;
inline constexpr std::int32_t indexed_split_version = 1;
inline constexpr std::int32_t index_query_split_version = 1;
inline constexpr std::int32_t split_frame_version = 1;

enum class SplitFrameType : std::int32_t {
  data = 1,
  incremental,
  indexed,
  chain,
  query_auth,
  fallback_data,  ///< A DataSplit, then a bool.
  fallback,       ///< A bool, then a whole frame.
  index_query,
};

/// The number of fields in a file row.
constexpr std::size_t data_file_arity(std::int32_t split_version) {
  constexpr std::size_t arities[newest_split_version] = {15, 16, 17, 17, 18, 18, 19, 20, 21};
  return arities[split_version - 1];
}

}  // namespace tarn::inline v1::detail
