package tarn.interop;

import static tarn.interop.BTreeOptions.DEFAULTS;
import static tarn.interop.BTreeOptions.blocksOf;
import static tarn.interop.RowSources.fixed;
import static tarn.interop.RowSources.stretches;
import static tarn.interop.RowSources.varied;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import org.apache.paimon.types.DataTypes;
import tarn.interop.Expr.Op;

/** Writes goldens/btree. */
final class BTreeGoldens extends GlobalIndexGoldens {
  BTreeGoldens() {
    keyTypeCases();
    shapeCases();
    codecCases();
    version2Cases();
    bloomCases();
  }

  private void keyTypeCases() {
    for (String type : Types.KEYS.keySet()) {
      add(type, blocksOf(80), varied(type));
    }
  }

  private void shapeCases() {
    // Entries of one size make a block aligned; ids past 127 take one more byte.
    add("aligned", blocksOf(64), stretches("int", Values.sequence(120, -100, 3)));
    add("aligned-and-indexed", blocksOf(100), stretches("bigint", Values.sequence(200, -300, 5)));
    add("one-key-blocks", blocksOf(1), varied("int"));
    add("long-keys", blocksOf(500), stretches("string", Values.paths(12, 130)));
    add("one-row", DEFAULTS, fixed("bigint", Column.big(42)));
    add("all-null", DEFAULTS, fixed("int", new Object[9]));
    add("all-null-string", DEFAULTS, fixed("string", new Object[9]));
    add("only-empty-string", DEFAULTS, fixed("string", "", "", ""));
    add("empty-string-and-nulls", DEFAULTS, fixed("string", "", null, "", null));
    add("unordered-row-ids", blocksOf(64), RowSources::fewKeys).shuffledIds = true;
    add("wide-row-ids", blocksOf(80), RowSources::wideIds);
    add("orders", blocksOf(1024), BTreeGoldens::orders).required = queries
        -> List.of(queries.leaf(Op.BETWEEN, Column.big(100_00), Column.big(105_00)),
            queries.leaf(Op.GT, Column.big(490_00)), queries.leaf(Op.LT, Column.big(10_00)));
  }

  private void codecCases() {
    for (String codec : List.of("zstd", "lz4", "lzo")) {
      BTreeOptions options = blocksOf(1024).codec(codec);
      add(codec + "-bigint", options, stretches("bigint", Values.sequence(240, -300, 5)));
      add(codec + "-string", options, stretches("string", Values.paths(80, 12)));
    }
    add("lz4-mixed-blocks", blocksOf(400).codec("lz4"), BTreeGoldens::partlyCompressible);
    add("lzo-long-matches", DEFAULTS.codec("lzo"), BTreeGoldens::longMatches).picked =
        Queries::eachKey;
  }

  private void version2Cases() {
    BTreeOptions version2 = blocksOf(80).version2();
    add("v2-int", version2, varied("int"));
    add("v2-string", version2, varied("string"));
    add("v2-aligned", version2, stretches("int", Values.sequence(60, -100, 3)));
    add("v2-all-null", version2, fixed("int", new Object[9]));
    add("v2-wide-row-ids", version2, RowSources::wideIds);
    add("v2-delta-or-roaring", version2, random -> growingRuns()).required = Queries::eachKey;
    add("v2-bitset", version2, random -> RowSources.bitset()).required =
        queries -> List.of(queries.leaf(Op.EQ, Column.big(1)));
    add("v2-containers", version2, random -> RowSources.containers()).required = Queries::eachKey;
    add("v2-run-ties", version2, random -> RowSources.runTies()).required = Queries::eachKey;
  }

  private void bloomCases() {
    BTreeOptions bloom = blocksOf(80).bloom();
    Function<Queries, List<Expr>> probes = queries -> queries.probes(24);
    for (String type :
        List.of("tinyint", "smallint", "bigint", "double", "timestamp9", "decimal38")) {
      add("bloom-" + type, bloom, varied(type)).picked = probes;
    }
    Case tails = add("bloom-string-tails", bloom, random -> highTails());
    tails.picked = probes;
    tails.required = Queries::eachKey;
    add("bloom-one-key", bloom, fixed("int", Column.big(-7), null, Column.big(-7))).picked = probes;
    add("bloom-all-null", bloom, fixed("int", new Object[9])).picked = probes;
    add("bloom-v2-zstd", blocksOf(1024).bloom().version2().codec("zstd"),
        stretches("string", Values.paths(80, 12)));
  }

  private static Rows orders(Random random) {
    List<Object> cents = new ArrayList<>();
    for (int i = 0; i < 1000; i++) {
      cents.add(random.nextInt(100) == 0 ? null : Column.big(1_00 + random.nextInt(499_00)));
    }
    return Rows.of(new Column("price", DataTypes.DECIMAL(10, 2)), cents);
  }

  /** The blocks of noise shrink too little, and are stored raw. */
  private static Rows partlyCompressible(Random random) {
    List<Object> values = new ArrayList<>(Values.paths(40, 12));
    for (int i = 0; i < 30; i++) {
      values.add(Values.noise(random, 30));
    }
    return Rows.of(Types.key("string"), values);
  }

  /**
   * One block with literal runs and matches whose lengths need extension bytes, and with matches
   * in each of LZO's classes of distance: up to 2, 16, 32 and 48 KiB.
   */
  private static Rows longMatches(Random random) {
    String middle = Values.noise(random, 600);
    String far = Values.noise(random, 300);
    String farthest = Values.noise(random, 300);
    return Rows.of(Types.key("string"),
        List.of("a", "b" + farthest, "c" + far, "d" + middle,
            "e"
                + "-".repeat(2500),
            "f" + middle,
            "g"
                + "xy".repeat(6500),
            "h" + far,
            "i"
                + "0123456".repeat(2300),
            "j" + farthest, "k" + far.substring(100, 108),
            "l" + farthest.substring(0, 6) + "!" + middle.substring(0, 20), "z"));
  }

  /** Each key holds one run of ids, with lengths on both sides of the tie between the forms. */
  private static Rows growingRuns() {
    List<Object> values = new ArrayList<>();
    int key = 0;
    // A first id past 127 takes one more byte in the delta form, which moves the tie.
    for (int length : new int[] {1, 2, 25, 26, 27, 28, 64, 24, 25, 26, 27}) {
      values.addAll(Collections.nCopies(length, Column.big(key++)));
    }
    return Rows.of(Types.key("int"), values);
  }

  /** Keys of every length modulo four that end in bytes with the high bit set. */
  private static Rows highTails() {
    List<Object> values = new ArrayList<>(List.of(""));
    for (String tail : List.of("z", "\u00e9", "\u4e2d", "\ud83d\ude00")) {
      for (int length = 0; length < 6; length++) {
        values.add("abcdef".substring(0, length) + tail);
      }
    }
    return Rows.of(Types.key("string"), values);
  }
}
