#pragma once

#include <memory>
#include <optional>
#include <string>

#include <tarn/catalog/http_transport.hpp>

namespace cli {

struct HttpSettings {
  int timeout_seconds = 30;              ///< For one whole request.
  std::optional<std::string> ca_file{};  ///< Certificates to trust in place of the system's.
};

/// HTTP through libcurl. Call it before starting threads.
tarn::Result<std::unique_ptr<tarn::HttpTransport>> open_curl(const HttpSettings& settings);

}  // namespace cli
