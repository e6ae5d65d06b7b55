#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/avro/detail/avro_schema.hpp>

namespace tarn::inline v1::detail {

struct StoredAvroSchema {
  std::string text;
  AvroSchema parsed;
};

/// The last few schemas that were parsed. A table's manifests, manifest lists and index manifests
/// have one each, and parsing it costs as much as a few hundred records. Threads may share this.
class RecentAvroSchemas {
 public:
  Result<std::shared_ptr<const StoredAvroSchema>> parse(std::string_view text,
                                                        const Limits& limits) {
    const std::lock_guard lock(mutex_);
    auto* place = &recent_.front();
    while (place != &recent_.back() && !(*place && (*place)->text == text)) ++place;
    if (!*place || (*place)->text != text) {
      TARN_TRY(AvroSchema parsed, AvroSchema::parse(text, limits));
      *place = std::make_shared<const StoredAvroSchema>(
          StoredAvroSchema{std::string(text), std::move(parsed)});
    }
    for (; place != &recent_.front(); --place) place->swap(place[-1]);
    return *place;
  }

 private:
  std::mutex mutex_;
  std::array<std::shared_ptr<const StoredAvroSchema>, 4> recent_;  // the latest first
};

}  // namespace tarn::inline v1::detail
