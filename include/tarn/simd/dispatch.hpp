#pragma once

#include <tarn/simd/kernels.hpp>

namespace tarn::inline v1 {

/// The best kernels for the running processor, for `Context::kernels`. This is tarn's one optional
/// compiled part: link `tarn::dispatch`. A host that already builds for AVX2 does not need it.
const Kernels& dispatched_kernels();

}  // namespace tarn::inline v1
