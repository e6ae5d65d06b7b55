package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.globalindex.IndexedSplit;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.table.source.SplitSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** tarn plans primary-key tables, and Java reads the splits. */
class KeyPlanInteropTest {
  @TempDir Path scratch;

  @Test
  void javaReadsTheSplitsThatTarnPlans() throws Exception {
    assumeTrue(!Release.VERSION.equals("2.0.0"), "the tables use options of a later release");
    long indexed = 0;
    for (String name : KeyPlanTable.NAMES) {
      KeyPlanTable table = KeyPlanTable.write(scratch, name);
      List<Split> whole = table.plan(null);
      assertEquals(fields(whole), fields(planWithTarn(table)), name);
      for (Expr query : KeyPlanTable.queries()) {
        String what = name + ": " + query.sql();
        Predicate filter = table.predicate(query);
        List<Split> ours = planWithTarn(table, "--where", query.sql());
        List<List<Object>> expected = table.read(whole, filter);
        assertEquals(expected, table.read(ours, filter), what);
        // Java's own plan is no measure where it loses rows.
        List<Split> theirs = table.plan(filter);
        assertTrue(files(theirs).containsAll(files(ours))
                || name.equals("summed") && query.sql().contains("v "),
            what);
        indexed += ours.stream().filter(IndexedSplit.class ::isInstance).count();
      }
    }
    assertTrue(indexed > 0);
  }

  private List<Split> planWithTarn(KeyPlanTable table, String... more) throws Exception {
    Path folder = Files.createTempDirectory(scratch, "splits");
    List<String> args =
        new ArrayList<>(List.of("scan", OrdersTable.folderOf(table.table).toString(), "--explain",
            "--save-splits", folder.toString()));
    args.addAll(List.of(more));
    new Tarn(scratch).run(args);
    List<Split> splits = new ArrayList<>();
    try (Stream<Path> saved = Files.list(folder)) {
      for (Path file : saved.toList()) {
        splits.add(SplitSerializer.deserialize(Files.readAllBytes(file)));
      }
    }
    return splits;
  }

  private static List<String> files(List<Split> splits) {
    return splits.stream()
        .flatMap(split -> SplitFields.dataSplit(split).dataFiles().stream())
        .map(file -> file.fileName())
        .toList();
  }

  /** Every field of every split, apart from the order of splits and of a merged split's files. */
  private static List<String> fields(List<Split> splits) {
    List<String> texts = new ArrayList<>();
    for (Split split : splits) {
      Map<String, Object> fields = SplitFields.of(split);
      List<?> files = (List<?>) fields.remove("data_files");
      List<?> deletions = (List<?>) fields.remove("deletion_files");
      Stream<String> pairs = IntStream.range(0, files.size())
                                 .mapToObj(i
                                     -> Json.text(files.get(i))
                                         + (deletions == null ? "" : Json.text(deletions.get(i))));
      boolean isRaw = SplitFields.dataSplit(split).rawConvertible();
      texts.add(Json.text(fields) + (isRaw ? pairs : pairs.sorted()).toList());
    }
    texts.sort(Comparator.naturalOrder());
    return texts;
  }
}
