#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <tarn/maintenance/payload_health.hpp>
#include <tarn/sst/detail/key_codec.hpp>
#include <tarn/table/detail/repair_advice.hpp>
#include <tarn/table/index_family.hpp>
#include <tarn/table/snapshot_view.hpp>

namespace tarn::inline v1::detail {

inline constexpr std::string_view payload_check_key = "tarn.payload-check";

inline Result<PayloadCheck> payload_check_of(const Options& options) {
  const std::string_view name = trim(options.find(payload_check_key).value_or("quick"));
  if (equal_ignoring_case(name, "none")) return PayloadCheck::none;
  if (equal_ignoring_case(name, "quick")) return PayloadCheck::quick;
  if (equal_ignoring_case(name, "full")) return PayloadCheck::full;
  return options.bad_value(payload_check_key, "none, quick or full");
}

struct Diagnosis {
  PayloadHealth health = PayloadHealth::unchecked;
  std::string reason{};

  bool needs_rebuild() const { return health >= PayloadHealth::disordered; }

  /// What a failure to read a payload says about it. One of the storage says nothing, and stays an
  /// error, so that an outage never passes for a loss.
  static Result<Diagnosis> of(const Error& error) {
    if (error.code() == ErrorCode::unsupported || error.code() == ErrorCode::limit) {
      return Diagnosis{PayloadHealth::unchecked, error.message()};
    }
    if (!is_damage(error)) return error;
    if (error.code() == ErrorCode::not_found) {
      return Diagnosis{PayloadHealth::lost, "its file is missing"};
    }
    if (KeyCodec::is_out_of_order(error)) {
      return Diagnosis{PayloadHealth::disordered, "its keys are out of order"};
    }
    return Diagnosis{PayloadHealth::damaged, error.to_string()};
  }
};

/// Looks at a view's payloads, many at a time, and at each only once.
class PayloadChecker {
 public:
  explicit PayloadChecker(const SnapshotView& view)
      : view_(view), fetcher_(view.table().files(), without_cache(view.table().context())) {}

  /// `entries` are the view's own, of one type on `column`. Without a family, only their sizes are
  /// checked.
  Status check(std::vector<const IndexEntry*> entries, const Field& column,
               const IndexFamily* family, const Options& options) {
    TARN_TRY(const PayloadCheck depth, payload_check_of(options));
    if (depth == PayloadCheck::none) return {};
    std::erase_if(entries, [&](const IndexEntry* entry) { return found_.contains(entry); });
    // A task that waits holds all that it has read, so whole files are read one after another.
    const std::size_t together = depth == PayloadCheck::full ? 1 : entries.size();
    for (std::size_t first = 0; first < entries.size(); first += together) {
      TARN_CHECK(fetcher_.run(together, [&](std::size_t task) -> Status {
        const IndexEntry& entry = *entries[first + task];
        Result<Diagnosis> diagnosis = examine(entry, column, family, options, depth);
        if (fetcher_.is_waiting()) return {};
        if (!diagnosis) diagnosis = Diagnosis::of(diagnosis.error());
        TARN_TRY(found_[&entry], std::move(diagnosis).within(quote(entry.file_name)));
        return {};
      }));
    }
    return {};
  }

  Diagnosis diagnosis_of(const IndexEntry& entry) const {
    const auto known = found_.find(&entry);
    return known == found_.end() ? Diagnosis() : known->second;
  }

 private:
  /// A cached block would hide the loss of its file.
  static Context without_cache(Context context) {
    context.cache = nullptr;
    return context;
  }

  Result<Diagnosis> examine(const IndexEntry& entry, const Field& column, const IndexFamily* family,
                            const Options& options, PayloadCheck depth) {
    std::string path = view_.table().index_path(entry);
    TARN_TRY(const std::uint64_t size, fetcher_.size_of({path}));
    if (entry.file_size != 0 && size != entry.file_size) {
      return Diagnosis{size < entry.file_size ? PayloadHealth::truncated : PayloadHealth::damaged,
                       concat("it has ", size, " bytes, but the table lists ", entry.file_size)};
    }
    if (!family) return Diagnosis{PayloadHealth::unchecked, "only its size was checked"};
    IndexPayload payload{NamedSource(std::move(path), size), column, options};
    if (entry.global->meta) payload.meta = *entry.global->meta;
    TARN_CHECK(family->check_payload(entry.type, payload, depth, fetcher_.context()));
    return Diagnosis{PayloadHealth::sound};
  }

  const SnapshotView& view_;
  Fetcher fetcher_;
  std::unordered_map<const IndexEntry*, Diagnosis> found_;
};

}  // namespace tarn::inline v1::detail
