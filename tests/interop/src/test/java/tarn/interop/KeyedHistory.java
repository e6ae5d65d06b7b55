package tarn.interop;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.RowKind;

/**
 * A primary-key table that Paimon changes at random. Its key is the partition {@code p}, perhaps a
 * column {@code k} of any type, and {@code id}.
 */
@SuppressWarnings("try") // Paimon's writers declare close() with Exception
final class KeyedHistory {
  /** How compaction treats the records that it replaces. */
  enum Mode { PLAIN, LOOKUP, VECTORS, VECTORS_AND_LEVEL_0 }

  static final int KEYS = 60;
  private static final List<DataType> KEY_TYPES =
      List.of(DataTypes.BOOLEAN(), DataTypes.TINYINT(), DataTypes.FLOAT(), DataTypes.DOUBLE(),
          DataTypes.DECIMAL(10, 2), DataTypes.DECIMAL(30, 2), DataTypes.DATE(),
          DataTypes.TIMESTAMP(3), DataTypes.TIMESTAMP(6), DataTypes.STRING(), DataTypes.BYTES());

  final Random random;
  final List<String> log = new ArrayList<>();
  private final Path warehouse;
  private final Map<String, String> options = new HashMap<>();
  private List<RowKind> retractions = List.of(RowKind.DELETE, RowKind.UPDATE_BEFORE);
  private FileStoreTable table;
  private int partitionsWritten = 2;

  /** Each {@code variant} of an engine has other options. */
  KeyedHistory(Path warehouse, String engine, int variant, Mode mode, long seed) throws Exception {
    this.warehouse = warehouse;
    random = new Random(new Random(seed).nextLong());
    set("merge-engine=" + engine, "bucket=2", "file.format=" + oneOf(List.of("parquet", "avro")),
        "data-file.thin-mode=" + random.nextBoolean(),
        // Tiny files would otherwise all be compacted into one.
        "compaction.max-size-amplification-percent=10000", "compaction.size-ratio=0");
    switch (mode) {
      case LOOKUP -> set("changelog-producer=lookup");
      case VECTORS -> set("deletion-vectors.enabled=true");
      case VECTORS_AND_LEVEL_0 ->
        set("deletion-vectors.enabled=true", "deletion-vectors.merge-on-read=true");
      default -> {
      }
    }
    switch (engine) {
      case "deduplicate" -> setUpDeduplicate(variant);
      case "partial-update" -> setUpPartialUpdate(variant);
      case "aggregation" -> setUpAggregation(variant);
      default -> set("ignore-delete=true");
    }
    table = OrdersTable.create(warehouse, "keyed", schema());
    log.add(table.schema().toString());
  }

  FileStoreTable table() {
    return table;
  }

  <T> T oneOf(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }

  /** Paimon's read of the whole table. */
  List<InternalRow> rows() throws Exception {
    List<InternalRow> rows = new ArrayList<>();
    InternalRowSerializer serializer = new InternalRowSerializer(table.rowType());
    ReadBuilder read = table.newReadBuilder();
    read.newRead()
        .createReader(read.newScan().plan())
        .forEachRemaining(row -> rows.add(serializer.copy(row)));
    return rows;
  }

  /** Upserts and retractions in a range of keys. Unless it compacts, they stay at level 0. */
  void write(boolean isWide, boolean compacts) throws Exception {
    int first = isWide ? 0 : random.nextInt(KEYS / 2);
    int end = isWide ? KEYS : first + 1 + random.nextInt(KEYS / 2);
    log.add("write " + first + " to " + end + (compacts ? "" : " to level 0"));
    commit(table.copy(Map.of("write-only", "" + !compacts)).newBatchWriteBuilder(), write -> {
      for (int i = 0; i < (isWide ? 3 : 1) * (end - first); i++) {
        write.write(row(random.nextInt(partitionsWritten), random.nextInt(first, end)));
      }
    });
  }

  void compact() throws Exception {
    boolean isFull = random.nextBoolean();
    log.add(isFull ? "compact fully" : "compact");
    commit(table.newBatchWriteBuilder(), write -> {
      for (Split split : table.newSnapshotReader().read().splits()) {
        DataSplit data = (DataSplit) split;
        if (data.partition().getInt(0) < partitionsWritten && random.nextInt(4) != 0) {
          write.compact(data.partition(), data.bucket(), isFull);
        }
      }
    });
  }

  /** Gives partition 0 another number of buckets. The other keeps its own, and is left alone. */
  void rescale() throws Exception {
    log.add("rescale");
    List<InternalRow> rows = rows();
    alter(SchemaChange.setOption("bucket", "3"));
    partitionsWritten = 1;
    commit(table.newBatchWriteBuilder().withOverwrite(Map.of("p", "0")), write -> {
      for (InternalRow row : rows) {
        if (row.getInt(0) == 0) {
          row.setRowKind(RowKind.INSERT);
          write.write(row);
        }
      }
    });
  }

  void changeColumns() throws Exception {
    log.add("change columns");
    alter(SchemaChange.addColumn("added", DataTypes.INT()),
        SchemaChange.updateColumnType("n", DataTypes.BIGINT()),
        SchemaChange.updateColumnType("s", DataTypes.BIGINT()),
        SchemaChange.renameColumn("note", "remark"));
  }

  private interface Writing {
    void to(BatchTableWrite write) throws Exception;
  }

  private void commit(BatchWriteBuilder builder, Writing writing) throws Exception {
    try (IOManager spills = IOManager.create(warehouse.toString());
        BatchTableWrite write = builder.newWrite(); BatchTableCommit commit = builder.newCommit()) {
      write.withIOManager(spills);
      writing.to(write);
      commit.commit(write.prepareCommit());
    }
  }

  private void alter(SchemaChange... changes) throws Exception {
    table = table.copy(table.schemaManager().commitChanges(changes));
  }

  private void set(String... settings) {
    for (String setting : settings) {
      options.put(setting.split("=")[0], setting.split("=")[1]);
    }
  }

  private void setUpDeduplicate(int variant) {
    switch (variant % 4) {
      case 0 -> set("sequence.field=s,t", "sequence.field.sort-order=descending");
      case 1 -> set("ignore-delete=true");
      case 2 -> set("sequence.field=s");
      default -> {
      }
    }
  }

  private void setUpPartialUpdate(int variant) {
    if (variant % 3 == 2) {
      set("partial-update.remove-record-on-delete=true", "sequence.field=s");
      return;
    }
    set("fields.s.sequence-group=n,text,nested", "fields.t,flag.sequence-group=amount,list,ratio",
        "fields.n.aggregate-function=sum", "fields.list.aggregate-function=listagg",
        "fields.list.ignore-retract=true", "fields.ratio.aggregate-function=first_value",
        "fields.ratio.ignore-retract=true");
    if (variant % 3 == 1) {
      set("partial-update.remove-record-on-sequence-group=s");
    }
  }

  private void setUpAggregation(int variant) {
    set("fields.n.aggregate-function=sum", "fields.amount.aggregate-function=sum",
        "fields.ratio.aggregate-function=" + oneOf(List.of("sum", "product")),
        "fields.nested.aggregate-function=last_value",
        "fields.list.distinct=" + random.nextBoolean());
    Map<String, List<String>> cannotRetract =
        new TreeMap<>(Map.of("text", List.of("min", "max"), "flag", List.of("bool_and", "bool_or"),
            "list", List.of("listagg"), "t", List.of("first_value", "first_non_null_value")));
    boolean removes = variant % 3 == 2;
    cannotRetract.forEach((column, functions)
                              -> set("fields." + column + ".aggregate-function=" + oneOf(functions),
                                  "fields." + column + ".ignore-retract=" + !removes));
    if (removes) {
      set("aggregation.remove-record-on-delete=true");
      retractions = List.of(RowKind.DELETE);
    } else if (variant % 3 == 0) {
      set("sequence.field=s");
    }
  }

  private Schema.Builder schema() {
    Schema.Builder schema = Schema.newBuilder().column("p", DataTypes.INT());
    boolean hasTwoColumns = random.nextInt(3) != 0;
    if (hasTwoColumns) {
      schema.column("k", oneOf(KEY_TYPES));
    }
    return schema.column("id", oneOf(List.of(DataTypes.BIGINT(), DataTypes.STRING())))
        .column("n", DataTypes.INT())
        .column("s", DataTypes.INT())
        .column("t", DataTypes.STRING())
        .column("flag", DataTypes.BOOLEAN())
        .column("amount", DataTypes.DECIMAL(10, 2))
        .column("ratio", DataTypes.DOUBLE())
        .column("text", DataTypes.STRING())
        .column("list", DataTypes.STRING())
        .column("note", DataTypes.STRING())
        .column("nested", DataTypes.ROW(DataTypes.FIELD(0, "x", DataTypes.INT())))
        .partitionKeys("p")
        .primaryKey(hasTwoColumns ? List.of("p", "k", "id") : List.of("p", "id"))
        .options(options);
  }

  private InternalRow row(int partition, int key) {
    GenericRow row = new GenericRow(table.rowType().getFieldCount());
    int at = 0;
    for (DataField field : table.rowType().getFields()) {
      row.setField(at++, switch (field.name()) {
        case "p" -> partition;
        case "k" -> value(field.type(), key / 10 - 3);
        case "id" -> value(field.type(), key);
        default -> random.nextInt(4) == 0 ? null : value(field.type(), random.nextInt(-2, 5));
      });
    }
    row.setRowKind(random.nextInt(6) == 0 ? oneOf(retractions)
                                          : oneOf(List.of(RowKind.INSERT, RowKind.UPDATE_AFTER)));
    return row;
  }

  private static Object value(DataType type, int number) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> number > 0;
      case TINYINT -> (byte) number;
      case INTEGER, DATE -> number;
      case BIGINT -> (long) number;
      case FLOAT -> number == -1 ? -0f : number / 2f;
      case DOUBLE -> number == 0 ? 0.1 : number / 2d;
      case DECIMAL ->
        Decimal.fromBigDecimal(
            BigDecimal.valueOf(number * 35L, 2), ((DecimalType) type).getPrecision(), 2);
      case TIMESTAMP_WITHOUT_TIME_ZONE -> Timestamp.fromEpochMillis(number * 1001L);
      case VARBINARY -> new byte[] {(byte) number, 0};
      case ROW -> GenericRow.of(number);
      default -> BinaryString.fromString((number < 0 ? "\u00e9" : "") + number);
    };
  }
}
