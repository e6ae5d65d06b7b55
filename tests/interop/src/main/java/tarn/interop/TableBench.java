package tarn.interop;

import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.utils.FileIOUtils;

/**
 * Times Paimon's index builder and the tarn program on one Parquet table, in CPU seconds. Paimon is
 * charged only for its building thread, once warm; tarn for its whole process. Linux only.
 */
final class TableBench {
  private static final int FILES = 10;
  private static final int TURNS = 2;
  private static final double TICKS_PER_SECOND = 100;

  private final String program;
  private final FileStoreTable table;
  private final long rows;

  private TableBench(String program, Path warehouse, long rows) throws Exception {
    this.program = program;
    this.rows = rows;
    table = OrdersTable.create(warehouse, "bench",
        Schema.newBuilder()
            .column("id", DataTypes.BIGINT())
            .column("name", DataTypes.STRING())
            .column("amount", DataTypes.DOUBLE())
            .option("row-tracking.enabled", "true")
            .option("data-evolution.enabled", "true")
            .option("sorted-index.records-per-range", Long.toString(rows))
            // One split, so that both build one payload over the same rows.
            .option("source.split.target-size", "100 gb"));
    for (int file = 0; file < FILES; file++) {
      append(rows / FILES * file, rows / FILES);
    }
  }

  public static void main(String[] args) throws Exception {
    if (args.length != 2) {
      System.err.println("usage: TableBench TARN_PROGRAM ROWS");
      System.exit(2);
    }
    Path warehouse = Files.createTempDirectory("bench");
    try {
      System.out.print(
          Json.document(new TableBench(args[0], warehouse, Long.parseLong(args[1])).run()));
    } finally {
      FileIOUtils.deleteDirectory(warehouse.toFile());
    }
    System.exit(0); // Paimon's pools keep threads
  }

  /** Distinct, and in no order, so that statistics prune nothing. */
  private static long idOf(long row) {
    return row * 0x9e3779b97f4a7c15L & (1L << 40) - 1;
  }

  private void append(long first, long count) throws Exception {
    Iterable<GenericRow> values = ()
        -> LongStream.range(first, first + count)
               .mapToObj(row
                   -> GenericRow.of(idOf(row),
                       BinaryString.fromString("user-" + idOf(row) % 1_000_003), row * 0.25))
               .iterator();
    OrdersTable.write(table.newBatchWriteBuilder(), table.rowType(), values, files -> {});
  }

  private Map<String, Object> run() throws Exception {
    List<Map<String, Object>> results = new ArrayList<>();
    for (String column : List.of("name", "id")) {
      double java = Double.MAX_VALUE;
      double tarn = Double.MAX_VALUE;
      for (int turn = 0; turn < TURNS; turn++) {
        long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        TableIndexes.buildMissing(table, column);
        java = Math.min(
            java, (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start) / 1e9);
        tarn = Math.min(tarn, tarn(1, "maintain", "--build", column + "=btree"));
        tarn(1, "maintain", "--drop", column + "=btree");
      }
      results.add(
          Json.object("case", "build " + column, "java", java, "tarn", tarn, "ratio", java / tarn));
    }
    tarn(1, "maintain", "--build", "id=btree");
    for (String where : List.of("id = " + idOf(rows / 2), "id < " + (1L << 40) / 10_000)) {
      double full = tarn(TURNS, "scan", "--where", where, "--option", "global-index.enabled=false");
      double indexed = tarn(10, "scan", "--where", where);
      results.add(Json.object(
          "case", "scan " + where, "full", full, "indexed", indexed, "ratio", full / indexed));
    }
    append(rows, 1000);
    results.add(Json.object("case", "maintain after 1000 more rows", "tarn",
        tarn(1, "maintain", "--build", "id=btree")));
    return Json.object("paimon", Release.VERSION, "rows", rows, "results", results);
  }

  /** The mean CPU time of a command. */
  private double tarn(int repetitions, String command, String... arguments) throws Exception {
    List<String> words =
        new ArrayList<>(List.of(program, command, OrdersTable.folderOf(table).toString()));
    words.addAll(List.of(arguments));
    ProcessBuilder process =
        new ProcessBuilder(words).inheritIO().redirectOutput(ProcessBuilder.Redirect.DISCARD);
    double start = childSeconds();
    for (int i = 0; i < repetitions; i++) {
      if (process.start().waitFor() != 0) {
        throw new IllegalStateException(words + " failed");
      }
    }
    return (childSeconds() - start) / repetitions;
  }

  static double childSeconds() throws Exception {
    String stat = Files.readString(Path.of("/proc/self/stat"));
    String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ");
    return (Long.parseLong(fields[13]) + Long.parseLong(fields[14])) / TICKS_PER_SECOND;
  }
}
