package tarn.interop;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.globalindex.GlobalIndexBuilderUtils;
import org.apache.paimon.globalindex.KeySerializer;
import org.apache.paimon.globalindex.sorted.SortedGlobalIndexScanner;
import org.apache.paimon.globalindex.sorted.SortedGlobalIndexWriter;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.ProjectedRow;

/** The calls about a table's global indexes whose form depends on the Paimon release. */
final class TableIndexes {
  private TableIndexes() {}

  /**
   * Has Paimon build a BTree over the rows that have none, without committing it. This release
   * leaves the sorting to the engine.
   */
  static List<CommitMessage> buildMissing(FileStoreTable table, String column) throws Exception {
    return buildMissing(table, column, orderOf(table, column));
  }

  /** As an engine that sorts keys by {@code order} would. */
  static List<CommitMessage> buildMissing(
      FileStoreTable table, String column, Comparator<Object> order) throws Exception {
    return build(table, List.of(column), List.of(order));
  }

  /** As {@code buildMissing}, for a composite key. */
  static List<CommitMessage> buildComposite(FileStoreTable table, String... columns)
      throws Exception {
    return build(
        table, List.of(columns), Stream.of(columns).map(column -> orderOf(table, column)).toList());
  }

  private static Comparator<Object> orderOf(FileStoreTable table, String column) {
    return KeySerializer.create(table.rowType().getField(column).type()).createComparator();
  }

  private static List<CommitMessage> build(
      FileStoreTable table, List<String> key, List<Comparator<Object>> orders) throws Exception {
    List<CommitMessage> messages = new ArrayList<>();
    var scan = new SortedGlobalIndexScanner(table, "btree").withIndexFields(key).incrementalScan();
    if (scan.isEmpty()) {
      return messages;
    }
    RowType type = SpecialFields.rowTypeWithRowId(table.rowType().project(key));
    InternalRowSerializer copier = new InternalRowSerializer(type);
    Comparator<InternalRow> byKey = (a, b) -> 0;
    for (int i = 0; i < key.size(); i++) {
      byKey =
          byKey.thenComparing(InternalRow.createFieldGetter(type.getTypeAt(i), i)::getFieldOrNull,
              Comparator.nullsFirst(orders.get(i)));
    }
    int[] keyPlaces = IntStream.range(0, key.size()).toArray();
    var writer = new SortedGlobalIndexWriter(table, "btree").withIndexFields(key);
    for (DataSplit split :
        GlobalIndexBuilderUtils.splitByContiguousRowRange(scan.get().entries())) {
      List<InternalRow> rows = new ArrayList<>();
      table.newReadBuilder().withReadType(type).newRead().createReader(split).forEachRemaining(
          row -> rows.add(copier.copy(row)));
      rows.sort(byKey);
      if (key.size() > 1) {
        rows.replaceAll(row
            -> GenericRow.of(
                ProjectedRow.from(keyPlaces).replaceRow(row), row.getLong(key.size())));
      }
      messages.addAll(writer.buildForSinglePartition(GlobalIndexBuilderUtils.calcRowRange(split),
          split.partition(), rows.iterator(), scan.get().scanSnapshotId()));
    }
    return messages;
  }

  static Optional<Predicate> arrayContains(PredicateBuilder builder, int field, Object element) {
    return Optional.of(builder.arrayContains(field, element));
  }
}
