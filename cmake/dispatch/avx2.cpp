#include "all_kernels.hpp"

const tarn::Kernels& tarn::detail::avx2_kernels() { return all_kernels<xsimd::fma3<xsimd::avx2>>; }
