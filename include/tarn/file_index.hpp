#pragma once

// Reading and writing the indexes of one data file. It needs no JSON library.

#include <tarn/file_index/container_reader.hpp>
#include <tarn/file_index/container_writer.hpp>
#include <tarn/file_index/data_file_index_writer.hpp>
#include <tarn/io/local_file_system.hpp>
#include <tarn/rows/row_selection.hpp>
#include <tarn/types/predicate_parser.hpp>
#include <tarn/types/type_parser.hpp>
