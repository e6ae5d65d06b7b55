package tarn.interop;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BitmapGlobalGoldensTest {
  @Test
  void thisReleaseWritesItsGoldens(@TempDir Path scratch) throws IOException {
    new BitmapGlobalGoldens().write(scratch);
    Goldens.checkOwnCases("bitmap-global", scratch);
  }
}
