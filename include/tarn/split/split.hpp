#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tarn/meta/data_file_view.hpp>
#include <tarn/rows/row_range.hpp>

namespace tarn::inline v1 {

/// The form in which a split was found, or is to be written.
struct SplitEncoding {
  /// Of the DataSplit. Paimon 1.3 to 2.0 write 8; 2.1 writes 9, which earlier releases cannot read.
  std::int32_t version = 8;
  /// Whether it is inside the frame of Java's `SplitSerializer`.
  bool framed = false;

  friend bool operator==(SplitEncoding, SplitEncoding) = default;
};

/// One file of a `SplitIndex`.
struct SplitIndexFile {
  std::string path{};
  std::uint64_t size = 0;
  std::optional<std::uint64_t> row_count{};
  std::optional<ByteVector> meta{};  ///< `_INDEX_META`.

  friend bool operator==(const SplitIndexFile&, const SplitIndexFile&) = default;
};

/// The files of one global index over one range of row ids, from whose start their own ids count.
struct SplitIndex {
  std::string type{};
  std::vector<std::string> fields_json{};  ///< The columns of its key, as a schema file has them.
  RowRange rows{};
  std::vector<SplitIndexFile> files{};

  friend bool operator==(const SplitIndex&, const SplitIndex&) = default;
};

/// The lookup that Java's planner leaves to a reader under `global-index.query-in-reader.enabled`.
/// Its tests are Java objects, which tarn skips. The planner has left out the files that cannot
/// match them, so the others can answer only the filter that the split was planned for.
struct SplitIndexQuery {
  /// One that several tests use is listed for each. They say nothing of rows outside their ranges.
  std::vector<SplitIndex> indexes{};
  std::vector<RowRange> extra_rows{};  ///< To read whatever the indexes say. 2.1.1 lists none.

  friend bool operator==(const SplitIndexQuery&, const SplitIndexQuery&) = default;
};

/// One worker's share of a scan: Paimon's DataSplit, with what an IndexedSplit or a fallback split
/// adds to it. See `decode.hpp` and `encode.hpp`.
template <class File>
struct BasicSplit {
  std::int64_t snapshot_id = 0;
  BinaryRow partition{};
  std::int32_t bucket = 0;
  std::string bucket_path{};
  std::optional<std::int32_t> total_buckets{};
  std::vector<File> data_files{};
  /// If present, one entry for each data file.
  std::optional<std::vector<std::optional<DeletionFile>>> deletion_files{};
  bool is_streaming = false;
  /// Whether the files can be read one by one, without merging them by key or by row id.
  bool raw_convertible = false;

  /// Present in an IndexedSplit: row ids or, in a primary-key table, positions in its one file.
  std::optional<std::vector<RowRange>> row_ranges{};
  /// Of an IndexedSplit from a search: one for each row of `row_ranges`, in their order.
  std::optional<std::vector<float>> scores{};

  /// The flag that ends a FallbackDataSplit.
  std::optional<bool> is_fallback{};
  /// The flags of the fallback frames around the split, outermost first.
  std::vector<bool> fallback_frames{};

  SplitEncoding encoding{};

  /// Present in an IndexQuerySplit. The data files alone hold a superset of its rows.
  std::optional<SplitIndexQuery> index_query{};

  /// Whether the files, and so their schema ids, belong to the table's fallback branch.
  bool reads_fallback_branch() const {
    return is_fallback.value_or(false) ||
           std::find(fallback_frames.begin(), fallback_frames.end(), true) != fallback_frames.end();
  }

  friend bool operator==(const BasicSplit&, const BasicSplit&) = default;
};

/// A value, to build, change, scan or encode.
using Split = BasicSplit<DataFileMeta>;

/// For a host that only copies what it needs into its own structs: see `view_split`.
using SplitView = BasicSplit<DataFileView>;

}  // namespace tarn::inline v1
