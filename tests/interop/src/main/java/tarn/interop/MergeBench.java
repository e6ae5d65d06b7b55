package tarn.interop;

import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;

/**
 * Times Paimon's merged read of the key alone, and tarn's search for the rows that survive, in CPU
 * seconds. Paimon is charged only for its reading thread, once warm; tarn for its whole process.
 * The tables stay in FOLDER for the next run, and without a program they are only written. Linux
 * only.
 */
@SuppressWarnings("try") // Paimon's writers declare close() with Exception
final class MergeBench {
  private static final int RUNS = 5;
  private static final int TURNS = 4;

  private MergeBench() {}

  public static void main(String[] args) throws Exception {
    if (args.length != 2 && args.length != 3) {
      System.err.println("usage: MergeBench FOLDER ROWS [TARN_PROGRAM]");
      System.exit(2);
    }
    Path warehouse = Path.of(args[0]).toAbsolutePath();
    long rows = Long.parseLong(args[1]);
    FileStoreTable numbers = table(warehouse, "bigint", rows);
    FileStoreTable strings = table(warehouse, "string", rows);
    if (args.length == 3) {
      List<Map<String, Object>> results =
          List.of(measure(args[2], "bigint", numbers), measure(args[2], "string", strings));
      System.out.print(
          Json.document(Json.object("paimon", Release.VERSION, "rows", rows, "results", results)));
    }
    System.exit(0); // Paimon's pools keep threads
  }

  private static FileStoreTable table(Path warehouse, String type, long rows) throws Exception {
    String name = type + "_" + rows;
    Path folder = warehouse.resolve("shop.db").resolve(name);
    if (Files.exists(folder)) {
      FileStoreTable kept = FileStoreTableFactory.create(
          LocalFileIO.create(), new org.apache.paimon.fs.Path(folder.toString()));
      if (kept.latestSnapshot().map(snapshot -> snapshot.id() != RUNS).orElse(true)) {
        throw new IllegalStateException(folder + " is incomplete: remove it");
      }
      return kept;
    }
    boolean isText = type.equals("string");
    FileStoreTable table = OrdersTable.create(warehouse, name,
        Schema.newBuilder()
            .column("id", isText ? DataTypes.STRING() : DataTypes.BIGINT())
            .column("run", DataTypes.INT())
            .primaryKey("id")
            .option("bucket", "1")
            .option("write-only", "true"));
    for (int run = 0; run < RUNS; run++) {
      try (IOManager spills = IOManager.create(warehouse.toString());
          BatchTableWrite write = table.newBatchWriteBuilder().newWrite()) {
        write.withIOManager(spills);
        writeRun(write, run, rows / RUNS, isText);
        OrdersTable.commit(table, write.prepareCommit());
      }
    }
    return table;
  }

  /** One of each pair of keys, at random. After the first run, one record in fifty is a delete. */
  private static void writeRun(BatchTableWrite write, int run, long count, boolean isText)
      throws Exception {
    SplittableRandom random = new SplittableRandom(run);
    for (long pair = 0; pair < count; pair++) {
      long number = 2 * pair + random.nextInt(2);
      long scrambled = new SplittableRandom(number).nextLong();
      Object key = isText ? BinaryString.fromString("user-" + HexFormat.of().toHexDigits(scrambled))
                          : (Object) (1000 * number + Math.floorMod(scrambled, 1000));
      boolean deletes = run > 0 && random.nextInt(50) == 0;
      write.write(GenericRow.ofKind(deletes ? RowKind.DELETE : RowKind.INSERT, key, run));
    }
  }

  private static Map<String, Object> measure(String program, String type, FileStoreTable table)
      throws Exception {
    ReadBuilder read = table.newReadBuilder().withReadType(table.rowType().project("id"));
    long[] survivors = {0};
    double java = Double.MAX_VALUE;
    double tarn = Double.MAX_VALUE;
    double allColumns = Double.MAX_VALUE;
    for (int turn = 0; turn < TURNS; turn++) {
      survivors[0] = 0;
      long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
      read.newRead().createReader(read.newScan().plan()).forEachRemaining(row -> survivors[0]++);
      java = Math.min(
          java, (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start) / 1e9);
      tarn = Math.min(tarn, count(program, table, true, survivors[0]));
      allColumns = Math.min(allColumns, count(program, table, false, survivors[0]));
    }
    return Json.object("key", type, "survivors", survivors[0], "java", java, "tarn", tarn, "ratio",
        java / tarn, "tarn_without_statistics", allColumns, "ratio_without_statistics",
        java / allColumns);
  }

  /** Without statistics, tarn reads every file's sequence numbers and kinds too. */
  private static double count(String program, FileStoreTable table, boolean usesStatistics,
      long expected) throws Exception {
    double start = TableBench.childSeconds();
    Process process = new ProcessBuilder(program, "scan", OrdersTable.folderOf(table).toString(),
        "--count", "--format", "json", "--option", "tarn.statistics.read.enabled=" + usesStatistics)
                          .redirectError(ProcessBuilder.Redirect.INHERIT)
                          .start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (process.waitFor() != 0 || Json.parse(output).get("rows_matched").asLong() != expected) {
      throw new IllegalStateException("Paimon has " + expected + " rows, but tarn says " + output);
    }
    return TableBench.childSeconds() - start;
  }
}
