package tarn.interop;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import org.apache.paimon.io.DataInputDeserializer;
import org.apache.paimon.table.source.DataSplit;

/**
 * Usage: SplitBench SPLIT. Times Paimon's decoder on that split with its first file repeated, as
 * bench/split_bench.cpp does tarn's. Each figure is the best of many rounds, in thread CPU time.
 */
public final class SplitBench {
  private static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();

  /** Keeps the compiler from dropping the work. */
  static volatile DataSplit decoded;

  private SplitBench() {}

  public static void main(String[] args) throws IOException {
    DataSplit one =
        DataSplit.deserialize(new DataInputDeserializer(Files.readAllBytes(Path.of(args[0]))));
    for (int files : new int[] {1, 1000}) {
      DataSplit split = DataSplit.builder()
                            .withSnapshot(one.snapshotId())
                            .withPartition(one.partition())
                            .withBucket(one.bucket())
                            .withBucketPath(one.bucketPath())
                            .withDataFiles(Collections.nCopies(files, one.dataFiles().get(0)))
                            .rawConvertible(true)
                            .build();
      byte[] bytes = SplitGoldens.bytesOf(split::serialize);
      int calls = 50000 / files;
      long best = Long.MAX_VALUE;
      for (int round = 0; round < 60; round++) {
        long start = CLOCK.getCurrentThreadCpuTime();
        for (int i = 0; i < calls; i++) {
          decoded = DataSplit.deserialize(new DataInputDeserializer(bytes));
        }
        best = Math.min(best, CLOCK.getCurrentThreadCpuTime() - start);
      }
      System.out.printf("%d files, %d bytes: %d ns%n", files, bytes.length, best / calls);
    }
  }
}
