package tarn.interop;

import static tarn.interop.BTreeOptions.DEFAULTS;
import static tarn.interop.BTreeOptions.blocksOf;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import org.apache.paimon.types.DataTypes;
import tarn.interop.Expr.Op;
import tarn.interop.RowIds.Stride;

/** Writes goldens/btree. Each case belongs to the oldest release that can write it. */
final class BTreeGoldens {
  private static final long CONTAINER = 1L << 16;
  private static final long HIGH = 1L << 32;

  // A picked query is left out when its text or its answer is larger than this.
  private static final int MAX_SQL_LENGTH = 1000;
  private static final int MAX_RANGES = 32;

  /** One golden folder. */
  private static final class Case {
    final String name;
    final BTreeOptions options;
    final Random random;
    final Rows rows;
    Function<Queries, List<Expr>> picked = Queries::edges;
    Function<Queries, List<Expr>> required = queries -> List.of();
    boolean shuffledIds;

    Case(String name, BTreeOptions options, Function<Random, Rows> source) {
      this.name = name;
      this.options = options;
      random = Values.seeded(name);
      rows = source.apply(random);
    }
  }

  private final List<Case> cases = new ArrayList<>();

  private BTreeGoldens() {
    keyTypeCases();
    shapeCases();
    codecCases();
    version2Cases();
    bloomCases();
  }

  static void write(Path root) throws IOException {
    for (Case golden : new BTreeGoldens().cases) {
      if (golden.options.oldestWriter().equals(Release.VERSION)) {
        write(golden, Files.createDirectories(root.resolve(golden.name)));
      }
    }
  }

  private Case add(String name, BTreeOptions options, Function<Random, Rows> source) {
    Case golden = new Case(name, options, source);
    cases.add(golden);
    return golden;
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
    add("unordered-row-ids", blocksOf(64), BTreeGoldens::fewKeys).shuffledIds = true;
    add("wide-row-ids", blocksOf(80), BTreeGoldens::wideIds);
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
    add("v2-wide-row-ids", version2, BTreeGoldens::wideIds);
    add("v2-delta-or-roaring", version2, random -> growingRuns()).required = Queries::eachKey;
    add("v2-bitset", version2, random -> bitset()).required =
        queries -> List.of(queries.leaf(Op.EQ, Column.big(1)));
    add("v2-containers", version2, random -> containers()).required = Queries::eachKey;
    add("v2-run-ties", version2, random -> runTies()).required = Queries::eachKey;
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

  private static Function<Random, Rows> varied(String type) {
    Column column = Types.key(type);
    return random -> Rows.of(column, Values.varied(column, random, 48, 12));
  }

  private static Function<Random, Rows> stretches(String type, List<Object> values) {
    return random
        -> Rows.of(
            Types.key(type), Values.shuffleStretches(values, 1 + values.size() / 12, random));
  }

  private static Function<Random, Rows> fixed(String type, Object... values) {
    return random -> Rows.of(Types.key(type), Arrays.asList(values));
  }

  private static Rows fewKeys(Random random) {
    List<Object> values = new ArrayList<>();
    for (int i = 0; i < 64; i++) {
      values.add(i % 11 == 0 ? null : Column.big(random.nextInt(8) * 100));
    }
    return Rows.of(Types.key("int"), values);
  }

  /** Ids around the limits of 31, 32 and 63 bits, and in between. */
  private static Rows wideIds(Random random) {
    Rows rows = new Rows(Types.key("int"));
    for (long first :
        new long[] {0, HIGH / 2 - 3, HIGH - 3, 5 * HIGH, (1L << 53) - 3, Long.MAX_VALUE - 6}) {
      for (int i = 0; i < 6; i++) {
        rows.put(first + i, new Object[] {i == 4 ? null : Column.big(random.nextInt(12) * 10)});
      }
    }
    return rows;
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

  /** Key 1 has too many runs for a run container, and enough ids for a bitset to beat deltas. */
  private static Rows bitset() {
    List<Object> values = new ArrayList<>();
    for (int run = 0; run < 2048; run++) {
      values.addAll(Collections.nCopies(run == 0 ? 6200 : 1, Column.big(1)));
      values.add(Column.big(2));
    }
    return Rows.of(Types.key("tinyint"), values);
  }

  /** Roaring postings with run and array containers, few and many, under several high keys. */
  private static Rows containers() {
    Rows rows = new Rows(Types.key("int"));
    put(rows, 1, Stride.run(0, 70), new Stride(CONTAINER + 500, 9, 5));
    put(rows, 2, Stride.run(CONTAINER - 50, 100), new Stride(2 * CONTAINER, CONTAINER, 4));
    put(rows, 3, Stride.run(HIGH - 60, 120), new Stride(3 * HIGH, 1000, 3));
    return rows;
  }

  /**
   * Containers whose run and array forms are within four bytes of each other. Near the tie, Java
   * keeps a run container only if it began as one, with the first ids in a run of 64 or more.
   */
  private static Rows runTies() {
    Rows rows = new Rows(Types.key("int"));
    // This run makes the Roaring form the shorter one.
    put(rows, 1, Stride.run(0, 720));
    long base = CONTAINER;
    for (int singles = 61; singles <= 63; singles++, base += CONTAINER) {
      put(rows, 1, Stride.run(base, 64), new Stride(base + 65, 2, singles));
    }
    put(rows, 1, new Stride(base, 2, 61), Stride.run(base + 200, 64));
    // A long run that crosses into a container begins it as a run, with as few as three ids.
    base += 2 * CONTAINER;
    put(rows, 1, Stride.run(base - 61, 64));
    return rows;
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

  private static void put(Rows rows, int key, Stride... strides) {
    Arrays.stream(strides)
        .flatMapToLong(Stride::ids)
        .forEach(id -> rows.put(id, new Object[] {Column.big(key)}));
  }

  private static void write(Case golden, Path folder) throws IOException {
    Rows rows = golden.rows;
    List<Long> order = rows.ids();
    if (golden.shuffledIds) {
      Collections.shuffle(order, golden.random);
    }
    GlobalIndex index = new GlobalIndex("btree", rows.columns.get(0), golden.options.map());
    byte[] meta = index.write(folder.resolve("index.bin"), rows, order);
    rows.writeJsonLines(folder.resolve("rows.jsonl"));

    Map<String, Object> description = Json.object("index", "btree");
    description.put("paimon", Release.VERSION);
    description.put("schema", rows.schema());
    description.put("options", golden.options.map());
    description.put("meta_hex", HexFormat.of().formatHex(meta));
    description.put("row_count", rows.size());
    description.put("deterministic", !golden.options.compressed() && !golden.shuffledIds);
    if (!rows.dense()) {
      description.put("row_ids", rows.ids());
    }
    description.put("queries", answers(golden));
    Files.writeString(folder.resolve("case.json"), Json.document(description));
  }

  private static List<Map<String, Object>> answers(Case golden) {
    Queries queries = new Queries(golden.rows, 0, golden.random);
    List<Expr> chosen = new ArrayList<>(golden.required.apply(queries));
    for (Expr query : golden.picked.apply(queries)) {
      if (query.sql().length() <= MAX_SQL_LENGTH && ranges(golden, query).size() <= MAX_RANGES) {
        chosen.add(query);
      }
    }
    return Queries.distinct(chosen)
        .stream()
        .map(query -> Json.object("where", query.sql(), "ranges", ranges(golden, query)))
        .toList();
  }

  private static List<long[]> ranges(Case golden, Expr query) {
    return RowIds.ranges(golden.rows.scan(query));
  }
}
