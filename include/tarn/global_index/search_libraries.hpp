#pragma once

#include <optional>
#include <string>

#include <tarn/global_index/full_text/ftindex.hpp>
#include <tarn/global_index/vector/vindex.hpp>

namespace tarn::inline v1 {

/// Those of Apache's C libraries that the host has. `ivf-flat` needs neither.
struct SearchLibraries {
  std::optional<VindexLibrary> vindex{};
  std::optional<FtindexLibrary> ftindex{};

  /// An empty path leaves that library out. Loading runs its code, so a path must come from the
  /// host's own configuration and never from a table.
  static Result<SearchLibraries> load(const std::string& vindex_path,
                                      const std::string& ftindex_path) {
    SearchLibraries out;
    if (!vindex_path.empty()) {
      TARN_TRY(out.vindex, VindexLibrary::load(vindex_path));
    }
    if (!ftindex_path.empty()) {
      TARN_TRY(out.ftindex, FtindexLibrary::load(ftindex_path));
    }
    return out;
  }
};

namespace detail {

inline constexpr std::string_view full_text_type = "full-text";
/// A vector payload's manifest entry has this. One with more is of a variant that tarn lacks.
inline constexpr std::string_view vector_meta = "{}";

inline bool is_plain_vector_meta(Bytes meta) {
  return meta.empty() || as_text(meta) == vector_meta;
}

inline Error needs_library(std::string_view type) {
  return unsupported("an index of type ", quote(type), " needs Apache's ",
                     type == full_text_type ? "paimon-ftindex" : "paimon-vindex",
                     " library, whose path was not given");
}

inline Status check_text_column(const DataType& type) {
  if (type.is_text()) return {};
  return invalid("a full-text index needs CHAR, VARCHAR or STRING, not ",
                 printable(type.to_string()));
}

/// Whether a payload analyzes text as `options` say. `open` is called only if its `meta` spells
/// them otherwise; then the library fills in the defaults, by writing an empty index.
Result<bool> has_analyzer(const FtindexLibrary& library, const Options& options, Bytes meta,
                          const auto& open, const Context& context) {
  if (as_text(meta) == full_text_meta(options)) return true;
  TARN_TRY(const AnySource payload, open());
  TARN_TRY(const FullTextEnvelope stored, read_full_text_envelope(payload, context));
  TARN_TRY(FullTextWriter writer, FullTextWriter::create(library, options));
  MemorySink empty;
  TARN_CHECK(writer.finish(empty));
  TARN_TRY(const FullTextEnvelope wanted, read_full_text_envelope(MemorySource(empty.bytes())));
  return stored.config == wanted.config;
}

}  // namespace detail
}  // namespace tarn::inline v1
