package tarn.interop;

import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;

/** Writes goldens/table. File names are random, so each run gives other bytes. */
final class TableGoldens {
  private final Path warehouse;
  private final Path output;

  TableGoldens(Path warehouse, Path output) {
    this.warehouse = warehouse;
    this.output = output;
  }

  public static void main(String[] args) throws Exception {
    if (args.length != 1) {
      System.err.println("usage: TableGoldens FOLDER");
      System.exit(2);
    }
    TableGoldens goldens = new TableGoldens(Files.createTempDirectory("tables"), Path.of(args[0]));
    goldens.history();
    if (Release.VERSION.equals("2.0.0")) {
      for (String codec : List.of("null", "deflate", "snappy")) {
        goldens.codec(codec);
      }
      goldens.partitions(true);
      goldens.partitions(false);
    }
    System.exit(0); // Paimon's pools keep threads
  }

  /** Indexes that an update has outdated in part, unindexed rows and deleted rows. */
  private void history() throws Exception {
    OrdersTable orders = new OrdersTable(warehouse, "history",
        Map.of("deletion-vectors.enabled", "true", "sorted-index.records-per-range", "25"));
    orders.append(1, 40);
    orders.append(2, 40);
    OrdersTable.commit(orders.table(), TableIndexes.buildMissing(orders.table(), "k"));
    orders.updateK(40, 40);
    orders.append(1, 20);
    orders.deleteFromFirstFile();
    save("history-" + Release.VERSION, orders.table(), true,
        Map.of("rows",
            orders.orders().stream().map(o -> Json.object("id", o.id(), "k", o.k())).toList()));
  }

  private void codec(String codec) throws Exception {
    FileStoreTable table = OrdersTable.create(warehouse, codec,
        Schema.newBuilder().column("id", DataTypes.INT()).option("manifest.compression", codec));
    OrdersTable.write(
        table.newBatchWriteBuilder(), table.rowType(), List.of(GenericRow.of(7)), f -> {});
    save("codec-" + codec, table, false, Map.of());
  }

  private void partitions(boolean legacyNames) throws Exception {
    List<DataType> types = List.of(DataTypes.STRING(), DataTypes.BOOLEAN(), DataTypes.DATE(),
        DataTypes.TIME(3), DataTypes.TIMESTAMP(0), DataTypes.TIMESTAMP(9), DataTypes.DECIMAL(20, 3),
        DataTypes.FLOAT(), DataTypes.DOUBLE());
    Schema.Builder schema = Schema.newBuilder().column("id", DataTypes.INT());
    List<String> keys = new ArrayList<>();
    for (DataType type : types) {
      keys.add("p" + keys.size());
      schema.column(keys.get(keys.size() - 1), type);
    }
    String name = legacyNames ? "legacy" : "cast";
    FileStoreTable table = OrdersTable.create(warehouse, name,
        schema.partitionKeys(keys).option("partition.legacy-name", Boolean.toString(legacyNames)));
    List<GenericRow> rows = List.of(partitionRow("a/b=c%d:e f", true, 19_000, 3_723_400,
                                        "2024-01-31T08:00:00", 0, "-0.050", 1e10f, 0.001),
        partitionRow(" \t", false, -1, 0, "1969-12-31T23:59:59", 120_000_000, "12", -0.0f, 1e-4),
        partitionRow("[x]", true, 0, 60_000, "2000-02-29T00:00:10", 123_456, "0", 100f, 12345678.9),
        new GenericRow(types.size() + 1));
    OrdersTable.write(table.newBatchWriteBuilder(), table.rowType(), rows, files -> {});
    save("partitions-" + name, table, false, Map.of());
  }

  private static GenericRow partitionRow(String text, boolean flag, int date, int time,
      String second, int nanos, String decimal, float narrow, double wide) {
    LocalDateTime whole = LocalDateTime.parse(second);
    return GenericRow.of(0, BinaryString.fromString(text), flag, date, time,
        Timestamp.fromLocalDateTime(whole), Timestamp.fromLocalDateTime(whole.withNano(nanos)),
        Decimal.fromBigDecimal(new BigDecimal(decimal), 20, 3), narrow, wide);
  }

  /** Copies the table, and describes it as Paimon's own scan finds it. */
  void save(String name, FileStoreTable table, boolean withData, Map<String, Object> more)
      throws Exception {
    Path folder = OrdersTable.folderOf(table);
    Path copy = output.resolve(name);
    try (Stream<Path> all = Files.walk(folder)) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        if (withData || !file.toString().endsWith(".parquet")) {
          Path target = copy.resolve("table").resolve(folder.relativize(file));
          Files.createDirectories(target.getParent());
          Files.copy(file, target);
        }
      }
    }
    List<Map<String, Object>> files = new ArrayList<>();
    for (DataSplit split : table.newSnapshotReader().read().dataSplits()) {
      String bucket = split.bucketPath().substring(split.bucketPath().indexOf(folder.toString()));
      split.dataFiles().forEach(file
          -> files.add(Json.object("path",
              bucket.substring(folder.toString().length() + 1) + "/" + file.fileName(), "size",
              file.fileSize(), "rows", file.rowCount(), "first_row_id", file.firstRowId(),
              "sequence", file.maxSequenceNumber())));
    }
    List<Map<String, Object>> indexes = new ArrayList<>();
    for (IndexManifestEntry entry : table.store().newIndexFileHandler().scanEntries()) {
      indexes.add(Json.object("type", entry.indexFile().indexType(), "name",
          entry.indexFile().fileName(), "rows", entry.indexFile().rowCount()));
    }
    Map<String, Object> description =
        Json.object("paimon", Release.VERSION, "files", files, "indexes", indexes);
    description.putAll(more);
    Files.writeString(copy.resolve("case.json"), Json.document(description));
  }
}
