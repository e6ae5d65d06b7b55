// Skipping manifests must change no answer, whatever has happened to a table.

#include "maintenance/keyed_table.hpp"

namespace tarn::test {
namespace {

/// A table, a view that follows it through a cache, and random things that happen to it.
class RandomHistory {
 public:
  explicit RandomHistory(std::uint64_t seed)
      : random_(seed),
        model_(files_,
               declare_a({{"global-index.bitmap.index-columns", "b"},
                          {"sorted-index.records-per-file", "30"},
                          {"global-index.num-sorted-run.compaction-trigger", "3"}}),
               "/t", /*partitioned=*/seed % 3 != 0),
        kept_(ok(SnapshotView::open(files_, "/t"))) {}

  void advance() {
    model_.entries_per_manifest = 1 + random_.below(4);
    model_.writes_bounds = !random_.one_in(25);
    model_.merges_manifests = random_.one_in(10);
    const TableView view = model_.view();
    const auto part =
        view.schema().partition_keys.empty() ? 0 : static_cast<std::int32_t>(random_.below(3));
    const std::uint64_t choice = view.buckets().empty() ? 0 : random_.below(16);
    if (choice < 6) return static_cast<void>(model_.append(1 + random_.below(12), part));
    const TableBucket& bucket = random_.pick(view.buckets());
    if (choice < 9) {
      ok(maintain(model_.table(), model_.host()));
    } else if (choice < 12) {
      model_.update(random_.one_in(2) ? "a" : "b", random_.pick(bucket.groups).rows);
    } else if (choice == 12) {
      model_.compact(random_.pick(bucket.live_ranges));
    } else if (choice == 13) {
      model_.remove(random_.pick(bucket.groups).rows);
    } else if (choice == 14) {
      random_.one_in(3) ? model_.overwrite(1 + random_.below(12), part) : model_.append(3, part);
    } else {
      model_.expire_before(view.snapshot()->id - random_.between(0, 2));
    }
  }

  /// Against the model's plain scan, and against a view that has read every manifest.
  void check(const char* where, bool (*test)(ModelTable::Row&)) {
    SCOPED_TRACE(where);
    const RowSet truth = model_.truth(test);
    Query query{.where = ok(parse_predicate(where, model_.schema().fields))};
    if (random_.one_in(4)) query.options.search_mode = SearchMode::fast;
    const Planned whole = ok(plan_all(model_.view(), query));
    if (!query.options.search_mode) {
      ASSERT_EQ(truth - whole.selected, RowSet());
    }
    ASSERT_EQ(whole.unfiltered - truth, RowSet());

    const Context context{.cache = &cache_,
                          .reads = {.in_flight = static_cast<std::uint32_t>(1 + random_.below(5))}};
    kept_ = ok(kept_.refreshed(context));
    const Planned fresh =
        ok(plan_all(ok(SnapshotView::open(files_, "/t")), query, {.reads = context.reads}));
    for (const Planned& skipping : {fresh, ok(plan_all(kept_, query, context))}) {
      ASSERT_EQ(skipping.unfiltered - truth, RowSet());
      // A run whose files are all gone may still count as an index for the `fast` mode.
      if (query.options.search_mode) {
        ASSERT_EQ((whole.unfiltered - skipping.selected) | (skipping.selected - whole.selected),
                  RowSet());
        continue;
      }
      ASSERT_EQ(skipping.selected, whole.selected);
      ASSERT_EQ(skipping.summary.pruned.selected(), whole.selected.count());
      ASSERT_EQ(skipping.summary.files_in_table, whole.summary.files_in_table);
      if (skipping.summary.manifests_skipped == 0 && skipping.summary.lookups == 0) {
        ASSERT_EQ(skipping.summary.pruned.total, whole.summary.pruned.total);
      }
    }
    skipped += fresh.summary.manifests_skipped;
    for (const IndexUse& use : fresh.summary.indexes) outdated += use.files_outdated;
  }

  std::uint64_t skipped = 0;
  std::uint64_t outdated = 0;

 private:
  Random random_;
  MemoryFiles files_;
  ModelTable model_;
  BlockCache cache_{1 << 20};
  SnapshotView kept_;
};

class Histories : public testing::TestWithParam<std::uint64_t> {};

TEST_P(Histories, SkippedManifestsHideNoRow) {
  const std::pair<const char*, bool (*)(Row&)> queries[] = {
      {"a = 3", [](Row& r) { return r[0] == 3; }},
      {"a = 1 AND b = 2", [](Row& r) { return r[0] == 1 && r[1] == 2; }},
      {"p = 1 AND b = 0", [](Row& r) { return r[2] == 1 && r[1] == 0; }},
      {"(p = 2 AND a IS NULL) OR b = 7", [](Row& r) { return (r[2] == 2 && !r[0]) || r[1] == 7; }},
      {"a = 99", [](Row&) { return false; }},
      {"p >= 0", [](Row&) { return true; }}};
  RandomHistory history(GetParam());
  for (std::size_t step = 0; step < 45; ++step) {
    SCOPED_TRACE(step);
    history.advance();
    for (const std::size_t query : {step % 6, (step * 5 + 1) / 2 % 6}) {
      ASSERT_NO_FATAL_FAILURE(history.check(queries[query].first, queries[query].second));
    }
  }
  EXPECT_GT(history.skipped, 0);
  EXPECT_GT(history.outdated, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Histories, testing::Range<std::uint64_t>(1, 7));

}  // namespace
}  // namespace tarn::test
