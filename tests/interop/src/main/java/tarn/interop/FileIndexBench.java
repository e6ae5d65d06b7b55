package tarn.interop;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.fileindex.FileIndexFormat;
import org.apache.paimon.fileindex.FileIndexReader;
import org.apache.paimon.fileindex.FileIndexResult;
import org.apache.paimon.fileindex.bitmap.BitmapIndexResult;
import org.apache.paimon.fs.ByteArraySeekableStream;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.predicate.FieldRef;
import org.apache.paimon.predicate.SortValue;
import org.apache.paimon.predicate.TopN;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

/**
 * Times Java's file indexes on the values and queries of bench/file_index_bench.cpp. A time is the
 * median CPU time of the calling thread, so it leaves out the garbage collector.
 */
public final class FileIndexBench {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  private static final long WARM_UP_NANOS = 300_000_000;
  private static final long SAMPLE_NANOS = 20_000_000;
  private static final int SAMPLES = 5;

  private record Query(Function<FileIndexReader, FileIndexResult> call, long rows) {}

  private interface Timed {
    void run(int turn) throws IOException;
  }

  private final String index;
  private final String name;
  private final int domain;
  private final FieldRef field;
  private final RowType type;
  private final int[] ordinals;
  private final List<Map<String, Object>> results = new ArrayList<>();

  private FileIndexBench(String index, String name, int domain, int rows) {
    this.index = index;
    this.name = name;
    this.domain = domain;
    field = new FieldRef(0, "k", name.startsWith("string") ? DataTypes.STRING() : DataTypes.INT());
    type = RowType.builder().field("k", field.type()).build();
    BenchData.SplitMix random = new BenchData.SplitMix(42);
    ordinals = IntStream.range(0, rows).map(row -> (int) random.below(domain)).toArray();
  }

  public static void main(String[] args) throws IOException, ReflectiveOperationException {
    if (args.length != 1 || !args[0].matches("[1-9][0-9]{1,8}")) {
      System.err.println("usage: FileIndexBench ROWS");
      System.exit(2);
    }
    int rows = Integer.parseInt(args[0]);
    List<Map<String, Object>> all = new ArrayList<>();
    all.addAll(new FileIndexBench("bloom-filter", "int-1m", 1_000_000, rows).time("point absent"));
    all.addAll(new FileIndexBench("bitmap", "int-1k", 1000, rows).time("point in-100"));
    all.addAll(new FileIndexBench("bitmap", "string-100k", 100_000, rows).time("point in-100"));
    all.addAll(new FileIndexBench("range-bitmap", "int-1m", 1_000_000, rows)
            .time("point in-100 greater between top-10"));
    all.addAll(new FileIndexBench("range-bitmap", "string-100k", 100_000, rows).time("greater"));
    all.addAll(
        new FileIndexBench("bsi", "int-1m", 1_000_000, rows).time("point in-100 greater between"));
    all.addAll(new FileIndexBench("bsi", "int-1g", 1_000_000_000, rows).time("greater between"));
    System.out.print(Json.document(Json.object("paimon", Release.VERSION, "benchmarks", all)));
  }

  private Object key(int ordinal) {
    if (!name.startsWith("string")) {
      return ordinal;
    }
    return BinaryString.fromString(HexFormat.of().toHexDigits(ordinal * 92_233_720_368_547L));
  }

  private Query query(String workload, BenchData.SplitMix random) {
    if (workload.equals("top-10")) {
      TopN top = new TopN(
          field, SortValue.SortDirection.DESCENDING, SortValue.NullOrdering.NULLS_LAST, 10);
      return new Query(reader -> reader.visitTopN(top, FileIndexResult.REMAIN), 10);
    }
    if (workload.equals("greater") || workload.equals("between")) {
      int from = 1 + (int) random.below(domain / 10 * 8);
      int to = from + domain / 10;
      Object before = key(from - 1);
      Object first = key(from);
      Object last = key(to - 1);
      return workload.equals("greater")
          ? new Query(reader -> reader.visitGreaterThan(field, before), count(o -> o >= from))
          : new Query(
                reader -> reader.visitBetween(field, first, last), count(o -> o >= from && o < to));
    }
    int shift = workload.equals("absent") ? domain : 0;
    Set<Integer> listed = IntStream.range(0, workload.equals("in-100") ? 100 : 1)
                              .mapToObj(i -> shift + ordinals[(int) random.below(ordinals.length)])
                              .collect(Collectors.toSet());
    List<Object> keys = listed.stream().map(this::key).toList();
    return new Query(reader
        -> keys.size() == 1 ? reader.visitEqual(field, keys.get(0)) : reader.visitIn(field, keys),
        count(listed::contains));
  }

  private long count(IntPredicate matches) {
    return Arrays.stream(ordinals).filter(matches).count();
  }

  private List<Map<String, Object>> time(String workloads)
      throws IOException, ReflectiveOperationException {
    System.err.println("Paimon " + Release.VERSION + ": " + index + " " + name);
    List<GenericRow> source = Arrays.stream(ordinals).mapToObj(o -> GenericRow.of(key(o))).toList();
    Map<String, String> options = Map.of("file-index." + index + ".columns", "k");
    byte[] bytes = FileIndex.write(type, source, options);
    record("build/fresh", turn -> FileIndex.write(type, source, options));

    Path file = Files.write(Files.createTempFile("file-index", ".index"), bytes);
    try {
      record("open/fresh", turn -> useFresh(file, null));
      for (String workload : workloads.split(" ")) {
        BenchData.SplitMix random = new BenchData.SplitMix(7);
        Query[] queries = new Query[workload.equals("in-100") ? 4 : 16];
        Arrays.setAll(queries, i -> query(workload, random));
        FileIndexReader warm =
            only(FileIndexFormat.createReader(new ByteArraySeekableStream(bytes), type));
        Map<?, ?> answers = cachedAnswers(warm);
        record(workload + "/warm", turn -> {
          answers.clear();
          ask(warm, queries[turn & (queries.length - 1)]);
        });
        record(workload + "/fresh", turn -> useFresh(file, queries[turn & (queries.length - 1)]));
      }
    } finally {
      Files.delete(file);
    }
    return results;
  }

  /** The bitmap reader remembers each key's rows, but no contender may reuse a result. */
  private Map<?, ?> cachedAnswers(FileIndexReader reader) throws ReflectiveOperationException {
    if (!index.equals("bitmap")) {
      return new HashMap<>();
    }
    Field bitmaps = reader.getClass().getDeclaredField("bitmaps");
    bitmaps.setAccessible(true);
    return (Map<?, ?>) bitmaps.get(reader);
  }

  private static FileIndexReader only(FileIndexFormat.Reader container) {
    return container.readColumnIndex("k").iterator().next();
  }

  private void useFresh(Path file, Query query) throws IOException {
    org.apache.paimon.fs.Path path = new org.apache.paimon.fs.Path(file.toString());
    try (FileIndexFormat.Reader container =
             FileIndexFormat.createReader(LocalFileIO.create().newInputStream(path), type)) {
      FileIndexReader reader = only(container);
      if (query != null) {
        ask(reader, query);
      }
    }
  }

  private void ask(FileIndexReader reader, Query query) {
    FileIndexResult result = query.call().apply(reader);
    if (result instanceof BitmapIndexResult bitmap ? bitmap.get().getCardinality() != query.rows()
                                                   : query.rows() > 0 && !result.remain()) {
      throw new IllegalStateException(index + " " + name + " found the wrong rows");
    }
  }

  private void record(String label, Timed work) throws IOException {
    int turns = 1;
    for (long spent = 0; spent < WARM_UP_NANOS;) {
      long nanos = run(work, turns);
      spent += nanos;
      turns *= nanos < SAMPLE_NANOS ? 2 : 1;
    }
    double[] samples = new double[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
      samples[i] = (double) run(work, turns) / turns;
    }
    Arrays.sort(samples);
    results.add(Json.object("name", "file-index/" + index + "/" + name + "/" + label + "/java",
        "cpu_time", samples[SAMPLES / 2], "time_unit", "ns"));
  }

  private static long run(Timed work, int turns) throws IOException {
    long start = THREADS.getCurrentThreadCpuTime();
    for (int turn = 0; turn < turns; turn++) {
      work.run(turn);
    }
    return THREADS.getCurrentThreadCpuTime() - start;
  }
}
