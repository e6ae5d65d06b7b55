#pragma once

// Vector and full-text indexes: building and searching one payload, or those of a table.

#include <tarn/global_index/search_libraries.hpp>
#include <tarn/global_index/vector/ivf_flat_reader.hpp>
#include <tarn/global_index/vector/ivf_flat_writer.hpp>
#include <tarn/maintenance/search_families.hpp>
#include <tarn/scan/text_search.hpp>
#include <tarn/scan/vector_search.hpp>
#include <tarn/search/vector_file_index.hpp>
