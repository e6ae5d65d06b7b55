#pragma once

// A table's schemas, snapshots and manifests, and what its indexes cover.

#include <tarn/io/local_file_system.hpp>
#include <tarn/table/branch.hpp>
#include <tarn/table/coverage.hpp>
#include <tarn/table/declarations.hpp>
#include <tarn/table/manifest_formats.hpp>
#include <tarn/table/read_options.hpp>
#include <tarn/table/table.hpp>
#include <tarn/table/table_view.hpp>
#include <tarn/table/value_recipe.hpp>
#include <tarn/types/fields_by_name.hpp>
