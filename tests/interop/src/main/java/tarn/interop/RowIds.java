package tarn.interop;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/** Compact forms of a set of row ids. */
final class RowIds {
  private RowIds() {}

  /** The ids {@code first + i * step} for each i below {@code count}. */
  record Stride(long first, long step, int count) {
    static Stride run(long first, int count) {
      return new Stride(first, 1, count);
    }

    LongStream ids() {
      return LongStream.range(0, count).map(i -> first + i * step);
    }
  }

  /** Ascending ids as inclusive [first, last] pairs. */
  static List<long[]> ranges(List<Long> ids) {
    List<long[]> ranges = new ArrayList<>();
    long[] open = null;
    for (long id : ids) {
      if (open == null || open[1] + 1 != id) {
        open = new long[] {id, id};
        ranges.add(open);
      }
      open[1] = id;
    }
    return ranges;
  }
}
