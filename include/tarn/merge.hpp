#pragma once

// Merging the files of a primary-key table, as selections of their rows.

#include <tarn/merge/key_reader.hpp>
#include <tarn/merge/record.hpp>
#include <tarn/merge/record_stream.hpp>
#include <tarn/merge/row_combiner.hpp>
#include <tarn/merge/split_merger.hpp>
#include <tarn/scan.hpp>
