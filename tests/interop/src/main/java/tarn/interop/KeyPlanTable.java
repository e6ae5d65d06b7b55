package tarn.interop;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.manifest.BucketEntry;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import tarn.interop.Expr.Op;

/**
 * Tables that take a planner through each kind of bucket and level. All have the columns p, which
 * is the partition, id, v, tag and tags.
 */
@SuppressWarnings("try") // Paimon's writers declare close() with Exception
final class KeyPlanTable {
  static final List<String> NAMES = List.of("fixed", "cross-partition", "postponed", "first-row",
      "summed", "indexed", "substrings", "bucketed-append");
  private static final Map<String, String> WRITE_ONLY = Map.of("write-only", "true");
  private static final List<Column> COLUMNS = List.of(new Column("p", DataTypes.INT()),
      new Column("id", DataTypes.BIGINT()), new Column("v", DataTypes.INT()),
      new Column("tag", DataTypes.STRING()), new Column("tags", DataTypes.ARRAY(DataTypes.INT())));

  final FileStoreTable table;
  private final Random random;

  private KeyPlanTable(Path folder, List<String> key, String... options) throws Exception {
    // Splits so small that a bucket has several.
    Schema.Builder schema = Schema.newBuilder()
                                .partitionKeys("p")
                                .primaryKey(key)
                                .option("source.split.target-size", "9 kb")
                                .option("source.split.open-file-cost", "4 kb")
                                .option("num-sorted-run.compaction-trigger", "50");
    COLUMNS.forEach(column -> schema.column(column.name, column.type));
    Stream.of(options).map(o -> o.split("=", 2)).forEach(pair -> schema.option(pair[0], pair[1]));
    String name = folder.getFileName().toString();
    table = OrdersTable.create(folder, name, schema);
    random = Values.seeded(name);
  }

  /** Writes the table of that name in a folder of {@code warehouse}. */
  static KeyPlanTable write(Path warehouse, String name) throws Exception {
    Path folder = warehouse.resolve(name);
    List<String> key = List.of("p", "id");
    return switch (name) {
      case "fixed" ->
        new KeyPlanTable(folder, key, "bucket=2", "manifest.sidecar.enabled=true",
            "fields.id.stats-mode=none", "file-index.bitmap.columns=tag",
            "file-index.in-manifest-threshold=4 kb")
            .upsertAndRescale();
      case "cross-partition" ->
        new KeyPlanTable(folder, List.of("id"), "bucket=-1").moveBetweenPartitions();
      case "postponed" -> new KeyPlanTable(folder, key, "bucket=-2").postpone();
      case "first-row" ->
        new KeyPlanTable(
            folder, key, "bucket=2", "merge-engine=first-row", "bucket-function.type=hive")
            .leaveLevel0(false);
      case "summed" ->
        new KeyPlanTable(folder, key, "bucket=2", "merge-engine=aggregation",
            "fields.v.aggregate-function=sum", "bucket-function.type=mod",
            "deletion-vectors.enabled=true", "deletion-vectors.merge-on-read=true")
            .sum();
      case "indexed" ->
        new KeyPlanTable(folder, key, "bucket=1", "deletion-vectors.enabled=true",
            "pk-btree.index.columns=v", "pk-bitmap.index.columns=tag",
            "pk-multivalue.index.columns=tags", "index-file-in-data-file-dir=true",
            "target-file-size=1 kb")
            .leaveLevel0(true);
      case "substrings" ->
        new KeyPlanTable(folder, key, "bucket=1", "deletion-vectors.enabled=true",
            "pk-fm.index.columns=tag", "target-file-size=1 kb")
            .leaveLevel0(true);
      case "bucketed-append" ->
        new KeyPlanTable(folder, List.of(), "bucket=4", "bucket-key=id").appendAndRescale();
      default -> throw new IllegalArgumentException(name);
    };
  }

  /** Sections of one run and of several, retractions, and partitions of two and three buckets. */
  private KeyPlanTable upsertAndRescale() throws Exception {
    commit(Map.of(), join(rows(0, 0, 20, 0), rows(1, 0, 20, 0)));
    rescale(1, 3);
    commit(Map.of(), join(rows(0, 10, 26, 100), retracted(rows(0, 2, 6, 0))));
    commit(Map.of(), rows(0, 40, 50, 200));
    commit(Map.of(), rows(0, 60, 70, 300));
    commit(Map.of(), join(rows(0, 62, 66, 400), retracted(rows(0, 66, 68, 300))));
    commit(Map.of(), retracted(rows(0, 80, 84, 0)));
    commit(Map.of("bucket", "3"), rows(1, 14, 24, 100));
    return this;
  }

  /** As an engine does it, by retracting each key from its old partition. */
  private KeyPlanTable moveBetweenPartitions() throws Exception {
    commit(Map.of(), rows(0, 0, 24, 0));
    commit(Map.of(), join(retracted(rows(0, 10, 18, 0)), rows(1, 10, 18, 100)));
    commit(Map.of(), rows(1, 40, 48, 200));
    return this;
  }

  private KeyPlanTable postpone() throws Exception {
    commit(Map.of("bucket", "3"), rows(0, 0, 24, 0));
    commit(Map.of("bucket", "3"), rows(0, 10, 18, 100));
    commit(Map.of(), join(rows(0, 12, 44, 200), rows(1, 0, 4, 200)));
    return this;
  }

  /**
   * A compaction that rewrites the files on both sides of one that it only moves, then more levels,
   * and then records that no compaction has seen.
   */
  private KeyPlanTable leaveLevel0(boolean retracts) throws Exception {
    commit(WRITE_ONLY, join(rows(0, 0, 20, 0), rows(1, 0, 8, 0)));
    commit(WRITE_ONLY, join(rows(0, 14, 24, 100), rows(1, 4, 18, 100)));
    commit(WRITE_ONLY, rows(0, 26, 30, 0));
    commit(WRITE_ONLY, rows(0, 32, 46, 0));
    commit(WRITE_ONLY, rows(0, 40, 54, 100));
    compact();
    commit(Map.of(), join(rows(0, 12, 18, 200), rows(0, 60, 66, 200)));
    if (retracts) {
      commit(Map.of(), retracted(rows(0, 2, 6, 0)));
    }
    commit(WRITE_ONLY, rows(0, 14, 42, 300));
    return this;
  }

  /** The sums lie outside the statistics of every file. */
  private KeyPlanTable sum() throws Exception {
    commit(Map.of(), join(rows(0, 0, 20, 100), rows(1, 0, 8, 0)));
    commit(Map.of(), rows(0, 40, 50, 0));
    commit(WRITE_ONLY, rows(0, 10, 18, 100));
    return this;
  }

  private KeyPlanTable appendAndRescale() throws Exception {
    commit(Map.of(), join(rows(0, 0, 24, 0), rows(1, 0, 24, 0)));
    rescale(1, 3);
    commit(Map.of(), rows(0, 41, 42, 100));
    return this;
  }

  /** Each v is from {@code base} to 19 above it. */
  private List<GenericRow> rows(int partition, long from, long to, int base) {
    return LongStream.range(from, to).mapToObj(id -> row(partition, id, base)).toList();
  }

  private GenericRow row(int partition, long id, int base) {
    Integer v = random.nextInt(9) == 0 ? null : base + random.nextInt(20);
    BinaryString tag = BinaryString.fromString("t" + 2 * random.nextInt(4));
    GenericArray tags = random.nextInt(9) == 0
        ? null
        : new GenericArray(random.ints(random.nextInt(3), 0, 12).toArray());
    return GenericRow.of(partition, id, v, random.nextInt(9) == 0 ? null : tag, tags);
  }

  private static List<GenericRow> retracted(List<GenericRow> rows) {
    rows.forEach(row -> row.setRowKind(RowKind.DELETE));
    return rows;
  }

  private static List<GenericRow> join(List<GenericRow> some, List<GenericRow> others) {
    return Stream.concat(some.stream(), others.stream()).toList();
  }

  private interface Work {
    void on(BatchTableWrite write) throws Exception;
  }

  private static void run(BatchWriteBuilder builder, Work work) throws Exception {
    try (IOManager scratch = IOManager.create(System.getProperty("java.io.tmpdir"));
        BatchTableWrite write = builder.newWrite(); BatchTableCommit commit = builder.newCommit()) {
      write.withIOManager(scratch);
      work.on(write);
      commit.commit(write.prepareCommit());
    }
  }

  /** Lets the options change the number of buckets, as Paimon's own rescale does. */
  private BatchWriteBuilder builder(Map<String, String> options) {
    Map<String, String> all = new HashMap<>(table.options());
    all.putAll(options);
    return table.copy(table.schema().copy(all)).newBatchWriteBuilder();
  }

  private void commit(Map<String, String> options, List<GenericRow> rows) throws Exception {
    run(builder(options), write -> {
      for (GenericRow row : rows) {
        if (table.coreOptions().bucket() == -1) {
          write.write(row, (int) row.getLong(1) % 2);
        } else {
          write.write(row);
        }
      }
    });
  }

  private void compact() throws Exception {
    run(builder(Map.of()), write -> {
      for (BucketEntry bucket : table.newSnapshotReader().bucketEntries()) {
        write.compact(bucket.partition(), bucket.bucket(), true);
      }
    });
  }

  private void rescale(int partition, int buckets) throws Exception {
    Predicate inside = new PredicateBuilder(table.rowType()).equal(0, partition);
    BatchWriteBuilder overwrite =
        builder(Map.of("bucket", "" + buckets)).withOverwrite(Map.of("p", "" + partition));
    run(overwrite, write -> {
      try (RecordReader<InternalRow> reader = table.newRead().createReader(plan(inside))) {
        for (InternalRow row : (Iterable<InternalRow>) reader::toCloseableIterator) {
          write.write(row);
        }
      }
    });
  }

  /** A null filter keeps every row. */
  List<Split> plan(Predicate filter) {
    return table.newReadBuilder().withFilter(filter).newScan().plan().splits();
  }

  /** The rows of the splits that pass the filter, in order. */
  List<List<Object>> read(List<Split> splits, Predicate filter) throws Exception {
    List<List<Object>> rows = new ArrayList<>();
    try (RecordReader<InternalRow> reader = table.newRead().createReader(splits)) {
      reader.forEachRemaining(row -> {
        if (filter == null || filter.test(row)) {
          rows.add(values(row));
        }
      });
    }
    rows.sort((a, b) -> a.toString().compareTo(b.toString()));
    return rows;
  }

  static List<Object> values(InternalRow row) {
    List<Object> values = new ArrayList<>(List.of(row.getInt(0), row.getLong(1)));
    values.add(row.isNullAt(2) ? null : row.getInt(2));
    values.add(row.isNullAt(3) ? null : row.getString(3).toString());
    values.add(
        row.isNullAt(4) ? null : Arrays.stream(row.getArray(4).toIntArray()).boxed().toList());
    return values;
  }

  Predicate predicate(Expr query) {
    return query.predicate(new PredicateBuilder(table.rowType()));
  }

  /** Tests of the key, of values and of both. */
  static List<Expr> queries() {
    Expr tag = new Expr.Leaf(COLUMNS.get(3), 3, Op.EQ, List.of("t2"));
    return List.of(test(1, Op.EQ, 15), test(1, Op.EQ, 41), test(1, Op.IN, 3, 16, 63),
        test(1, Op.BETWEEN, 19, 45), test(2, Op.EQ, 105), test(2, Op.BETWEEN, 200, 239),
        test(2, Op.IS_NULL), tag, new Expr.Leaf(COLUMNS.get(3), 3, Op.EQ, List.of("t3")),
        Expr.and(test(0, Op.EQ, 1), test(1, Op.EQ, 15)), Expr.and(test(2, Op.LT, 110), tag),
        Expr.or(test(1, Op.EQ, 7), test(2, Op.GE, 400)));
  }

  private static Expr test(int position, Op op, long... literals) {
    return new Expr.Leaf(COLUMNS.get(position), position, op,
        LongStream.of(literals).<Object>mapToObj(Column::big).toList());
  }
}
