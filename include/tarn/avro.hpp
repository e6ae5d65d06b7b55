#pragma once

// Avro containers: the rows of a data file, or any file's records as JSON.

#include <tarn/avro/avro_file.hpp>
#include <tarn/avro/avro_reader.hpp>
