package tarn.interop;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import org.apache.paimon.fs.Path;
import org.apache.paimon.globalindex.GlobalIndexIOMeta;
import org.apache.paimon.globalindex.GlobalIndexReader;
import org.apache.paimon.globalindex.GlobalIndexResult;
import org.apache.paimon.globalindex.GlobalIndexSingleColumnWriter;
import org.apache.paimon.globalindex.GlobalIndexer;
import org.apache.paimon.globalindex.KeySerializer;
import org.apache.paimon.globalindex.ResultEntry;
import org.apache.paimon.globalindex.btree.BTreeIndexReader;
import org.apache.paimon.globalindex.io.GlobalIndexFileReader;
import org.apache.paimon.io.cache.CacheManager;
import org.apache.paimon.options.Options;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.types.DataField;

/** The calls whose form depends on the Paimon release. */
final class Release {
  static final String VERSION = "2.0.0";

  private Release() {}

  static GlobalIndexer indexer(String indexType, DataField field, Options options) {
    return GlobalIndexer.create(indexType, field, options);
  }

  static GlobalIndexer compositeIndexer(List<DataField> key, Options options) {
    throw new UnsupportedOperationException("composite keys are newer than Paimon " + VERSION);
  }

  static Optional<GlobalIndexResult> askComposite(GlobalIndexReader reader, Predicate predicate) {
    throw new UnsupportedOperationException("composite keys are newer than Paimon " + VERSION);
  }

  static List<ResultEntry> finish(GlobalIndexSingleColumnWriter writer, long rowCount) {
    return writer.finish();
  }

  static Predicate arrayTest(
      PredicateBuilder builder, int position, Expr.ArrayOp op, List<Object> literals) {
    throw new UnsupportedOperationException(op + " is newer than Paimon " + VERSION);
  }

  static GlobalIndexIOMeta fileMeta(Path path, long size, long rowCount, byte[] meta) {
    return new GlobalIndexIOMeta(path, size, meta);
  }

  static GlobalIndexReader reader(GlobalIndexer indexer, GlobalIndexFileReader files,
      GlobalIndexIOMeta file, ExecutorService executor) {
    return indexer.createReader(files, List.of(file), executor);
  }

  static BTreeIndexReader btreeReader(KeySerializer keys, GlobalIndexFileReader files,
      GlobalIndexIOMeta file, CacheManager cache) throws IOException {
    return new BTreeIndexReader(keys, files, file, cache);
  }
}
