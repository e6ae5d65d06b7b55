#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <tarn/codec/all.hpp>
#include <tarn/io/source.hpp>
#include <tarn/rows/match.hpp>
#include <tarn/rows/serialization.hpp>
#include <tarn/simd/dispatch.hpp>

#include "support/faults.hpp"

// A target feeds one parser. libFuzzer, the sweeps of damage and the sweeps of faults all run it.

namespace tarn::test::fuzz {

inline void require(bool holds, std::string_view promise) {
  if (!holds) throw std::logic_error("broken: " + std::string(promise));
}

/// As a file:  lines of text | NUL | body.  The lines say how to read the body and what to ask.
struct Input {
  std::vector<std::string> lines{};
  ByteVector body{};

  static Input parse(Bytes file) {
    const std::size_t end = as_text(file).find('\0');
    if (end == std::string_view::npos) return {{}, {file.begin(), file.end()}};
    const Bytes rest = file.subspan(end + 1);
    Input input{{""}, {rest.begin(), rest.end()}};
    for (const char c : as_text(file.first(end))) {
      c == '\n' ? static_cast<void>(input.lines.emplace_back()) : input.lines.back().push_back(c);
    }
    return input;
  }

  std::string to_file() const {
    std::string file;
    for (const std::string& text : lines) file += (&text == lines.data() ? "" : "\n") + text;
    return file + '\0' + std::string(as_text(body));
  }

  std::string line(std::size_t i) const { return i < lines.size() ? lines[i] : ""; }
  std::span<const std::string> lines_from(std::size_t i) const {
    return std::span(lines).subspan(std::min(i, lines.size()));
  }
};

inline std::string digest(const RowSet& rows) {
  return std::string(as_text(serialize_roaring64(rows)));
}
inline std::string digest(const Match& match) {
  return std::string(to_string(match.kind())) + (match.is_unknown() ? "" : digest(match.rows()));
}
inline std::string digest(const std::string& text) { return text; }
/// Of what is only a step towards answers, such as a reader.
std::string digest(const auto& /*other*/) { return {}; }

/// The host of one run. It lends memory and storage that can fail, and keeps the answers.
class Probe {
 public:
  static constexpr int read_fault = 503;

  explicit Probe(const Codecs& codecs = all_codecs)
      : context{.memory = &memory,
                .limits = {.max_block_bytes = 1 << 20,
                           .max_payload_bytes = 4 << 20,
                           .max_metadata_bytes = 1 << 20,
                           .max_type_nodes = 10'000},
                .codecs = &codecs,
                .kernels = &dispatched_kernels()} {}

  Status count_read() {
    if (reads++ != failing_read) return {};
    return Error(ErrorCode::io, "throttled", read_fault);
  }

  /// Each read is a heap block of its exact size, so that AddressSanitizer sees any overrun.
  AnySource source(Bytes bytes) { return Copying{this, bytes}; }

  /// Checks the form of an error, and keeps the outcome for comparing with another run's.
  template <class T>
  Result<T> ask(const std::string& question, Result<T> result) {
    if (!check(result)) {
      answers.insert_or_assign(question, result.error());
    } else if constexpr (!std::is_void_v<T>) {
      answers.insert_or_assign(question, digest(*result));
    }
    return result;
  }
  template <class T>
  void note(const std::string& question, Result<T> result) {
    static_cast<void>(ask(question, std::move(result)));
  }

  /// Whatever the input, a message is one line of printable text.
  template <class T>
  static bool check(const Result<T>& result) {
    if (result.ok()) return true;
    const std::string& message = result.error().message();
    const auto is_control = [](unsigned char c) { return c < 0x20 || c == 0x7f; };
    require(!message.empty() && detail::is_utf8(message) &&
                std::none_of(message.begin(), message.end(), is_control),
            "a message is printable: " + message);
    return false;
  }

  MeteredMemory memory;
  Context context;
  std::size_t reads = 0;
  std::size_t failing_read = SIZE_MAX;
  std::map<std::string, Result<std::string>> answers;

 private:
  struct Copying {
    Probe* probe;
    Bytes bytes;

    std::uint64_t size() const { return bytes.size(); }
    Result<Buffer> read(Extent extent, const Context& /*context*/) const {
      require(extent.lies_within({0, size()}), "a read lies inside the file");
      TARN_CHECK(probe->count_read());
      const Bytes part = bytes.subspan(extent.offset, extent.size);
      return Buffer::adopt({part.begin(), part.end()});
    }
  };
};

struct Target {
  enum class Kind : std::uint8_t {
    parser,
    /// It is fuzzed with a CRC-32 that is always 0, and seeds to match, or no change would get in.
    checksummed_parser,
    /// The body is a tape of choices, from which it makes valid input.
    differential,
  };

  std::string name;
  void (*run)(const Input&, Probe&);
  std::vector<Input> (*seeds)();
  Kind kind = Kind::parser;

  const Codecs& fuzzing_codecs() const;
  std::vector<Input> fuzzing_seeds() const;
  /// The parts of a valid body that a checksum covers.
  std::vector<Extent> checksummed_parts(const Input& input) const;
};

const std::vector<Target>& all_targets();

std::vector<Target> index_targets();
std::vector<Target> fm_targets();
std::vector<Target> split_targets();
std::vector<Target> table_targets();
std::vector<Target> sidecar_targets();
std::vector<Target> key_index_targets();
std::vector<Target> catalog_targets();
std::vector<Target> type_targets();
std::vector<Target> c_targets();
std::vector<Target> differential_targets();

}  // namespace tarn::test::fuzz
