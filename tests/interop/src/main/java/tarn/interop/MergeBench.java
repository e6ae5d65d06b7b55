package tarn.interop;

import com.fasterxml.jackson.databind.JsonNode;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;

/**
 * Times Paimon's merged read of the key alone, and tarn's search for the rows that survive, in CPU
 * seconds, and then a lookup by key. Paimon is charged only for its reading thread, once warm; tarn
 * for its whole process. The tables stay in FOLDER for the next run, and without a program they are
 * only written. Linux only.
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
    FileStoreTable table = OrdersTable.create(warehouse, name,
        Schema.newBuilder()
            .column("id", type.equals("string") ? DataTypes.STRING() : DataTypes.BIGINT())
            .column("run", DataTypes.INT())
            .primaryKey("id")
            .option("bucket", "1")
            .option("write-only", "true"));
    for (int run = 0; run < RUNS; run++) {
      try (IOManager spills = IOManager.create(warehouse.toString());
          BatchTableWrite write = table.newBatchWriteBuilder().newWrite()) {
        write.withIOManager(spills);
        writeRun(write, run, rows / RUNS, type);
        OrdersTable.commit(table, write.prepareCommit());
      }
    }
    return table;
  }

  /** One of each pair of keys, at random. After the first run, one record in fifty is a delete. */
  private static void writeRun(BatchTableWrite write, int run, long count, String type)
      throws Exception {
    SplittableRandom random = new SplittableRandom(run);
    for (long pair = 0; pair < count; pair++) {
      Object key = keyOf(2 * pair + random.nextInt(2), type);
      boolean deletes = run > 0 && random.nextInt(50) == 0;
      write.write(GenericRow.ofKind(deletes ? RowKind.DELETE : RowKind.INSERT, key, run));
    }
  }

  private static Object keyOf(long number, String type) {
    long scrambled = new SplittableRandom(number).nextLong();
    if (type.equals("string")) {
      return BinaryString.fromString("user-" + HexFormat.of().toHexDigits(scrambled));
    }
    return 1000 * number + Math.floorMod(scrambled, 1000);
  }

  /** The lowest times of several turns. */
  private static Map<String, Object> measure(String program, String type, FileStoreTable table)
      throws Exception {
    ReadBuilder keys = table.newReadBuilder().withReadType(table.rowType().project("id"));
    Object key = keyOf(table.latestSnapshot().orElseThrow().totalRecordCount() / RUNS, type);
    ReadBuilder lookup =
        table.newReadBuilder().withFilter(new PredicateBuilder(table.rowType()).equal(0, key));
    String where = "id = " + (key instanceof Long ? key : "'" + key + "'");
    List<String> scan =
        List.of(program, "scan", OrdersTable.folderOf(table).toString(), "--format", "json");
    Map<String, Double> seconds = new LinkedHashMap<>();
    Map<String, Object> out = Json.object("key", type, "seconds", seconds);
    for (int turn = 0; turn < TURNS; turn++) {
      Timed merged = read(keys);
      Timed found = read(lookup);
      Timed foundByTarn = run(scan, found, "--where", where);
      seconds.merge("java", merged.seconds, Math::min);
      seconds.merge("tarn", run(scan, merged, "--count").seconds, Math::min);
      // Without statistics, tarn reads every file's sequence numbers and kinds too.
      seconds.merge("tarn_without_statistics",
          run(scan, merged, "--count", "--option", "tarn.statistics.read.enabled=false").seconds,
          Math::min);
      seconds.merge("java_lookup", found.seconds, Math::min);
      seconds.merge("tarn_lookup", foundByTarn.seconds, Math::min);
      out.put("survivors", merged.rows);
      out.put("lookup",
          Json.object(
              "rows", found.rows, "java_files", found.files, "tarn_files", foundByTarn.files));
    }
    out.put("ratio", seconds.get("java") / seconds.get("tarn"));
    return out;
  }

  private record Timed(long rows, long files, double seconds) {}

  private static Timed read(ReadBuilder read) throws Exception {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    long start = threads.getCurrentThreadCpuTime();
    List<Split> splits = read.newScan().plan().splits();
    long[] rows = {0};
    read.newRead().executeFilter().createReader(splits).forEachRemaining(row -> rows[0]++);
    double seconds = (threads.getCurrentThreadCpuTime() - start) / 1e9;
    long files = splits.stream().mapToLong(split -> ((DataSplit) split).dataFiles().size()).sum();
    return new Timed(rows[0], files, seconds);
  }

  /** tarn must find as many rows as Paimon did, in no more files. */
  private static Timed run(List<String> scan, Timed java, String... more) throws Exception {
    List<String> command = new ArrayList<>(scan);
    command.addAll(List.of(more));
    double start = TableBench.childSeconds();
    Process process =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (process.waitFor() != 0) {
      throw new IllegalStateException(command + " failed");
    }
    double seconds = TableBench.childSeconds() - start;
    JsonNode report = Json.parse(output);
    Timed tarn = new Timed(
        report.get("rows_matched").asLong(), report.get("files_selected").asLong(), seconds);
    if (tarn.rows != java.rows || tarn.files > java.files) {
      throw new IllegalStateException(command + " gave " + tarn + ", but Paimon " + java);
    }
    return tarn;
  }
}
