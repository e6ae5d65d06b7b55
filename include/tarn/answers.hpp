#pragma once

// Counts, extremes, first rows, keys and statistics of a table, from its indexes and metadata.

#include <tarn/scan.hpp>
#include <tarn/scan/aggregates.hpp>
#include <tarn/scan/first_rows.hpp>
#include <tarn/scan/index_key_reader.hpp>
#include <tarn/scan/table_statistics.hpp>
