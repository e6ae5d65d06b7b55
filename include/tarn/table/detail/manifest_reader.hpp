#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/io/block_cache.hpp>
#include <tarn/io/detail/fetch.hpp>
#include <tarn/table/detail/decoded_manifest.hpp>
#include <tarn/table/detail/sidecar.hpp>
#include <tarn/table/detail/table_folder.hpp>

namespace tarn::inline v1::detail {

/// What is fetched, decoded and cached as one: a manifest, or one block that its sidecar describes.
struct ManifestUnit {
  std::size_t manifest;  ///< In the snapshot's list.
  std::optional<RowRange> rows{};
  std::shared_ptr<const Sidecar> sidecar{};  ///< Null for a whole manifest.
  std::size_t block = 0;

  /// Its place in the order of commits.
  std::uint64_t ordinal() const {
    return std::uint64_t{manifest} << 32 | (sidecar ? block + 1 : 0);
  }
};

/// Brings one query the manifests of one snapshot, from the cache or a batch at a time, and holds
/// the query to `Limits::max_manifest_bytes`.
class ManifestReader {
 public:
  ManifestReader(const TableFolder& folder, std::span<const ManifestMeta> list, Fetcher& fetcher)
      : folder_(folder), list_(list), fetcher_(fetcher), context_(fetcher.context()) {}

  std::span<const ManifestMeta> list() const { return list_; }
  const Context& context() const { return context_; }
  /// How many manifests have been decoded or found in the cache, in whole or in part.
  std::uint64_t manifests_used() const {
    return static_cast<std::uint64_t>(std::count(used_.begin(), used_.end(), true));
  }

  Status hold(std::uint64_t bytes) {
    held_ += bytes;
    if (held_ <= context_.limits.max_manifest_bytes) return {};
    return over_manifest_limit(held_, context_.limits);
  }
  void release(std::uint64_t bytes) { held_ -= bytes; }

  /// While this is on, the stored bytes of what is loaded are kept for a second use, as far as
  /// there is room.
  void keep_stored(bool on) { keeps_stored_ = on; }

  /// The first of `upcoming`. If that must be fetched, so are those that follow, to fill a batch.
  Result<std::shared_ptr<const DecodedManifest>> load(std::span<const ManifestUnit> upcoming) {
    const ManifestUnit& unit = upcoming[0];
    if (!at_hand_.contains(unit.ordinal())) TARN_CHECK(prefetch(upcoming));
    const auto slot = at_hand_.find(unit.ordinal());
    std::shared_ptr<const DecodedManifest> decoded = std::move(slot->second.decoded);
    if (!decoded) {
      TARN_TRY(decoded, decode(unit, slot->second.stored).within(quote(path_of(unit))));
    }
    const std::uint64_t size = slot->second.stored.bytes.size();
    if (keeps_stored_ && size != 0 && (slot->second.is_kept || kept_ + size <= most_kept)) {
      kept_ += std::exchange(slot->second.is_kept, true) ? 0 : size;
    } else {
      at_hand_.erase(slot);
    }
    used_.resize(list_.size());
    used_[unit.manifest] = true;
    return decoded;
  }

  /// Fetches one batch of those of `upcoming` that are neither at hand nor cached.
  Status prefetch(std::span<const ManifestUnit> upcoming) {
    std::vector<const ManifestUnit*> whole;
    std::map<std::size_t, std::vector<const ManifestUnit*>> blocks;
    std::uint64_t bytes = 0;
    for (const ManifestUnit& unit : upcoming.first(std::min(upcoming.size(), most_units))) {
      const bool is_full = whole.size() + blocks.size() >= requests_in_flight(context_) &&
                           !blocks.contains(unit.manifest);
      if (is_full || bytes >= most_in_flight) break;
      if (is_at_hand(unit)) continue;
      (unit.sidecar ? blocks[unit.manifest] : whole).push_back(&unit);
      bytes += unit.sidecar ? extent_of(unit).size : list_[unit.manifest].file_size;
    }
    TARN_CHECK(fetch_whole(whole));
    std::vector<std::vector<const ManifestUnit*>> by_manifest;
    for (auto& [manifest, units] : blocks) by_manifest.push_back(std::move(units));
    return fetcher_.run(by_manifest.size(),
                        [&](std::size_t i) { return fetch_blocks(by_manifest[i]); });
  }

  /// For each of `manifests`: null if it has no sidecar that is sound and could save a read.
  Result<std::vector<std::shared_ptr<const Sidecar>>> sidecars(
      std::span<const std::size_t> manifests) {
    std::vector<std::shared_ptr<const Sidecar>> found(manifests.size());
    std::vector<WholeFile> files;
    std::vector<std::size_t> places;
    const std::uint64_t smallest = std::max(context_.reads.gap.value_or(0), block_shape.gap);
    for (std::size_t i = 0; i < manifests.size(); ++i) {
      const ManifestMeta& meta = list_[manifests[i]];
      if (!meta.sidecar || meta.file_size <= smallest || is_at_hand({manifests[i]})) continue;
      std::string path = folder_.manifest_path(*meta.sidecar);
      found[i] = Caching::find_object<Sidecar>(CachedFile::named("sidecar " + path), context_);
      if (found[i]) continue;
      files.push_back({{std::move(path)}, text_size_limit(context_)});
      places.push_back(i);
    }
    TARN_TRY(const auto contents, fetcher_.read_whole(files));
    for (std::size_t k = 0; k < places.size(); ++k) {
      if (!contents[k]) continue;
      const ManifestMeta& meta = list_[manifests[places[k]]];
      const Buffer bytes = copy_buffer(contents[k]->bytes, lasting_memory());
      auto parsed = parse_sidecar(bytes, meta.file_size, meta.records(), context_);
      if (!parsed) continue;
      found[places[k]] = std::make_shared<const Sidecar>(*std::move(parsed));
      if (!context_.cache) continue;
      Caching::keep_object(*context_.cache, CachedFile::named("sidecar " + files[k].file.path),
                           found[places[k]], size_in_memory(*found[places[k]], bytes));
    }
    return found;
  }

 private:
  static constexpr ReadShape block_shape{.gap = 4096, .window = 4 << 20};
  /// Stored bytes, which are several times smaller than decoded ones.
  static constexpr std::uint64_t most_in_flight = 64 << 20;
  static constexpr std::uint64_t most_kept = 32 << 20;
  /// How far ahead a batch looks, so that it pins little of the cache.
  static constexpr std::size_t most_units = 512;

  /// A manifest that is at hand, either as its stored bytes or as the cache had it decoded.
  struct Slot {
    Buffer stored{};
    std::shared_ptr<const DecodedManifest> decoded{};
    bool is_kept = false;
  };

  static Extent extent_of(const ManifestUnit& unit) {
    return unit.sidecar->blocks[unit.block].extent;
  }

  static std::uint64_t size_in_memory(const Sidecar& sidecar, const Buffer& stored) {
    std::uint64_t size = stored.bytes.size() + sidecar.partitions.size() * sizeof(BinaryRow);
    for (const SidecarBlock& block : sidecar.blocks) {
      size += sizeof block + (block.rows ? block.rows->size() * sizeof(RowRange) : 0) +
              4 * ((block.partitions ? block.partitions->size() : 0) +
                   (block.buckets ? block.buckets->size() : 0));
    }
    return size;
  }

  std::string path_of(const ManifestUnit& unit) const {
    return folder_.manifest_path(list_[unit.manifest].file_name);
  }
  CachedFile name_in_cache(const ManifestUnit& unit) const {
    return CachedFile::named(
        concat("manifest ", unit.sidecar ? unit.block + 1 : 0, " ", path_of(unit)));
  }
  std::pmr::memory_resource* lasting_memory() const {
    return context_.cache ? context_.cache->memory() : context_.memory;
  }

  bool is_at_hand(const ManifestUnit& unit) {
    if (at_hand_.contains(unit.ordinal())) return true;
    if (!context_.cache) return false;
    auto cached = Caching::find_object<DecodedManifest>(name_in_cache(unit), context_);
    return cached && at_hand_.emplace(unit.ordinal(), Slot{.decoded = std::move(cached)}).second;
  }

  Status fetch_whole(const std::vector<const ManifestUnit*>& units) {
    std::vector<WholeFile> files;
    for (const ManifestUnit* unit : units) {
      files.push_back({file_ref(path_of(*unit), list_[unit->manifest].file_size),
                       manifest_size_limit(context_)});
    }
    TARN_TRY(auto contents, fetcher_.read_whole(files));
    for (std::size_t i = 0; i < units.size(); ++i) {
      TARN_TRY(Buffer stored, std::move(contents[i]));
      at_hand_[units[i]->ordinal()].stored = std::move(stored);
    }
    return {};
  }

  /// `units` are of one manifest.
  Status fetch_blocks(std::vector<const ManifestUnit*>& units) {
    std::sort(units.begin(), units.end(), [](auto* a, auto* b) { return a->block < b->block; });
    std::vector<Extent> extents;
    for (const ManifestUnit* unit : units) extents.push_back(extent_of(*unit));
    const NamedSource source(path_of(*units[0]), list_[units[0]->manifest].file_size);
    const auto keep = [&](std::size_t i, const Buffer& stored) {
      at_hand_[units[i]->ordinal()].stored = stored;
      return Status();
    };
    return fetch(source, extents, block_shape, context_, keep).within(quote(path_of(*units[0])));
  }

  Result<std::shared_ptr<const DecodedManifest>> decode(const ManifestUnit& unit,
                                                        const Buffer& stored) {
    RecentAvroSchemas* const recent = folder_.avro_schemas();
    TARN_TRY(const AvroFile file, unit.sidecar
                                      ? AvroFile::of(unit.sidecar->avro_header, context_, recent)
                                      : manifest_as_avro(stored, context_, recent));
    if (!format_ || &format_->schema() != &file.schema()) {
      TARN_TRY(EntryFormat format, EntryFormat::of({file.stored_schema(), &file.schema()}));
      format_ = std::make_shared<const EntryFormat>(std::move(format));
    }
    auto out = std::make_shared<DecodedManifest>(DecodedManifest{path_of(unit), format_});
    // Each is charged for the schema, which it may be the last to hold.
    out->size_in_bytes = sizeof(DecodedManifest) + 8 * file.stored_schema()->text.size();
    ManifestDecoder decoder(*out, lasting_memory(), held_, context_.limits);
    TARN_CHECK(file.for_each_block(
        unit.sidecar ? ByteReader(stored.bytes, "the Avro file", extent_of(unit).offset)
                     : file.body(),
        plain_,
        [&](ByteReader& in, std::size_t count) { return decoder.add_block(in.rest(), count); }));
    decoder.finish();
    // A file that is cut short after a block is still a valid Avro file.
    const std::uint64_t listed =
        unit.sidecar ? unit.sidecar->blocks[unit.block].records : list_[unit.manifest].records();
    if (out->records < listed) {
      return corrupt("it is truncated: it has ", out->records, " of the ", listed,
                     " entries listed");
    }
    if (context_.cache) {
      Caching::keep_object(*context_.cache, name_in_cache(unit), out, out->size_in_bytes);
    }
    return out;
  }

  const TableFolder& folder_;
  std::span<const ManifestMeta> list_;
  Fetcher& fetcher_;
  const Context& context_;
  std::map<std::uint64_t, Slot> at_hand_;  // by ordinal
  std::vector<bool> used_;
  bool keeps_stored_ = false;
  std::uint64_t kept_ = 0;
  std::uint64_t held_ = 0;
  std::shared_ptr<const EntryFormat> format_;
  ByteWriter plain_{context_.memory};
};

}  // namespace tarn::inline v1::detail
