#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/avro/detail/avro_value.hpp>
#include <tarn/avro/detail/recent_schemas.hpp>
#include <tarn/codec/codecs.hpp>
#include <tarn/io/source.hpp>

// Avro's object container file:
//   "Obj" 1 | map of bytes, with avro.schema and avro.codec | 16-byte marker
//   blocks: long records | long size | the records, compressed | the marker again
// A snappy block ends with the big-endian CRC-32 of its plain bytes. Deflate has no zlib header.

namespace tarn::inline v1 {
namespace detail {

inline constexpr std::string_view avro_magic = "Obj\x01";
inline constexpr std::size_t avro_marker_size = 16;

/// The other formats that Paimon may write manifests in.
inline std::optional<std::string_view> foreign_format_of(Bytes file) {
  if (as_text(file).starts_with("ORC")) return "ORC";
  if (as_text(file).starts_with("PAR1")) return "Parquet";
  return std::nullopt;
}

class AvroFile {
 public:
  /// One block's records, as they are stored and how many they are said to be.
  using BlockVisitor = std::function<Status(ByteReader& records, std::size_t count)>;

  static Result<AvroFile> open(const AnySource& source, const Context& context) {
    if (const std::uint64_t limit = context.limits.max_payload_bytes; source.size() > limit) {
      return over_limit("an Avro file's size", source.size(), "max_payload_bytes", limit);
    }
    TARN_TRY(Buffer file, read_extent(source, {0, source.size()}, context));
    return of(std::move(file), context);
  }

  /// `file` is a whole file, or just its header.
  static Result<AvroFile> of(Buffer file, const Context& context,
                             RecentAvroSchemas* recent = nullptr) {
    const Limits& limits = context.limits;
    if (const auto format = foreign_format_of(file.bytes)) {
      return unsupported("it is ", *format, ", not Avro");
    }
    if (!as_text(file.bytes).starts_with(avro_magic)) return corrupt("not an Avro file").at(0);

    ByteReader in(file.bytes.subspan(avro_magic.size()), "the Avro header", avro_magic.size());
    const AvroType bytes{AvroKind::bytes};
    AvroValue header;
    TARN_CHECK(AvroDecoder(in, limits).read({AvroKind::map, 0, {&bytes}}, header));
    std::string_view schema_text;
    std::string_view codec = "null";
    for (std::size_t i = 0; i < header.items.size(); i += 2) {
      const std::string_view key = as_text(header.items[i].bytes);
      if (key == "avro.schema") schema_text = as_text(header.items[i + 1].bytes);
      if (key == "avro.codec") codec = as_text(header.items[i + 1].bytes);
    }
    TARN_TRY(auto schema, recent ? recent->parse(schema_text, limits)
                                 : RecentAvroSchemas().parse(schema_text, limits));
    TARN_TRY(const Bytes marker, in.take(avro_marker_size));
    return AvroFile(std::move(file), std::move(schema), codec, marker, in.offset(), context);
  }

  const AvroSchema& schema() const { return schema_->parsed; }
  const std::shared_ptr<const StoredAvroSchema>& stored_schema() const { return schema_; }
  std::string_view codec() const { return codec_; }

  /// The file's blocks, with their framing.
  ByteReader body() const { return {file_.bytes.subspan(body_), "the Avro file", body_}; }

  /// Each record lasts until the next is read.
  Status for_each(const std::function<Status(const AvroValue&)>& visit) const {
    ByteWriter plain(context_.memory);
    AvroValue record;
    return for_each_block(body(), plain, [&](ByteReader& records, std::size_t count) -> Status {
      AvroDecoder decoder(records, context_.limits);
      for (std::size_t i = 0; i < count; ++i) {
        TARN_CHECK(decoder.read(schema().root(), record));
        TARN_CHECK(visit(record));
      }
      return records.expect_end();
    });
  }

  /// `in` holds whole blocks of this file. Each is expanded in `plain`, and lasts until the next.
  Status for_each_block(ByteReader in, ByteWriter& plain, const BlockVisitor& visit) const {
    while (!in.at_end()) {
      TARN_CHECK(check_cancelled(context_));
      const std::uint64_t start = in.offset();
      TARN_TRY(const std::int64_t stored_count, read_avro_long(in));
      TARN_TRY(const Bytes stored, read_avro_bytes(in));
      TARN_TRY(const Bytes marker, in.take(avro_marker_size));
      if (as_text(marker) != as_text(marker_)) return in.fault("a wrong marker after a block");
      TARN_TRY(const Bytes block, expand(stored, plain).at(start));
      ByteReader records(block, "an Avro block", codec_ == "null" ? start : 0);
      TARN_TRY(const std::size_t count, records.check_count(stored_count, 1));
      TARN_CHECK(visit(records, count));
    }
    return {};
  }

 private:
  AvroFile(Buffer file, std::shared_ptr<const StoredAvroSchema> schema, std::string_view codec,
           Bytes marker, std::size_t body, const Context& context)
      : file_(std::move(file)),
        schema_(std::move(schema)),
        codec_(codec),
        marker_(marker),
        body_(body),
        context_(context) {}

  Result<Bytes> expand(Bytes stored, ByteWriter& plain) const {
    const Codecs& codecs = codecs_of(context_);
    if (codec_ == "null") return stored;
    if (codec_ == "zstandard") return decompress(codecs.zstd, stored, plain);
    if (codec_ == "deflate") return decompress(codecs.deflate, stored, plain);
    if (codec_ != "snappy") return unsupported("the Avro codec ", quote(codec_), " is not known");
    if (stored.size() < 4) return corrupt("a snappy block has no checksum");
    TARN_TRY(const Bytes block, decompress(codecs.snappy, stored.first(stored.size() - 4), plain));
    if (codecs.crc32(0, block) == load_be<std::uint32_t>(stored.last(4).data())) return block;
    return corrupt("a snappy block has a wrong checksum");
  }

  /// A block does not state its plain size, so the buffer grows until it is enough.
  Result<Bytes> decompress(const Codec& codec, Bytes stored, ByteWriter& plain) const {
    if (!codec.decompress) return missing_codec(codec_);
    const std::uint64_t limit = context_.limits.max_block_bytes;
    for (std::uint64_t room = std::max<std::uint64_t>(plain.size(), 128 << 10);; room *= 4) {
      room = std::min(room, limit);
      plain.clear();
      const auto size = codec.decompress(stored, {plain.extend(room), room});
      if (size) return plain.bytes().first(*size);
      if (size.error().code() != ErrorCode::limit) return size.error();
      if (room == limit) {
        return make_error(ErrorCode::limit,
                          {"an Avro block is over the limit max_block_bytes = ", limit});
      }
    }
  }

  Buffer file_;
  std::shared_ptr<const StoredAvroSchema> schema_;
  std::string_view codec_;  // views of `file_`
  Bytes marker_;
  std::size_t body_;
  Context context_;
};

/// Builds a file in memory, with zstandard if the host has it.
class AvroWriter {
 public:
  /// `schema` must outlive the writer. `marker` should be random.
  AvroWriter(const AvroSchema& schema, const std::array<std::byte, avro_marker_size>& marker,
             const Context& context)
      : schema_(schema),
        marker_(marker),
        compress_(codecs_of(context).zstd.compress),
        file_(context.memory),
        block_(context.memory) {
    file_.append(as_bytes(avro_magic));
    write_avro_long(file_, 2);
    write_avro_bytes(file_, as_bytes("avro.schema"));
    write_avro_bytes(file_, as_bytes(dump_json(schema.json())));
    write_avro_bytes(file_, as_bytes("avro.codec"));
    write_avro_bytes(file_, as_bytes(compress_ ? "zstandard" : "null"));
    write_avro_long(file_, 0);
    file_.append(Bytes(marker_));
  }

  Status add(const AvroValue& record) {
    TARN_CHECK(write_avro_value(block_, schema_.root(), record));
    ++records_;
    return block_.size() < block_size ? Status() : end_block();
  }

  Result<ByteVector> finish() {
    if (records_ != 0) TARN_CHECK(end_block());
    return file_.to_vector();
  }

 private:
  static constexpr std::size_t block_size = 64'000;

  Status end_block() {
    write_avro_long(file_, std::exchange(records_, 0));
    if (compress_) {
      ByteVector packed(block_.size() + block_.size() / 64 + 1024);  // above zstd's worst case
      TARN_TRY(const std::size_t size, compress_(block_.bytes(), packed, 1));
      if (size == 0) return make_error(ErrorCode::io, {"zstd cannot compress an Avro block"});
      write_avro_bytes(file_, Bytes(packed).first(size));
    } else {
      write_avro_bytes(file_, block_.bytes());
    }
    file_.append(Bytes(marker_));
    block_.clear();
    return {};
  }

  const AvroSchema& schema_;
  std::array<std::byte, avro_marker_size> marker_;
  decltype(Codec::compress) compress_;
  ByteWriter file_;
  ByteWriter block_;
  std::int64_t records_ = 0;
};

inline Json avro_to_json(const AvroValue& value) {
  switch (value.kind) {
    case AvroKind::null:
      return nullptr;
    case AvroKind::boolean:
      return value.number != 0;
    case AvroKind::float32:
      return load_le<float>(value.bytes.data());
    case AvroKind::float64:
      return load_le<double>(value.bytes.data());
    case AvroKind::string:
      return as_text(value.bytes);
    case AvroKind::bytes:
    case AvroKind::fixed:
      return to_hex(value.bytes);
    case AvroKind::array:
    case AvroKind::map:
    case AvroKind::record:
      break;
    default:
      return value.number;
  }
  Json out = value.kind == AvroKind::array ? Json::array() : Json::object();
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    if (value.kind == AvroKind::array) {
      out.push_back(avro_to_json(value.items[i]));
    } else if (value.kind == AvroKind::record) {
      out[value.record->field_names[i]] = avro_to_json(value.items[i]);
    } else if (i % 2 == 1) {
      out[std::string(as_text(value.items[i - 1].bytes))] = avro_to_json(value.items[i]);
    }
  }
  return out;
}

}  // namespace detail

/// Any Avro container file as `{"codec": ..., "records": [...]}`, for people and tools. Bytes are
/// in hexadecimal, and an enumeration's symbols are numbers.
inline Result<std::string> describe_avro_file(const AnySource& source,
                                              const Context& context = {}) {
  TARN_TRY(const auto file, detail::AvroFile::open(source, context));
  std::string records;
  TARN_CHECK(file.for_each([&](const detail::AvroValue& record) -> Status {
    records += (records.empty() ? "" : ",") + detail::dump_json(detail::avro_to_json(record));
    if (records.size() <= context.limits.max_payload_bytes) return {};
    return detail::over_limit("the description's size", records.size(), "max_payload_bytes",
                              context.limits.max_payload_bytes);
  }));
  return detail::concat(R"({"codec":)", detail::dump_json(file.codec()), R"(,"records":[)", records,
                        "]}");
}

}  // namespace tarn::inline v1
