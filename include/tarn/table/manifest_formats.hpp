#pragma once

#include <string_view>

#include <tarn/arrow/owner.hpp>
#include <tarn/core/bytes.hpp>
#include <tarn/core/context.hpp>

namespace tarn::inline v1 {

/// A host's readers of manifests, manifest lists and index manifests that are not Avro, for
/// `Context::manifest_formats`. tarn fetches and caches the files. Many threads may call it at
/// once.
class ManifestFormats {
 public:
  virtual ~ManifestFormats() = default;

  /// Every row and column of `file`, in order and under the stored names. `format` is `ORC` or
  /// `Parquet`; one that the host lacks should give `ErrorCode::unsupported`. The stream is
  /// released before `file` is.
  virtual Result<ArrowOwner<ArrowArrayStream>> read(std::string_view format, Bytes file,
                                                    const Context& context) const = 0;
};

}  // namespace tarn::inline v1
