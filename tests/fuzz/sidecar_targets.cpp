// A manifest's sidecar.

#include <algorithm>
#include <cstdlib>
#include <functional>

#include <tarn/table/detail/sidecar.hpp>

#include "fuzz/target.hpp"
#include "support/sidecars.hpp"

namespace tarn::test::fuzz {
namespace {

template <class T>
bool is_absent_or_ascends(const std::optional<std::vector<T>>& list) {
  return !list || (!list->empty() && std::adjacent_find(list->begin(), list->end(),
                                                        std::greater_equal<>()) == list->end());
}

/// Checks what a planner takes for granted, and describes the blocks.
Result<std::string> checked_sidecar(const Buffer& file, std::uint64_t size, std::uint64_t records,
                                    const Context& context) {
  TARN_TRY(const auto sidecar, detail::parse_sidecar(file, size, records, context));
  std::string text;
  std::uint64_t end = sidecar.avro_header.bytes.size();
  for (const detail::SidecarBlock& block : sidecar.blocks) {
    require(block.extent.offset == end && block.extent.lies_within({0, size}), "blocks adjoin");
    require(block.records <= records, "blocks have no more records than the manifest");
    end = block.extent.end();
    records -= block.records;
    require(is_absent_or_ascends(block.partitions) && is_absent_or_ascends(block.buckets),
            "lists ascend");
    require(!block.partitions || block.partitions->back() < sidecar.partitions.size(),
            "a block's partitions exist");
    require(!block.buckets || block.buckets->front() >= 0, "no bucket is negative");
    text += detail::concat(block.records, " records to byte ", end, ";");
    if (!block.rows) continue;
    std::uint64_t next = 0;
    for (const RowRange rows : *block.rows) {
      require(next <= rows.first && rows.first <= rows.last && rows.last <= max_row_id,
              "row ranges ascend");
      next = rows.last + 1;
      text += detail::concat(rows.first, "-", rows.last, ";");
    }
  }
  require(end == size && records == 0, "the blocks are all of the manifest");
  return text;
}

/// The lines are the manifest's size and its number of records.
void run_sidecar(const Input& input, Probe& probe) {
  const auto number = [&](std::size_t i) {
    return std::strtoull(input.line(i).c_str(), nullptr, 10);
  };
  probe.note("blocks", checked_sidecar({input.body}, number(0), number(1), probe.context));
}

std::vector<Input> sidecar_seeds() {
  std::vector<Input> seeds;
  for (const auto& [name, files] : golden_sidecars()) {
    seeds.push_back(
        {{std::to_string(files.manifest.size()), std::to_string(files.records)}, files.sidecar});
  }
  return seeds;
}

}  // namespace

std::vector<Target> sidecar_targets() {
  return {{"sidecar", run_sidecar, sidecar_seeds, Target::Kind::checksummed_parser}};
}

}  // namespace tarn::test::fuzz
