#pragma once

// Reading and writing one BTree global index file. It needs no JSON library.

#include <tarn/global_index/btree_builder.hpp>
#include <tarn/global_index/btree_reader.hpp>
#include <tarn/global_index/btree_writer.hpp>
#include <tarn/global_index/composite_builder.hpp>
#include <tarn/global_index/composite_reader.hpp>
#include <tarn/io/block_cache.hpp>
#include <tarn/io/local_file_system.hpp>
#include <tarn/io/temporary_file_system.hpp>
#include <tarn/types/predicate_parser.hpp>
#include <tarn/types/type_parser.hpp>
