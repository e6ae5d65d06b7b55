#include "scan.hpp"

namespace cli {

tarn::Result<PlannedTable> plan_table(const ScanRequest& /*request*/) {
  return usage_error("scan needs --split");
}

}  // namespace cli
