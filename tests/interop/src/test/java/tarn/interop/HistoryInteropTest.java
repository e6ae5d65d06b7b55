package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Paimon writes random histories, and tarn must give the rows of Paimon's plain read at any point
 * of them. {@code -Dtarn.histories=N} tries more seeds.
 */
final class HistoryInteropTest {
  private static final int STEPS = 10;

  @TempDir Path scratch;
  private RandomHistory history;

  static LongStream seeds() {
    return LongStream.rangeClosed(1, Long.getLong("tarn.histories", 2));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void tarnReadsWhatPaimonDoes(long seed) throws Exception {
    history = new RandomHistory(scratch, seed);
    for (int i = 0; i < 2 * STEPS; i++) {
      history.step();
      if (i == STEPS) {
        history.fork();
      }
    }
    for (String branch : history.branches) {
      check(Map.of("branch", branch));
    }
    checkTravels("main");
    checkTravels(history.branches.get(1));
    checkTwoBranches();
    if (history.branch("main").coreOptions().dataEvolutionEnabled()) {
      checkIndexOn(history.branches.get(1));
    }

    history.branch("main").fastForward(history.branches.get(1));
    check(Map.of());
    Snapshot pinned = history.oneOf(snapshots("main"));
    history.alter("main", SchemaChange.setOption("scan.snapshot-id", Long.toString(pinned.id())));
    check(Map.of());
  }

  private void checkTravels(String branch) throws Exception {
    List<Snapshot> snapshots = snapshots(branch);
    List<String> tags =
        history.branch(branch).tagManager().allTagNames().stream().sorted().toList();
    DateTimeFormatter local =
        DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS").withZone(ZoneId.systemDefault());
    List<Map.Entry<String, Object>> points =
        List.of(Map.entry("scan.snapshot-id", history.oneOf(snapshots).id()),
            Map.entry("scan.tag-name", history.oneOf(tags)),
            Map.entry("scan.timestamp-millis", history.oneOf(snapshots).timeMillis() + 1),
            Map.entry("scan.timestamp",
                local.format(Instant.ofEpochMilli(history.oneOf(snapshots).timeMillis()))),
            Map.entry("scan.watermark", history.oneOf(snapshots).watermark() - 5),
            Map.entry("scan.version",
                history.oneOf(List.of(history.oneOf(tags), "" + history.oneOf(snapshots).id(),
                    "watermark-" + (history.oneOf(snapshots).watermark() - 1)))));
    // Paimon 2.0.0 looks for a branch's tags in main.
    boolean findsTags = branch.equals("main") || !Release.VERSION.equals("2.0.0");
    for (Map.Entry<String, Object> point : points) {
      if (!findsTags && tags.contains(point.getValue())) {
        continue;
      }
      check(Map.of("branch", branch, point.getKey(), point.getValue().toString()));
    }
  }

  private void checkTwoBranches() throws Exception {
    String twin = history.twin();
    String id = Long.toString(history.branch("main").latestSnapshot().get().id());
    check(Map.of("scan.fallback-branch", twin));
    check(Map.of("branch", twin, "scan.fallback-branch", "main"));
    check(Map.of("scan.primary-branch", twin, "scan.snapshot-id", id));
    history.alter("main", SchemaChange.setOption("scan.primary-branch", twin));
    check(Map.of());
    history.alter("main", SchemaChange.removeOption("scan.primary-branch"));
  }

  private void checkIndexOn(String branch) throws Exception {
    int ofMain = snapshots("main").size();
    int ofBranch = snapshots(branch).size();
    new Tarn(scratch).run(List.of("maintain", history.folder.toString(), "--build", "id=btree",
        "--option", "branch=" + branch));
    assertEquals(ofMain, snapshots("main").size());
    assertEquals(ofBranch + 1, snapshots(branch).size());
    check(Map.of("branch", branch));
  }

  private List<Snapshot> snapshots(String branch) throws Exception {
    List<Snapshot> snapshots = new ArrayList<>();
    history.branch(branch).snapshotManager().snapshots().forEachRemaining(snapshots::add);
    return snapshots;
  }

  /** All the rows, and those that pass a test which statistics of older schemas may decide. */
  private void check(Map<String, String> options) throws Exception {
    FileStoreTable table = history.open(options);
    RowType type = table.rowType();
    DataField column = history.oneOf(type.getFields());
    InternalRow.FieldGetter getter =
        InternalRow.createFieldGetter(column.type(), type.getFieldIndex(column.name()));
    boolean isNumber = column.type().is(DataTypeFamily.NUMERIC);
    Predicate<Object> passes = value
        -> isNumber ? value != null && Double.parseDouble(value.toString()) > 1 : value == null;

    List<String> all = new ArrayList<>();
    List<String> some = new ArrayList<>();
    ReadBuilder read = table.newReadBuilder();
    read.newRead().createReader(read.newScan().plan()).forEachRemaining(row -> {
      all.add(HistoryValues.text(type, row));
      if (passes.test(getter.getFieldOrNull(row))) {
        some.add(HistoryValues.text(type, row));
      }
    });
    assertFalse(all.isEmpty());
    expect(all, type, options, "id >= 0");
    expect(some, type, options, column.name() + (isNumber ? " > 1" : " IS NULL"));
  }

  private void expect(List<String> rows, RowType type, Map<String, String> options, String where)
      throws Exception {
    List<String> args =
        new ArrayList<>(List.of("scan", history.folder.toString(), "--where", where));
    options.forEach((key, value) -> args.addAll(List.of("--option", key + "=" + value)));
    List<String> found = new ArrayList<>();
    for (JsonNode row : new Tarn(scratch).run(args).get("rows")) {
      found.add(HistoryValues.textOfJson(type, row));
    }
    assertEquals(rows.stream().sorted().toList(), found.stream().sorted().toList(),
        () -> args + " after\n" + String.join("\n", history.log));
  }
}
