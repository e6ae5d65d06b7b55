package tarn.interop;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.TimeZone;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;

/** Writes Java's part of goldens/other-writers. File names differ on each run. */
final class OtherWritersGoldens {
  private final Path warehouse;
  private final Path output;

  private OtherWritersGoldens(Path warehouse, Path output) {
    this.warehouse = warehouse;
    this.output = output;
  }

  public static void main(String[] args) throws Exception {
    if (args.length != 1) {
      System.err.println("usage: OtherWritersGoldens FOLDER");
      System.exit(2);
    }
    var goldens = new OtherWritersGoldens(Files.createTempDirectory("tables"), Path.of(args[0]));
    goldens.zeros();
    goldens.table("orc-char", schema(DataTypes.CHAR(4)).option("file.format", "orc"),
        BinaryString.fromString("a"));
    goldens.table("binary-key", schema(DataTypes.BYTES()).partitionKeys("x"), new byte[] {1},
        new byte[] {2, 3});
    goldens.table("two-writers", schema(DataTypes.DATE()).partitionKeys("x"), 20_513, 20_514);

    // The first folder is named as the second partition's would be in UTC.
    TimeZone.setDefault(TimeZone.getTimeZone("Asia/Shanghai"));
    long noon = 1_767_268_800_000L;
    long hours = 3_600_000;
    goldens.table("local-zone",
        schema(DataTypes.TIMESTAMP_WITH_LOCAL_TIME_ZONE(3))
            .partitionKeys("x")
            .option("partition.legacy-name", "false"),
        Timestamp.fromEpochMillis(noon), Timestamp.fromEpochMillis(noon + 8 * hours));
    System.exit(0); // Paimon's pools keep threads
  }

  private static Schema.Builder schema(DataType type) {
    return Schema.newBuilder().column("id", DataTypes.INT()).column("x", type);
  }

  private FileStoreTable write(String name, Schema.Builder schema, Object... values)
      throws Exception {
    FileStoreTable table = OrdersTable.create(warehouse, name.replace('-', '_'), schema);
    List<GenericRow> rows =
        IntStream.range(0, values.length).mapToObj(id -> GenericRow.of(id, values[id])).toList();
    OrdersTable.write(table.newBatchWriteBuilder(), table.rowType(), rows, files -> {});
    return table;
  }

  private void table(String name, Schema.Builder schema, Object... values) throws Exception {
    save(name, write(name, schema, values));
  }

  /** Spark's sort takes the zeros as equal. */
  private void zeros() throws Exception {
    FileStoreTable table = write("zeros",
        schema(DataTypes.DOUBLE())
            .option("row-tracking.enabled", "true")
            .option("data-evolution.enabled", "true"),
        1.5, 0.0, -0.0, -1.5, 0.0, -0.0);
    OrdersTable.commit(table,
        TableIndexes.buildMissing(table, "x", Comparator.comparing(key -> (Double) key + 0.0)));
    save("zeros", table);
  }

  private void save(String name, FileStoreTable table) throws Exception {
    OrdersTable.copyTo(table, output.resolve(name));
  }
}
