package tarn.interop;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RowSetGoldensTest {
  @Test
  void everyReleaseWritesTheGoldens(@TempDir Path scratch) throws IOException {
    RowSetGoldens.write(scratch);
    Goldens.check("rows", scratch);
  }
}
