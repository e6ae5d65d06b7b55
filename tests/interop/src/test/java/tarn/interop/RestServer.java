package tarn.interop;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.options.Options;
import org.apache.paimon.rest.RESTCatalog;
import org.apache.paimon.rest.RESTCatalogServer;
import org.apache.paimon.rest.auth.BearTokenAuthProvider;
import org.apache.paimon.rest.responses.ConfigResponse;

/**
 * Paimon's own REST server on loopback. Java reaches it directly, and tarn through a proxy that can
 * inject faults.
 */
final class RestServer implements AutoCloseable {
  static final String TOKEN = "made-up-catalog-token";
  static final String WAREHOUSE = "my lake&co";

  record Reply(int status, String body) {}

  /** Answers one request in the server's place. Null closes the connection instead. */
  interface Fault {
    Reply answer(Callable<Reply> server) throws Exception;
  }

  /** Each meets one request of its kind, in turn. */
  final Queue<Fault> commitFaults = new ConcurrentLinkedQueue<>();
  final Queue<Fault> readFaults = new ConcurrentLinkedQueue<>();
  /** The bodies of tarn's commits. */
  final List<String> commits = new CopyOnWriteArrayList<>();
  volatile UnaryOperator<String> rewrite = body -> body;

  private final RESTCatalogServer server;
  private final HttpServer proxy;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  RestServer(Path folder) throws IOException {
    server = new RESTCatalogServer(folder.toString(), new BearTokenAuthProvider(TOKEN),
        new ConfigResponse(Map.of("prefix", "p 1", "warehouse", WAREHOUSE), Map.of()), WAREHOUSE);
    server.start();
    proxy = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
    proxy.createContext("/", this::relay);
    proxy.setExecutor(threads);
    proxy.start();
  }

  String directUrl() {
    return server.getUrl();
  }

  String proxyUrl() {
    return "http://127.0.0.1:" + proxy.getAddress().getPort();
  }

  Catalog catalog() {
    return new RESTCatalog(CatalogContext.create(Options.fromMap(Map.of(
        "uri", directUrl(), "warehouse", WAREHOUSE, "token.provider", "bear", "token", TOKEN))));
  }

  private void relay(HttpExchange exchange) throws IOException {
    try (exchange) {
      String body = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
      if (!body.isEmpty()) {
        commits.add(body);
      }
      Fault fault = (body.isEmpty() ? readFaults : commitFaults).poll();
      Callable<Reply> behind = () -> forward(exchange, body);
      Reply reply = fault == null ? behind.call() : fault.answer(behind);
      if (reply != null) {
        byte[] bytes = reply.body().getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(reply.status(), bytes.length == 0 ? -1 : bytes.length);
        exchange.getResponseBody().write(bytes);
      }
    } catch (Exception e) {
      throw new IOException(e);
    }
  }

  private Reply forward(HttpExchange exchange, String body) throws Exception {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(directUrl()).resolve(exchange.getRequestURI()));
    if (!body.isEmpty()) {
      request.POST(HttpRequest.BodyPublishers.ofString(body));
    }
    String authorization = exchange.getRequestHeaders().getFirst("Authorization");
    if (authorization != null) {
      request.header("Authorization", authorization);
    }
    HttpResponse<String> reply = client.send(request.build(), HttpResponse.BodyHandlers.ofString());
    return new Reply(reply.statusCode(), rewrite.apply(reply.body()));
  }

  @Override
  public void close() throws IOException {
    proxy.stop(0);
    threads.shutdownNow();
    server.shutdown();
  }
}
