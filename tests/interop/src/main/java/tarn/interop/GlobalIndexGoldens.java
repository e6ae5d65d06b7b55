package tarn.interop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;

/** Writes cases of a scalar global index, each with the oldest release that can write it. */
abstract class GlobalIndexGoldens {
  // A picked query is left out when its text or its answer is larger than this.
  private static final int MAX_SQL_LENGTH = 1000;
  private static final int MAX_RANGES = 32;

  /** One golden folder. */
  static final class Case {
    final String name;
    final IndexOptions options;
    final Random random;
    final Rows rows;
    Function<Queries, List<Expr>> picked = Queries::edges;
    Function<Queries, List<Expr>> required = queries -> List.of();
    boolean shuffledIds;

    Case(String name, IndexOptions options, Function<Random, Rows> source) {
      this.name = name;
      this.options = options;
      random = Values.seeded(name);
      rows = source.apply(random);
    }
  }

  private final List<Case> cases = new ArrayList<>();

  void write(Path root) throws IOException {
    for (Case golden : cases) {
      if (golden.options.oldestWriter().equals(Release.VERSION)) {
        write(golden, Files.createDirectories(root.resolve(golden.name)));
      }
    }
  }

  final Case add(String name, IndexOptions options, Function<Random, Rows> source) {
    Case golden = new Case(name, options, source);
    cases.add(golden);
    return golden;
  }

  private static void write(Case golden, Path folder) throws IOException {
    Rows rows = golden.rows;
    List<Long> order = rows.ids();
    if (golden.shuffledIds) {
      Collections.shuffle(order, golden.random);
    }
    GlobalIndex index =
        new GlobalIndex(golden.options.indexType(), rows.columns.get(0), golden.options.map());
    byte[] meta = index.write(folder.resolve("index.bin"), rows, order);
    rows.writeJsonLines(folder.resolve("rows.jsonl"));

    Map<String, Object> description = Json.object("index", golden.options.format());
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
