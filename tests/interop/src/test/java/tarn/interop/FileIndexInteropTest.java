package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.fileindex.FileIndexFormat;
import org.apache.paimon.fileindex.FileIndexPredicate;
import org.apache.paimon.fileindex.FileIndexReader;
import org.apache.paimon.fileindex.FileIndexResult;
import org.apache.paimon.fileindex.bitmap.BitmapIndexResult;
import org.apache.paimon.fs.ByteArraySeekableStream;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.predicate.FieldRef;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.Table;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Java reads the file indexes that tarn writes. */
@SuppressWarnings("try")
class FileIndexInteropTest {
  @TempDir Path scratch;

  static List<FileIndex> indexes() {
    return FileIndex.ALL;
  }

  @ParameterizedTest
  @MethodSource("indexes")
  void javaAnswersEveryColumnTypeAsFromItsOwnFile(FileIndex index) throws Exception {
    Random random = Values.seeded(index.name());
    Column[] columns = FileIndex.columnTypes()
                           .entrySet()
                           .stream()
                           .filter(type -> index.takes(type.getValue()))
                           .map(type -> new Column("c_" + type.getKey(), type.getValue()))
                           .toArray(Column[] ::new);
    List<List<Object>> values = Stream.of(columns).map(c -> FileIndex.values(c, random)).toList();
    Rows rows = new Rows(columns);
    for (int id = 0; id < 48; id++) {
      int row = id;
      rows.put(id, values.stream().map(column -> column.get(row)).toArray());
    }
    compare(index, rows, random);
  }

  /** Sorted, sparse and dense columns give run, array and bitset containers. */
  @ParameterizedTest
  @MethodSource("indexes")
  void largeColumnsHaveJavasBytesAndDefaults(FileIndex index) throws Exception {
    Random random = new Random(1);
    Rows rows = new Rows(new Column("sorted", DataTypes.INT()),
        new Column("sparse", DataTypes.SMALLINT()), new Column("dense", DataTypes.BIGINT()));
    for (int id = 0; id < 70_000; id++) {
      Object sparse = random.nextInt(30) == 0 ? Column.big(random.nextInt(3000) - 50) : null;
      rows.put(id, new Object[] {Column.big(id / 40), sparse, Column.big(random.nextInt(5) - 2)});
    }
    Map<String, String> version =
        index.name().equals("bitmap-v1") ? index.settings() : Map.<String, String>of();
    compare(new FileIndex(index.name(), index.type(), version), rows, random);
  }

  private void compare(FileIndex index, Rows rows, Random random) throws Exception {
    Map<String, String> options = index.options(rows.rowType().getFieldNames());
    byte[] ours = build(rows, options);
    byte[] javas = FileIndex.write(rows, options);
    Map<String, Map<String, byte[]>> ourPayloads = open(ours, rows.rowType()).readAll();
    Map<String, Map<String, byte[]>> javaPayloads = open(javas, rows.rowType()).readAll();
    assertEquals(javas.length, ours.length);
    for (int position = 0; position < rows.columns.size(); position++) {
      String column = rows.columns.get(position).name;
      if (index.deterministic()) {
        assertArrayEquals(javaPayloads.get(column).get(index.type()),
            ourPayloads.get(column).get(index.type()), column);
      }
      Queries queries = new Queries(rows, position, random);
      List<Expr> all = new ArrayList<>(queries.probes(12));
      all.addAll(queries.edges());
      int narrowed = 0;
      for (Expr query : all) {
        Object expected = answer(javas, rows, query);
        assertEquals(expected, answer(ours, rows, query), query.sql());
        narrowed += expected.equals("any row") || expected instanceof Class ? 0 : 1;
      }
      assertTrue(narrowed > 0, column);
    }
  }

  /** Java throws on some literals, whoever wrote the index. */
  private static Object answer(byte[] container, Rows rows, Expr query) throws IOException {
    try (FileIndexPredicate index = new FileIndexPredicate(container, rows.rowType())) {
      FileIndexResult result = index.evaluate(rows.predicate(query));
      if (result instanceof BitmapIndexResult bitmap) {
        return bitmap.get();
      }
      return result.remain() ? "any row" : "no row";
    } catch (ArithmeticException e) {
      return e.getClass();
    }
  }

  /** Java writes a data file, commits it with tarn's container, and skips rows with that. */
  @ParameterizedTest
  @CsvSource({"parquet,true", "parquet,false", "orc,true", "orc,false"})
  void javaScansATableThroughEveryType(String format, boolean embedded) throws Exception {
    int count = 200;
    Rows rows = new Rows(IntStream.range(0, 5)
            .mapToObj(i -> new Column("c" + i, DataTypes.INT()))
            .toArray(Column[] ::new));
    for (int id = 0; id < count; id++) {
      Object value = Column.big(2 * (id % 50));
      rows.put(id, new Object[] {value, value, value, value, value});
    }
    Map<String, String> options = new HashMap<>();
    for (int i = 0; i < 5; i++) {
      FileIndex.ALL.get(i).options(List.of("c" + i)).forEach((key, value) -> {
        options.merge(key, value, (a, b) -> a + "," + b);
      });
    }
    options.put("file-index.bloom-filter.c0.fpp", "0.0001");

    Table table = createTable(rows.rowType(), format);
    commit(table, rows, build(rows, options), embedded);
    Table unaided = table.copy(Map.of("file-index.read.enabled", "false"));
    PredicateBuilder where = new PredicateBuilder(rows.rowType());
    for (int i = 0; i < 5; i++) {
      String name = FileIndex.ALL.get(i).name();
      assertEquals(count, scan(unaided, where.equal(i, 41)).size(), name);
      assertEquals(List.of(), scan(table, where.equal(i, 41)), name);
      List<Integer> found = scan(table, where.equal(i, 40));
      assertEquals(4, found.stream().filter(value -> value == 40).count(), name);
      assertEquals(name.equals("bloom-filter") ? count : 4, found.size(), name);
    }
    assertEquals(8, scan(table, where.greaterThan(3, 94)).size());
    assertEquals(8, scan(table, where.lessThan(4, 3)).size());
  }

  private Table createTable(RowType type, String format) throws Exception {
    CatalogContext context = CatalogContext.create(new org.apache.paimon.fs.Path(scratch.toUri()));
    try (Catalog catalog = CatalogFactory.createCatalog(context)) {
      // With no dictionaries, Parquet cannot rule out a value by itself.
      Map<String, String> options =
          Map.of("file.format", format, "parquet.enable.dictionary", "false");
      Identifier name = Identifier.create("db", "t");
      catalog.createDatabase("db", false);
      catalog.createTable(
          name, new Schema(type.getFields(), List.of(), List.of(), options, ""), false);
      return catalog.getTable(name);
    }
  }

  private void commit(Table table, Rows rows, byte[] container, boolean embedded) throws Exception {
    BatchWriteBuilder builder = table.newBatchWriteBuilder();
    try (BatchTableWrite write = builder.newWrite();
        BatchTableCommit commit = builder.newCommit()) {
      for (long id : rows.ids()) {
        write.write(rows.paimonRow(id));
      }
      CommitMessageImpl message = (CommitMessageImpl) write.prepareCommit().get(0);
      DataFileMeta file = message.newFilesIncrement().newFiles().get(0);
      String beside = file.fileName() + ".index";
      if (!embedded) {
        Files.write(scratch.resolve("db.db/t/bucket-0").resolve(beside), container);
      }
      DataFileMeta indexed = embedded ? file.copy(container) : file.copy(List.of(beside));
      commit.commit(List.of(new CommitMessageImpl(message.partition(), message.bucket(),
          message.totalBuckets(), new DataIncrement(List.of(indexed), List.of(), List.of()),
          message.compactIncrement())));
    }
  }

  /** The first column of the rows read. The filter is pushed down, but not applied to each row. */
  private static List<Integer> scan(Table table, Predicate filter) throws IOException {
    ReadBuilder read = table.newReadBuilder().withFilter(filter);
    List<Integer> values = new ArrayList<>();
    read.newRead()
        .createReader(read.newScan().plan())
        .forEachRemaining(row -> values.add(row.getInt(0)));
    return values;
  }

  @Test
  void javaReadsMapKeysAndEmptyEntries() throws Exception {
    Path input = Files.writeString(
        scratch.resolve("maps.jsonl"), "{\"m\": {}}\n{\"m\": null}\n{\"m\": {\"k\": 1}}\n");
    Path output = scratch.resolve("maps.bin");
    new Tarn(scratch).run(List.of("build", "--index", "file-index", "--schema",
        "m MAP<STRING, INT>", "--option", "file-index.bitmap.columns=m[k],m[absent]", "--rows",
        input.toString(), "--output", output.toString()));
    RowType type =
        RowType.builder().field("m", DataTypes.MAP(DataTypes.STRING(), DataTypes.INT())).build();
    FileIndexFormat.Reader reader = open(Files.readAllBytes(output), type);
    FieldRef field = new FieldRef(0, "m", DataTypes.INT());
    FileIndexReader present = reader.readColumnIndex("m[k]").iterator().next();
    assertEquals(2, ((BitmapIndexResult) present.visitEqual(field, 1)).get().iterator().next());
    FileIndexReader absent = reader.readColumnIndex("m[absent]").iterator().next();
    assertFalse(absent.visitEqual(field, 1).remain());
    assertTrue(absent.visitIsNull(field).remain());
  }

  /** Once a release reads version 2, this fails, and the tests above should cover both versions. */
  @Test
  void thisReleaseRefusesVersion2() throws Exception {
    Rows rows = Rows.of(Types.key("int"), Values.sequence(3, 0, 1));
    byte[] container =
        build(rows, Map.of("file-index.bsi.columns", "k", "file-index.format.version", "2"));
    Throwable refusal = assertThrows(RuntimeException.class, () -> open(container, rows.rowType()));
    while (refusal.getCause() != null) {
      refusal = refusal.getCause();
    }
    assertTrue(refusal.getMessage().contains("version"), refusal.getMessage());
  }

  private byte[] build(Rows rows, Map<String, String> options) throws Exception {
    Path output = scratch.resolve("container.bin");
    new Tarn(scratch).build("file-index", rows, options, output);
    return Files.readAllBytes(output);
  }

  private static FileIndexFormat.Reader open(byte[] container, RowType type) {
    return FileIndexFormat.createReader(new ByteArraySeekableStream(container), type);
  }
}
