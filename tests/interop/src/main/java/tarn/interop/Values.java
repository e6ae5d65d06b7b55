package tarn.interop;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Makes the values of one column, in row order. */
final class Values {
  private Values() {}

  /** A generator that depends on the name alone, so that a new case changes no other. */
  static Random seeded(String name) {
    return new Random(name.hashCode());
  }

  /**
   * Shuffled values: each of the type's extreme and awkward values, about {@code others} random
   * ones, then skewed repeats and nulls up to {@code rows}.
   */
  static List<Object> varied(Column column, Random random, int rows, int others) {
    List<Object> pool = new ArrayList<>(column.extremes());
    pool.addAll(column.awkward());
    for (int target = pool.size() + others; pool.size() < target;) {
      Object value = column.random(random);
      pool.add(value);
      Object neighbour = column.step(value, 1);
      if (neighbour != null && random.nextInt(6) == 0) {
        pool.add(neighbour);
      }
    }
    List<Object> values = new ArrayList<>(pool);
    for (int i = 0; values.size() < rows; i++) {
      values.add(i % 5 == 0 ? null : pool.get(random.nextInt(1 + random.nextInt(pool.size()))));
    }
    Collections.shuffle(values, random);
    return values;
  }

  /** An arithmetic progression of counted values. */
  static List<Object> sequence(int rows, long first, long step) {
    return IntStream.range(0, rows).<Object>mapToObj(i -> Column.big(first + i * step)).toList();
  }

  /** Ascending text with a long shared prefix, which every codec shrinks. */
  static List<Object> paths(int rows, int prefixLength) {
    String prefix = "item/"
        + "ab".repeat(prefixLength / 2) + "/";
    return IntStream.range(0, rows).<Object>mapToObj(i -> prefix + (1000 + 7 * i)).toList();
  }

  /** Letters and digits that no codec shrinks. */
  static String noise(Random random, int length) {
    StringBuilder text = new StringBuilder();
    while (text.length() < length) {
      text.append(Character.forDigit(random.nextInt(36), 36));
    }
    return text.toString();
  }

  /** Shuffles stretches of values, so that a range of keys is still a few ranges of rows. */
  static List<Object> shuffleStretches(List<Object> values, int length, Random random) {
    List<List<Object>> stretches = new ArrayList<>();
    for (int i = 0; i < values.size(); i += length) {
      stretches.add(values.subList(i, Math.min(values.size(), i + length)));
    }
    Collections.shuffle(stretches, random);
    return stretches.stream().flatMap(List::stream).toList();
  }
}
