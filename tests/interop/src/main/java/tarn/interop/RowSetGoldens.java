package tarn.interop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.paimon.utils.RoaringBitmap32;
import org.apache.paimon.utils.RoaringNavigableMap64;
import tarn.interop.RowIds.Stride;

/** Writes goldens/rows: sets on the borders of Java's choice between Roaring containers. */
final class RowSetGoldens {
  private static final long CONTAINER = 1L << 16;
  private static final long HIGH = 1L << 32;

  private final Path root;
  private final List<Map<String, Object>> cases = new ArrayList<>();

  private RowSetGoldens(Path root) {
    this.root = root;
  }

  static void write(Path root) throws IOException {
    RowSetGoldens goldens = new RowSetGoldens(root);
    goldens.containerChoices();
    goldens.headers();
    goldens.wideIds();
    Files.writeString(root.resolve("cases.json"), Json.document(goldens.cases));
  }

  /** An array takes 2 bytes an id, a run container 2 plus 4 a run, and a bitset 8,192. */
  private void containerChoices() throws IOException {
    for (int length = 1; length <= 5; length++) {
      add("run-of-" + length, Stride.run(10, length));
    }
    for (int ids = 19; ids <= 23; ids++) {
      add("10-runs-of-" + ids + "-ids", runs(10, ids));
    }
    for (int ids = 4095; ids <= 4097; ids++) {
      add("scattered-" + ids, new Stride(0, 3, ids));
      add("2047-runs-of-" + ids + "-ids", runs(2047, ids));
    }
    add("2046-runs-of-6000-ids", runs(2046, 6000));
    add("2047-runs-of-6000-ids", runs(2047, 6000));
    add("2048-runs-of-6000-ids", runs(2048, 6000));
    add("full-container", Stride.run(0, (int) CONTAINER));
  }

  /** With a run container, the header has offsets only from four containers on. */
  private void headers() throws IOException {
    add("empty");
    for (int count : new int[] {3, 4, 5, 8, 9}) {
      add(count + "-arrays", new Stride(7, CONTAINER, count));
      add(count + "-containers-with-run", new Stride(7, CONTAINER, count - 1),
          Stride.run((count - 1) * CONTAINER, 100));
    }
    add("run-across-containers", Stride.run(CONTAINER - 2, (int) CONTAINER + 10));
    add("every-container-kind", new Stride(1, 1000, 20), new Stride(CONTAINER, 2, 5000),
        Stride.run(3 * CONTAINER + 5, 300), Stride.run(Integer.MAX_VALUE, 1));
  }

  private void wideIds() throws IOException {
    add("across-2-31", Stride.run(HIGH / 2 - 10, 20));
    add("across-2-32", Stride.run(HIGH - 10, 20));
    add("only-high", new Stride(7 * HIGH + 1, 5, 10));
    add("many-high-keys", new Stride(3, HIGH, 5), new Stride(9 * HIGH, CONTAINER, 4),
        Stride.run(9 * HIGH + 5 * CONTAINER, 50));
    add("largest-id", Stride.run(0, 1), Stride.run(Long.MAX_VALUE - 4, 5));
  }

  /** Single ids and then one long run, making up the given totals. */
  private static Stride[] runs(int runs, int ids) {
    int singles = runs - 1;
    return new Stride[] {new Stride(0, 2, singles), Stride.run(2L * singles, ids - singles)};
  }

  private void add(String name, Stride... strides) throws IOException {
    long[] ids = Arrays.stream(strides).flatMapToLong(Stride::ids).toArray();
    RoaringNavigableMap64 wide = new RoaringNavigableMap64();
    Arrays.stream(ids).forEach(wide::add);
    Files.write(root.resolve(name + ".bin"), wide.serialize());

    if (Arrays.stream(ids).allMatch(id -> id <= RoaringBitmap32.MAX_VALUE)) {
      RoaringBitmap32 narrow = new RoaringBitmap32();
      Arrays.stream(ids).forEach(id -> narrow.add((int) id));
      Files.write(root.resolve(name + ".32.bin"), narrow.serialize());
    }
    List<long[]> triples =
        Arrays.stream(strides).map(s -> new long[] {s.first(), s.step(), s.count()}).toList();
    cases.add(Json.object("name", name, "strides", triples));
  }
}
