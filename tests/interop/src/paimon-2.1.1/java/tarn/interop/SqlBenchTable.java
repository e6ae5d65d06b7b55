package tarn.interop;

import java.nio.file.Path;
import java.util.HexFormat;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;

/**
 * Writes a table for bench/duckdb_bench.py, and has Paimon build a BTree on {@code k}. The column
 * {@code id} counts the rows, {@code k} has the same values in a random order, and the rest are
 * random. Only what a global index needs differs from Paimon's defaults, unless options are given.
 */
final class SqlBenchTable {
  private SqlBenchTable() {}

  public static void main(String[] args) throws Exception {
    if (args.length < 3) {
      System.err.println("usage: SqlBenchTable WAREHOUSE NAME ROWS [OPTION=VALUE...]");
      System.exit(2);
    }
    Schema.Builder schema = Schema.newBuilder()
                                .column("id", DataTypes.BIGINT())
                                .column("k", DataTypes.BIGINT())
                                .column("v", DataTypes.DOUBLE())
                                .column("cat", DataTypes.STRING())
                                .column("s", DataTypes.STRING())
                                .option("row-tracking.enabled", "true")
                                .option("data-evolution.enabled", "true");
    for (int i = 3; i < args.length; i++) {
      String[] option = args[i].split("=", 2);
      schema.option(option[0], option[1]);
    }
    FileStoreTable table = OrdersTable.create(Path.of(args[0]).toAbsolutePath(), args[1], schema);

    SplittableRandom random = new SplittableRandom(1);
    int[] keys = shuffled(Integer.parseInt(args[2]), random);
    Iterable<GenericRow> rows =
        () -> IntStream.range(0, keys.length).mapToObj(id -> row(id, keys[id], random)).iterator();
    OrdersTable.write(table.newBatchWriteBuilder(), table.rowType(), rows, files -> {});
    OrdersTable.commit(table, TableIndexes.buildMissing(table, "k"));
    System.exit(0); // Paimon's pools keep threads
  }

  private static int[] shuffled(int count, SplittableRandom random) {
    int[] keys = new int[count];
    for (int i = 0; i < count; i++) {
      int other = random.nextInt(i + 1);
      keys[i] = keys[other];
      keys[other] = i;
    }
    return keys;
  }

  private static GenericRow row(long id, long key, SplittableRandom random) {
    return GenericRow.of(id, key, random.nextInt(10_000_000) / 100.0,
        BinaryString.fromString("cat" + random.nextInt(50)),
        BinaryString.fromString(HexFormat.of().toHexDigits(random.nextLong())));
  }
}
