#pragma once

// Defines the functions of tarn.h, host.h and table.h. Include it in exactly one C++20 file,
// compiled with exceptions, and define `tarn::c_base_context` there. It needs nlohmann JSON.

#include <tarn/c/detail/host_calls.hpp>
#include <tarn/c/detail/index_calls.hpp>
#include <tarn/c/detail/key_calls.hpp>
#include <tarn/c/detail/predicate_calls.hpp>
#include <tarn/c/detail/scan_calls.hpp>
#include <tarn/c/detail/search_calls.hpp>
#include <tarn/c/detail/selection_calls.hpp>
#include <tarn/c/detail/split_calls.hpp>
#include <tarn/c/detail/table_calls.hpp>
