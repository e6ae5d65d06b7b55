#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/scan/detail/key_planner.hpp>
#include <tarn/scan/detail/projection.hpp>
#include <tarn/scan/detail/row_ledger.hpp>
#include <tarn/scan/detail/split_packer.hpp>

// A table's plan, from file groups on. Groups come from the manifests, or from a view that has read
// them all. Row ids and statistics test each as it comes, and only one that is left is kept. File
// indexes and deletion vectors then take a batch of those, so that their reads go together.

namespace tarn::inline v1::detail {

class Planning {
 public:
  /// With `keeps_splits`, those that were taken still count toward `Limits::max_manifest_bytes`.
  static Result<std::unique_ptr<Planning>> start(const SnapshotView& view, const Query& query,
                                                 const Context& context, bool keeps_splits) {
    TARN_TRY(auto bound, TableQuery::bind(view, query, context));
    auto out = std::make_unique<Planning>(std::move(bound), keeps_splits);
    TARN_TRY(out->projection_, Projection::of(query, view.schema()));
    TARN_TRY(out->sizes_, SplitPacker::Sizes::of(out->query_->options()));
    if (!view.schema().primary_keys.empty()) TARN_CHECK(out->plan_by_key());
    return out;
  }

  Planning(std::unique_ptr<TableQuery> query, bool keeps_splits)
      : query_(std::move(query)),
        loaded_(ViewParts::files(query_->view)),
        context_(query_->fetcher.context()),
        steps_(query_->setup, query_->fetcher, summary_.pruned),
        keeps_splits_(keeps_splits) {}

  TableQuery& query() { return *query_; }
  const PlanSummary& summary() const { return summary_; }

  Result<std::optional<PlannedSplit>> next() {
    // A step that fails, or that a host's exception ends, may have lost files. None may follow it.
    while (ready_.empty() && !is_done_ && status_) {
      status_ = Error(ErrorCode::io, "planning was ended by an exception");
      status_ = step();
    }
    query_->fetcher.report_work();
    TARN_CHECK(status_);
    if (ready_.empty()) return std::nullopt;
    std::optional<PlannedSplit> split = std::move(ready_.front());
    ready_.pop_front();
    if (!loaded_ && !keeps_splits_) {
      for (const DataFileMeta& file : split->split.data_files)
        query_->manifests.release(size_in_memory(file));
    }
    return split;
  }

 private:
  /// Groups whose indexes and deletion vectors are read together.
  static constexpr std::size_t batch_size = 512;

  /// A bucket that has a group in play.
  struct OpenBucket : GroupSite {
    OpenBucket(Split empty, BucketFolder where, BucketAnswer rows, SplitPacker::Sizes sizes,
               std::deque<PlannedSplit>& out)
        : GroupSite{empty.partition, where.path},
          folder(std::move(where)),
          answer(rows),
          packer(std::move(empty), folder, sizes, out) {}

    BucketFolder folder;
    BucketAnswer answer;
    SplitPacker packer;
  };

  /// What goes with a group of the batch.
  struct Waiting {
    OpenBucket* bucket;
    std::vector<DataFileMeta> own{};
  };

  bool data_evolution() const { return query_->setup.data_evolution; }

  Status plan_by_key() {
    TARN_TRY(KeyRules rules, KeyRules::of(query_->view.schema(), query_->options()));
    by_key_.emplace(
        KeyPlanner::Shared{*query_, steps_, projection_, sizes_, summary_, rows_selected_, ready_},
        std::move(rules));
    if (!loaded_) stream_.emplace(query_->manifests, query_->scope, Grouping::none);
    return {};
  }

  Status step() {
    TARN_CHECK(check_cancelled(context_));
    if (!query_->view.snapshot()) {
      is_done_ = true;
      return {};
    }
    if (!std::exchange(has_asked_, true)) {
      TARN_CHECK(query_->select_buckets());
      if (!by_key_) TARN_CHECK(query_->ask_indexes(/*weighs_costs=*/true));
    }
    TARN_TRY(const bool has_more, by_key_   ? by_key_->step(stream_ ? &*stream_ : nullptr)
                                  : loaded_ ? take_loaded()
                                            : take_from_manifests());
    return has_more ? Status() : finish();
  }

  /// Blob and vector files hold only columns of these types.
  Grouping grouping() const {
    const Schema& fields = query_->view.schema().fields;
    const auto may_lie_apart = [](const Field& field) {
      return !field.type.is_scalar() || field.type.is_binary();
    };
    if (!data_evolution()) return Grouping::none;
    return std::any_of(fields.begin(), fields.end(), may_lie_apart) ? Grouping::any_files
                                                                    : Grouping::equal_files;
  }

  Result<bool> take_from_manifests() {
    if (!stream_) stream_.emplace(query_->manifests, query_->scope, grouping());
    TARN_CHECK(
        stream_->step([&](const StreamBucket& source, std::span<DataFileMeta> files) -> Status {
          TARN_TRY(OpenBucket * bucket, open(source.number, source.id, source.total_buckets));
          return for_each_group(files, [&](std::span<DataFileMeta> members) -> Status {
            TARN_TRY(std::optional<ScanGroup> group, screen(*bucket, members));
            if (!group) return {};
            TARN_TRY(members, stream_->keep(source, members));
            TARN_TRY(const std::uint64_t added, bucket->folder.place(members, query_->fetcher));
            TARN_CHECK(query_->manifests.hold(added));
            group->files.resize(members.size());
            return members.empty() ? Status() : admit(*bucket, *group, members);
          });
        }));
    TARN_CHECK(finish_batch());
    return !stream_->is_done();
  }

  /// Plans the next bucket of a view that has listed its files, or the next batch of a large
  /// bucket.
  Result<bool> take_loaded() {
    if (next_bucket_ == loaded_->buckets.size()) return false;
    const TableBucket& source = loaded_->buckets[next_bucket_];
    const BucketId id{source.partition, source.bucket};
    if (next_file_ == 0) {
      TARN_TRY(wanted_, query_->scope.rows_of(id));
      if (!query_->scope.wants_files(id, source.total_buckets)) wanted_.reset();
    }
    for (std::size_t taken = 0; taken < batch_size && wanted_; ++taken) {
      const auto files = next_wanted_files(source);
      if (files.empty()) {
        wanted_.reset();
        break;
      }
      TARN_TRY(OpenBucket * bucket, open(next_bucket_, id, source.total_buckets));
      TARN_CHECK(for_each_group(files, [&](std::span<const DataFileMeta> members) -> Status {
        TARN_TRY(std::optional<ScanGroup> group, screen(*bucket, members));
        return group ? admit(*bucket, *group, {}) : Status();
      }));
    }
    if (!wanted_) {
      ++next_bucket_;
      next_file_ = next_group_ = 0;
    }
    return true;
  }

  /// The next group that has a wanted id or, after those, the next file without ids.
  std::span<const DataFileMeta> next_wanted_files(const TableBucket& bucket) {
    const std::vector<FileGroup>& groups = bucket.groups;
    while (next_group_ < groups.size()) {
      const FileGroup& group = groups[next_group_];
      const auto ahead = overlapping(*wanted_, {group.rows.first, UINT64_MAX});
      if (!ahead.empty() && ahead[0].first <= group.rows.last) {
        ++next_group_;
        next_file_ = group.first_file + group.file_count;
        return files_of(bucket, group);
      }
      const auto rest =
          groups_overlapping(bucket, {ahead.empty() ? UINT64_MAX : ahead[0].first, UINT64_MAX});
      next_group_ = groups.size() - rest.size();
    }
    if (!groups.empty())
      next_file_ = std::max(next_file_, groups.back().first_file + groups.back().file_count);
    if (next_file_ == bucket.files.size()) return {};
    return {&bucket.files[next_file_++], 1};
  }

  /// Without data evolution, files that overlap are still read one by one.
  template <class File>
  Status for_each_group(std::span<File> files, const auto& visit) const {
    if (files[0].row_count == 0) return {};
    if (data_evolution()) return visit(files);
    for (File& file : files) TARN_CHECK(visit(std::span(&file, 1)));
    return {};
  }

  Result<OpenBucket*> open(std::size_t number, const BucketId& id,
                           std::optional<std::int32_t> total_buckets) {
    if (number >= buckets_.size()) buckets_.resize(number + 1);
    if (buckets_[number]) return buckets_[number].get();
    TARN_TRY(BucketFolder folder, BucketFolder::of(query_->state, id, query_->fetcher));
    TARN_TRY(const BucketAnswer answer, query_->scope.answer_for(id));
    Split empty{query_->view.snapshot()->id, id.partition, id.bucket, folder.path, total_buckets};
    buckets_[number] =
        std::make_unique<OpenBucket>(std::move(empty), std::move(folder), answer, sizes_, ready_);
    return buckets_[number].get();
  }

  /// Applies row ids and statistics to a group. It gives nothing if they rule out all of its rows.
  Result<std::optional<ScanGroup>> screen(const OpenBucket& bucket,
                                          std::span<const DataFileMeta> files) {
    ScanGroup::Files members;
    for (const DataFileMeta& file : files) {
      TARN_CHECK(query_->add_schema_of(file));
      members.push_back(&file);
    }
    TARN_TRY(ScanGroup group, make_group(bucket, std::move(members), data_evolution()));
    if (group.first_row_id) {
      TARN_TRY(AnsweredRows answered, bucket.answer.rows_of(group.row_ids(), context_));
      group.rows = std::move(answered.rows);
      group.all_match = answered.all_match;
      TARN_CHECK(apply_row_id_test(group));
    }
    TARN_CHECK(steps_.apply_metadata(group));
    if (group.rows.empty()) return std::nullopt;
    return group;
  }

  Status apply_row_id_test(ScanGroup& group) {
    if (!query_->scope.row_ids()) return {};
    RangeList positions = ranges_within(*query_->scope.row_ids(), group.row_ids());
    if (rows_in(positions) == group.rows.row_count()) return {};
    TARN_CHECK(check_row_set_size(rows_in(positions), context_.limits));
    for (RowRange& range : positions)
      range = {range.first - *group.first_row_id, range.last - *group.first_row_id};
    group.narrow(RowSelection::of(group.rows.row_count(), row_set_of(positions), Polarity::selected,
                                  context_),
                 summary_.pruned.by_row_ids, context_);
    return {};
  }

  /// Adds a group to the batch. `own` has the group's files, to be moved from, and is empty if a
  /// view owns them.
  Status admit(OpenBucket& bucket, ScanGroup& group, std::span<DataFileMeta> own) {
    TARN_CHECK(find_deletions(group, bucket.folder, data_evolution()));
    if (batch_.empty() && !group.deletions && !steps_.may_use_file_indexes(group))
      return pack(bucket, group, own);
    Waiting& waiting = waiting_.emplace_back(Waiting{&bucket});
    waiting.own.assign(std::make_move_iterator(own.begin()), std::make_move_iterator(own.end()));
    for (std::size_t i = 0; i < own.size(); ++i) group.files[i] = &waiting.own[i];
    batch_.push_back(std::move(group));
    return batch_.size() < batch_size ? Status() : finish_batch();
  }

  Status finish_batch() {
    if (batch_.empty()) return {};
    TARN_CHECK(steps_.apply_file_indexes(batch_));
    TARN_CHECK(steps_.apply_deletions(batch_));
    for (std::size_t i = 0; i < batch_.size(); ++i)
      TARN_CHECK(pack(*waiting_[i].bucket, batch_[i], waiting_[i].own));
    batch_.clear();
    waiting_.clear();
    return {};
  }

  Status pack(OpenBucket& bucket, const ScanGroup& group, std::span<DataFileMeta> own) {
    FilePlaces order;
    plans_.resize(group.files.size());
    if (!group.rows.empty()) {
      order = reading_order(group);
      TARN_CHECK(steps_.describe(group, plans_));
      TARN_CHECK(projection_.apply(group, plans_, order));
    }
    for (std::size_t i = 0; order.size() != own.size() && i < own.size(); ++i) {
      if (std::find(order.begin(), order.end(), i) == order.end())
        query_->manifests.release(size_in_memory(own[i]));
    }
    if (order.empty()) return {};
    // A view's buckets come one after another, so the last one's split can take no more.
    if (loaded_ && last_packed_ && last_packed_ != &bucket) last_packed_->packer.flush();
    last_packed_ = &bucket;
    UInt128 bytes = 0;
    for (const std::size_t i : order) bytes += group.file(i).file_size;
    bucket.packer.begin_group(group, bytes);
    for (const std::size_t i : order) {
      if (own.empty()) {
        bucket.packer.add_file(group.file(i), std::move(plans_[i]));
      } else {
        bucket.packer.add_file(std::move(own[i]), std::move(plans_[i]));
      }
    }
    summary_.files_to_read += order.size();
    rows_selected_ += group.rows.count();
    return {};
  }

  Status finish() {
    TARN_CHECK(finish_batch());
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < buckets_.size(); ++i) {
      if (buckets_[i]) order.push_back(i);
    }
    RowLedger ledger(query_->scope, data_evolution(), summary_);
    if (loaded_) {
      TARN_CHECK(ledger.add(*loaded_));
    } else {
      std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
        return stream_->bucket(a).first_mention < stream_->bucket(b).first_mention;
      });
      ledger.add(*stream_, query_->state);
      summary_.manifests_read = query_->manifests.manifests_used();
      summary_.manifests_skipped = query_->state.manifests.size() - summary_.manifests_read;
    }
    ledger.close(rows_selected_);
    for (const std::size_t i : order) buckets_[i]->packer.flush();
    summary_.lookups += query_->scope.answer().lookups;
    summary_.lookups_declined += query_->scope.answer().lookups_declined;
    is_done_ = true;
    return {};
  }

  std::unique_ptr<TableQuery> query_;
  const LoadedFiles* loaded_;
  const Context& context_;
  PlanSummary summary_;
  GroupSteps steps_;
  bool keeps_splits_;
  Projection projection_;
  SplitPacker::Sizes sizes_;
  Status status_;
  bool has_asked_ = false;
  bool is_done_ = false;
  std::uint64_t rows_selected_ = 0;

  std::optional<FileStream> stream_;
  std::optional<KeyPlanner> by_key_;
  // How far planning has got through the buckets of `loaded_`.
  std::size_t next_bucket_ = 0;
  std::size_t next_group_ = 0;
  std::size_t next_file_ = 0;
  std::optional<RangeList> wanted_;

  std::vector<std::unique_ptr<OpenBucket>> buckets_;  // by the source's numbers
  std::vector<ScanGroup> batch_;
  std::vector<Waiting> waiting_;
  std::vector<FilePlan> plans_;
  OpenBucket* last_packed_ = nullptr;
  std::deque<PlannedSplit> ready_;
};

}  // namespace tarn::inline v1::detail
