package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static tarn.interop.BitmapOptions.BITMAP;
import static tarn.interop.BitmapOptions.MULTIVALUE;

import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Java reads the bitmap and multivalue global indexes that tarn writes. */
class BitmapGlobalInteropTest extends GlobalIndexInterop {
  static Set<String> keyTypes() {
    return Types.KEYS.keySet();
  }

  @ParameterizedTest
  @MethodSource("keyTypes")
  void everyKeyType(String type) throws Exception {
    Column column = Types.key(type);
    check(
        Rows.of(column, Values.varied(column, Values.seeded(type), 150, 50)), BITMAP.blocksOf(128));
  }

  @ParameterizedTest
  @MethodSource("keyTypes")
  void everyElementType(String type) throws Exception {
    checkArrays(
        RowSources.arrays(type, 100, 25).apply(Values.seeded(type)), MULTIVALUE.blocksOf(128));
  }

  @Test
  void onlyNulls() throws Exception {
    check(Rows.of(Types.key("string"), Arrays.asList(new Object[50])), BITMAP);
  }

  @Test
  void emptyStringAndNulls() throws Exception {
    check(Rows.of(Types.key("string"), Arrays.asList("", null, "")), BITMAP);
  }

  @Test
  void noElements() throws Exception {
    checkArrays(RowSources.noElements("string"), MULTIVALUE);
  }

  @Test
  void fewKeysWithManyRows() throws Exception {
    check(RowSources.manyRows(), BITMAP);
  }

  /** Runs of every short length, so that some bitmaps tie between the run and the array form. */
  @Test
  void shortRuns() throws Exception {
    Random random = Values.seeded("short runs");
    List<Object> values = new ArrayList<>();
    for (int run = 0; run < 400; run++) {
      values.addAll(Collections.nCopies(1 + random.nextInt(4), Column.big(random.nextInt(100))));
    }
    check(Rows.of(Types.key("int"), values), BITMAP);
  }

  /** Java reads raw blocks under any option, so only the size shows that a codec was used. */
  @ParameterizedTest
  @ValueSource(strings = {"zstd", "lz4"})
  void codecShrinksTheDictionary(String codec) throws Exception {
    List<Object> paths = Values.paths(100, 100);
    Rows scalars = Rows.of(Types.key("string"), paths);
    assertHalved(
        Files.size(check(scalars, BITMAP)), Files.size(check(scalars, BITMAP.codec(codec))));
    if (atLeast(MULTIVALUE.oldestWriter())) {
      Rows arrays = Rows.of(Types.arrayOf("string"), paths.stream().map(List::of).toList());
      assertHalved(Files.size(check(arrays, MULTIVALUE)),
          Files.size(check(arrays, MULTIVALUE.codec(codec))));
    }
  }

  @Test
  void lzoOption() throws Exception {
    check(Rows.of(Types.key("string"), Values.paths(100, 100)), BITMAP.codec("lzo"));
  }

  private void checkArrays(Rows rows, BitmapOptions options) throws Exception {
    assumeTrue(atLeast(options.oldestWriter()), "this release has no multivalue index");
    check(rows, options);
  }

  private static void assertHalved(long raw, long compressed) {
    assertTrue(compressed < raw / 2, compressed + " bytes, against " + raw + " raw");
  }
}
