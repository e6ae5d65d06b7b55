#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/core/context.hpp>
#include <tarn/core/result.hpp>
#include <tarn/core/text.hpp>
#include <tarn/vortex/metadata.hpp>

namespace tarn::inline v1 {
namespace detail {
struct DTypeNode;
}

namespace vortex {

/// The numbers are Vortex's own tags.
enum class Kind : std::uint8_t {
  null = 1,
  boolean,
  primitive,
  decimal,
  utf8,
  binary,
  structure,
  list,
  extension,
  fixed_size_list,
  variant,
  tagged_union,
  map,
};

enum class PType : std::uint8_t { u8, u16, u32, u64, i8, i16, i32, i64, f16, f32, f64 };

constexpr std::string_view to_string(Kind kind) {
  constexpr std::string_view names[] = {
      "unknown", "null", "bool",      "primitive",       "decimal", "utf8",  "binary",
      "struct",  "list", "extension", "fixed_size_list", "variant", "union", "map"};
  return names[kind <= Kind::map ? static_cast<std::size_t>(kind) : 0];
}

constexpr std::string_view to_string(PType ptype) {
  constexpr std::string_view names[] = {"u8",  "u16", "u32", "u64", "i8", "i16",
                                        "i32", "i64", "f16", "f32", "f64"};
  return ptype <= PType::f64 ? names[static_cast<std::size_t>(ptype)] : "unknown";
}

struct Member;

/// A Vortex type, as an immutable value that owns all it holds and is cheap to copy. Make one with
/// `dtypes::` below. As in Vortex, a type is not nullable until `with_nullable` says so.
class DType {
 public:
  explicit inline DType(detail::DTypeNode node);

  inline Kind kind() const;
  /// The null type always is. An extension is if its storage is.
  inline bool nullable() const;
  inline DType with_nullable(bool nullable = true) const;

  /// Of a primitive.
  inline PType ptype() const;
  /// Of a decimal.
  inline int precision() const;
  inline int scale() const;
  /// Of a fixed-size list.
  inline std::uint32_t list_size() const;
  /// Of a map.
  inline bool keys_sorted() const;
  /// The members of a struct or a union; "element" of a list; "key" and "value" of a map; or
  /// "storage" of an extension.
  inline std::span<const Member> children() const;
  /// Of either kind of list.
  inline const DType& element() const;
  /// Of an extension.
  inline const std::string& id() const;
  inline const DType& storage() const;
  inline const Metadata& metadata() const;

  /// Such as `{id: i64, at: vortex.timestamp[us, UTC](i64?)}`, fit for one line of a message.
  inline std::string to_string() const;
  inline std::size_t hash() const;
  /// Whether one is a copy of the other, rather than merely equal to it.
  bool is_same_node(const DType& other) const { return node_ == other.node_; }

  friend inline bool operator==(const DType& a, const DType& b);

 private:
  friend detail::DTypeNode;
  std::shared_ptr<const detail::DTypeNode> node_;
};

struct Member {
  std::string name;
  DType type;
  std::uint8_t type_id = 0;  ///< What marks this member's values in a union. 0 elsewhere.

  friend bool operator==(const Member&, const Member&) = default;
};

}  // namespace vortex

namespace detail {

/// Fields that a kind does not use keep their defaults.
struct DTypeNode {
  vortex::Kind kind;
  bool nullable = false;
  bool keys_sorted = false;
  vortex::PType ptype = vortex::PType::u8;
  int precision = 0;
  int scale = 0;
  std::uint32_t list_size = 0;
  std::vector<vortex::Member> children{};
  std::string id{};
  std::optional<vortex::Metadata> metadata{};

  // Derived by DType's constructor. A shared child counts each time that it appears.
  std::size_t hash = 0;
  std::uint64_t depth = 1;
  std::uint64_t node_count = 1;  ///< Stops growing at 2^62.

  static const DTypeNode& of(const vortex::DType& type) { return *type.node_; }
};

inline Status check_dtype_size(std::uint64_t depth, std::uint64_t nodes, const Limits& limits) {
  if (depth > limits.max_nesting_depth) {
    return over_limit("a type's depth", depth, "max_nesting_depth", limits.max_nesting_depth);
  }
  if (nodes > limits.max_type_nodes) {
    return over_limit("a type's count of nodes", nodes, "max_type_nodes", limits.max_type_nodes);
  }
  return {};
}

/// After this, a walk over `type` is bounded in time and in stack.
inline Status check_dtype_size(const vortex::DType& type, const Limits& limits) {
  return check_dtype_size(DTypeNode::of(type).depth, DTypeNode::of(type).node_count, limits);
}

/// The one guard for extension ids, wherever they come from.
inline Status check_extension_id(std::string_view id, ErrorCode code) {
  const auto refuse = [&](std::string_view why) {
    return make_error(code, {"the extension id ", quote(id), why});
  };
  if (trim(id).empty()) return refuse(" is blank");
  for (std::string_view rest = id; !rest.empty();) {
    const CodePoint next = first_code_point(rest);
    if (next.size == 0) return refuse(" is not UTF-8");
    if (is_control(next.value)) return refuse(" has a control character");
    rest.remove_prefix(next.size);
  }
  return {};
}

inline std::string extension_subject(std::string_view id) { return "extension " + quote(id); }

/// Vortex's rules for one node. `code` says whose fault a breach is.
inline Result<vortex::DType> checked_dtype(DTypeNode node, ErrorCode code) {
  using vortex::Kind;
  if (node.kind == Kind::primitive && node.ptype > vortex::PType::f64) {
    return make_error(code, {"unknown primitive type ", static_cast<int>(node.ptype)});
  }
  if (node.kind == Kind::decimal && (node.precision < 1 || node.precision > 76 ||
                                     node.scale < INT8_MIN || node.scale > node.precision)) {
    return make_error(code, {"decimal(", node.precision, ", ", node.scale,
                             ") needs a precision of 1 to 76, and a scale from -128 up to that"});
  }
  if (node.kind == Kind::extension) TARN_CHECK(check_extension_id(node.id, code));
  if (node.kind == Kind::map && node.children[0].type.nullable()) {
    return make_error(code, {"a map's keys cannot be nullable"});
  }
  bool taken[256] = {};
  for (const vortex::Member& member : node.children) {
    if (node.kind == Kind::tagged_union && std::exchange(taken[member.type_id], true)) {
      return make_error(code, {"a union uses the type id ", member.type_id, " twice"});
    }
  }
  return vortex::DType(std::move(node));
}

inline DTypeNode extension_node(std::string id, vortex::DType storage, vortex::Metadata metadata) {
  return {.kind = vortex::Kind::extension,
          .children = {{"storage", std::move(storage)}},
          .id = std::move(id),
          .metadata = std::move(metadata)};
}

/// Stops, with `...`, once `out` is longer than `budget`.
inline void describe_dtype(std::string& out, const vortex::DType& type, std::size_t budget) {
  using vortex::Kind;
  const Kind kind = type.kind();
  if (kind == Kind::primitive) {
    out += to_string(type.ptype());
  } else if (kind != Kind::structure && kind != Kind::extension) {
    out += to_string(kind);
  }
  if (kind == Kind::decimal) out += concat("(", type.precision(), ", ", type.scale(), ")");
  if (kind == Kind::extension) {
    out += type.id();
    if (const auto* unit = type.metadata().get_if<vortex::TimeUnit>()) {
      out += concat("[", to_string(*unit), "]");
    } else if (const auto* stamp = type.metadata().get_if<vortex::TimestampMetadata>()) {
      out += concat("[", to_string(stamp->unit), stamp->zone.empty() ? "" : ", ",
                    printable(stamp->zone), "]");
    }
  }
  const bool named = kind == Kind::structure || kind == Kind::tagged_union;
  if (named || !type.children().empty()) {
    out += named ? '{' : '(';
    for (const vortex::Member& child : type.children()) {
      if (&child != type.children().data()) out += ", ";
      if (out.size() > budget) {
        out += "...";
        break;
      }
      if (named) out += printable(child.name) + ": ";
      describe_dtype(out, child.type, budget);
    }
    if (kind == Kind::fixed_size_list) out += concat(", ", type.list_size());
    if (type.keys_sorted()) out += ", sorted";
    out += named ? '}' : ')';
  }
  if (type.nullable() && kind != Kind::null && kind != Kind::extension) out += '?';
}

/// For messages: a large type is cut short.
inline std::string brief_dtype(const vortex::DType& type) {
  std::string out;
  describe_dtype(out, type, 200);
  return out;
}

}  // namespace detail

namespace vortex {

inline DType::DType(detail::DTypeNode node) {
  if (node.kind == Kind::null) node.nullable = true;
  if (node.kind == Kind::extension) node.nullable = node.children[0].type.nullable();
  node.hash = std::hash<std::string>()(node.id);
  node.depth = 1;
  node.node_count = 1;
  const auto mix = [&](auto... parts) {
    ((node.hash = detail::combine_hashes(node.hash, static_cast<std::size_t>(parts))), ...);
  };
  mix(node.kind, node.nullable, node.keys_sorted, node.ptype, node.precision, node.scale,
      node.list_size, node.metadata ? node.metadata->hash() : 0);
  for (Member& child : node.children) {
    if (node.kind != Kind::tagged_union) child.type_id = 0;
    const detail::DTypeNode& inner = *child.type.node_;
    mix(std::hash<std::string>()(child.name), inner.hash, child.type_id);
    node.depth = std::max(node.depth, inner.depth + 1);
    node.node_count = std::min(node.node_count + inner.node_count, std::uint64_t{1} << 62);
  }
  node_ = std::make_shared<const detail::DTypeNode>(std::move(node));
}

inline Kind DType::kind() const { return node_->kind; }
inline bool DType::nullable() const { return node_->nullable; }
inline PType DType::ptype() const { return node_->ptype; }
inline int DType::precision() const { return node_->precision; }
inline int DType::scale() const { return node_->scale; }
inline std::uint32_t DType::list_size() const { return node_->list_size; }
inline bool DType::keys_sorted() const { return node_->keys_sorted; }
inline std::span<const Member> DType::children() const { return node_->children; }
inline const std::string& DType::id() const { return node_->id; }
inline std::size_t DType::hash() const { return node_->hash; }

inline const DType& DType::element() const {
  TARN_ASSERT(kind() == Kind::list || kind() == Kind::fixed_size_list);
  return node_->children[0].type;
}

inline const DType& DType::storage() const {
  TARN_ASSERT(kind() == Kind::extension);
  return node_->children[0].type;
}

inline const Metadata& DType::metadata() const {
  TARN_ASSERT(kind() == Kind::extension);
  return *node_->metadata;
}

inline DType DType::with_nullable(bool nullable) const {
  if (nullable == node_->nullable) return *this;
  detail::DTypeNode copy = *node_;
  copy.nullable = nullable;
  if (kind() == Kind::extension) copy.children[0].type = storage().with_nullable(nullable);
  return DType(std::move(copy));
}

inline std::string DType::to_string() const {
  std::string out;
  detail::describe_dtype(out, *this, SIZE_MAX);
  return out;
}

inline bool operator==(const DType& a, const DType& b) {
  const detail::DTypeNode& x = *a.node_;
  const detail::DTypeNode& y = *b.node_;
  return &x == &y ||
         (x.hash == y.hash && x.kind == y.kind && x.nullable == y.nullable &&
          x.keys_sorted == y.keys_sorted && x.ptype == y.ptype && x.precision == y.precision &&
          x.scale == y.scale && x.list_size == y.list_size && x.id == y.id &&
          x.metadata == y.metadata && x.children == y.children);
}

/// Those that return a `Result` refuse what Vortex would refuse. Dates, times and timestamps are in
/// `well_known.hpp`.
namespace dtypes {

inline DType null() { return DType({.kind = Kind::null}); }
inline DType boolean() { return DType({.kind = Kind::boolean}); }
inline DType primitive(PType ptype) {
  TARN_ASSERT(ptype <= PType::f64);
  return DType({.kind = Kind::primitive, .ptype = ptype});
}
inline Result<DType> decimal(int precision, int scale) {
  return detail::checked_dtype({.kind = Kind::decimal, .precision = precision, .scale = scale},
                               ErrorCode::invalid_argument);
}
inline DType utf8() { return DType({.kind = Kind::utf8}); }
inline DType binary() { return DType({.kind = Kind::binary}); }
inline DType variant() { return DType({.kind = Kind::variant}); }
inline DType structure(std::vector<Member> members) {
  return DType({.kind = Kind::structure, .children = std::move(members)});
}
inline Result<DType> tagged_union(std::vector<Member> members) {
  return detail::checked_dtype({.kind = Kind::tagged_union, .children = std::move(members)},
                               ErrorCode::invalid_argument);
}
inline DType list(DType element) {
  return DType({.kind = Kind::list, .children = {{"element", std::move(element)}}});
}
inline DType fixed_size_list(DType element, std::uint32_t size) {
  return DType({.kind = Kind::fixed_size_list,
                .list_size = size,
                .children = {{"element", std::move(element)}}});
}
inline Result<DType> map(DType key, DType value, bool keys_sorted = false) {
  return detail::checked_dtype({.kind = Kind::map,
                                .keys_sorted = keys_sorted,
                                .children = {{"key", std::move(key)}, {"value", std::move(value)}}},
                               ErrorCode::invalid_argument);
}
inline Result<DType> extension(std::string id, DType storage, Metadata metadata = {}) {
  return detail::checked_dtype(
      detail::extension_node(std::move(id), std::move(storage), std::move(metadata)),
      ErrorCode::invalid_argument);
}

}  // namespace dtypes
}  // namespace vortex
}  // namespace tarn::inline v1

template <>
struct std::hash<tarn::vortex::DType> {
  std::size_t operator()(const tarn::vortex::DType& type) const { return type.hash(); }
};
