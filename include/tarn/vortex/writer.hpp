#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <tarn/io/sink.hpp>
#include <tarn/vortex/detail/flatbuffer.hpp>
#include <tarn/vortex/extensions.hpp>

namespace tarn::inline v1 {
namespace detail {

/// Writes the layout that `DTypeParser` describes.
class DTypeSerializer {
 public:
  DTypeSerializer(const vortex::Extensions& extensions, const Context& context)
      : out_(context.memory),
        encoder_(extensions),
        max_size_(std::min<std::uint64_t>(context.limits.max_metadata_bytes, INT32_MAX)) {}

  Result<ByteWriter> serialize(const vortex::DType& type) && {
    TARN_CHECK(put(0, type));
    return std::move(out_).finish();
  }

 private:
  using Kind = vortex::Kind;

  Status put(std::size_t reference, const vortex::DType& type) {
    const std::size_t outer = out_.table(reference, {static_cast<std::uint32_t>(type.kind()), 0});
    const std::size_t slots = put_table(outer + 4, type);
    const auto children = type.children();
    if (type.kind() == Kind::structure || type.kind() == Kind::tagged_union) {
      TARN_CHECK(put_members(slots, type));
    } else if (type.kind() == Kind::extension) {
      TARN_TRY(const Bytes metadata, encoder_.encode(type));
      out_.string(slots, as_bytes(type.id()));
      out_.string(slots + 8, metadata);  // Vortex needs the vector even when it is empty
      TARN_CHECK(put(slots + 4, type.storage()));
    } else {
      for (std::size_t i = 0; i < children.size(); ++i) {
        TARN_CHECK(put(slots + 4 * i, children[i].type));
      }
    }
    if (out_.size() <= max_size_) return {};
    return over_limit("the serialized type's size", out_.size(), "max_metadata_bytes", max_size_);
  }

  /// Writes the scalars, and zeros where references will go.
  std::size_t put_table(std::size_t reference, const vortex::DType& type) {
    const std::uint32_t nullable = type.nullable();
    const auto byte = [](auto value) -> std::uint32_t { return static_cast<std::uint8_t>(value); };
    switch (type.kind()) {
      case Kind::null:
        return out_.table(reference, {});
      case Kind::primitive:
        return out_.table(reference, {byte(type.ptype()), nullable});
      case Kind::decimal:
        return out_.table(reference, {byte(type.precision()), byte(type.scale()), nullable});
      case Kind::structure:
      case Kind::fixed_size_list:
        return out_.table(reference, {0, type.list_size(), nullable});
      case Kind::tagged_union:
      case Kind::map:
        return out_.table(reference, {0, 0, byte(type.keys_sorted()), nullable});
      case Kind::list:
        return out_.table(reference, {0, nullable});
      case Kind::extension:
        return out_.table(reference, {0, 0, 0});
      default:
        return out_.table(reference, {nullable});
    }
  }

  Status put_members(std::size_t slots, const vortex::DType& type) {
    const auto members = type.children();
    const std::size_t names = out_.references(slots, members.size());
    const std::size_t types = out_.references(slots + 4, members.size());
    ByteVector type_ids;
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (!is_utf8(members[i].name)) {
        return invalid("the name ", quote(members[i].name), " is not UTF-8");
      }
      out_.string(names + 4 * i, as_bytes(members[i].name));
      TARN_CHECK(put(types + 4 * i, members[i].type));
      type_ids.push_back(std::byte{members[i].type_id});
    }
    if (type.kind() == Kind::tagged_union) out_.string(slots + 8, type_ids);
    return {};
  }

  FlatBuilder out_;
  MetadataEncoder encoder_;
  std::uint64_t max_size_;
};

}  // namespace detail

namespace vortex {

/// A type, serialized as the FlatBuffer that a `.vortex` file holds. Whatever can fail, other than
/// the sink, fails in `create`, which is also the only time that encoders run.
class DTypeWriter {
 public:
  static Result<DTypeWriter> create(const DType& type, const Extensions& extensions = {},
                                    const Context& context = {}) {
    TARN_CHECK(detail::check_dtype_size(type, context.limits));
    TARN_TRY(auto bytes, detail::DTypeSerializer(extensions, context).serialize(type));
    return DTypeWriter(std::move(bytes));
  }

  /// They last as long as the writer. In a file, start them at a multiple of 8.
  Bytes bytes() const { return bytes_.bytes(); }

  template <Sink S>
  Status write(S& sink) const {
    return sink.write(bytes());
  }

 private:
  explicit DTypeWriter(detail::ByteWriter bytes) : bytes_(std::move(bytes)) {}

  detail::ByteWriter bytes_;
};

}  // namespace vortex
}  // namespace tarn::inline v1
