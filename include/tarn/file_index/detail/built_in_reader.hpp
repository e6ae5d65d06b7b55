#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <tarn/file_index/detail/bitmap/reader.hpp>
#include <tarn/file_index/detail/bloom/filter.hpp>
#include <tarn/file_index/detail/bsi/reader.hpp>
#include <tarn/file_index/detail/built_in_types.hpp>
#include <tarn/file_index/detail/range_bitmap/reader.hpp>
#include <tarn/file_index/index_type.hpp>

namespace tarn::inline v1::detail::file_index {

/// Joins the reader of one format to a source. `Format` answers filters on keys rather than on
/// values, and is handed a `Payload<S>` for each call: only its functions that read depend on `S`.
template <class Format, Source S>
class BuiltInReader final : public PayloadReader {
 public:
  BuiltInReader(PayloadPlace<S> place, const DataType& type, const Context& context)
      : place_(std::move(place)), context_(context), layout_(type), format_(layout_) {}
  BuiltInReader(BuiltInReader&&) = delete;  // the format borrows the layout

  /// Reads the header. Call it once, before anything else.
  Status open(const Context& context) { return format_.open(payload(context)); }

  Result<Match> query(const ColumnFilter& filter) const override {
    return query_with(filter, context_);
  }
  Result<Match> top_n(const TopN& order, const RowSet* among) const override {
    return top_n_with(order, among, context_);
  }
  std::optional<std::uint64_t> row_count() const override { return format_.row_count(); }

 private:
  Payload<S> payload(const Context& context) const { return {place_, context, context_.memory}; }

  Result<Match> query_with(const ColumnFilter& filter, const Context& context) const override {
    if (layout_.is_scaled()) return query_scaled(filter, context);
    return format_.query(filter, payload(context));
  }

  [[gnu::noinline]] Result<Match> query_scaled(const ColumnFilter& filter,
                                               const Context& context) const {
    const auto [keys, exact] = layout_.rescale(filter);
    TARN_TRY(Match match, format_.query(keys, payload(context)));
    return exact || match.is_unknown() ? std::move(match)
                                       : Match::superset(std::move(match).rows());
  }

  Result<Match> top_n_with([[maybe_unused]] const TopN& order, [[maybe_unused]] const RowSet* among,
                           [[maybe_unused]] const Context& context) const override {
    if constexpr (requires { format_.top_n(order, among, payload(context)); }) {
      return format_.top_n(order, among, payload(context));
    } else {
      return Match::unknown();
    }
  }

  PayloadPlace<S> place_;
  Context context_;
  KeyLayout layout_;
  Format format_;
};

/// Whether `open_built_in` may be called, which takes no read to find out.
inline Status check_built_in(std::string_view name, const DataType& type, std::uint64_t size) {
  TARN_CHECK(check_column_type(name, type));
  return check_payload_size(size);
}

/// `place` has its head. The reader keeps `own`, and reads the rest of its header with `call`.
template <Source S>
Result<std::unique_ptr<PayloadReader>> open_built_in(std::string_view name, PayloadPlace<S> place,
                                                     const DataType& type, const Context& own,
                                                     const Context& call) {
  Result<std::unique_ptr<PayloadReader>> opened = nullptr;
  visit_built_in(name, [&]<class Entry>(const Entry& /*entry*/) {
    auto reader =
        std::make_unique<BuiltInReader<typename Entry::Reader, S>>(std::move(place), type, own);
    if (Status status = reader->open(call)) {
      *opened = std::move(reader);
    } else {
      opened = std::move(status).error();
    }
  });
  return opened;
}

}  // namespace tarn::inline v1::detail::file_index
