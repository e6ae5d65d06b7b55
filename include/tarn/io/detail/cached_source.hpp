#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <tarn/io/block_cache.hpp>
#include <tarn/io/detail/fetcher.hpp>

namespace tarn::inline v1::detail {

/// A file whose size and extents stay in `Context::cache` just as they were read, for formats that
/// have no blocks: `.index` files and deletion files. A query that is repeated reads nothing.
class CachedSource {
 public:
  static Result<CachedSource> open(FileRef file, Fetcher& fetcher) {
    const Context& context = fetcher.context();
    const CachedFile name =
        context.cache ? CachedFile::named("extents " + file.path) : CachedFile{};
    if (const auto known =
            file.size ? nullptr : Caching::find_object<std::uint64_t>(name, context)) {
      file.size = *known;
    }
    TARN_TRY(const std::uint64_t size, fetcher.size_of(file));
    if (context.cache && !file.size) {
      Caching::keep_object(*context.cache, name, std::make_shared<std::uint64_t>(size), 0);
    }
    return CachedSource(NamedSource(std::move(file.path), size), name);
  }

  std::uint64_t size() const { return file_.size(); }

  Result<Buffer> read(Extent extent, const Context& context) const {
    TARN_TRY(std::vector<Buffer> buffers, read_many({&extent, 1}, context));
    return std::move(buffers[0]);
  }

  Result<std::vector<Buffer>> read_many(std::span<const Extent> extents,
                                        const Context& context) const {
    if (!context.cache) return file_.read_many(extents, context);
    std::vector<Buffer> buffers(extents.size());
    std::vector<Extent> missing;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < extents.size(); ++i) {
      if (auto cached = Caching::find(*context.cache, key_of(extents[i]), context)) {
        buffers[i] = *std::move(cached);
      } else {
        missing.push_back(extents[i]);
        places.push_back(i);
      }
    }
    TARN_TRY(auto fetched, file_.read_many(missing, context));
    for (std::size_t k = 0; k < missing.size(); ++k) {
      if (missing[k].size < context.cache->budget()) {
        Caching::keep(*context.cache, key_of(missing[k]),
                      copy_buffer(fetched[k].bytes, context.cache->memory()));
      }
      buffers[places[k]] = std::move(fetched[k]);
    }
    return buffers;
  }

 private:
  CachedSource(NamedSource file, CachedFile name) : file_(std::move(file)), name_(name) {}

  CacheKey key_of(Extent extent) const {
    return {{name_.number + extent.size, name_.scope}, extent.offset};
  }

  NamedSource file_;
  CachedFile name_;
};

}  // namespace tarn::inline v1::detail
