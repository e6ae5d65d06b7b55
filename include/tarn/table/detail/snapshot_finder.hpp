#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/table/detail/read_choice.hpp>
#include <tarn/table/detail/table_folder.hpp>

namespace tarn::inline v1::detail {

/// Finds the snapshot at a point in one branch's history. One that expires meanwhile counts as
/// having expired before.
class SnapshotFinder {
 public:
  SnapshotFinder(const TableFolder& folder, Fetcher& fetcher)
      : folder_(folder), fetcher_(fetcher) {}

  /// `point` is not the latest.
  Result<Snapshot> find(const TravelPoint& point) {
    using Kind = TravelPoint::Kind;
    if (point.kind == Kind::snapshot) return by_id(point.number);
    if (point.kind == Kind::watermark) return by_watermark(point.number);
    if (point.kind == Kind::time) {
      TARN_TRY(auto last, last_until(point.number));
      if (last) return *std::move(last);
      const std::string time = format_timestamp(Int128{point.number} * 1'000'000, 3);
      return lacks(concat("snapshot at or before ", time, " UTC"));
    }
    TARN_TRY(auto tagged, by_tag(point.name));
    if (tagged) return *std::move(tagged);
    return point.kind == Kind::tag ? lacks("tag " + quote(point.name)) : by_version(point.name);
  }

  /// The last snapshot that was committed at or before `millis`.
  Result<std::optional<Snapshot>> last_until(std::int64_t millis) {
    TARN_TRY(const auto ids, folder_.list_ids("snapshot", fetcher_));
    std::optional<Snapshot> found;
    for (std::size_t low = 0, high = ids.size(); low < high;) {
      const std::size_t middle = low + (high - low - 1) / 2;
      TARN_TRY(auto snapshot, if_found(folder_.snapshot(ids[middle], fetcher_)));
      if (snapshot && snapshot->time_millis > millis) {
        high = middle;
      } else {
        low = middle + 1;
        found = std::move(snapshot);
      }
    }
    return found;
  }

 private:
  Error lacks(const std::string& what) const {
    return not_found("branch ", quote(folder_.branch()), " of ", quote(folder_.location()),
                     " has no ", what);
  }

  Result<Snapshot> by_id(std::int64_t id) {
    TARN_TRY(auto snapshot, if_found(folder_.snapshot(id, fetcher_)));
    if (snapshot) return *std::move(snapshot);
    TARN_TRY(const auto ids, folder_.list_ids("snapshot", fetcher_));
    const std::string range = ids.empty() ? "" : concat(", only ", ids.front(), " to ", ids.back());
    return lacks(concat("snapshot ", id, range));
  }

  /// A tag is a copy of a snapshot's file, and outlives it.
  Result<std::optional<Snapshot>> by_tag(const std::string& name) {
    if (!is_bare_name(name)) return std::nullopt;
    const std::string path = folder_.tag_path(name);
    const Context& context = fetcher_.context();
    TARN_TRY(const auto text, if_found(read_whole(path, text_size_limit(context), fetcher_)));
    if (!text) return std::nullopt;
    TARN_TRY(Snapshot tagged,
             parse_snapshot(as_text(text->bytes), context.limits).within(quote(path)));
    return tagged;
  }

  /// One that names no tag.
  Result<Snapshot> by_version(const std::string& version) {
    constexpr std::string_view prefix = "watermark-";
    if (const auto id = parse_id(version)) return by_id(*id);
    if (version.starts_with(prefix)) {
      const Options number{{"", version.substr(prefix.size())}};
      if (const auto watermark = number.integer("", 0)) return by_watermark(*watermark);
    }
    return lacks(concat("tag ", quote(version), ", and that is no snapshot id or watermark-N"));
  }

  /// The first whose watermark is at least `least`. Watermarks never fall, but a snapshot may lack
  /// one, and then the nearest earlier snapshot speaks for it.
  Result<Snapshot> by_watermark(std::int64_t least) {
    TARN_TRY(const auto ids, folder_.list_ids("snapshot", fetcher_));
    std::optional<Snapshot> found;
    for (std::size_t low = 0, high = ids.size(); low < high;) {
      const std::size_t middle = low + (high - low) / 2;
      std::size_t place = middle + 1;
      std::optional<Snapshot> marked;
      while (!marked && place > low) {
        TARN_TRY(marked, if_found(folder_.snapshot(ids[--place], fetcher_)));
        // Flink writes the least number for "none".
        if (marked && marked->watermark.value_or(INT64_MIN) == INT64_MIN) marked.reset();
      }
      if (marked && *marked->watermark >= least) {
        high = place;
        found = std::move(marked);
      } else {
        low = middle + 1;
      }
    }
    if (found) return *std::move(found);
    return lacks(concat("snapshot with a watermark of ", least, " or more"));
  }

  const TableFolder& folder_;
  Fetcher& fetcher_;
};

}  // namespace tarn::inline v1::detail
