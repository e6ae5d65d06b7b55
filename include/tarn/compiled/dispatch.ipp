// Defines `tarn::dispatched_kernels`. Compile it once, with the flags of the oldest processor.

#include <tarn/simd/detail/all_kernels.hpp>
#include <tarn/simd/dispatch.hpp>

const tarn::Kernels& tarn::dispatched_kernels() {
#if defined(__x86_64__)
  // xsimd's own detection does not cover the bit manipulation instructions.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) {
    return detail::avx2_kernels();
  }
#endif
  return detail::all_kernels<xsimd::default_arch>;
}
