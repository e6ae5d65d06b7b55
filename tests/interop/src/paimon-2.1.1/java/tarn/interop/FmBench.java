package tarn.interop;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.globalindex.GlobalIndexIOMeta;
import org.apache.paimon.globalindex.GlobalIndexReader;
import org.apache.paimon.globalindex.GlobalIndexSingleColumnWriter;
import org.apache.paimon.options.Options;
import org.apache.paimon.predicate.FieldRef;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataTypes;

/**
 * Times Java's fm writer and reader on log lines, and leaves the lines, their table, its index and
 * the needles for the C++ benchmark. A time is the median CPU time of the calling thread, which
 * does all the work but the garbage collector's.
 */
public final class FmBench {
  private static final Column COLUMN = new Column("k", DataTypes.STRING());
  /** Java would decline the larger answers, and its default cache is smaller than the index. */
  private static final Options EAGER =
      new Options(Map.of("fm-index.locate-cost-ratio", "1", "fm-index.read-cache-size", "1 gb"));
  private static final ExecutorService CALLER =
      new ThreadPoolExecutor(0, 1, 0, TimeUnit.SECONDS, new SynchronousQueue<>()) {
        @Override
        public void execute(Runnable job) {
          job.run();
        }
      };

  private record Needle(String name, String text, int repetitions) {}

  private interface Timed {
    void run() throws IOException;
  }

  private FmBench() {}

  public static void main(String[] args) throws Exception {
    if (args.length != 2 || !args[1].matches("[1-9][0-9]{0,8}")) {
      System.err.println("usage: FmBench FOLDER ROWS");
      System.exit(2);
    }
    Path folder = Files.createDirectories(Path.of(args[0]));
    List<String> lines = logLines(Integer.parseInt(args[1]));
    Files.write(folder.resolve("logs.txt"), lines);
    String middle = lines.get(lines.size() / 2);
    List<Needle> needles = List.of(new Needle("absent", "request=0123456789ab", 201),
        new Needle("one", middle.substring(middle.indexOf("request=")), 201),
        new Needle("0.01", "user=4242 ", 21), new Needle("0.1", "connection refused", 7),
        new Needle("1", "status=503", 3));
    Files.write(folder.resolve("needles.txt"),
        needles.stream().map(needle -> needle.name() + "\t" + needle.text()).toList());

    Path index = folder.resolve("logs.index");
    List<BinaryString> values = lines.stream().map(BinaryString::fromString).toList();
    write(values.subList(0, values.size() / 10), index); // for the optimising compiler
    byte[][] meta = {null};
    long nanos = median(1, () -> meta[0] = write(values, index));
    List<Map<String, Object>> results = new ArrayList<>();
    results.add(result("write/fresh", nanos, lines.size()));

    GlobalIndexIOMeta file = GlobalIndex.describe(index, lines.size(), meta[0]);
    for (Needle needle : needles) {
      long rows = lines.stream().filter(line -> line.contains(needle.text())).count();
      try (GlobalIndexReader reader = open(file)) {
        Timed warm = () -> ask(reader, needle, rows);
        median(3 * needle.repetitions(), warm);
        results.add(result(needle.name() + "/warm", median(needle.repetitions(), warm), rows));
      }
      nanos = median(Math.min(needle.repetitions(), 11), () -> {
        try (GlobalIndexReader reader = open(file)) {
          ask(reader, needle, rows);
        }
      });
      results.add(result(needle.name() + "/fresh", nanos, rows));
    }
    System.out.print(Json.document(Json.object("paimon", Release.VERSION, "benchmarks", results)));
    writeTable(folder, lines);
    System.exit(0); // Paimon's pools keep threads
  }

  /** The table shop.logs, with no index, in files of 100,000 lines. */
  static void writeTable(Path warehouse, List<String> lines) throws Exception {
    FileStoreTable table = OrdersTable.create(warehouse, "logs",
        Schema.newBuilder()
            .column("line", DataTypes.STRING())
            .options(Map.of("row-tracking.enabled", "true", "data-evolution.enabled", "true")));
    for (int first = 0; first < lines.size(); first += 100_000) {
      List<GenericRow> rows = lines.subList(first, Math.min(lines.size(), first + 100_000))
                                  .stream()
                                  .map(line -> GenericRow.of(BinaryString.fromString(line)))
                                  .toList();
      OrdersTable.write(table.newBatchWriteBuilder(), table.rowType(), rows, files -> {});
    }
  }

  private static List<String> logLines(int count) {
    String[] calls = {"GET /api/orders", "GET /api/users", "POST /api/orders", "PUT /api/carts",
        "GET /static/images", "DELETE /api/sessions"};
    Random random = Values.seeded("logs");
    List<String> lines = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int luck = random.nextInt(1000);
      String outcome = luck == 0 ? "connection refused" : luck <= 10 ? "status=503" : "status=200";
      lines.add("%02d:%02d:%02d.%03d web-%02d %s/%d %s user=%d request=%012x".formatted(
          i / 72_000 % 24, i / 1200 % 60, i / 20 % 60, i % 20 * 50 + random.nextInt(50),
          random.nextInt(40), calls[random.nextInt(calls.length)], random.nextInt(100_000), outcome,
          random.nextInt(10_000), random.nextLong() >>> 16));
    }
    return lines;
  }

  /** Returns the metadata. */
  private static byte[] write(List<BinaryString> values, Path file) throws IOException {
    GlobalIndexSingleColumnWriter writer = new GlobalIndex("fm", COLUMN, Map.of()).writer(file);
    for (int id = 0; id < values.size(); id++) {
      writer.write(values.get(id), id);
    }
    return writer.finish().get(0).meta();
  }

  private static GlobalIndexReader open(GlobalIndexIOMeta file) {
    return Release.reader(Release.indexer("fm", new DataField(0, COLUMN.name, COLUMN.type), EAGER),
        GlobalIndex.FILES, file, CALLER);
  }

  private static void ask(GlobalIndexReader reader, Needle needle, long rows) {
    FieldRef field = new FieldRef(0, COLUMN.name, COLUMN.type);
    var answer = reader.visitContains(field, BinaryString.fromString(needle.text())).join();
    long found = answer.orElseThrow().results().getLongCardinality();
    if (found != rows) {
      throw new IllegalStateException(needle.text() + " is in " + rows + " rows, not " + found);
    }
  }

  private static Map<String, Object> result(String label, long nanos, long rows) {
    return Json.object(
        "name", "fm/logs/" + label + "/java", "cpu_time", nanos, "time_unit", "ns", "rows", rows);
  }

  private static long median(int repetitions, Timed work) throws IOException {
    long[] nanos = new long[repetitions];
    for (int turn = 0; turn < repetitions; turn++) {
      long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
      work.run();
      nanos[turn] = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start;
    }
    Arrays.sort(nanos);
    return nanos[repetitions / 2];
  }
}
