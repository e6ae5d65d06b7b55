#pragma once

#include <optional>
#include <string>
#include <vector>

#include <tarn/global_index/fm_reader.hpp>
#include <tarn/global_index/fm_writer.hpp>

#include "global_index/harness.hpp"
#include "global_index/oracle.hpp"
#include "support/random.hpp"
#include "support/suffix_sorter.hpp"

namespace tarn::test::fm {

using Texts = std::vector<std::optional<std::string>>;

inline Field text_column() { return {"k", types::string()}; }

/// An fm index of the column `k`, in memory, beside its values.
struct Indexed {
  explicit Indexed(Texts values, const FmWriteOptions& options = {},
                   SuffixSorter sorter = best_sorter)
      : texts(std::move(values)) {
    MemorySink sink;
    FmWriter writer = ok(FmWriter::create(sink, sorter, options, full_context()));
    for (const auto& text : texts) ok(text ? writer.add(*text) : writer.add_null());
    written = ok(writer.finish());
    bytes = sink.take();
  }

  FmReader open(const Context& context = full_context(), const FmReadOptions& options = {}) const {
    return ok(FmReader::open(MemorySource(Bytes(bytes)), text_column(), context, options));
  }

  RowSet scan(const Predicate& where) const {
    RowSet rows;
    for (std::size_t row = 0; row < texts.size(); ++row) {
      const Value value = texts[row] ? Value(*texts[row]) : Value();
      if (Oracle(FloatOrder::paimon).evaluate(where, value) == true) rows.add(row);
    }
    return rows;
  }

  Texts texts;
  WrittenIndex written;
  ByteVector bytes;
};

inline Predicate where(std::string_view text) {
  const Field column = text_column();
  return ok(parse_predicate(text, {&column, 1}));
}

/// Lines of 40 bytes that all have "GET", and of which each has its own "id=<row>;".
inline Texts log_lines(std::size_t count) {
  Random random(3);
  Texts lines;
  for (std::size_t row = 0; row < count; ++row) {
    std::string line = detail::concat("GET id=", row, "; ");
    while (line.size() < 40) line += static_cast<char>('a' + random.below(26));
    lines.emplace_back(std::move(line));
  }
  return lines;
}

}  // namespace tarn::test::fm
