// Random buckets, against a model that sorts every record of every key.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "reads/merge/merge_bucket.hpp"

namespace tarn::test {
namespace {

constexpr const char* key_types[] = {"BOOLEAN",
                                     "TINYINT",
                                     "SMALLINT",
                                     "INT",
                                     "BIGINT",
                                     "FLOAT",
                                     "DOUBLE",
                                     "DECIMAL(18, 2)",
                                     "DATE",
                                     "TIME(3)",
                                     "TIMESTAMP(9)",
                                     "DECIMAL(38, 0)",
                                     "TIMESTAMP(3) WITH LOCAL TIME ZONE",
                                     "CHAR(40)",
                                     "STRING",
                                     "BYTES"};

/// Few enough to collide, with both signs, and strings that differ late or only in length.
Key random_value(const DataType& type, Random& random, std::int64_t spread) {
  const std::int64_t number = random.between(-spread, spread);
  if (type.holds_bytes()) {
    const std::string pieces[] = {{'\0'}, "a", "\x7f", "\xc3\xa9", "1234567", "shared-by-many"};
    std::string text;
    for (auto rest = static_cast<std::uint64_t>(number + spread); rest != 0; rest /= 6) {
      text += pieces[--rest % 6];
    }
    return Key(std::string_view(text));
  }
  if (type.is_floating()) {
    const float special[] = {NAN, -0.0F, INFINITY, -INFINITY};
    const float value = random.one_in(4) ? random.pick(special) : static_cast<float>(number) / 4;
    return Key(type.kind() == TypeKind::float32 ? Datum::of_float(value) : Datum::of_double(value));
  }
  const detail::Domain domain(type);
  if (type.is_timestamp()) return Key(Int128{number} * domain.step);
  if (random.one_in(8)) return Key(number < 0 ? domain.min : domain.max);
  return Key(std::clamp<Int128>(number, domain.min, domain.max));
}

/// The columns are the key's, then `s` and `t`, which may order records, and then `v`.
class RandomBucket {
 public:
  /// With no `key`, it has random columns.
  RandomBucket(std::uint64_t seed, const std::vector<std::string>& key)
      : random(seed), bucket(make(key)) {}

  /// Some files have ranges of sequence numbers that interleave, and some do not.
  void add_file(std::uint64_t draws, std::int64_t spread) {
    const bool interleaves = random.one_in(2);
    const auto file = static_cast<std::int64_t>(bucket.files.size());
    const bool retracts = (!keeps_first_ || ignores_deletes_) && random.one_in(2);
    std::map<Cells, Version> by_key;
    for (std::uint64_t i = 0; i < draws; ++i) {
      Version row;
      for (const Field& field : bucket.fields()) {
        const bool is_key = row.cells.size() < key_size_;
        row.cells.emplace_back(random_value(field.type, random, is_key ? spread : 2));
        if (field.type.nullable() && random.one_in(5)) row.cells.back().reset();
      }
      row.sequence = random.between(0, 3) + (interleaves ? 0 : 10 * (file * 7 % 5 + 1));
      if (retracts && random.one_in(2)) {
        row.kind = random.one_in(2) ? RecordKind::remove : RecordKind::update_before;
      }
      row.is_deleted = random.one_in(9);
      by_key[bucket.key_of(row)] = row;
    }
    std::vector<Version> rows;
    const std::uint64_t skipped = random.one_in(2) ? random.below(by_key.size()) : 0;
    for (auto at = std::next(by_key.begin(), static_cast<int>(skipped)); at != by_key.end(); ++at) {
      rows.push_back(at->second);
      if (skipped != 0 && random.one_in(1 + draws / 4)) break;
    }
    DataFileMeta& meta = bucket.add(std::move(rows), random.one_in(2) ? 0 : static_cast<int>(file));
    if (random.one_in(6)) meta.delete_row_count.reset();
  }

  void check() {
    const std::map<Cells, std::vector<MergeRecord>> keys = model();
    check_survivors(keys);
    check_records(keys);
  }

  Random random;

 private:
  using Keys = std::map<Cells, std::vector<MergeRecord>>;

  MergeBucket make(std::vector<std::string> key) {
    for (std::uint64_t count = key.empty() ? 1 + random.below(3) : 0; count != 0; --count) {
      key.push_back(random.pick(key_types) + std::string(random.one_in(4) ? "" : " NOT NULL"));
    }
    std::string columns;
    for (const std::string& type : key)
      columns += detail::concat("k", key_size_++, " ", type, ", ");
    const auto text = [](bool flag) { return flag ? "true" : "false"; };
    constexpr const char* orders[] = {"", "s", "s,t"};
    return {
        columns + "s " + random.pick(key_types) + ", t INT, v INT",
        key_size_,
        {{"merge-engine", keeps_first_ ? "first-row" : "deduplicate"},
         {"sequence.field", orders[sequence_fields_]},
         {"sequence.field.sort-order", descends_ ? "DESCENDING" : "ascending"},
         {"sequence.snapshot-ordering", text(by_snapshot_)},
         {"force-lookup", text(looks_up_)},
         {random.one_in(2) ? "ignore-delete" : "first-row.ignore-delete", text(ignores_deletes_)}}};
  }

  const Version& version(const MergeRecord& record) const {
    return bucket.rows_of(record.file)[record.position];
  }
  std::int32_t level(const MergeRecord& record) const {
    return bucket.split.data_files[record.file].level;
  }

  bool is_older(const MergeRecord& a, const MergeRecord& b) const {
    for (std::size_t i = key_size_; i < key_size_ + sequence_fields_; ++i) {
      const std::optional<Key>& x = version(a).cells[i];
      const std::optional<Key>& y = version(b).cells[i];
      if (x != y) return x && y && descends_ ? x > y : x < y;
    }
    const auto rank = [&](const MergeRecord& record) {
      const std::int64_t lowest = bucket.split.data_files[record.file].min_sequence_number;
      return std::tuple(by_snapshot_ && level(record) == 0 ? lowest : version(record).sequence,
                        !is_retraction(record.kind), record.file);
    };
    return rank(a) < rank(b);
  }

  Keys model() const {
    Keys keys;
    for (std::uint32_t file = 0; file < bucket.files.size(); ++file) {
      const std::vector<Version>& rows = bucket.rows_of(file);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (!rows[i].is_deleted) keys[bucket.key_of(rows[i])].push_back({i, file, rows[i].kind});
      }
    }
    for (auto& entry : keys) {
      std::vector<MergeRecord>& records = entry.second;
      // A later file has a higher level, if it has any.
      bool has_compacted = false;
      std::vector<MergeRecord> seen;
      for (const MergeRecord& record : records) {
        const bool is_absorbed = level(record) > 0 && std::exchange(has_compacted, true);
        if (!is_absorbed || !looks_up_ || keeps_first_) seen.push_back(record);
      }
      std::sort(seen.begin(), seen.end(), [&](auto& a, auto& b) { return is_older(a, b); });
      records = std::move(seen);
    }
    return keys;
  }

  void check_survivors(const Keys& keys) {
    std::vector<RowSet> expected(bucket.files.size());
    for (const auto& entry : keys) {
      std::vector<MergeRecord> records = entry.second;
      if (ignores_deletes_) std::erase_if(records, [](auto& r) { return is_retraction(r.kind); });
      if (records.empty()) continue;
      const MergeRecord& chosen = keeps_first_ ? records.front() : records.back();
      if (!is_retraction(chosen.kind)) expected[chosen.file].add(chosen.position);
    }
    ASSERT_EQ(bucket.survivors(), expected);

    check_filtered(expected, "v = 1", [](const Cells& row) { return row.back() == Key(1); });
    for (std::size_t i = 0; i < key_size_; ++i) {
      const Field& column = bucket.fields()[i];
      if (column.type.is_integer()) {
        check_filtered(expected, column.name + " IN (-1, 0, 1, 4)", [&](const Cells& row) {
          return row[i] && (row[i] == Key(4) || (row[i] >= Key(-1) && row[i] <= Key(1)));
        });
      } else if (column.type.kind() == TypeKind::varchar) {
        check_filtered(expected, column.name + " LIKE '%a'",
                       [&](const Cells& row) { return row[i] && row[i]->bytes.ends_with('a'); });
      }
      if (column.type.nullable()) {
        check_filtered(expected, column.name + " IS NULL",
                       [&](const Cells& row) { return !row[i]; });
      }
    }
  }

  void check_filtered(const std::vector<RowSet>& expected, const std::string& where,
                      const std::function<bool(const Cells&)>& test) {
    const SplitPlan filtered = ok(bucket.try_merge(where));
    for (std::uint32_t file = 0; file < expected.size(); ++file) {
      const FilePlan& plan = filtered.files[file];
      const std::vector<Version>& rows = bucket.rows_of(file);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const bool matches = test(rows[i].cells);
        ASSERT_EQ(plan.rows.contains(i) && (matches || !plan.needs_filter),
                  expected[file].contains(i) && matches)
            << where;
      }
    }
  }

  /// The files that overlap nothing are left to the stream's plan.
  void check_records(Keys keys) {
    RecordStream stream = ok(ok(bucket.merger()).records(bucket.split, bucket.plan(), bucket, {}));
    std::optional<Cells> previous;
    for (auto batch = ok(stream.next()); !batch.empty(); batch = ok(stream.next())) {
      for (const KeyRecords& found : batch) {
        const Cells key = bucket.key_of(version(found.records[0]));
        ASSERT_TRUE(std::exchange(previous, key) < key);
        ASSERT_TRUE(std::vector(found.records.begin(), found.records.end()) == keys[key]);
        keys.erase(key);
      }
    }
    std::vector<RowSet> rest(bucket.files.size());
    for (const auto& entry : keys) {
      ASSERT_EQ(entry.second.size(), 1U);
      const MergeRecord& record = entry.second[0];
      if (!is_retraction(record.kind)) rest[record.file].add(record.position);
    }
    for (std::size_t file = 0; file < rest.size(); ++file) {
      ASSERT_EQ(stream.plan().files[file].rows.to_row_set(), rest[file]);
    }
  }

  bool keeps_first_ = random.one_in(4);
  bool ignores_deletes_ = random.one_in(3);
  bool descends_ = random.one_in(2);
  bool by_snapshot_ = random.one_in(5);
  bool looks_up_ = random.one_in(4);
  std::size_t sequence_fields_ = random.one_in(2) ? 0 : 1 + random.below(2);
  std::size_t key_size_ = 0;

 public:
  MergeBucket bucket;
};

void check_small_bucket(std::uint64_t seed, const std::vector<std::string>& key) {
  SCOPED_TRACE(seed);
  RandomBucket random(seed, key);
  const auto spread = static_cast<std::int64_t>(2 + random.random.below(30));
  for (std::uint64_t files = 1 + random.random.below(7); files != 0; --files) {
    random.add_file(1 + random.random.below(30), spread);
  }
  random.bucket.scan_options.use_statistics = !random.random.one_in(5);
  random.check();
}

TEST(MergeModel, KeysOfEveryType) {
  std::uint64_t seed = 0;
  for (const std::string type : key_types) {
    SCOPED_TRACE(type);
    for (int turn = 0; turn < 3; ++turn) check_small_bucket(++seed, {type + " NOT NULL"});
  }
}

TEST(MergeModel, KeysOfSeveralColumns) {
  for (std::uint64_t seed = 100; seed < 160; ++seed) check_small_bucket(seed, {});
}

/// No option slows these, and no two of their records tie.
TEST(MergeModel, PlainUpserts) {
  Random random(7);
  for (const std::string engine : {"deduplicate", "first-row"}) {
    MergeBucket bucket("id INT NOT NULL", 1, {{"merge-engine", engine}});
    bucket.batch_size = 900;
    std::map<std::int64_t, std::pair<std::int64_t, MergeRecord>> chosen;  // with its rank
    for (std::uint32_t file = 0; file < 4; ++file) {
      std::vector<Version> rows;
      for (std::int64_t key = -1500; (key += random.between(1, 3)) < 1500;) {
        const bool deletes = engine == "deduplicate" && random.one_in(5);
        const MergeRecord record{rows.size(), file,
                                 deletes ? RecordKind::remove : RecordKind::insert};
        const std::int64_t sequence = 4 * random.between(0, 9) + file;
        const std::int64_t rank = engine == "first-row" ? 100 - sequence : 100 + sequence;
        if (rank > chosen[key].first) chosen[key] = {rank, record};
        rows.push_back({{Key(key)}, sequence, record.kind});
      }
      bucket.add(std::move(rows));
    }
    std::vector<RowSet> expected(4);
    for (const auto& entry : chosen) {
      const MergeRecord& record = entry.second.second;
      if (!is_retraction(record.kind)) expected[record.file].add(record.position);
    }
    EXPECT_EQ(bucket.survivors(), expected) << engine;
  }
}

/// Several windows, and runs whose sizes differ enough for the merge to gallop from either side.
TEST(MergeModel, LargeAndLopsidedRuns) {
  std::uint64_t seed = 200;
  for (const std::string type : {"BIGINT NOT NULL", "STRING NOT NULL"}) {
    RandomBucket random(++seed, {type});
    random.bucket.batch_size = 4000;
    for (const std::uint64_t draws : {30U, 2500U, 30U, 1500U, 20U}) random.add_file(draws, 2000);
    random.check();
  }
}

}  // namespace
}  // namespace tarn::test
