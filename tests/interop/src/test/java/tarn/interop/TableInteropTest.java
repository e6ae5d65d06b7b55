package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.utils.FileIOUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Paimon writes a table, tarn maintains its indexes, and each scans it through them. */
final class TableInteropTest {
  private static final boolean HAS_MULTIVALUE = !Release.VERSION.equals("2.0.0");

  @TempDir Path scratch;
  private OrdersTable orders;

  @Test
  void indexesFollowEveryKindOfWrite() throws Exception {
    // In the build folder, where the pypaimon test reads it next.
    Path warehouse = Path.of("maintained").toAbsolutePath();
    FileIOUtils.deleteDirectory(warehouse.toFile());
    orders = new OrdersTable(
        warehouse, "orders", declarations(Map.of("sorted-index.records-per-range", "150")));
    orders.append(1, 200);
    orders.append(2, 100);
    assertEquals(3, maintain().get("snapshot_id").asLong());
    checkScans();
    assertTrue(maintain().get("snapshot_id").isNull());

    orders.append(2, 80);
    checkTarnScans();
    assertTrue(maintain().get("retired").isEmpty());
    checkScans();

    orders.updateK(200, 100);
    checkTarnScans();
    JsonNode retired = maintain().get("retired");
    assertEquals(List.of("k"), retired.findValuesAsText("column"));
    checkScans();

    assertTrue(orders.compact() > 0);
    checkTarnScans();
    // The merged file is newer than some payloads, but none of their values changed.
    JsonNode afterCompaction = maintain();
    assertTrue(afterCompaction.get("added").isEmpty());
    assertFalse(afterCompaction.get("renewed").isEmpty());
    checkScans();

    // Expiry removes the payloads that tarn retired, and no other: not those that it renewed.
    assertTrue(orders.expire() > 0);
    assertEquals(names(orders.indexes()), Set.of(new File(orders.folder.toFile(), "index").list()));
    assertTrue(maintain().get("snapshot_id").isNull());
    checkScans();

    orders.overwrite(1, 60);
    orders.append(3, 30);
    maintain();
    checkScans();
    Files.writeString(warehouse.resolve("rows.json"), Json.text(orders.orders()));
  }

  @Test
  void keepsPaimonsOwnIndexesAndDeletionVectors() throws Exception {
    orders = new OrdersTable(scratch, "orders",
        declarations(
            Map.of("deletion-vectors.enabled", "true", "sorted-index.records-per-range", "40")));
    orders.append(1, 120);
    OrdersTable.commit(orders.table(), TableIndexes.buildMissing(orders.table(), "k"));
    assertTrue(orders.indexes().size() > 1, "one range should have several files");
    orders.deleteFromFirstFile();
    orders.append(1, 30);
    List<IndexManifestEntry> before = orders.indexes();
    assertTrue(maintain().get("retired").isEmpty());
    assertTrue(orders.indexes().containsAll(before));
    checkScans();

    // Paimon's builder takes up where tarn left off, and tarn where it did.
    assertEquals(List.of(), TableIndexes.buildMissing(orders.table(), "k"));
    orders.append(2, 30);
    OrdersTable.commit(orders.table(), TableIndexes.buildMissing(orders.table(), "k"));
    assertFalse(maintain().get("added").findValuesAsText("column").contains("k"));
    checkScans();
  }

  private static Map<String, String> declarations(Map<String, String> more) {
    Map<String, String> options = new HashMap<>(more);
    options.put("global-index.btree.index-columns", "id,k");
    options.put("global-index.bitmap.index-columns", "s");
    if (HAS_MULTIVALUE) {
      options.put("global-index.multivalue.index-columns", "tags");
    }
    return options;
  }

  private static Set<String> names(List<IndexManifestEntry> entries) {
    return entries.stream().map(entry -> entry.indexFile().fileName()).collect(Collectors.toSet());
  }

  private JsonNode maintain() throws Exception {
    return new Tarn(scratch).run(List.of("maintain", orders.folder.toString()));
  }

  private List<OrdersQuery> queries() {
    PredicateBuilder is = new PredicateBuilder(orders.table().rowType());
    List<OrdersQuery> queries = new ArrayList<>(
        List.of(new OrdersQuery("k = 3", is.equal(2, 3), o -> Objects.equals(o.k(), 3)),
            new OrdersQuery("k IS NULL", is.isNull(2), o -> o.k() == null),
            new OrdersQuery("id BETWEEN 100 AND 390", is.between(0, 100L, 390L),
                o -> o.id() >= 100 && o.id() <= 390),
            new OrdersQuery("k < 0 AND s = 's2'",
                PredicateBuilder.and(is.lessThan(2, 0), is.equal(3, BinaryString.fromString("s2"))),
                o -> o.k() != null && o.k() < 0 && o.s().equals("s2"))));
    TableIndexes.arrayContains(is, 4, 2).ifPresent(test
        -> queries.add(
            new OrdersQuery("ARRAY_CONTAINS(tags, 2)", test, o -> o.tags().contains(2))));
    return queries;
  }

  private void checkTarnScans() throws Exception {
    for (OrdersQuery query : queries()) {
      query.checkTarnScan(orders, new Tarn(scratch));
    }
  }

  private void checkScans() throws Exception {
    checkTarnScans();
    for (OrdersQuery query : queries()) {
      query.checkJavaScan(orders);
    }
    assertEquals(orders.idsWhere(order -> true),
        OrdersQuery.readIds(orders, orders.table().newReadBuilder().newScan().plan().splits()));
    assertEquals(orders.nextId(), orders.table().latestSnapshot().get().nextRowId());
  }
}
