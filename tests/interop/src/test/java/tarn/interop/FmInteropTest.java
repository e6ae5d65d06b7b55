package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.globalindex.IndexedSplit;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.table.source.SplitSerializer;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tarn.interop.Expr.Op;

/** Java reads the fm indexes that tarn builds and maintains. */
final class FmInteropTest {
  private static final Column COLUMN = new Column("k", DataTypes.STRING());
  private static final String[] WORDS = {"GET ", "a", "b", "/", "\u00e9", "\u6587", "\ud83d\ude00"};
  private static final List<String> NEEDLES =
      List.of("#12", "\u00e9\u6587\ud83d\ude00", "GET GET b", "absent");

  @TempDir Path scratch;
  private final Random random = Values.seeded("fm");
  private final List<String> lines = new ArrayList<>();

  @BeforeEach
  void needsTheIndexType() {
    assumeTrue(GlobalIndexInterop.atLeast(FmOptions.DEFAULT.oldestWriter()));
  }

  @Test
  void filesOfSeveralBlocksHaveJavasBytesAndAnswers() throws Exception {
    addLines(9000);
    Rows rows = Rows.of(COLUMN, lines);
    for (String codec : List.of("none", "lz4", "zstd", "lzo")) {
      // The first partition has over 262,144 symbols, so that every vector but the NULLs' is cut.
      FmOptions options = FmOptions.DEFAULT.with("compression", codec)
                              .with("partition-row-count", 8000)
                              .with("locate-cost-ratio", 1);
      Path file = scratch.resolve(codec + ".index");
      JsonNode built = new Tarn(scratch).build("fm", rows, options.map(), file);
      byte[] meta = HexFormat.of().parseHex(built.required("meta_hex").asText());
      GlobalIndex index = new GlobalIndex("fm", COLUMN, options.map());
      if (!options.compressed()) {
        Path javaFile = scratch.resolve("java.index");
        assertArrayEquals(index.write(javaFile, rows, rows.ids()), meta);
        assertArrayEquals(Files.readAllBytes(javaFile), Files.readAllBytes(file));
      }
      for (String needle : NEEDLES) {
        Expr query = new Expr.Leaf(COLUMN, 0, Op.LIKE, List.of("%" + needle + "%"));
        assertEquals(rowsWith(needle),
            index.query(GlobalIndex.describe(file, rows.size(), meta), rows.predicate(query))
                .orElseThrow(),
            codec + ": " + needle);
      }
    }
  }

  @Test
  void javaScansThroughWhatTarnMaintains() throws Exception {
    FileStoreTable table = OrdersTable.create(scratch, "logs",
        Schema.newBuilder()
            .column("id", DataTypes.BIGINT())
            .column("k", DataTypes.STRING())
            .options(Map.of("row-tracking.enabled", "true", "data-evolution.enabled", "true",
                "fm-index.locate-cost-ratio", "1", "fm-index.partition-row-count", "150",
                "global-index.num-sorted-run.compaction-trigger", "3")));
    append(table, 200);
    assertEquals(1, tarn("maintain", table, "--build", "k=fm").get("added").size());
    checkScans(table);
    for (int retired : new int[] {0, 2}) {
      append(table, 200);
      JsonNode round = tarn("maintain", table, "--option", "global-index.fm.index-columns=k");
      assertEquals(retired, round.get("retired").size());
      checkScans(table);
    }

    // Java leaves the lookup to the reader, and tarn reads that split.
    FileStoreTable lazy = table.copy(Map.of("global-index.query-in-reader.enabled", "true"));
    Split split = plan(lazy, "#12").get(0);
    assertEquals("IndexQuerySplit", split.getClass().getSimpleName());
    Path saved = Files.write(scratch.resolve("split"), SplitSerializer.serialize(split));
    assertEquals(rowsWith("#12"),
        ids(tarn("scan", table, "--split", saved.toString(), "--where", "k LIKE '%#12%'")));

    assertEquals(1, tarn("maintain", table, "--drop", "k=fm").get("retired").size());
    assertFalse(plan(table, "#12").get(0) instanceof IndexedSplit);
  }

  /** Java's reader is given no filter, so the right rows can come only from the indexes. */
  private void checkScans(FileStoreTable table) throws Exception {
    for (String needle : NEEDLES) {
      List<Split> splits = plan(table, needle);
      splits.forEach(split -> assertInstanceOf(IndexedSplit.class, split));
      List<Long> ids = new ArrayList<>();
      table.newRead().createReader(splits).forEachRemaining(row -> ids.add(row.getLong(0)));
      assertEquals(rowsWith(needle), ids.stream().sorted().toList(), needle);
    }
    JsonNode ours = tarn("scan", table, "--where", "k LIKE '%#12%'");
    assertEquals(rowsWith("#12"), ids(ours));
    assertEquals(rowsWith("#12").size(), ours.get("rows_read").asInt());
  }

  private static List<Split> plan(FileStoreTable table, String needle) {
    Predicate filter =
        new PredicateBuilder(table.rowType()).contains(1, BinaryString.fromString(needle));
    return table.newReadBuilder().withFilter(filter).newScan().plan().splits();
  }

  private JsonNode tarn(String command, FileStoreTable table, String... more) throws Exception {
    List<String> args = new ArrayList<>(List.of(command, OrdersTable.folderOf(table).toString()));
    args.addAll(List.of(more));
    return new Tarn(scratch).run(args);
  }

  private static List<Long> ids(JsonNode scanned) {
    return scanned.get("rows").findValues("id").stream().map(JsonNode::asLong).sorted().toList();
  }

  private List<Long> rowsWith(String needle) {
    return LongStream.range(0, lines.size())
        .filter(id -> lines.get((int) id) != null && lines.get((int) id).contains(needle))
        .boxed()
        .toList();
  }

  private void addLines(int count) {
    for (int i = 0; i < count; i++) {
      StringBuilder line = new StringBuilder("#" + lines.size());
      random.ints(16, 0, WORDS.length).forEach(word -> line.append(WORDS[word]));
      lines.add(random.nextInt(20) == 0 ? null : line.toString());
    }
  }

  private void append(FileStoreTable table, int count) throws Exception {
    int first = lines.size();
    addLines(count);
    List<GenericRow> rows =
        LongStream.range(first, lines.size())
            .mapToObj(id -> GenericRow.of(id, BinaryString.fromString(lines.get((int) id))))
            .toList();
    OrdersTable.write(table.newBatchWriteBuilder(), table.rowType(), rows, files -> {});
  }
}
