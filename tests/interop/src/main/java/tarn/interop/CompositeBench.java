package tarn.interop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.globalindex.GlobalIndexIOMeta;
import org.apache.paimon.globalindex.GlobalIndexReader;
import org.apache.paimon.globalindex.GlobalIndexSingleColumnWriter;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

/**
 * Times Java's BTree on the composite keys of bench/composite_bench.cpp. The reader works on
 * other threads, so a time is the least elapsed time of several rounds.
 */
public final class CompositeBench {
  private static final RowType KEY =
      RowType.builder().field("a", DataTypes.INT()).field("b", DataTypes.BIGINT()).build();

  private interface Timed {
    void run() throws IOException;
  }

  private final BenchData data;
  private final int group;
  private final GlobalIndex index = new GlobalIndex(KEY, Map.of("btree-index.cache-size", "1 gb"));
  private final List<Map<String, Object>> results = new ArrayList<>();

  private CompositeBench(int rows) {
    data = new BenchData("bigint-unique", rows);
    group = Math.max(1, rows / 50);
  }

  public static void main(String[] args) throws IOException {
    if (args.length != 1 || !args[0].matches("[1-9][0-9]{4,8}")) {
      System.err.println("usage: CompositeBench ROWS, which is at least 10000");
      System.exit(2);
    }
    CompositeBench bench = new CompositeBench(Integer.parseInt(args[0]));
    Path file = Files.createTempFile("composite", ".index");
    try {
      bench.run(file);
    } finally {
      Files.delete(file);
    }
    System.out.print(
        Json.document(Json.object("paimon", Release.VERSION, "benchmarks", bench.results)));
  }

  private void run(Path path) throws IOException {
    byte[][] meta = new byte[1][];
    time("build/fresh", 2, 1, () -> meta[0] = write(path));
    GlobalIndexIOMeta file = GlobalIndex.describe(path, data.rows, meta[0]);
    PredicateBuilder is = new PredicateBuilder(KEY);
    try (GlobalIndexReader reader = index.reader(file)) {
      for (int basisPoints : new int[] {1, 100, 1000}) {
        int rows = (int) ((long) data.rows * basisPoints / 10_000);
        Predicate where = rows < group ? PredicateBuilder.and(is.equal(0, 12),
                                             is.between(1, group / 4L, group / 4L + rows - 1))
                                       : is.between(0, 12, 12 + rows / group - 1);
        String name = "range-" + (basisPoints == 1 ? "0.01" : basisPoints / 100) + "/warm";
        time(name, 4, Math.max(1, 500 / basisPoints), () -> {
          long found =
              Release.askComposite(reader, where).orElseThrow().results().getLongCardinality();
          if (found != rows) {
            throw new IllegalStateException(name + " found " + found + " rows, not " + rows);
          }
        });
      }
    }
  }

  /** From keys that are already sorted. */
  private byte[] write(Path file) throws IOException {
    GlobalIndexSingleColumnWriter writer = index.writer(file);
    for (int ordinal = 0; ordinal < data.rows; ordinal++) {
      writer.write(GenericRow.of(ordinal / group, (long) (ordinal % group)), data.idAt(ordinal));
    }
    return Release.finish(writer, data.rows).get(0).meta();
  }

  private void time(String name, int rounds, int turns, Timed work) throws IOException {
    long least = Long.MAX_VALUE;
    for (int round = 0; round < rounds; round++) {
      long start = System.nanoTime();
      for (int turn = 0; turn < turns; turn++) {
        work.run();
      }
      least = Math.min(least, (System.nanoTime() - start) / turns);
    }
    results.add(Json.object(
        "name", "composite/pairs/" + name + "/java", "cpu_time", least, "time_unit", "ns"));
  }
}
