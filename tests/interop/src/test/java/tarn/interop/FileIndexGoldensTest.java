package tarn.interop;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileIndexGoldensTest {
  @Test
  void everyReleaseWritesTheGoldens(@TempDir Path scratch) throws IOException {
    FileIndexGoldens.write(scratch);
    Goldens.check("file-index", scratch);
  }
}
