package tarn.interop;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions.BucketFunctionType;
import org.apache.paimon.KeyValue;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.bucket.BucketFunction;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

/** Writes goldens/key-plans. File names are random, so each run gives other bytes. */
final class KeyPlanGoldens {
  private KeyPlanGoldens() {}

  public static void main(String[] args) throws Exception {
    if (args.length != 1) {
      System.err.println("usage: KeyPlanGoldens FOLDER");
      System.exit(2);
    }
    Path warehouse = Files.createTempDirectory("tables");
    Path output = Files.createDirectories(Path.of(args[0]));
    for (String name : KeyPlanTable.NAMES) {
      KeyPlanTable table = KeyPlanTable.write(warehouse, name);
      // One table keeps its past, for time travel.
      if (!name.equals("fixed")) {
        table.table.newExpireSnapshots()
            .config(ExpireConfig.builder().snapshotRetainMin(1).snapshotRetainMax(1).build())
            .expire();
      }
      copyMetadata(OrdersTable.folderOf(table.table), output.resolve(name).resolve("table"));
      Files.writeString(output.resolve(name).resolve("case.json"), Json.document(describe(table)));
    }
    Files.writeString(
        output.resolve("buckets.json"), Json.document(Json.object("vectors", bucketVectors())));
    System.exit(0); // Paimon's pools keep threads
  }

  private static void copyMetadata(Path folder, Path copy) throws Exception {
    try (Stream<Path> all = Files.walk(folder)) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        if (!file.getFileName().toString().startsWith("data-")) {
          Path target = copy.resolve(folder.relativize(file));
          Files.createDirectories(target.getParent());
          Files.copy(file, target);
        }
      }
    }
  }

  private static Map<String, Object> describe(KeyPlanTable table) throws Exception {
    List<Split> whole = table.plan(null);
    List<Map<String, Object>> splits = new ArrayList<>();
    List<Map<String, Object>> files = new ArrayList<>();
    for (Split planned : whole) {
      DataSplit split = (DataSplit) planned;
      splits.add(Json.object("bucket", split.bucket(), "total_buckets", split.totalBuckets(),
          "raw_convertible", split.rawConvertible(), "files",
          split.dataFiles().stream().map(DataFileMeta::fileName).sorted().toList()));
      for (DataFileMeta file : split.dataFiles()) {
        files.add(Json.object("name", file.fileName(), "records", records(table, split, file)));
      }
    }
    List<Map<String, Object>> queries = new ArrayList<>();
    for (Expr query : KeyPlanTable.queries()) {
      Predicate filter = table.predicate(query);
      List<Split> planned = table.plan(filter);
      queries.add(Json.object("where", query.sql(), "java_files",
          planned.stream().mapToInt(s -> SplitFields.dataSplit(s).dataFiles().size()).sum(),
          "java_rows", table.read(planned, filter).size()));
    }
    return Json.object("paimon", Release.VERSION, "splits", splits, "files", files, "rows",
        table.read(whole, null), "queries", queries);
  }

  /** A file's rows by position, each followed by its sequence number and kind. */
  private static List<List<Object>> records(KeyPlanTable table, DataSplit split, DataFileMeta file)
      throws Exception {
    List<List<Object>> records = new ArrayList<>();
    if (!(table.table.store() instanceof KeyValueFileStore store)) {
      DataSplit alone = split.filterDataFile(file::equals).orElseThrow();
      try (var reader = table.table.newRead().createReader(alone)) {
        reader.forEachRemaining(row -> records.add(record(KeyPlanTable.values(row), 0, 0)));
      }
      return records;
    }
    try (RecordReader<KeyValue> reader = store.newReaderFactoryBuilder()
             .build(split.partition(), split.bucket(), DeletionVector.emptyFactory())
             .createRecordReader(file)) {
      reader.forEachRemaining(kv
          -> records.add(record(
              KeyPlanTable.values(kv.value()), kv.sequenceNumber(), kv.valueKind().toByteValue())));
    }
    return records;
  }

  private static List<Object> record(List<Object> values, long sequence, int kind) {
    values.addAll(List.of(sequence, kind));
    return values;
  }

  private static List<Map<String, Object>> bucketVectors() {
    List<List<Column>> keys = new ArrayList<>();
    Types.KEYS.keySet().forEach(name -> keys.add(List.of(Types.key(name))));
    keys.add(List.of(new Column("k", DataTypes.BYTES())));
    keys.add(List.of(new Column("a", DataTypes.STRING()), new Column("b", DataTypes.BIGINT()),
        new Column("c", DataTypes.DECIMAL(30, 3))));
    Random random = Values.seeded("buckets");
    List<Map<String, Object>> vectors = new ArrayList<>();
    for (List<Column> key : keys) {
      Column first = key.get(0);
      List<Object> values = new ArrayList<>(first.extremes());
      values.addAll(first.awkward().stream().limit(3).toList());
      Stream.generate(() -> first.random(random)).limit(3).forEach(values::add);
      if (first.type.is(DataTypeRoot.DECIMAL)) {
        values.add(Column.big(-1_200_000));
      }
      for (Object value : values) {
        GenericRow row = new GenericRow(key.size());
        for (int i = 0; i < key.size(); i++) {
          row.setField(i, key.get(i).toPaimon(i == 0 ? value : key.get(i).random(random)));
        }
        vectors.add(bucketVector(key, row, 2 + random.nextInt(999)));
      }
    }
    return vectors;
  }

  private static Map<String, Object> bucketVector(List<Column> key, GenericRow row, int buckets) {
    RowType type = RowType.of(key.stream().map(column -> column.type).toArray(DataType[] ::new));
    BinaryRow binary = new InternalRowSerializer(type).toBinaryRow(row);
    Map<String, Object> vector = Json.object("schema",
        key.stream()
            .map(c -> c.name + " " + c.type.asSQLString())
            .collect(Collectors.joining(", ")),
        "row_hex", HexFormat.of().formatHex(binary.toBytes()), "buckets", buckets);
    for (BucketFunctionType function : BucketFunctionType.values()) {
      Integer bucket;
      try {
        bucket = BucketFunction.create(function, type).bucket(binary, buckets);
      } catch (IllegalArgumentException | UnsupportedOperationException refusal) {
        bucket = null;
      }
      vector.put(function.toString(), bucket);
    }
    return vector;
  }
}
