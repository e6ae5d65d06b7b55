#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tarn/global_index.hpp>

#include "report.hpp"

namespace cli {

/// What the command line gave. `schema` is empty if it gave none.
struct Request {
  tarn::Schema schema;
  std::optional<tarn::Field> key;  ///< The `index_key` of the columns that `--key` names.
  tarn::Options options;
  tarn::Context context = host_context();
};

/// A kind of file, and the commands that apply to it. One that does not apply is null.
struct Format {
  std::string_view name;  ///< The `kind` that `inspect` prints, and the `--index` of `build`.
  /// Given the first and the last 64 bytes, or the whole of a shorter file.
  bool (*recognises)(tarn::Bytes head, tarn::Bytes tail) = nullptr;
  tarn::Result<Report> (*inspect)(const tarn::AnySource& file, const Request& request) = nullptr;
  tarn::Result<tarn::Match> (*query)(const tarn::AnySource& file, const tarn::Predicate& predicate,
                                     const Request& request) = nullptr;
  /// Indexes the JSON Lines at `rows`. The report has `size` and `row_count`.
  tarn::Result<Report> (*build)(const std::string& rows, tarn::AnySink out,
                                const Request& request) = nullptr;
  bool has_magic_number = true;  ///< If not, `recognises` may take another kind of file for it.
  bool takes_key = false;
};

// Each is defined in formats/.
std::vector<Format> global_index_formats();
std::vector<Format> file_index_formats();
std::vector<Format> vortex_formats();
std::vector<Format> search_index_formats();
std::vector<Format> table_formats();
std::vector<Format> split_formats();

}  // namespace cli
