package tarn.interop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import tarn.interop.Expr.Op;

/** Writes goldens/btree-composite: BTrees whose keys have several columns. */
final class CompositeGoldens {
  static final String OLDEST_WRITER = "2.1.1";

  /** The types are names from {@link Types#KEYS}. */
  record Case(String name, BTreeOptions options, int rows, String... types) {}

  /** Between them they have every key type, and more columns than one byte of NULL bits holds. */
  static final List<Case> CASES = List.of(
      new Case("int-string", BTreeOptions.blocksOf(160), 60, "int", "string"),
      new Case("floats", BTreeOptions.blocksOf(200), 80, "float", "double"),
      new Case("decimals", BTreeOptions.blocksOf(400), 40, "decimal38", "decimal18", "decimal19"),
      new Case("timestamps", BTreeOptions.blocksOf(400), 40, "timestamp9", "timestamp0", "ltz9",
          "timestamp3", "timestamp6", "ltz3"),
      new Case("nine-columns", BTreeOptions.DEFAULTS, 30, "boolean", "tinyint", "smallint", "time",
          "char", "date", "int", "varchar", "bigint"),
      new Case(
          "v2-bloom", BTreeOptions.blocksOf(128).version2().bloom(), 150, "boolean", "smallint"),
      new Case("v1-bloom", BTreeOptions.blocksOf(128).bloom(), 50, "varchar", "date"),
      new Case("zstd", BTreeOptions.blocksOf(1024).codec("zstd"), 80, "bigint", "bigint"));

  private static final int MAX_SQL_LENGTH = 400;

  private CompositeGoldens() {}

  static void write(Path root) throws IOException {
    for (Case golden : CASES) {
      Path folder = Files.createDirectories(root.resolve(golden.name()));
      Random random = Values.seeded(golden.name());
      Rows rows = rows(golden, golden.rows(), random);
      Map<String, String> options = golden.options().map();
      byte[] meta = new GlobalIndex(rows.rowType(), options)
                        .writeComposite(folder.resolve("index.bin"), rows);
      rows.writeJsonLines(folder.resolve("rows.jsonl"));
      List<Map<String, Object>> answers = new ArrayList<>();
      for (Expr query : queries(rows, random)) {
        answers.add(Json.object("where", query.sql(), "ranges", RowIds.ranges(rows.scan(query))));
      }
      Files.writeString(folder.resolve("case.json"),
          Json.document(Json.object("index", "btree-composite", "paimon", Release.VERSION, "schema",
              rows.schema(), "options", options, "meta_hex", HexFormat.of().formatHex(meta),
              "row_count", rows.size(), "deterministic", !golden.options().compressed(), "queries",
              answers)));
    }
  }

  /** Values repeat, so that keys share their leading columns. The first row is all NULL. */
  static Rows rows(Case golden, int count, Random random) {
    Column[] columns = new Column[golden.types().length];
    List<List<Object>> pools = new ArrayList<>();
    for (int i = 0; i < columns.length; i++) {
      columns[i] = new Column(Character.toString('a' + i), Types.KEYS.get(golden.types()[i]));
      pools.add(Values.varied(columns[i], random, count, 2));
    }
    Rows rows = new Rows(columns);
    for (int id = 0; id < count; id++) {
      Object[] row = new Object[columns.length];
      for (int i = 0; i < row.length && id > 0; i++) {
        row[i] = pools.get(i).get(id);
      }
      rows.put(id, row);
    }
    return rows;
  }

  /** Whole keys, prefixes with a range, each column alone, and ORs across columns. */
  static List<Expr> queries(Rows rows, Random random) {
    int size = rows.columns.size();
    List<List<Expr>> edges = new ArrayList<>();
    for (int i = 0; i < size; i++) {
      edges.add(new Queries(rows, i, random).edges());
    }
    List<Expr> out = new ArrayList<>(List.of(prefix(rows, 0, size)));
    for (int turn = 0; turn < 5; turn++) {
      long id = random.nextInt(rows.size());
      int column = 1 + random.nextInt(size - 1);
      out.add(prefix(rows, id, size));
      out.add(Expr.and(prefix(rows, id, column), pick(edges.get(column), random)));
      out.add(pick(edges.get(turn % size), random));
      Expr first = pick(edges.get(0), random);
      Expr later = pick(edges.get(column), random);
      out.add(turn % 2 == 0 ? Expr.and(first, later) : Expr.or(first, later));
    }
    out.removeIf(query -> query.sql().length() > MAX_SQL_LENGTH);
    return Queries.distinct(out);
  }

  private static Expr pick(List<Expr> tests, Random random) {
    return tests.get(random.nextInt(tests.size()));
  }

  /** That the first {@code count} columns are as in one row. */
  private static Expr prefix(Rows rows, long id, int count) {
    Expr all = null;
    for (int i = 0; i < count; i++) {
      Object value = rows.value(id, i);
      Expr test = value == null ? new Expr.Leaf(rows.columns.get(i), i, Op.IS_NULL, List.of())
                                : new Expr.Leaf(rows.columns.get(i), i, Op.EQ, List.of(value));
      all = all == null ? test : Expr.and(all, test);
    }
    return all;
  }
}
