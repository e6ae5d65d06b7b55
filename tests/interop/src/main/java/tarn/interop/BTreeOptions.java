package tarn.interop;

import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;

/** The table options that shape a BTree file. */
record BTreeOptions(SortedMap<String, String> map) implements IndexOptions {
  static final BTreeOptions DEFAULTS = new BTreeOptions(Collections.emptySortedMap());

  private static final String BLOCK_SIZE = "btree-index.block-size";
  private static final String COMPRESSION = "btree-index.compression";
  private static final String FILE_VERSION = "btree-index.file-version";
  private static final String BLOOM_FILTER = "btree-index.bloom-filter.enabled";

  static BTreeOptions blocksOf(int bytes) {
    return DEFAULTS.with(BLOCK_SIZE, bytes + " b");
  }

  BTreeOptions codec(String name) {
    return with(COMPRESSION, name);
  }

  BTreeOptions version2() {
    return with(FILE_VERSION, "2");
  }

  BTreeOptions bloom() {
    return with(BLOOM_FILTER, "true");
  }

  @Override
  public String indexType() {
    return "btree";
  }

  @Override
  public String oldestWriter() {
    return map.containsKey(FILE_VERSION) || map.containsKey(BLOOM_FILTER) ? "2.1.1" : "2.0.0";
  }

  /** The oldest tested release that reads the file correctly. */
  String oldestReader() {
    return map.containsKey(FILE_VERSION) ? "2.1.1" : "2.0.0";
  }

  private BTreeOptions with(String key, String value) {
    SortedMap<String, String> next = new TreeMap<>(map);
    next.put(key, value);
    return new BTreeOptions(next);
  }
}
