#pragma once

#include <tarn/global_index/read_options.hpp>
#include <tarn/index/kind.hpp>

namespace tarn::inline v1::detail {

/// How the built-in kinds of sorted index read a payload.
inline Result<IndexReadOptions> read_options_for(const IndexPayload& payload) {
  TARN_TRY(IndexReadOptions options, IndexReadOptions::from(payload.options));
  // A table's reader lasts for one lookup, unless `Context::cache` keeps it.
  if (!payload.path.empty()) options.cache_size = 0;
  options.require_key_order = true;
  return options;
}

}  // namespace tarn::inline v1::detail
