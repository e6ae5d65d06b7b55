// The part of tarn::dispatch for x86-64. Compile it alone and optimised, with
// -mavx2 -mfma -mbmi -mbmi2 -mpopcnt.

#include <tarn/simd/detail/all_kernels.hpp>

const tarn::Kernels& tarn::detail::avx2_kernels() { return all_kernels<xsimd::fma3<xsimd::avx2>>; }
