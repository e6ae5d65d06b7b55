#pragma once

#include <tarn/table.hpp>

namespace cli {

/// Reads ORC and Parquet manifests with Arrow.
const tarn::ManifestFormats& arrow_manifest_formats();

}  // namespace cli
