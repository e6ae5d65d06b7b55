package tarn.interop;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompositeGoldensTest {
  @Test
  void thisReleaseWritesItsGoldens(@TempDir Path scratch) throws IOException {
    assumeTrue(Release.VERSION.equals(CompositeGoldens.OLDEST_WRITER));
    CompositeGoldens.write(scratch);
    Goldens.check("btree-composite", scratch);
  }
}
