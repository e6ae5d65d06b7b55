package tarn.interop;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.LongUnaryOperator;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.apache.paimon.data.BinaryArray;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.globalindex.sorted.SortedGlobalIndexWriter;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.FileSource;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.utils.Range;

/**
 * A table whose data files are never written. Paimon commits their metadata and writes their
 * indexes, which is all that a planner reads. It is partitioned by one INT column.
 */
final class MetadataTable {
  static final Map<String, String> DATA_EVOLUTION =
      Map.of("row-tracking.enabled", "true", "data-evolution.enabled", "true");

  final FileStoreTable table;
  private final InternalRowSerializer serializer;
  private final List<CommitMessage> staged = new ArrayList<>();

  MetadataTable(Path warehouse, String name, Schema.Builder schema) throws Exception {
    table = OrdersTable.create(warehouse, name, schema);
    serializer = new InternalRowSerializer(table.rowType());
  }

  /** A file without nulls, whose columns lie between those of the two rows. */
  DataFileMeta file(String name, long size, long rows, InternalRow min, InternalRow max) {
    Long[] nulls = new Long[min.getFieldCount()];
    Arrays.fill(nulls, 0L);
    SimpleStats stats = new SimpleStats(serializer.toBinaryRow(min).copy(),
        serializer.toBinaryRow(max).copy(), BinaryArray.fromLongArray(nulls));
    return DataFileMeta.forAppend(name, size, rows, stats, 0, 0, 0, List.of(), null,
        FileSource.APPEND, null, null, null, null);
  }

  /** Under row tracking, the commit numbers the rows in the order of the files. */
  void add(int partition, int bucket, int totalBuckets, List<DataFileMeta> files) {
    stage(BinaryRow.singleColumn(partition), bucket, totalBuckets, files, List.of());
  }

  void delete(Predicate<DataFileMeta> test) {
    for (ManifestEntry entry : table.store().newScan().plan().files()) {
      if (test.test(entry.file())) {
        stage(entry.partition(), entry.bucket(), entry.totalBuckets(), List.of(),
            List.of(entry.file()));
      }
    }
  }

  /** Writes one BTree shard of a BIGINT column. Keys and row ids must be below 2^31. */
  void index(String column, int partition, Range rows, LongUnaryOperator keyOfRow)
      throws Exception {
    var sorted = LongStream.rangeClosed(rows.from, rows.to)
                     .map(row -> keyOfRow.applyAsLong(row) << 32 | row)
                     .sorted()
                     .<InternalRow>mapToObj(pair -> GenericRow.of(pair >> 32, (long) (int) pair));
    staged.addAll(new SortedGlobalIndexWriter(table, "btree")
            .withIndexFields(List.of(column))
            .buildForSinglePartition(rows, BinaryRow.singleColumn(partition), sorted.iterator(),
                table.latestSnapshot().get().id()));
  }

  void commit() throws Exception {
    OrdersTable.commit(table, staged);
    staged.clear();
  }

  private void stage(BinaryRow partition, int bucket, int totalBuckets, List<DataFileMeta> added,
      List<DataFileMeta> deleted) {
    staged.add(new CommitMessageImpl(partition, bucket, totalBuckets,
        new DataIncrement(added, deleted, List.of()), CompactIncrement.emptyIncrement()));
  }
}
