#include <csignal>
#include <filesystem>
#include <stdexcept>

#include <sys/wait.h>

#include <tarn/io/local_file_system.hpp>

#include "maintenance/model_catalog.hpp"
#include "maintenance/model_table.hpp"
#include "support/faults.hpp"
#include "support/files.hpp"

namespace tarn::test {
namespace {

using Call = HookedFiles::Call;

/// Leaves a round to do that both adds and retires. Returns the data commit that starts it.
std::int64_t prepare_round(ModelTable& model) {
  model.append(10);
  ok(maintain(model.table(), model.host()));
  model.append(10);
  return model.update("a", {0, 9});
}

Options two_shards() { return declare_a({{"sorted-index.records-per-file", "10"}}); }

Result<MaintenanceReport> run_hook(FileSystem& files, const std::string& location,
                                   std::int64_t data, const MaintenanceHost& host) {
  TARN_TRY(const Table table, Table::open(files, location));
  return maintain_after_commit(table, data, host);
}

/// What must hold after any interruption: the table opens and loses no row, and a retry leaves
/// exactly one index snapshot.
void check_recovery(const ModelTable& model, FileSystem& files, const std::string& location,
                    std::int64_t data, const MaintenanceHost& host) {
  const Table table = ok(Table::open(files, location));
  const TableView interrupted = ok(TableView::latest(table));
  const RowSet wanted = model.truth([](auto& row) { return row[0] == 3; });
  EXPECT_EQ(wanted - ModelTable::scan(interrupted, "a = 3").selected, RowSet());
  EXPECT_EQ(interrupted.live_rows(), RowSet::first_n(20));
  const bool was_published = interrupted.snapshot()->id > data;
  EXPECT_NE(ok(maintain_after_commit(table, data, host)).snapshot_id.has_value(), was_published);
  const TableView retried = ok(TableView::latest(table));
  EXPECT_EQ(retried.snapshot()->id, data + 1);
  EXPECT_EQ(retried.snapshot()->next_row_id, 20);
  EXPECT_TRUE(model.is_indexed(retried, "a"));
}

/// The files that the latest snapshot added.
std::set<std::string> files_of_latest(const Table& table, const std::vector<IndexEntry>& added) {
  const Snapshot latest = *ok(table.latest_snapshot());
  std::set<std::string> paths{detail::folder_of(table).snapshot_path(latest.id),
                              detail::folder_of(table).manifest_path(latest.base_manifest_list),
                              detail::folder_of(table).manifest_path(latest.delta_manifest_list),
                              detail::folder_of(table).manifest_path(*latest.index_manifest)};
  for (const IndexEntry& entry : added) paths.insert(table.index_path(entry));
  return paths;
}

/// `hook` sees each request as it sees a call to a file system: before and after its effect.
Result<MaintenanceReport> run_hook_by_catalog(FileSystem& store, FileSystem& files,
                                              const HookedFiles::Hook& hook, std::int64_t data,
                                              const MaintenanceHost& host) {
  ModelCatalog catalog(store);
  catalog.network = [&](const HttpRequest& request) -> Result<HttpReply> {
    TARN_CHECK(hook({"request", request.url, false}));
    HttpReply reply = catalog.serve(request);
    TARN_CHECK(hook({"request", request.url, true}));
    return reply;
  };
  RestSettings settings = catalog.settings();
  settings.max_retries = 0;  // or they would hide each single fault
  TARN_TRY(const Table table, catalog.open(files, settings));
  return maintain_after_commit(table, data, host);
}

/// Returns the URLs of the requests that were among the calls.
std::set<std::string> fail_every_call_in_turn(bool by_catalog) {
  std::set<std::string> urls;
  MemoryFiles original;
  ModelTable model(original, two_shards());
  const std::int64_t data = prepare_round(model);
  const MaintenanceHost host = model.host();
  int failures = 0;
  // An outage fails every call from the chosen one on, so that probing and cleaning fail too.
  for (const bool outage : {false, true}) {
    for (int victim = 0;; ++victim) {
      MemoryFiles files = original;
      int calls = 0;
      std::string what;
      const HookedFiles::Hook hook = [&](const Call& call) -> Status {
        if (calls == victim)
          what = detail::concat(call.name, call.done ? " after " : " ", call.path);
        if (calls == victim && call.name == "request") urls.insert(call.path);
        const int number = calls++;
        if (number == victim || (outage && number > victim))
          return Error(ErrorCode::io, "fault", 77);
        return {};
      };
      HookedFiles faulty(files, hook);
      const auto result = by_catalog ? run_hook_by_catalog(files, faulty, hook, data, host)
                                     : run_hook(faulty, "/t", data, host);
      if (calls <= victim) break;
      SCOPED_TRACE(what + (outage ? ", and on" : ""));
      if (result) {
        EXPECT_EQ(result->snapshot_id, data + 1);
      } else {
        ++failures;
        EXPECT_EQ(result.error().host_code(), 77);
        if (!outage) {
          EXPECT_EQ(files.paths(), original.paths());
        }
      }
      check_recovery(model, files, "/t", data, host);
    }
  }
  EXPECT_GT(failures, 200);
  return urls;
}

TEST(CommitFaults, EveryCallFailsInTurnBeforeAndAfterItsEffect) {
  fail_every_call_in_turn(/*by_catalog=*/false);
}
TEST(CommitFaults, EveryCallFailsInTurnUnderARestCatalog) {
  const std::string table(ModelCatalog::table_url);
  EXPECT_EQ(fail_every_call_in_turn(/*by_catalog=*/true),
            (std::set<std::string>{"http://rest/v1/config?warehouse=lake", table,
                                   table + "/snapshot", table + "/commit"}));
}

TEST(CommitFaults, EveryRequestGetsEachBadReplyInTurn) {
  MemoryFiles original;
  ModelTable model(original, two_shards());
  const std::int64_t data = prepare_round(model);
  const MaintenanceHost host = model.host();
  const struct {
    HttpReply reply;
    bool is_served;  // whether the server acts before something else answers for it
    bool is_passing;
  } faults[] = {{{401}, false, false},
                {{403}, false, false},
                {{429}, false, true},
                {{504}, true, true},
                {{200, "<html>"}, true, false}};
  for (const auto& fault : faults) {
    for (std::size_t victim = 1;; ++victim) {
      MemoryFiles files = original;
      ModelCatalog catalog(files);
      catalog.network = [&](const HttpRequest& request) -> Result<HttpReply> {
        if (catalog.requests.size() != victim) return catalog.serve(request);
        if (fault.is_served) catalog.serve(request);
        return fault.reply;
      };
      const auto table = catalog.open(files, catalog.settings());
      const Result<MaintenanceReport> result =
          table ? maintain_after_commit(*table, data, host) : table.error();
      if (catalog.requests.size() < victim) break;
      const HttpRequest& hit = catalog.requests[victim - 1];
      SCOPED_TRACE(detail::concat(fault.reply.status, " for request ", victim, ", ", hit.url));
      ASSERT_EQ(result.ok(), fault.is_passing || (fault.is_served && hit.body));
      auto wanted = original.paths();
      if (result) wanted.merge(files_of_latest(*table, result->added));
      EXPECT_EQ(files.paths(), wanted);
      check_recovery(model, files, "/t", data, host);
    }
  }
}

TEST(CommitFaults, EveryAllocationOfTheHostsMemoryFailsInTurn) {
  MemoryFiles original;
  ModelTable model(original, two_shards());
  const std::int64_t data = prepare_round(model);
  std::size_t victim = 0;
  for (bool failed = true; failed; ++victim) {
    SCOPED_TRACE(victim);
    MemoryFiles files = original;
    MeteredMemory memory;
    memory.fail_at = victim;
    try {
      ok(maintain_after_commit(ok(Table::open(files, "/t", {.memory = &memory})), data,
                               model.host()));
      failed = false;
    } catch (const std::bad_alloc&) {
      EXPECT_EQ(files.paths(), original.paths());
    }
    EXPECT_EQ(memory.in_use, 0U);
    check_recovery(model, files, "/t", data, model.host());
  }
  EXPECT_GT(victim, 10U);
}

std::set<std::string> local_paths(const std::string& folder) {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) paths.insert(entry.path().string());
  }
  return paths;
}

pid_t start_child(const std::function<int()>& body) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(body());
  if (child < 0) throw std::runtime_error("cannot fork");
  return child;
}

int wait_for(pid_t child) {
  int status = 0;
  EXPECT_EQ(::waitpid(child, &status, 0), child);
  return status;
}

TEST(CommitFaults, TheProcessIsKilledAtEachStep) {
  const TempFolder folder;
  LocalFileSystem files;
  ModelTable model(files, two_shards(), folder / "original");
  const std::int64_t data = prepare_round(model);
  int victim = 0;
  for (;; ++victim) {
    const std::string copy = folder / std::to_string(victim);
    std::filesystem::copy(folder / "original", copy, std::filesystem::copy_options::recursive);
    const int status = wait_for(start_child([&] {
      int steps = 0;
      HookedFiles fatal(files, [&](const Call& call) {
        const bool is_step = call.name == "commit" || (call.name == "create" && call.done);
        if (is_step && steps++ == victim) static_cast<void>(std::raise(SIGKILL));
        return Status();
      });
      return run_hook(fatal, copy, data, model.host()) ? 0 : 1;
    }));
    SCOPED_TRACE(victim);
    check_recovery(model, files, copy, data, model.host());
    if (WIFSIGNALED(status)) continue;
    EXPECT_EQ(status, 0);
    break;
  }
  // Two trial files, and then two payloads, three manifests, the snapshot and the hint.
  EXPECT_EQ(victim, 2 + 3 * 7);
}

TEST(CommitFaults, FourRacingProcessesPublishOnceAndLeaveNothingElse) {
  const TempFolder folder;
  LocalFileSystem files;
  ModelTable model(files, two_shards(), folder.path());
  const std::int64_t data = prepare_round(model);
  std::set<std::string> expected = local_paths(folder.path());

  // All four get as far as moving their snapshot into place, and are then let go together.
  int arrived[2];
  int gate[2];
  ASSERT_TRUE(::pipe(arrived) == 0 && ::pipe(gate) == 0);
  std::vector<pid_t> children(4);
  for (pid_t& child : children) {
    child = start_child([&] {
      ::close(gate[1]);
      HookedFiles held(files, [&](const Call& call) -> Status {
        if (call.name != "commit" || call.done || call.path.find("/snapshot-") == std::string::npos)
          return {};
        char byte = 0;
        if (::write(arrived[1], &byte, 1) == 1 && ::close(arrived[1]) == 0 &&
            ::read(gate[0], &byte, 1) == 0)
          return {};
        return Error(ErrorCode::io, "the gate is broken");
      });
      const auto report = run_hook(held, folder.path(), data, model.host());
      return !report ? 100 : report->snapshot_id ? 1 : 0;
    });
  }
  ::close(arrived[1]);
  int waiting = 0;
  for (char byte = 0; ::read(arrived[0], &byte, 1) == 1;) ++waiting;
  for (const int end : {gate[1], gate[0], arrived[0]}) ::close(end);
  int winners = 0;
  for (const pid_t child : children) {
    const int status = wait_for(child);
    winners += WIFEXITED(status) ? WEXITSTATUS(status) : 100;
  }
  EXPECT_EQ(waiting, 4);
  EXPECT_EQ(winners, 1);
  const TableView view = model.view();
  EXPECT_EQ(view.snapshot()->id, data + 1);
  expected.merge(files_of_latest(view.table(), view.indexes()));
  EXPECT_EQ(local_paths(folder.path()), expected);
  EXPECT_TRUE(model.is_indexed("a"));
}

/// Runs `intruder` once, just before maintenance commits its first file with `part` in its path.
MaintenanceReport race(ModelTable& model, MemoryFiles& files, std::int64_t data,
                       const std::string& part, std::function<void()> intruder) {
  std::set<std::string> written;
  HookedFiles raced(files, [&](const Call& call) {
    if (call.name == "create") written.insert(call.path);
    if (call.name == "commit" && call.path.find(part) != std::string::npos && intruder) {
      std::exchange(intruder, nullptr)();
    }
    return Status();
  });
  MaintenanceReport report = ok(run_hook(raced, "/t", data, model.host()));
  std::erase_if(written, [&](const std::string& path) {
    return !files.open(path) || (path.starts_with("/t/snapshot/") &&
                                 !path.ends_with(std::to_string(*report.snapshot_id)));
  });
  EXPECT_EQ(written, files_of_latest(model.table(), report.added));
  return report;
}

TEST(CommitRaces, ALostRaceReplansAndKeepsWhatIsStillRight) {
  MemoryFiles files;
  ModelTable model(files, two_shards());
  model.append(10);
  const MaintenanceReport report = race(model, files, model.append(10), "snapshot-", [&] {
    model.update("a", {10, 19});
    model.append(5);
  });
  EXPECT_EQ(report.snapshot_id, 5);
  EXPECT_EQ(report.rows_read, 20 + 15);
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST(CommitRaces, ASchemaChangeReplans) {
  MemoryFiles files;
  ModelTable model(files, two_shards());
  const MaintenanceReport report = race(model, files, model.append(10), "index-manifest", [&] {
    model.alter([](TableSchema& schema) { schema.fields[0].type = types::bigint(); });
  });
  EXPECT_EQ(report.rows_read, 20);
  EXPECT_EQ(model.view().snapshot()->schema_id, model.schema().id);
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST(CommitRaces, RowsThatAreRenumberedDuringABuildAreNotPublished) {
  MemoryFiles files;
  ModelTable model(files, two_shards());
  const auto report = race(model, files, model.append(10), "/index/", [&] { model.overwrite(10); });
  EXPECT_EQ(ranges_of(report.added), (Ranges{{10, 19}}));
}

TEST(CommitRaces, AnInterruptedRoundResumesAfterACompactionAndOnlyOnce) {
  MemoryFiles files;
  ModelTable model(files, two_shards());
  model.append(10);
  model.append(10);
  const auto before = files.paths();
  int reads = 0;
  model.before_read = [&] { return ++reads == 2 ? Error(ErrorCode::io, "no disk") : Status(); };
  const std::int64_t data = ok(model.table().find_commit("writer", 2))->id;
  EXPECT_TRUE(fails(run_hook(files, "/t", data, model.host()), ErrorCode::io,
                    "indexing column 'a' from row id 10: no disk"));
  EXPECT_EQ(files.paths(), before);
  model.compact({0, 19});
  EXPECT_EQ(ok(run_hook(files, "/t", data, model.host())).snapshot_id, 4);
  EXPECT_TRUE(model.is_indexed("a"));
  model.append(10);  // this has a round of its own
  EXPECT_FALSE(ok(run_hook(files, "/t", data, model.host())).snapshot_id);
}

TEST(CommitRaces, CancellingOrAHostsExceptionLeavesNoFile) {
  MemoryFiles files;
  ModelTable model(files, two_shards());
  model.append(30);
  const auto before = files.paths();
  std::atomic<bool> cancelled = false;
  MaintenanceHost host = model.host();
  host.progress = [&](std::uint64_t done, std::uint64_t) { cancelled = done > 20; };
  EXPECT_TRUE(fails(maintain(model.table({.cancelled = &cancelled}), host), ErrorCode::cancelled,
                    "cancelled"));
  EXPECT_EQ(files.paths(), before);
  host.progress = [](std::uint64_t done, std::uint64_t) {
    if (done > 20) throw std::overflow_error("the host's own");
  };
  EXPECT_THROW(static_cast<void>(maintain(model.table(), host)), std::overflow_error);
  EXPECT_EQ(files.paths(), before);
}

/// A catalog whose answers the test scripts.
struct ScriptedCatalog final : SnapshotCommitter {
  Result<bool> commit(const Table& /*table*/, const Snapshot& base, const Snapshot& next) override {
    EXPECT_EQ(next.id, base.id + 1);
    offers.push_back(next);
    return answer(next);
  }
  std::function<Result<bool>(const Snapshot&)> answer;
  std::vector<Snapshot> offers;
};

TEST(Committer, AStoreWithoutAtomicCreateNeedsOne) {
  MemoryFiles files;
  files.atomic_create = false;
  ModelTable model(files, two_shards());
  model.append(10);
  MaintenanceHost host = model.host();
  const auto before = files.paths();
  EXPECT_TRUE(fails(maintain(model.table(), host), ErrorCode::unsupported, "no atomic create"));
  EXPECT_EQ(files.paths(), before);

  ScriptedCatalog catalog;
  host.committer = &catalog;
  host.overrides = {{"commit.max-retries", "2"}};
  catalog.answer = [](const Snapshot&) { return false; };
  EXPECT_TRUE(fails(maintain(model.table(), host), ErrorCode::conflict, "other commits"));
  EXPECT_EQ(catalog.offers.size(), 3);
  EXPECT_EQ(files.paths(), before);

  catalog.answer = [&](const Snapshot& next) {
    model.write_snapshot(next);
    return true;
  };
  EXPECT_EQ(ok(maintain(model.table(), host)).snapshot_id, 2);
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST(Committer, AnUnknownOutcomeKeepsItsFilesAndMayStillLand) {
  MemoryFiles files;
  ModelTable model(files, two_shards());
  const std::int64_t data = model.append(10);
  ScriptedCatalog catalog;
  MaintenanceHost host = model.host();
  host.committer = &catalog;
  // The first request times out, and takes effect only as the second is made.
  catalog.answer = [&](const Snapshot&) -> Result<bool> {
    if (catalog.offers.size() == 1) return Error(ErrorCode::io, "timed out");
    model.write_snapshot(catalog.offers[0]);
    return false;
  };
  const MaintenanceReport report = ok(run_hook(files, "/t", data, host));
  EXPECT_EQ(report.added, model.view().indexes());
  EXPECT_EQ(ok(files.list("/t/index")).size(), 1);
  EXPECT_TRUE(model.is_indexed("a"));

  host.overrides = {{"commit.max-retries", "0"}};
  catalog.answer = [](const Snapshot&) { return Error(ErrorCode::io, "timed out"); };
  EXPECT_TRUE(
      fails(run_hook(files, "/t", model.append(10), host), ErrorCode::io, "outcome is unknown"));
  model.write_snapshot(catalog.offers.back());
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST(Committer, ReadsTheRetryOptions) {
  using std::chrono::milliseconds;
  const auto read = [](const char* text) {
    return detail::duration_option({{"k", text}}, "k", {});
  };
  EXPECT_EQ(ok(read("25")), milliseconds(25));
  EXPECT_EQ(ok(read("10 S")), milliseconds(10'000));
  EXPECT_EQ(ok(read("2 minutes")), milliseconds(120'000));
  EXPECT_TRUE(fails(read("soon"), ErrorCode::invalid_argument, "'k'"));
  auto budget =
      ok(detail::RetryBudget::of({{"commit.timeout", "1 ms"}, {"commit.min-retry-wait", "3 ms"}}));
  ok(budget.wait({}));
  EXPECT_FALSE(budget.spend());
}

}  // namespace
}  // namespace tarn::test
