#pragma once

#include <tarn/simd/detail/distance_kernels.hpp>
#include <tarn/simd/detail/mask_kernels.hpp>
#include <tarn/simd/detail/row_kernels.hpp>
#include <tarn/simd/detail/slice_kernels.hpp>
#include <tarn/simd/kernels.hpp>

namespace tarn::inline v1::detail {

template <class Arch>
inline constexpr Kernels all_kernels{.name = Arch::name(),
                                     .rows = &row_kernels_for<Arch>,
                                     .slices = &slice_kernels_for<Arch>,
                                     .masks = &mask_kernels_for<Arch>,
                                     .distances = &distance_kernels_for<Arch>};

/// Defined in `compiled/avx2.ipp`.
const Kernels& avx2_kernels();

}  // namespace tarn::inline v1::detail
