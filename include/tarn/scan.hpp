#pragma once

// Which rows of a split or of a table a query must read.

#include <tarn/arrow/row_filter.hpp>
#include <tarn/meta/deletion_vector.hpp>
#include <tarn/scan/column_recipe.hpp>
#include <tarn/scan/exact_rows.hpp>
#include <tarn/scan/planner.hpp>
#include <tarn/scan/split_scanner.hpp>
#include <tarn/scan/table_scan.hpp>
#include <tarn/split.hpp>
#include <tarn/table.hpp>
#include <tarn/types/predicate_parser.hpp>
#include <tarn/types/type_parser.hpp>
