package tarn.interop;

import java.util.SortedMap;

/** A kind of scalar global index, and the table options that shape its files. */
interface IndexOptions {
  /** Paimon's name for the kind. */
  String indexType();

  SortedMap<String, String> map();

  /** The oldest tested release whose writer knows the kind and all of these options. */
  String oldestWriter();

  /** The argument of {@code tarn build --index}, where "bitmap" is the file index. */
  default String format() {
    return indexType().equals("bitmap") ? "bitmap-global" : indexType();
  }

  default boolean compressed() {
    return !map().getOrDefault(indexType() + "-index.compression", "none").equals("none");
  }
}
