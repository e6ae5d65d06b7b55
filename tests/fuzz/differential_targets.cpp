// Two ways to one answer, on valid input that the body's choices make.

#include <tarn/file_index/container_reader.hpp>
#include <tarn/file_index/data_file_index_writer.hpp>
#include <tarn/meta/binary_row_writer.hpp>
#include <tarn/meta/deletion_vector.hpp>
#include <tarn/split/decode.hpp>
#include <tarn/split/encode.hpp>

#include "fuzz/seeds.hpp"
#include "global_index/scenario.hpp"
#include "rows/kernel_twins.hpp"
#include "vortex/types.hpp"

namespace tarn::test::fuzz {
namespace {

void compare_global_index(Scenario& s, const Context& context) {
  const Built built = build(s.random.one_in(3) ? "bitmap" : "btree", s.type, s.rows, s.options());
  IndexFacts facts;
  if (s.random.one_in(2)) facts.meta = built.meta();
  if (s.dense && s.random.one_in(2)) facts.dense_row_count = s.rows.size();
  const auto reader = built.open(context, s.read_options(), facts);
  for (int i = 0; i < 4; ++i) {
    const Predicate where = s.predicate();
    require(ok(reader.query(where)) == Match::exact(s.scan(where)), "a global index equals a scan");
  }
}

void compare_file_index(Scenario& s, const Context& context) {
  std::vector<Key> keys;
  keys.reserve(s.rows.size());  // the cells point into them
  std::vector<std::optional<Datum>> cells;
  for (Row& row : s.rows) {
    row.id = cells.size();
    cells.emplace_back();
    if (!row.value.is_null())
      cells.back() = keys.emplace_back(ok(to_key(row.value, s.type))).view();
  }
  const FileIndexSpec index =
      s.random.pick(std::vector<FileIndexSpec>{{"k", "bloom-filter", {{"items", "100"}}},
                                               {"k", "bitmap", {{"version", "1"}}},
                                               {"k", "bitmap", {{"index-block-size", "200 b"}}},
                                               {"k", "range-bitmap", {{"chunk-size", "40 b"}}},
                                               {"k", "bsi"}});
  const Schema schema{{"k", s.type}};
  auto writer = DataFileIndexWriter::create(
      schema, {.format_version = s.random.one_in(2) ? 1 : 2, .indexes = {index}}, context);
  // Not every index holds every type, and `bsi` cannot hold the least BIGINT.
  if (!writer || !writer->add_column("k", cells)) return;
  MemorySink sink;
  ok(writer->write_to(sink));
  const auto reader = ok(ContainerReader::open(MemorySource(sink.take()), schema, context));
  for (int i = 0; i < 4; ++i) {
    const Predicate where = s.predicate();
    const Match match = ok(reader.query(where));
    if (match.is_unknown()) continue;
    const RowSet truth = s.scan(where);
    require(match.is_exact() ? match.rows() == truth : (truth - match.rows()).empty(),
            "a file index loses no row of a scan");
  }
}

void run_index_against_scan(const Input& input, Probe& probe) {
  Scenario scenario{Random(input.body)};
  probe.context.float_order = scenario.order;
  if (scenario.random.one_in(2)) probe.context.kernels = nullptr;
  (scenario.random.one_in(2) ? compare_global_index : compare_file_index)(scenario, probe.context);
}

void run_simd_against_scalar(const Input& input, Probe& /*probe*/) {
  if (input.body.empty()) return;
  const std::string choices = input.line(0);
  for (const Kernels* kernels : {&dispatched_kernels(), static_cast<const Kernels*>(nullptr)}) {
    Random random(as_bytes(choices));
    const std::string_view odd =
        KernelTwins(input.body, random, {.kernels = kernels}).first_difference();
    require(odd.empty(), std::string(odd) + " equals its twin");
  }
}

void round_trip_rows(Random& random) {
  const bool narrow = random.one_in(2);
  RowSet rows;
  for (auto pieces = random.below(6); pieces > 0; --pieces) {
    const std::uint64_t first = random.next() >> (narrow ? 34 : 29) >> random.below(30);
    const std::uint64_t count = random.next() >> 51 >> random.below(13);
    const std::uint64_t step = 1 + random.below(4);
    for (std::uint64_t i = 0; i < count; ++i) rows.add(first + i * step);
  }
  require(ok(deserialize_roaring64(serialize_roaring64(rows))) == rows, "a bitmap reads back");
  MemorySink sink;
  const auto kind = narrow ? DeletionVectorKind::bitmap32 : DeletionVectorKind::bitmap64;
  const DeletionFile place =
      ok(ok(DeletionFileWriter<MemorySink>::create(sink, "", kind)).add(rows));
  require(ok(read_deletion_vector(MemorySource(sink.bytes()), place)) == rows,
          "deletions read back");
}

std::string random_name(Random& random) {
  std::string name;
  for (auto left = random.below(12); left > 0; --left)
    name += random.pick(std::array{"a", "-", "é", "😀"});
  return name;
}

BinaryRow round_trip_binary_row(Random& random) {
  const std::array all{types::integer(), types::bigint(), types::string(), types::decimal(38, 2),
                       types::timestamp(9)};
  std::vector<std::pair<DataType, std::optional<Key>>> fields;
  const std::size_t arity = random.below(70);
  BinaryRowWriter writer(arity);
  while (fields.size() < arity) {
    auto& [type, value] = fields.emplace_back(random.pick(all), std::nullopt);
    const auto number =
        static_cast<std::int64_t>(random.next()) >> (type == all[0] ? 32 : random.below(64));
    if (!random.one_in(5))
      value = type.is_text() ? Key(Datum(random_name(random))) : Key(Datum(number));
    writer.add_datum(value ? std::optional(value->view()) : std::nullopt, type);
  }
  BinaryRow row =
      ok(BinaryRow::deserialize(Buffer::adopt(ok(std::move(writer).finish()).serialize())));
  for (std::size_t i = 0; i < arity; ++i) {
    const auto& [type, value] = fields[i];
    const std::optional<Datum> read = ok(row.datum(i, type));
    require(value ? read == value->view() : !read, "a binary row reads back");
  }
  return row;
}

void round_trip_split(Random& random) {
  const auto natural = [&] { return random.next() >> 2 >> random.below(62); };
  Split split{.snapshot_id = static_cast<std::int64_t>(random.next()),
              .partition = round_trip_binary_row(random),
              .bucket_path = random_name(random),
              .raw_convertible = random.one_in(2),
              .encoding = {random.one_in(2) ? 8 : 9, random.one_in(2)}};
  if (random.one_in(2)) split.deletion_files.emplace();
  for (auto left = random.below(4); left > 0; --left) {
    DataFileMeta& file = split.data_files.emplace_back();
    file.file_name = random_name(random);
    file.row_count = natural();
    file.value_stats.min_values = round_trip_binary_row(random);
    file.value_stats.null_counts.resize(random.below(40));
    if (random.one_in(2)) file.extra_files = {random_name(random), random_name(random)};
    if (random.one_in(2)) file.embedded_index = body_of(random_name(random));
    if (random.one_in(2)) file.first_row_id = natural();
    if (random.one_in(2)) file.write_cols = {random_name(random)};
    if (!split.deletion_files) continue;
    auto& deletions = split.deletion_files->emplace_back();
    if (random.one_in(2)) deletions = {random_name(random), natural(), natural(), natural()};
  }
  if (random.one_in(3)) split.row_ranges = {{0, natural()}};
  require(ok(decode_split(ok(encode_split(split)))) == split, "a split reads back");
}

void run_round_trip(const Input& input, Probe& /*probe*/) {
  Random random(input.body);
  const std::uint64_t choice = random.below(3);
  if (choice == 0) return round_trip_rows(random);
  if (choice == 1) return round_trip_split(random);
  const DType type = random_dtype(random, 5);
  require(ok(vortex::parse_dtype(serialized(type), keep_unknown)) == type, "a type reads back");
}

std::vector<Input> tapes() {
  Random random(1);
  std::vector<Input> seeds(24, Input{{"choices"}, ByteVector(200)});
  for (Input& seed : seeds) {
    for (std::byte& byte : seed.body) byte = static_cast<std::byte>(random.next());
  }
  return seeds;
}

/// With a block of a BTree's entries, which random bytes would seldom form.
std::vector<Input> kernel_seeds() {
  std::vector<Input> seeds = tapes();
  seeds.push_back({{"choices"}, read_file(golden("btree/aligned/index.bin"))});
  return seeds;
}

}  // namespace

std::vector<Target> differential_targets() {
  constexpr auto kind = Target::Kind::differential;
  return {{"index-against-scan", run_index_against_scan, tapes, kind},
          {"simd-against-scalar", run_simd_against_scalar, kernel_seeds, kind},
          {"decode-after-encode", run_round_trip, tapes, kind}};
}

}  // namespace tarn::test::fuzz
