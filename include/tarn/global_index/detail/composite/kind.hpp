#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/global_index/composite_reader.hpp>
#include <tarn/global_index/detail/payload_options.hpp>
#include <tarn/index/kind.hpp>

namespace tarn::inline v1::detail {

inline constexpr std::string_view composite_btree_type = "btree";

inline Result<std::unique_ptr<IndexReader>> open_composite(const IndexPayload& payload,
                                                           const Context& context) {
  TARN_TRY(const IndexReadOptions options, read_options_for(payload));
  IndexFacts facts{.dense_row_count = payload.dense_row_count, .path = std::string(payload.path)};
  if (payload.meta) {
    TARN_TRY(facts.meta, IndexMeta::parse_composite(*payload.meta));
  }
  TARN_TRY(auto reader,
           CompositeBTreeReader::open(payload.source, payload.column, context, options, facts));
  return std::make_unique<CompositeBTreeReader>(std::move(reader));
}

inline Result<bool> composite_may_match(Bytes meta, const Field& key, const Filter& filter) {
  TARN_TRY(const TupleCodec codec, TupleCodec::of(key));
  TARN_TRY(const IndexMeta parsed, IndexMeta::parse_composite(meta));
  if (parsed.has_nulls) return wrong_key_type("some rows have no key", key.type);
  if (!parsed.keys) return false;
  TARN_TRY(const Tuple first, codec.decode(as_bytes(parsed.keys->first.bytes)));
  TARN_TRY(const Tuple last, codec.decode(as_bytes(parsed.keys->last.bytes)));
  if (first != last && !codec.may_precede(view_of(first), view_of(last)))
    return codec.out_of_order();
  const TupleFilter test(filter, codec);
  return test.matches(view_of(first)) || test.matches(view_of(last)) ||
         test.between(view_of(first), view_of(last)).may_pass;
}

inline IndexKind composite_btree_kind() {
  return {
      .name = std::string(composite_btree_type),
      .recognises = [](Bytes, Bytes tail, const Field&) { return BTreeFooter::recognises(tail); },
      .answers = [](const Field&, const Filter&) { return true; },
      .may_match = composite_may_match,
      .open = open_composite,
      .is_composite = true};
}

}  // namespace tarn::inline v1::detail
