#pragma once

#include <string_view>

namespace tarn::inline v1 {
namespace detail {

struct RowKernels;
struct SliceKernels;
struct MaskKernels;
struct DistanceKernels;

}  // namespace detail

/// The bulk loops, compiled for one instruction set. Each family has its own header, so that a
/// feature compiles only the kernels that it calls. See `dispatch.hpp` for how a host gets one.
struct Kernels {
  std::string_view name;
  const detail::RowKernels* rows = nullptr;
  const detail::SliceKernels* slices = nullptr;
  const detail::MaskKernels* masks = nullptr;
  const detail::DistanceKernels* distances = nullptr;
};

}  // namespace tarn::inline v1
