// A table's metadata: Avro files, schemas, snapshots and the messages of maintenance.

#include <tarn/avro.hpp>
#include <tarn/maintenance/scalar_family.hpp>
#include <tarn/maintenance/serialization.hpp>
#include <tarn/scan/table_scan.hpp>
#include <tarn/types/predicate_parser.hpp>

#include "fuzz/golden_store.hpp"

namespace tarn::test::fuzz {
namespace {

/// Reads a value in every way that it allows, and returns how many those are.
std::size_t walk_avro(const AvroView& view) {
  std::size_t ways = 0;
  for (const DataType& type : {types::float32(), types::float64(), types::decimal(38, 2),
                               types::time(), types::timestamp(), types::string()}) {
    if (view.value(type).ok()) ++ways;
  }
  for (const char* name : {"a", "c", "d", "_FILE", "_FILE_NAME", "_CREATION_TIME"}) {
    if (const auto member = view.member(name)) ways += walk_avro(*member);
  }
  for (std::size_t i = 0; i < view.entry_count().value_or(0); ++i) {
    ways += walk_avro(view.entry(i).first) + walk_avro(view.entry(i).second);
  }
  for (std::size_t i = 0; !view.entry_count() && i < view.element_count().value_or(0); ++i) {
    ways += walk_avro(view.element(i));
  }
  return ways;
}

Result<std::string> walk_avro_file(const AnySource& source, const Context& context) {
  TARN_TRY(AvroReader reader, AvroReader::open(source, context));
  for (std::size_t ways = 0;;) {
    TARN_TRY(const auto record, reader.next());
    if (!record) return std::to_string(ways);
    ways += walk_avro(*record);
  }
}

void run_avro(const Input& input, Probe& probe) {
  probe.note("views", walk_avro_file(probe.source(input.body), probe.context));
  probe.note("records", describe_avro_file(probe.source(input.body), probe.context));
}

detail::AvroFile open_avro(Bytes file) {
  return ok(detail::AvroFile::open(MemorySource(file), {.codecs = &all_codecs}));
}

/// An uncompressed file of one block. `counted_records` is a byte for their number, and then them.
ByteVector avro_file_of(const detail::AvroSchema& schema, Bytes counted_records) {
  detail::ByteWriter out;
  out.append(ok(detail::AvroWriter(schema, {}, {}).finish()));
  if (counted_records.empty()) return out.to_vector();
  detail::write_avro_long(out, std::to_integer<std::int64_t>(counted_records[0]));
  detail::write_avro_bytes(out, counted_records.subspan(1));
  out.zeros(detail::avro_marker_size);
  return out.to_vector();
}

ByteVector counted_records_of(Bytes file) {
  const detail::AvroFile avro = open_avro(file);
  detail::ByteWriter out;
  out.u8(0);
  std::uint8_t count = 0;
  ok(avro.for_each([&](const detail::AvroValue& record) {
    ++count;
    return detail::write_avro_value(out, avro.schema().root(), record);
  }));
  *out.data() = std::byte{count};
  return out.to_vector();
}

std::vector<Input> avro_seeds() {
  std::vector<Input> seeds;
  for (const auto& [path, bytes] : GoldenStore::files()) {
    if (path.find("/codec-") != std::string::npos && path.find("/manifest/") != std::string::npos &&
        path.ends_with("-0")) {
      seeds.push_back({{}, bytes});
    }
  }
  // What manifests do not use.
  const auto schema = ok(detail::AvroSchema::parse(R"({"type":"record","name":"r","fields":[
      {"name":"a","type":{"type":"map","values":["null","double","boolean"]}},
      {"name":"b","type":{"type":"enum","name":"e","symbols":["x","y"]}},
      {"name":"c","type":{"type":"fixed","name":"f","size":2}},
      {"name":"d","type":{"type":"array","items":"float"}},{"name":"e","type":"f"}]})",
                                                   {}));
  seeds.push_back(
      {{}, avro_file_of(schema, hex("01 02 0261 0401 00 02 abcd 01 08 0000803f 00 1234"))});
  return seeds;
}

/// The body is a message without its checksum.
void run_message(const Input& input, Probe& probe) {
  detail::ByteWriter message;
  message.append(input.body);
  message.le<std::uint32_t>(libdeflate_crc(0, input.body));
  const Limits& limits = probe.context.limits;
  probe.note("plan", decode_message<MaintenancePlan>(message.bytes(), limits));
  probe.note("task", decode_message<ShardTask>(message.bytes(), limits));
  probe.note("result", decode_message<ShardResult>(message.bytes(), limits));
}

Result<MaintenancePlan> plan_upkeep(const TableView& view) {
  const IndexFamilies families{scalar_family(view.table().context())};
  const Options overrides{{"global-index.btree.index-columns", "k,id"}};
  TARN_TRY(const auto declared, validate_declarations(view.schema(), families, overrides));
  return plan_indexes(view, declared, families);
}

/// A name without a folder is of one in goldens/table.
std::string location_of(const std::string& name) {
  return detail::concat(name.find('/') == name.npos ? "goldens/table/" : "goldens/", name,
                        "/table");
}

/// The lines are a golden table, one of its files, and then conditions. The body replaces the file,
/// or just the records of a manifest, which are otherwise compressed and behind a long header.
void run_table(const Input& input, Probe& probe) {
  if (input.line(0) == "message") return run_message(input, probe);
  const std::string location = location_of(input.line(0));
  const auto original = GoldenStore::files().find(location + "/" + input.line(1));
  if (original == GoldenStore::files().end()) return;
  const ByteVector file = input.line(1).starts_with("manifest/")
                              ? avro_file_of(open_avro(original->second).schema(), input.body)
                              : input.body;
  GoldenStore store(probe);
  store.replace(original->first, file);
  const auto table = probe.ask("open", Table::open(store, location, probe.context));
  if (!table) return;
  // This view reads only the manifests that a query needs, and trusts their lists to say which.
  if (const auto lazy = probe.ask("lazy view", SnapshotView::open(*table, {}, probe.context))) {
    for (const std::string& line : input.lines_from(2)) {
      const auto where = parse_predicate(line, lazy->schema().fields);
      if (!where) continue;
      const auto plan = probe.ask(line, plan_table(*lazy, {.where = *where}, probe.context));
      if (plan) probe.note<std::string>(line, std::to_string(plan->pruned.selected()));
    }
  }
  const auto view = probe.ask("view", TableView::latest(*table));
  if (!view) return;

  for (const std::string& line : input.lines_from(2)) {
    const auto where = parse_predicate(line, view->schema().fields);
    if (!where) continue;
    const auto plan = probe.ask(line, plan_table(*view, *where));
    if (plan) probe.note<std::string>(line, std::to_string(plan->pruned.selected()));
  }
  probe.note("deleted", deleted_rows(*view));
  probe.note("upkeep", plan_upkeep(*view));
}

/// The files that a scan of the latest snapshot reads.
void add_table_seeds(const std::string& name, const std::string& where, std::vector<Input>& seeds) {
  Probe probe;
  GoldenStore store(probe);
  const std::string location = location_of(name);
  const TableView view = ok(TableView::latest(ok(Table::open(store, location, probe.context))));
  const Snapshot& snapshot = *view.snapshot();
  std::vector<std::string> paths{"schema/schema-0", "snapshot/LATEST",
                                 detail::concat("snapshot/snapshot-", snapshot.id)};
  if (snapshot.index_manifest) paths.push_back("manifest/" + *snapshot.index_manifest);
  for (const std::string& list : {snapshot.base_manifest_list, snapshot.delta_manifest_list}) {
    paths.push_back("manifest/" + list);
    for (const auto& meta : ok(detail::read_manifest_list(view.table(), list)))
      paths.push_back("manifest/" + meta.file_name);
  }
  const bool has_row_ids = view.schema().primary_keys.empty();
  for (const IndexEntry& entry : view.indexes()) {
    if (has_row_ids) paths.push_back("index/" + entry.file_name);
  }
  for (const std::string& path : paths) {
    const ByteVector& file = GoldenStore::files().at(detail::concat(location, "/", path));
    seeds.push_back(
        {{name, path, where}, path.starts_with("manifest/") ? counted_records_of(file) : file});
  }
  if (view.indexes().empty() || !has_row_ids) return;
  const MaintenancePlan plan = ok(plan_upkeep(view));
  for (ByteVector message :
       {encode_message(plan), encode_message(plan.tasks.at(0)),
        encode_message(ShardResult{"btree", 2, {0, 9}, view.indexes().back()})}) {
    message.resize(message.size() - 4);
    seeds.push_back({{"message"}, message});
  }
}

std::vector<Input> table_seeds() {
  std::vector<Input> seeds;
  add_table_seeds("history-2.1.1", "k BETWEEN 3 AND 20 OR (day = 2 AND s > 'a')", seeds);
  add_table_seeds("partitions-cast", "id > 0", seeds);
  add_table_seeds("key-plans/fixed", "id IN (15, 63) AND tag <> 't3'", seeds);
  add_table_seeds("key-plans/indexed", "v < 110 AND tag = 't2'", seeds);
  return seeds;
}

}  // namespace

std::vector<Target> table_targets() {
  return {{"avro", run_avro, avro_seeds, Target::Kind::checksummed_parser},
          {"table", run_table, table_seeds}};
}

}  // namespace tarn::test::fuzz
