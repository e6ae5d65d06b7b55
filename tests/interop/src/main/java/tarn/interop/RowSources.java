package tarn.interop;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import tarn.interop.RowIds.Stride;

/** Rows that more than one kind of global index is tested on. */
final class RowSources {
  private static final long CONTAINER = 1L << 16;
  private static final long HIGH = 1L << 32;

  private RowSources() {}

  static Function<Random, Rows> varied(String type) {
    Column column = Types.key(type);
    return random -> Rows.of(column, Values.varied(column, random, 48, 12));
  }

  static Function<Random, Rows> stretches(String type, List<Object> values) {
    return random
        -> Rows.of(
            Types.key(type), Values.shuffleStretches(values, 1 + values.size() / 12, random));
  }

  static Function<Random, Rows> fixed(String type, Object... values) {
    return random -> Rows.of(Types.key(type), Arrays.asList(values));
  }

  static Rows fewKeys(Random random) {
    List<Object> values = new ArrayList<>();
    for (int i = 0; i < 64; i++) {
      values.add(i % 11 == 0 ? null : Column.big(random.nextInt(8) * 100));
    }
    return Rows.of(Types.key("int"), values);
  }

  /** Ids around the limits of 31, 32 and 63 bits, and in between. */
  static Rows wideIds(Random random) {
    Rows rows = new Rows(Types.key("int"));
    for (long first :
        new long[] {0, HIGH / 2 - 3, HIGH - 3, 5 * HIGH, (1L << 53) - 3, Long.MAX_VALUE - 6}) {
      for (int i = 0; i < 6; i++) {
        rows.put(first + i, new Object[] {i == 4 ? null : Column.big(random.nextInt(12) * 10)});
      }
    }
    return rows;
  }

  /** Key 1 has too many runs for a run container, and enough ids for a bitset to beat deltas. */
  static Rows bitset() {
    List<Object> values = new ArrayList<>();
    for (int run = 0; run < 2048; run++) {
      values.addAll(Collections.nCopies(run == 0 ? 6200 : 1, Column.big(1)));
      values.add(Column.big(2));
    }
    return Rows.of(Types.key("tinyint"), values);
  }

  /** Roaring postings with run and array containers, few and many, under several high keys. */
  static Rows containers() {
    Rows rows = new Rows(Types.key("int"));
    put(rows, 1, Stride.run(0, 70), new Stride(CONTAINER + 500, 9, 5));
    put(rows, 2, Stride.run(CONTAINER - 50, 100), new Stride(2 * CONTAINER, CONTAINER, 4));
    put(rows, 3, Stride.run(HIGH - 60, 120), new Stride(3 * HIGH, 1000, 3));
    return rows;
  }

  /**
   * Containers whose run and array forms are within four bytes of each other. Near the tie, Java
   * keeps a run container only if it began as one, with the first ids in a run of 64 or more.
   */
  static Rows runTies() {
    Rows rows = new Rows(Types.key("int"));
    // This run makes the Roaring form the shorter one.
    put(rows, 1, Stride.run(0, 720));
    long base = CONTAINER;
    for (int singles = 61; singles <= 63; singles++, base += CONTAINER) {
      put(rows, 1, Stride.run(base, 64), new Stride(base + 65, 2, singles));
    }
    put(rows, 1, new Stride(base, 2, 61), Stride.run(base + 200, 64));
    // A long run that crosses into a container begins it as a run, with as few as three ids.
    base += 2 * CONTAINER;
    put(rows, 1, Stride.run(base - 61, 64));
    return rows;
  }

  /** Postings and nulls that cross a container's end, as runs, bitsets and arrays. */
  static Rows manyRows() {
    Random random = Values.seeded("many rows");
    List<Object> values = new ArrayList<>();
    for (int row = 0; row < 70_000; row++) {
      if (row < 10_000) {
        values.add(Column.big(7));
      } else if (random.nextInt(8) == 0) {
        values.add(null);
      } else {
        values.add(Column.big(random.nextInt(random.nextInt(100) == 0 ? 30 : 3)));
      }
    }
    return Rows.of(Types.key("int"), values);
  }

  /**
   * Null and empty arrays, one of only a null, one with a repeat, then up to four varied elements
   * in each.
   */
  static Function<Random, Rows> arrays(String elementType, int rows, int others) {
    Column column = Types.arrayOf(elementType);
    return random -> {
      List<Object> pool = Values.varied(column.element, random, 2 * others + 30, others);
      Object repeated = column.element.random(random);
      List<Object> values = new ArrayList<>(Arrays.asList(null, List.of(),
          Collections.singletonList(null), Arrays.asList(repeated, null, repeated)));
      while (values.size() < rows) {
        List<Object> array =
            random.ints(random.nextInt(5), 0, pool.size()).mapToObj(pool::get).toList();
        values.add(random.nextInt(10) == 0 ? null : array);
      }
      return Rows.of(column, values);
    };
  }

  /** Three rows, none with an element that an index would list. */
  static Rows noElements(String elementType) {
    return Rows.of(Types.arrayOf(elementType),
        Arrays.asList(List.of(), Collections.singletonList(null), null));
  }

  private static void put(Rows rows, int key, Stride... strides) {
    Arrays.stream(strides)
        .flatMapToLong(Stride::ids)
        .forEach(id -> rows.put(id, new Object[] {Column.big(key)}));
  }
}
