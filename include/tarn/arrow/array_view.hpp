#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/arrow/detail/format.hpp>
#include <tarn/core/context.hpp>

namespace tarn::inline v1 {

/// Reads an array of the Arrow C data interface in place. It borrows the schema and the array.
/// Rows count from 0 whatever the array's offset, and dictionary and run-end encodings are hidden.
class ArrowView {
 public:
  /// Some rows of a child.
  struct Elements {
    std::size_t first = 0;
    std::size_t count = 0;
  };

  /// Checks all that the interface lets a consumer check: buffers, children, offsets and dictionary
  /// indexes. It does not state the sizes of buffers, so those are the producer's promise.
  static Result<ArrowView> of(const ArrowSchema& schema, const ArrowArray& array,
                              const Limits& limits = {}) {
    return make(schema, array, limits, 0);
  }

  /// One column of a record batch, leaving the others unread and unchecked.
  static Result<ArrowView> of_column(const ArrowSchema& schema, const ArrowArray& batch,
                                     std::string_view name, const Limits& limits = {}) {
    TARN_TRY(auto views, of_columns(schema, batch, {&name, 1}, limits));
    return std::move(views[0]);
  }

  /// As `of_column`, for each of `names`, in one pass over the batch's columns.
  static Result<std::vector<ArrowView>> of_columns(const ArrowSchema& schema,
                                                   const ArrowArray& batch,
                                                   std::span<const std::string_view> names,
                                                   const Limits& limits = {}) {
    TARN_TRY(const ArrowView parent, make_node(schema, batch));
    if (parent.format_.layout != Layout::structure) {
      return detail::invalid("a batch must be an Arrow struct");
    }
    std::map<std::string_view, std::int64_t> positions;
    for (const std::string_view name : names) positions.emplace(name, -1);
    for (std::int64_t i = schema.n_children; i-- > 0;) {  // so that the first of a name wins
      const auto wanted = positions.find(detail::arrow_name(*schema.children[i]));
      if (wanted != positions.end()) wanted->second = i;
    }
    std::vector<ArrowView> views;
    for (const std::string_view name : names) {
      if (positions[name] < 0) return detail::invalid("the batch has no column ", quote(name));
      TARN_TRY(ArrowView view, parent.make_child(schema, batch, positions[name], limits, 0));
      views.push_back(std::move(view));
    }
    return views;
  }

  std::string_view name() const { return name_; }
  std::size_t size() const { return size_; }

  /// Whether every value is one of `type`. Call it before reading values as that type. Integers may
  /// be narrower, times have any unit, and a list may stand for a vector, whose lengths the caller
  /// then checks. A row's fields are matched by name.
  Status check_type(const DataType& type) const {
    if (is_encoded()) return children_.back().check_type(type);
    if (format_.layout == Layout::all_null && type.is_scalar()) return {};
    if (!resembles(type)) {
      return detail::invalid("the Arrow format ", quote(format_text_), " cannot be read as ",
                             printable(type.to_string()));
    }
    const auto fields = type.children();
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const ArrowView* child = type.kind() == TypeKind::row ? find(fields[i].name) : &children_[i];
      if (!child) return detail::invalid("the Arrow struct has no field ", quote(fields[i].name));
      TARN_CHECK(child->check_type(fields[i].type).within("field " + quote(fields[i].name)));
    }
    return {};
  }

  bool holds_timestamps() const {
    return is_encoded() ? children_.back().holds_timestamps() : format_.type.is_timestamp();
  }

  bool is_null(std::size_t row) const {
    TARN_ASSERT(row < size_);
    if (is_masked(row) || format_.layout == Layout::all_null) return true;
    return is_encoded() && children_.back().is_null(decode(row));
  }

  /// Of a scalar array, at a row that is not null. Its bytes lie in the array.
  Datum value(std::size_t row) const {
    TARN_ASSERT(row < size_);
    const std::size_t slot = offset_ + row;
    switch (format_.layout) {
      case Layout::bits:
        return bit(data_, slot);
      case Layout::floating:
        return format_.width == 4 ? Datum::of_float(load<float>(slot))
                                  : Datum::of_double(load<double>(slot));
      case Layout::signed_number:
        if (format_.divisor != 1) return detail::floor_divide(integer(slot), format_.divisor);
        return (format_.width > 8 ? wide_integer(slot) : Int128{integer(slot)}) *
               format_.multiplier;
      case Layout::unsigned_number:
        return unsigned_integer(slot);
      case Layout::fixed_bytes:
        return as_text({data_ + slot * width(), width()});
      case Layout::offset_bytes: {
        const Elements span = elements(row);
        return as_text({buffer(2) + span.first, span.count});
      }
      case Layout::view_bytes:
        return viewed_bytes(slot);
      default:
        TARN_ASSERT(is_encoded());
        return children_.back().value(decode(row));
    }
  }

  /// `value`, or nothing for a null.
  std::optional<Datum> get(std::size_t row) const {
    return is_null(row) ? std::nullopt : std::optional(value(row));
  }

  /// The stored numbers of a plain array of `T`, with anything at null rows. Nothing if the array
  /// is of another type, encoded or misaligned: use `value` then.
  template <detail::Scalar T>
  std::optional<std::span<const T>> values() const {
    const Layout wanted = std::floating_point<T>    ? Layout::floating
                          : std::signed_integral<T> ? Layout::signed_number
                                                    : Layout::unsigned_number;
    if (format_.layout != wanted || width() != sizeof(T) ||
        reinterpret_cast<std::uintptr_t>(data_) % alignof(T) != 0) {
      return std::nullopt;
    }
    if (size_ == 0) return std::span<const T>();
    return std::span(reinterpret_cast<const T*>(data_) + offset_, size_);
  }

  /// False promises that no row is null.
  bool may_have_nulls() const {
    return validity_ || format_.layout == Layout::all_null ||
           (is_encoded() && children_.back().may_have_nulls());
  }

  /// A list's elements; a map's keys and values; or a struct's fields, whose rows are the struct's
  /// own. Under a null row, a child holds anything.
  std::span<const ArrowView> children() const {
    return is_encoded() ? std::span<const ArrowView>() : children_;
  }
  /// A struct's field, or null.
  const ArrowView* find(std::string_view name) const {
    for (const ArrowView& child : children()) {
      if (child.name_ == name) return &child;
    }
    return nullptr;
  }
  /// The rows of the children that make up one list or map.
  Elements elements(std::size_t row) const {
    TARN_ASSERT(row < size_);
    const std::size_t slot = offset_ + row;
    if (format_.layout == Layout::fixed_list) return {slot * width(), width()};
    const std::int64_t first = integer(slot);
    return {static_cast<std::size_t>(first), static_cast<std::size_t>(integer(slot + 1) - first)};
  }

 private:
  using Layout = detail::ArrowLayout;

  explicit ArrowView(detail::ArrowFormat format) : format_(std::move(format)) {}

  static Error malformed(const auto&... parts) {
    return detail::invalid("the Arrow array has ", parts...);
  }

  /// Without its children.
  static Result<ArrowView> make_node(const ArrowSchema& schema, const ArrowArray& array) {
    TARN_TRY(auto format, detail::parse_arrow_node(schema));
    if (!array.release) return malformed("been released");
    if (array.length < 0 || array.offset < 0 || array.length > INT64_MAX - array.offset) {
      return malformed("an offset of ", array.offset, " and a length of ", array.length);
    }
    if (array.n_children != schema.n_children || !array.dictionary != !schema.dictionary ||
        (array.n_children != 0 && !array.children)) {
      return malformed("other children than its schema");
    }
    ArrowView view(std::move(format));
    view.name_ = detail::arrow_name(schema);
    view.format_text_ = schema.format;
    view.offset_ = static_cast<std::size_t>(array.offset);
    view.size_ = static_cast<std::size_t>(array.length);
    const std::int64_t wanted = view.buffer_count();
    if (array.n_buffers < wanted || (wanted != 0 && !array.buffers)) {
      return malformed(array.n_buffers, " buffers, but ", quote(schema.format), " needs ", wanted);
    }
    if (wanted != 0) view.buffers_ = {array.buffers, static_cast<std::size_t>(array.n_buffers)};
    if (wanted > 0 && array.null_count != 0) view.validity_ = view.buffer(0);
    if (wanted > 0 && array.null_count > 0 && !view.validity_) {
      return malformed("nulls but no validity buffer");
    }
    if (wanted > 1) view.data_ = view.buffer(1);
    if (wanted > 1 && array.length != 0 && !view.data_) return malformed("no values");
    return view;
  }

  static Result<ArrowView> make(const ArrowSchema& schema, const ArrowArray& array,
                                const Limits& limits, std::uint32_t depth) {
    if (const std::uint32_t limit = limits.max_nesting_depth; depth > limit) {
      return detail::over_limit("the array's depth", depth, "max_nesting_depth", limit);
    }
    TARN_TRY(ArrowView view, make_node(schema, array));
    for (std::int64_t i = 0; i < schema.n_children; ++i) {
      TARN_TRY(ArrowView child, view.make_child(schema, array, i, limits, depth));
      view.children_.push_back(std::move(child));
    }
    if (schema.dictionary) {
      TARN_TRY(ArrowView values, make(*schema.dictionary, *array.dictionary, limits, depth + 1));
      view.children_.push_back(std::move(values));
    }
    TARN_CHECK(view.check_positions());
    if (view.format_.layout == Layout::map) {
      auto pair = std::move(view.children_[0].children_);
      view.children_ = std::move(pair);
    }
    return view;
  }

  Result<ArrowView> make_child(const ArrowSchema& schema, const ArrowArray& array, std::int64_t i,
                               const Limits& limits, std::uint32_t depth) const {
    if (!array.children[i]) return malformed("a missing child");
    const std::string_view name = detail::arrow_name(*schema.children[i]);
    auto child = make(*schema.children[i], *array.children[i], limits, depth + 1);
    if (!child) return std::move(child).within("field " + quote(name));
    if (format_.layout == Layout::structure) {
      if (child->size_ < offset_ + size_) return malformed("too short a field ", quote(name));
      child->narrow(offset_, size_);
    }
    return child;
  }

  void narrow(std::size_t first, std::size_t count) {
    offset_ += first;
    size_ = count;
    if (format_.layout != Layout::structure) return;
    for (ArrowView& field : children_) field.narrow(first, count);
  }

  std::int64_t buffer_count() const {
    const Layout layout = format_.layout;
    if (layout == Layout::all_null || layout == Layout::run_ends) return 0;
    if (layout == Layout::structure || layout == Layout::fixed_list) return 1;
    return layout == Layout::offset_bytes || layout == Layout::view_bytes ? 3 : 2;
  }

  /// Checks every number that says where a value lies.
  Status check_positions() const {
    if (is_encoded() && children_.back().format_.child_count() != 0) {
      return detail::unsupported("only scalars can be dictionary or run-end encoded");
    }
    switch (format_.layout) {
      case Layout::map:
        if (children_[0].format_.layout != Layout::structure ||
            children_[0].children_.size() != 2) {
          return malformed("map entries that are not a key and a value");
        }
        [[fallthrough]];
      case Layout::list:
        return check_offsets(children_[0].size_);
      case Layout::offset_bytes:
        return check_offsets(buffer(2) ? INT64_MAX : 0);
      case Layout::fixed_list:
        if (offset_ + size_ > children_[0].size_ / width()) return malformed("too few elements");
        return {};
      case Layout::view_bytes:
        return check_views();
      case Layout::run_ends:
        return check_run_ends();
      case Layout::dictionary:
        for (std::size_t row = 0; row < size_; ++row) {
          if (is_masked(row) || decode(row) < children_[0].size_) continue;
          return malformed("an index past its dictionary, in row ", row);
        }
        return {};
      default:
        return {};
    }
  }

  Status check_offsets(std::size_t end) const {
    if (size_ == 0) return {};
    std::int64_t previous = 0;
    for (std::size_t slot = offset_; slot <= offset_ + size_; ++slot) {
      if (integer(slot) < previous) return malformed("a falling offset, in row ", slot - offset_);
      previous = integer(slot);
    }
    if (static_cast<std::size_t>(previous) > end) return malformed("offsets past its values");
    return {};
  }

  // A view, 16 bytes:  i32 size | up to 12 bytes;  or  i32 size | 4 bytes | i32 buffer | i32 offset
  // Those buffers follow the views, and a last one holds the i64 size of each.
  Status check_views() const {
    for (std::size_t row = 0; row < size_; ++row) {
      const std::size_t word = 4 * (offset_ + row);
      const std::uint64_t size = load<std::uint32_t>(word);
      if (is_masked(row) || size <= 12) continue;
      const std::size_t index = load<std::uint32_t>(word + 2);
      const std::byte* sizes = buffer(buffers_.size() - 1);
      if (index >= buffers_.size() - 3 || !sizes || !buffer(2 + index) ||
          size + load<std::uint32_t>(word + 3) >
              detail::load_le<std::uint64_t>(sizes + 8 * index)) {
        return malformed("a view outside its buffers, in row ", row);
      }
    }
    return {};
  }

  Status check_run_ends() const {
    const ArrowView& ends = children_[0];
    if (ends.format_.layout != Layout::signed_number || !ends.format_.type.is_integer() ||
        ends.size_ > children_[1].size_) {
      return malformed("run ends that do not fit its values");
    }
    std::int64_t previous = 0;
    for (std::size_t slot = ends.offset_; slot < ends.offset_ + ends.size_; ++slot) {
      if (ends.integer(slot) <= previous) return malformed("run ends that do not rise");
      previous = ends.integer(slot);
    }
    if (size_ == 0 || static_cast<std::size_t>(previous) >= offset_ + size_) return {};
    return malformed("too few runs");
  }

  bool resembles(const DataType& type) const {
    const DataType& ours = format_.type;
    switch (format_.layout) {
      case Layout::all_null:
        return false;
      case Layout::list:
      case Layout::fixed_list:
        return type.kind() == TypeKind::array ||
               (type.kind() == TypeKind::vector &&
                (format_.layout == Layout::list || format_.width == type.length()));
      case Layout::map:
        return type.kind() == TypeKind::map || type.kind() == TypeKind::multiset;
      case Layout::structure:
        return type.kind() == TypeKind::row || type.kind() == TypeKind::variant;
      default:
        break;
    }
    if (ours.is_integer()) return type.is_integer() && ours.kind() <= type.kind();
    if (ours.is_timestamp()) return type.is_timestamp();
    if (ours.holds_bytes()) return type.holds_bytes() || type.kind() >= TypeKind::blob;
    return ours.kind() == type.kind() &&
           (ours.kind() != TypeKind::decimal ||
            (ours.scale() == type.scale() && ours.precision() <= type.precision()));
  }

  bool is_encoded() const { return format_.layout >= Layout::run_ends; }
  bool is_masked(std::size_t row) const { return validity_ && !bit(validity_, offset_ + row); }
  std::size_t width() const { return static_cast<std::size_t>(format_.width); }
  const std::byte* buffer(std::size_t i) const {
    return static_cast<const std::byte*>(buffers_[i]);
  }

  /// The row of the last child that holds the value of an encoded row.
  std::size_t decode(std::size_t row) const {
    if (format_.layout == Layout::dictionary) {
      const bool is_signed = format_text_[0] >= 'a';
      return is_signed ? static_cast<std::size_t>(integer(offset_ + row))
                       : unsigned_integer(offset_ + row);
    }
    const ArrowView& ends = children_[0];
    std::size_t low = 0;
    for (std::size_t high = ends.size_; low < high;) {
      const std::size_t middle = low + (high - low) / 2;
      if (static_cast<std::size_t>(ends.integer(ends.offset_ + middle)) <= offset_ + row) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  static bool bit(const std::byte* bits, std::size_t slot) {
    return (std::to_integer<unsigned>(bits[slot / 8]) >> (slot % 8) & 1) != 0;
  }
  template <class T>
  T load(std::size_t slot) const {
    return detail::load_le<T>(data_ + slot * sizeof(T));
  }
  std::int64_t integer(std::size_t slot) const {
    if (format_.width == 8) return load<std::int64_t>(slot);
    if (format_.width == 4) return load<std::int32_t>(slot);
    return format_.width == 2 ? load<std::int16_t>(slot) : std::int16_t{load<std::int8_t>(slot)};
  }
  std::uint64_t unsigned_integer(std::size_t slot) const {
    return static_cast<std::uint64_t>(integer(slot)) & UINT64_MAX >> (64 - 8 * format_.width);
  }
  /// The low 128 bits, which hold any decimal of up to 38 digits.
  Int128 wide_integer(std::size_t slot) const {
    const std::size_t word = slot * (width() / 8);
    return static_cast<Int128>(UInt128{load<std::uint64_t>(word + 1)} << 64 |
                               load<std::uint64_t>(word));
  }
  std::string_view viewed_bytes(std::size_t slot) const {
    const std::size_t size = load<std::uint32_t>(4 * slot);
    if (size <= 12) return as_text({data_ + 16 * slot + 4, size});
    const std::byte* base = buffer(std::size_t{2} + load<std::uint32_t>(4 * slot + 2));
    return as_text({base + load<std::uint32_t>(4 * slot + 3), size});
  }

  detail::ArrowFormat format_;
  std::string_view name_;
  std::string_view format_text_;
  std::size_t offset_ = 0;
  std::size_t size_ = 0;
  std::span<const void* const> buffers_;
  const std::byte* validity_ = nullptr;  // null if no row is masked
  const std::byte* data_ = nullptr;      // values, offsets, views or dictionary indexes
  std::vector<ArrowView> children_;      // an encoded array's values come last
};

}  // namespace tarn::inline v1
