#pragma once

#include <cstdlib>
#include <memory>

#include <roaring/roaring.h>

#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/rows/detail/portable_view.hpp>

// CRoaring's C API is global, or in this namespace if the host included its C++ header first.
namespace roaring::api {}

namespace tarn::inline v1::detail {

using namespace ::roaring::api;

// A host that defines its own target skips CMake's check. In 2.1.0, adding an offset to a bitset
// container gives wrong ids, and scans shift every answer of an index.
static_assert(ROARING_VERSION_MAJOR * 10'000 + ROARING_VERSION_MINOR * 100 +
                      ROARING_VERSION_REVISION >=
                  2'01'02,
              "tarn needs CRoaring 2.1.2 or later");

struct BitmapDeleter {
  void operator()(roaring_bitmap_t* bitmap) const { roaring_bitmap_free(bitmap); }
};

/// A 32-bit CRoaring bitmap.
using Bitmap = std::unique_ptr<roaring_bitmap_t, BitmapDeleter>;

/// Takes what CRoaring returned. It reports only some failed allocations and crashes on the others,
/// so no caller could recover from one; carrying on with a null would drop rows silently.
inline Bitmap own(roaring_bitmap_t* bitmap) {
  if (!bitmap) std::abort();
  return Bitmap(bitmap);
}

inline Bitmap new_bitmap() { return own(roaring_bitmap_create_with_capacity(0)); }

/// `bytes` must be one valid portable bitmap.
inline Bitmap load_bitmap(Bytes bytes) {
  const auto* data = reinterpret_cast<const char*>(bytes.data());
  return own(roaring_bitmap_portable_deserialize_safe(data, bytes.size()));
}

/// CRoaring's containers are private, so they are read from a serialized copy, made in `storage`.
inline PortableView view_bitmap(const Bitmap& bitmap, ByteWriter& storage) {
  storage.resize(roaring_bitmap_portable_size_in_bytes(bitmap.get()));
  roaring_bitmap_portable_serialize(bitmap.get(), reinterpret_cast<char*>(storage.data()));
  ByteReader in(storage.bytes(), "a bitmap");
  return *PortableView::read(in);
}

}  // namespace tarn::inline v1::detail
