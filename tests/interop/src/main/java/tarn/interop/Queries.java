package tarn.interop;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeSet;
import tarn.interop.Expr.ArrayOp;
import tarn.interop.Expr.Op;

/** Picks filters aimed at the edges of one column's values. */
final class Queries {
  /** Paimon turns an IN of up to 20 literals into ORs. */
  private static final int LONG_LIST = 21;

  private final Column column;
  private final int position;
  private final Random random;
  private final TreeSet<Object> present;
  private final List<Object> keys;
  /** The elements of each array that has several. */
  private final List<List<Object>> together = new ArrayList<>();

  Queries(Rows rows, int position, Random random) {
    this.column = rows.columns.get(position).element;
    this.position = position;
    this.random = random;
    present = new TreeSet<>(column::compare);
    for (long id : rows.ids()) {
      List<Object> row = new ArrayList<>(column.keys(rows.value(id, position)));
      row.removeIf(Objects::isNull);
      present.addAll(row);
      if (row.size() > 1) {
        together.add(row);
      }
    }
    keys = List.copyOf(present);
  }

  /** Null when an argument does not exist, such as a value below the type's minimum. */
  Expr leaf(Op op, Object... args) {
    List<Object> list = Arrays.asList(args);
    return list.contains(null) ? null : new Expr.Leaf(column, position, op, list);
  }

  /** Every operator, at the ends of the stored keys, between them and on the type's oddities. */
  List<Expr> edges() {
    Object min = keys.isEmpty() ? stored() : present.first();
    Object max = keys.isEmpty() ? stored() : present.last();
    Object[] span = ordered(stored(), stored());
    List<Expr> out = new ArrayList<>();
    Collections.addAll(out, leaf(Op.IS_NULL), leaf(Op.IS_NOT_NULL), leaf(Op.EQ, min),
        leaf(Op.EQ, max), leaf(Op.EQ, stored()), leaf(Op.EQ, absent()),
        leaf(Op.EQ, column.step(min, -1)), leaf(Op.EQ, column.step(max, 1)), leaf(Op.NE, stored()),
        leaf(Op.LT, min), leaf(Op.GT, max), leaf(Op.GT, min), leaf(Op.LE, max),
        leaf(Op.LT, stored()), leaf(Op.LE, absent()), leaf(Op.GT, absent()), leaf(Op.GE, stored()),
        leaf(Op.BETWEEN, span), leaf(Op.BETWEEN, span[1], span[0]),
        leaf(Op.BETWEEN, ordered(absent(), absent())), leaf(Op.NOT_BETWEEN, span),
        leaf(Op.IN, longList()), leaf(Op.NOT_IN, stored(), absent(), stored()),
        Expr.or(leaf(Op.IS_NULL), Expr.and(leaf(Op.GT, span[0]), leaf(Op.LE, span[1]))));
    out.addAll(oddities());
    return distinct(out);
  }

  /** Equality and IN, which a Bloom filter takes part in. */
  List<Expr> probes(int count) {
    List<Expr> out = new ArrayList<>();
    Collections.addAll(out, leaf(Op.IS_NULL), leaf(Op.NE, stored()), leaf(Op.IN, longList()),
        leaf(Op.IN, absent(), absent()), leaf(Op.NOT_IN, stored(), absent()));
    column.extremes().forEach(value -> out.add(leaf(Op.EQ, value)));
    for (int i = 0; i < count; i++) {
      out.add(leaf(Op.EQ, i % 3 == 0 ? absent() : stored()));
    }
    return distinct(out);
  }

  /** The tests of an array column: of single elements, and of those that share a row or do not. */
  List<Expr> elements() {
    List<Expr> out = new ArrayList<>();
    column.extremes().forEach(value -> out.add(contains(value)));
    for (int i = 0; i < 4; i++) {
      Object[] row = together.isEmpty() ? new Object[] {stored()}
                                        : together.get(i * together.size() / 4).toArray();
      Expr all = arrayLeaf(ArrayOp.ARRAY_CONTAINS_ALL, row);
      Expr any = arrayLeaf(ArrayOp.ARRAYS_OVERLAP, row[0], absent(), stored());
      Collections.addAll(out, contains(row[0]), contains(absent()), all, any,
          arrayLeaf(ArrayOp.ARRAY_CONTAINS_ALL, row[0], i % 2 == 0 ? absent() : stored()),
          i % 2 == 0 ? Expr.or(all, contains(stored()))
                     : Expr.and(any, contains(row[row.length - 1])));
    }
    out.add(arrayLeaf(ArrayOp.ARRAYS_OVERLAP, longList()));
    return distinct(out);
  }

  /** One equality for each stored key. */
  List<Expr> eachKey() {
    return keys.stream().map(key -> leaf(Op.EQ, key)).toList();
  }

  /** Drops nulls and repeats. */
  static List<Expr> distinct(List<Expr> candidates) {
    Map<String, Expr> bySql = new LinkedHashMap<>();
    candidates.stream().filter(Objects::nonNull).forEach(e -> bySql.putIfAbsent(e.sql(), e));
    return List.copyOf(bySql.values());
  }

  private Expr contains(Object element) {
    return arrayLeaf(ArrayOp.ARRAY_CONTAINS, element);
  }

  private Expr arrayLeaf(ArrayOp op, Object... args) {
    return new Expr.ArrayLeaf(column, position, op, List.of(args));
  }

  private List<Expr> oddities() {
    return switch (column.kind) {
      case COUNTED -> List.of(leaf(Op.LT, Column.big(0)), leaf(Op.GE, Column.big(0)));
      case FLOATING ->
        List.of(leaf(Op.EQ, Double.NaN), leaf(Op.LT, Double.NaN),
            leaf(Op.GT, Double.POSITIVE_INFINITY), leaf(Op.EQ, 0.0), leaf(Op.EQ, -0.0),
            leaf(Op.LT, 0.0), leaf(Op.GT, -0.0));
      case TEXT -> textOddities();
      case BYTES -> List.of();
    };
  }

  private List<Expr> textOddities() {
    // U+FF5E sorts below non-BMP text in UTF-8, and above it in UTF-16.
    List<Expr> out = new ArrayList<>(List.of(leaf(Op.EQ, ""), leaf(Op.GT, "\uff5e")));
    int[] word = plainWord().codePoints().toArray();
    int n = word.length;
    for (String pattern : List.of(new String(word, 0, 2) + "%", new String(word, 0, n - 1) + "%",
             "%" + new String(word, n - 2, 2), "%" + new String(word, 1, 2) + "%",
             new String(word, 0, 1) + "_" + new String(word, 2, n - 2), "\ud83d\ude00%", "\u00bf%",
             "_")) {
      out.add(leaf(Op.LIKE, pattern));
    }
    return out;
  }

  /** Three or more characters with no meaning in LIKE; a stored key if there is such a one. */
  private String plainWord() {
    List<String> words = keys.stream()
                             .map(String.class ::cast)
                             .filter(key -> key.matches("[^%_\\\\]{3,40}"))
                             .toList();
    return words.isEmpty() ? "abk" : words.get(random.nextInt(words.size()));
  }

  private Object stored() {
    return keys.isEmpty() ? column.random(random) : keys.get(random.nextInt(keys.size()));
  }

  /** Usually next to a stored key. A stored key when the domain is used up. */
  private Object absent() {
    for (int attempt = 0; attempt < 100; attempt++) {
      Object value = random.nextInt(4) == 0 ? column.random(random)
                                            : column.step(stored(), random.nextBoolean() ? 1 : -1);
      if (value != null && !present.contains(value)) {
        return value;
      }
    }
    return stored();
  }

  private Object[] ordered(Object a, Object b) {
    return column.compare(a, b) <= 0 ? new Object[] {a, b} : new Object[] {b, a};
  }

  /** Neighbouring keys, enough to cross small blocks, shuffled with a few absent ones. */
  private Object[] longList() {
    int neighbours = Math.min(keys.size(), LONG_LIST - 3);
    int from = random.nextInt(keys.size() - neighbours + 1);
    List<Object> list = new ArrayList<>(keys.subList(from, from + neighbours));
    while (list.size() < LONG_LIST) {
      list.add(absent());
    }
    Collections.shuffle(list, random);
    return list.toArray();
  }
}
