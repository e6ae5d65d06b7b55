#pragma once

// Planning, building and committing a table's global indexes, and their status.

#include <tarn/io/temporary_file_system.hpp>
#include <tarn/maintenance/fm_family.hpp>
#include <tarn/maintenance/job.hpp>
#include <tarn/maintenance/maintain.hpp>
#include <tarn/maintenance/scalar_family.hpp>
#include <tarn/maintenance/serialization.hpp>
#include <tarn/maintenance/status.hpp>
#include <tarn/table.hpp>
#include <tarn/table/commit.hpp>
