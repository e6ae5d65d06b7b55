package tarn.interop;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;

/** Paimon types under the short names that cases use. */
final class Types {
  /** The key types of global indexes, on both sides of each change of encoding. */
  static final Map<String, DataType> KEYS = keys();

  private Types() {}

  /** A column "k" of the named key type. */
  static Column key(String name) {
    return new Column("k", KEYS.get(name));
  }

  /** A column "k" of arrays of the named key type. */
  static Column arrayOf(String name) {
    return new Column("k", DataTypes.ARRAY(KEYS.get(name)));
  }

  private static Map<String, DataType> keys() {
    Map<String, DataType> types = new LinkedHashMap<>();
    types.put("boolean", DataTypes.BOOLEAN());
    types.put("tinyint", DataTypes.TINYINT());
    types.put("smallint", DataTypes.SMALLINT());
    types.put("int", DataTypes.INT());
    types.put("bigint", DataTypes.BIGINT());
    types.put("float", DataTypes.FLOAT());
    types.put("double", DataTypes.DOUBLE());
    types.put("char", DataTypes.CHAR(6));
    types.put("varchar", DataTypes.VARCHAR(20));
    types.put("string", DataTypes.STRING());
    types.put("date", DataTypes.DATE());
    types.put("time", DataTypes.TIME(3));
    for (int precision : new int[] {0, 3, 6, 9}) {
      types.put("timestamp" + precision, DataTypes.TIMESTAMP(precision));
    }
    types.put("ltz3", DataTypes.TIMESTAMP_WITH_LOCAL_TIME_ZONE(3));
    types.put("ltz9", DataTypes.TIMESTAMP_WITH_LOCAL_TIME_ZONE(9));
    types.put("decimal18", DataTypes.DECIMAL(18, 4));
    types.put("decimal19", DataTypes.DECIMAL(19, 0));
    types.put("decimal38", DataTypes.DECIMAL(38, 10));
    return Collections.unmodifiableMap(types);
  }
}
