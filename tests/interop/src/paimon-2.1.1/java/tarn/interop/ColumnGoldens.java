package tarn.interop;

import static org.apache.paimon.types.DataTypes.ARRAY;
import static org.apache.paimon.types.DataTypes.BIGINT;
import static org.apache.paimon.types.DataTypes.FIELD;
import static org.apache.paimon.types.DataTypes.INT;
import static org.apache.paimon.types.DataTypes.MAP;
import static org.apache.paimon.types.DataTypes.ROW;
import static org.apache.paimon.types.DataTypes.STRING;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import java.util.stream.IntStream;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.ProjectedRow;

/** Writes goldens/columns. File names are random, so each run gives other bytes. */
final class ColumnGoldens {
  private static final Map<String, String> DATA_EVOLUTION =
      Map.of("row-tracking.enabled", "true", "data-evolution.enabled", "true");

  private final String name;
  private FileStoreTable table;

  private ColumnGoldens(Path warehouse, String name, Schema.Builder schema) throws Exception {
    this.name = name;
    table = OrdersTable.create(warehouse, name.replace('-', '_'), schema);
  }

  public static void main(String[] args) throws Exception {
    if (args.length != 1) {
      System.err.println("usage: ColumnGoldens FOLDER");
      System.exit(2);
    }
    // Not UTC, since ORC's timestamps and some casts depend on it.
    TimeZone.setDefault(TimeZone.getTimeZone("Etc/GMT-2"));
    Path warehouse = Files.createTempDirectory("tables");
    TableGoldens goldens = new TableGoldens(warehouse, Path.of(args[0]));
    for (String format : List.of("parquet", "orc", "avro")) {
      evolved(warehouse, format).save(goldens);
    }
    longFiles(warehouse).save(goldens);
    members(warehouse).save(goldens);
    omitted(warehouse).save(goldens, "id", "v", "k");
    shreddedVariant(warehouse).save(goldens, "id", "plain");
    shreddedMap(warehouse).save(goldens, "id");
    System.exit(0); // Paimon's pools keep threads
  }

  private static Schema.Builder schema() {
    return Schema.newBuilder().column("id", INT());
  }

  /** Every type that all three formats have, and then changes at every depth. */
  private static ColumnGoldens evolved(Path warehouse, String format) throws Exception {
    DataType pair = ROW(FIELD(0, "a", INT()), FIELD(1, "b", STRING()));
    ColumnGoldens out = new ColumnGoldens(warehouse, "evolved-" + format,
        schema()
            .column("flag", DataTypes.BOOLEAN())
            .column("tiny", DataTypes.TINYINT())
            .column("small", DataTypes.SMALLINT())
            .column("big", BIGINT())
            .column("real", DataTypes.FLOAT())
            .column("wide", DataTypes.DOUBLE())
            .column("price", DataTypes.DECIMAL(5, 2))
            .column("total", DataTypes.DECIMAL(30, 4))
            .column("code", DataTypes.CHAR(3))
            .column("raw", DataTypes.BYTES())
            .column("day", DataTypes.DATE())
            .column("clock", DataTypes.TIME(3))
            .column("milli", DataTypes.TIMESTAMP(3))
            .column("micro", DataTypes.TIMESTAMP(6))
            .column("instant", DataTypes.TIMESTAMP_WITH_LOCAL_TIME_ZONE(6))
            .column("digits", STRING())
            .column("brief", DataTypes.VARCHAR(2))
            .column("local", DataTypes.TIMESTAMP(3))
            .column("n", ROW(FIELD(0, "a", INT()), FIELD(1, "b", STRING()), FIELD(2, "in", pair)))
            .column("list", ARRAY(pair))
            .column("by_name", MAP(STRING(), pair))
            .column("by_number", MAP(INT(), ARRAY(INT())))
            .column("shown", ARRAY(ROW(FIELD(0, "m", MAP(STRING(), DataTypes.DOUBLE())))))
            .option("file.format", format));
    out.append("""
        [[0, true, -128, 300, 5000000000, 0.1, "NaN", "-1.05", "12345678901234567890.1234", "\u00e9\u20ac",
          "00ff", "1969-12-31", "01:02:03.045", "1969-12-31 23:59:58.765",
          "9999-12-31 23:59:59.999999", "2024-01-02 03:04:05.000678", "10", "longer",
          "2024-01-02 03:04:05", [1, "x", [2, "y"]], [[3, "z"], null], [["k", [4, "w"]]],
          [[5, [6, null]]], [[[["p", 1e10]]], null]],
         [1, null, null, null, null, null, null, null, null, null, null, null, null, null, null,
          null, null, null, null, null, null, null, null, null],
         [2, false, 7, -1, -1, -0.0, 2.5, "999.99", "-0.0001", "abc", "", "2024-02-29",
          "23:59:59", "2024-06-01 00:00:00", "1600-01-01 00:00:00.000001", "1970-01-01 00:00:00",
          "9", "a", "1970-01-01 00:00:00", [null, null, null], [], [["k", null]], [], []]]""");
    out.alter(SchemaChange.renameColumn("flag", "swap"), SchemaChange.renameColumn("tiny", "flag"),
        SchemaChange.dropColumn("small"), SchemaChange.addColumn("small", STRING()),
        SchemaChange.updateColumnType("big", INT()),
        SchemaChange.updateColumnType("real", DataTypes.DOUBLE()),
        SchemaChange.updateColumnType("price", DataTypes.DECIMAL(3, 1)),
        SchemaChange.updateColumnType("milli", DataTypes.TIMESTAMP(6)),
        SchemaChange.updateColumnType("digits", INT()),
        SchemaChange.updateColumnType("brief", DataTypes.VARCHAR(4)),
        SchemaChange.updateColumnType("local", DataTypes.TIMESTAMP_WITH_LOCAL_TIME_ZONE(3)),
        SchemaChange.updateColumnType("shown", STRING()), SchemaChange.dropColumn(path("n.b")),
        SchemaChange.addColumn(path("n.b"), STRING(), null, null),
        SchemaChange.renameColumn(path("n.in.a"), "c"),
        SchemaChange.updateColumnType(path("n.in.c"), STRING(), true),
        SchemaChange.dropColumn(path("list.element.a")),
        SchemaChange.addColumn(path("list.element.d"), INT(), null, null),
        SchemaChange.updateColumnType(path("by_name.value.a"), BIGINT(), true),
        SchemaChange.updateColumnType(path("by_number.value.element"), DataTypes.DOUBLE(), true));
    out.write(null, List.of("id", "flag", "swap", "digits", "n", "list"),
        "[[3, 1, true, 11, [7, [\"8\", \"v\"], \"again\"], [[\"u\", 9]]]]");
    return out;
  }

  /** Files of several ORC stripes and Avro blocks. */
  private static ColumnGoldens longFiles(Path warehouse) throws Exception {
    ColumnGoldens out = new ColumnGoldens(warehouse, "long",
        schema()
            .column("text", STRING())
            .options(DATA_EVOLUTION)
            .option("file.format", "orc")
            .option("orc.stripe.row.count", "5000"));
    out.write(null, List.of("id"),
        Json.text(IntStream.range(0, 12_000).mapToObj(i -> List.of(i)).toList()));
    out.alter(SchemaChange.setOption("file.format", "avro"));
    out.write(0L, List.of("text"),
        Json.text(
            IntStream.range(0, 12_000).mapToObj(i -> List.of("the same text " + i % 7)).toList()));
    return out;
  }

  /** Members that later files replace. Each commit of two rows starts a group. */
  private static ColumnGoldens members(Path warehouse) throws Exception {
    ColumnGoldens out = new ColumnGoldens(warehouse, "members",
        schema()
            .column("n", ROW(FIELD(0, "a", INT()), FIELD(1, "b", STRING()), FIELD(2, "c", INT())))
            .column("k", INT())
            .options(DATA_EVOLUTION)
            .option("data-evolution.nested-field.enabled", "true"));
    out.append("[[0, [1, \"x\", 2], 0], [1, null, 1], [2, [3, \"y\", 4], 2], [3, null, 3]]");
    out.write(0L, List.of("n.a", "n.c", "k"),
        "[[[10, 20], 100], [[11, 21], 101], [null, 102], [null, 103]]");
    out.write(0L, List.of("n.c"), "[[null], [null], [null], [null]]");
    // Every member is replaced, so the first file no longer keeps the row from being NULL.
    out.append("[[4, [5, \"z\", 6], 4], [5, [7, \"w\", 8], 5]]");
    out.write(4L, List.of("n.a"), "[[[14]], [null]]");
    out.write(4L, List.of("n.b", "n.c"), "[[[\"new\", 24]], [null]]");
    // A whole row replaces the members before it.
    out.append("[[6, [9, \"v\", 10], 6]]");
    out.write(6L, List.of("n.a"), "[[[16]]]");
    out.write(6L, List.of("n"), "[[null]]");
    out.alter(SchemaChange.renameColumn(path("n.a"), "first"),
        SchemaChange.updateColumnType(path("n.first"), BIGINT(), true),
        SchemaChange.addColumn(path("n.d"), INT(), null, null));
    return out;
  }

  /** Files that list no columns, and yet lack the vector and the blob. */
  private static ColumnGoldens omitted(Path warehouse) throws Exception {
    ColumnGoldens out = new ColumnGoldens(warehouse, "omitted",
        schema()
            .column("v", DataTypes.VECTOR(2, DataTypes.FLOAT()))
            .column("picture", DataTypes.BLOB())
            .column("k", INT())
            .options(DATA_EVOLUTION)
            .option("data-evolution.write-cols-optimization.enabled", "true")
            .option("vector.file.format", "parquet"));
    out.append("[[0, [1, 0], \"aa\", 10], [1, [0, 1], \"bb\", 11]]");
    out.write(0L, List.of("id", "k"), "[[0, 20], [1, 21]]");
    out.write(null, List.of("id", "k"), "[[2, 30]]");
    return out;
  }

  private static ColumnGoldens shreddedVariant(Path warehouse) throws Exception {
    ColumnGoldens out = new ColumnGoldens(warehouse, "shredded-variant",
        schema()
            .column("plain", DataTypes.VARIANT())
            .column("v", DataTypes.VARIANT())
            .option("variant.shreddingSchema", """
                {
      "type" : "ROW", "fields" : [{
        "id" : 0,
        "name" : "v",
        "type" : {"type" : "ROW", "fields" : [{"id" : 1, "name" : "age", "type" : "INT"}]}
      }]}"""));
    out.append("[[0, {\"a\": 1}, {\"age\": 27, \"city\": \"Oslo\"}]]");
    return out;
  }

  private static ColumnGoldens shreddedMap(Path warehouse) throws Exception {
    ColumnGoldens out = new ColumnGoldens(warehouse, "shredded-map",
        schema()
            .column("m", MAP(STRING().notNull(), INT()))
            .option("fields.m.map.storage-layout", "shared-shredding"));
    out.append("[[0, [[\"a\", 1]]]]");
    return out;
  }

  private static String[] path(String dotted) {
    return dotted.split("\\.");
  }

  private void alter(SchemaChange... changes) throws Exception {
    table.schemaManager().commitChanges(changes);
    table = table.copyWithLatestSchema();
  }

  private void append(String rows) throws Exception {
    write(null, table.rowType().getFieldNames(), rows);
  }

  /** With a {@code firstRowId} it updates rows, and without one it appends them. */
  private void write(Long firstRowId, List<String> paths, String json) throws Exception {
    RowType given = table.rowType().projectByPaths(paths);
    // Without data evolution a file has every column.
    RowType type = table.coreOptions().dataEvolutionEnabled() ? given : table.rowType();
    int[] places = type.getFieldNames().stream().mapToInt(given::getFieldIndex).toArray();
    List<InternalRow> rows = new ArrayList<>();
    Json.parse(json).forEach(row
        -> rows.add(
            ProjectedRow.from(places).replaceRow((InternalRow) JsonValues.read(row, given))));
    OrdersTable.write(table.newBatchWriteBuilder(), type, rows, files -> {
      if (firstRowId != null) {
        files.replaceAll(file -> file.assignFirstRowId(firstRowId));
      }
    });
  }

  /** With Paimon's own read of the first rows, for {@code columns} or else for all. */
  private void save(TableGoldens goldens, String... columns) throws Exception {
    RowType type = columns.length == 0 ? table.rowType() : table.rowType().project(columns);
    ReadBuilder builder = table.newReadBuilder().withReadType(type);
    List<Object> rows = new ArrayList<>();
    try (RecordReader<InternalRow> reader =
             builder.newRead().createReader(builder.newScan().plan())) {
      reader.forEachRemaining(row -> rows.add(JsonValues.write(row, type)));
    }
    goldens.save(name, table, true, Map.of("rows", rows.stream().limit(10).toList()));
  }
}
