package tarn.interop;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataTypes;

/** Writes goldens/tutorial. File names are random, so each run gives other bytes. */
final class TutorialGoldens {
  private static final int DAYS = 3;
  private static final int FILES_PER_DAY = 4;
  private static final int ROWS_PER_FILE = 1000;
  private static final int CUSTOMERS = 1000;
  private static final List<String> ITEMS = List.of("boots", "compass", "map", "rope", "tent");

  private TutorialGoldens() {}

  public static void main(String[] args) throws Exception {
    if (args.length != 1) {
      System.err.println("usage: TutorialGoldens FOLDER");
      System.exit(2);
    }
    Path warehouse = Files.createTempDirectory("tables");
    FileStoreTable table = orders(warehouse);
    new TableGoldens(warehouse, Path.of(args[0])).save("orders", table, true, Map.of());
    Files.write(Path.of(args[0], "orders", "answer.txt"), answer(table));
    System.exit(0); // Paimon's pools keep threads
  }

  private static FileStoreTable orders(Path warehouse) throws Exception {
    FileStoreTable table = OrdersTable.create(warehouse, "orders",
        Schema.newBuilder()
            .column("id", DataTypes.BIGINT().notNull())
            .column("day", DataTypes.INT().notNull())
            .column("customer", DataTypes.INT().notNull())
            .column("item", DataTypes.STRING().notNull())
            .column("amount", DataTypes.INT().notNull())
            .partitionKeys("day")
            .option("file.format", "avro")
            .option("btree-index.compression", "zstd")
            .option("row-tracking.enabled", "true")
            .option("data-evolution.enabled", "true"));
    Random random = new Random(1);
    long id = 0;
    for (int file = 0; file < DAYS * FILES_PER_DAY; file++) {
      List<GenericRow> rows = new ArrayList<>();
      for (int i = 0; i < ROWS_PER_FILE; i++) {
        rows.add(GenericRow.of(id++, 1 + file / FILES_PER_DAY, random.nextInt(CUSTOMERS),
            BinaryString.fromString(ITEMS.get(random.nextInt(ITEMS.size()))),
            1 + random.nextInt(300)));
      }
      OrdersTable.write(table.newBatchWriteBuilder(), table.rowType(), rows, files -> {});
    }
    OrdersTable.commit(table, TableIndexes.buildMissing(table, "customer"));
    table.newExpireSnapshots()
        .config(ExpireConfig.builder().snapshotRetainMin(2).snapshotRetainMax(2).build())
        .expire();
    return table;
  }

  /** The rows of the tutorial's query, from a scan of every row, as its program prints them. */
  private static List<String> answer(FileStoreTable table) throws Exception {
    Map<Long, String> lines = new TreeMap<>();
    ReadBuilder read = table.newReadBuilder();
    read.newRead().createReader(read.newScan().plan()).forEachRemaining(row -> {
      if (row.getInt(1) >= 2 && row.getInt(2) == 42 && row.getInt(4) > 100) {
        lines.put(row.getLong(0),
            "id=%d day=%d customer=%d item=%s amount=%d".formatted(
                row.getLong(0), row.getInt(1), row.getInt(2), row.getString(3), row.getInt(4)));
      }
    });
    return List.copyOf(lines.values());
  }
}
