package tarn.interop;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BTreeGoldensTest {
  @Test
  void thisReleaseWritesItsGoldens(@TempDir Path scratch) throws IOException {
    new BTreeGoldens().write(scratch);
    Goldens.checkOwnCases("btree", scratch);
  }
}
