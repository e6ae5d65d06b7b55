package tarn.interop;

import java.util.List;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;

/** A filter in three forms: SQL text, a plain evaluator and a Paimon predicate. */
interface Expr {
  String sql();

  /** The three-valued result; null is UNKNOWN. */
  Boolean eval(Object[] row);

  Predicate predicate(PredicateBuilder builder);

  /** Whether any leaf has this operator. */
  boolean uses(Op op);

  static Expr and(Expr left, Expr right) {
    return new Pair(true, left, right);
  }

  static Expr or(Expr left, Expr right) {
    return new Pair(false, left, right);
  }

  enum Op {
    IS_NULL("IS NULL"),
    IS_NOT_NULL("IS NOT NULL"),
    EQ("="),
    NE("<>"),
    LT("<"),
    LE("<="),
    GT(">"),
    GE(">="),
    IN("IN"),
    NOT_IN("NOT IN"),
    BETWEEN("BETWEEN"),
    NOT_BETWEEN("NOT BETWEEN"),
    LIKE("LIKE");

    final String sql;

    Op(String sql) {
      this.sql = sql;
    }
  }

  /** A test of one column against literals that are not null. LIKE has no escapes. */
  record Leaf(Column column, int position, Op op, List<Object> args) implements Expr {
    @Override
    public String sql() {
      List<String> literals = args.stream().map(column::toSql).toList();
      String head = column.name + " " + op.sql;
      if (op == Op.IN || op == Op.NOT_IN) {
        return head + " (" + String.join(", ", literals) + ")";
      }
      return args.isEmpty() ? head : head + " " + String.join(" AND ", literals);
    }

    @Override
    public Boolean eval(Object[] row) {
      Object v = row[position];
      if (v == null && !args.isEmpty()) {
        return null;
      }
      return switch (op) {
        case IS_NULL -> v == null;
        case IS_NOT_NULL -> v != null;
        case EQ -> compare(v, 0) == 0;
        case NE -> compare(v, 0) != 0;
        case LT -> compare(v, 0) < 0;
        case LE -> compare(v, 0) <= 0;
        case GT -> compare(v, 0) > 0;
        case GE -> compare(v, 0) >= 0;
        case IN -> args.stream().anyMatch(arg -> column.compare(v, arg) == 0);
        case NOT_IN -> args.stream().noneMatch(arg -> column.compare(v, arg) == 0);
        case BETWEEN -> compare(v, 0) >= 0 && compare(v, 1) <= 0;
        case NOT_BETWEEN -> compare(v, 0) < 0 || compare(v, 1) > 0;
        case LIKE -> like(codePoints(v), 0, codePoints(args.get(0)), 0);
      };
    }

    @Override
    public Predicate predicate(PredicateBuilder builder) {
      List<Object> literals = args.stream().map(column::toPaimon).toList();
      return switch (op) {
        case IS_NULL -> builder.isNull(position);
        case IS_NOT_NULL -> builder.isNotNull(position);
        case EQ -> builder.equal(position, literals.get(0));
        case NE -> builder.notEqual(position, literals.get(0));
        case LT -> builder.lessThan(position, literals.get(0));
        case LE -> builder.lessOrEqual(position, literals.get(0));
        case GT -> builder.greaterThan(position, literals.get(0));
        case GE -> builder.greaterOrEqual(position, literals.get(0));
        case IN -> builder.in(position, literals);
        case NOT_IN -> builder.notIn(position, literals);
        case BETWEEN -> builder.between(position, literals.get(0), literals.get(1));
        case NOT_BETWEEN ->
          builder.between(position, literals.get(0), literals.get(1)).negate().orElseThrow();
        case LIKE -> builder.like(position, literals.get(0));
      };
    }

    @Override
    public boolean uses(Op wanted) {
      return op == wanted;
    }

    private int compare(Object value, int arg) {
      return column.compare(value, args.get(arg));
    }

    private static int[] codePoints(Object text) {
      return ((String) text).codePoints().toArray();
    }

    private static boolean like(int[] text, int t, int[] pattern, int p) {
      if (p == pattern.length) {
        return t == text.length;
      }
      if (pattern[p] == '%') {
        for (int rest = t; rest <= text.length; rest++) {
          if (like(text, rest, pattern, p + 1)) {
            return true;
          }
        }
        return false;
      }
      return t < text.length && (pattern[p] == '_' || pattern[p] == text[t])
          && like(text, t + 1, pattern, p + 1);
    }
  }

  /** The tests of an array's elements, named as in SQL. */
  enum ArrayOp { ARRAY_CONTAINS, ARRAYS_OVERLAP, ARRAY_CONTAINS_ALL }

  /** A test of an array column against one or more literals that are not null. */
  record ArrayLeaf(Column element, int position, ArrayOp op, List<Object> args) implements Expr {
    @Override
    public String sql() {
      List<String> literals = args.stream().map(element::toSql).toList();
      return op + "(" + element.name + ", " + String.join(", ", literals) + ")";
    }

    @Override
    public Boolean eval(Object[] row) {
      if (!(row[position] instanceof List<?> array)) {
        return null;
      }
      long found = args.stream().filter(arg -> holds(array, arg)).count();
      return op == ArrayOp.ARRAYS_OVERLAP ? found > 0 : found == args.size();
    }

    @Override
    public Predicate predicate(PredicateBuilder builder) {
      return Release.arrayTest(
          builder, position, op, args.stream().map(element::toPaimon).toList());
    }

    @Override
    public boolean uses(Op wanted) {
      return false;
    }

    private boolean holds(List<?> array, Object wanted) {
      return array.stream().anyMatch(v -> v != null && element.compare(v, wanted) == 0);
    }
  }

  /** AND or OR. */
  record Pair(boolean and, Expr left, Expr right) implements Expr {
    @Override
    public String sql() {
      return nested(left) + (and ? " AND " : " OR ") + nested(right);
    }

    @Override
    public Boolean eval(Object[] row) {
      Boolean decisive = !and;
      Boolean l = left.eval(row);
      Boolean r = right.eval(row);
      if (decisive.equals(l) || decisive.equals(r)) {
        return decisive;
      }
      return l == null || r == null ? null : Boolean.valueOf(and);
    }

    @Override
    public Predicate predicate(PredicateBuilder builder) {
      Predicate l = left.predicate(builder);
      Predicate r = right.predicate(builder);
      return and ? PredicateBuilder.and(l, r) : PredicateBuilder.or(l, r);
    }

    @Override
    public boolean uses(Op op) {
      return left.uses(op) || right.uses(op);
    }

    private static String nested(Expr e) {
      return e instanceof Pair ? "(" + e.sql() + ")" : e.sql();
    }
  }
}
