package tarn.interop;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.SeekableInputStream;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.globalindex.IndexedSplit;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.options.Options;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.utils.Range;

/**
 * Writes a {@link PlanTable}, or times Paimon's planning of it in Google Benchmark's JSON. Each
 * plan starts from the table's path with nothing cached, in a warm JVM. It is charged for the CPU
 * time of every Java thread, which leaves out the collector and the compiler.
 */
final class PlanBench {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  private static final int WARMING_ROUNDS = 3;
  private static final long TURN_NANOS = 300_000_000;
  private static final Set<String> REMOTE_QUERIES =
      Set.of("point-small", "point-large", "partition-point-small");
  private static final int REMOTE_IN_FLIGHT = 32;
  private static final int REMOTE_DELAY_MILLIS = 30;

  private final Path folder;

  private PlanBench(Path folder) {
    this.folder = folder;
  }

  public static void main(String[] args) throws Exception {
    if (args.length == 4 && args[0].equals("write")) {
      new PlanTable(Integer.parseInt(args[2])).write(Path.of(args[1]), Integer.parseInt(args[3]));
    } else if (args.length == 4 && args[0].equals("time")) {
      List<PlanTable.Query> queries = new PlanTable(Integer.parseInt(args[2])).queries();
      var runs = new PlanBench(Path.of(args[1])).time(queries, Integer.parseInt(args[3]));
      System.out.print(Json.document(Json.object("paimon", Release.VERSION, "benchmarks", runs)));
    } else {
      System.err.println("usage: PlanBench write FOLDER SHARDS FILES");
      System.err.println("       PlanBench time FOLDER SHARDS REPETITIONS");
      System.exit(2);
    }
    System.exit(0); // Paimon's pools keep threads
  }

  private List<Map<String, Object>> time(List<PlanTable.Query> queries, int repetitions) {
    List<Map<String, Object>> runs = new ArrayList<>();
    for (int round = -WARMING_ROUNDS; round < repetitions; round++) {
      for (PlanTable.Query query : queries) {
        Map<String, Object> run = turn(query, "fresh", LocalFileIO.create(), Map.of());
        if (round >= 0) {
          runs.add(run);
        }
      }
    }
    // Last, because Paimon's shared pools keep the threads that these options add.
    String threads = Integer.toString(REMOTE_IN_FLIGHT);
    var parallel = Map.of("global-index.thread-num", threads, "scan.manifest.parallelism", threads);
    for (PlanTable.Query query : queries) {
      if (!REMOTE_QUERIES.contains(query.name())) {
        continue;
      }
      for (int i = 0; i < repetitions; i++) {
        RemoteFiles files = new RemoteFiles();
        Map<String, Object> run = turn(query, "remote-" + threads, files, parallel);
        run.put("requests", files.requests.get() / (int) run.get("iterations"));
        runs.add(run);
      }
    }
    return runs;
  }

  private Map<String, Object> turn(
      PlanTable.Query query, String state, FileIO files, Map<String, String> options) {
    Map<Long, Long> before = cpuOfThreads();
    long start = System.nanoTime();
    int plans = 0;
    List<Split> splits;
    do {
      splits = plan(query, files, options);
      plans++;
    } while (System.nanoTime() - start < TURN_NANOS);
    long wall = System.nanoTime() - start;
    long cpu = 0;
    for (var thread : cpuOfThreads().entrySet()) {
      cpu += thread.getValue() - before.getOrDefault(thread.getKey(), 0L);
    }
    String name =
        String.join("/", "plan", folder.getFileName().toString(), query.name(), state, "java");
    Map<String, Object> run = Json.object(
        "name", name, "iterations", plans, "cpu_time", cpu / plans, "real_time", wall / plans);
    run.putAll(selection(splits));
    return run;
  }

  private List<Split> plan(PlanTable.Query query, FileIO files, Map<String, String> more) {
    Options options = new Options(more);
    options.set("path", folder.toAbsolutePath().toString());
    ReadBuilder read = FileStoreTableFactory.create(files, options).newReadBuilder();
    if (query.predicate() != null) {
      read = read.withFilter(query.predicate());
    }
    return read.newScan().plan().splits();
  }

  private static Map<Long, Long> cpuOfThreads() {
    Map<Long, Long> nanos = new HashMap<>();
    for (long id : THREADS.getAllThreadIds()) {
      long time = THREADS.getThreadCpuTime(id);
      if (time >= 0) { // or else the thread has ended
        nanos.put(id, time);
      }
    }
    return nanos;
  }

  /** What a plan selects. The sum of the row ids tells apart two selections of one size. */
  private static Map<String, Object> selection(List<Split> splits) {
    long files = 0;
    long rows = 0;
    long sum = 0;
    for (Split split : splits) {
      DataSplit data = split instanceof IndexedSplit part ? part.dataSplit() : (DataSplit) split;
      files += data.dataFiles().size();
      List<Range> ranges = split instanceof IndexedSplit part
          ? part.rowRanges()
          : data.dataFiles().stream().map(DataFileMeta::nonNullRowIdRange).toList();
      for (Range range : ranges) {
        rows += range.count();
        sum += (range.from + range.to) * range.count() / 2;
      }
    }
    return Json.object("rows", rows, "files", files, "row_id_sum", sum);
  }

  /**
   * Local files behind a delay. As with an object store's stream, only a read that does not
   * continue the last one is a request. Opening, listing and asking for a status are free.
   */
  private static final class RemoteFiles extends LocalFileIO {
    private static final long serialVersionUID = 1;

    final AtomicLong requests = new AtomicLong();

    @Override
    public SeekableInputStream newInputStream(org.apache.paimon.fs.Path path) throws IOException {
      return new RemoteStream(super.newInputStream(path), requests);
    }
  }

  private static final class RemoteStream extends SeekableInputStream {
    private final SeekableInputStream in;
    private final AtomicLong requests;
    private boolean flowing;

    RemoteStream(SeekableInputStream in, AtomicLong requests) {
      this.in = in;
      this.requests = requests;
    }

    @Override
    public void seek(long position) throws IOException {
      flowing &= position == in.getPos();
      in.seek(position);
    }

    @Override
    public long getPos() throws IOException {
      return in.getPos();
    }

    @Override
    public int read() throws IOException {
      request();
      return in.read();
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      request();
      return in.read(bytes, offset, length);
    }

    @Override
    public void close() throws IOException {
      in.close();
    }

    private void request() throws IOException {
      if (flowing) {
        return;
      }
      flowing = true;
      requests.incrementAndGet();
      try {
        Thread.sleep(REMOTE_DELAY_MILLIS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException();
      }
    }
  }
}
