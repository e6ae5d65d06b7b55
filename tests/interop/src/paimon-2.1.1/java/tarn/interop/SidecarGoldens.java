package tarn.interop;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.utils.Range;

/** Writes goldens/sidecars. File names are random, so each run gives other bytes. */
@SuppressWarnings("try") // Paimon's committer declares close() with Exception
final class SidecarGoldens {
  // The statistics of these columns widen an entry, so that about 100 fill an Avro block.
  private static final int PADDING_COLUMNS = 24;
  private static final int FILES_PER_PARTITION = 90;
  private static final int ROWS_PER_FILE = 2;
  private static final int ROWS_PER_PARTITION = FILES_PER_PARTITION * ROWS_PER_FILE;

  private SidecarGoldens() {}

  public static void main(String[] args) throws Exception {
    if (args.length != 1) {
      System.err.println("usage: SidecarGoldens FOLDER");
      System.exit(2);
    }
    Path warehouse = Files.createTempDirectory("tables");
    TableGoldens goldens = new TableGoldens(warehouse, Path.of(args[0]));
    goldens.save("row-ids", rowIds(warehouse).table, false, Map.of());
    goldens.save("buckets", buckets(warehouse).table, false, Map.of());
    goldens.save("bucket-blocks", bucketBlocks(warehouse).table, false, Map.of());
    System.exit(0); // Paimon's pools keep threads
  }

  /** A merged manifest with gaps in its row ids, a later one, and deletions from both. */
  private static MetadataTable rowIds(Path warehouse) throws Exception {
    MetadataTable table = new MetadataTable(warehouse, "row_ids",
        schema(PADDING_COLUMNS)
            .options(MetadataTable.DATA_EVOLUTION)
            // Or the partitions of one commit would get their row ids in no fixed order.
            .option("row-tracking.partition-group-on-commit", "false"));
    appendAndIndex(table, 0, 4);
    table.delete(file -> file.nonNullFirstRowId() / ROWS_PER_FILE % 25 == 3);
    table.commit();
    try (BatchTableCommit commit = table.table.newBatchWriteBuilder().newCommit()) {
      commit.compactManifests();
    }
    appendAndIndex(table, 4, 5);
    table.delete(file -> file.nonNullFirstRowId() / ROWS_PER_FILE % 40 == 10);
    table.commit();
    return table;
  }

  /** Partitions with different numbers of buckets, and no row ids. */
  private static MetadataTable buckets(Path warehouse) throws Exception {
    MetadataTable table = new MetadataTable(
        warehouse, "buckets", schema(0).option("bucket", "8").option("bucket-key", "id"));
    long row = 0;
    for (int[] place : new int[][] {{0, 1, 8}, {0, 6, 8}, {1, 1, 4}, {1, 3, 4}, {2, 200, 300}}) {
      table.add(place[0], place[1], place[2], List.of(file(table, place[0], row)));
      row += ROWS_PER_FILE;
    }
    table.commit();
    return table;
  }

  /** One manifest of several blocks. Partition p has 3 + p buckets, and each file has one id. */
  private static MetadataTable bucketBlocks(Path warehouse) throws Exception {
    MetadataTable table = new MetadataTable(warehouse, "bucket_blocks",
        schema(PADDING_COLUMNS)
            .option("bucket", "3")
            .option("bucket-key", "id")
            .option("bucket-function.type", "mod"));
    for (int p = 0; p < 2; p++) {
      for (int bucket = 0; bucket < 3 + p; bucket++) {
        List<DataFileMeta> files = new ArrayList<>();
        for (long id = bucket; id < 200; id += 3 + p) {
          GenericRow row = row(table, p, id, 0);
          files.add(table.file(id + ".parquet", 900, 1, row, row));
        }
        table.add(p, bucket, 3 + p, files);
      }
    }
    table.commit();
    return table;
  }

  private static Schema.Builder schema(int paddingColumns) {
    Schema.Builder schema = Schema.newBuilder()
                                .column("p", DataTypes.INT())
                                .column("id", DataTypes.BIGINT())
                                .column("k", DataTypes.BIGINT());
    for (int i = 0; i < paddingColumns; i++) {
      schema.column("c" + i, DataTypes.INT());
    }
    return schema.partitionKeys("p").option("manifest.sidecar.enabled", "true");
  }

  private static void appendAndIndex(MetadataTable table, int from, int to) throws Exception {
    for (int p = from; p < to; p++) {
      int partition = p;
      table.add(p, 0, -1,
          LongStream.range(0, FILES_PER_PARTITION)
              .map(i -> partition * ROWS_PER_PARTITION + i * ROWS_PER_FILE)
              .mapToObj(first -> file(table, partition, first))
              .toList());
    }
    table.commit();
    for (int p = from; p < to; p++) {
      table.index("k", p, new Range(p * ROWS_PER_PARTITION, (p + 1) * ROWS_PER_PARTITION - 1),
          SidecarGoldens::keyOf);
    }
    table.commit();
  }

  private static long keyOf(long row) {
    return row * 601 % 1000;
  }

  private static DataFileMeta file(MetadataTable table, int partition, long first) {
    long last = first + ROWS_PER_FILE - 1;
    var keys = LongStream.rangeClosed(first, last).map(SidecarGoldens::keyOf).summaryStatistics();
    return table.file(first + ".parquet", 900, ROWS_PER_FILE,
        row(table, partition, first, keys.getMin()), row(table, partition, last, keys.getMax()));
  }

  private static GenericRow row(MetadataTable table, int partition, long id, long k) {
    GenericRow row = new GenericRow(table.table.rowType().getFieldCount());
    List<Object> leading = List.of(partition, id, k);
    for (int i = 0; i < row.getFieldCount(); i++) {
      row.setField(i, i < leading.size() ? leading.get(i) : 0);
    }
    return row;
  }
}
