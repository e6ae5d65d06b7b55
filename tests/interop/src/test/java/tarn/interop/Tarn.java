package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs the tarn program in a scratch folder. */
final class Tarn {
  private static final Path PROGRAM = Path.of(System.getProperty("tarn.program"));
  private static final long TIMEOUT_SECONDS = 120;

  record Run(int status, String out, String err) {}

  private final Path scratch;
  private final Map<String, String> environment;

  Tarn(Path scratch) {
    this(scratch, System.getenv());
  }

  /** The program inherits no variable but those of {@code environment}. */
  Tarn(Path scratch, Map<String, String> environment) {
    this.environment = environment;
    assertTrue(Files.isExecutable(PROGRAM), PROGRAM + " is not a program; build it, or set -Dtarn");
    this.scratch = scratch;
  }

  /** Runs {@code tarn build}. */
  JsonNode build(String indexType, Rows rows, Map<String, String> options, Path output)
      throws IOException, InterruptedException {
    Path input = scratch.resolve("rows.jsonl");
    rows.writeJsonLines(input);
    List<String> args =
        new ArrayList<>(List.of("build", "--index", indexType, "--schema", rows.schema()));
    options.forEach((key, value) -> args.addAll(List.of("--option", key + "=" + value)));
    args.addAll(List.of("--rows", input.toString(), "--output", output.toString()));
    return run(args);
  }

  /** Runs a command that must succeed, and returns its JSON output. */
  JsonNode run(List<String> args) throws IOException, InterruptedException {
    Run done = attempt(args);
    assertEquals(0, done.status(), args + ": " + done.err());
    return Json.parse(done.out());
  }

  Run attempt(List<String> args) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(PROGRAM.toString()));
    command.addAll(args);
    command.addAll(List.of("--format", "json"));
    Path out = scratch.resolve("stdout");
    Path err = scratch.resolve("stderr");
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().clear();
    builder.environment().putAll(environment);
    Process process = builder.directory(scratch.toFile())
                          .redirectOutput(out.toFile())
                          .redirectError(err.toFile())
                          .start();
    try {
      if (!process.waitFor(TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
        fail(command + " timed out");
      }
    } finally {
      process.destroyForcibly();
    }
    return new Run(process.exitValue(), Files.readString(out), Files.readString(err));
  }
}
