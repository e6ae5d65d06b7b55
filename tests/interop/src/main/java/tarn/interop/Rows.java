package tarn.interop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.types.RowType;

/** Source rows by row id, and the true answers over them. */
final class Rows {
  final List<Column> columns;
  private final SortedMap<Long, Object[]> byId = new TreeMap<>();

  Rows(Column... columns) {
    this.columns = List.of(columns);
  }

  /** One column, with ids counted from 0. */
  static Rows of(Column column, List<?> values) {
    Rows rows = new Rows(column);
    values.forEach(value -> rows.put(rows.size(), new Object[] {value}));
    return rows;
  }

  void put(long id, Object[] row) {
    if (byId.put(id, row) != null) {
      throw new IllegalArgumentException("row id " + id + " is used twice");
    }
  }

  int size() {
    return byId.size();
  }

  /** Ascending. */
  List<Long> ids() {
    return new ArrayList<>(byId.keySet());
  }

  /** Whether the ids are 0, 1, 2 and so on. */
  boolean dense() {
    return byId.isEmpty() || byId.lastKey() == size() - 1;
  }

  Object value(long id, int position) {
    return byId.get(id)[position];
  }

  /** One key of an index, which may be null, in one row. */
  record Posting(Object key, long id) {}

  /** A column's keys in order, nulls first. Equal keys keep their order in {@code ids}. */
  List<Posting> postings(List<Long> ids, int position) {
    Column column = columns.get(position);
    List<Posting> postings = new ArrayList<>();
    for (long id : ids) {
      column.keys(value(id, position)).forEach(key -> postings.add(new Posting(key, id)));
    }
    Comparator<Object> order = Comparator.nullsFirst(column.element::compare);
    postings.sort(Comparator.comparing(Posting::key, order));
    return postings;
  }

  /** In the order of a composite key of every column, with equal keys by ascending id. */
  List<Long> idsByAllColumns() {
    Comparator<Long> order = (a, b) -> 0;
    for (int i = 0; i < columns.size(); i++) {
      int position = i;
      order = order.thenComparing(
          id -> value(id, position), Comparator.nullsFirst(columns.get(i)::compare));
    }
    return ids().stream().sorted(order).toList();
  }

  RowType rowType() {
    RowType.Builder builder = RowType.builder();
    columns.forEach(column -> builder.field(column.name, column.type));
    return builder.build();
  }

  /** The argument of {@code tarn --schema}. */
  String schema() {
    return columns.stream()
        .map(column -> column.name + " " + column.type.asSQLString())
        .collect(Collectors.joining(", "));
  }

  GenericRow paimonRow(long id) {
    GenericRow row = new GenericRow(columns.size());
    for (int i = 0; i < columns.size(); i++) {
      row.setField(i, columns.get(i).toPaimon(value(id, i)));
    }
    return row;
  }

  Predicate predicate(Expr query) {
    return query.predicate(new PredicateBuilder(rowType()));
  }

  /** The ascending ids that pass Paimon's row-level test. Our own evaluator must agree. */
  List<Long> scan(Expr query) {
    Predicate predicate = predicate(query);
    List<Long> matches = new ArrayList<>();
    byId.forEach((id, row) -> {
      boolean match = predicate.test(paimonRow(id));
      if (match != Boolean.TRUE.equals(query.eval(row))) {
        throw new IllegalStateException("evaluators differ on row " + id + ": " + query.sql());
      }
      if (match) {
        matches.add(id);
      }
    });
    return matches;
  }

  /** Writes the input of {@code tarn build --rows}. */
  void writeJsonLines(Path file) throws IOException {
    StringBuilder text = new StringBuilder();
    for (Object[] row : byId.values()) {
      Map<String, Object> line = Json.object();
      for (int i = 0; i < row.length; i++) {
        line.put(columns.get(i).name, columns.get(i).toJson(row[i]));
      }
      text.append(Json.text(line)).append('\n');
    }
    Files.writeString(file, text);
  }
}
