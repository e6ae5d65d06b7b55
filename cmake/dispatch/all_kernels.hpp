#pragma once

#include <tarn/simd/distance_kernels.hpp>
#include <tarn/simd/kernels.hpp>
#include <tarn/simd/mask_kernels.hpp>
#include <tarn/simd/row_kernels.hpp>
#include <tarn/simd/slice_kernels.hpp>

namespace tarn::inline v1::detail {

template <class Arch>
inline constexpr Kernels all_kernels{.name = Arch::name(),
                                     .rows = &row_kernels_for<Arch>,
                                     .slices = &slice_kernels_for<Arch>,
                                     .masks = &mask_kernels_for<Arch>,
                                     .distances = &distance_kernels_for<Arch>};

const Kernels& avx2_kernels();

}  // namespace tarn::inline v1::detail
