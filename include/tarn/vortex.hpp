#pragma once

// Vortex's types and metadata, and their conversion to Paimon's and Arrow's.

#include <tarn/vortex/arrow.hpp>
#include <tarn/vortex/metadata.hpp>
#include <tarn/vortex/paimon.hpp>
#include <tarn/vortex/reader.hpp>
#include <tarn/vortex/well_known.hpp>
#include <tarn/vortex/writer.hpp>
