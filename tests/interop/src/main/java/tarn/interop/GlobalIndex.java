package tarn.interop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ForkJoinPool;
import org.apache.paimon.fs.PositionOutputStream;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.globalindex.GlobalIndexEvaluator;
import org.apache.paimon.globalindex.GlobalIndexIOMeta;
import org.apache.paimon.globalindex.GlobalIndexReader;
import org.apache.paimon.globalindex.GlobalIndexResult;
import org.apache.paimon.globalindex.GlobalIndexSingleColumnWriter;
import org.apache.paimon.globalindex.GlobalIndexer;
import org.apache.paimon.globalindex.io.GlobalIndexFileReader;
import org.apache.paimon.globalindex.io.GlobalIndexFileWriter;
import org.apache.paimon.options.Options;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;

/** Paimon's writer and reader of one kind of global index, on single local files. */
final class GlobalIndex {
  private static final LocalFileIO IO = LocalFileIO.create();

  static final GlobalIndexFileReader FILES = file -> IO.newInputStream(file.filePath());

  private final RowType rowType;
  private final GlobalIndexer indexer;
  /** Whether the writer takes rows in the order of their keys, and not of their ids. */
  private final boolean sorts;

  GlobalIndex(String indexType, Column column, Map<String, String> options) {
    DataField field = new DataField(0, column.name, column.type);
    sorts = !indexType.equals("fm");
    rowType = new RowType(List.of(field));
    indexer = Release.indexer(indexType, field, new Options(options));
  }

  /** A BTree whose key is all of these columns. */
  GlobalIndex(RowType key, Map<String, String> options) {
    sorts = true;
    rowType = key;
    indexer = Release.compositeIndexer(key.getFields(), new Options(options));
  }

  /** What a manifest entry would say of the file. */
  static GlobalIndexIOMeta describe(Path file, long rowCount, byte[] meta) throws IOException {
    return Release.fileMeta(paimonPath(file), Files.size(file), rowCount, meta);
  }

  GlobalIndexSingleColumnWriter writer(Path file) throws IOException {
    GlobalIndexFileWriter target = new GlobalIndexFileWriter() {
      @Override
      public String newFileName(String prefix) {
        return file.getFileName().toString();
      }

      @Override
      public PositionOutputStream newOutputStream(String name) throws IOException {
        return IO.newOutputStream(paimonPath(file), /* overwrite= */ true);
      }
    };
    return (GlobalIndexSingleColumnWriter) indexer.createWriter(target);
  }

  /**
   * Indexes the first column, with equal keys in the order of {@code ids}; returns the metadata.
   */
  byte[] write(Path file, Rows rows, List<Long> ids) throws IOException {
    GlobalIndexSingleColumnWriter writer = writer(file);
    List<Rows.Posting> postings = sorts
        ? rows.postings(ids, 0)
        : ids.stream().map(id -> new Rows.Posting(rows.value(id, 0), id)).toList();
    for (Rows.Posting posting : postings) {
      writer.write(rows.columns.get(0).element.toPaimon(posting.key()), posting.id());
    }
    return Release.finish(writer, ids.size()).get(0).meta();
  }

  /** Indexes all the columns as one key; returns the metadata. */
  byte[] writeComposite(Path file, Rows rows) throws IOException {
    GlobalIndexSingleColumnWriter writer = writer(file);
    for (long id : rows.idsByAllColumns()) {
      writer.write(rows.paimonRow(id), id);
    }
    return Release.finish(writer, rows.size()).get(0).meta();
  }

  GlobalIndexReader reader(GlobalIndexIOMeta file) {
    return Release.reader(indexer, FILES, file, ForkJoinPool.commonPool());
  }

  /** The ascending ids that a new reader selects, or nothing when it cannot narrow. */
  Optional<List<Long>> query(GlobalIndexIOMeta file, Predicate predicate) {
    GlobalIndexReader reader = reader(file);
    try (GlobalIndexEvaluator evaluator =
             new GlobalIndexEvaluator(rowType, field -> List.of(reader))) {
      return evaluator.evaluate(predicate).map(GlobalIndex::ids);
    }
  }

  static List<Long> ids(GlobalIndexResult result) {
    List<Long> ids = new ArrayList<>();
    result.results().forEach(ids::add);
    return ids;
  }

  private static org.apache.paimon.fs.Path paimonPath(Path file) {
    return new org.apache.paimon.fs.Path(file.toAbsolutePath().toString());
  }
}
