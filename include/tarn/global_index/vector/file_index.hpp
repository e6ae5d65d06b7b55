#pragma once

// Another path to this header.
#include <tarn/search/vector_file_index.hpp>
