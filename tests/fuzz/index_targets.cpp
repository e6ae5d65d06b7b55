// Index files. The lines are a schema and then conditions.

#include <tarn/file_index/container_reader.hpp>
#include <tarn/file_index/data_file_index_writer.hpp>
#include <tarn/global_index/bitmap_reader.hpp>
#include <tarn/global_index/btree_reader.hpp>
#include <tarn/global_index/detail/composite/kind.hpp>
#include <tarn/global_index/full_text/envelope.hpp>
#include <tarn/global_index/vector/ivf_flat_reader.hpp>
#include <tarn/rows/row_selection.hpp>
#include <tarn/types/predicate_parser.hpp>
#include <tarn/types/type_parser.hpp>

#include "fuzz/seeds.hpp"
#include "support/random.hpp"

namespace tarn::test::fuzz {
namespace {

constexpr TopN first_three{.limit = 3, .with_ties = true};
constexpr TopN last_two{.limit = 2, .descending = true, .nulls_first = true};

/// Calls `visit(question, predicate)` for each line after the first that is a condition.
void for_each_condition(const Input& input, const Schema& schema, const auto& visit) {
  for (const std::string& line : input.lines_from(1)) {
    if (const auto where = parse_predicate(line, schema)) visit(line, *where);
  }
}

/// A host goes on to use the rows, which is when a malformed bitmap would do harm.
Result<Match> used(Result<Match> match) {
  if (!match || match->is_unknown()) return match;
  std::uint32_t indexes[256];
  const RowSelection rows = RowSelection::of(max_row_id, match->rows());
  require(rows.fill_indexes(0, indexes) == rows.count_in(0, 256), "a selection counts its rows");
  return match;
}

void run_container(const Input& input, Probe& probe) {
  const auto schema = parse_schema(input.line(0));
  if (!schema) return;
  const auto reader =
      probe.ask("open", ContainerReader::open(probe.source(input.body), *schema, probe.context));
  if (!reader) return;
  for_each_condition(input, *schema, [&](const std::string& question, const Predicate& where) {
    probe.note(question, used(reader->query(where)));
  });
  probe.note("top", reader->top_n("k", first_three));
}

void run_payload(std::string_view type, const Input& input, Probe& probe) {
  const auto schema = parse_schema(input.line(0));
  if (!schema || schema->empty()) return;
  const auto reader = probe.ask(
      "open", open_payload(type, probe.source(input.body), schema->front().type, probe.context));
  if (!reader) return;
  for_each_condition(input, *schema, [&](const std::string& question, const Predicate& where) {
    const auto filter = bind_predicate(where, {schema->data(), 1});
    if (!filter) return;
    probe.note(question,
               used(evaluate(*filter, [&](const std::string&, const ColumnFilter& values) {
                 return (*reader)->query(values);
               })));
  });
  const RowSet among{0, 2, 5, 66'000};
  probe.note("first", (*reader)->top_n(first_three, nullptr));
  probe.note("last", (*reader)->top_n(last_two, &among));
}

/// The goldens are all of version 1, and too short for bitsets or for a second read.
Input long_container(const std::vector<FileIndexSpec>& indexes, int version) {
  Random random(1);
  std::vector<std::optional<Datum>> cells;
  for (std::uint64_t row = 0; row < 67'000; ++row) {
    cells.emplace_back(row < 9'000 ? random.below(2) : row / 9'000);
  }
  cells.emplace_back();
  auto writer = ok(DataFileIndexWriter::create(Schema{{"k", types::integer()}},
                                               {.format_version = version, .indexes = indexes}));
  ok(writer.add_column("k", cells));
  MemorySink sink;
  ok(writer.write_to(sink));
  return {{"k INT", "k = 1", "k BETWEEN 1 AND 6", "k NOT IN (0, 7) OR k IS NULL"}, sink.take()};
}

std::vector<Input> container_seeds() {
  std::vector<Input> seeds = index_seeds("file-index", "bloom-filter");
  const std::vector<FileIndexSpec> all{{"k", "bloom-filter", {{"items", "9"}}},
                                       {"k", "bitmap"},
                                       {"k", "range-bitmap"},
                                       {"k", "bsi"}};
  for (const int version : {1, 2}) {
    seeds.push_back(long_container(all, version));
    seeds.push_back(long_container({all[0]}, version));
  }
  seeds.push_back({{"m MAP<STRING, INT>", "m['a'] = 1", "m['b'] IS NULL"},
                   read_file(golden("file-index/map-keys.bin"))});
  return seeds;
}

std::vector<Input> payload_seeds(const std::string& type) {
  std::vector<Input> seeds = index_seeds("file-index", type);
  if (type != "bloom-filter") seeds.push_back(long_container({{"k", type}}, 1));
  for (Input& seed : seeds) {
    const auto directory = ok(read_container_directory(MemorySource(Bytes(seed.body))));
    const Extent payload = directory.entries.at(0).payload.value_or(Extent{});
    seed.body = body_of(as_text(seed.body).substr(payload.offset, payload.size));
  }
  return seeds;
}

constexpr const char* payload_types[] = {"bloom-filter", "bitmap", "range-bitmap", "bsi"};

template <std::size_t i>
Target payload_target() {
  return {payload_types[i],
          [](const Input& input, Probe& probe) { run_payload(payload_types[i], input, probe); },
          [] { return payload_seeds(payload_types[i]); }};
}

/// Once as a small file is read, whole, and once block by block through a cache.
template <class Reader>
void run_global_index(const Input& input, Probe& probe) {
  const auto schema = parse_schema(input.line(0));
  if (!schema || schema->empty()) return;
  const Field& column = schema->front();
  const AnySource source = probe.source(input.body);
  for (const IndexReadOptions& options : {IndexReadOptions{}, IndexReadOptions{1, 2'000}}) {
    const std::string way = options.cache_size == 0 ? "whole: " : "in blocks: ";
    const auto reader = probe.ask(way, Reader::open(source, column, probe.context, options));
    if (!reader) continue;
    for_each_condition(input, *schema, [&](const std::string& question, const Predicate& where) {
      probe.note(way + question, used(reader->query(where)));
    });
    probe.note(way + "top", reader->top_n(options.cache_size == 0 ? first_three : last_two));
    probe.context.kernels = nullptr;
  }
  probe.note("verify", Reader::verify(source, detail::key_type_of(column.type), probe.context));
  probe.note("verify untyped", Reader::verify(source, std::nullopt, probe.context));
  Probe::check(IndexMeta::parse(input.body, detail::key_type_of(column.type)));
}

Result<RowSet> walked_rows(const IndexReader& reader, const Filter& filter, KeyWalk how,
                           const Context& context) {
  TARN_TRY(const auto cursor, reader.composite_keys(filter, how, context));
  RowSet rows;
  // A few bytes can hold a bitmap of any number of rows.
  for (int batches = 0; batches < 100; ++batches) {
    KeyBatch batch;
    TARN_TRY(const bool has_batch, cursor->next(batch, context));
    if (!has_batch) break;
    for (const std::uint64_t id : batch.ids) rows.add(id);
  }
  return rows;
}

/// As `run_global_index`. The key is all of the schema.
void run_composite(const Input& input, Probe& probe) {
  const auto schema = parse_schema(input.line(0));
  if (!schema) return;
  const Field key = index_key(*schema);
  const AnySource source = probe.source(input.body);
  for (const IndexReadOptions& options : {IndexReadOptions{}, IndexReadOptions{1, 2'000}}) {
    const bool is_whole = options.cache_size == 0;
    const std::string way = is_whole ? "whole: " : "in blocks: ";
    const auto reader =
        probe.ask(way, CompositeBTreeReader::open(source, key, probe.context, options));
    if (!reader) continue;
    for_each_condition(input, *schema, [&](const std::string& question, const Predicate& where) {
      const auto filter = bind_predicate(where, *schema);
      if (!filter) return;
      probe.note(way + question, used(reader->query(*filter, probe.context)));
      Probe::check(reader->estimate(*filter, probe.context));
      Probe::check(detail::composite_may_match(input.body, key, *filter));
      if (question != input.line(1)) return;
      probe.note(way + "count", reader->count(*filter, probe.context));
      probe.note(way + "walk", walked_rows(*reader, *filter, {is_whole}, probe.context));
    });
  }
  probe.note("verify", CompositeBTreeReader::verify(source, key, probe.context));
}

void run_search_index(const Input& input, Probe& probe) {
  const AnySource source = probe.source(input.body);
  if (is_full_text_index(input.body)) {
    return probe.note("envelope", read_full_text_envelope(source, probe.context));
  }
  const auto header = probe.ask("header", read_vector_header(source, probe.context));
  if (!header || header->type != "ivf-flat") return;
  const auto reader = probe.ask("open", IvfFlatReader<AnySource>::open(source, probe.context));
  if (!reader) return;
  probe.note("verify", reader->verify());
  const std::vector<float> vector(header->dimension, 0.5F);
  const RowSet rows{1, 2, 3, 40};
  for (const VectorQuery& query : {VectorQuery{vector, 5}, VectorQuery{vector, 3, 2, 0, &rows}}) {
    const std::string question = query.rows ? "filtered" : "search";
    const auto hits = probe.ask(question, reader->search(query));
    if (!hits) continue;
    require(hits->size() <= query.top_k, "a search keeps to top_k");
    RowSet found;
    for (const Hit& hit : *hits) found.add(hit.row_id);
    require(!query.rows || (found - rows).empty(), "a search keeps to its filter");
    probe.note<RowSet>(question, found);
  }
}

std::vector<Input> search_seeds() {
  std::vector<Input> seeds;
  for (auto& [name, bytes] : goldens_below("search")) {
    if (!name.ends_with(".index")) continue;
    // Of the other algorithms, tarn reads only the header.
    if (!name.starts_with("ivf-flat") && is_vector_index(bytes)) bytes.resize(64);
    seeds.push_back({{}, bytes});
  }
  return seeds;
}

}  // namespace

std::vector<Target> index_targets() {
  return {{"container", run_container, container_seeds},
          payload_target<0>(),
          payload_target<1>(),
          payload_target<2>(),
          payload_target<3>(),
          {"btree", run_global_index<BTreeReader<AnySource>>,
           [] { return index_seeds("btree", "index"); }, Target::Kind::checksummed_parser},
          {"bitmap-global", run_global_index<BitmapGlobalReader<AnySource>>,
           [] { return index_seeds("bitmap-global", "index"); }, Target::Kind::checksummed_parser},
          {"btree-composite", run_composite, [] { return index_seeds("btree-composite", "index"); },
           Target::Kind::checksummed_parser},
          {"search-index", run_search_index, search_seeds}};
}

}  // namespace tarn::test::fuzz
