#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

#include <tarn/codec/all.hpp>
#include <tarn/global_index/btree_writer.hpp>
#include <tarn/io/file_sink.hpp>
#include <tarn/simd/dispatch.hpp>
#include <tarn/types/predicate.hpp>

#include "support/ok.hpp"
#include "support/random.hpp"

// The BTree benchmark's data. BTreeBench.java makes the same keys, so Java can time the same files.

namespace tarn::bench {

using test::ok;

inline Context fast_context() { return {.codecs = &all_codecs, .kernels = &dispatched_kernels()}; }

/// Every row has an ordinal, and keys ascend strictly with it.
class DataSet {
 public:
  DataSet(std::string name, std::uint32_t rows)
      : name_(std::move(name)),
        rows_by_key_(rows),
        distinct_(name_.starts_with("int-100k")  ? 100'000
                  : name_.starts_with("int-100") ? 100
                                                 : rows) {
    test::Random random(42);
    std::vector<std::uint32_t> ordinals(rows);
    std::iota(ordinals.begin(), ordinals.end(), 0);
    if (name_.starts_with("int")) {
      for (auto& ordinal : ordinals) ordinal = static_cast<std::uint32_t>(random.below(distinct_));
    } else if (name_ != "bigint-sorted") {
      random.shuffle(ordinals);
    }
    first_of_.resize(distinct_ + 1);
    for (const std::uint32_t ordinal : ordinals) ++first_of_[ordinal + 1];
    std::partial_sum(first_of_.begin(), first_of_.end(), first_of_.begin());
    std::vector<std::uint32_t> next = first_of_;
    for (std::uint32_t row = 0; row < rows; ++row) rows_by_key_[next[ordinals[row]]++] = row;
    if (type().is_text()) make_text_keys();
  }

  const std::string& name() const { return name_; }
  std::uint32_t row_count() const { return static_cast<std::uint32_t>(rows_by_key_.size()); }
  std::uint32_t distinct() const { return distinct_; }

  DataType type() const {
    if (name_.starts_with("string")) return types::string();
    return name_.starts_with("int") ? types::integer() : types::bigint();
  }

  Datum key(std::uint32_t ordinal) const {
    if (text_.empty()) return ordinal;
    return std::string_view(text_).substr(text_size * ordinal, text_size);
  }
  Value literal(std::uint32_t ordinal) const {
    return text_.empty() ? Value(ordinal) : Value(key(ordinal).bytes);
  }

  /// The rows whose ordinals lie from `first` to `last`.
  std::span<const std::uint32_t> rows_of(std::uint32_t first, std::uint32_t last) const {
    return std::span(rows_by_key_)
        .subspan(first_of_[first], first_of_[last + 1] - first_of_[first]);
  }

  BTreeWriteOptions write_options() const {
    return {.compression = {name_.ends_with("zstd") ? Compression::zstd : Compression::none},
            .file_version = name_.ends_with("v2") ? 2U : 1U};
  }

  WrittenIndex write(FileSink& file) const {
    auto writer = ok(BTreeWriter<FileSink>::create(file, type(), write_options(), fast_context()));
    for (std::uint32_t ordinal = 0; ordinal < distinct_; ++ordinal) {
      for (const std::uint32_t row : rows_of(ordinal, ordinal)) ok(writer.add(key(ordinal), row));
    }
    return ok(writer.finish());
  }

 private:
  static constexpr std::size_t text_size = 16;

  void make_text_keys() {
    const std::uint64_t step = UINT64_MAX / std::max<std::uint32_t>(distinct_, 10'000'000);
    text_.reserve(text_size * distinct_);
    for (std::uint64_t ordinal = 0; ordinal < distinct_; ++ordinal) {
      std::byte number[8];
      detail::store_be<std::uint64_t>(number, ordinal * step + test::Random(ordinal).below(step));
      text_ += to_hex(number);
    }
  }

  std::string name_;
  std::vector<std::uint32_t> rows_by_key_;
  std::uint32_t distinct_;
  std::vector<std::uint32_t> first_of_;  // each ordinal's place in `rows_by_key_`
  std::string text_;
};

/// One query, as inclusive ranges of ordinals.
using Ordinals = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

/// The queries of a workload, which its iterations take in turn.
inline std::vector<Ordinals> queries_of(const DataSet& data, const std::string& workload) {
  if (workload.starts_with("range-")) {
    const auto basis_points =
        static_cast<std::uint64_t>(std::lround(100 * std::stod(workload.substr(6))));
    const std::uint32_t first = basis_points > 7'500 ? 0 : data.distinct() / 4;
    const auto keys = static_cast<std::uint32_t>(data.distinct() * basis_points / 10'000);
    return {{{first, first + std::max(keys, 1U) - 1}}};
  }
  if (workload.starts_with("top-")) {  // the smallest keys, with about that many rows
    const std::uint64_t keys = std::stoull(workload.substr(4)) * data.distinct() / data.row_count();
    return {
        {{0, static_cast<std::uint32_t>(std::clamp<std::uint64_t>(keys, 1, data.distinct()) - 1)}}};
  }
  test::Random random(7);
  std::vector<Ordinals> queries(workload == "point" ? 1000 : 1);
  const std::size_t keys = workload == "point" ? queries.size() : std::stoul(workload.substr(3));
  for (std::size_t i = 0; i < keys; ++i) {
    const auto ordinal = static_cast<std::uint32_t>(random.below(data.distinct()));
    queries[i % queries.size()].emplace_back(ordinal, ordinal);
  }
  return queries;
}

inline Predicate predicate_of(const DataSet& data, const Ordinals& query) {
  const Column column("k");
  const auto [first, last] = query[0];
  if (query.size() == 1) {
    return first == last ? column == data.literal(first)
                         : column.between(data.literal(first), data.literal(last));
  }
  std::vector<Value> values;
  for (const auto& point : query) values.push_back(data.literal(point.first));
  return column.in(std::move(values));
}

}  // namespace tarn::bench
