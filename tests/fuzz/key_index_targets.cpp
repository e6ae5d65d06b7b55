// The list of data files that a primary-key table's index covers.

#include <tarn/table/detail/payload_sources.hpp>
#include <tarn/table/table.hpp>

#include "fuzz/golden_store.hpp"

namespace tarn::test::fuzz {
namespace {

/// Checks what a planner takes for granted, and describes the files.
Result<std::string> checked_sources(Bytes meta) {
  TARN_TRY(const auto sources, detail::parse_payload_sources(meta));
  std::string text;
  std::uint64_t next = 0;
  for (const detail::PayloadSource& file : sources.files) {
    require(sources.find(file.file_name) == &file, "each file is found by its name");
    require(file.first_ordinal == next && file.row_count <= max_row_id - next, "ordinals adjoin");
    next += file.row_count;
    text += detail::concat(file.file_name, " to ", next, ";");
  }
  require(next == sources.row_count, "the files are all of the payload");
  return text;
}

void run_sources(const Input& input, Probe& probe) {
  probe.note("files", checked_sources(input.body));
}

std::vector<Input> sources_seeds() {
  Probe probe;
  GoldenStore store(probe);
  const Table table = ok(Table::open(store, "goldens/key-plans/indexed/table", probe.context));
  std::vector<Input> seeds;
  for (const IndexEntry& entry : ok(table.indexes(*ok(table.latest_snapshot())))) {
    if (entry.global) seeds.push_back({{}, *entry.global->source_meta});
  }
  return seeds;
}

}  // namespace

std::vector<Target> key_index_targets() {
  return {{"payload-sources", run_sources, sources_seeds}};
}

}  // namespace tarn::test::fuzz
