package tarn.interop;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeRoot;

/**
 * A column and its value domain. Values are plain Java objects, ordered without Paimon's help:
 * String, byte[], Double, or a BigInteger that counts the type's smallest step (an integer, an
 * unscaled decimal, days, fractions of a second, 0 or 1 for BOOLEAN). An array is a List, which can
 * only be converted: the domain is that of {@link #element}.
 */
final class Column {
  enum Kind { COUNTED, FLOATING, TEXT, BYTES }

  private static final BigInteger BILLION = BigInteger.TEN.pow(9);
  private static final int PLAIN_SYLLABLES = 9;
  private static final String[] SYLLABLES = {"a", "ab", "b", "ka", "lo", "mi", "ne", "ru", "to",
      "Z", "Q", "0", "7", " ", "-", ".", "'", "%", "_", "\"", "\\", "\u00e9", "\u00bf", "\u00ff",
      "\u4e2d", "\u6587", "\u65e5\u672c", "\ud55c", "\uff5e", "\ud83d\ude00", "\ud842\udfb7"};

  final String name;
  final DataType type;
  final Kind kind;
  /** The column of an array's elements; for any other type, this column. */
  final Column element;
  private final Bounds bounds;

  /** The smallest and largest value of a counted type. */
  private record Bounds(BigInteger lowest, BigInteger highest) {
    static Bounds of(long low, long high, int fractionDigits) {
      BigInteger unit = BigInteger.TEN.pow(fractionDigits);
      BigInteger fraction = unit.subtract(BigInteger.ONE);
      return new Bounds(big(low).multiply(unit), big(high).multiply(unit).add(fraction));
    }

    static Bounds ofDigits(int digits) {
      BigInteger highest = BigInteger.TEN.pow(digits).subtract(BigInteger.ONE);
      return new Bounds(highest.negate(), highest);
    }

    boolean hold(BigInteger v) {
      return v.compareTo(lowest) >= 0 && v.compareTo(highest) <= 0;
    }
  }

  Column(String name, DataType type) {
    this.name = name;
    this.type = type;
    element = type instanceof ArrayType array ? new Column(name, array.getElementType()) : this;
    kind = switch (type.getTypeRoot()) {
      case ARRAY -> element.kind;
      case FLOAT, DOUBLE -> Kind.FLOATING;
      case CHAR, VARCHAR -> Kind.TEXT;
      case BINARY, VARBINARY -> Kind.BYTES;
      default -> Kind.COUNTED;
    };
    bounds = kind == Kind.COUNTED && !isArray() ? countedBounds() : null;
  }

  boolean isArray() {
    return element != this;
  }

  /** What a global index is given for a value: an array's elements, or the value itself. */
  List<?> keys(Object v) {
    return v instanceof List<?> elements ? elements : Collections.singletonList(v);
  }

  /** Dates and timestamps span the years 1 to 9999. */
  private Bounds countedBounds() {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> Bounds.of(0, 1, 0);
      case TINYINT -> Bounds.of(Byte.MIN_VALUE, Byte.MAX_VALUE, 0);
      case SMALLINT -> Bounds.of(Short.MIN_VALUE, Short.MAX_VALUE, 0);
      case INTEGER -> Bounds.of(Integer.MIN_VALUE, Integer.MAX_VALUE, 0);
      case BIGINT -> Bounds.of(Long.MIN_VALUE, Long.MAX_VALUE, 0);
      case DATE -> Bounds.of(-719_162, 2_932_896, 0);
      case TIME_WITHOUT_TIME_ZONE -> Bounds.of(0, 86_399, precision());
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
        Bounds.of(-62_135_596_800L, 253_402_300_799L, precision());
      case DECIMAL -> Bounds.ofDigits(precision());
      default -> throw new IllegalArgumentException("no value domain for " + type);
    };
  }

  static BigInteger big(long v) {
    return BigInteger.valueOf(v);
  }

  private int precision() {
    return DataTypeChecks.getPrecision(type);
  }

  private int length() {
    return DataTypeChecks.getLength(type);
  }

  private boolean is(DataTypeRoot root) {
    return type.getTypeRoot() == root;
  }

  /** Total order: unsigned UTF-8 bytes for text; -0.0 below 0.0 and NaN above everything. */
  int compare(Object a, Object b) {
    return switch (kind) {
      case COUNTED -> ((BigInteger) a).compareTo((BigInteger) b);
      case FLOATING -> Double.compare((Double) a, (Double) b);
      case TEXT -> Arrays.compareUnsigned(utf8(a), utf8(b));
      case BYTES -> Arrays.compareUnsigned((byte[]) a, (byte[]) b);
    };
  }

  private static byte[] utf8(Object s) {
    return ((String) s).getBytes(StandardCharsets.UTF_8);
  }

  Object random(Random random) {
    return switch (kind) {
      case COUNTED -> randomCount(random);
      case FLOATING -> randomFloating(random);
      case TEXT -> randomText(random);
      case BYTES -> randomBytes(random);
    };
  }

  private BigInteger randomCount(Random random) {
    int mostBits = Math.max(1, bounds.highest().bitLength() - 1);
    while (true) {
      int bits = random.nextBoolean() ? mostBits : 1 + random.nextInt(mostBits);
      BigInteger magnitude = new BigInteger(bits, random);
      BigInteger v = random.nextInt(5) < 2 ? magnitude.negate() : magnitude;
      if (bounds.hold(v)) {
        return v;
      }
    }
  }

  private double randomFloating(Random random) {
    double d = random.nextBoolean()
        ? (random.nextInt(4001) - 2000) / 8.0
        : Math.scalb(random.nextDouble() - 0.5, random.nextInt(81) - 40);
    return is(DataTypeRoot.FLOAT) ? (float) d : d;
  }

  private String randomText(Random random) {
    StringBuilder text = new StringBuilder();
    for (int n = 1 + random.nextInt(random.nextInt(8) == 0 ? 24 : 6); n > 0; n--) {
      int choices = random.nextInt(3) == 0 ? SYLLABLES.length : PLAIN_SYLLABLES;
      text.append(SYLLABLES[random.nextInt(choices)]);
    }
    return clip(text.toString());
  }

  private byte[] randomBytes(Random random) {
    int size = is(DataTypeRoot.BINARY) ? length() : random.nextInt(Math.min(length(), 70));
    byte[] bytes = new byte[size];
    random.nextBytes(bytes);
    return bytes;
  }

  private String clip(String s) {
    int n = Math.min(length(), s.codePointCount(0, s.length()));
    return s.substring(0, s.offsetByCodePoints(0, n));
  }

  /** The ends of the domain. */
  List<Object> extremes() {
    return switch (kind) {
      case COUNTED -> List.of(bounds.lowest(), bounds.highest());
      case FLOATING -> List.of(Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY, Double.NaN);
      case TEXT -> List.of("", "\udbff\udfff");
      case BYTES -> List.of(new byte[is(DataTypeRoot.BINARY) ? length() : 0]);
    };
  }

  /** Inner values where encodings tend to go wrong. */
  List<Object> awkward() {
    List<Object> out = new ArrayList<>();
    if (kind == Kind.COUNTED) {
      for (int bit : new int[] {0, 7, 8, 15, 31, 32, 63, 64}) {
        BigInteger p = BigInteger.ONE.shiftLeft(bit);
        for (BigInteger v : List.of(p, p.subtract(BigInteger.ONE), p.negate())) {
          if (bounds.hold(v) && (is(DataTypeRoot.BOOLEAN) || !extremes().contains(v))) {
            out.add(v);
          }
        }
      }
    } else if (kind == Kind.FLOATING) {
      double tiny = is(DataTypeRoot.FLOAT) ? Float.MIN_VALUE : Double.MIN_VALUE;
      double huge = is(DataTypeRoot.FLOAT) ? Float.MAX_VALUE : Double.MAX_VALUE;
      out.addAll(List.of(0.0, -0.0, tiny, -tiny, huge, -huge));
    } else if (kind == Kind.TEXT) {
      for (String s : List.of("a", "a ", "ab", "it's", "\u4e2d\u6587", "\uff5e", "\ud83d\ude00",
               "\u00bfa", "\u00c0")) {
        out.add(clip(s));
      }
    }
    return out;
  }

  /** A close value on the given side (+1 or -1), or null at the end of the domain. */
  Object step(Object v, int side) {
    return switch (kind) {
      case COUNTED -> stepCount((BigInteger) v, side);
      case FLOATING -> stepFloating((Double) v, side);
      case TEXT -> stepText((String) v, side);
      case BYTES -> stepBytes((byte[]) v, side);
    };
  }

  private BigInteger stepCount(BigInteger v, int side) {
    BigInteger next = v.add(big(side));
    return bounds.hold(next) ? next : null;
  }

  private Double stepFloating(double v, int side) {
    double toward = side * Double.POSITIVE_INFINITY;
    double next =
        is(DataTypeRoot.FLOAT) ? Math.nextAfter((float) v, toward) : Math.nextAfter(v, toward);
    return Double.compare(v, next) == 0 ? null : next;
  }

  private String stepText(String v, int side) {
    if (side > 0) {
      return clip(v + "!").equals(v) ? null : v + "!";
    }
    return v.isEmpty() ? null : v.substring(0, v.offsetByCodePoints(v.length(), -1));
  }

  private static byte[] stepBytes(byte[] v, int side) {
    if (v.length == 0) {
      return null;
    }
    int last = Byte.toUnsignedInt(v[v.length - 1]) + side;
    byte[] next = v.clone();
    next[v.length - 1] = (byte) last;
    return last < 0 || last > 255 ? null : next;
  }

  private BigInteger nanos(Object v) {
    return ((BigInteger) v).multiply(BigInteger.TEN.pow(9 - precision()));
  }

  private LocalDateTime dateTime(Object v) {
    BigInteger fraction = nanos(v).mod(BILLION);
    long seconds = nanos(v).subtract(fraction).divide(BILLION).longValueExact();
    return LocalDateTime.ofEpochSecond(seconds, fraction.intValue(), ZoneOffset.UTC);
  }

  private BigDecimal decimal(Object v) {
    return new BigDecimal((BigInteger) v, DataTypeChecks.getScale(type));
  }

  /** The value in Paimon's internal form. */
  Object toPaimon(Object v) {
    if (v == null) {
      return null;
    }
    return switch (type.getTypeRoot()) {
      case ARRAY -> new GenericArray(keys(v).stream().map(element::toPaimon).toArray());
      case BOOLEAN -> ((BigInteger) v).signum() != 0;
      case TINYINT -> ((BigInteger) v).byteValueExact();
      case SMALLINT -> ((BigInteger) v).shortValueExact();
      case INTEGER, DATE -> ((BigInteger) v).intValueExact();
      case BIGINT -> ((BigInteger) v).longValueExact();
      case FLOAT -> ((Double) v).floatValue();
      case CHAR, VARCHAR -> BinaryString.fromBytes(utf8(v));
      case TIME_WITHOUT_TIME_ZONE -> (int) (nanos(v).longValue() / 1_000_000);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
        Timestamp.fromLocalDateTime(dateTime(v));
      case DECIMAL ->
        Decimal.fromBigDecimal(decimal(v), precision(), DataTypeChecks.getScale(type));
      default -> v;
    };
  }

  /** The value as {@code tarn build --rows} reads it. */
  Object toJson(Object v) {
    if (v == null) {
      return null;
    }
    return switch (type.getTypeRoot()) {
      case ARRAY -> keys(v).stream().map(element::toJson).toList();
      case BOOLEAN -> toPaimon(v);
      case FLOAT, DOUBLE -> Double.isFinite((Double) v) ? v : v.toString();
      case DECIMAL -> decimal(v).toPlainString();
      case DATE -> LocalDate.ofEpochDay(((BigInteger) v).longValue()).toString();
      case TIME_WITHOUT_TIME_ZONE ->
        LocalTime.ofNanoOfDay(nanos(v).longValue())
            .format(DateTimeFormatter.ofPattern("HH:mm:ss.SSS"));
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
        dateTime(v).format(DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSSSSS"));
      case BINARY, VARBINARY -> HexFormat.of().formatHex((byte[]) v);
      default -> v;
    };
  }

  /** The value as a literal of {@code tarn query --where}. */
  String toSql(Object v) {
    Object json = toJson(v);
    if (kind == Kind.BYTES) {
      return "X'" + json + "'";
    }
    if (json instanceof Boolean b) {
      return b ? "TRUE" : "FALSE";
    }
    if (json instanceof String s && !is(DataTypeRoot.DECIMAL)) {
      return "'" + s.replace("'", "''") + "'";
    }
    return json instanceof String decimal ? decimal : Json.text(json);
  }
}
