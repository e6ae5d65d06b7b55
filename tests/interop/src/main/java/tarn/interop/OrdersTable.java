package tarn.interop;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.paimon.Snapshot;
import org.apache.paimon.append.dataevolution.DataEvolutionCompactCoordinator;
import org.apache.paimon.append.dataevolution.DataEvolutionCompactTask;
import org.apache.paimon.append.dataevolution.DataEvolutionCompactionCommitPreparation;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.deletionvectors.BitmapDeletionVector;
import org.apache.paimon.deletionvectors.append.BaseAppendDeleteFileMaintainer;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

/**
 * A data-evolution table that Paimon writes, beside a model of its live rows. An order's id counts
 * the rows written before it, so it must always equal its row id.
 */
@SuppressWarnings("try") // Paimon's writers declare close() with Exception
final class OrdersTable {
  record Order(long id, int day, Integer k, String s, List<Integer> tags) {}

  final Path folder;
  private final FileStoreTable table;
  private final TreeMap<Long, Order> model = new TreeMap<>();
  private final Random random = new Random(1);
  private long nextId;

  OrdersTable(Path warehouse, String name, Map<String, String> options) throws Exception {
    this(catalogOf(warehouse), name, options);
  }

  OrdersTable(Catalog catalog, String name, Map<String, String> options) throws Exception {
    table = create(catalog, name,
        Schema.newBuilder()
            .column("id", DataTypes.BIGINT())
            .column("day", DataTypes.INT())
            .column("k", DataTypes.INT())
            .column("s", DataTypes.STRING())
            .column("tags", DataTypes.ARRAY(DataTypes.INT()))
            .partitionKeys("day")
            .options(options)
            .option("row-tracking.enabled", "true")
            .option("data-evolution.enabled", "true"));
    folder = folderOf(table);
  }

  static FileStoreTable create(Path warehouse, String name, Schema.Builder schema)
      throws Exception {
    return create(catalogOf(warehouse), name, schema);
  }

  private static Catalog catalogOf(Path warehouse) {
    CatalogContext context =
        CatalogContext.create(new org.apache.paimon.fs.Path(warehouse.toString()));
    context.options().set("cache-enabled", "false");
    return CatalogFactory.createCatalog(context);
  }

  private static FileStoreTable create(Catalog catalog, String name, Schema.Builder schema)
      throws Exception {
    catalog.createDatabase("shop", true);
    catalog.createTable(Identifier.create("shop", name), schema.build(), false);
    return (FileStoreTable) catalog.getTable(Identifier.create("shop", name));
  }

  static Path folderOf(FileStoreTable table) {
    return Path.of(table.location().toUri().getPath());
  }

  static void copyTo(FileStoreTable table, Path copy) throws Exception {
    Path folder = folderOf(table);
    try (Stream<Path> all = Files.walk(folder)) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        Path target = copy.resolve(folder.relativize(file));
        Files.createDirectories(target.getParent());
        Files.copy(file, target);
      }
    }
  }

  /** Writes {@code rows}, lets {@code adjust} change the files' metadata, and commits. */
  static void write(BatchWriteBuilder builder, RowType type, Iterable<? extends InternalRow> rows,
      Consumer<List<DataFileMeta>> adjust) throws Exception {
    try (BatchTableWrite write = builder.newWrite().withWriteType(type);
        BatchTableCommit commit = builder.newCommit()) {
      for (InternalRow row : rows) {
        write.write(row);
      }
      List<CommitMessage> messages = write.prepareCommit();
      messages.forEach(m -> adjust.accept(((CommitMessageImpl) m).newFilesIncrement().newFiles()));
      commit.commit(messages);
    }
  }

  static void commit(FileStoreTable table, List<CommitMessage> messages) throws Exception {
    try (BatchTableCommit commit = table.newBatchWriteBuilder().newCommit()) {
      commit.commit(messages);
    }
  }

  FileStoreTable table() {
    return table;
  }

  long nextId() {
    return nextId;
  }

  List<Order> orders() {
    return List.copyOf(model.values());
  }

  List<Long> idsWhere(Predicate<Order> test) {
    return model.values().stream().filter(test).map(Order::id).toList();
  }

  List<IndexManifestEntry> indexes() {
    return table.store().newIndexFileHandler().scanEntries();
  }

  void append(int day, int count) throws Exception {
    write(table.newBatchWriteBuilder(), table.rowType(), newRows(day, count), files -> {});
  }

  void overwrite(int day, int count) throws Exception {
    model.values().removeIf(order -> order.day() == day);
    write(table.newBatchWriteBuilder().withOverwrite(Map.of("day", Integer.toString(day))),
        table.rowType(), newRows(day, count), files -> {});
  }

  /** Writes k anew for the rows of one file. The writer looks for the day at its usual position. */
  void updateK(long first, int count) throws Exception {
    List<GenericRow> rows = new ArrayList<>();
    for (long id = first; id < first + count; id++) {
      Order old = model.get(id);
      model.put(id, new Order(id, old.day(), randomK(), old.s(), old.tags()));
      rows.add(GenericRow.of(model.get(id).k(), old.day()));
    }
    write(table.newBatchWriteBuilder(), table.rowType().project("k", "day"), rows,
        files -> files.replaceAll(file -> file.assignFirstRowId(first)));
  }

  /** Gives the oldest file, which must have no deletion vector yet, one for every third row. */
  void deleteFromFirstFile() throws Exception {
    ManifestEntry entry =
        table.store()
            .newScan()
            .plan()
            .files()
            .stream()
            .filter(e -> e.file().nonNullFirstRowId() == 0 && e.file().writeCols() == null)
            .findFirst()
            .orElseThrow();
    BitmapDeletionVector vector = new BitmapDeletionVector();
    for (long id = 0; id < entry.file().rowCount(); id += 3) {
      vector.delete(id);
      model.remove(id);
    }
    BaseAppendDeleteFileMaintainer vectors = BaseAppendDeleteFileMaintainer.forUnawareAppend(
        table.store().newIndexFileHandler(), table.latestSnapshot().get(), entry.partition());
    vectors.notifyNewDeletionVector(entry.file().fileName(), vector);
    var added = vectors.persist().stream().map(IndexManifestEntry::indexFile).toList();
    commit(table,
        List.of(new CommitMessageImpl(entry.partition(), 0, null,
            DataIncrement.indexIncrement(added), CompactIncrement.emptyIncrement())));
  }

  /** Returns how many groups of files it merged. */
  int compact() throws Exception {
    FileStoreTable eager = table.copy(Map.of("compaction.min.file-num", "2"));
    Snapshot snapshot = eager.latestSnapshot().get();
    List<CommitMessage> messages = new ArrayList<>();
    for (DataEvolutionCompactTask task :
        new DataEvolutionCompactCoordinator(eager, false, false, snapshot).plan()) {
      messages.add(task.doCompact(eager, "compactor"));
    }
    int merged = messages.size();
    messages.addAll(
        new DataEvolutionCompactionCommitPreparation(eager, snapshot).prepare(messages));
    commit(eager, messages);
    return merged;
  }

  /** Keeps only the latest snapshot, and returns how many went. */
  int expire() {
    ExpireConfig one = ExpireConfig.builder().snapshotRetainMin(1).snapshotRetainMax(1).build();
    return table.newExpireSnapshots().config(one).expire();
  }

  private Integer randomK() {
    return random.nextInt(8) == 0 ? null : random.nextInt(20) - 5;
  }

  private List<GenericRow> newRows(int day, int count) {
    List<GenericRow> rows = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      Order order = new Order(nextId++, day, randomK(), "s" + random.nextInt(6),
          random.ints(random.nextInt(3), 0, 5).boxed().toList());
      model.put(order.id(), order);
      rows.add(GenericRow.of(order.id(), day, order.k(), BinaryString.fromString(order.s()),
          new GenericArray(order.tags().toArray())));
    }
    return rows;
  }
}
