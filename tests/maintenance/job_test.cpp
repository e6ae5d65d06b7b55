// Maintenance whose workers fail, and how many builds a host's memory lets run at a time.

#include <tarn/maintenance.hpp>
#include <tarn/search.hpp>

#include "maintenance/model_table.hpp"

namespace tarn::test {
namespace {

class Job : public testing::Test {
 protected:
  MemoryFiles files;
  ModelTable model{
      files, {{"global-index.btree.index-columns", "a"}, {"sorted-index.records-per-file", "100"}}};
  const IndexFamilies families{scalar_family()};

  MaintenancePlan plan_as(const std::string& job) {
    MaintenancePlan plan = ok(plan_maintenance(ok(TableView::latest(model.table())), families));
    for (ShardTask& task : plan.tasks) task.job = job;
    return ok(decode_message<MaintenancePlan>(encode_message(plan)));
  }
  ShardResult build(const ShardTask& task) { return ok(build_shard(task, files, model, families)); }
  std::size_t payloads() { return ok(files.list("/t/index")).size(); }
};

TEST_F(Job, ASweepFindsLostPayloadsAndSparesAllOthers) {
  model.append(200);
  const MaintenancePlan plan = plan_as(ok(new_job_id()));
  build(plan.tasks[0]);  // its result never arrives
  build(plan_as(ok(new_job_id())).tasks[0]);
  const ShardResult results[] = {build(plan.tasks[0]), build(plan.tasks[1])};
  EXPECT_EQ(ok(sweep_job(model.table(), plan, results)), 1U);
  ASSERT_EQ(ok(publish(model.table(), plan, results)).kind, CommitOutcome::Kind::committed);
  EXPECT_TRUE(model.is_indexed("a"));

  // Retired, they are still those of an earlier snapshot.
  ok(drop_index(model.table(), "a", "btree"));
  EXPECT_EQ(ok(sweep_job(model.table(), plan)), 0U);
  EXPECT_EQ(ok(sweep_job(model.table(), plan_as(""))), 0U);
  EXPECT_EQ(payloads(), 3U);
}

TEST_F(Job, AResultServesALaterPlanOnlyIfItsValuesAreUnchanged) {
  model.append(100);
  model.append(100);
  const std::string job = ok(new_job_id());
  const MaintenancePlan first = plan_as(job);
  const ShardResult kept = build(first.tasks[0]);
  model.update("a", {100, 199});
  const MaintenancePlan second = plan_as(job);
  EXPECT_EQ(shard_key(second.tasks[0]), shard_key(first.tasks[0]));
  EXPECT_NE(shard_key(second.tasks[1]), shard_key(first.tasks[1]));

  const auto adopted = ok(adopt_result(model.table(), second.tasks[0], kept));
  ASSERT_TRUE(adopted.has_value());
  EXPECT_EQ(adopted->entry->global->source_meta, build(second.tasks[0]).entry->global->source_meta);
  for (const ShardTask& other : {second.tasks[1], plan_as(ok(new_job_id())).tasks[0]}) {
    EXPECT_TRUE(fails(adopt_result(model.table(), other, kept), ErrorCode::invalid_argument,
                      "another task"));
  }
  ok(files.remove(model.table().index_path(*kept.entry)));
  EXPECT_FALSE(ok(adopt_result(model.table(), second.tasks[0], kept)).has_value());
}

TEST_F(Job, AnIdThatCouldMatchOtherFilesOrLeaveTheFolderIsRefused) {
  model.append(100);
  for (const char* id : {"0", "../../../../../../"}) {
    const MaintenancePlan plan = plan_as(id);
    EXPECT_TRUE(fails(build_shard(plan.tasks[0], files, model, families),
                      ErrorCode::invalid_argument, "not the id of a job"));
    EXPECT_TRUE(
        fails(sweep_job(model.table(), plan), ErrorCode::invalid_argument, "not the id of a job"));
  }
}

/// Builds BTrees, but claims to need a kibibyte for each row.
class HungryFamily final : public IndexFamily {
 public:
  bool builds(std::string_view type) const override { return inner_->builds(type); }
  Status validate(const IndexDefinition& definition, const TableSchema& schema) const override {
    return inner_->validate(definition, schema);
  }
  Result<std::unique_ptr<PayloadBuilder>> new_builder(
      const IndexDefinition& definition, const BuildResources& resources) const override {
    return inner_->new_builder(definition, resources);
  }
  std::uint64_t least_memory(const IndexDefinition& /*definition*/,
                             std::uint64_t rows) const override {
    return rows << 10;
  }

 private:
  std::shared_ptr<const IndexFamily> inner_ = scalar_family();
};

TEST_F(Job, BuildsThatCannotSpillRunOnlyAsManyAtATimeAsFit) {
  for (const auto& [budget, expected] : {std::pair(50U, 1), {350U, 3}, {9000U, 8}}) {
    model.append(800);
    int threads = 1;
    ok(maintain(model.table(), {.families = {std::make_shared<HungryFamily>()},
                                .columns = &model,
                                .executor = [&](const std::function<void()>&) { ++threads; },
                                .parallelism = 8,
                                .memory_budget = budget << 10}));
    EXPECT_EQ(threads, expected);
  }
  const IndexDefinition vectors{"ivf-flat", {"v", types::vector(types::float32(), 768)}};
  EXPECT_GT(VectorFamily().least_memory(vectors, 1000), 1000U * 768 * 4);
}

}  // namespace
}  // namespace tarn::test
