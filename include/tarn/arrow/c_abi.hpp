#pragma once

// The structs of Arrow's C data and stream interfaces.

#include <cstdint>

#include <tarn/arrow/c_abi.h>
