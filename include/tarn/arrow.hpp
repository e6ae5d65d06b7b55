#pragma once

// Arrow's C data interface: reading arrays in place, converting schemas and filtering batches.

#include <tarn/arrow/array_view.hpp>
#include <tarn/arrow/owner.hpp>
#include <tarn/arrow/row_filter.hpp>
#include <tarn/arrow/schema.hpp>
