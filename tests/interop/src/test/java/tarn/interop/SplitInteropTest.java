package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.globalindex.IndexedSplit;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataInputDeserializer;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.table.FallbackReadFileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.DeletionFile;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.table.source.SplitSerializer;
import org.apache.paimon.utils.Range;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tarn.interop.Expr.Op;

/** Splits pass from a Java planner to native workers, and from tarn back to Java. */
class SplitInteropTest {
  private static final Path TESTS =
      Path.of(System.getProperty("tarn.program")).resolveSibling("tests");

  @TempDir Path scratch;

  @Test
  void aWorkerInCSelectsTheRowsThatJavaReads() throws Exception {
    for (ScanTable table : new ScanGoldens(scratch.resolve("warehouse")).tables()) {
      Rows rows = table.liveRows();
      List<Split> whole = table.table().newReadBuilder().newScan().plan().splits();
      Map<String, List<Long>> idsByFile = new HashMap<>();
      for (Split split : whole) {
        for (DataFileMeta file : ((DataSplit) split).dataFiles()) {
          idsByFile.put(file.fileName(), table.idsIn((DataSplit) split, file));
        }
      }
      List<InternalRow> everything = table.read(whole);
      int checkedByProgram = 0;
      for (Expr query : table.queries(12)) {
        Predicate predicate = rows.predicate(query);
        List<Split> splits =
            table.table().newReadBuilder().withFilter(predicate).newScan().plan().splits();
        List<Long> expected =
            matching(splits.equals(whole) ? everything : table.read(splits), predicate);
        List<String> saved = save(splits);
        assertEquals(expected, readInC(table, saved, query, idsByFile), query.sql());
        // The locale decides how other characters reach a program's arguments.
        if (!splits.isEmpty() && query.sql().matches("[ -~]*") && checkedByProgram++ < 2) {
          assertEquals(expected, readWithProgram(table, saved, query), query.sql());
        }
      }
      if (table.table().coreOptions().dataEvolutionEnabled()) {
        checkIndexedSplits(table, idsByFile);
      }
    }
  }

  private void checkIndexedSplits(ScanTable table, Map<String, List<Long>> idsByFile)
      throws Exception {
    List<Range> ranges = List.of(new Range(0, 30), new Range(395, 410), new Range(449, 449));
    List<Split> splits =
        table.table().newReadBuilder().withRowRanges(ranges).newScan().plan().splits();
    assertTrue(splits.get(0) instanceof IndexedSplit);
    Rows rows = table.liveRows();
    Expr query = new Expr.Leaf(rows.columns.get(1), 1, Op.IS_NOT_NULL, List.of());
    List<Long> expected = matching(table.read(splits), rows.predicate(query));
    assertEquals(expected, readInC(table, save(splits), query, idsByFile));
    assertEquals(expected, readWithProgram(table, save(splits), query));
  }

  @Test
  void javaDecodesWhatTarnEncodes() throws Exception {
    for (int version = 8; version <= DataFileMeta.SCHEMA.getFieldCount() - 12; version++) {
      run(List.of(TESTS.resolve("write_splits").toString(), "" + version, scratch.toString()), "");
      DataSplit raw = DataSplit.deserialize(new DataInputDeserializer(bytes("raw.bin")));
      assertEquals("t/city=\u0000\ud83d\ude00/bucket-2", raw.bucketPath());
      assertEquals("123456789012345678901.5", raw.partition().getDecimal(1, 30, 1).toString());
      assertEquals(List.of("id", "a long name"), raw.dataFiles().get(0).writeCols());
      for (DeletionFile file : raw.deletionFiles().get()) {
        DeletionVector vector = DeletionVector.read(LocalFileIO.create(), file);
        assertEquals(List.of(3L, 10L, 11L, 12L, 13L, 70000L),
            LongStream.range(0, 80000).filter(vector::isDeleted).boxed().toList());
      }

      Map<String, Split> decoded = Map.of("raw.bin", raw, "indexed.bin",
          IndexedSplit.deserialize(new DataInputDeserializer(bytes("indexed.bin"))), "framed.bin",
          SplitSerializer.deserialize(bytes("framed.bin")), "fallback.bin",
          SplitSerializer.deserialize(bytes("fallback.bin")));
      for (Map.Entry<String, Split> entry : decoded.entrySet()) {
        JsonNode ours = new Tarn(scratch).run(List.of("inspect", entry.getKey()));
        Json.parse(Json.text(SplitFields.of(entry.getValue())))
            .fields()
            .forEachRemaining(field -> assertEquals(field.getValue(), ours.get(field.getKey())));
      }
      assertTrue(
          ((FallbackReadFileStoreTable.FallbackSplit) decoded.get("fallback.bin")).isFallback());
    }
  }

  private byte[] bytes(String name) throws IOException {
    return Files.readAllBytes(scratch.resolve(name));
  }

  private static List<Long> matching(List<InternalRow> rows, Predicate predicate) {
    return rows.stream().filter(predicate::test).map(row -> row.getLong(0)).sorted().toList();
  }

  private List<String> save(List<Split> splits) throws IOException {
    List<String> paths = new ArrayList<>();
    for (Split split : splits) {
      Path path = scratch.resolve("split-" + paths.size());
      paths.add(Files.write(path, SplitSerializer.serialize(split)).toString());
    }
    return paths;
  }

  /** The worker names positions in files. The filter is applied only where it asks for that. */
  private List<Long> readInC(ScanTable table, List<String> splits, Expr query,
      Map<String, List<Long>> idsByFile) throws Exception {
    List<String> command = new ArrayList<>(
        List.of(TESTS.resolve("c_worker").toString(), table.table().location().toString()));
    command.addAll(splits);
    List<Long> matches = table.liveRows().scan(query);
    List<Long> live = table.liveRows().ids();
    List<Long> ids = new ArrayList<>();
    for (String line : run(command, query.sql())) {
      String[] parts = line.split("\t");
      if (!parts[1].equals("first")) {
        continue;
      }
      List<Long> inFile = idsByFile.get(parts[0].substring(parts[0].lastIndexOf('/') + 1));
      for (String position : parts[3].split(" ")) {
        long id = inFile.get(Integer.parseInt(position));
        assertTrue(Collections.binarySearch(live, id) >= 0, "row " + id + " is deleted");
        if (parts[2].equals("exact") || Collections.binarySearch(matches, id) >= 0) {
          ids.add(id);
        }
      }
    }
    Collections.sort(ids);
    return ids;
  }

  private List<Long> readWithProgram(ScanTable table, List<String> splits, Expr query)
      throws Exception {
    List<String> args = new ArrayList<>(List.of(
        "scan", table.table().location().toString(), "--where", query.sql(), "--select", "id"));
    splits.forEach(path -> args.addAll(List.of("--split", path)));
    return new Tarn(scratch)
        .run(args)
        .get("rows")
        .findValues("id")
        .stream()
        .map(JsonNode::asLong)
        .sorted()
        .toList();
  }

  private List<String> run(List<String> command, String input) throws Exception {
    Path output = scratch.resolve("output");
    Process process =
        new ProcessBuilder(command)
            .redirectInput(Files.writeString(scratch.resolve("input"), input).toFile())
            .redirectOutput(output.toFile())
            .redirectErrorStream(true)
            .start();
    try {
      assertTrue(process.waitFor(120, TimeUnit.SECONDS), command + " timed out");
    } finally {
      process.destroyForcibly();
    }
    assertEquals(0, process.exitValue(), command + ": " + Files.readString(output));
    return Files.readAllLines(output);
  }
}
