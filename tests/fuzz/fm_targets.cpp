// fm indexes. The lines are a schema and then conditions.

#include <tarn/global_index/fm_reader.hpp>
#include <tarn/types/predicate_parser.hpp>

#include "fuzz/seeds.hpp"

namespace tarn::test::fuzz {
namespace {

/// Once with every answer, and once as a table reads: by cost, in batches and through a cache.
void run_fm(const Input& input, Probe& probe) {
  const Field column{"k", types::string()};
  const AnySource source = probe.source(input.body);
  BlockCache cache(8'000, &probe.memory);
  Context context = probe.context;
  for (const bool as_table : {false, true}) {
    const std::string way = as_table ? "as a table: " : "alone: ";
    if (as_table) context.cache = &cache;
    context.reads.gap = as_table ? 1 << 20 : 0;
    const auto reader = probe.ask(way, FmReader::open(source, column, context, {as_table}));
    if (!reader) continue;
    for (const std::string& line : input.lines_from(1)) {
      const auto where = parse_predicate(line, {&column, 1});
      if (!where) continue;
      const auto match = probe.ask(way + line, reader->query(*where));
      if (!match || match->is_unknown()) continue;
      require(match->rows().count_in(reader->rows()) == match->rows().count(),
              "rows are the file's");
    }
  }
  probe.note("verify", FmReader::verify(source, probe.context));
}

/// A compressed directory would hide its blocks' checksums, which the fuzzer must blank.
std::vector<Input> fm_seeds() {
  std::vector<Input> seeds = index_seeds("fm", "index");
  Codecs none;
  none.lzo = {};
  std::erase_if(seeds, [&](const Input& seed) {
    return !FmReader::verify(MemorySource(Bytes(seed.body)), {.codecs = &none});
  });
  for (Input& seed : seeds) seed.lines.emplace_back("k LIKE '%a%b' OR k LIKE '%b%' OR k IS NULL");
  return seeds;
}

}  // namespace

std::vector<Target> fm_targets() {
  return {{"fm", run_fm, fm_seeds, Target::Kind::checksummed_parser}};
}

}  // namespace tarn::test::fuzz
