package tarn.interop;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.options.Options;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.table.sink.TableWriteImpl;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

/** A table to which Paimon does what a seed chooses: writes, schema changes, tags and branches. */
@SuppressWarnings("try") // Paimon's writers declare close() with Exception
final class RandomHistory {
  static final int PARTITIONS = 4;

  final Path folder;
  final List<String> branches = new ArrayList<>(List.of("main"));
  /** What was done, for the message of a failure. */
  final List<String> log = new ArrayList<>();

  private final Random random;
  private int names;
  private long nextId;
  private long watermark;

  RandomHistory(Path warehouse, long seed) throws Exception {
    random = new Random(seed);
    Schema.Builder schema = Schema.newBuilder()
                                .column("id", DataTypes.BIGINT())
                                .column("p", DataTypes.INT())
                                .column("k", DataTypes.SMALLINT())
                                .column("r",
                                    DataTypes.ROW(DataTypes.FIELD(0, "a", DataTypes.INT()),
                                        DataTypes.FIELD(1, "b", DataTypes.STRING())))
                                .partitionKeys("p")
                                .option("manifest.merge-min-count", "5");
    if (seed % 2 == 0) {
      schema.option("row-tracking.enabled", "true").option("data-evolution.enabled", "true");
    }
    folder = OrdersTable.folderOf(OrdersTable.create(warehouse, "history" + seed, schema));
    write("main", false);
  }

  /** As an engine opens it: the branches first, and then a copy that travels. */
  FileStoreTable open(Map<String, String> options) {
    Options first = new Options(Map.of("path", folder.toString()));
    options.forEach((key, value) -> {
      if (key.endsWith("branch")) {
        first.set(key, value);
      }
    });
    return FileStoreTableFactory.create(LocalFileIO.create(), first).copy(options);
  }

  FileStoreTable branch(String name) {
    return open(Map.of("branch", name));
  }

  <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  void step() throws Exception {
    String branch = oneOf(branches);
    switch (random.nextInt(16)) {
      case 0, 1, 2, 3, 4, 5 -> alter(branch, columnChange(branch(branch).rowType()));
      case 6 -> alter(branch, SchemaChange.setOption("file.format", oneOf(List.of("orc", "avro"))));
      case 7, 8 -> tag(branch);
      case 9 -> fork();
      case 10 -> expire();
      case 11 -> write(branch, true);
      default -> write(branch, false);
    }
    if (random.nextBoolean()) {
      write(branch, false);
    }
  }

  /** A branch from a new tag of main. */
  String fork() {
    String name = "b" + names++;
    branch("main").createBranch(name, tag("main"));
    return added(name);
  }

  /** A branch with main's columns and only some of its partitions. */
  String twin() throws Exception {
    String name = "b" + names++;
    branch("main").createBranch(name);
    added(name);
    write(name, false);
    write("main", false);
    write(name, false);
    return name;
  }

  void alter(String branch, SchemaChange change) throws Exception {
    branch(branch).schemaManager().commitChanges(change);
    log.add(branch + ": " + branch(branch).rowType() + " " + change.getClass().getSimpleName());
  }

  private String added(String branch) {
    branches.add(branch);
    log.add("new branch " + branch);
    return branch;
  }

  /** Its name is a number, which {@code scan.version} must not take for a snapshot's. */
  private String tag(String branch) {
    String name = Integer.toString(++names);
    branch(branch).createTag(name);
    log.add(branch + ": tag " + name);
    return name;
  }

  /** Only before there are branches, since Paimon's expiry does not heed them. */
  private void expire() {
    if (branches.size() == 1) {
      ExpireConfig config =
          ExpireConfig.builder().snapshotRetainMin(2).snapshotRetainMax(2).build();
      log.add("expired " + branch("main").newExpireSnapshots().config(config).expire());
    }
  }

  private void write(String branch, boolean overwrites) throws Exception {
    FileStoreTable table = branch(branch);
    int partition = random.nextInt(PARTITIONS);
    ManifestCommittable changes = new ManifestCommittable(++watermark, 10 * watermark);
    try (TableWriteImpl<?> write = table.newWrite("history");
        TableCommitImpl commit = table.newCommit("history")) {
      for (int rows = 1 + random.nextInt(4); rows > 0; rows--) {
        InternalRow row = HistoryValues.row(table.rowType(), random, nextId++, partition);
        write.write(row);
      }
      write.prepareCommit(true, watermark).forEach(changes::addFileCommittable);
      commit.withOverwrite(overwrites ? Map.of() : null).commit(changes);
    }
    Snapshot snapshot = table.latestSnapshot().get();
    log.add(branch + ": snapshot " + snapshot.id() + " " + snapshot.commitKind());
    // Among commits of one millisecond, Paimon's search for a time stops at any.
    Thread.sleep(2);
  }

  /** Of a column other than {@code id} and {@code p}, or of a member of {@code r}. */
  private SchemaChange columnChange(RowType type) {
    boolean nested = random.nextInt(3) == 0;
    List<DataField> fields = new ArrayList<>(
        nested ? ((RowType) type.getField("r").type()).getFields() : type.getFields());
    fields.removeIf(field -> List.of("id", "p", "r").contains(field.name()));
    DataField field = oneOf(fields);
    String[] path = pathOf(nested, field.name());
    String[] unused = pathOf(nested, unusedName(fields));
    List<DataType> wider = HistoryValues.successors(field.type());
    int choice = random.nextInt(5);
    if (choice == 0 && fields.size() > 1) {
      return SchemaChange.dropColumn(path);
    } else if (choice == 1) {
      return SchemaChange.renameColumn(path, unused[unused.length - 1]);
    } else if (choice <= 3 && !wider.isEmpty()) {
      return SchemaChange.updateColumnType(path, oneOf(wider), false);
    }
    return SchemaChange.addColumn(unused, oneOf(HistoryValues.FIRST_TYPES), null, null);
  }

  private static String[] pathOf(boolean nested, String name) {
    return nested ? new String[] {"r", name} : new String[] {name};
  }

  /** The first that is free, so that a name often comes back as another column's. */
  private static String unusedName(List<DataField> fields) {
    List<String> taken = fields.stream().map(DataField::name).toList();
    String name = "k";
    for (int i = 0; taken.contains(name); i++) {
      name = i < 2 ? List.of("a", "b").get(i) : "c" + i;
    }
    return name;
  }
}
