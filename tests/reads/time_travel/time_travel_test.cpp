#include <cstdlib>
#include <ctime>
#include <optional>
#include <string>

#include <tarn/scan.hpp>

#include "reads/time_travel/history.hpp"

namespace tarn::test {
namespace {

/// Snapshot n is committed n seconds into 1970, and adds a file of n rows.
class TimeTravel : public History {
 protected:
  TimeTravel() {
    for (std::int64_t id = 1; id <= 6; ++id) {
      main.time_millis = 1000 * id;
      append(main, static_cast<std::uint64_t>(id));
    }
  }

  Result<std::int64_t> snapshot_for(const Options& overrides) {
    TARN_TRY(const SnapshotView view, open(overrides));
    return view.snapshot()->id;
  }
  std::int64_t id_for(const std::string& key, const std::string& value) {
    return ok(snapshot_for({{key, value}}));
  }

  void set_watermark(std::int64_t id, std::optional<std::int64_t> watermark) {
    Snapshot snapshot = ok(main.table().snapshot(id));
    snapshot.watermark = watermark;
    main.write_snapshot(snapshot);
  }
};

tarn::Result<tarn::TablePlan> plan_snapshot_2(tarn::FileSystem& files, const std::string& folder,
                                              const tarn::Context& context) {
  const tarn::Options overrides{{"scan.snapshot-id", "2"}};
  TARN_TRY(const auto view, tarn::SnapshotView::open(files, folder, overrides, context));
  return tarn::plan_table(view, {.where = tarn::Column("id") > 0}, context);
}

TEST_F(TimeTravel, ByIdReadsThatSnapshotUnderItsColumnsAndTodaysOptions) {
  main.alter([](TableSchema& schema) {
    schema.fields[0].name = "key";
    schema.options.set("source.split.target-size", "1b");
  });
  const TablePlan plan = ok(plan_snapshot_2(files, "/t", {}));
  EXPECT_EQ(sizes_in(plan), (Sizes{1, 2}));
  EXPECT_EQ(plan.splits.size(), 2);
  EXPECT_EQ(plan.splits[0].split.snapshot_id, 2);
  EXPECT_EQ(ok(open()).schema().fields[0].name, "key");
}

TEST_F(TimeTravel, ATagOutlivesItsSnapshot) {
  main.tag("v1", 2);
  main.expire_before(4);
  EXPECT_EQ(ok(read({{"scan.tag-name", "v1"}})), (Sizes{1, 2}));
  EXPECT_TRUE(fails(open({{"scan.snapshot-id", "2"}}), ErrorCode::not_found, "2, only 4 to 6"));
  EXPECT_TRUE(fails(open({{"scan.tag-name", "v2"}}), ErrorCode::not_found, "no tag 'v2'"));
  ok(detail::write_whole_file(files, "/t/tag/tag-a/b", as_bytes("{}"), IfExists::fail));
  EXPECT_TRUE(fails(open({{"scan.tag-name", "a/b"}}), ErrorCode::not_found, "no tag"));
  ok(detail::write_whole_file(files, "/t/tag/tag-bad", as_bytes("{}"), IfExists::fail));
  EXPECT_TRUE(fails(open({{"scan.version", "bad"}}), ErrorCode::corrupt, "tag-bad"));
}

TEST_F(TimeTravel, ByTimeReadsTheLastSnapshotAtOrBeforeIt) {
  for (std::int64_t id = 1; id <= 6; ++id) {
    EXPECT_EQ(id_for("scan.timestamp-millis", std::to_string(1000 * id)), id);
    EXPECT_EQ(id_for("log.scan.timestamp-millis", std::to_string(1000 * id + 999)), id);
  }
  append(main, 7);  // in the same millisecond as 6
  EXPECT_EQ(id_for("scan.timestamp-millis", "6000"), 7);
  EXPECT_EQ(id_for("scan.timestamp", "1970-01-01T00:00:02.9999Z"), 2);
  EXPECT_EQ(id_for("scan.timestamp", "1970-01-01 05:30:03+05:30"), 3);
  EXPECT_EQ(id_for("scan.timestamp", "1969-12-31 23:00:04 -01"), 4);
  main.expire_before(3);
  EXPECT_TRUE(fails(open({{"scan.timestamp-millis", "2999"}}), ErrorCode::not_found,
                    "at or before 1970-01-01 00:00:02.999 UTC"));
}

class LocalZone {
 public:
  explicit LocalZone(const char* zone) {
    if (const char* old = std::getenv("TZ")) old_ = old;
    ::setenv("TZ", zone, 1);
    ::tzset();
  }
  LocalZone(const LocalZone&) = delete;
  LocalZone& operator=(const LocalZone&) = delete;
  ~LocalZone() {
    old_ ? ::setenv("TZ", old_->c_str(), 1) : ::unsetenv("TZ");
    ::tzset();
  }

 private:
  std::optional<std::string> old_;
};

TEST_F(TimeTravel, TextIsInTheProcesssZoneAsJavaReadsIt) {
  const LocalZone berlin("CET-1CEST,M3.5.0,M10.5.0/3");
  EXPECT_EQ(id_for("scan.timestamp", "1970-01-01 01:00:02"), 2);
  const auto is = [](const char* local, const char* utc) {
    return detail::parse_moment(local) == detail::parse_moment(utc).value();
  };
  EXPECT_TRUE(is("2024-07-01", "2024-06-30 22:00:00Z"));
  EXPECT_TRUE(is("2024-03-31 02:30:00", "2024-03-31 01:30:00Z"));  // skipped
  EXPECT_TRUE(is("2024-03-31 03:00:00", "2024-03-31 01:00:00Z"));
  EXPECT_TRUE(is("2024-10-27 02:30:00", "2024-10-27 00:30:00Z"));  // repeated
  EXPECT_TRUE(is("2024-10-27 03:00:00", "2024-10-27 02:00:00Z"));
}

TEST_F(TimeTravel, ByWatermarkReadsTheFirstSnapshotThatReachesIt) {
  EXPECT_TRUE(fails(open({{"scan.watermark", "0"}}), ErrorCode::not_found, "watermark of 0"));
  set_watermark(1, INT64_MIN);
  set_watermark(2, 10);
  set_watermark(3, 10);
  set_watermark(5, 30);
  EXPECT_EQ(id_for("scan.watermark", std::to_string(INT64_MIN)), 2);
  EXPECT_EQ(id_for("scan.watermark", "10"), 2);
  EXPECT_EQ(id_for("scan.watermark", "11"), 5);
  EXPECT_EQ(id_for("scan.version", "watermark-30"), 5);
  EXPECT_TRUE(fails(open({{"scan.watermark", "31"}}), ErrorCode::not_found, "watermark of 31"));
}

TEST_F(TimeTravel, AVersionIsATagFirst) {
  EXPECT_EQ(id_for("scan.version", "3"), 3);
  main.tag("3", 1);
  main.tag("watermark-5", 2);
  EXPECT_EQ(id_for("scan.version", "3"), 1);
  EXPECT_EQ(id_for("scan.version", "watermark-5"), 2);
  EXPECT_TRUE(fails(open({{"scan.version", "watermark-x"}}), ErrorCode::not_found, "no tag"));
}

TEST_F(TimeTravel, AStoredPointHoldsUntilAnOverrideReplacesOrUnsetsIt) {
  main.tag("v1", 1);
  main.set_options({{"scan.tag-name", "v1"}});
  EXPECT_EQ(ok(files_read(ok(SnapshotView::open(files, "/t")))), Sizes{1});
  EXPECT_EQ(ok(TableView::open(main.table())).live_rows().count(), 1);
  EXPECT_EQ(ok(read({{"scan.snapshot-id", "2"}})), (Sizes{1, 2}));
  EXPECT_EQ(ok(read({{"scan.tag-name", ""}})).size(), 6);
  main.set_options({{"scan.tag-name", ""}, {"scan.mode", "latest"}});
  EXPECT_EQ(ok(read()).size(), 6);
  EXPECT_EQ(ok(read({{"scan.tag-name", "v1"}})), Sizes{1});
}

TEST_F(TimeTravel, OptionsThatMakeNoSenseAreNamed) {
  const auto is_invalid = [&](const Options& overrides, std::string_view words) {
    return fails(open(overrides), ErrorCode::invalid_argument, words);
  };
  EXPECT_TRUE(is_invalid({{"scan.snapshot-id", "1"}, {"scan.version", "1"}}, "only one"));
  EXPECT_TRUE(is_invalid({{"scan.snapshot-id", "0"}}, "scan.snapshot-id"));
  EXPECT_TRUE(is_invalid({{"scan.watermark", "soon"}}, "scan.watermark"));
  for (const char* text : {"yesterday", "2024-02-30", "2024-01-01 10:00+25", "999999999-01-01"}) {
    EXPECT_TRUE(is_invalid({{"scan.timestamp", text}}, "scan.timestamp")) << text;
  }
  EXPECT_TRUE(is_invalid({{"scan.mode", "from-snapshot"}}, "where to start"));
  EXPECT_TRUE(is_invalid({{"scan.mode", "latest"}, {"scan.snapshot-id", "1"}}, "is set"));
  EXPECT_TRUE(is_invalid({{"log.scan", "from-timestamp"}, {"scan.snapshot-id", "1"}}, "log.scan"));
  EXPECT_EQ(ok(snapshot_for({{"scan.mode", "FROM-SNAPSHOT"}, {"scan.snapshot-id", "1"}})), 1);
  for (const char* mode : {"compacted-full", "incremental", "latest-delta", "new"}) {
    EXPECT_TRUE(fails(read({{"scan.mode", mode}}), ErrorCode::unsupported, mode));
  }
}

TEST_F(TimeTravel, AQueryThatAsksForOtherRowsThanItsViewHasIsRefused) {
  const auto refuses = [](const SnapshotView& view, const std::string& key, const char* value) {
    return fails(files_read(view, {{key, value}}), ErrorCode::unsupported, key);
  };
  main.tag("v1", 1);
  const TableView latest = main.view();
  for (const ReadOption& option : read_options()) {
    if (option.handling != ReadOption::Handling::view || option.key == "scan.mode") continue;
    const char* value = option.key == "scan.timestamp" ? "1970-01-02" : "2";
    EXPECT_TRUE(refuses(latest, std::string(option.key), value));
  }
  EXPECT_EQ(ok(files_read(latest, {{"scan.snapshot-id", "6"}, {"branch", "main"}})).size(), 6);

  const SnapshotView tagged = ok(open({{"scan.tag-name", "v1"}}));
  EXPECT_EQ(ok(files_read(tagged, {{"scan.tag-name", "v1"}})), Sizes{1});
  EXPECT_EQ(ok(files_read(tagged, {{"scan.snapshot-id", "1"}})), Sizes{1});
  EXPECT_TRUE(refuses(tagged, "scan.snapshot-id", "2"));
  EXPECT_TRUE(fails(files_read(tagged, {{"scan.tag-name", ""}}), ErrorCode::unsupported, "latest"));

  main.set_options({{"scan.tag-name", "v1"}});
  EXPECT_EQ(main.view().snapshot()->id, 6);
  EXPECT_TRUE(fails(plan_table(main.view(), {}), ErrorCode::unsupported, "scan.tag-name"));
  EXPECT_TRUE(fails(matching_rows(main.view(), {}), ErrorCode::unsupported, "scan.tag-name"));
  EXPECT_EQ(ok(files_read(ok(TableView::at(main.table(), 2)))), (Sizes{1, 2}));
}

TEST_F(TimeTravel, ARefreshChoosesAgain) {
  main.tag("v", 1);
  const TableView tagged = ok(TableView::open(main.table(), {{"scan.tag-name", "v"}}));
  const SnapshotView plain = ok(open());
  const SnapshotView until = ok(open({{"scan.timestamp-millis", "9000"}}));
  append(main, 7);
  EXPECT_EQ(&ok(tagged.refreshed({})).buckets(), &tagged.buckets());
  EXPECT_EQ(ok(plain.refreshed({})).snapshot()->id, 7);
  EXPECT_EQ(ok(until.refreshed({})).snapshot()->id, 7);
  main.tag("v", 2);
  EXPECT_EQ(ok(files_read(ok(tagged.refreshed({})))), (Sizes{1, 2}));

  main.set_options({{"scan.snapshot-id", "3"}});
  const SnapshotView pinned = ok(plain.refreshed({}));
  EXPECT_EQ(ok(files_read(pinned)), (Sizes{1, 2, 3}));
  main.set_options({{"scan.snapshot-id", ""}});
  EXPECT_EQ(ok(files_read(ok(pinned.refreshed({})))).size(), 7);

  main.tag("v", 1);
  main.set_options({{"query-auth.enabled", "true"}});
  EXPECT_TRUE(fails(files_read(ok(tagged.refreshed({}))), ErrorCode::unsupported, "query-auth"));
}

TEST_F(TimeTravel, AnOrdinaryTablePaysNothingForIt) {
  Counters counters;
  const Context context{.counters = &counters, .reads = {.in_flight = 8}};
  const SnapshotView view = ok(open({{"global-index.enabled", "false"}}, context));
  EXPECT_EQ(counters.round_trips.exchange(0), 3);
  ok(view.refreshed(context));
  EXPECT_EQ(counters.round_trips.exchange(0), 1);
  main.tag("v", 1);
  ok(open({{"scan.tag-name", "v"}}, context));
  EXPECT_EQ(counters.round_trips.load(), 4);
}

}  // namespace
}  // namespace tarn::test
