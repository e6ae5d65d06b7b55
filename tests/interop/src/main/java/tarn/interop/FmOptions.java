package tarn.interop;

import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;

/** The table options that shape an fm index. */
record FmOptions(SortedMap<String, String> map) implements IndexOptions {
  static final FmOptions DEFAULT = new FmOptions(Collections.emptySortedMap());
  static final FmOptions PLAIN = DEFAULT.with("compression", "none");

  FmOptions with(String name, Object value) {
    SortedMap<String, String> next = new TreeMap<>(map);
    next.put("fm-index." + name, value.toString());
    return new FmOptions(next);
  }

  @Override
  public String indexType() {
    return "fm";
  }

  @Override
  public String oldestWriter() {
    return "2.1.1";
  }

  @Override
  public boolean compressed() {
    return !"none".equals(map.get("fm-index.compression"));
  }
}
