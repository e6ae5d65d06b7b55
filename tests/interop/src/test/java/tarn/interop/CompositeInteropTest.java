package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tarn.interop.OrdersTable.Order;

/** Java and tarn use each other's BTrees on the composite key (s, k). */
final class CompositeInteropTest {
  @TempDir Path scratch;
  private OrdersTable orders;

  @BeforeEach
  void needsCompositeKeys() {
    assumeTrue(GlobalIndexInterop.atLeast(CompositeGoldens.OLDEST_WRITER));
  }

  @Test
  void javaUsesWhatTarnMaintains() throws Exception {
    orders = new OrdersTable(scratch, "orders",
        Map.of("global-index.btree.composite-keys", "s,k", "sorted-index.records-per-file", "150",
            "btree-index.file-version", "2", "btree-index.bloom-filter.enabled", "true",
            "btree-index.compression", "zstd", "btree-index.block-size", "512 b"));
    orders.append(1, 200);
    orders.append(2, 100);
    assertEquals(Set.of("s,k"), Set.copyOf(tarn("maintain").findValuesAsText("column")));
    checkScans();

    // The key's second column is now in another file than its first.
    orders.updateK(200, 100);
    checkTarnScans();
    assertEquals(1, tarn("maintain").get("retired").size());
    checkScans();

    assertTrue(orders.compact() > 0);
    assertTrue(tarn("maintain").get("added").isEmpty());
    checkScans();
    checkAnswersWithoutDataFiles();
  }

  @Test
  void eachTakesUpWhereTheOtherLeftOff() throws Exception {
    orders = new OrdersTable(scratch, "orders", Map.of("sorted-index.records-per-file", "50"));
    orders.append(1, 120);
    OrdersTable.commit(orders.table(), TableIndexes.buildComposite(orders.table(), "s", "k"));
    assertTrue(orders.indexes().size() > 1, "one range should have several files");
    orders.append(1, 30);
    JsonNode round = tarn("maintain", "--build", "s,k=btree");
    assertTrue(round.get("retired").isEmpty());
    assertEquals(120, round.get("added").get(0).get("first_row_id").asLong());
    assertEquals(List.of(), TableIndexes.buildComposite(orders.table(), "s", "k"));

    // An index of the first column alone may stand beside it, and go without it.
    assertFalse(tarn("maintain", "--build", "s=btree").get("added").isEmpty());
    checkScans();
    tarn("maintain", "--drop", "s=btree");
    checkScans();
    checkAnswersWithoutDataFiles();
    tarn("maintain", "--drop", "s,k=btree");
    assertEquals(List.of(), orders.indexes());
  }

  private JsonNode tarn(String command, String... arguments) throws Exception {
    List<String> all = new ArrayList<>(List.of(command, orders.folder.toString()));
    all.addAll(List.of(arguments));
    return new Tarn(scratch).run(all);
  }

  private List<OrdersQuery> queries() {
    PredicateBuilder is = new PredicateBuilder(orders.table().rowType());
    Predicate s2 = is.equal(3, BinaryString.fromString("s2"));
    return List.of(new OrdersQuery("s = 's2' AND k = 3", PredicateBuilder.and(s2, is.equal(2, 3)),
                       o -> o.s().equals("s2") && Objects.equals(o.k(), 3)),
        new OrdersQuery("s = 's2' AND k IS NULL", PredicateBuilder.and(s2, is.isNull(2)),
            o -> o.s().equals("s2") && o.k() == null),
        new OrdersQuery("s = 's2' AND k < 4", PredicateBuilder.and(s2, is.lessThan(2, 4)),
            o -> o.s().equals("s2") && o.k() != null && o.k() < 4),
        new OrdersQuery("s > 's3'", is.greaterThan(3, BinaryString.fromString("s3")),
            o -> o.s().compareTo("s3") > 0));
  }

  private static List<Long> numbers(JsonNode report, String column) {
    return report.get("rows").findValues(column).stream().map(JsonNode::asLong).sorted().toList();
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
  }

  /** It deletes the table's data files. */
  private void checkAnswersWithoutDataFiles() throws Exception {
    try (Stream<Path> files = Files.walk(orders.folder)) {
      for (Path file : files.filter(path -> path.toString().endsWith(".parquet")).toList()) {
        Files.delete(file);
      }
    }
    List<Order> large = orders.orders().stream().filter(o -> o.k() != null && o.k() > 9).toList();
    JsonNode report = tarn("scan", "--where", "k > 9", "--select", "k,_ROW_ID,s");
    assertEquals(large.size(), report.get("rows").size());
    for (JsonNode row : report.get("rows")) {
      Order order =
          large.stream().filter(o -> o.id() == row.get("_ROW_ID").asLong()).findAny().get();
      assertEquals(order.s() + order.k(), row.get("s").asText() + row.get("k").asText());
    }
    assertEquals(
        large.size(), tarn("scan", "--where", "k > 9", "--count").get("rows_matched").asInt());

    List<Long> ofS2 = orders.orders()
                          .stream()
                          .filter(o -> o.s().equals("s2") && o.k() != null)
                          .map(o -> (long) o.k())
                          .sorted()
                          .toList();
    assertEquals(
        ofS2.get(0), tarn("scan", "--where", "s = 's2'", "--min", "k").get("min").asLong());
    assertEquals(ofS2.subList(0, 5),
        numbers(tarn("scan", "--where", "s = 's2'", "--select", "s,k", "--order-by", "k", "--limit",
                    "5"),
            "k"));
  }
}
