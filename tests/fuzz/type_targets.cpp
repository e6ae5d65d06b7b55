// Vortex types, and the text that people write: types, predicates and options.

#include <tarn/arrow/row_filter.hpp>
#include <tarn/file_index/data_file_index_writer.hpp>
#include <tarn/global_index/btree_writer.hpp>
#include <tarn/global_index/read_options.hpp>
#include <tarn/global_index/vector/options.hpp>
#include <tarn/maintenance/detail/coalescing.hpp>
#include <tarn/maintenance/plan.hpp>
#include <tarn/maintenance/scalar_family.hpp>
#include <tarn/maintenance/search_families.hpp>
#include <tarn/table/detail/retry.hpp>
#include <tarn/types/predicate_parser.hpp>
#include <tarn/types/type_parser.hpp>
#include <tarn/vortex/arrow.hpp>
#include <tarn/vortex/paimon.hpp>

#include "fuzz/seeds.hpp"
#include "vortex/types.hpp"

namespace tarn::test::fuzz {
namespace {

/// A file if the line says so, and otherwise a bare type.
void run_vortex(const Input& input, Probe& probe) {
  const auto type = probe.ask(
      "type", input.line(0) == "file"
                  ? vortex::read_dtype(probe.source(input.body), keep_unknown, probe.context)
                  : vortex::parse_dtype(input.body, keep_unknown, probe.context));
  if (!type) return;
  probe.note<std::string>("type", type->to_string());
  Probe::check(vortex::to_paimon(*type, vortex::ForeignExtensions::use_storage));
  if (const auto arrow = vortex::to_arrow(*type); Probe::check(arrow)) {
    Probe::check(vortex::from_arrow(**arrow, keep_unknown));
  }
  require(ok(vortex::parse_dtype(serialized(*type), keep_unknown)) == *type, "a type is stable");
}

std::vector<Input> vortex_seeds() {
  std::vector<Input> seeds;
  for (auto& [name, bytes] : goldens_below("vortex")) {
    const DType type = ok(vortex::read_dtype(MemorySource(Bytes(bytes)), keep_unknown));
    seeds.push_back({{"file"}, bytes});
    seeds.push_back({{"type"}, serialized(type)});
  }
  Random random(1);
  for (int i = 0; i < 10; ++i) seeds.push_back({{"type"}, serialized(random_dtype(random, 3))});
  return seeds;
}

/// Each line of `text` is `key=value`.
void read_options(std::string_view text, const Schema& schema, Probe& probe) {
  Options options;
  for (const std::string& line : Input::parse(as_bytes(std::string(text) + '\0')).lines) {
    const std::size_t equals = line.find('=');
    if (equals != std::string::npos) options.set(line.substr(0, equals), line.substr(equals + 1));
  }
  Probe::check(FileIndexOptions::parse(options));
  Probe::check(rename_file_index_columns(options, {{"k", "renamed"}}));
  Probe::check(IndexReadOptions::from(options));
  Probe::check(detail::RetryBudget::of(options));
  Probe::check(search_mode(options, "scalar"));
  IndexFamilies families = search_families();
  families.push_back(scalar_family(probe.context));
  probe.note("declared", validate_declarations({.fields = schema, .options = options}, families));
}

/// The lines are what the body is, and a schema.
void run_text(const Input& input, Probe& probe) {
  const std::string_view text = as_text(input.body);
  if (input.line(0) == "type") {
    Probe::check(parse_schema(text));
    const auto type = probe.ask("type", parse_type(text));
    if (type) require(ok(parse_type(type->to_string())) == *type, "a type's text is stable");
    return;
  }
  const auto schema = parse_schema(input.line(1));
  if (!Probe::check(schema)) return;
  if (input.line(0) == "options") return read_options(text, *schema, probe);
  const auto where = probe.ask("predicate", parse_predicate(text, *schema));
  if (!where) return;
  const auto rows = RowFilter::bind(*where, *schema);
  require(rows || rows.error().code() == ErrorCode::limit, "rows can decide whatever parses");
  for (const FloatOrder order : {FloatOrder::paimon, FloatOrder::ieee}) {
    const auto filter = bind_predicate(*where, *schema, {.float_order = order});
    if (Probe::check(filter)) filter->values.matches(Datum("text to test a pattern on"));
  }
}

std::vector<Input> text_seeds() {
  std::vector<Input> seeds;
  for (const char* folder : {"btree", "bitmap-global"}) {
    for (const Input& index : index_seeds(folder, "index")) {
      const std::string& where = index.lines[1 + seeds.size() % (index.lines.size() - 1)];
      seeds.push_back({{"predicate", index.lines[0]}, body_of(where)});
    }
  }
  const std::string columns = "k INT, s STRING, m MAP<STRING, BYTES>, v VECTOR<FLOAT, 4>, d DOUBLE";
  seeds.push_back(
      {{"predicate", columns},
       body_of(R"(NOT (`k` <=> -1e3 OR s LIKE 'a\_%') AND m['x'] = X'0a' AND d IS NAN)")});
  for (const char* where :
       {"r.m['a'][-1].x > 5 AND NOT ARRAY_CONTAINS(r.tags, 1) OR r.m.b IS NOT NULL",
        "DATE '2024-01-31' <= \"z\" AND z < TIMESTAMP '2024-02-01T13:00:00.5+01:00' OR z = "
        "'2024-03-01 00:00 -0330'",
        "(b OR 1 = NULL) IS NOT TRUE AND b IS DISTINCT FROM FALSE AND 1.5 IN (1, 2) AND TIME "
        "'12:00' > '11:00'"}) {
    seeds.push_back({{"predicate",
                      "b BOOL, z TIMESTAMPTZ, r STRUCT<tags: ARRAY<LONG>, m: MAP<TEXT, MAP<INT, "
                      "ROW(x REAL)>>>"},
                     body_of(where)});
  }
  seeds.push_back(
      {{"type"}, body_of("STRUCT<a: CHARACTER VARYING(3), \"b\": TIMESTAMP WITH TIME ZONE>")});
  seeds.push_back({{"type"},
                   body_of("ROW<`a b` ARRAY<DECIMAL(10, 2) NOT NULL>, t TIMESTAMP(3) WITH "
                           "LOCAL TIME ZONE, m MAP<CHAR(2), MULTISET<VECTOR<FLOAT, 3>>>>")});
  seeds.push_back({{"options", columns}, body_of(R"(file-index.bitmap.columns=k, m[x]
file-index.bitmap.k.index-block-size=16 kb
file-index.in-manifest-threshold=500 B
file-index.format.version=2
global-index.btree.index-columns=k,s
fields.k.global-index.btree.index.options={"block-size": "1 mb", "compression": "zstd"}
btree-index.bloom-filter.enabled=true
sorted-index.records-per-file=1000
global-index.vector.index-columns=v
fields.v.global-index.vector.index-type=ivf-flat
ivf-flat.distance.metric=l2
ivf-flat.train.sample-ratio=0.5
global-index.search-mode=fast
commit.max-retry-wait=10 s
row-tracking.enabled=true
data-evolution.enabled=true)")});
  return seeds;
}

}  // namespace

std::vector<Target> type_targets() {
  return {{"vortex", run_vortex, vortex_seeds}, {"text", run_text, text_seeds}};
}

}  // namespace tarn::test::fuzz
