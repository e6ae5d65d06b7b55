#pragma once

#include <memory>
#include <string>
#include <utility>

#include <tarn/global_index/detail/btree/zeros.hpp>
#include <tarn/global_index/detail/composite/kind.hpp>
#include <tarn/global_index/detail/payload_options.hpp>
#include <tarn/global_index/fm_reader.hpp>
#include <tarn/global_index/scalar_index_reader.hpp>
#include <tarn/index/registry.hpp>

namespace tarn::inline v1 {
namespace detail {

inline Result<std::unique_ptr<IndexReader>> open_scalar(std::string_view type,
                                                        const IndexPayload& payload,
                                                        const Context& context) {
  TARN_CHECK(scalar_type_for(type, payload.column.type));
  TARN_TRY(const IndexReadOptions options, read_options_for(payload));
  IndexFacts facts{.dense_row_count = payload.dense_row_count, .path = std::string(payload.path)};
  if (payload.meta) {
    TARN_TRY(facts.meta, IndexMeta::parse(*payload.meta, key_type_of(payload.column.type)));
  }
  TARN_TRY(auto reader, ScalarIndexReader::open(type, payload.source, payload.column, context,
                                                options, std::move(facts)));
  return std::make_unique<ScalarIndexReader>(std::move(reader));
}

/// A file that starts or ends with one zero may hold the other: see `may_hold_match`.
inline Result<KeyBounds> scalar_key_bounds(Bytes meta, const Field& column) {
  TARN_TRY(IndexMeta parsed, IndexMeta::parse(meta, column.type));
  if (!parsed.keys) return KeyBounds();
  auto& [first, last] = *parsed.keys;
  if (column.type.is_floating() && is_float_zero(first)) first = Key(negative_zero);
  if (column.type.is_floating() && is_float_zero(last)) last = Key(positive_zero);
  return KeyBounds(std::pair(std::move(first), std::move(last)));
}

inline IndexKind scalar_kind(ScalarType type) {
  const auto recognises = [type](Bytes head, Bytes tail, const Field& column) {
    if (type.layout == ScalarLayout::btree) return BTreeFooter::recognises(tail);
    // The old layout has no magic number, but starts with its version.
    const bool is_old = type.had_old_layout && !head.empty() &&
                        (head[0] == std::byte{1} || head[0] == std::byte{2});
    return (BitmapGlobalFooter::recognises(tail) || is_old) &&
           type.of_elements == (column.type.kind() == TypeKind::array);
  };
  const auto may_match = [](Bytes meta, const Field& column, const Filter& test) -> Result<bool> {
    TARN_TRY(const IndexMeta keys, IndexMeta::parse(meta, key_type_of(column.type)));
    return may_hold_match(keys, key_type_of(column.type), test.values);
  };
  return {.name = std::string(type.name),
          .recognises = recognises,
          .answers = answers_leaf,
          .may_match = may_match,
          .open = [name = type.name](
                      const IndexPayload& payload,
                      const Context& context) { return open_scalar(name, payload, context); },
          .key_bounds = type.of_elements ? nullptr : scalar_key_bounds};
}

}  // namespace detail

/// `btree`, `bitmap`, `multivalue`, `fm` and the `btree` of a composite key, for reading. Copy it
/// to add kinds of the host's own.
inline const IndexKinds& scalar_index_kinds() {
  static const IndexKinds kinds = [] {
    IndexKinds all;
    for (const detail::ScalarType& type : detail::scalar_types) all.add(detail::scalar_kind(type));
    all.add(fm_index_kind());
    all.add(detail::composite_btree_kind());
    return all;
  }();
  return kinds;
}

}  // namespace tarn::inline v1
