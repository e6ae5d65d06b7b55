#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/global_index/scalar_index_reader.hpp>
#include <tarn/io/file_system.hpp>

namespace tarn::inline v1 {

/// One index file, as its manifest entry describes it.
struct IndexFile {
  std::string type;  ///< `btree`, `bitmap` or `multivalue`.
  std::string path;
  std::optional<ByteVector> meta{};  ///< `_INDEX_META`. Without it the file is never pruned.
  std::uint64_t first_row_id = 0;    ///< `_ROW_RANGE_START`, which the file's ids count from.
  std::optional<std::uint64_t> dense_row_count{};  ///< As in `IndexFacts`.
};

/// The global index files of one column, as one index in the table's row ids. Their key ranges and
/// row ranges may overlap. A file is opened only when its metadata cannot rule it out, and then
/// stays open. Threads may share this. Its answers are about the rows that the files cover.
class ScalarIndex {
 public:
  /// Does no I/O. `file_system` must outlive the index.
  static Result<ScalarIndex> create(std::vector<IndexFile> files, Field column,
                                    FileSystem& file_system, const IndexReadOptions& options = {},
                                    const Context& context = {}) {
    ScalarIndex index(std::move(column), file_system, options, context);
    for (IndexFile& file : files) {
      auto shard = std::make_unique<Shard>();
      TARN_CHECK(detail::check_index_type(file.type, index.column_.type).within(quote(file.path)));
      if (file.first_row_id > max_row_id)
        return detail::corrupt(quote(file.path), " starts at a negative row id");
      if (file.meta) {
        TARN_TRY(shard->facts.meta,
                 IndexMeta::parse(*file.meta, detail::key_type_of(index.column_.type))
                     .within(quote(file.path)));
      }
      shard->facts.dense_row_count = file.dense_row_count;
      shard->file = std::move(file);
      index.shards_.push_back(std::move(shard));
    }
    return index;
  }

  Result<Match> query(const Predicate& predicate) const {
    TARN_TRY(const Filter filter, bind_predicate(predicate, {&column_, 1}, context_));
    return query(filter);
  }

  /// `filter` must be bound to a schema in which the column has this index's type.
  Result<Match> query(const Filter& filter) const {
    return evaluate_leaves(filter, [&](const Filter& leaf) { return query_leaf(leaf); });
  }

  /// The rows that `ORDER BY column LIMIT n` keeps. Files that cannot hold any stay closed.
  Result<RowSet> top_n(const TopN& top, const EligibleRows& eligible = {}) const {
    detail::TopRows best(top, eligible, column_.type, context_);
    const Key unbeatable = top.descending ? Key::highest() : Key::lowest();
    std::vector<std::pair<Key, Shard*>> by_best_key;
    for (const auto& shard : shards_) {
      const auto& meta = shard->facts.meta;
      if (!meta || (meta->has_nulls && top.nulls_first)) {
        by_best_key.emplace_back(unbeatable, shard.get());
      } else if (meta->keys) {
        by_best_key.emplace_back(top.descending ? meta->keys->last : meta->keys->first,
                                 shard.get());
      } else {
        by_best_key.emplace_back(best.null_key(), shard.get());
      }
    }
    std::sort(by_best_key.begin(), by_best_key.end(), [&](const auto& a, const auto& b) {
      return top.descending ? b.first < a.first : a.first < b.first;
    });
    for (const auto& [key, shard] : by_best_key) {
      if (!best.wants(key)) break;
      TARN_TRY(const ScalarIndexReader* reader, open(*shard));
      best.set_first_row_id(shard->file.first_row_id);
      TARN_CHECK(reader->offer_to(best).within(quote(shard->file.path)));
    }
    return std::move(best).finish(context_);
  }

 private:
  struct Shard {
    IndexFile file;
    IndexFacts facts;
    std::mutex opening;
    std::optional<ScalarIndexReader> reader;
  };

  ScalarIndex(Field column, FileSystem& file_system, const IndexReadOptions& options,
              const Context& context)
      : column_(std::move(column)),
        file_system_(&file_system),
        options_(options),
        cache_(detail::cache_for(options, context)),
        context_(context) {
    context_.cache = cache_.get();  // one budget for all the files
  }

  /// A failure is not remembered, so the next query tries again.
  Result<const ScalarIndexReader*> open(Shard& shard) const {
    const std::lock_guard lock(shard.opening);
    if (!shard.reader) {
      TARN_TRY(AnySource source, file_system_->open(shard.file.path));
      TARN_TRY(shard.reader, ScalarIndexReader::open(shard.file.type, std::move(source), column_,
                                                     context_, options_, shard.facts)
                                 .within(quote(shard.file.path)));
    }
    return &*shard.reader;
  }

  Result<Match> query_leaf(const Filter& leaf) const {
    if (!detail::answers_leaf(column_, leaf)) return Match::unknown();
    Match all = Match::exact({});
    for (const auto& shard : shards_) {
      if (shard->facts.meta && !shard->facts.meta->may_match(leaf.values)) {
        detail::count(context_, &Counters::files_pruned);
        continue;
      }
      TARN_TRY(const ScalarIndexReader* reader, open(*shard));
      TARN_TRY(Match match, reader->query(leaf).within(quote(shard->file.path)));
      if (match.is_unknown()) return match;
      if (const auto first = static_cast<std::int64_t>(shard->file.first_row_id); first != 0) {
        RowSet rows = match.rows().shifted(first);
        match = match.is_exact() ? Match::exact(std::move(rows)) : Match::superset(std::move(rows));
      }
      all = std::move(all) | std::move(match);
    }
    return all;
  }

  Field column_;
  FileSystem* file_system_;
  IndexReadOptions options_;
  std::shared_ptr<BlockCache> cache_;
  Context context_;
  std::vector<std::unique_ptr<Shard>> shards_;
};

}  // namespace tarn::inline v1
