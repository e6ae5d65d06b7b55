package tarn.interop;

import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;

/** The table options that shape a bitmap or multivalue global index. */
record BitmapOptions(String indexType, SortedMap<String, String> map) implements IndexOptions {
  static final BitmapOptions BITMAP = new BitmapOptions("bitmap", Collections.emptySortedMap());
  static final BitmapOptions MULTIVALUE = new BitmapOptions("multivalue", BITMAP.map);

  BitmapOptions blocksOf(int bytes) {
    return with("dictionary-block-size", bytes + " b");
  }

  BitmapOptions codec(String name) {
    return with("compression", name);
  }

  @Override
  public String oldestWriter() {
    return indexType.equals(MULTIVALUE.indexType) ? "2.1.1" : "2.0.0";
  }

  private BitmapOptions with(String name, String value) {
    SortedMap<String, String> next = new TreeMap<>(map);
    next.put(indexType + "-index." + name, value);
    return new BitmapOptions(indexType, next);
  }
}
