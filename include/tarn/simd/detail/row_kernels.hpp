#pragma once

#include <tarn/core/context.hpp>
#include <tarn/simd/detail/bit_kernels.hpp>
#include <tarn/simd/detail/entry_kernels.hpp>
#include <tarn/simd/detail/varint_kernels.hpp>
#include <tarn/simd/kernels.hpp>

namespace tarn::inline v1::detail {

/// The kernels that turn stored row ids into row sets.
struct RowKernels {
  IdSummary (*summarize)(const std::uint32_t*, std::size_t);
  void (*set_bits)(const std::uint32_t*, std::size_t, std::uint32_t, std::uint64_t*);
  std::uint32_t (*count_bits)(const std::byte*);
  std::uint32_t (*pack_container)(const std::uint16_t*, std::size_t, std::byte*);
  void (*list_bits)(const std::uint64_t*, std::uint16_t*);
  bool (*decode_single_ids)(const EntryBatch&, std::uint32_t*);
  std::size_t (*set_single_ids)(const EntryBatch&, const BitTarget&);
  VarintRun (*decode_run)(const std::byte*, const std::byte*, std::size_t, std::uint32_t*);
  bool (*sum_gaps)(std::uint32_t*, std::size_t, std::uint32_t, std::uint32_t*);
};

template <class Arch>
inline constexpr RowKernels row_kernels_for{
    BitKernels<Arch>::summarize,        BitKernels<Arch>::set_bits,
    BitKernels<Arch>::count_bits,       BitKernels<Arch>::pack_container,
    BitKernels<Arch>::list_bits,        EntryKernels<Arch>::decode_single_ids,
    EntryKernels<Arch>::set_single_ids, VarintKernels<Arch>::decode_run,
    VarintKernels<Arch>::sum_gaps};

/// This and its siblings are templates so that each instruction set gets a symbol of its own.
template <class Arch = xsimd::default_arch>
const RowKernels& row_kernels_of(const Context& context) {
  if (context.kernels && context.kernels->rows) return *context.kernels->rows;
  return row_kernels_for<Arch>;
}

}  // namespace tarn::inline v1::detail
