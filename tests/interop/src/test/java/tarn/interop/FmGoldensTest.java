package tarn.interop;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FmGoldensTest {
  @Test
  void thisReleaseWritesItsGoldens(@TempDir Path scratch) throws IOException {
    assumeTrue(Release.VERSION.equals(FmOptions.DEFAULT.oldestWriter()));
    new FmGoldens().write(scratch);
    Goldens.check("fm", scratch);
  }
}
