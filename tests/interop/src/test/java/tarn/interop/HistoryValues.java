package tarn.interop;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.RowType;

/** The types and values of a {@link RandomHistory}, and one text for Paimon's rows and tarn's. */
final class HistoryValues {
  static final List<DataType> FIRST_TYPES = List.of(DataTypes.TINYINT(), DataTypes.INT(),
      DataTypes.FLOAT(), DataTypes.DECIMAL(10, 2), DataTypes.STRING());

  private HistoryValues() {}

  /** What a column may become, such that Paimon can cast from each of its earlier types. */
  static List<DataType> successors(DataType type) {
    return switch (type.getTypeRoot()) {
      case TINYINT, SMALLINT -> List.of(DataTypes.INT(), DataTypes.BIGINT());
      case INTEGER -> List.of(DataTypes.BIGINT(), DataTypes.DOUBLE(), DataTypes.DECIMAL(20, 3));
      case FLOAT -> List.of(DataTypes.DOUBLE());
      case BIGINT, DOUBLE -> List.of(DataTypes.STRING());
      case DECIMAL -> List.of(DataTypes.DECIMAL(24, 1), DataTypes.STRING());
      default -> List.of();
    };
  }

  static InternalRow row(RowType type, Random random, long id, int partition) {
    GenericRow row = (GenericRow) value(type, random);
    row.setField(type.getFieldIndex("id"), id);
    row.setField(type.getFieldIndex("p"), partition);
    return row;
  }

  private static Object value(DataType type, Random random) {
    int number = random.nextInt(-100, 100);
    return switch (type.getTypeRoot()) {
      case TINYINT -> Byte.valueOf((byte) number);
      case SMALLINT -> Short.valueOf((short) number);
      case INTEGER -> Integer.valueOf(number);
      case BIGINT -> Long.valueOf(number);
      case FLOAT -> Float.valueOf(number / 4f);
      case DOUBLE -> Double.valueOf(number / 4d);
      case DECIMAL ->
        Decimal.fromBigDecimal(BigDecimal.valueOf(number * 35L, 2),
            ((DecimalType) type).getPrecision(), ((DecimalType) type).getScale());
      case ROW ->
        GenericRow.of(((RowType) type)
                .getFieldTypes()
                .stream()
                .map(member -> random.nextInt(6) == 0 ? null : value(member, random))
                .toArray());
      default -> BinaryString.fromString("s" + number);
    };
  }

  static String text(DataType type, Object value) {
    if (value == null) {
      return "null";
    }
    if (type instanceof RowType row) {
      StringJoiner out = new StringJoiner(", ", "{", "}");
      for (int i = 0; i < row.getFieldCount(); i++) {
        Object member =
            InternalRow.createFieldGetter(row.getTypeAt(i), i).getFieldOrNull((InternalRow) value);
        out.add(row.getFieldNames().get(i) + "=" + text(row.getTypeAt(i), member));
      }
      return out.toString();
    }
    return scalarText(type, value.toString());
  }

  static String textOfJson(DataType type, JsonNode value) {
    if (value.isNull()) {
      return "null";
    }
    if (type instanceof RowType row) {
      StringJoiner out = new StringJoiner(", ", "{", "}");
      value.fieldNames().forEachRemaining(name -> {
        DataField field = row.getField(name);
        out.add(name + "=" + textOfJson(field.type(), value.get(name)));
      });
      return out.toString();
    }
    return scalarText(type, value.asText());
  }

  private static String scalarText(DataType type, String text) {
    return switch (type.getTypeRoot()) {
      case VARCHAR -> "'" + text + "'";
      case FLOAT, DOUBLE -> Double.valueOf(text).toString();
      default -> text;
    };
  }
}
