#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/arrow/detail/array_builder.hpp>
#include <tarn/scan/detail/answers/known_values.hpp>
#include <tarn/scan/detail/answers/top_guess.hpp>

namespace tarn::inline v1 {

/// What a batch of keys has in each row.
enum class KeyForm : std::uint8_t {
  values,        ///< The value of a row of the result.
  with_row_ids,  ///< That, and `_ROW_ID`.
  distinct,      ///< A value, which may be NULL, and `_COUNT`: how many rows have it.
};

/// A query that needs just one column, or some of a composite key. Later releases add members, so
/// set them by name.
struct KeyRequest {
  std::string column{};
  KeyForm form = KeyForm::with_row_ids;
  /// Absent: any order will do. Distinct values then ascend, with NULL last.
  std::optional<SortOrder> order{};
  /// Only this many of the first rows are needed, as in `plan_first_rows`. It takes an order, and
  /// cannot go with `KeyForm::distinct`.
  std::optional<std::uint64_t> limit{};
  std::size_t batch_size = 8192;  ///< The most rows in a batch: from 1 to 2^24.
  bool exact_summary = false;     ///< As in `Aggregates`.
  /// These follow `column` in each row. The order is that of `column` alone, and a distinct value
  /// is one of all the columns.
  std::vector<std::string> extra_columns{};
};

/// Gives the values of some columns as Arrow batches, from global indexes and from files whose
/// metadata shows that they hold one value. It reads no data file. It has one owner.
class IndexKeyReader {
 public:
  /// It plans the query, and opens the indexes. `context` serves this query alone. Its memory must
  /// outlive the reader, the batches and the splits.
  static Result<IndexKeyReader> open(const SnapshotView& view, const Query& query,
                                     const KeyRequest& request, const Context& context) {
    using namespace detail;
    TARN_CHECK(check(request));
    std::vector<std::string> names{request.column};
    names.insert(names.end(), request.extra_columns.begin(), request.extra_columns.end());
    Schema columns;
    for (const std::string& name : names) {
      if (find_field(columns, name)) return invalid("column ", quote(name), " is asked for twice");
      TARN_TRY(Field column, ordered_column(view.schema(), name));
      columns.push_back(std::move(column));
    }
    std::optional<TopN> top;
    if (request.limit)
      top = {*request.limit, request.order->descending, request.order->nulls_first};
    Query widened = query;
    if (widened.columns)
      widened.columns->insert(widened.columns->end(), names.begin(), names.end());
    TARN_TRY(auto planned,
             top ? plan_for_top(view, widened, columns[0], *top, request.exact_summary, context)
                 : PlannedRows::whole(view, widened, {names.data(), 1}, !request.exact_summary,
                                      context));
    IndexKeyReader out(request, columns, context);
    const Sorting sorting = request.form == KeyForm::distinct ? Sorting::every_column
                            : request.order                   ? Sorting::first_column
                                                              : Sorting::nothing;
    ShardMerge::Rules rules{.with_ids = request.form == KeyForm::with_row_ids};
    if (sorting != Sorting::nothing) rules.order = out.order_;
    Field key = index_key(std::move(columns));
    if (is_composite_key(key)) out.tuples_ = flat_tuples_for(key, rules.order);
    out.stream_ = std::make_unique<KnownValues>(std::move(planned), std::move(key), rules, sorting);
    TARN_TRY(out.left_, out.stream_->start(top));
    return out;
  }

  /// The columns of the batches: those asked for, and then any `_ROW_ID` or `_COUNT`. A timestamp
  /// has at least the milliseconds that Paimon keeps. `schema_to_arrow` gives their Arrow schema.
  const Schema& columns() const { return columns_; }

  /// The rows that no batch speaks for, which the host must read. They are in no order, and may
  /// have values that the batches have too.
  const std::vector<PlannedSplit>& left() const { return left_; }

  /// Of the plan, with the rows of the batches among those selected.
  const PlanSummary& summary() const { return stream_->planned().summary(); }

  /// A struct array that is not empty, or nothing after the last. An error is final.
  Result<std::optional<ArrowOwner<ArrowArray>>> next() {
    // A call that fails, or that a host's exception ends, may have lost rows.
    TARN_CHECK(status_);
    status_ = Error(ErrorCode::io, "reading keys was ended by an exception");
    auto batch = read_batch();
    status_ = batch ? Status() : Status(batch.error());
    stream_->planned().report_work();
    return batch;
  }

 private:
  using Builder = detail::ScalarArrayBuilder;

  static Status check(const KeyRequest& request) {
    if (request.batch_size == 0 || request.batch_size > 1 << 24)
      return detail::invalid("a batch must hold from 1 to 2^24 rows, not ", request.batch_size);
    if (request.limit && (!request.order || request.form == KeyForm::distinct))
      return detail::invalid("a limit on keys needs an order, and cannot count distinct values");
    return {};
  }

  IndexKeyReader(const KeyRequest& request, const Schema& columns, const Context& context)
      : form_(request.form),
        batch_size_(request.batch_size),
        order_(columns[0].type, request.order.value_or(SortOrder()), context.float_order),
        columns_(columns),
        tuple_(columns.size()),
        tuple_text_(context.memory) {
    for (Field& column : columns_) {
      DataType& type = column.type;
      if (type.is_timestamp() && type.precision() < 3)
        type = type.kind() == TypeKind::timestamp ? types::timestamp(3) : types::timestamp_ltz(3);
      type = type.with_nullable(true);
    }
    if (form_ == KeyForm::values) return;
    columns_.push_back({form_ == KeyForm::distinct ? "_COUNT" : std::string(detail::row_id_column),
                        types::bigint().with_nullable(false)});
  }

  Result<std::optional<ArrowOwner<ArrowArray>>> read_batch() {
    if (rows_.count == 0) TARN_CHECK(stream_->next(rows_));
    if (rows_.count == 0) return std::nullopt;
    std::pmr::memory_resource* memory = stream_->planned().context().memory;
    std::vector<Builder> keys;
    for (const Field& column : std::span(columns_).first(tuple_.size())) {
      TARN_TRY(Builder values, Builder::create(column.type, batch_size_, memory));
      keys.push_back(std::move(values));
    }
    TARN_TRY(Builder numbers,
             Builder::create(types::bigint(), form_ == KeyForm::values ? 0 : batch_size_, memory));
    while (rows_.count != 0 && !is_any_full(keys)) {
      const std::size_t before = keys[0].size();
      const std::uint64_t count = form_ == KeyForm::distinct ? 1 : rows_.count;
      TARN_CHECK(tuples_ ? add_tuples(count, keys) : add_values(count, keys[0]));
      if (form_ == KeyForm::distinct) {
        TARN_TRY(const std::uint64_t equal, count_equal_rows());
        numbers.add_bigint(equal);
        continue;
      }
      const std::size_t added = keys[0].size() - before;
      if (form_ == KeyForm::with_row_ids)
        numbers.add_bigints(rows_.first_id, rows_.ids.first(added));
      rows_.drop_first(added);
      if (rows_.count == 0) TARN_CHECK(stream_->next(rows_));
    }
    detail::ArrowArrayParts batch{.length = keys[0].size()};
    batch.buffers.emplace_back(memory);
    for (Builder& values : keys) batch.children.push_back(std::move(values).finish());
    if (form_ != KeyForm::values) batch.children.push_back(std::move(numbers).finish());
    return detail::make_arrow_array(std::move(batch));
  }

  static bool is_any_full(const std::vector<Builder>& builders) {
    return std::any_of(builders.begin(), builders.end(), std::mem_fn(&Builder::is_full));
  }

  Error out_of_range(std::size_t column) const {
    return detail::unsupported("column ", quote(columns_[column].name),
                               " has a value that is outside the range of its Arrow type");
  }

  /// These two add up to `count` of the present rows, until an array is full.
  Status add_values(std::uint64_t count, Builder& out) const {
    if (rows_.key)
      return out.add_many(rows_.key, rows_.key_step, count) ? Status() : out_of_range(0);
    for (std::uint64_t i = 0; i < count && !out.is_full(); ++i) out.add_null();
    return {};
  }

  Status add_tuples(std::uint64_t count, std::vector<Builder>& out) {
    for (std::uint64_t row = 0; row < count && !is_any_full(out); ++row) {
      if (row == 0 || rows_.key_step != 0)
        tuples_->decode(rows_.key[row].bytes, tuple_.data(), tuple_text_);
      for (std::size_t i = 0; i < out.size(); ++i) {
        if (detail::is_null_component(tuple_[i])) {
          out[i].add_null();
        } else if (!out[i].add(tuple_[i])) {
          return out_of_range(i);
        }
      }
    }
    return {};
  }

  /// Passes all the rows that tie with the present ones.
  Result<std::uint64_t> count_equal_rows() {
    const auto rank = [&] { return rows_.key ? *rows_.key : order_.null(); };
    counted_.number = rank().number;
    counted_.bytes.assign(rank().bytes);
    std::uint64_t count = 0;
    while (rows_.count != 0 && !order_.before(counted_, rank())) {
      count += rows_.count;
      TARN_CHECK(stream_->next(rows_));
    }
    return count;
  }

  KeyForm form_;
  std::size_t batch_size_;
  ValueOrder order_;
  Schema columns_;
  std::optional<detail::FlatTuples> tuples_;  // for several columns
  std::vector<Datum> tuple_;                  // one value of each
  detail::ByteWriter tuple_text_;
  std::unique_ptr<detail::KnownValues> stream_;
  std::vector<PlannedSplit> left_;
  detail::KnownValues::Rows rows_;  // those that are still to be given of the stream's last
  Key counted_;
  Status status_;
};

}  // namespace tarn::inline v1
