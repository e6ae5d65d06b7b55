#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <tarn/global_index/btree_writer.hpp>
#include <tarn/global_index/detail/composite/flat_tuple.hpp>
#include <tarn/global_index/row_sorter.hpp>

namespace tarn::inline v1 {

/// Builds a BTree whose key has several columns, from rows in any order. Uncompressed, its bytes
/// are Java's. After any error it stays failed. Its temporary files are gone when it is.
class CompositeBTreeBuilder {
 public:
  /// `key` is from `index_key`. It refuses a bad type, option or codec now, rather than after the
  /// rows are sorted.
  static Result<CompositeBTreeBuilder> create(const Field& key,
                                              const BTreeWriteOptions& options = {},
                                              SortOptions sort = {}, const Context& context = {}) {
    TARN_TRY(auto codec, detail::TupleCodec::of(key));
    TARN_CHECK(options.check());
    TARN_CHECK(detail::FileOutput::check_codec(options.compression.codec, context));
    return CompositeBTreeBuilder(std::move(codec), options, std::move(sort), context);
  }

  /// Copies `values`, which has one for each of the key's columns. Nothing stands for NULL.
  Status add(std::span<const std::optional<Datum>> values, std::uint64_t row_id) {
    TARN_CHECK(state_);
    if (Status added = add_row(values, row_id); !added) [[unlikely]]
      return state_ = added;
    return {};
  }

  /// Writes the whole file and flushes the sink.
  Result<WrittenIndex> finish(AnySink sink) {
    TARN_CHECK(std::exchange(state_, detail::invalid("the index builder is finished")));
    detail::BTreeEncoder encoder(options_, context_);
    detail::FileOutput out(options_.compression, context_);
    detail::KeyRows ids(detail::BTreeEncoder::keeps_order, context_);
    detail::ByteWriter stored(context_.memory);
    IndexMeta meta;
    std::string flat;  // the key of `ids`
    const auto write_key = [&]() -> Status {
      flat_.decode(flat, tuple_.data(), scratch_);
      stored.clear();
      codec_.encode(detail::view_of(tuple_), stored);
      if (!meta.keys) meta.keys = {Key(as_text(stored.bytes())), Key()};
      TARN_CHECK(ids.finish() ? encoder.add_packed(stored.bytes(), ids.set(), out, sink)
                              : encoder.add(stored.bytes(), ids.list(), out));
      ids.clear();
      if (out.size() < 32 << 10) return {};
      TARN_CHECK(detail::check_cancelled(context_));
      return out.drain_to(sink);
    };
    std::uint64_t row_count = 0;
    TARN_CHECK(sorter_.drain([&](const detail::SortRecord& row) -> Status {
      if (row.key.bytes != flat) {
        if (row_count != 0) TARN_CHECK(write_key());
        flat = row.key.bytes;
      }
      ids.add(row.id);
      ++row_count;
      return {};
    }));
    if (row_count != 0) {
      TARN_CHECK(write_key());
      meta.keys->last = Key(as_text(stored.bytes()));
    }
    TARN_CHECK(encoder.finish(RowSet(), out));
    TARN_CHECK(out.drain_to(sink));
    TARN_CHECK(sink.flush());
    // The metadata holds a key of text as it is, and so it does a tuple's bytes.
    TARN_TRY(ByteVector meta_bytes, meta.serialize(types::string()));
    return WrittenIndex{out.position(), row_count, std::move(meta_bytes)};
  }

 private:
  CompositeBTreeBuilder(detail::TupleCodec codec, const BTreeWriteOptions& options,
                        SortOptions sort, const Context& context)
      : codec_(std::move(codec)),
        flat_(key_columns(codec_.key())),
        options_(options),
        context_(context),
        sorter_(types::bytes(), std::move(sort), context),
        tuple_(codec_.size()),
        scratch_(context.memory) {}

  Status add_row(std::span<const std::optional<Datum>> values, std::uint64_t row_id) {
    if (values.size() != tuple_.size()) {
      return detail::invalid("the key has ", tuple_.size(), " columns, but row ", row_id, " has ",
                             values.size(), " values");
    }
    TARN_CHECK(detail::check_row_id(row_id));
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i] && detail::is_null_component(*values[i])) return outside_type(i, row_id);
      tuple_[i] = values[i].value_or(detail::null_component);
    }
    scratch_.clear();
    const std::size_t taken = flat_.encode(detail::view_of(tuple_), scratch_);
    if (taken != tuple_.size()) return outside_type(taken, row_id);
    return sorter_.add(as_text(scratch_.bytes()), row_id);
  }

  Error outside_type(std::size_t i, std::uint64_t row_id) const {
    const Field& column = key_columns(codec_.key())[i];
    return detail::key_outside_type(column.type, row_id).within("column " + quote(column.name));
  }

  detail::TupleCodec codec_;
  detail::FlatTuples flat_;
  BTreeWriteOptions options_;
  Context context_;
  detail::RowSorter sorter_;
  detail::Tuple tuple_;
  detail::ByteWriter scratch_;
  Status state_;
};

}  // namespace tarn::inline v1
