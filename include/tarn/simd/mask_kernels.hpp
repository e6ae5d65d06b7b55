#pragma once

#include <xsimd/xsimd.hpp>

#include <tarn/core/context.hpp>
#include <tarn/simd/kernels.hpp>

namespace tarn::inline v1::detail {

struct MaskKernels {};

template <class Arch>
inline constexpr MaskKernels mask_kernels_for{};

inline const MaskKernels& mask_kernels_of(const Context& context) {
  if (context.kernels && context.kernels->masks) return *context.kernels->masks;
  return mask_kernels_for<xsimd::default_arch>;
}

}  // namespace tarn::inline v1::detail
