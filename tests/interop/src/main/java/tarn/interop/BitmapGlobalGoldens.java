package tarn.interop;

import static tarn.interop.BitmapOptions.BITMAP;
import static tarn.interop.BitmapOptions.MULTIVALUE;
import static tarn.interop.RowSources.arrays;
import static tarn.interop.RowSources.fixed;
import static tarn.interop.RowSources.stretches;
import static tarn.interop.RowSources.varied;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import tarn.interop.Expr.Op;

/** Writes goldens/bitmap-global. */
final class BitmapGlobalGoldens extends GlobalIndexGoldens {
  BitmapGlobalGoldens() {
    bitmapCases();
    containerCases();
    multivalueCases();
  }

  private void bitmapCases() {
    for (String type : List.of("boolean", "double", "timestamp9", "decimal38")) {
      add(type, BITMAP.blocksOf(80), varied(type)).picked = BitmapGlobalGoldens::someEdges;
    }
    add("string", BITMAP.blocksOf(80), varied("string"));
    add("one-key-blocks", BITMAP.blocksOf(1), varied("int"));
    add("all-null", BITMAP, fixed("int", new Object[9]));
    add("empty-string-and-nulls", BITMAP, fixed("string", "", null, "", null));
    for (String codec : List.of("zstd", "lz4", "lzo")) {
      add(codec, BITMAP.blocksOf(400).codec(codec), stretches("string", Values.paths(20, 12)))
          .picked = BitmapGlobalGoldens::someEdges;
    }
  }

  private void containerCases() {
    add("wide-row-ids", BITMAP.blocksOf(32), RowSources::wideIds).picked =
        BitmapGlobalGoldens::someEdges;
    add("containers", BITMAP, random -> RowSources.containers()).picked = Queries::eachKey;
    add("bitset", BITMAP, random -> bitset()).picked =
        queries -> List.of(queries.leaf(Op.IN, Column.big(1), Column.big(2)));
  }

  private void multivalueCases() {
    addArrays("int", MULTIVALUE.blocksOf(32), arrays("int", 48, 4));
    addArrays("string", MULTIVALUE.blocksOf(80), arrays("string", 48, 8));
    addArrays("zstd", MULTIVALUE.codec("zstd"), random -> neighbouringPaths());
    addArrays("no-elements", MULTIVALUE, random -> RowSources.noElements("string"));
  }

  private void addArrays(String name, BitmapOptions options, Function<Random, Rows> source) {
    add("multivalue-" + name, options, source).picked = Queries::elements;
  }

  /** Key 1 has the fewest rows that make a bitset: 4097, in 2048 runs. */
  private static Rows bitset() {
    List<Object> values = new ArrayList<>(Collections.nCopies(2050, Column.big(1)));
    for (int run = 1; run < 2048; run++) {
      Collections.addAll(values, Column.big(2), Column.big(1));
    }
    values.add(Column.big(3));
    return Rows.of(Types.key("tinyint"), values);
  }

  /** A third of the usual queries, to keep the folder small. */
  private static List<Expr> someEdges(Queries queries) {
    List<Expr> edges = queries.edges();
    return IntStream.range(0, edges.size()).filter(i -> i % 3 == 1).mapToObj(edges::get).toList();
  }

  private static Rows neighbouringPaths() {
    List<Object> paths = Values.paths(20, 12);
    List<Object> values = new ArrayList<>();
    for (int end = 3; end <= paths.size(); end++) {
      values.add(paths.subList(end - 3, end));
    }
    return Rows.of(Types.arrayOf("string"), values);
  }
}
