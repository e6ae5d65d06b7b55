package tarn.interop;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.paimon.globalindex.GlobalIndexIOMeta;
import org.apache.paimon.globalindex.GlobalIndexResult;
import org.apache.paimon.globalindex.GlobalIndexSingleColumnWriter;
import org.apache.paimon.globalindex.KeySerializer;
import org.apache.paimon.globalindex.btree.BTreeIndexReader;
import org.apache.paimon.io.cache.CacheManager;
import org.apache.paimon.options.MemorySize;

/**
 * Times Java's BTree reader and writer on the files of the C++ benchmark. A time is the median CPU
 * time of the calling thread, so it leaves out the garbage collector.
 */
public final class BTreeBench {
  private static final String USAGE = "usage: BTreeBench write|time FOLDER ROWS [DATA_SET...]\n"
      + "  write  makes FOLDER/DATA_SET.index and FOLDER/DATA_SET.meta with Java\n"
      + "  time   measures Java on those files, and prints JSON";

  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  private static final int PROBES = 1000;
  private static final int WRITES = 3;
  private static final MemorySize WARM_CACHE = MemorySize.ofMebiBytes(1024);
  private static final MemorySize DEFAULT_CACHE = MemorySize.ofMebiBytes(128);
  private static final double INDEX_SHARE_OF_CACHE = 0.1;

  /** One call of the reader, and the number of rows that it must find. */
  private record Query(Function<BTreeIndexReader, Optional<GlobalIndexResult>> call, long rows) {}

  /** Queries that are run in rotation. */
  private record Workload(String name, int warmUps, int repetitions, List<Query> queries) {
    Query query(int turn) {
      return queries.get(turn % queries.size());
    }

    long meanRows() {
      return Math.round(queries.stream().mapToLong(Query::rows).average().orElseThrow());
    }
  }

  /** The work of one turn. */
  private interface Timed {
    void run(int turn) throws IOException;
  }

  private final BenchData data;
  private final Path indexFile;
  private final Path metaFile;

  private BTreeBench(BenchData data, Path folder) {
    this.data = data;
    indexFile = folder.resolve(data.name + ".index");
    metaFile = folder.resolve(data.name + ".meta");
  }

  public static void main(String[] args) throws IOException {
    if (args.length < 3 || !args[0].matches("write|time") || !args[2].matches("[1-9][0-9]{0,8}")) {
      System.err.println(USAGE);
      System.exit(2);
    }
    boolean timing = args[0].equals("time");
    Path folder = Path.of(args[1]);
    int rows = Integer.parseInt(args[2]);
    List<String> names = args.length > 3 ? List.of(args).subList(3, args.length) : BenchData.NAMES;

    List<Map<String, Object>> results = new ArrayList<>();
    for (String name : names) {
      System.err.println("Paimon " + Release.VERSION + ": " + name);
      BTreeBench bench = new BTreeBench(new BenchData(name, rows), folder);
      if (timing) {
        results.addAll(bench.timeReader());
        results.add(bench.timeWriter());
      } else {
        Files.write(bench.metaFile, bench.write(bench.sortedKeys(), bench.indexFile));
      }
    }
    if (timing) {
      System.out.print(
          Json.document(Json.object("paimon", Release.VERSION, "benchmarks", results)));
    }
  }

  private List<Workload> workloads() {
    BenchData.SplitMix random = new BenchData.SplitMix(7);
    int[] probes = IntStream.range(0, PROBES).map(i -> (int) random.below(data.distinct)).toArray();
    List<Query> points = Arrays.stream(probes).mapToObj(this::point).toList();
    return List.of(new Workload("point", 15 * PROBES, 3 * PROBES, points),
        new Workload("in-" + PROBES, 15, 15, List.of(in(probes))), range(1, 5000, 1000),
        range(100, 15, 15), range(1000, 2, 5), range(5000, 1, 3));
  }

  private Query point(int ordinal) {
    Object key = data.key(ordinal);
    return new Query(reader -> reader.visitEqual(key), rowsBetween(ordinal, ordinal));
  }

  private Query in(int[] ordinals) {
    List<Object> keys = Arrays.stream(ordinals).mapToObj(data::key).toList();
    long rows = Arrays.stream(ordinals).distinct().mapToLong(o -> rowsBetween(o, o)).sum();
    return new Query(reader -> reader.visitIn(keys), rows);
  }

  /** A share of the keys in hundredths of a percent, from the first quartile. */
  private Workload range(int basisPoints, int warmUps, int repetitions) {
    int first = data.distinct / 4;
    int last = first + (int) Math.max(1, (long) data.distinct * basisPoints / 10_000) - 1;
    Object low = data.key(first);
    Object high = data.key(last);
    Query query = new Query(reader -> reader.visitBetween(low, high), rowsBetween(first, last));
    String percent = BigDecimal.valueOf(basisPoints, 2).stripTrailingZeros().toPlainString();
    return new Workload("range-" + percent, warmUps, repetitions, List.of(query));
  }

  private long rowsBetween(int first, int last) {
    return data.rowsBelow(last + 1) - data.rowsBelow(first);
  }

  private List<Map<String, Object>> timeReader() throws IOException {
    GlobalIndexIOMeta file =
        GlobalIndex.describe(indexFile, data.rows, Files.readAllBytes(metaFile));
    List<Map<String, Object>> results = new ArrayList<>();
    for (Workload workload : workloads()) {
      try (BTreeIndexReader reader = open(file, WARM_CACHE)) {
        long warm =
            median(workload.warmUps(), workload.repetitions(), turn -> ask(reader, workload, turn));
        results.add(result(workload.name() + "/warm", warm, workload.meanRows()));
      }
      int warmUps = Math.min(workload.warmUps(), workload.repetitions());
      long fresh = median(warmUps, workload.repetitions(), turn -> {
        try (BTreeIndexReader reader = open(file, DEFAULT_CACHE)) {
          ask(reader, workload, turn);
        }
      });
      results.add(result(workload.name() + "/fresh", fresh, workload.meanRows()));
    }
    return results;
  }

  private BTreeIndexReader open(GlobalIndexIOMeta file, MemorySize cacheSize) throws IOException {
    CacheManager cache = new CacheManager(cacheSize, INDEX_SHARE_OF_CACHE);
    return Release.btreeReader(KeySerializer.create(data.type), GlobalIndex.FILES, file, cache);
  }

  private void ask(BTreeIndexReader reader, Workload workload, int turn) {
    Query query = workload.query(turn);
    long rows = query.call().apply(reader).orElseThrow().results().getLongCardinality();
    if (rows != query.rows()) {
      throw new IllegalStateException(
          indexFile + ": " + workload.name() + " found " + rows + " rows, not " + query.rows());
    }
  }

  private Map<String, Object> timeWriter() throws IOException {
    Object[] keys = sortedKeys();
    Path scratch = Files.createTempFile(indexFile.toAbsolutePath().getParent(), "java", ".tmp");
    try {
      byte[] meta = write(keys, scratch);
      boolean same = Files.mismatch(scratch, indexFile) < 0
          && Arrays.equals(meta, Files.readAllBytes(metaFile));
      long nanos = median(0, WRITES, turn -> write(keys, scratch));
      Map<String, Object> result = result("write/fresh", nanos, data.rows);
      result.put("same_bytes", same);
      return result;
    } finally {
      Files.deleteIfExists(scratch);
    }
  }

  private Object[] sortedKeys() {
    return IntStream.range(0, data.distinct).mapToObj(data::key).toArray();
  }

  /** Returns the metadata. */
  private byte[] write(Object[] keys, Path file) throws IOException {
    GlobalIndex index = new GlobalIndex("btree", new Column("k", data.type), data.options().map());
    GlobalIndexSingleColumnWriter writer = index.writer(file);
    for (int ordinal = 0; ordinal < keys.length; ordinal++) {
      for (int rank = data.rowsBelow(ordinal); rank < data.rowsBelow(ordinal + 1); rank++) {
        writer.write(keys[ordinal], data.idAt(rank));
      }
    }
    return writer.finish().get(0).meta();
  }

  private Map<String, Object> result(String label, long nanos, long rows) {
    String name = "btree/" + data.name + "/" + label + "/java";
    return Json.object("name", name, "cpu_time", nanos, "time_unit", "ns", "rows", rows);
  }

  private static long median(int warmUps, int repetitions, Timed work) throws IOException {
    for (int turn = 0; turn < warmUps; turn++) {
      work.run(turn);
    }
    long[] nanos = new long[repetitions];
    for (int turn = 0; turn < repetitions; turn++) {
      long start = THREADS.getCurrentThreadCpuTime();
      work.run(turn);
      nanos[turn] = THREADS.getCurrentThreadCpuTime() - start;
    }
    Arrays.sort(nanos);
    return nanos[repetitions / 2];
  }
}
