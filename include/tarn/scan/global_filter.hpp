#pragma once

// Kept for programs that take `IndexUse` from here.

#include <tarn/global_index/scalar_index.hpp>
#include <tarn/scan/bounds.hpp>
#include <tarn/scan/plan_summary.hpp>
#include <tarn/table/coverage.hpp>
