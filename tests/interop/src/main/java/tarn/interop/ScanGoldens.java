package tarn.interop;

import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.deletionvectors.Bitmap64DeletionVector;
import org.apache.paimon.deletionvectors.BitmapDeletionVector;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.options.Options;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.table.source.SplitSerializer;
import org.apache.paimon.types.DataTypes;

/**
 * Usage: ScanGoldens FOLDER. Writes tables, their splits and the answers to queries. Paths inside
 * the splits begin with FOLDER as it is given. File names and times differ from run to run.
 */
public final class ScanGoldens {
  private static final Column ID = new Column("id", DataTypes.BIGINT().notNull());
  private static final List<String> NONE = List.of();
  /** With these, a few hundred rows make several row groups. */
  private static final String SMALL_ROW_GROUPS = "parquet.block.size=1024";

  private final Catalog catalog;
  private final Random random = new Random(11);

  ScanGoldens(Path warehouse) throws Exception {
    Options options = new Options();
    options.set("warehouse", warehouse.toString());
    options.set("cache-enabled", "false");
    catalog = CatalogFactory.createCatalog(CatalogContext.create(options));
    catalog.createDatabase("shop", false);
  }

  public static void main(String[] args) throws Exception {
    Path root = Path.of(args[0]);
    ScanGoldens goldens = new ScanGoldens(root);
    for (ScanTable table : goldens.tables()) {
      describe(table, root);
    }
    saveSplits(goldens.unmerged(), root);
    saveSplits(goldens.nested(), root);
  }

  /** Those that need no merge by key. */
  List<ScanTable> tables() throws Exception {
    return List.of(orders(), altered(), patched(), accounts(), types());
  }

  private static BigInteger big(long value) {
    return Column.big(value);
  }

  private static Column text(String name) {
    return new Column(name, DataTypes.STRING());
  }

  private static Column integer(String name) {
    return new Column(name, DataTypes.INT());
  }

  private String pick(String... values) {
    return values[random.nextInt(values.length)];
  }

  private BigInteger numberOrNull(int from, int to) {
    return random.nextInt(10) == 0 ? null : big(from + random.nextInt(to - from));
  }

  /** Partitions, three kinds of index, external and embedded, and 32-bit deletion vectors. */
  private ScanTable orders() throws Exception {
    ScanTable table = new ScanTable(catalog, "orders",
        List.of(ID, text("region"), text("customer"), text("status"),
            new Column("amount", DataTypes.DECIMAL(8, 2))),
        List.of("region"), NONE, "deletion-vectors.enabled=true", SMALL_ROW_GROUPS,
        "file-index.bitmap.columns=status", "file-index.range-bitmap.columns=amount",
        "file-index.bloom-filter.columns=customer", "file-index.bloom-filter.customer.items=200",
        "file-index.in-manifest-threshold=1 kb");
    long[] ends = {0, 400, 800, 1190, 1200, 1210};
    for (int i = 1; i < ends.length; i++) {
      String region = i < 5 ? "eu" : null;
      table.write(LongStream.range(ends[i - 1], ends[i]),
          id
          -> new Object[] {big(id), region, "c" + (id / 4 + random.nextInt(20)),
              id % 23 == 7 ? "returned" : pick("paid", "shipped", "shipped", null),
              big(99 + 500 * random.nextInt(100))});
    }
    table.delete(id -> id % 11 == 3 || (id >= 500 && id < 620), BitmapDeletionVector::new);
    return table;
  }

  /** Renames, a reused name, a dropped column, wider types, and 64-bit deletion vectors. */
  private ScanTable altered() throws Exception {
    Column price = new Column("price", DataTypes.DECIMAL(6, 1));
    ScanTable table = new ScanTable(catalog, "altered",
        List.of(ID, integer("gone"), integer("a"), integer("n"), price), NONE, NONE,
        "deletion-vectors.enabled=true", "deletion-vectors.bitmap64=true",
        "file-index.bitmap.columns=a", "file-index.bloom-filter.columns=n",
        "file-index.bloom-filter.n.items=100", "file-index.range-bitmap.columns=price");
    table.write(LongStream.range(0, 100),
        id
        -> new Object[] {big(id), numberOrNull(100, 105), numberOrNull(0, 5), numberOrNull(-20, 20),
            numberOrNull(0, 30)});
    table.alter(List.of(SchemaChange.removeOption("file-index.bitmap.columns"),
                    SchemaChange.dropColumn("gone"), SchemaChange.renameColumn("a", "b"),
                    SchemaChange.addColumn("a", DataTypes.INT()),
                    SchemaChange.addColumn("gone", DataTypes.INT()),
                    SchemaChange.setOption("file-index.bitmap.columns", "a,b"),
                    SchemaChange.updateColumnType("n", DataTypes.BIGINT()),
                    SchemaChange.updateColumnType("price", DataTypes.DECIMAL(10, 2))),
        List.of(ID, integer("b"), new Column("n", DataTypes.BIGINT()),
            new Column("price", DataTypes.DECIMAL(10, 2)), integer("a"), integer("gone")),
        0, 2, 3, 4, -1, -1);
    table.change(3, unscaled -> ((BigInteger) unscaled).multiply(BigInteger.TEN));
    table.write(LongStream.range(100, 160),
        id
        -> new Object[] {big(id), numberOrNull(3, 9), big((id % 5) << 32), numberOrNull(0, 300),
            numberOrNull(0, 5), numberOrNull(100, 105)});
    table.delete(id -> id % 9 == 0, Bitmap64DeletionVector::new);
    return table;
  }

  /** Data evolution: newer files replace a column whose old statistics and index remain. */
  private ScanTable patched() throws Exception {
    ScanTable table = new ScanTable(catalog, "patched", List.of(ID, integer("c"), text("tag")),
        NONE, NONE, "row-tracking.enabled=true", "data-evolution.enabled=true",
        "deletion-vectors.enabled=true", "file-index.bitmap.columns=c,tag", SMALL_ROW_GROUPS);
    LongFunction<Object[]> row =
        id -> new Object[] {big(id), numberOrNull(0, 4), pick("red", "green", "blue", null)};
    table.write(LongStream.range(0, 400), row);
    table.write(LongStream.range(400, 450), row);
    table.delete(id -> id % 13 == 1, BitmapDeletionVector::new);
    table.overwrite(1, 0, 400, id -> numberOrNull(10, 14));
    table.overwrite(1, 0, 400, id -> numberOrNull(20, 24));
    table.alter(List.of(SchemaChange.addColumn("note", DataTypes.STRING())),
        List.of(ID, integer("c"), text("tag"), text("note")), 0, 1, 2, -1);
    table.overwrite(3, 400, 450, id -> pick("checked", "disputed", null));
    return table;
  }

  private ScanTable keyed(String name, String... options) throws Exception {
    ScanTable table = new ScanTable(
        catalog, name, List.of(ID, integer("balance"), text("tier")), NONE, List.of("id"), options);
    LongFunction<Object[]> row =
        id -> new Object[] {big(id), numberOrNull(0, 1000), pick("gold", "basic", null)};
    table.write(LongStream.range(0, 300), row);
    table.write(LongStream.range(0, 20).map(i -> i * 7), row);
    return table;
  }

  /** A primary key, with deletion vectors in place of merging. */
  private ScanTable accounts() throws Exception {
    ScanTable table = keyed(
        "accounts", "bucket=1", "deletion-vectors.enabled=true", "file-index.bitmap.columns=tier");
    table.retract(LongStream.range(100, 110));
    return table;
  }

  private ScanTable unmerged() throws Exception {
    return keyed("unmerged", "bucket=1", "file-index.bitmap.columns=tier,id");
  }

  /** Every scalar type, in files so small that their statistics rule much out. */
  private ScanTable types() throws Exception {
    List<Column> columns = new ArrayList<>(List.of(ID, new Column("k_bytes", DataTypes.BYTES())));
    Types.KEYS.forEach((name, type) -> {
      // Arrow cannot hold the whole range of nanosecond timestamps. CHAR is stored as text is.
      if (!name.endsWith("9") && !name.equals("char") || name.startsWith("decimal")) {
        columns.add(new Column("k_" + name, type));
      }
    });
    ScanTable table = new ScanTable(catalog, "types", columns, NONE, NONE);
    for (long first = 0; first < 12; first += 4) {
      table.write(LongStream.range(first, first + 4),
          id
          -> columns.stream()
              .map(column -> {
                List<Object> odd = column.awkward();
                return column == ID            ? big(id)
                    : random.nextInt(6) == 0   ? null
                    : id < 8 && !odd.isEmpty() ? odd.get(random.nextInt(odd.size()))
                                               : column.random(random);
              })
              .toArray());
    }
    return table;
  }

  /** Two rows of the types that the model lacks. The second's timestamp is in the year 9999. */
  private ScanTable nested() throws Exception {
    ScanTable table =
        new ScanTable(catalog, "nested", List.of(ID), NONE, NONE, "row-tracking.enabled=true");
    catalog.alterTable(table.name,
        List.of(SchemaChange.addColumn("tags", DataTypes.ARRAY(DataTypes.STRING())),
            SchemaChange.addColumn("sizes", DataTypes.MAP(DataTypes.STRING(), DataTypes.INT())),
            SchemaChange.addColumn("at",
                DataTypes.ROW(DataTypes.FIELD(0, "x", DataTypes.INT()),
                    DataTypes.FIELD(1, "day", DataTypes.DATE()))),
            SchemaChange.addColumn("seen", DataTypes.TIMESTAMP(9)),
            SchemaChange.setOption("file-index.bitmap.columns", "sizes[s]")),
        false);
    table.writeAsIs(
        GenericRow.of(0L, new GenericArray(new Object[] {BinaryString.fromString("new"), null}),
            new GenericMap(Map.of(BinaryString.fromString("s"), 4)), GenericRow.of(1, 2),
            Timestamp.fromEpochMillis(1000, 1)));
    table.writeAsIs(
        GenericRow.of(1L, null, null, null, Timestamp.fromEpochMillis(253370764800000L)));
    return table;
  }

  private static List<Split> saveSplits(ScanTable table, Path root) throws Exception {
    List<Split> splits = new ArrayList<>(table.table().newReadBuilder().newScan().plan().splits());
    // The fullest first.
    splits.sort((a, b) -> Long.compare(b.rowCount(), a.rowCount()));
    for (int i = 0; i < splits.size(); i++) {
      Files.write(root.resolve(table.name.getObjectName() + "-" + i + ".split"),
          SplitSerializer.serialize(splits.get(i)));
    }
    return splits;
  }

  private static void describe(ScanTable table, Path root) throws Exception {
    List<Split> splits = saveSplits(table, root);
    List<Map<String, Object>> files = new ArrayList<>();
    for (Split split : splits) {
      for (DataFileMeta file : ((DataSplit) split).dataFiles()) {
        files.add(Json.object(
            "name", file.fileName(), "ids", RowIds.ranges(table.idsIn((DataSplit) split, file))));
      }
    }
    Rows rows = table.liveRows();
    List<InternalRow> read = table.read(splits);
    List<Map<String, Object>> answers = new ArrayList<>();
    for (Expr query : table.queries(rows.columns.size() > 10 ? 300 : 90)) {
      List<Long> ids = rows.scan(query);
      Predicate predicate = rows.predicate(query);
      if (!ids.equals(
              read.stream().filter(predicate::test).map(r -> r.getLong(0)).sorted().toList())) {
        throw new IllegalStateException("Paimon's read differs from the model: " + query.sql());
      }
      BigInteger mask = ids.stream().reduce(
          BigInteger.ZERO, (bits, id) -> bits.setBit(id.intValue()), BigInteger::or);
      answers.add(Json.object("where", query.sql(), "mask", mask.toString(16)));
    }
    String name = table.name.getObjectName();
    Files.writeString(root.resolve(name + ".json"),
        Json.document(Json.object("paimon", Release.VERSION, "splits", splits.size(), "files",
            files, "queries", answers)));
    if (rows.size() < 500) {
      rows.writeJsonLines(root.resolve(name + ".jsonl"));
    }
  }
}
