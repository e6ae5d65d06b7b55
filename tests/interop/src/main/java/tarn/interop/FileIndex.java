package tarn.interop;

import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.fileindex.FileIndexOptions;
import org.apache.paimon.io.DataFileIndexWriter;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

/** A file index type with its settings. Blocks and chunks are small, so that there are several. */
record FileIndex(String name, String type, Map<String, String> settings) {
  static final List<FileIndex> ALL =
      List.of(new FileIndex("bloom-filter", "bloom-filter", Map.of("items", "60", "fpp", "0.05")),
          new FileIndex("bitmap-v1", "bitmap", Map.of("version", "1")),
          new FileIndex("bitmap-v2", "bitmap", Map.of("index-block-size", "150 b")),
          new FileIndex("range-bitmap", "range-bitmap", Map.of("chunk-size", "40 b")),
          new FileIndex("bsi", "bsi", Map.of()));

  /** Every type that some file index takes, on both sides of each change of encoding. */
  static Map<String, DataType> columnTypes() {
    Map<String, DataType> types = new LinkedHashMap<>(Types.KEYS);
    types.keySet().removeAll(List.of("varchar", "timestamp0", "decimal19"));
    types.put("ltz6", DataTypes.TIMESTAMP_WITH_LOCAL_TIME_ZONE(6));
    types.put("binary", DataTypes.BINARY(5));
    types.put("varbinary", DataTypes.VARBINARY(40));
    return types;
  }

  /** Varied values, less those whose magnitudes pass 63 bits, which bsi cannot hold. */
  static List<Object> values(Column column, Random random) {
    List<Object> values = new ArrayList<>(Values.varied(column, random, 48, 8));
    if (column.type.isAnyOf(DataTypeRoot.BIGINT, DataTypeRoot.DECIMAL)) {
      values.replaceAll(v
          -> v instanceof BigInteger n && n.abs().bitLength() > 63
              ? n.shiftRight(n.abs().bitLength() - 62)
              : v);
    }
    return values;
  }

  boolean takes(DataType column) {
    boolean binary = column.isAnyOf(DataTypeRoot.BINARY, DataTypeRoot.VARBINARY);
    boolean decimal = column.is(DataTypeRoot.DECIMAL);
    boolean timestamp = column.isAnyOf(
        DataTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE, DataTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
    int precision = decimal || timestamp ? DataTypeChecks.getPrecision(column) : 0;
    return switch (type) {
      case "bloom-filter" -> !decimal && !column.is(DataTypeRoot.BOOLEAN);
      case "bitmap" -> !decimal && !binary;
      case "range-bitmap" -> !binary&& precision <= (decimal ? 18 : 6);
      default ->
        !binary
            && !column.isAnyOf(DataTypeRoot.BOOLEAN, DataTypeRoot.FLOAT, DataTypeRoot.DOUBLE,
                DataTypeRoot.CHAR, DataTypeRoot.VARCHAR);
    };
  }

  /** Java's bitmap writer follows the order of a hash table. */
  boolean deterministic() {
    return !type.equals("bitmap");
  }

  /** The table options that put this index on the columns. */
  Map<String, String> options(List<String> columns) {
    Map<String, String> options = new TreeMap<>();
    options.put("file-index." + type + ".columns", String.join(",", columns));
    for (String column : columns) {
      settings.forEach((k, v) -> options.put("file-index." + type + "." + column + "." + k, v));
    }
    return options;
  }

  /** The container that Paimon's table writer makes. */
  static byte[] write(Rows rows, Map<String, String> options) throws IOException {
    return write(rows.rowType(), rows.ids().stream().map(rows::paimonRow).toList(), options);
  }

  static byte[] write(RowType type, List<? extends InternalRow> rows, Map<String, String> options)
      throws IOException {
    Map<String, String> embedded = new TreeMap<>(options);
    embedded.put("file-index.in-manifest-threshold", "1 gb");
    DataFileIndexWriter writer = DataFileIndexWriter.create(
        null, null, type, new FileIndexOptions(new CoreOptions(embedded)));
    rows.forEach(writer::write);
    writer.close();
    return writer.result().embeddedIndexBytes();
  }
}
