#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/file_index/detail/lazy.hpp>
#include <tarn/global_index/scalar_index_reader.hpp>
#include <tarn/io/detail/fetcher.hpp>
#include <tarn/io/file_system.hpp>

namespace tarn::inline v1 {

/// One index file, as its manifest entry describes it.
struct IndexFile {
  std::string type;  ///< `btree`, `bitmap` or `multivalue`.
  std::string path;
  std::optional<ByteVector> meta{};  ///< `_INDEX_META`. Without it the file is never pruned.
  std::uint64_t first_row_id = 0;    ///< `_ROW_RANGE_START`, which the file's ids count from.
  std::optional<std::uint64_t> dense_row_count{};  ///< As in `IndexFacts`.
  std::optional<std::uint64_t> size{};  ///< `_FILE_SIZE`. It saves an object store a request.
};

/// The global index files of one column, as one index in the table's row ids. Their key ranges and
/// row ranges may overlap. A file is opened only when its metadata cannot rule it out, and its
/// reader is then kept. Threads may share this. Its answers are about the rows that the files
/// cover.
class ScalarIndex {
 public:
  /// Does no I/O. `file_system` must outlive the index.
  static Result<ScalarIndex> create(std::vector<IndexFile> files, Field column,
                                    FileSystem& file_system, const IndexReadOptions& options = {},
                                    const Context& context = {}) {
    ScalarIndex index(std::move(column), file_system, options, context);
    for (IndexFile& file : files) {
      auto shard = std::make_unique<Shard>();
      TARN_CHECK(detail::scalar_type_for(file.type, index.column_.type).within(quote(file.path)));
      if (file.first_row_id > max_row_id)
        return detail::corrupt(quote(file.path), " starts at a negative row id");
      if (file.meta) {
        TARN_TRY(shard->facts.meta,
                 IndexMeta::parse(*file.meta, detail::key_type_of(index.column_.type))
                     .within(quote(file.path)));
      }
      shard->facts.dense_row_count = file.dense_row_count;
      shard->facts.path = file.path;
      shard->file = std::move(file);
      index.shards_.push_back(std::move(shard));
    }
    return index;
  }

  Result<Match> query(const Predicate& predicate) const { return query(predicate, context_); }
  Result<Match> query(const Predicate& predicate, const Context& context) const {
    TARN_TRY(const Filter filter, bind_predicate(predicate, {&column_, 1}, context));
    return query(filter, context);
  }

  /// `filter` must be bound to a schema in which the column has this index's type.
  Result<Match> query(const Filter& filter) const { return query(filter, context_); }
  Result<Match> query(const Filter& filter, const Context& context) const {
    detail::Fetcher fetcher(*file_system_, context);
    return evaluate_leaves(filter, [&](const Filter& leaf) { return query_leaf(leaf, fetcher); });
  }

  /// The rows that `ORDER BY column LIMIT n` keeps. Files that cannot hold any stay closed.
  Result<RowSet> top_n(const TopN& top, const EligibleRows& eligible = {}) const {
    return top_n(top, eligible, context_);
  }
  Result<RowSet> top_n(const TopN& top, const EligibleRows& eligible,
                       const Context& context) const {
    detail::Fetcher fetcher(*file_system_, context);
    detail::TopRows best(top, eligible, column_.type, shards_.size(), context);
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
      best.set_first_row_id(shard->file.first_row_id);
      // As a task, so that the file is opened once.
      TARN_CHECK(fetcher.run(1, [&, chosen = shard](std::size_t) -> Status {
        TARN_TRY(const ScalarIndexReader* reader, open(*chosen, fetcher));
        return best.take_from(*reader, fetcher.context()).within(quote(chosen->file.path));
      }));
    }
    return std::move(best).finish();
  }

 private:
  struct Shard {
    IndexFile file;
    IndexFacts facts;
    detail::file_index::Lazy<ScalarIndexReader> reader;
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

  /// The reader is of the index's memory and cache, whichever query opens it.
  Result<const ScalarIndexReader*> open(const Shard& shard, detail::Fetcher& fetcher) const {
    return shard.reader.get([&]() -> Result<ScalarIndexReader> {
      TARN_TRY(const std::uint64_t size, fetcher.size_of({shard.file.path, shard.file.size}));
      Context lasting = fetcher.lasting_context(context_.memory);
      lasting.cache = context_.cache;
      return ScalarIndexReader::open(shard.file.type, detail::NamedSource(shard.file.path, size),
                                     column_, lasting, options_, shard.facts)
          .within(quote(shard.file.path));
    });
  }

  Result<Match> query_leaf(const Filter& leaf, detail::Fetcher& fetcher) const {
    if (!detail::answers_leaf(column_, leaf)) return Match::unknown();
    std::vector<const Shard*> wanted;
    for (const auto& shard : shards_) {
      if (!shard->facts.meta ||
          detail::may_hold_match(*shard->facts.meta, detail::key_type_of(column_.type),
                                 leaf.values))
        wanted.push_back(shard.get());
    }
    detail::count(fetcher.context(), &Counters::files_pruned, shards_.size() - wanted.size());
    Match all = Match::exact({});
    TARN_CHECK(fetcher.run(wanted.size(), [&](std::size_t i) -> Status {
      const IndexFile& file = wanted[i]->file;
      TARN_TRY(const ScalarIndexReader* reader, open(*wanted[i], fetcher));
      TARN_TRY(Match match, reader->query(leaf, fetcher.context()).within(quote(file.path)));
      if (file.first_row_id != 0 && !match.is_unknown()) {
        RowSet rows = match.rows().shifted(static_cast<std::int64_t>(file.first_row_id));
        match = match.is_exact() ? Match::exact(std::move(rows)) : Match::superset(std::move(rows));
      }
      all = std::move(all) | std::move(match);
      return {};
    }));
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
