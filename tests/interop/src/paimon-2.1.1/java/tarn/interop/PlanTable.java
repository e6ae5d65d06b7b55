package tarn.interop;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.FileIOUtils;
import org.apache.paimon.utils.Range;

/**
 * The planning benchmark's table and queries. {@code id} is the row id, {@code k} and {@code j} are
 * two shuffles of it with BTree indexes, and {@code p} rises with it. Each partition is one commit
 * and two shards. Paimon merges the first 30 manifests, so early rows are in a large one.
 */
final class PlanTable {
  /** A filter for tarn and for Paimon, and which rows pass it. */
  record Query(String name, String where, Predicate predicate, IntPredicate matches) {
    Query and(String both, Query other) {
      return new Query(both, where + " AND " + other.where,
          PredicateBuilder.and(predicate, other.predicate), matches.and(other.matches));
    }
  }

  private static final int ROWS = 10_000_000;
  private static final int SHARDS_PER_PARTITION = 2;
  private static final RowType TYPE = RowType.builder()
                                          .field("p", DataTypes.INT())
                                          .field("id", DataTypes.BIGINT())
                                          .field("k", DataTypes.BIGINT())
                                          .field("j", DataTypes.BIGINT())
                                          .field("created", DataTypes.TIMESTAMP(3))
                                          .field("customer", DataTypes.STRING())
                                          .field("country", DataTypes.STRING())
                                          .field("amount", DataTypes.DOUBLE())
                                          .field("quantity", DataTypes.INT())
                                          .field("status", DataTypes.INT())
                                          .build();

  private final PredicateBuilder predicates = new PredicateBuilder(TYPE);
  private final int[] k = shuffled(1);
  private final int[] j = shuffled(2);
  private final int shardRows;
  private final int partitionRows;

  PlanTable(int shards) {
    shardRows = ROWS / shards;
    partitionRows = shardRows * SHARDS_PER_PARTITION;
    if (ROWS % shards != 0 || shards % SHARDS_PER_PARTITION != 0) {
      throw new IllegalArgumentException("the shards must be even, and divide " + ROWS);
    }
  }

  /** Makes the table in a new folder, and then its queries.json. */
  void write(Path folder, int files) throws Exception {
    if (ROWS % files != 0 || shardRows % (ROWS / files) != 0) {
      throw new IllegalArgumentException("the files must divide the rows and the shards evenly");
    }
    Path warehouse = Files.createTempDirectory(folder.toAbsolutePath().getParent(), "warehouse");
    Schema.Builder schema = Schema.newBuilder();
    TYPE.getFields().forEach(field -> schema.column(field.name(), field.type()));
    MetadataTable table = new MetadataTable(
        warehouse, "plan", schema.partitionKeys("p").options(MetadataTable.DATA_EVOLUTION));
    Random random = new Random(3);
    for (int first = 0; first < ROWS; first += partitionRows) {
      table.add(first / partitionRows, 0, -1, partitionFiles(table, first, ROWS / files, random));
      table.commit();
    }
    for (int first = 0; first < ROWS; first += shardRows) {
      Range rows = new Range(first, first + shardRows - 1);
      table.index("k", first / partitionRows, rows, row -> k[(int) row]);
      table.index("j", first / partitionRows, rows, row -> j[(int) row]);
    }
    table.commit();
    Files.move(OrdersTable.folderOf(table.table), folder);
    FileIOUtils.deleteDirectory(warehouse.toFile());
    Files.writeString(folder.resolve("queries.json"),
        Json.document(queries()
                .stream()
                .map(query
                    -> Json.object("name", query.name(), "where", query.where(), "rows",
                        IntStream.range(0, ROWS).filter(query.matches()).count()))
                .toList()));
  }

  /** Each is such that an exact plan exists: the statistics of {@code id} cut between files. */
  List<Query> queries() {
    Query halfOfJ = between("", "j", ROWS / 4, ROWS / 2, row -> j[row]);
    int early = rowFrom(ROWS / 4, halfOfJ);
    int late = rowFrom(ROWS / 8 * 7, halfOfJ);
    return List.of(point("point-small", late), point("point-large", early),
        partition("", late).and("partition-point-small", point("", late)),
        partition("", early).and("partition-point-large", point("", early)),
        partition("partition", late), in("in-100", 100),
        between("range-1", "k", ROWS / 4, ROWS / 100, row -> k[row]),
        between("range-10", "k", ROWS / 4, ROWS / 10, row -> k[row]),
        point("", late).and("point-and-range", halfOfJ),
        between("statistics", "id", ROWS / 2, ROWS / 10, row -> row),
        new Query("all", "", null, row -> true));
  }

  private static int rowFrom(int first, Query query) {
    return IntStream.range(first, ROWS).filter(query.matches()).findFirst().orElseThrow();
  }

  private Query point(String name, int hit) {
    return new Query(name, "k = " + k[hit],
        predicates.equal(TYPE.getFieldIndex("k"), (long) k[hit]), row -> row == hit);
  }

  private Query partition(String name, int hit) {
    int p = hit / partitionRows;
    return new Query(name, "p = " + p, predicates.equal(TYPE.getFieldIndex("p"), p),
        row -> row / partitionRows == p);
  }

  private Query in(String name, int count) {
    long[] keys = new Random(4).longs(0, ROWS).distinct().limit(count).sorted().toArray();
    List<Object> literals = Arrays.stream(keys).<Object>mapToObj(key -> key).toList();
    return new Query(name,
        literals.stream().map(Object::toString).collect(Collectors.joining(", ", "k IN (", ")")),
        predicates.in(TYPE.getFieldIndex("k"), literals),
        row -> Arrays.binarySearch(keys, k[row]) >= 0);
  }

  private Query between(String name, String column, long low, long count, IntUnaryOperator value) {
    long high = low + count - 1;
    return new Query(name, column + " BETWEEN " + low + " AND " + high,
        predicates.between(TYPE.getFieldIndex(column), low, high),
        row -> low <= value.applyAsInt(row) && value.applyAsInt(row) <= high);
  }

  /** Named as one writer names them. The columns that no query names have made-up bounds. */
  private List<DataFileMeta> partitionFiles(
      MetadataTable table, int start, int rows, Random random) {
    String prefix = "data-" + new UUID(random.nextLong(), random.nextLong()) + "-";
    int p = start / partitionRows;
    List<DataFileMeta> files = new ArrayList<>();
    for (int first = start; first < start + partitionRows; first += rows) {
      long last = first + rows - 1;
      var ks = Arrays.stream(k, first, first + rows).asLongStream().summaryStatistics();
      var js = Arrays.stream(j, first, first + rows).asLongStream().summaryStatistics();
      GenericRow min = GenericRow.of(p, (long) first, ks.getMin(), js.getMin(), timeOf(first),
          customer(100_000 + random.nextInt(20_000)), BinaryString.fromString("AR"),
          random.nextInt(1000) / 100.0, 1, 0);
      GenericRow max = GenericRow.of(p, last, ks.getMax(), js.getMax(), timeOf(last),
          customer(999_999 - random.nextInt(20_000)), BinaryString.fromString("ZA"),
          random.nextInt(90_000, 100_000) / 100.0, random.nextInt(90, 100), 4);
      files.add(table.file(
          prefix + files.size() + ".parquet", 50L * rows + random.nextInt(2000), rows, min, max));
    }
    return files;
  }

  private static Timestamp timeOf(long row) {
    return Timestamp.fromEpochMillis(1_700_000_000_000L + 37 * row);
  }

  private static BinaryString customer(int number) {
    return BinaryString.fromString("customer-" + number);
  }

  private static int[] shuffled(long seed) {
    Random random = new Random(seed);
    int[] values = new int[ROWS];
    for (int i = 0; i < ROWS; i++) {
      int other = random.nextInt(i + 1);
      values[i] = values[other];
      values[other] = i;
    }
    return values;
  }
}
