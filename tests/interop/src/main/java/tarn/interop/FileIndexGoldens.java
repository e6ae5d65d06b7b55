package tarn.interop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

/** Writes goldens/file-index: for each column, a container for each index that takes it. */
final class FileIndexGoldens {
  private static final int MAX_SQL_LENGTH = 600;

  private FileIndexGoldens() {}

  static void write(Path root) throws IOException {
    for (Map.Entry<String, DataType> type : FileIndex.columnTypes().entrySet()) {
      Column column = new Column("k", type.getValue());
      write(root, type.getKey(), column, FileIndex.values(column, Values.seeded(type.getKey())));
    }
    Column number = Types.key("int");
    write(root, "no-rows", number, List.of());
    write(root, "all-null", number, Arrays.asList(new Object[4]));
    write(root, "one-null", number, Arrays.asList(null, Column.big(7), Column.big(7)));
    write(root, "only-zero", number, Values.sequence(5, 0, 0));
    write(root, "only-negative", number, Values.sequence(40, -90, 2));
    writeMapKeys(root.resolve("map-keys.bin"));
  }

  private static void write(Path root, String name, Column column, List<Object> values)
      throws IOException {
    Path folder = Files.createDirectories(root.resolve(name));
    Rows rows = Rows.of(column, values);
    List<Map<String, Object>> indexes = new ArrayList<>();
    for (FileIndex index : FileIndex.ALL) {
      if (index.takes(column.type)) {
        Map<String, String> options = index.options(List.of(column.name));
        Files.write(folder.resolve(index.name() + ".bin"), FileIndex.write(rows, options));
        indexes.add(Json.object("file", index.name() + ".bin", "options", options, "deterministic",
            index.deterministic()));
      }
    }
    Random random = Values.seeded(name);
    List<Map<String, Object>> queries = new ArrayList<>();
    for (Expr query : new Queries(rows, 0, random).edges()) {
      if (query.sql().length() <= MAX_SQL_LENGTH) {
        queries.add(Json.object("where", query.sql(), "ranges", RowIds.ranges(rows.scan(query))));
      }
    }
    rows.writeJsonLines(folder.resolve("rows.jsonl"));
    Files.writeString(folder.resolve("case.json"),
        Json.document(
            Json.object("schema", rows.schema(), "indexes", indexes, "queries", queries)));
  }

  /** The rows are an empty map, NULL and {k: 1}. */
  private static void writeMapKeys(Path file) throws IOException {
    RowType type =
        RowType.builder().field("m", DataTypes.MAP(DataTypes.STRING(), DataTypes.INT())).build();
    List<GenericRow> rows = List.of(GenericRow.of(new GenericMap(Map.of())), new GenericRow(1),
        GenericRow.of(new GenericMap(Map.of(BinaryString.fromString("k"), 1))));
    Files.write(
        file, FileIndex.write(type, rows, Map.of("file-index.bitmap.columns", "m[k],m[absent]")));
  }
}
