package tarn.interop;

import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An S3 server on loopback: rclone, which serves each folder of {@code buckets} as a bucket. */
final class S3Server implements AutoCloseable {
  private static final String PROGRAM = System.getProperty("rclone.program", "");

  private final Process process;
  private final Path log;

  S3Server(Path buckets, Path scratch) throws Exception {
    assumeFalse(PROGRAM.isEmpty(), "set -Drclone to test on S3");
    log = scratch.resolve("rclone.log");
    // With no cache at all, the timers of rclone spin and take a whole core.
    ProcessBuilder builder =
        new ProcessBuilder(PROGRAM, "serve", "s3", buckets.toString(), "--addr", "127.0.0.1:0",
            "--auth-key", "made-up-key-id,made-up-secret", "--dir-cache-time", "10ms");
    builder.environment().clear();
    builder.environment().put("HOME", scratch.toString());
    process = builder.redirectError(log.toFile()).start();
  }

  /** Waits for it to start, and gives the variables that lead a client to it and nowhere else. */
  Map<String, String> environment() throws Exception {
    Pattern url = Pattern.compile("(http://127\\.0\\.0\\.1:\\d+)/");
    for (int waits = 0; waits < 1200 && process.isAlive(); waits++) {
      Matcher started = url.matcher(Files.readString(log));
      if (started.find()) {
        return Map.of("AWS_ENDPOINT_URL", started.group(1), "AWS_REGION", "us-east-1",
            "AWS_ACCESS_KEY_ID", "made-up-key-id", "AWS_SECRET_ACCESS_KEY", "made-up-secret",
            "AWS_EC2_METADATA_DISABLED", "true");
      }
      Thread.sleep(50);
    }
    return fail("rclone did not start: " + Files.readString(log));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
