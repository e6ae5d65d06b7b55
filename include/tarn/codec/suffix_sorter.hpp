#pragma once

#include <cstdint>
#include <span>

#include <tarn/core/bytes.hpp>
#include <tarn/core/result.hpp>

namespace tarn::inline v1 {

/// Fills `starts`, which is as long as `text`, with the positions of the text's suffixes in their
/// order as unsigned bytes. The text has fewer than 2^31 bytes. It must be thread-safe.
///
/// Only writing an `fm` index needs one. `divsufsort.hpp` has one, and a host may wrap another
/// library.
using SuffixSorter = Status (*)(Bytes text, std::span<std::int32_t> starts);

}  // namespace tarn::inline v1
