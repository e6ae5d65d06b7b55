package tarn.interop;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Writes the tables of goldens/other-writers whose manifests are not in Avro. Paimon 2.1.1 ignores
 * the option. Each has every kind of manifest: two partitions, a BTree and a deletion vector.
 */
final class ManifestFormatGoldens {
  private ManifestFormatGoldens() {}

  public static void main(String[] args) throws Exception {
    if (args.length != 1) {
      System.err.println("usage: ManifestFormatGoldens FOLDER");
      System.exit(2);
    }
    Path warehouse = Files.createTempDirectory("tables");
    for (String format : List.of("orc", "parquet")) {
      OrdersTable orders = new OrdersTable(
          warehouse, format, Map.of("manifest.format", format, "deletion-vectors.enabled", "true"));
      orders.append(1, 6);
      orders.append(2, 6);
      OrdersTable.commit(orders.table(), TableIndexes.buildMissing(orders.table(), "id"));
      orders.deleteFromFirstFile();
      OrdersTable.copyTo(orders.table(), Path.of(args[0], format + "-manifests"));
    }
    System.exit(0); // Paimon's pools keep threads
  }
}
