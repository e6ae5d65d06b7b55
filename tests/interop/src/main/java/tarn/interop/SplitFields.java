package tarn.interop;

import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryArray;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.globalindex.IndexedSplit;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFileMetaSerializer;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.DeletionFile;
import org.apache.paimon.table.source.Split;

/** What Paimon holds for a split, under the keys of {@code tarn inspect}. */
final class SplitFields {
  private static final HexFormat HEX = HexFormat.of();

  private SplitFields() {}

  static DataSplit dataSplit(Split split) {
    return split instanceof IndexedSplit indexed ? indexed.dataSplit() : (DataSplit) split;
  }

  static Map<String, Object> of(Split split) {
    DataSplit data = dataSplit(split);
    Map<String, Object> fields = Json.object("snapshot_id", data.snapshotId(), "partition_row",
        row(data.partition()), "bucket", data.bucket(), "bucket_path", data.bucketPath(),
        "total_buckets", data.totalBuckets(), "is_streaming", data.isStreaming(), "raw_convertible",
        data.rawConvertible(), "data_files",
        data.dataFiles().stream().map(SplitFields::file).toList(), "deletion_files",
        data.deletionFiles()
            .map(files -> files.stream().map(SplitFields::deletionFile).toList())
            .orElse(null));
    if (split instanceof IndexedSplit indexed) {
      fields.put("row_ranges",
          indexed.rowRanges().stream().map(range -> List.of(range.from, range.to)).toList());
      fields.put("scores", indexed.scores());
    }
    return fields;
  }

  private static Map<String, Object> row(BinaryRow row) {
    return Json.object("arity", row.getFieldCount(), "hex", HEX.formatHex(row.toBytes()));
  }

  private static Map<String, Object> stats(SimpleStats stats) {
    BinaryArray counts = stats.nullCounts();
    return Json.object("min", row(stats.minValues()), "max", row(stats.maxValues()), "null_counts",
        IntStream.range(0, counts.size())
            .mapToObj(i -> counts.isNullAt(i) ? null : counts.getLong(i))
            .toList());
  }

  private static Map<String, Object> file(DataFileMeta file) {
    // Only some releases have a getter for the last field.
    InternalRow row = new DataFileMetaSerializer().toRow(file);
    boolean hasSequences = row.getFieldCount() > 20 && !row.isNullAt(20);
    return Json.object("file_name", file.fileName(), "file_size", file.fileSize(), "row_count",
        file.rowCount(), "min_key", row(file.minKey()), "max_key", row(file.maxKey()), "key_stats",
        stats(file.keyStats()), "value_stats", stats(file.valueStats()), "min_sequence_number",
        file.minSequenceNumber(), "max_sequence_number", file.maxSequenceNumber(), "schema_id",
        file.schemaId(), "level", file.level(), "extra_files", file.extraFiles(),
        "creation_time_millis", file.creationTime().getMillisecond(), "delete_row_count",
        file.deleteRowCount().orElse(null), "embedded_index_hex",
        file.embeddedIndex() == null ? null : HEX.formatHex(file.embeddedIndex()), "file_source",
        file.fileSource().orElse(null), "value_stats_cols", file.valueStatsCols(), "external_path",
        file.externalPath().orElse(null), "first_row_id", file.firstRowId(), "write_cols",
        file.writeCols(), "write_cols_sequences",
        hasSequences ? row.getArray(20).toLongArray() : null);
  }

  private static Map<String, Object> deletionFile(DeletionFile file) {
    return file == null ? null
                        : Json.object("path", file.path(), "offset", file.offset(), "length",
                              file.length(), "cardinality", file.cardinality());
  }
}
