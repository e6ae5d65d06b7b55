package tarn.interop;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Times Java's file indexes with JMH, each case in a JVM of its own. */
@State(Scope.Thread)
@Fork(value = 1, jvmArgsAppend = {"-Xms1g", "-Xmx1g", "-XX:+UseParallelGC", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 8, time = 1)
@Measurement(iterations = 3, time = 1)
public class FileIndexBench {
  private static final String CASE = "[a-z-]+/(int-1[kmg]|string-100k)/[a-z0-9-]+/(warm|fresh)";

  /**
   * JMH's own score is elapsed time. Like the C++ benchmarks, this is the CPU time of the calling
   * thread, which leaves out the collector and the compiler.
   */
  @State(Scope.Thread)
  @AuxCounters(AuxCounters.Type.EVENTS)
  public static class CpuClock {
    private long nanos;
    private long calls;

    @Setup(Level.Iteration)
    public void start() {
      calls = 0;
      nanos = now();
    }

    @TearDown(Level.Iteration)
    public void stop() {
      nanos = now() - nanos;
    }

    public double cpuNanos() {
      return (double) nanos / calls;
    }

    private static long now() {
      return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }
  }

  @Param("") public String name;
  @Param("0") public int rows;
  @Param("") public String file;

  private Callable<?> work;

  @Setup
  public void prepare() throws IOException, ReflectiveOperationException {
    String[] parts = name.split("/");
    FileIndexCase data = new FileIndexCase(parts[0], parts[1], rows);
    if (parts[2].equals("build")) {
      work = data.building();
    } else if (parts[2].equals("open")) {
      work = data.opening(Path.of(file));
    } else {
      work = data.querying(Path.of(file), parts[2], parts[3].equals("warm"));
    }
  }

  @Benchmark
  public Object run(CpuClock clock) throws Exception {
    clock.calls++;
    return work.call();
  }

  public static void main(String[] args) throws Exception {
    List<String> names = List.of(args).subList(Math.min(1, args.length), args.length);
    if (names.isEmpty() || !args[0].matches("[1-9][0-9]{1,8}")
        || !names.stream().allMatch(each -> each.matches(CASE))) {
      System.err.println("usage: FileIndexBench ROWS CASE..., such as bitmap/int-1k/point/warm");
      System.exit(2);
    }
    Map<String, byte[]> built = new HashMap<>();
    List<Map<String, Object>> results = new ArrayList<>();
    Path file = Files.createTempFile("file-index", ".index");
    try {
      for (String name : names) {
        String[] parts = name.split("/");
        String index = parts[0] + "/" + parts[1];
        if (!built.containsKey(index)) {
          built.put(index,
              new FileIndexCase(parts[0], parts[1], Integer.parseInt(args[0])).building().call());
        }
        results.addAll(time(name, args[0], Files.write(file, built.get(index))));
      }
    } finally {
      Files.delete(file);
    }
    System.out.print(Json.document(Json.object("paimon", Release.VERSION, "benchmarks", results)));
  }

  /** A result for each measured iteration. JMH's own report goes to standard error. */
  private static List<Map<String, Object>> time(String name, String rows, Path file)
      throws RunnerException {
    Options options = new OptionsBuilder()
                          .include(FileIndexBench.class.getName())
                          .param("name", name)
                          .param("rows", rows)
                          .param("file", file.toString())
                          .shouldFailOnError(true)
                          .build();
    Runner runner = new Runner(
        options, OutputFormatFactory.createFormatInstance(System.err, VerboseMode.NORMAL));
    List<Map<String, Object>> results = new ArrayList<>();
    for (IterationResult iteration :
        runner.runSingle().getAggregatedResult().getIterationResults()) {
      results.add(Json.object("name", "file-index/" + name + "/java", "cpu_time",
          iteration.getSecondaryResults().get("cpuNanos").getScore(), "time_unit", "ns"));
    }
    return results;
  }
}
