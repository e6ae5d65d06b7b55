#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/core/detail/json.hpp>
#include <tarn/io/source.hpp>

namespace tarn::inline v1 {

/// What a `full-text` payload says about itself. tarn does not read the Tantivy files inside.
struct FullTextEnvelope {
  struct File {
    std::string name;
    Extent extent;  ///< From the start of the payload.
  };

  std::uint64_t document_count = 0;
  std::string tantivy_version{};
  /// The fields and the analyzer with every default filled in, as JSON with sorted keys. Payloads
  /// with equal text analyze alike.
  std::string config{};
  std::vector<File> files{};
};

namespace detail {

// "PFTIDX01" | version: u32 BE = 1 | header length: u32 BE | header: JSON | Tantivy's files
// The header's offsets count from its own end.
inline constexpr std::string_view full_text_magic = "PFTIDX01";
inline constexpr std::uint64_t full_text_prefix_size = 16;

inline Result<Extent> find_full_text_header(Bytes prefix) {
  if (!as_text(prefix).starts_with(full_text_magic)) {
    return corrupt("no magic number of a full-text index").at(0);
  }
  if (prefix.size() < full_text_prefix_size) return corrupt("the full-text index is truncated");
  if (const auto version = load_be<std::uint32_t>(&prefix[8]); version != 1) {
    return unsupported("full-text version ", version).at(8);
  }
  const auto size = load_be<std::uint32_t>(&prefix[12]);
  if (size > 16 << 20) return corrupt("a full-text header of ", size, " bytes, over 16 MiB").at(12);
  return Extent{full_text_prefix_size, size};
}

inline Result<FullTextEnvelope> parse_full_text_header(Bytes bytes, Extent body,
                                                       const Limits& limits) {
  constexpr std::string_view subject = "the full-text header";
  TARN_TRY(const Json json, parse_json(as_text(bytes), subject, limits));
  const JsonObject header(json, subject);
  TARN_TRY(const Json* metadata_json, header.member("metadata"));
  const JsonObject metadata(*metadata_json, subject);
  TARN_TRY(const std::int64_t documents, metadata.integer("document_count", 0));
  FullTextEnvelope out{.document_count = static_cast<std::uint64_t>(documents)};
  TARN_TRY(out.tantivy_version, metadata.text("tantivy_version"));
  TARN_TRY(const Json* config, metadata.member("config"));
  out.config = dump_json(*config);
  TARN_TRY(const Json* files, header.array("files"));
  for (const Json& entry : *files) {
    const JsonObject file(entry, subject);
    TARN_TRY(std::string name, file.text("name"));
    TARN_TRY(const std::int64_t offset, file.integer("offset", 0));
    TARN_TRY(const std::int64_t length, file.integer("length", 0));
    const Extent extent{body.offset + static_cast<std::uint64_t>(offset),
                        static_cast<std::uint64_t>(length)};
    if (!extent.lies_within(body)) {
      return corrupt("the full-text index is truncated: it lacks part of ", quote(name));
    }
    out.files.push_back({std::move(name), extent});
  }
  return out;
}

}  // namespace detail

/// Whether the first bytes of a file are the magic number of Paimon's full-text index.
inline bool is_full_text_index(Bytes head) {
  return as_text(head).starts_with(detail::full_text_magic);
}

/// Takes two reads, and needs no library.
template <Source S>
Result<FullTextEnvelope> read_full_text_envelope(const S& source, const Context& context = {}) {
  TARN_TRY(
      const Buffer prefix,
      read_extent(source, {0, std::min(source.size(), detail::full_text_prefix_size)}, context));
  TARN_TRY(const Extent header, detail::find_full_text_header(prefix.bytes));
  TARN_TRY(const Buffer json, read_extent(source, header, context));
  return detail::parse_full_text_header(json.bytes, {header.end(), source.size() - header.end()},
                                        context.limits);
}

}  // namespace tarn::inline v1
