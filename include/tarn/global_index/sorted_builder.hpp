#pragma once

#include <cstdint>
#include <utility>

#include <tarn/global_index/row_sorter.hpp>
#include <tarn/global_index/sorted_writer.hpp>

namespace tarn::inline v1 {

/// Builds a BTree or bitmap global index from rows in any order. After any error it stays failed.
/// Its temporary files are gone when it is.
template <class Encoder>
class SortedIndexBuilder {
 public:
  using WriteOptions = typename Encoder::WriteOptions;

  /// Refuses a bad type, option or codec now, rather than after the rows are sorted.
  static Result<SortedIndexBuilder> create(const DataType& key_type,
                                           const WriteOptions& options = {}, SortOptions sort = {},
                                           const Context& context = {}) {
    MemorySink unused;
    AnySink sink(unused);
    TARN_CHECK(Writer::create(sink, key_type, options, context));
    return SortedIndexBuilder(key_type, options, std::move(sort), context);
  }

  /// Copies `key`.
  Status add(const Datum& key, std::uint64_t row_id) {
    TARN_CHECK(state_);
    if (row_id > max_row_id) [[unlikely]]
      return state_ = detail::check_row_id(row_id);
    if (!domain_.contains(key)) [[unlikely]]
      return state_ = detail::key_outside_type(type_, row_id);
    if (Status added = sorter_.add(key, row_id); !added) [[unlikely]]
      return state_ = added;
    return {};
  }

  Status add_null(std::uint64_t row_id) {
    TARN_CHECK(state_);
    TARN_CHECK(state_ = detail::check_row_id(row_id));
    nulls_.add(row_id);
    return {};
  }

  /// Writes the whole file and flushes the sink.
  Result<WrittenIndex> finish(AnySink sink) {
    TARN_CHECK(std::exchange(state_, detail::invalid("the index builder is finished")));
    TARN_TRY(Writer writer, Writer::create(sink, type_, options_, context_));
    TARN_CHECK(writer.add_nulls(std::move(nulls_).finish()));
    TARN_CHECK(
        sorter_.drain([&](const detail::SortRecord& row) { return writer.add(row.key, row.id); }));
    return writer.finish();
  }

 private:
  using Writer = SortedIndexWriter<Encoder, AnySink>;

  SortedIndexBuilder(const DataType& type, const WriteOptions& options, SortOptions sort,
                     const Context& context)
      : type_(type),
        domain_(type),
        options_(options),
        context_(context),
        sorter_(type, std::move(sort), context),
        nulls_(context) {}

  DataType type_;
  detail::Domain domain_;
  WriteOptions options_;
  Context context_;
  detail::RowSorter sorter_;
  RowSetBuilder nulls_;
  Status state_;
};

}  // namespace tarn::inline v1
