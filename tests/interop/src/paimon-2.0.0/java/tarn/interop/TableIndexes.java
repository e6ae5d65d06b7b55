package tarn.interop;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.globalindex.sorted.SortedGlobalIndexBuilder;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.source.DataSplit;

/** The calls about a table's global indexes whose form depends on the Paimon release. */
@SuppressWarnings("try") // IOManager declares close() with Exception
final class TableIndexes {
  private TableIndexes() {}

  /** Has Paimon build a BTree over the rows that have none, without committing it. */
  static List<CommitMessage> buildMissing(FileStoreTable table, String column) throws Exception {
    SortedGlobalIndexBuilder builder =
        new SortedGlobalIndexBuilder(table, "btree").withIndexField(column);
    List<DataSplit> splits =
        builder.incrementalScan().map(scan -> scan.getRight()).orElse(List.of());
    List<CommitMessage> messages = new ArrayList<>();
    try (IOManager scratch = IOManager.create(System.getProperty("java.io.tmpdir"))) {
      for (DataSplit split : SortedGlobalIndexBuilder.splitByContiguousRowRange(splits)) {
        messages.addAll(builder.build(split, scratch));
      }
    }
    return messages;
  }

  static List<CommitMessage> buildComposite(FileStoreTable table, String... columns) {
    throw new UnsupportedOperationException("composite keys are newer than this release");
  }

  /** Empty: this release has neither the predicate nor the multivalue index. */
  static Optional<Predicate> arrayContains(PredicateBuilder builder, int field, Object element) {
    return Optional.empty();
  }
}
