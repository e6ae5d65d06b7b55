package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Compares newly generated files with a folder of goldens/, or rewrites it. */
final class Goldens {
  private static final Path ROOT = Path.of(System.getProperty("goldens.dir"));
  private static final boolean UPDATE = Boolean.getBoolean("goldens.update");

  private Goldens() {}

  /** Checks every file of the topic. */
  static void check(String topic, Path generated) throws IOException {
    check(topic, generated, file -> true);
  }

  /** Checks the case folders whose case.json names this Paimon release. */
  static void checkOwnCases(String topic, Path generated) throws IOException {
    check(topic, generated, file -> isOwnCase(file.getParent()));
  }

  private static void check(String topic, Path generated, Predicate<Path> owned)
      throws IOException {
    Path committed = Files.createDirectories(ROOT.resolve(topic));
    List<Path> names = list(generated, file -> true);
    assertFalse(names.isEmpty(), "nothing was generated");
    if (UPDATE) {
      for (Path name : list(committed, owned)) {
        Files.delete(committed.resolve(name));
      }
      for (Path name : names) {
        Files.createDirectories(committed.resolve(name).getParent());
        Files.copy(
            generated.resolve(name), committed.resolve(name), StandardCopyOption.REPLACE_EXISTING);
      }
    }
    assertEquals(names, list(committed, owned), "files in goldens/" + topic);
    for (Path name : names) {
      assertArrayEquals(Files.readAllBytes(generated.resolve(name)),
          Files.readAllBytes(committed.resolve(name)), "goldens/" + topic + "/" + name);
    }
  }

  /** A folder without a readable description counts as ours, so that it is reported. */
  private static boolean isOwnCase(Path folder) {
    try {
      String description = Files.readString(folder.resolve("case.json"));
      return Json.parse(description).path("paimon").asText(Release.VERSION).equals(Release.VERSION);
    } catch (IOException e) {
      return true;
    }
  }

  private static List<Path> list(Path root, Predicate<Path> filter) throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      return files.filter(Files::isRegularFile)
          .filter(filter)
          .map(root::relativize)
          .sorted()
          .toList();
    }
  }
}
