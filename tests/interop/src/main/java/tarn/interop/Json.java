package tarn.interop;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** JSON in a layout that is stable and easy to diff. */
final class Json {
  // Jackson's own double writer gives the same digits on every JDK.
  private static final JsonMapper MAPPER =
      JsonMapper.builder().enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER).build();

  private Json() {}

  /** An object that keeps its keys in the given order. */
  static Map<String, Object> object(Object... keysAndValues) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      object.put((String) keysAndValues[i], keysAndValues[i + 1]);
    }
    return object;
  }

  static JsonNode parse(String text) throws IOException {
    return MAPPER.readTree(text);
  }

  /** The value on one line. */
  static String text(Object value) {
    try {
      return MAPPER.writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A file's text: a line for each top-level key, and for each object in a list. */
  static String document(Object value) {
    if (value instanceof Map<?, ?> object) {
      return object.entrySet()
          .stream()
          .map(entry -> " " + text(entry.getKey()) + ": " + lines(entry.getValue(), " "))
          .collect(Collectors.joining(",\n", "{\n", "\n}\n"));
    }
    return lines(value, "") + "\n";
  }

  private static String lines(Object value, String indent) {
    if (value instanceof List<?> list && !list.isEmpty() && list.get(0) instanceof Map) {
      return list.stream()
          .map(element -> indent + " " + text(element))
          .collect(Collectors.joining(",\n", "[\n", "\n" + indent + "]"));
    }
    return text(value);
  }
}
