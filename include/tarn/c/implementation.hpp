#pragma once

// Defines the functions of tarn.h. Include it in exactly one C++20 file, compiled with exceptions,
// and define `tarn::c_base_context` there. It needs nlohmann JSON.

#include <tarn/c/host_calls.hpp>
#include <tarn/c/index_calls.hpp>
#include <tarn/c/predicate_calls.hpp>
#include <tarn/c/scan_calls.hpp>
#include <tarn/c/search_calls.hpp>
#include <tarn/c/selection_calls.hpp>
