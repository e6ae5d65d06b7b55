package tarn.interop;

import com.fasterxml.jackson.databind.node.TextNode;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import org.apache.paimon.casting.CastExecutor;
import org.apache.paimon.casting.CastExecutors;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeJsonParser;

/**
 * Writes goldens/casts.json: what Paimon makes of awkward values when their column's type changes.
 */
final class CastGoldens {
  private static final String MOMENTS = "1970-01-01 00:00:00|1969-12-31 23:59:58.765"
      + "|2024-03-31 02:30:00|2024-10-27 02:30:00.05|2024-06-30 23:10:20.12";
  private static final String FINE_MOMENTS =
      MOMENTS + "|1969-12-31 23:59:59.999999|2024-01-02 03:04:05.000678";
  private static final String FLOATS =
      "0|-0.0|0.1|-2.5|0.005|300.7|1e7|1.5e-5|-3e9|1e19|3e38|NaN|Infinity|-Infinity";

  /** Each type, and its values between bars. */
  private static final String[][] CASES = {{"BOOLEAN", "true|false"}, {"TINYINT", "0|-128|7"},
      {"SMALLINT", "300|-32768"}, {"INT", "0|-1|70000|16777217|1719789020"},
      {"BIGINT", "1|-999|1704164645"}, {"FLOAT", FLOATS},
      {"DOUBLE", FLOATS + "|1e300|1e-300|999.995|2147483647.5"},
      {"DECIMAL(5, 2)", "0|-0.05|999.99|-128.5"},
      {"DECIMAL(18, 4)", "12345678901234.5678|-1.005|999.995"},
      {"DECIMAL(38, 10)", "9999999999999999999999999999.9999999999|-0.00000001|4294967297.5"},
      {"DECIMAL(38, 38)", "0.99999999999999999999999999999999999999|-0.5"},
      {"DATE", "1970-01-01|1969-12-31|2024-07-01"}, {"TIME(0)", "00:00:00|23:59:59"},
      {"TIME(3)", "01:02:03|01:02:03.5|01:02:03.045"}, {"TIMESTAMP(0)", "2024-01-02 03:04:05"},
      {"TIMESTAMP(3)", MOMENTS}, {"TIMESTAMP(6)", FINE_MOMENTS},
      {"TIMESTAMP(9)", "2024-01-02 03:04:05.123456789|1969-12-31 23:59:59.000000001"},
      {"TIMESTAMP(3) WITH LOCAL TIME ZONE", MOMENTS},
      {"TIMESTAMP(6) WITH LOCAL TIME ZONE", FINE_MOMENTS}, {"CHAR(3)", "a|12 |\u00e9\u20acx"},
      {"CHAR(12)", "1"}, {"VARCHAR(2)", "|no|too long"}, {"VARCHAR(4)", "1.5"},
      {"STRING",
          "|0|1|-7|+7| 7|7 |007|128|1.9|-1.9|.5|5.|.|-|1e2|1E-2|1.005|-999.995|1e40|1.5f|2D|0x10"
              + "|2147483648|NaN|-Infinity|infinity|T|Yes|n|FALSE|maybe|a\uD83D\uDE00\u00e9bc"
              + "|2024|2024-2|2024-02-29|2023-02-29|2024-02-30|2024-02-32|2024-13-01|24-01-02"
              + "|2024-1-2|2024-01-02 x|2024-01-02 03:04:05|2024-1-2 3:4:5.6|2024-01-02 03:04"
              + "|2024-01-02T03:04|2024-01-02T03:04:05.123456789|2024-01-02 03:04:05Z"
              + "|2024-01-02 03:04:05.|2024-01-02 24:00:00|2024-01-02 03:60:00|2024-03-31 02:30:00"
              + "|2024-10-27 02:30:00|1969-12-31 23:59:59.9999|1704164645123|-1500|03:04|3:4:5"
              + "|03:04:05.6789|03:04:05.9996|03:04:05+01:30|03:04:05-01|25:61:00|03:x"},
      {"BINARY(3)", "616200"}, {"VARBINARY(2)", "|61"}, {"BYTES", "3132333435|c3a9"}};

  private CastGoldens() {}

  public static void main(String[] args) throws Exception {
    if (args.length != 1) {
      System.err.println("usage: CastGoldens FILE");
      System.exit(2);
    }
    TimeZone.setDefault(TimeZone.getTimeZone("Europe/Berlin"));
    List<String> names = Arrays.stream(CASES).map(each -> each[0]).toList();
    List<Map<String, Object>> values = new ArrayList<>();
    for (String[] each : CASES) {
      DataType from = typeOf(each[0]);
      for (String text : each[1].split("\\|")) {
        Object value = JsonValues.read(new TextNode(text), from);
        values.add(Json.object("type", each[0], "text", text, "datum", datum(value), "casts",
            names.stream().map(to -> outcome(value, from, typeOf(to))).toList()));
      }
    }
    Files.writeString(
        Path.of(args[0]), Json.document(Json.object("types", names, "values", values)));
  }

  private static DataType typeOf(String name) {
    return DataTypeJsonParser.parseAtomicTypeSQLString(name);
  }

  /** The datum; null for NULL; false if the cast throws; or 0 if there is no such cast. */
  @SuppressWarnings("unchecked")
  private static Object outcome(Object value, DataType from, DataType to) {
    if (from.equals(to)) {
      return datum(value);
    }
    CastExecutor<Object, Object> cast =
        (CastExecutor<Object, Object>) CastExecutors.resolve(from, to);
    try {
      return cast == null ? (Object) 0 : datum(cast.cast(value));
    } catch (RuntimeException e) {
      return false;
    }
  }

  /** As tarn's Datum has it: bytes in hexadecimal, and a number in decimal. A float is its bits. */
  private static String datum(Object value) {
    if (value instanceof BinaryString text) {
      return datum(text.toString().getBytes(StandardCharsets.UTF_8));
    } else if (value instanceof byte[] bytes) {
      return HexFormat.of().formatHex(bytes);
    } else if (value instanceof Boolean flag) {
      return flag ? "1" : "0";
    } else if (value instanceof Float number) {
      return datum(Float.floatToIntBits(number));
    } else if (value instanceof Double number) {
      return datum(Double.doubleToLongBits(number));
    } else if (value instanceof Decimal number) {
      return number.toBigDecimal().unscaledValue().toString();
    } else if (value instanceof Timestamp time) {
      return BigInteger.valueOf(time.getMillisecond())
          .multiply(BigInteger.valueOf(1_000_000))
          .add(BigInteger.valueOf(time.getNanoOfMillisecond()))
          .toString();
    }
    return value == null ? null : value.toString();
  }
}
