// A commit knows its base from another of the same id, and a sure failure from a doubt.

#include <csignal>
#include <filesystem>
#include <thread>

#include <sys/wait.h>

#include <tarn/maintenance.hpp>

#include "maintenance/model_table.hpp"
#include "support/files.hpp"

#ifdef __linux__
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

namespace tarn::test {
namespace {

/// As Paimon's rollback, which frees the later ids.
void roll_back_to(FileSystem& files, ModelTable& model, std::int64_t id) {
  for (const std::int64_t later : ok(model.table().snapshot_ids())) {
    if (later > id) ok(files.remove(detail::concat("/t/snapshot/snapshot-", later)));
  }
}

/// Runs `intruder` when the first payload has been written.
MaintenanceReport maintain_around(MemoryFiles& files, ModelTable& model,
                                  std::function<void()> intruder) {
  HookedFiles hooked(files, [&](const HookedFiles::Call& call) {
    if (call.name == "commit" && call.done && intruder) std::exchange(intruder, nullptr)();
    return Status();
  });
  return ok(maintain(ok(Table::open(hooked, "/t")), model.host()));
}

TEST(CommitBase, ARollbackDuringABuildThatReusesTheIdReplans) {
  MemoryFiles files;
  ModelTable model(files, declare_a());
  model.append(20);
  model.update("a", {0, 19});
  const MaintenanceReport report = maintain_around(files, model, [&] {
    roll_back_to(files, model, 1);
    ASSERT_EQ(model.update("a", {0, 19}), 2);
  });
  EXPECT_EQ(report.rows_read, 2 * 20);
  EXPECT_EQ(ok(files.list("/t/index")).size(), 1);
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST(CommitBase, APayloadThatOutlivesARollbackIsDatedByTheNewHistory) {
  MemoryFiles files;
  ModelTable model(files, declare_a());
  model.append(20);
  for (int i = 0; i < 4; ++i) model.commit({});
  const MaintenanceReport report =
      maintain_around(files, model, [&] { roll_back_to(files, model, 1); });
  EXPECT_EQ(report.rows_read, 20);
  EXPECT_EQ(detail::source_of(report.added.at(0)).snapshot_id, 1);
  model.update("a", {0, 19});
  model.commit({});
  model.commit({});
  ok(maintain(model.table(), model.host()));
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST(CommitBase, ASerializedPlanKnowsItsSnapshotAndItsSchema) {
  for (const bool replaces_schema : {false, true}) {
    MemoryFiles files;
    ModelTable model(files, declare_a());
    model.append(10);
    const IndexFamilies families = model.host().families;
    const IndexDefinition index = ok(define_index(model.schema(), "a", "btree"));
    const auto plan = ok(decode_message<MaintenancePlan>(
        encode_message(ok(plan_indexes(model.view(), {&index, 1}, families)))));
    const ShardResult result = ok(build_shard(plan.tasks.at(0), files, model, families));
    if (replaces_schema) {  // as a fast-forward does
      model.alter([](TableSchema& schema) {
        --schema.id;
        schema.fields[0].type = types::bigint();
      });
    } else {
      Snapshot twin = ok(model.table().snapshot(1));
      twin.uuid = "another";
      model.write_snapshot(twin);
    }
    EXPECT_EQ(ok(publish(model.table(), plan, {&result, 1})).kind, CommitOutcome::Kind::superseded);
  }
}

TEST(CommitBase, APlanOfVersion1StillOpens) {
  const ByteVector task = read_file(golden("../tests/compatibility/0.1/task.bin"));
  detail::ByteWriter message;
  message.append(as_bytes("TRNM\x01P\x07\x02\x01"));  // snapshot 7, schema 2, one task
  message.append(Bytes(task).subspan(6, task.size() - 10));
  message.append(hex("0005"));  // nothing retired, and five rows without ids
  message.le<std::uint32_t>(detail::portable_crc32(0, message.bytes()));
  const MaintenancePlan expected{.snapshot_id = 7,
                                 .schema_id = 2,
                                 .tasks = {ok(decode_message<ShardTask>(task))},
                                 .rows_without_ids = 5};
  EXPECT_EQ(ok(decode_message<MaintenancePlan>(message.bytes())), expected);
}

TEST(CommitBase, OnlyTheLargestSequenceNumberOfItsPropertiesPassesOn) {
  MemoryFiles files;
  ModelTable model(files, declare_a());
  model.append(10);
  const detail::Json kept{{"sequence.generation.max-sequence-number", "41"}};
  detail::Json json = detail::Json::parse(to_json(ok(model.table().snapshot(1))));
  json["properties"] = kept;
  json["properties"]["of this commit"] = "alone";
  ok(detail::write_whole_file(files, "/t/snapshot/snapshot-1", as_bytes(json.dump()),
                              IfExists::replace));
  ok(maintain(model.table(), model.host()));
  EXPECT_EQ(detail::Json::parse(to_json(ok(model.table().snapshot(2)))).at("properties"), kept);
}

TEST(SureFailure, OfCreatingTheSnapshotEndsAtOnceAndLeavesNoFile) {
  for (const std::string_view step : {"create", "write"}) {
    MemoryFiles files;
    ModelTable model(files, declare_a());
    model.append(10);
    const auto before = files.paths();
    int denials = 0;
    HookedFiles denied(files, [&](const HookedFiles::Call& call) -> Status {
      if (call.name != step || call.path != "/t/snapshot/snapshot-2") return {};
      ++denials;
      return Error(ErrorCode::io, "denied");
    });
    EXPECT_EQ(maintain(ok(Table::open(denied, "/t")), model.host()).error().message(), "denied");
    EXPECT_EQ(denials, 1);
    EXPECT_EQ(files.paths(), before);
  }
}

TEST(SureFailure, OfAHostsCommitterLeavesNoFile) {
  struct Denying final : SnapshotCommitter {
    Result<bool> commit(const Table& /*table*/, const Snapshot& /*base*/,
                        const Snapshot& /*next*/) override {
      return Error(ErrorCode::io, "denied", 403);
    }
    bool made_nothing(const Error& error) const override { return error.host_code() == 403; }
  } committer;
  MemoryFiles files;
  ModelTable model(files, declare_a());
  model.append(10);
  const auto before = files.paths();
  MaintenanceHost host = model.host();
  host.committer = &committer;
  EXPECT_EQ(maintain(model.table(), host).error().message(), "denied");
  EXPECT_EQ(files.paths(), before);
}

TEST(LocalFiles, RefuseEverySchemeButFile) {
  LocalFileSystem files;
  for (const std::string path : {"oss://bucket/idx", "hdfs:/idx", "S3A://key:secret@bucket/idx"}) {
    EXPECT_TRUE(fails(files.create(path, IfExists::replace), ErrorCode::unsupported, "scheme"));
    EXPECT_TRUE(fails(files.open(path), ErrorCode::unsupported, "scheme"));
    EXPECT_TRUE(fails(files.list(path), ErrorCode::unsupported, "scheme"));
    EXPECT_EQ(files.remove(path).error().message().find("secret"), std::string::npos);
  }
  const TempFolder folder;
  ok(detail::write_whole_file(files, "FILE://" + folder / "at=12:/x", {}, IfExists::fail));
  EXPECT_EQ(ok(files.list("file:" + folder / "at=12:")), std::vector<std::string>{"x"});
  EXPECT_TRUE(fails(files.open("at=12:/x"), ErrorCode::not_found, "at=12:/x"));
}

#ifdef __linux__

TEST(LocalFiles, WaitForALeaseToBeGivenUp) {
  const TempFolder folder;
  write_file(folder / "x", as_bytes("abc"));
  auto leased = ok(detail::Descriptor::open(folder / "x", O_RDONLY));
  if (::fcntl(leased.number(), F_SETLEASE, F_WRLCK) != 0) GTEST_SKIP() << "no leases here";
  ASSERT_EQ(::fcntl(leased.number(), F_SETSIG, SIGURG), 0);  // which is ignored, unlike SIGIO
  const std::jthread holder([lease = std::move(leased)](const std::stop_token& stop) {
    while (!stop.stop_requested() && ::fcntl(lease.number(), F_GETLEASE) == F_WRLCK)
      std::this_thread::yield();
  });
  EXPECT_EQ(ok(LocalFileSystem().open(folder / "x")).size(), 3);
}

/// From now on, this process gets the error `number` from the system call `call`.
void fail_system_call(std::uint32_t call, std::uint32_t number) {
  sock_filter steps[] = {{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                         {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, call},
                         {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | number},
                         {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}};
  const sock_fprog program{std::size(steps), steps};
  ASSERT_EQ(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

void fail_links(std::uint32_t number) {
#ifdef SYS_link
  fail_system_call(SYS_link, number);
#endif
  fail_system_call(SYS_linkat, number);
}

/// A table on a disk whose system calls fail as those of another kind of file system would.
class OddDisk : public testing::Test {
 protected:
  OddDisk() { model.append(10); }

  /// A filter cannot be lifted, so it goes with a process of its own.
  static void in_child(const std::function<void()>& body) {
    std::fflush(nullptr);
    const pid_t child = ::fork();
    if (child == 0) {
      body();
      std::fflush(nullptr);
      ::_exit(HasFailure() ? 1 : 0);
    }
    int status = -1;
    EXPECT_EQ(::waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
  }

  std::ptrdiff_t file_count() const {
    const std::filesystem::recursive_directory_iterator all(folder.path());
    return std::count_if(begin(all), end(all), [](auto& entry) { return entry.is_regular_file(); });
  }

  TempFolder folder;
  LocalFileSystem files;
  ModelTable model{files, declare_a(), folder.path()};
};

TEST_F(OddDisk, WithoutHardLinksCommitsByARenameThatReplacesNothing) {
  const auto before = file_count();
  in_child([&] {
    fail_links(EPERM);
    EXPECT_EQ(ok(maintain(model.table(), model.host())).snapshot_id, 2);
    const auto late = ok(files.create(folder / "x", IfExists::fail));
    ok(detail::write_whole_file(files, folder / "x", as_bytes("first"), IfExists::fail));
    EXPECT_TRUE(fails(late->commit(), ErrorCode::conflict, "exists"));
  });
  EXPECT_EQ(read_text(folder / "x"), "first");
  EXPECT_EQ(file_count(), before + 6);
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST_F(OddDisk, WithNeitherIsRefusedBeforeBuilding) {
  const auto before = file_count();
  model.before_read = [] { return Error(ErrorCode::io, "it must not build"); };
  in_child([&] {
    fail_links(EOPNOTSUPP);
    fail_system_call(SYS_renameat2, EINVAL);
    EXPECT_TRUE(
        fails(maintain(model.table(), model.host()), ErrorCode::unsupported, "no hard links"));
  });
  EXPECT_EQ(file_count(), before);
}

TEST_F(OddDisk, ADenialBeforeOrDuringTheBuildLeavesNoFile) {
  const auto before = file_count();
  for (const int builds : {0, 1}) {
    in_child([&] {
      int reads = 0;
      if (builds == 0) fail_links(EACCES);
      model.before_read = [&] {
        ++reads;
        fail_links(EACCES);
        return Status();
      };
      const Error error = maintain(model.table(), model.host()).error();
      EXPECT_TRUE(error.message().starts_with("cannot create")) << error.message();
      EXPECT_TRUE(is_error(error, ErrorCode::io, "snapshot-2': Permission denied"));
      EXPECT_EQ(reads, builds);
    });
    EXPECT_EQ(file_count(), before);
  }
}

TEST_F(OddDisk, AnErrorThatLeavesADoubtKeepsOneSetOfFiles) {
  const auto before = file_count();
  in_child([&] {
    model.before_read = [] {
      fail_links(EIO);
      return Status();
    };
    EXPECT_TRUE(fails(maintain(model.table(), model.host()), ErrorCode::io, "outcome is unknown"));
  });
  EXPECT_EQ(file_count(), before + 4);
}

#endif

}  // namespace
}  // namespace tarn::test
