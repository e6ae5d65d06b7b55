#pragma once

// Decoding and encoding Java's splits. It needs neither CRoaring, xsimd nor a JSON library.

#include <tarn/meta/binary_row.hpp>
#include <tarn/meta/binary_row_writer.hpp>
#include <tarn/split/decode.hpp>
#include <tarn/split/encode.hpp>
