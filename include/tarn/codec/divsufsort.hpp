#pragma once

#include <cstdint>
#include <span>

#include <divsufsort.h>

#include <tarn/codec/suffix_sorter.hpp>

namespace tarn::inline v1 {

/// A `SuffixSorter`. Needs libdivsufsort, which takes 257 KiB from `malloc`. Link it before zstd,
/// some builds of which export their own function of the same name.
inline Status divsufsort_sorter(Bytes text, std::span<std::int32_t> starts) {
  if (divsufsort(reinterpret_cast<const std::uint8_t*>(text.data()), starts.data(),
                 static_cast<std::int32_t>(text.size())) == 0) {
    return {};
  }
  return detail::make_error(ErrorCode::limit, {"libdivsufsort is out of memory"});
}

}  // namespace tarn::inline v1
