#pragma once

// Tables under a REST catalog, reached through a transport that the host supplies.

#include <tarn/catalog/http_transport.hpp>
#include <tarn/catalog/rest_catalog.hpp>
#include <tarn/catalog/rest_settings.hpp>
#include <tarn/table.hpp>
