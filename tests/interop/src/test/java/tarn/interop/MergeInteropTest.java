package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.DataOutputViewStreamWrapper;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.ProjectedRow;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tarn.interop.KeyedHistory.Mode;

/**
 * Paimon writes random histories under each merge engine, and tarn must give the rows of Paimon's
 * unfiltered read, filtered afterwards. {@code -Dtarn.histories=N} tries more seeds.
 */
final class MergeInteropTest {
  @TempDir Path scratch;
  private KeyedHistory history;
  private List<InternalRow> rows;

  static List<Arguments> histories() {
    List<Arguments> all = new ArrayList<>();
    for (int round = 0; round < Integer.getInteger("tarn.histories", 1); round++) {
      for (String engine : List.of("deduplicate", "partial-update", "aggregation")) {
        for (Mode mode : Mode.values()) {
          all.add(Arguments.of(engine, round + mode.ordinal(), mode, all.size()));
        }
      }
      // Paimon refuses deletion vectors under this engine.
      all.add(Arguments.of("first-row", round, Mode.PLAIN, all.size()));
    }
    return all;
  }

  @ParameterizedTest
  @MethodSource("histories")
  void tarnMergesAsPaimonDoes(String engine, int variant, Mode mode, int seed) throws Exception {
    history = new KeyedHistory(scratch, engine, variant, mode, seed);
    history.write(true, true);
    history.write(false, history.random.nextBoolean());
    history.compact();
    history.write(false, true);
    history.changeColumns();
    history.write(false, history.random.nextBoolean());
    history.write(false, false);
    check();
    history.rescale();
    history.write(true, history.random.nextBoolean());
    check();
  }

  private void check() throws Exception {
    rows = history.rows();
    assertFalse(rows.isEmpty());
    RowType type = history.table().rowType();
    List<String> columns = new ArrayList<>(type.getFieldNames());
    columns.remove("k"); // `id` settles it
    expect(columns, row -> true);
    expect(columns, row -> true, splitArguments());

    int n = type.getFieldIndex("n");
    expect(List.of("id", history.oneOf(columns.subList(2, columns.size()))),
        row -> !row.isNullAt(n) && row.getLong(n) > 3, "--where", "n > 3");

    int id = type.getFieldIndex("id");
    InternalRow.FieldGetter getter = InternalRow.createFieldGetter(type.getTypeAt(id), id);
    String key = getter.getFieldOrNull(history.oneOf(rows)).toString();
    boolean isNumber = type.getTypeAt(id).is(DataTypeFamily.NUMERIC);
    expect(columns,
        row
        -> getter.getFieldOrNull(row).toString().equals(key),
        "--where", "id = " + (isNumber ? key : "'" + key + "'"));
  }

  private String[] splitArguments() throws Exception {
    List<String> args = new ArrayList<>();
    for (Split split : history.table().newReadBuilder().newScan().plan().splits()) {
      Path file = scratch.resolve("split-" + args.size());
      try (OutputStream out = Files.newOutputStream(file)) {
        ((DataSplit) split).serialize(new DataOutputViewStreamWrapper(out));
      }
      args.addAll(List.of("--split", file.toString()));
    }
    return args.toArray(String[] ::new);
  }

  private void expect(List<String> columns, Predicate<InternalRow> test, String... more)
      throws Exception {
    RowType whole = history.table().rowType();
    RowType type = whole.project(columns);
    ProjectedRow projection = ProjectedRow.from(type, whole);
    List<String> args = new ArrayList<>(List.of("scan",
        OrdersTable.folderOf(history.table()).toString(), "--select", String.join(",", columns)));
    args.addAll(List.of(more));
    List<String> found = new ArrayList<>();
    for (JsonNode row : new Tarn(scratch).run(args).get("rows")) {
      found.add(HistoryValues.textOfJson(type, row));
    }
    assertEquals(rows.stream()
                     .filter(test)
                     .map(row -> HistoryValues.text(type, projection.replaceRow(row)))
                     .sorted()
                     .toList(),
        found.stream().sorted().toList(), () -> args + " after\n" + String.join("\n", history.log));
  }
}
