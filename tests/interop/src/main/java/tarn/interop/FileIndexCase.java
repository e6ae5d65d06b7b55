package tarn.interop;

import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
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

/** The values and queries of one case of bench/file_index_bench.cpp, for Java's file indexes. */
final class FileIndexCase {
  private static final Map<String, Integer> DOMAINS =
      Map.of("int-1k", 1000, "string-100k", 100_000, "int-1m", 1_000_000, "int-1g", 1_000_000_000);

  private record Query(Function<FileIndexReader, FileIndexResult> call, long rows) {}

  private final String index;
  private final String name;
  private final int domain;
  private final FieldRef field;
  private final RowType type;
  private final int[] ordinals;
  private int turn;

  FileIndexCase(String index, String name, int rows) {
    this.index = index;
    this.name = name;
    domain = DOMAINS.get(name);
    field = new FieldRef(0, "k", name.startsWith("string") ? DataTypes.STRING() : DataTypes.INT());
    type = RowType.builder().field("k", field.type()).build();
    BenchData.SplitMix random = new BenchData.SplitMix(42);
    ordinals = IntStream.range(0, rows).map(row -> (int) random.below(domain)).toArray();
  }

  /** Builds the index from rows that are ready in memory. */
  Callable<byte[]> building() {
    List<GenericRow> source = Arrays.stream(ordinals).mapToObj(o -> GenericRow.of(key(o))).toList();
    Map<String, String> options = Map.of("file-index." + index + ".columns", "k");
    return () -> FileIndex.write(type, source, options);
  }

  Callable<Object> opening(Path file) {
    return () -> useFresh(file, reader -> reader);
  }

  /** Checks the workload's queries, and returns what asks them in turn. */
  Callable<Object> querying(Path file, String workload, boolean warm)
      throws IOException, ReflectiveOperationException {
    BenchData.SplitMix random = new BenchData.SplitMix(7);
    Query[] queries = new Query[workload.equals("in-100") ? 4 : 16];
    Arrays.setAll(queries, i -> query(workload, random));
    FileIndexReader kept = only(
        FileIndexFormat.createReader(new ByteArraySeekableStream(Files.readAllBytes(file)), type));
    Arrays.stream(queries).forEach(query -> check(kept, query));
    if (!warm) {
      return () -> useFresh(file, reader -> ask(reader, queries));
    }
    Map<?, ?> answers = cachedAnswers(kept);
    return () -> {
      answers.clear();
      return ask(kept, queries);
    };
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

  private Object useFresh(Path file, Function<FileIndexReader, Object> use) throws IOException {
    org.apache.paimon.fs.Path path = new org.apache.paimon.fs.Path(file.toString());
    try (FileIndexFormat.Reader container =
             FileIndexFormat.createReader(LocalFileIO.create().newInputStream(path), type)) {
      return use.apply(only(container));
    }
  }

  /** A bitmap result does its work only when its rows are asked for. */
  private Object ask(FileIndexReader reader, Query[] queries) {
    FileIndexResult result = queries[turn++ & (queries.length - 1)].call().apply(reader);
    return result instanceof BitmapIndexResult bitmap ? bitmap.get() : result;
  }

  private void check(FileIndexReader reader, Query query) {
    FileIndexResult result = query.call().apply(reader);
    if (result instanceof BitmapIndexResult bitmap ? bitmap.get().getCardinality() != query.rows()
                                                   : query.rows() > 0 && !result.remain()) {
      throw new IllegalStateException(index + " " + name + " found the wrong rows");
    }
  }
}
