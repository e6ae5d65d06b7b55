#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/arrow/owner.hpp>
#include <tarn/core/detail/byte_writer.hpp>

// One node of an Arrow C schema. Its metadata is laid out, in the machine's byte order, as
//   count: i32 | for each pair { i32 size | key | i32 size | value }

namespace tarn::inline v1::detail {

/// A view of the schema's own memory.
inline std::optional<std::string_view> find_arrow_metadata(const ArrowSchema& schema,
                                                           std::string_view key) {
  if (!schema.metadata) return std::nullopt;
  const auto* at = reinterpret_cast<const std::byte*>(schema.metadata);
  const auto size = [&] {
    return static_cast<std::size_t>(std::max(0, load_le<std::int32_t>(std::exchange(at, at + 4))));
  };
  const auto text = [&] {
    const std::size_t length = size();
    return as_text({std::exchange(at, at + length), length});
  };
  for (std::size_t left = size(); left > 0; --left) {
    const bool wanted = text() == key;
    if (const std::string_view value = text(); wanted) return value;
  }
  return std::nullopt;
}

struct ArrowSchemaParts {
  std::string format{};
  std::string name{};
  std::int64_t flags = 0;
  std::vector<std::pair<std::string, std::string>> metadata{};
  std::vector<ArrowOwner<ArrowSchema>> children{};
};

inline ArrowOwner<ArrowSchema> make_arrow_schema(ArrowSchemaParts parts) {
  struct Kept {
    ArrowSchemaParts parts;
    ByteWriter metadata;
    std::vector<ArrowSchema*> children;
  };
  auto kept = std::make_unique<Kept>();
  kept->parts = std::move(parts);
  const auto put_size = [&](std::size_t size) {
    kept->metadata.le<std::int32_t>(static_cast<std::int32_t>(size));
  };
  if (!kept->parts.metadata.empty()) put_size(kept->parts.metadata.size());
  for (const auto& [key, value] : kept->parts.metadata) {
    for (const std::string_view text : {std::string_view(key), std::string_view(value)}) {
      put_size(text.size());
      kept->metadata.append(as_bytes(text));
    }
  }
  for (auto& child : kept->parts.children) kept->children.push_back(&*child);

  ArrowSchema schema{.format = kept->parts.format.c_str(),
                     .name = kept->parts.name.c_str(),
                     .metadata = reinterpret_cast<const char*>(kept->metadata.data()),
                     .flags = kept->parts.flags,
                     .n_children = std::ssize(kept->children),
                     .children = kept->children.data(),
                     .dictionary = nullptr,
                     .release =
                         [](ArrowSchema* self) {
                           delete static_cast<Kept*>(self->private_data);
                           self->release = nullptr;
                         },
                     .private_data = nullptr};
  schema.private_data = kept.release();
  return ArrowOwner(&schema);
}

}  // namespace tarn::inline v1::detail
