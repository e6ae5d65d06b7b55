package tarn.interop;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.globalindex.IndexQuerySplit;
import org.apache.paimon.index.GlobalIndexMeta;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.table.source.SplitSerializer;
import org.apache.paimon.utils.FileIOUtils;

/** Writes goldens/index-query. File names are random, so each run gives other bytes. */
final class IndexQueryGoldens {
  private IndexQueryGoldens() {}

  public static void main(String[] args) throws Exception {
    if (args.length != 1) {
      System.err.println("usage: IndexQueryGoldens FOLDER");
      System.exit(2);
    }
    // A relative folder keeps this machine's paths out of the split.
    Path warehouse = Path.of("index-query-tables");
    OrdersTable orders = new OrdersTable(warehouse, "orders",
        Map.of("global-index.query-in-reader.enabled", "true", "scalar-index.search-mode", "full"));
    orders.append(1, 40);
    for (String column : List.of("id", "k", "s")) {
      OrdersTable.commit(orders.table(), TableIndexes.buildMissing(orders.table(), column));
    }
    orders.append(1, 10);

    PredicateBuilder is = new PredicateBuilder(orders.table().rowType());
    Predicate filter = PredicateBuilder.and(is.greaterThan(0, 5L),
        PredicateBuilder.or(is.lessThan(2, 9), is.equal(3, BinaryString.fromString("s2"))));
    List<Split> splits =
        orders.table().newReadBuilder().withFilter(filter).newScan().plan().splits();
    IndexQuerySplit split = (IndexQuerySplit) splits.get(0);

    List<Map<String, Object>> files = new ArrayList<>();
    for (IndexManifestEntry entry : orders.indexes()) {
      IndexFileMeta file = entry.indexFile();
      GlobalIndexMeta meta = file.globalIndexMeta();
      files.add(Json.object("type", file.indexType(), "field_id", meta.indexFieldId(), "rows",
          List.of(meta.rowRangeStart(), meta.rowRangeEnd()), "path",
          orders.table().location() + "/index/" + file.fileName(), "size", file.fileSize(),
          "row_count", file.rowCount(), "meta_hex", HexFormat.of().formatHex(meta.indexMeta())));
    }
    Path output = Files.createDirectories(Path.of(args[0]));
    Files.write(output.resolve("split.bin"), SplitSerializer.serialize(split));
    Files.writeString(output.resolve("case.json"),
        Json.document(Json.object("paimon", Release.VERSION, "fields",
            SplitFields.of(split.dataSplit()), "index_files", files)));
    FileIOUtils.deleteDirectory(warehouse.toFile());
    System.exit(0); // Paimon's pools keep threads
  }
}
