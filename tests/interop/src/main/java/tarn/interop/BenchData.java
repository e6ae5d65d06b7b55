package tarn.interop;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;

/**
 * A benchmark data set, with the same keys as in the C++ benchmark. Each row has an ordinal below
 * {@link #distinct}, and keys increase strictly with ordinals.
 */
final class BenchData {
  static final List<String> NAMES =
      List.of("bigint-unique", "int-100k", "string-unique", "bigint-sorted", "bigint-unique-zstd");

  /** Up to this many rows, an ordinal's string key does not depend on the row count. */
  private static final int STANDARD_ROWS = 10_000_000;

  final String name;
  final int rows;
  final int distinct;
  final DataType type;

  /** Row ids by ordinal; those of ordinal o begin at {@code starts[o]}. */
  private final int[] sortedIds;
  private final int[] starts;

  /** SplitMix64, which is easy to repeat in C++. */
  static final class SplitMix {
    private long state;

    SplitMix(long seed) {
      state = seed;
    }

    long below(long bound) {
      state += 0x9E3779B97F4A7C15L;
      long z = (state ^ (state >>> 30)) * 0xBF58476D1CE4E5B9L;
      z = (z ^ (z >>> 27)) * 0x94D049BB133111EBL;
      return Long.remainderUnsigned(z ^ (z >>> 31), bound);
    }
  }

  BenchData(String name, int rows) {
    if (!NAMES.contains(name)) {
      throw new IllegalArgumentException("unknown data set " + name + "; choose from " + NAMES);
    }
    this.name = name;
    this.rows = rows;
    distinct = name.equals("int-100k") ? 100_000 : rows;
    type = switch (name) {
      case "int-100k" -> DataTypes.INT();
      case "string-unique" -> DataTypes.STRING();
      default -> DataTypes.BIGINT();
    };

    int[] ordinals = ordinals();
    starts = new int[distinct + 1];
    for (int ordinal : ordinals) {
      starts[ordinal + 1]++;
    }
    for (int ordinal = 0; ordinal < distinct; ordinal++) {
      starts[ordinal + 1] += starts[ordinal];
    }
    sortedIds = new int[rows];
    int[] next = starts.clone();
    for (int row = 0; row < rows; row++) {
      sortedIds[next[ordinals[row]]++] = row;
    }
  }

  BTreeOptions options() {
    return name.endsWith("zstd") ? BTreeOptions.DEFAULTS.codec("zstd") : BTreeOptions.DEFAULTS;
  }

  /** In Paimon's internal form. */
  Object key(int ordinal) {
    return switch (type.getTypeRoot()) {
      case INTEGER -> Integer.valueOf(ordinal);
      case BIGINT -> Long.valueOf(ordinal);
      default -> hexKey(ordinal);
    };
  }

  /** How many rows have a smaller ordinal. */
  int rowsBelow(int ordinal) {
    return starts[ordinal];
  }

  /** The id of the row with this rank in key order. */
  int idAt(int rank) {
    return sortedIds[rank];
  }

  private int[] ordinals() {
    SplitMix random = new SplitMix(42);
    int[] ordinals = new int[rows];
    if (name.equals("int-100k")) {
      Arrays.setAll(ordinals, row -> (int) random.below(distinct));
      return ordinals;
    }
    Arrays.setAll(ordinals, row -> row);
    if (name.contains("unique")) {
      for (int i = rows - 1; i > 0; i--) {
        int j = (int) random.below(i + 1);
        int swapped = ordinals[i];
        ordinals[i] = ordinals[j];
        ordinals[j] = swapped;
      }
    }
    return ordinals;
  }

  /** A random point in the ordinal's own share of the 64-bit numbers. */
  private BinaryString hexKey(int ordinal) {
    long share = Long.divideUnsigned(-1L, Math.max(rows, STANDARD_ROWS));
    long point = ordinal * share + new SplitMix(ordinal).below(share);
    return BinaryString.fromString(HexFormat.of().toHexDigits(point));
  }
}
