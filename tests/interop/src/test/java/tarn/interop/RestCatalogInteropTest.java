package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.globalindex.IndexedSplit;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.source.Split;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tarn.interop.RestServer.Fault;
import tarn.interop.RestServer.Reply;

/** tarn and Java take turns at a table of Paimon's own REST server, with and without faults. */
final class RestCatalogInteropTest {
  private static final String NAME = "daily orders+returns";

  @TempDir Path scratch;
  private final Map<String, String> environment = new HashMap<>();
  private RestServer server;
  private OrdersTable orders;
  private String url;

  @BeforeEach
  void start() throws Exception {
    server = new RestServer(scratch.resolve("buckets/lake"));
    url = server.proxyUrl();
    environment.put("HOME", scratch.toString());
    environment.put("TARN_CATALOG_TOKEN", RestServer.TOKEN);
    orders = new OrdersTable(server.catalog(), NAME,
        Map.of("global-index.btree.index-columns", "k", "commit.max-retries", "3",
            "commit.max-retry-wait", "10 ms"));
    orders.append(1, 100);
  }

  @AfterEach
  void stop() throws Exception {
    server.close();
  }

  @Test
  void javaCommitsBeforeBetweenAndAfter() throws Exception {
    url = server.directUrl();
    maintainTo(2);
    orders.append(2, 50);
    orders.updateK(0, 100);
    checkTarnsRows();
    maintainTo(5);
    server.catalog().alterTable(Identifier.create("shop", NAME),
        SchemaChange.setOption("global-index.bitmap.index-columns", "s"), false);
    assertEquals(Set.of("s"), Set.copyOf(maintainTo(6).get("added").findValuesAsText("column")));
    orders.append(1, 10);
    assertEquals(7, latestId());
    checkTarnsRows();
    assertEquals(100, run("scan", "--snapshot", "2", "--count").get("rows_matched").asInt());
  }

  @Test
  void aStaleBaseAndARollbackPlanAgain() throws Exception {
    server.commitFaults.add(behind -> {
      orders.updateK(0, 100);
      return behind.call();
    });
    server.commitFaults.add(behind -> {
      orders.table().rollbackTo(1);
      orders.updateK(0, 100);
      return behind.call();
    });
    maintainTo(3);
    assertEquals(3, server.commits.size());
    assertEquals(1, filesIn("index").size());
  }

  @Test
  void eachDoubtEndsInOneSnapshot() throws Exception {
    Fault late = behind -> {
      Reply reply = behind.call();
      Thread.sleep(30_000);
      return reply;
    };
    Fault requestLost = behind -> null;
    Fault replyLost = after(null);
    Fault serverFails = behind -> new Reply(500, "");
    Fault sentTwice = behind -> {
      behind.call();
      return behind.call();
    };
    List<Fault> faults = List.of(requestLost, replyLost, late, serverFails, sentTwice,
        after(new Reply(503, "")), after(new Reply(200, "<html>")));
    for (Fault fault : faults) {
      int payloads = filesIn("index").size();
      server.commits.clear();
      server.commitFaults.add(fault);
      maintainTo(latestId() + 1, "--catalog-timeout", fault == late ? "3" : "30");
      assertEquals(1, Set.copyOf(server.commits).size());
      assertEquals(payloads + 1, filesIn("index").size());
      orders.append(2 + faults.indexOf(fault), 20);
    }
  }

  @Test
  void readsAreRepeated() throws Exception {
    server.readFaults.addAll(List.of(behind
        -> null,
        Callable::call,
        behind -> new Reply(503, ""), Callable::call, behind -> new Reply(429, "")));
    maintainTo(2);
  }

  @Test
  void refusalsAreNamedAndLeaveNoFile() throws Exception {
    Set<Path> before = filesIn("");
    server.commitFaults.add(behind -> new Reply(401, ""));
    assertFails(1, "has expired (HTTP 401)", byName("maintain"));
    server.commitFaults.add(
        behind -> new Reply(403, "{\"message\": \"not for " + RestServer.TOKEN + "\"}"));
    assertFails(1, "(HTTP 403): 'not for <token>'", byName("maintain"));
    assertEquals(2, server.commits.size());
    assertEquals(before, filesIn(""));

    List<String> other = byName("scan");
    other.set(1, "`shop`.`none`");
    assertFails(1, "table 'shop.none': not found", other);
    other.set(1, orders.folder.toString());
    assertFails(2, "DB.TABLE", other);
    environment.put("TARN_CATALOG_TOKEN", RestServer.TOKEN + "-old");
    assertFails(1, "has expired (HTTP 401); check TARN_CATALOG_TOKEN", byName("scan"));
    environment.remove("TARN_CATALOG_TOKEN");
    assertFails(1, "wants a token", byName("scan"));
    url = "";
    assertFails(2, "URL must be", byName("scan"));
  }

  /** What the manual says of a folder that does not show its catalog. */
  @Test
  void aCommitPastTheCatalogBlocksOthersUntilItIsRemoved() throws Exception {
    new Tarn(scratch).run(List.of("maintain", orders.folder.toString()));
    assertEquals(1, latestId());
    assertFails(1, "a snapshot 2 that its catalog does not know", byName("maintain"));
    assertThrows(RuntimeException.class,
        ()
            -> OrdersTable.commit(
                orders.table().copy(Map.of("snapshot.ignore-empty-commit", "false")), List.of()));
    Files.delete(orders.folder.resolve("snapshot/snapshot-2"));
    Files.delete(orders.folder.resolve("snapshot/LATEST"));
    orders.append(2, 10);
    maintainTo(3);
  }

  /** The server and Java use the bucket's folder, and tarn is told its address on S3. */
  @Test
  void maintainsATableOnS3() throws Exception {
    try (S3Server s3 = new S3Server(scratch.resolve("buckets"), scratch)) {
      environment.putAll(s3.environment());
      server.rewrite = body -> body.replaceAll("\"path\":\"[^\"]*/buckets/", "\"path\":\"s3://");
      Set<Path> before = filesIn("");
      assertFails(1, "'s3://lake/shop.db/" + NAME + "' has no atomic create",
          List.of("maintain", "s3://lake/shop.db/" + NAME));
      environment.put("AWS_SECRET_ACCESS_KEY", "another");
      assertFails(1, "s3://lake/", byName("maintain"));
      environment.putAll(s3.environment());
      server.commitFaults.add(behind -> new Reply(403, ""));
      assertFails(1, "HTTP 403", byName("maintain"));
      assertEquals(before, filesIn(""));

      maintainTo(2);
      orders.append(2, 50);
      server.commitFaults.add(behind -> {
        orders.updateK(100, 50);
        return behind.call();
      });
      maintainTo(5);
      assertEquals(2, filesIn("index").size());
      orders.append(3, 10);
      checkTarnsRows();
      checkAnUploadInParts();
    }
  }

  private void checkAnUploadInParts() throws Exception {
    Random random = new Random(1);
    List<GenericRow> rows = new ArrayList<>();
    for (long id = 1000; id < 1700; id++) {
      byte[] noise = new byte[8192];
      random.nextBytes(noise);
      rows.add(GenericRow.of(
          id, 9, null, BinaryString.fromString(HexFormat.of().formatHex(noise)), null));
    }
    OrdersTable.write(
        orders.table().newBatchWriteBuilder(), orders.table().rowType(), rows, files -> {});
    List<JsonNode> sizes = run("maintain", "--build", "s=btree").findValues("file_size");
    assertTrue(sizes.stream().anyMatch(size -> size.asLong() > 10 << 20), sizes.toString());
    assertEquals(List.of(1345L), idsByIndex(3, rows.get(345).getString(3)));
  }

  /** The server acts, but tarn gets {@code reply}. */
  private static Fault after(Reply reply) {
    return behind -> {
      behind.call();
      return reply;
    };
  }

  private List<String> byName(String command, String... more) {
    List<String> args = new ArrayList<>(
        List.of(command, "shop." + NAME, "--catalog", url, "--warehouse", RestServer.WAREHOUSE));
    args.addAll(List.of(more));
    return args;
  }

  private Tarn.Run attempt(List<String> args) throws Exception {
    Tarn.Run done = new Tarn(scratch, environment).attempt(args);
    assertFalse((done.out() + done.err()).contains(RestServer.TOKEN), done.toString());
    return done;
  }

  private JsonNode run(String command, String... more) throws Exception {
    Tarn.Run done = attempt(byName(command, more));
    assertEquals(0, done.status(), done.err());
    return Json.parse(done.out());
  }

  private void assertFails(int status, String words, List<String> args) throws Exception {
    Tarn.Run done = attempt(args);
    assertEquals(status, done.status(), done.toString());
    assertTrue(done.err().contains(words), done.err());
  }

  /** As the catalog has it. */
  private long latestId() throws Exception {
    return server.catalog().loadSnapshot(Identifier.create("shop", NAME)).get().snapshot().id();
  }

  private Set<Path> filesIn(String name) throws Exception {
    Path folder = orders.folder.resolve(name);
    try (Stream<Path> paths = Files.walk(orders.folder)) {
      return paths.filter(path -> path.startsWith(folder) && Files.isRegularFile(path))
          .collect(Collectors.toSet());
    }
  }

  private List<Long> wantedIds() {
    return orders.idsWhere(order -> Objects.equals(order.k(), 3));
  }

  private void checkTarnsRows() throws Exception {
    JsonNode rows = run("scan", "--where", "k = 3", "--select", "id").get("rows");
    assertEquals(
        wantedIds(), rows.findValues("id").stream().map(JsonNode::asLong).sorted().toList());
  }

  private JsonNode maintainTo(long snapshotId, String... more) throws Exception {
    JsonNode report = run("maintain", more);
    assertEquals(snapshotId, report.get("snapshot_id").asLong());
    assertEquals(snapshotId, latestId());
    assertFalse(wantedIds().isEmpty());
    assertEquals(wantedIds(), idsByIndex(2, 3));
    return report;
  }

  /** Java's reader is given no filter, so the right rows can come only from tarn's indexes. */
  private List<Long> idsByIndex(int column, Object value) throws Exception {
    Predicate filter = new PredicateBuilder(orders.table().rowType()).equal(column, value);
    List<Split> splits =
        orders.table().newReadBuilder().withFilter(filter).newScan().plan().splits();
    splits.forEach(split -> assertInstanceOf(IndexedSplit.class, split));
    List<Long> ids = new ArrayList<>();
    orders.table().newRead().createReader(splits).forEachRemaining(row -> ids.add(row.getLong(0)));
    return ids.stream().sorted().toList();
  }
}
