package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static tarn.interop.BTreeOptions.DEFAULTS;
import static tarn.interop.BTreeOptions.blocksOf;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.lang.module.ModuleDescriptor.Version;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.paimon.globalindex.GlobalIndexIOMeta;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tarn.interop.Expr.Op;

/** Java reads the BTree indexes that tarn writes. */
class BTreeInteropTest {
  @TempDir Path scratch;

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

  /** Postings and nulls that cross a container's end, as runs, bitsets and arrays. */
  @ParameterizedTest
  @MethodSource("defaultBlocks")
  void fewKeysWithManyRows(BTreeOptions options) throws Exception {
    Random random = Values.seeded("many rows");
    List<Object> values = new ArrayList<>();
    for (int row = 0; row < 70_000; row++) {
      if (row < 10_000) {
        values.add(Column.big(7));
      } else if (random.nextInt(8) == 0) {
        values.add(null);
      } else {
        values.add(Column.big(random.nextInt(random.nextInt(100) == 0 ? 30 : 3)));
      }
    }
    check(Rows.of(Types.key("int"), values), options);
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

  /**
   * Builds with tarn, compares with Java's writer, queries with Java's reader; returns the file.
   */
  private Path check(Rows rows, BTreeOptions options) throws IOException, InterruptedException {
    Path file = scratch.resolve("tarn.index");
    Files.deleteIfExists(file);
    JsonNode built = new Tarn(scratch).build("btree", rows, options.map(), file);
    assertEquals(Files.size(file), built.required("size").asLong());
    assertEquals(rows.size(), built.required("row_count").asLong());
    byte[] meta = HexFormat.of().parseHex(built.required("meta_hex").asText());

    GlobalIndex index = new GlobalIndex("btree", rows.columns.get(0), options.map());
    Path javaFile = scratch.resolve("java.index");
    assertArrayEquals(index.write(javaFile, rows, rows.ids()), meta, "metadata");
    if (!options.compressed() && atLeast(options.oldestWriter())) {
      assertArrayEquals(Files.readAllBytes(javaFile), Files.readAllBytes(file), "file");
    }
    checkAnswers(index, GlobalIndex.describe(file, rows.size(), meta), rows);
    return file;
  }

  private static void checkAnswers(GlobalIndex index, GlobalIndexIOMeta file, Rows rows) {
    Queries queries = new Queries(rows, 0, Values.seeded("queries"));
    List<Expr> all = new ArrayList<>(queries.edges());
    all.addAll(queries.probes(15));
    for (Expr query : Queries.distinct(all)) {
      List<Long> expected = rows.scan(query);
      List<Long> actual = index.query(file, rows.predicate(query))
                              .orElseThrow(() -> new AssertionError("no answer to " + query.sql()));
      if (query.uses(Op.LIKE)) {
        // Java's reader answers patterns with a superset.
        assertTrue(Set.copyOf(actual).containsAll(expected), query.sql());
      } else {
        assertEquals(
            Json.text(RowIds.ranges(expected)), Json.text(RowIds.ranges(actual)), query.sql());
      }
    }
  }

  private static boolean atLeast(String release) {
    return Version.parse(Release.VERSION).compareTo(Version.parse(release)) >= 0;
  }
}
