#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <tarn/table/detail/local_time.hpp>
#include <tarn/table/read_options.hpp>

// Which branches and which snapshot a table's options ask for. Nothing here reads a file.

namespace tarn::inline v1::detail {

/// A moment in a branch's history.
struct TravelPoint {
  enum class Kind : std::uint8_t { latest, snapshot, tag, time, watermark, version };

  Kind kind = Kind::latest;
  std::int64_t number = 0;  ///< An id, milliseconds since 1970, or a watermark.
  std::string name{};       ///< Of a tag or a version.

  bool is_latest() const { return kind == Kind::latest; }
  friend bool operator==(const TravelPoint&, const TravelPoint&) = default;
};

/// A branch that supplies some of a table's partitions.
struct OtherBranch {
  std::string name{};
  bool is_primary = false;  ///< Whether its partitions replace the table's, or only fill gaps.

  std::string_view key() const {
    return is_primary ? "scan.primary-branch" : "scan.fallback-branch";
  }
  friend bool operator==(const OtherBranch&, const OtherBranch&) = default;
};

struct ReadChoice {
  std::string branch{};
  TravelPoint point{};
  std::optional<OtherBranch> other{};
};

inline const ReadOption& read_option(std::string_view key) {
  const auto all = read_options();
  const auto found =
      std::find_if(all.begin(), all.end(), [&](const ReadOption& one) { return one.key == key; });
  TARN_ASSERT(found != all.end());
  return *found;
}

/// `opened` is the branch whose schema has `stored`. Only main's schema can lead to another.
inline std::string chosen_branch(const Options& stored, const Options& overrides,
                                 const std::string& opened) {
  std::optional<std::string_view> name = overrides.find("branch");
  if (!name && opened != "main") return opened;
  if (!name) name = stored.find("branch");
  return name && !trim(*name).empty() ? std::string(*name) : "main";
}

/// A point, and the option that names it.
struct NamedPoint {
  TravelPoint point{};
  Setting setting{};
};

inline Result<TravelPoint> parse_point(const Options& options, TravelPoint::Kind kind,
                                       Setting setting) {
  if (kind == TravelPoint::Kind::tag || kind == TravelPoint::Kind::version) {
    return TravelPoint{kind, 0, std::string(setting.value)};
  }
  if (setting.key == "scan.timestamp") {
    if (const auto millis = parse_moment(trim(setting.value))) return TravelPoint{kind, *millis};
    return options.bad_value(setting.key, "a time such as 2025-03-01 12:30:00");
  }
  const std::int64_t least = kind == TravelPoint::Kind::snapshot ? 1 : INT64_MIN;
  TARN_TRY(const std::int64_t number, options.integer(setting.key, 0, least));
  return TravelPoint{kind, number};
}

/// The point that `options` name, under keys that `hidden_by` lacks.
inline Result<NamedPoint> find_point(const Options& options, const Options& hidden_by = {}) {
  using Kind = TravelPoint::Kind;
  constexpr std::pair<std::string_view, Kind> keys[] = {
      {"scan.snapshot-id", Kind::snapshot}, {"scan.tag-name", Kind::tag},
      {"scan.timestamp", Kind::time},       {"scan.timestamp-millis", Kind::time},
      {"scan.watermark", Kind::watermark},  {"scan.version", Kind::version}};
  NamedPoint found;
  for (const auto& [key, kind] : keys) {
    const ReadOption& option = read_option(key);
    const auto setting = unless_blank(find_setting(options, option));
    if (!setting || find_setting(hidden_by, option)) continue;
    if (!found.point.is_latest()) {
      return invalid("options ", quote(found.setting.key), " and ", quote(setting->key),
                     " each choose a snapshot, so only one may be set");
    }
    TARN_TRY(found.point, parse_point(options, kind, *setting));
    found.setting = *setting;
  }
  return found;
}

/// `scan.mode` adds nothing to the modes that tarn supports, but it must agree with the point.
inline Status check_scan_mode(Setting mode, const NamedPoint& named) {
  using Kind = TravelPoint::Kind;
  const auto is = [&](std::string_view name) {
    return equal_ignoring_case(trim(mode.value), name);
  };
  const Kind kind = named.point.kind;
  bool agrees = true;
  if (is("latest") || is("latest-full") || is("full")) {
    agrees = kind == Kind::latest;
  } else if (is("from-timestamp")) {
    agrees = kind == Kind::time;
  } else if (is("from-snapshot") || is("from-snapshot-full")) {
    agrees = kind != Kind::latest && kind != Kind::time;
  } else if (!is("default")) {
    return refusal_of(mode, "which tarn does not support");
  }
  if (agrees) return {};
  return invalid("option ", quote(mode.key), " is ", quote(mode.value), ", but ",
                 kind == Kind::latest ? "no option says where to start"
                                      : quote(named.setting.key) + " is set");
}

/// A point among the overrides replaces the stored one, and the stored mode with it.
inline Result<TravelPoint> chosen_point(const Options& stored, const Options& overrides) {
  const ReadOption& mode_option = read_option("scan.mode");
  TARN_TRY(NamedPoint named, find_point(overrides));
  std::optional<Setting> mode = unless_blank(find_setting(overrides, mode_option));
  if (named.point.is_latest()) {
    TARN_TRY(named, find_point(stored, overrides));
    mode = effective_setting(stored, overrides, mode_option);
  }
  if (mode) TARN_CHECK(check_scan_mode(*mode, named));
  return std::move(named.point);
}

inline Result<std::optional<OtherBranch>> chosen_other_branch(const Options& stored,
                                                              const Options& overrides,
                                                              const std::string& branch) {
  const auto fallback = effective_setting(stored, overrides, read_option("scan.fallback-branch"));
  const auto primary = effective_setting(stored, overrides, read_option("scan.primary-branch"));
  if (fallback && primary) {
    return invalid("only one of ", quote(fallback->key), " and ", quote(primary->key),
                   " may be set");
  }
  const auto other = primary ? primary : fallback;
  if (!other || other->value == branch) return std::nullopt;
  return OtherBranch{std::string(other->value), primary.has_value()};
}

inline Result<ReadChoice> read_choice(const Options& stored, const Options& overrides,
                                      const std::string& opened) {
  ReadChoice choice{chosen_branch(stored, overrides, opened)};
  TARN_TRY(choice.point, chosen_point(stored, overrides));
  TARN_TRY(choice.other, chosen_other_branch(stored, overrides, choice.branch));
  return choice;
}

/// `base` under `top`, where a point in `top` replaces one in `base` as it does a stored one.
inline Options stacked_overrides(const Options& base, const Options& top) {
  const auto named = find_point(top);
  const bool travels = named && !named->point.is_latest();
  Options::Map entries = top.entries();
  for (const auto& [key, value] : base.entries()) {
    const auto other = find_point({{key, value}});
    if (!travels || (other && other->point.is_latest())) entries.try_emplace(key, value);
  }
  return Options(std::move(entries));
}

/// Maintenance works on the latest snapshot of the branch that `opened` names. A stored point is
/// for readers, and does not concern it.
inline Status check_maintenance_choice(const Options& stored, const Options& overrides,
                                       const std::string& opened) {
  if (const std::string branch = chosen_branch(stored, overrides, opened); branch != opened) {
    return refusal_of({"branch", branch}, concat("but the table was opened at ", quote(opened)));
  }
  TARN_TRY(const NamedPoint named, find_point(overrides));
  if (named.point.is_latest()) return {};
  return refusal_of(named.setting, "but only the latest snapshot can be indexed");
}

}  // namespace tarn::inline v1::detail
