#pragma once

#include <tarn/global_index/btree_writer.hpp>
#include <tarn/global_index/sorted_builder.hpp>

namespace tarn::inline v1 {

/// Builds a BTree global index from rows in any order.
using BTreeBuilder = SortedIndexBuilder<detail::BTreeEncoder>;

}  // namespace tarn::inline v1
