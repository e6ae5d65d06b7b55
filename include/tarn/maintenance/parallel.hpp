#pragma once

// `Executor`, which is declared beside `Context`.

#include <tarn/core/context.hpp>
