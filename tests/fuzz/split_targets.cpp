// Splits, and the small formats inside and beside them.

#include <set>

#include <tarn/global_index/btree_reader.hpp>
#include <tarn/meta/binary_row_writer.hpp>
#include <tarn/meta/deletion_vector.hpp>
#include <tarn/scan/split_scanner.hpp>
#include <tarn/split/decode.hpp>
#include <tarn/split/encode.hpp>
#include <tarn/types/predicate_parser.hpp>
#include <tarn/types/type_parser.hpp>

#include "fuzz/golden_store.hpp"

namespace tarn::test::fuzz {
namespace {

const std::vector<TableSchema>& schemas_of(const std::string& table) {
  static std::map<std::string, std::vector<TableSchema>> parsed;
  const auto texts = GoldenStore::schema_texts(table);
  std::vector<TableSchema>& schemas = parsed[texts.empty() ? "" : table];
  while (schemas.size() < texts.size())
    schemas.push_back(ok(parse_table_schema(texts[schemas.size()])));
  return schemas;
}

/// The lines are a table's name and then conditions.
void run_split(const Input& input, Probe& probe) {
  const auto split = probe.ask("decode", decode_split(input.body, probe.context));
  require(view_split(input.body, probe.context).ok() == split.ok(), "a view makes every check");
  if (!split) return;
  if (const auto encoded = encode_split(*split); Probe::check(encoded)) {
    require(ok(encode_split(ok(decode_split(*encoded)))) == *encoded, "an encoding is stable");
  }
  const std::vector<TableSchema>& schemas = schemas_of(input.line(0));
  if (schemas.empty()) return;
  GoldenStore store(probe);
  for (const std::string& line : input.lines_from(1)) {
    const auto where = parse_predicate(line, schemas.back().fields);
    if (!where) continue;
    const auto scanner = SplitScanner::create(schemas, *where, store, {}, probe.context);
    if (!Probe::check(scanner)) continue;
    const auto plan = probe.ask(line, scanner->plan(*split));
    if (!plan) continue;
    std::string counts;
    for (const FilePlan& file : plan->files) {
      std::uint8_t filter[100];
      file.rows.fill_bytes(file.rows.row_count() / 2, filter);
      counts += detail::concat(file.rows.count(), " ");
    }
    probe.note<std::string>(line, counts);
  }
}

std::vector<Input> split_seeds() {
  std::vector<Input> seeds = GoldenStore::split_seeds();
  for (auto& [path, bytes] : goldens_below("splits")) {
    if (path.ends_with(".bin") && path.find("deletions") == std::string::npos)
      seeds.push_back({{}, bytes});
  }
  seeds.push_back({{}, read_file(golden("index-query/split.bin"))});
  return seeds;
}

void read_field(const detail::BinaryFields& fields, std::size_t i, const DataType& type,
                int& budget) {
  // Slots may share their bytes, so a small row can stand for a huge one.
  if (--budget < 0 || fields.is_null(i)) return;
  if (type.kind() == TypeKind::row) {
    const auto row = fields.row(i, type.children().size());
    for (std::size_t k = 0; Probe::check(row) && k < row->size(); ++k) {
      read_field(*row, k, type.children()[k].type, budget);
    }
  } else if (type.kind() == TypeKind::array) {
    const DataType& element = type.children()[0].type;
    const auto array = fields.array(i, element);
    for (std::size_t k = 0; Probe::check(array) && k < array->size() && budget > 0; ++k) {
      read_field(*array, k, element, budget);
    }
  } else if (const auto value = fields.datum(i, type); Probe::check(value)) {
    format_datum(**value, type);
  }
}

/// The line is a schema.
void run_binary_row(const Input& input, Probe& probe) {
  const auto schema = parse_schema(input.line(0));
  const auto row = probe.ask("row", BinaryRow::deserialize(Buffer{input.body}));
  if (!schema || !row) return;
  require(row->serialize() == input.body, "a row keeps its bytes");
  int budget = 10'000;
  for (std::size_t i = 0; i < std::min(schema->size(), row->size()); ++i) {
    read_field(*row, i, (*schema)[i].type, budget);
  }
}

std::vector<Input> binary_row_seeds() {
  std::string columns;
  for (const Field& field : schemas_of("types").back().fields) {
    columns += (columns.empty() ? "" : ", ") + field.name + " " + field.type.to_string();
  }
  const Split split = ok(decode_split(read_file(golden("scan/types-0.split"))));
  const BinaryRow& bounds = split.data_files.at(0).value_stats.max_values;

  BinaryArrayWriter names(2, types::string());
  names.add_text("longer than a slot");
  names.add_null();
  BinaryRowWriter inner(2);
  inner.add_array(ok(std::move(names).finish()));
  inner.add_datum(Datum::of_timestamp(5, 7), types::timestamp(9));
  BinaryRowWriter outer(2);
  outer.add_row(ok(std::move(inner).finish()));
  outer.add_datum(Datum(-12345), types::decimal(30, 2));
  return {{{columns}, bounds.serialize()},
          {{"r ROW<a ARRAY<STRING>, t TIMESTAMP(9)>, d DECIMAL(30, 2)"},
           ok(std::move(outer).finish()).serialize()}};
}

/// A deletion file or, since its vectors are those, a bare Roaring bitmap.
void run_deletion_vectors(const Input& input, Probe& probe) {
  for (const auto read : {deserialize_roaring32, deserialize_roaring64}) {
    const auto rows = read(input.body, probe.context);
    if (!Probe::check(rows)) continue;
    require(ok(deserialize_roaring64(serialize_roaring64(*rows))) == *rows, "a bitmap is stable");
  }
  const AnySource source = probe.source(input.body);
  const auto vectors = probe.ask("file", read_deletion_file(source, probe.context));
  if (!vectors) return;
  for (const DeletionVector& vector : *vectors) {
    const auto alone =
        probe.ask(detail::concat("at ", vector.offset),
                  read_deletion_vector(source, {"", vector.offset, vector.length}, probe.context));
    require(alone ? *alone == vector.positions : alone.error().code() == ErrorCode::io,
            "a vector reads the same alone");
  }
}

std::vector<Input> deletion_seeds() {
  std::vector<Input> seeds{{{}, read_file(golden("splits/2.0.0/deletions-32.bin"))},
                           {{}, read_file(golden("splits/2.0.0/deletions-64.bin"))}};
  for (auto& [name, bytes] : goldens_below("rows")) {
    if (name.ends_with(".bin") && (bytes.size() < 200 || name.starts_with("every")))
      seeds.push_back({{}, bytes});
  }
  return seeds;
}

void run_lzo(const Input& input, Probe& probe) {
  ByteVector out(1 << 16);
  const auto size = probe.ask("size", detail::lzo_decompress(input.body, out));
  if (!size || *size == 0) return;
  ByteVector exact(*size);
  require(ok(detail::lzo_decompress(input.body, exact)) == *size &&
              std::equal(exact.begin(), exact.end(), out.begin()),
          "the output needs no spare room");
  ByteVector tight(*size - 1);
  require(!detail::lzo_decompress(input.body, tight), "the output keeps to its room");
}

/// The streams that Java put into BTree files, caught on their way to the decoder.
std::vector<Input> lzo_seeds() {
  static std::vector<Input> caught;
  Codecs catching = all_codecs;
  catching.lzo.decompress = [](Bytes in, std::span<std::byte> out) {
    caught.push_back({{}, body_of(as_text(in))});
    return detail::lzo_decompress(in, out);
  };
  for (const std::string name : {"bigint", "long-matches", "string"}) {
    const ByteVector file = read_file(golden("btree/lzo-" + name + "/index.bin"));
    ok(BTreeReader<AnySource>::verify(MemorySource(Bytes(file)), {}, {.codecs = &catching}));
  }
  const auto by_body = [](const Input& a, const Input& b) {
    return as_text(a.body) < as_text(b.body);
  };
  const std::set<Input, decltype(by_body)> distinct(caught.begin(), caught.end());
  caught.clear();
  return {distinct.begin(), distinct.end()};
}

}  // namespace

std::vector<Target> split_targets() {
  return {
      {"split", run_split, split_seeds},
      {"binary-row", run_binary_row, binary_row_seeds},
      {"deletion-vector", run_deletion_vectors, deletion_seeds, Target::Kind::checksummed_parser},
      {"lzo", run_lzo, lzo_seeds}};
}

}  // namespace tarn::test::fuzz
