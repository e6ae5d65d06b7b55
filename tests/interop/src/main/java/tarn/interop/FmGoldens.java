package tarn.interop;

import static tarn.interop.FmOptions.DEFAULT;
import static tarn.interop.FmOptions.PLAIN;
import static tarn.interop.RowSources.fixed;
import static tarn.interop.RowSources.stretches;
import static tarn.interop.RowSources.varied;

/** Writes goldens/fm. */
final class FmGoldens extends GlobalIndexGoldens {
  FmGoldens() {
    add("plain", PLAIN.with("sa-sample-rate", 4), varied("string"));
    add("partition-rows", PLAIN.with("partition-row-count", 3),
        fixed(
            "string", "ab", null, "b", "\u00e9a", "", "\u6587b", null, null, null, "\ud83d\ude00"));
    // The first two rows just fill a partition, and the next two just miss doing so.
    add("partition-size", PLAIN.with("partition-size", "8 b").with("sa-sample-rate", 1),
        fixed("string", "ab", "bab", "abb", "aab"));
    add("one-row", PLAIN, fixed("string", "abracadabra"));
    add("null-and-empty", PLAIN, fixed("string", null, "", null, ""));
    add("lz4", DEFAULT, stretches("string", Values.paths(60, 12)));
    add("zstd", DEFAULT.with("compression", "zstd"), stretches("string", Values.paths(60, 12)));
    add("lzo", DEFAULT.with("compression", "lzo"), stretches("string", Values.paths(60, 12)));
  }
}
