package tarn.interop;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.deletionvectors.append.BaseAppendDeleteFileMaintainer;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;

/** A real Paimon table under construction, beside a model of its live rows. Column 0 is "id". */
@SuppressWarnings("try") // Paimon's writers declare close() with Exception
final class ScanTable {
  final Identifier name;
  private final Catalog catalog;
  private List<Column> columns;
  private final TreeMap<Long, Object[]> model = new TreeMap<>();
  private LongPredicate deleted = id -> false;

  /** Each of {@code options} is KEY=VALUE. */
  ScanTable(Catalog catalog, String name, List<Column> columns, List<String> partitionKeys,
      List<String> primaryKeys, String... options) throws Exception {
    this.catalog = catalog;
    this.name = Identifier.create("shop", name);
    this.columns = columns;
    Schema.Builder schema =
        Schema.newBuilder().partitionKeys(partitionKeys).primaryKey(primaryKeys);
    columns.forEach(column -> schema.column(column.name, column.type));
    Stream.of(options).map(o -> o.split("=", 2)).forEach(pair -> schema.option(pair[0], pair[1]));
    catalog.createTable(this.name, schema.build(), false);
  }

  FileStoreTable table() throws Exception {
    return (FileStoreTable) catalog.getTable(name);
  }

  private Rows rows() {
    Rows rows = new Rows(columns.toArray(Column[] ::new));
    model.forEach(rows::put);
    return rows;
  }

  /** Commits the rows that {@code source} makes for the ids; in a keyed table, as upserts. */
  void write(LongStream ids, LongFunction<Object[]> source) throws Exception {
    List<Long> written = ids.boxed().toList();
    written.forEach(id -> model.put(id, source.apply(id)));
    commit(prepare(null, written.stream().map(rows()::paimonRow).toList()));
  }

  /** Retracts keys. */
  void retract(LongStream ids) throws Exception {
    List<Long> gone = ids.boxed().toList();
    List<GenericRow> changes = gone.stream().map(rows()::paimonRow).toList();
    changes.forEach(row -> row.setRowKind(RowKind.DELETE));
    gone.forEach(model::remove);
    commit(prepare(null, changes));
  }

  /** Writes one column anew for the rows of one file, whose row ids are its ids. */
  void overwrite(int position, long from, long to, LongFunction<Object> source) throws Exception {
    Column column = columns.get(position);
    List<GenericRow> values = new ArrayList<>();
    for (long id = from; id < to; id++) {
      model.get(id)[position] = source.apply(id);
      values.add(GenericRow.of(column.toPaimon(model.get(id)[position])));
    }
    List<CommitMessage> messages = prepare(table().rowType().project(column.name), values);
    for (CommitMessage message : messages) {
      List<DataFileMeta> files = ((CommitMessageImpl) message).newFilesIncrement().newFiles();
      files.replaceAll(file -> file.assignFirstRowId(from));
    }
    commit(messages);
  }

  /** {@code from} gives each new column's position among the old ones, or -1. */
  void alter(List<SchemaChange> changes, List<Column> newColumns, int... from) throws Exception {
    for (SchemaChange change : changes) {
      catalog.alterTable(name, change, false);
    }
    columns = newColumns;
    model.replaceAll(
        (id, row) -> IntStream.of(from).mapToObj(i -> i < 0 ? null : row[i]).toArray());
  }

  /** Restates a column's values in the model, after its type has changed. */
  void change(int position, UnaryOperator<Object> conversion) {
    model.values().forEach(
        row -> row[position] = row[position] == null ? null : conversion.apply(row[position]));
  }

  /** Commits a row that the model does not record. */
  void writeAsIs(GenericRow row) throws Exception {
    commit(prepare(null, List.of(row)));
  }

  /** Gives deletion vectors to an append table that has one file for each row. */
  void delete(LongPredicate doomed, Supplier<DeletionVector> kind) throws Exception {
    FileStoreTable table = table();
    List<CommitMessage> messages = new ArrayList<>();
    for (Split planned : table.newReadBuilder().newScan().plan().splits()) {
      DataSplit split = (DataSplit) planned;
      BaseAppendDeleteFileMaintainer vectors = BaseAppendDeleteFileMaintainer.forUnawareAppend(
          table.store().newIndexFileHandler(), table.latestSnapshot().get(), split.partition());
      for (DataFileMeta file : split.dataFiles()) {
        List<Long> ids = idsIn(split, file);
        DeletionVector vector = kind.get();
        IntStream.range(0, ids.size()).filter(i -> doomed.test(ids.get(i))).forEach(vector::delete);
        if (!vector.isEmpty()) {
          vectors.notifyNewDeletionVector(file.fileName(), vector);
        }
      }
      List<IndexFileMeta> added =
          vectors.persist().stream().map(IndexManifestEntry::indexFile).toList();
      messages.add(new CommitMessageImpl(split.partition(), 0, null,
          DataIncrement.indexIncrement(added), CompactIncrement.emptyIncrement()));
    }
    commit(messages);
    deleted = doomed;
  }

  /** The model, less what {@link #delete} removed. */
  Rows liveRows() {
    Rows rows = new Rows(columns.toArray(Column[] ::new));
    model.keySet()
        .stream()
        .filter(id -> !deleted.test(id))
        .forEach(id -> rows.put(id, model.get(id)));
    return rows;
  }

  /** The id at each position of a file, deleted or not. */
  List<Long> idsIn(DataSplit split, DataFileMeta file) throws Exception {
    if (table().coreOptions().dataEvolutionEnabled()) {
      return LongStream.range(0, file.rowCount()).map(i -> file.firstRowId() + i).boxed().toList();
    }
    DataSplit alone = DataSplit.builder()
                          .withSnapshot(split.snapshotId())
                          .withPartition(split.partition())
                          .withBucket(split.bucket())
                          .withBucketPath(split.bucketPath())
                          .withDataFiles(List.of(file))
                          .rawConvertible(true)
                          .build();
    return read(List.of(alone)).stream().map(row -> row.getLong(0)).toList();
  }

  /** Paimon's own read, with no filter. */
  List<InternalRow> read(List<Split> splits) throws Exception {
    FileStoreTable table = table();
    InternalRowSerializer copier = new InternalRowSerializer(table.rowType());
    List<InternalRow> rows = new ArrayList<>();
    try (RecordReader<InternalRow> reader = table.newReadBuilder().newRead().createReader(splits)) {
      reader.forEachRemaining(row -> rows.add(copier.toBinaryRow(row).copy()));
    }
    return rows;
  }

  /** Tests of each column at the edges of its values, then combinations across columns. */
  List<Expr> queries(int count) {
    Random random = new Random(7);
    List<Expr> tests = new ArrayList<>();
    for (int position = 0; position < columns.size(); position++) {
      tests.addAll(new Queries(liveRows(), position, random).edges());
    }
    Collections.shuffle(tests, random);
    Supplier<Expr> any = () -> tests.get(random.nextInt(tests.size()));
    List<Expr> queries = new ArrayList<>(tests.subList(0, Math.min(tests.size(), count * 2 / 3)));
    while (queries.size() < count) {
      Collections.addAll(queries, Expr.and(any.get(), any.get()), Expr.or(any.get(), any.get()),
          Expr.and(Expr.or(any.get(), any.get()), any.get()));
    }
    return queries;
  }

  private List<CommitMessage> prepare(RowType onlyColumns, List<GenericRow> rows) throws Exception {
    FileStoreTable table = table();
    if (onlyColumns != null) {
      // Paimon refuses a partial write that lacks an indexed column.
      table = table.copy(
          Map.of("file-index.bitmap.columns", String.join(",", onlyColumns.getFieldNames())));
    }
    try (IOManager scratch = IOManager.create(System.getProperty("java.io.tmpdir"));
        BatchTableWrite write = table.newBatchWriteBuilder().newWrite()) {
      write.withIOManager(scratch);
      if (onlyColumns != null) {
        write.withWriteType(onlyColumns);
      }
      for (GenericRow row : rows) {
        write.write(row);
      }
      return write.prepareCommit();
    }
  }

  private void commit(List<CommitMessage> messages) throws Exception {
    try (BatchTableCommit commit = table().newBatchWriteBuilder().newCommit()) {
      commit.commit(messages);
    }
  }
}
