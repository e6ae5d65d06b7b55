#pragma once

// The scalar global indexes, one file or many: BTree, bitmap, multivalue and fm. It needs no JSON
// library. Vector and full-text indexes are in `search.hpp`.

#include <tarn/btree.hpp>
#include <tarn/global_index/bitmap_reader.hpp>
#include <tarn/global_index/bitmap_writer.hpp>
#include <tarn/global_index/fm_reader.hpp>
#include <tarn/global_index/fm_writer.hpp>
#include <tarn/global_index/scalar_index.hpp>
#include <tarn/global_index/scalar_index_builder.hpp>
#include <tarn/global_index/scalar_index_reader.hpp>
#include <tarn/global_index/scalar_kinds.hpp>
#include <tarn/rows/row_selection.hpp>
