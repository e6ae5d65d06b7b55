#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <boost/container/small_vector.hpp>

#include <tarn/meta/data_file.hpp>
#include <tarn/table/table_schema.hpp>
#include <tarn/types/detail/casts.hpp>

// Each file of a primary-key table is sorted by key, and its metadata has its first and last keys.
// A *section* is a set of files whose ranges of keys are chained by overlaps, so no key is in two
// sections. A *sorted run* is some of a section's files that do not overlap.

namespace tarn::inline v1::detail {

/// The columns by which a bucket's files are sorted: the primary key less the partition's columns.
inline Schema trimmed_key(const TableSchema& schema) {
  const std::vector<std::string>& partition = schema.partition_keys;
  Schema key;
  for (const std::string& name : schema.primary_keys) {
    const Field* field = find_field(schema.fields, name);
    if (field && std::find(partition.begin(), partition.end(), name) == partition.end())
      key.push_back(*field);
  }
  return key;
}

/// A value for each column of a key. They compare as Paimon sorts keys, with NULL first.
using KeyValues = boost::container::small_vector<std::optional<Datum>, 2>;

/// A file's first and last keys, which borrow from its metadata.
struct KeySpan {
  KeyValues first;
  KeyValues last;
};

/// `stored` is the trimmed key of the file's schema, and `present` that of the table's. A column
/// may since have been renamed or widened. Any other change may have changed the order.
inline Result<KeySpan> key_span_of(const DataFileMeta& file, const Schema& stored,
                                   const Schema& present) {
  const auto is_kept = [](const Field& before, const Field& now) {
    return before.id == now.id && keeps_datums(before.type, now.type);
  };
  if (!std::equal(stored.begin(), stored.end(), present.begin(), present.end(), is_kept)) {
    return unsupported("data file ", quote(file.file_name), " is sorted by the primary key of ",
                       "schema ", file.schema_id, ", whose columns or types have changed since");
  }
  const auto values_of = [&](const BinaryRow& row) -> Result<KeyValues> {
    if (row.size() != stored.size())
      return corrupt("a key has ", row.size(), " values, not ", stored.size());
    KeyValues values;
    for (std::size_t i = 0; i < stored.size(); ++i) {
      TARN_TRY(values.emplace_back(), row.datum(i, stored[i].type));
    }
    return values;
  };
  auto span = [&]() -> Result<KeySpan> {
    TARN_TRY(KeyValues first, values_of(file.min_key));
    TARN_TRY(KeyValues last, values_of(file.max_key));
    if (last < first) return corrupt("the first is above the last");
    return KeySpan{std::move(first), std::move(last)};
  }();
  if (span) return span;
  return Error(span.error()).within("the keys of data file " + quote(file.file_name));
}

/// Places in a list of files, ascending by key.
using SortedRun = std::vector<std::size_t>;
using Section = std::vector<SortedRun>;

/// The sections of one bucket's files, ascending by key, each in as few runs as can be.
inline std::vector<Section> sections_of(std::span<const KeySpan> files) {
  std::vector<std::size_t> order(files.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::tie(files[a].first, files[a].last, a) < std::tie(files[b].first, files[b].last, b);
  });
  std::vector<Section> sections;
  std::multimap<KeyValues, std::size_t> run_ending_at;  // for the last section
  for (const std::size_t i : order) {
    const KeySpan& file = files[i];
    if (sections.empty() || run_ending_at.rbegin()->first < file.first) {
      sections.emplace_back();
      run_ending_at.clear();
    }
    Section& section = sections.back();
    std::size_t run = section.size();
    if (run != 0 && run_ending_at.begin()->first < file.first) {
      run = run_ending_at.begin()->second;
      run_ending_at.erase(run_ending_at.begin());
    } else {
      section.emplace_back();
    }
    section[run].push_back(i);
    run_ending_at.emplace(file.last, run);
  }
  return sections;
}

}  // namespace tarn::inline v1::detail
