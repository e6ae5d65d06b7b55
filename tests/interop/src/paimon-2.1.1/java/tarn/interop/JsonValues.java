package tarn.interop;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.BinaryVector;
import org.apache.paimon.data.BlobData;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalArray;
import org.apache.paimon.data.InternalMap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.data.variant.GenericVariant;
import org.apache.paimon.data.variant.Variant;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.MultisetType;
import org.apache.paimon.types.RowType;
import org.apache.paimon.types.VectorType;
import org.apache.paimon.utils.InternalRowUtils;

/** Between Paimon's values and the JSON of {@code tarn scan}. */
final class JsonValues {
  private JsonValues() {}

  /** A row is a list of its members, and a map a list of pairs. */
  static Object read(JsonNode json, DataType type) {
    if (json.isNull()) {
      return null;
    }
    String text = json.asText();
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> json.asBoolean();
      case TINYINT -> Byte.valueOf(text);
      case SMALLINT -> Short.valueOf(text);
      case INTEGER -> Integer.valueOf(text);
      case BIGINT -> Long.valueOf(text);
      case FLOAT -> Float.valueOf(text);
      case DOUBLE -> Double.valueOf(text);
      case DECIMAL ->
        Decimal.fromBigDecimal(
            new BigDecimal(text), DataTypeChecks.getPrecision(type), DataTypeChecks.getScale(type));
      case DATE -> (int) LocalDate.parse(text).toEpochDay();
      case TIME_WITHOUT_TIME_ZONE -> (int) (LocalTime.parse(text).toNanoOfDay() / 1_000_000);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
        Timestamp.fromLocalDateTime(LocalDateTime.parse(text.replace(' ', 'T')));
      case CHAR, VARCHAR -> BinaryString.fromString(text);
      case BINARY, VARBINARY -> HexFormat.of().parseHex(text);
      case BLOB -> new BlobData(HexFormat.of().parseHex(text));
      case VARIANT -> GenericVariant.fromJson(json.toString());
      case ARRAY -> new GenericArray(readAll(json, elementOf(type)));
      case VECTOR ->
        BinaryVector.fromPrimitiveArray(
            new GenericArray(readAll(json, elementOf(type))).toFloatArray());
      case MAP, MULTISET -> readMap(json, asMap(type));
      case ROW ->
        GenericRow.of(IntStream.range(0, json.size())
                .mapToObj(i -> read(json.get(i), ((RowType) type).getTypeAt(i)))
                .toArray());
      default -> throw new IllegalArgumentException(type.toString());
    };
  }

  static Object write(Object value, DataType type) {
    if (value == null) {
      return null;
    }
    return switch (type.getTypeRoot()) {
      case FLOAT, DOUBLE -> writeFloating(((Number) value).doubleValue());
      case DECIMAL, CHAR, VARCHAR -> value.toString();
      case DATE -> LocalDate.ofEpochDay((int) value).toString();
      case TIME_WITHOUT_TIME_ZONE ->
        writeTime(LocalTime.ofNanoOfDay((int) value * 1_000_000L), type);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
        writeTimestamp(((Timestamp) value).toLocalDateTime(), type);
      case BINARY, VARBINARY -> HexFormat.of().formatHex((byte[]) value);
      case VARIANT ->
        Json.object("value", write(((Variant) value).value(), DataTypes.BYTES()), "metadata",
            write(((Variant) value).metadata(), DataTypes.BYTES()));
      case ARRAY, VECTOR -> writeAll((InternalArray) value, elementOf(type));
      case MAP, MULTISET -> writeMap((InternalMap) value, asMap(type));
      case ROW -> writeRow((InternalRow) value, (RowType) type);
      default -> value;
    };
  }

  private static DataType elementOf(DataType type) {
    return type instanceof VectorType vector ? vector.getElementType()
                                             : DataTypeChecks.getNestedTypes(type).get(0);
  }

  private static MapType asMap(DataType type) {
    return type instanceof MultisetType set ? new MapType(set.getElementType(), DataTypes.INT())
                                            : (MapType) type;
  }

  private static Object[] readAll(JsonNode list, DataType type) {
    return IntStream.range(0, list.size()).mapToObj(i -> read(list.get(i), type)).toArray();
  }

  private static GenericMap readMap(JsonNode pairs, MapType type) {
    Map<Object, Object> map = new LinkedHashMap<>();
    for (JsonNode pair : pairs) {
      map.put(read(pair.get(0), type.getKeyType()), read(pair.get(1), type.getValueType()));
    }
    return new GenericMap(map);
  }

  private static Object writeFloating(double value) {
    return Double.isFinite(value) ? (Object) value : Double.toString(value);
  }

  private static String writeTime(LocalTime time, DataType type) {
    String text = time.format(DateTimeFormatter.ofPattern("HH:mm:ss.SSSSSSSSS"));
    int shortest = "HH:mm:ss.".length() + DataTypeChecks.getPrecision(type);
    while (text.length() > shortest && text.endsWith("0")) {
      text = text.substring(0, text.length() - 1);
    }
    return text.replaceAll("\\.$", "");
  }

  private static String writeTimestamp(LocalDateTime time, DataType type) {
    return time.toLocalDate() + " " + writeTime(time.toLocalTime(), type);
  }

  private static List<Object> writeAll(InternalArray array, DataType type) {
    InternalArray.ElementGetter getter = InternalArray.createElementGetter(type.nullable());
    return IntStream.range(0, array.size())
        .mapToObj(i -> write(getter.getElementOrNull(array, i), type))
        .toList();
  }

  private static List<Object> writeMap(InternalMap map, MapType type) {
    List<Object> keys = writeAll(map.keyArray(), type.getKeyType());
    List<Object> values = writeAll(map.valueArray(), type.getValueType());
    List<Object> pairs = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      pairs.add(Arrays.asList(keys.get(i), values.get(i)));
    }
    return pairs;
  }

  private static Map<String, Object> writeRow(InternalRow row, RowType type) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (DataField field : type.getFields()) {
      Object value = InternalRowUtils.createNullCheckingFieldGetter(field.type(), object.size())
                         .getFieldOrNull(row);
      object.put(field.name(), write(value, field.type()));
    }
    return object;
  }
}
