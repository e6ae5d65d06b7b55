#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include <tarn/vortex/well_known.hpp>

namespace tarn::inline v1 {
namespace detail {
class MetadataEncoder;
}

namespace vortex {

/// What to do with an extension whose id is neither well known nor registered.
enum class UnknownIds : std::uint8_t { refuse, keep_opaque };

/// A host's own extension types. Once it is filled, many threads may share it, if its functions
/// allow that.
class Extensions {
 public:
  /// Parses and validates. `bytes` last only for the call. `storage` is already resolved.
  using Decoder = std::function<Result<Metadata>(Bytes bytes, const DType& storage)>;
  using Encoder = std::function<Result<ByteVector>(const Metadata& metadata)>;

  /// Refuses a second decoder for an id, and any for dates, times, durations and timestamps.
  Status add_decoder(std::string id, Decoder decoder) {
    if (detail::is_temporal_id(id)) {
      return detail::invalid(detail::extension_subject(id), " is decoded by tarn itself");
    }
    return add(decoders_, std::move(id), std::move(decoder), "decoder");
  }

  Status add_encoder(std::string id, Encoder encoder) {
    return add(encoders_, std::move(id), std::move(encoder), "encoder");
  }

  /// Adds an encoder that takes a `T`. Any other metadata under `id` is an error.
  template <MetadataValue T>
  Status add_encoder(std::string id,
                     std::type_identity_t<std::function<Result<ByteVector>(const T&)>> encoder) {
    if (!encoder) return add_encoder(std::move(id), Encoder());
    return add_encoder(std::move(id),
                       [typed = std::move(encoder)](const Metadata& held) -> Result<ByteVector> {
                         if (const T* value = held.get_if<T>()) return typed(*value);
                         return detail::invalid("it takes metadata of another type");
                       });
  }

  /// Decodes the opaque metadata of every extension in `type`, innermost first. Each node in which
  /// nothing changed, the root included, is returned as the same node.
  Result<DType> resolve(const DType& type, UnknownIds unknown = UnknownIds::refuse,
                        const Context& context = {}) const {
    TARN_CHECK(detail::check_dtype_size(type, context.limits));
    return resolve_node(type, unknown);
  }

 private:
  friend detail::MetadataEncoder;

  template <class Function>
  using ById = std::map<std::string, Function, std::less<>>;

  template <class Function>
  static Status add(ById<Function>& functions, std::string id, Function function,
                    std::string_view what) {
    TARN_CHECK(detail::check_extension_id(id, ErrorCode::invalid_argument));
    if (!function) return detail::invalid(detail::extension_subject(id), " has an empty ", what);
    if (functions.contains(id)) {
      return detail::invalid(detail::extension_subject(id), " already has its ", what);
    }
    functions.emplace(std::move(id), std::move(function));
    return {};
  }

  Result<DType> resolve_node(const DType& type, UnknownIds unknown) const {
    std::optional<detail::DTypeNode> changed;
    const auto edit = [&]() -> detail::DTypeNode& {
      return changed ? *changed : changed.emplace(detail::DTypeNode::of(type));
    };
    for (std::size_t i = 0; i < type.children().size(); ++i) {
      TARN_TRY(DType child, resolve_node(type.children()[i].type, unknown));
      if (!child.is_same_node(type.children()[i].type)) edit().children[i].type = std::move(child);
    }
    const auto* opaque =
        type.kind() == Kind::extension ? type.metadata().get_if<OpaqueMetadata>() : nullptr;
    if (opaque) {
      const DType& storage = changed ? changed->children[0].type : type.storage();
      auto decoded = decode(type, opaque->bytes, storage, unknown);
      if (!decoded) return std::move(decoded).error().within(detail::extension_subject(type.id()));
      if (*decoded != type.metadata()) edit().metadata = *std::move(decoded);
    }
    return changed ? DType(*std::move(changed)) : type;
  }

  Result<Metadata> decode(const DType& type, Bytes bytes, const DType& storage,
                          UnknownIds unknown) const {
    TARN_CHECK(detail::check_metadata_size(bytes.size()));
    if (detail::is_temporal_id(type.id())) return detail::parse_temporal(type.id(), bytes, storage);
    if (const auto found = decoders_.find(type.id()); found != decoders_.end()) {
      return found->second(bytes, storage).within("its decoder failed");
    }
    if (unknown == UnknownIds::refuse && !detail::find_opaque_rule(type.id())) {
      return detail::unsupported("no decoder is registered, and unknown ids are not allowed");
    }
    TARN_CHECK(detail::check_well_known(type.id(), bytes, storage));
    return type.metadata();
  }

  Result<ByteVector> serialize(const DType& type) const {
    if (auto bytes = detail::built_in_bytes(type.id(), type.metadata())) return *std::move(bytes);
    const auto found = encoders_.find(type.id());
    if (found == encoders_.end()) return detail::invalid("its metadata needs an encoder");
    return found->second(type.metadata()).within("its encoder failed");
  }

  ById<Decoder> decoders_;
  ById<Encoder> encoders_;
};

struct ReadOptions {
  const Extensions* extensions = nullptr;  ///< Null: the well-known ids only.
  UnknownIds unknown_ids = UnknownIds::refuse;
};

}  // namespace vortex

namespace detail {

inline Result<vortex::DType> resolve_dtype(const vortex::DType& type,
                                           const vortex::ReadOptions& options,
                                           const Context& context) {
  if (!options.extensions) return vortex::Extensions().resolve(type, options.unknown_ids, context);
  return options.extensions->resolve(type, options.unknown_ids, context);
}

/// Turns the metadata of one type's extensions into bytes that a reader will take. Equal metadata
/// under one id is encoded once.
class MetadataEncoder {
 public:
  explicit MetadataEncoder(const vortex::Extensions& extensions) : extensions_(&extensions) {}

  /// The bytes last as long as this object. Errors name the id.
  Result<Bytes> encode(const vortex::DType& extension) {
    auto bytes = find_or_encode(extension);
    return bytes ? bytes : std::move(bytes).within(extension_subject(extension.id()));
  }

 private:
  using Key = std::pair<std::string, vortex::Metadata>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const {
      return combine_hashes(std::hash<std::string>()(key.first), key.second.hash());
    }
  };

  Result<Bytes> find_or_encode(const vortex::DType& type) {
    Key key(type.id(), type.metadata());
    auto found = encoded_.find(key);
    if (found == encoded_.end()) {
      TARN_TRY(ByteVector bytes, extensions_->serialize(type));
      TARN_CHECK(check_metadata_size(bytes.size()));
      found = encoded_.emplace(std::move(key), std::move(bytes)).first;
    }
    const Status readable = check_well_known(type.id(), found->second, type.storage());
    if (!readable) return invalid(readable.error().message());
    return Bytes(found->second);
  }

  const vortex::Extensions* extensions_;
  std::unordered_map<Key, ByteVector, KeyHash> encoded_;
};

}  // namespace detail
}  // namespace tarn::inline v1
