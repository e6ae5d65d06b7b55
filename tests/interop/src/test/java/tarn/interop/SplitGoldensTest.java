package tarn.interop;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SplitGoldensTest {
  @Test
  void thisReleaseWritesItsGoldens(@TempDir Path scratch) throws IOException {
    SplitGoldens.write(scratch);
    Goldens.checkOwnCases("splits", scratch);
  }
}
