#include "fuzz/target.hpp"

#include <algorithm>
#include <utility>

namespace tarn::test::fuzz {
namespace {

struct Checksummed {
  ByteVector bytes;
  std::uint32_t checksum;  ///< Which may go on from that of earlier bytes.
};

/// All that a run took the CRC-32 of.
std::vector<Checksummed> checksummed_bytes(const Target& target, const Input& input) {
  static std::vector<Checksummed> seen;
  Codecs watching = all_codecs;
  watching.crc32 = [](std::uint32_t crc, Bytes bytes) {
    seen.push_back({{bytes.begin(), bytes.end()}, libdeflate_crc(crc, bytes)});
    return seen.back().checksum;
  };
  Probe probe(watching);
  target.run(input, probe);
  return std::exchange(seen, {});
}

void zero_each(ByteVector& body, Bytes wanted) {
  for (auto at = body.begin();
       (at = std::search(at, body.end(), wanted.begin(), wanted.end())) != body.end();) {
    at = std::fill_n(at, wanted.size(), std::byte{0});
  }
}

}  // namespace

const Codecs& Target::fuzzing_codecs() const {
  static const Codecs blind = [] {
    Codecs codecs = all_codecs;
    codecs.crc32 = [](std::uint32_t /*crc*/, Bytes /*bytes*/) { return 0U; };
    return codecs;
  }();
  return kind == Kind::checksummed_parser ? blind : all_codecs;
}

std::vector<Input> Target::fuzzing_seeds() const {
  std::vector<Input> inputs = seeds();
  if (kind != Kind::checksummed_parser) return inputs;
  for (Input& input : inputs) {
    for (const Checksummed& covered : checksummed_bytes(*this, input)) {
      std::byte stored[4];
      detail::store_le(stored, covered.checksum);
      zero_each(input.body, stored);
      std::reverse(std::begin(stored), std::end(stored));
      zero_each(input.body, stored);
    }
  }
  return inputs;
}

std::vector<Extent> Target::checksummed_parts(const Input& input) const {
  std::vector<Extent> parts;
  for (const auto& [covered, checksum] : checksummed_bytes(*this, input)) {
    const std::size_t at = as_text(input.body).find(as_text(covered));
    if (at != std::string_view::npos && at == as_text(input.body).rfind(as_text(covered))) {
      parts.push_back({at, covered.size()});
    }
  }
  return parts;
}

const std::vector<Target>& all_targets() {
  static const std::vector<Target> all = [] {
    std::vector<Target> targets;
    for (const auto group :
         {index_targets, fm_targets, split_targets, table_targets, sidecar_targets, catalog_targets,
          key_index_targets, type_targets, c_targets, differential_targets}) {
      for (Target& target : group()) targets.push_back(std::move(target));
    }
    return targets;
  }();
  return all;
}

}  // namespace tarn::test::fuzz
