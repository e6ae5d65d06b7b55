// The C libraries: the C interface with every codec, and with run-time dispatch.

#include <tarn/c/implementation.hpp>
#include <tarn/codec/all.hpp>
#include <tarn/simd/dispatch.hpp>

tarn::Context tarn::c_base_context() {
  return {.codecs = &tarn::all_codecs, .kernels = &tarn::dispatched_kernels()};
}
