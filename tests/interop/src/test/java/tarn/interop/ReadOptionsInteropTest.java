package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.ConfigOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each of Paimon's options is either in tarn's table, or known not to change a read. */
final class ReadOptionsInteropTest {
  @TempDir Path scratch;

  @Test
  void everyOptionOfTheReleaseIsClassified() throws Exception {
    assumeTrue(!Release.VERSION.equals("2.0.0"), "the table follows the newest release");
    Map<String, ConfigOption<?>> unclassified = new TreeMap<>();
    CoreOptions.getOptions().forEach(option -> unclassified.put(option.key(), option));

    for (JsonNode listed : new Tarn(scratch).run(List.of("options")).get("options")) {
      String key = listed.get("key").asText();
      ConfigOption<?> option = unclassified.remove(key);
      assertNotNull(option, key + " is listed twice, or is no option");
      List<String> older = new ArrayList<>();
      option.fallbackKeys().forEach(fallback -> older.add(fallback.getKey()));
      assertEquals(String.join(" ", older), listed.get("older_keys").asText(), key);
      // tarn's default search mode differs on purpose.
      assertTrue(key.endsWith(".search-mode")
              || lower(option.defaultValue()).equals(lower(listed.get("default").asText())),
          key + " defaults to " + option.defaultValue());
    }
    for (String key : otherOptions()) {
      assertNotNull(unclassified.remove(key), key + " is listed twice, or is no option");
    }
    assertEquals(Set.of(), unclassified.keySet(), "decide whether these change a read");
  }

  private static String lower(Object value) {
    return Objects.toString(value, "").toLowerCase(Locale.ROOT);
  }

  private List<String> otherOptions() throws Exception {
    try (InputStream in = getClass().getResourceAsStream("/other-options.txt")) {
      String text = new String(in.readAllBytes(), StandardCharsets.UTF_8);
      return List.of(text.replaceAll("(?m)^#.*", "").strip().split("\\s+"));
    }
  }
}
