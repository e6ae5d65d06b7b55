package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static tarn.interop.BTreeOptions.DEFAULTS;
import static tarn.interop.BTreeOptions.blocksOf;

import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Java reads the BTree indexes that tarn writes. */
class BTreeInteropTest extends GlobalIndexInterop {
  /** Each codec, file version and filter that this release can read. */
  static Stream<BTreeOptions> variants(BTreeOptions base) {
    return Stream
        .of(base, base.codec("zstd"), base.codec("lz4"), base.codec("lzo"), base.bloom(),
            base.version2(), base.version2().bloom().codec("zstd"))
        .filter(options -> atLeast(options.oldestReader()));
  }

  static Stream<BTreeOptions> defaultBlocks() {
    return variants(DEFAULTS);
  }

  static Stream<Arguments> typesAndSmallBlocks() {
    return Types.KEYS.keySet().stream().flatMap(
        type -> variants(blocksOf(512)).map(options -> arguments(type, options)));
  }

  @ParameterizedTest
  @MethodSource("typesAndSmallBlocks")
  void everyKeyType(String type, BTreeOptions options) throws Exception {
    Column column = Types.key(type);
    check(Rows.of(column, Values.varied(column, Values.seeded(type), 1000, 300)), options);
  }

  @ParameterizedTest
  @MethodSource("defaultBlocks")
  void onlyNulls(BTreeOptions options) throws Exception {
    check(Rows.of(Types.key("string"), Arrays.asList(new Object[50])), options);
  }

  @ParameterizedTest
  @MethodSource("defaultBlocks")
  void emptyStringAndNulls(BTreeOptions options) throws Exception {
    check(Rows.of(Types.key("string"), Arrays.asList("", null, "")), options);
  }

  @ParameterizedTest
  @MethodSource("defaultBlocks")
  void uniqueKeys(BTreeOptions options) throws Exception {
    List<Object> keys = Values.sequence(20_000, -5000, 3);
    check(Rows.of(Types.key("bigint"), Values.shuffleStretches(keys, 1, Values.seeded("unique"))),
        options);
  }

  @ParameterizedTest
  @MethodSource("defaultBlocks")
  void fewKeysWithManyRows(BTreeOptions options) throws Exception {
    check(RowSources.manyRows(), options);
  }

  /** Java reads raw blocks under any option, so only the size shows that a codec was used. */
  @ParameterizedTest
  @ValueSource(strings = {"zstd", "lz4"})
  void codecShrinksTheFile(String codec) throws Exception {
    Rows rows = Rows.of(Types.key("string"), Values.paths(1000, 40));
    long raw = Files.size(check(rows, DEFAULTS));
    long compressed = Files.size(check(rows, DEFAULTS.codec(codec)));
    assertTrue(compressed < raw / 2, compressed + " bytes, against " + raw + " raw");
  }
}
