package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.lang.module.ModuleDescriptor.Version;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.apache.paimon.globalindex.GlobalIndexIOMeta;
import org.junit.jupiter.api.io.TempDir;
import tarn.interop.Expr.Op;

/** The check that Java reads a scalar global index that tarn wrote. */
abstract class GlobalIndexInterop {
  @TempDir Path scratch;

  /**
   * Builds with tarn, compares with Java's writer, queries with Java's reader; returns the file.
   */
  final Path check(Rows rows, IndexOptions options) throws IOException, InterruptedException {
    Path file = scratch.resolve("tarn.index");
    Files.deleteIfExists(file);
    JsonNode built = new Tarn(scratch).build(options.format(), rows, options.map(), file);
    assertEquals(Files.size(file), built.required("size").asLong());
    assertEquals(rows.size(), built.required("row_count").asLong());
    byte[] meta = HexFormat.of().parseHex(built.required("meta_hex").asText());

    GlobalIndex index = new GlobalIndex(options.indexType(), rows.columns.get(0), options.map());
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
    List<Expr> all = new ArrayList<>();
    if (rows.columns.get(0).isArray()) {
      all.addAll(queries.elements());
    } else {
      all.addAll(queries.edges());
      all.addAll(queries.probes(15));
    }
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

  static boolean atLeast(String release) {
    return Version.parse(Release.VERSION).compareTo(Version.parse(release)) >= 0;
  }
}
