#pragma once

#include <xsimd/xsimd.hpp>

#include <tarn/core/context.hpp>
#include <tarn/simd/kernels.hpp>

namespace tarn::inline v1::detail {

struct SliceKernels {};

template <class Arch>
inline constexpr SliceKernels slice_kernels_for{};

inline const SliceKernels& slice_kernels_of(const Context& context) {
  if (context.kernels && context.kernels->slices) return *context.kernels->slices;
  return slice_kernels_for<xsimd::default_arch>;
}

}  // namespace tarn::inline v1::detail
