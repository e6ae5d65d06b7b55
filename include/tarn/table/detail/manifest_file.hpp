#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <tarn/arrow/array_view.hpp>
#include <tarn/avro/avro_file.hpp>
#include <tarn/table/manifest_formats.hpp>

// A manifest that the host decodes is written out as Avro, in memory, so that there is one reader
// of manifests and one set of checks.

namespace tarn::inline v1::detail {

class ArrowToAvro {
 public:
  static Result<Buffer> convert(ArrowArrayStream& stream, const Context& context) {
    ArrowToAvro converter(context.limits);
    TARN_TRY(const auto type, read_schema(stream));
    TARN_TRY(Json json, converter.avro_type(*type, 0));
    TARN_TRY(const AvroSchema schema, AvroSchema::of(std::move(json)));
    if (schema.root().kind != AvroKind::record) return invalid("its batches are not Arrow structs");
    AvroWriter out(schema, {}, {.memory = context.memory});
    while (true) {
      TARN_CHECK(check_cancelled(context));
      TARN_TRY(const auto batch, read_batch(stream));
      if (!batch) break;
      TARN_TRY(const ArrowView rows, ArrowView::of(*type, **batch, context.limits));
      for (std::size_t row = 0; row < rows.size(); ++row) {
        AvroValue record;
        converter.record_size_ = 0;
        TARN_CHECK(converter.fill(record, schema.root(), rows, row));
        TARN_CHECK(out.add(record));
      }
    }
    TARN_TRY(ByteVector bytes, out.finish());
    return Buffer::adopt(std::move(bytes));
  }

 private:
  explicit ArrowToAvro(const Limits& limits) : limits_(limits) {}

  /// "null" for a type that no manifest has, so that a field of it is absent.
  Result<Json> avro_type(const ArrowSchema& type, std::uint32_t depth) {
    if (const std::uint32_t limit = limits_.max_nesting_depth; depth > limit) {
      return over_limit("the depth of its type", depth, "max_nesting_depth", limit);
    }
    TARN_TRY(const ArrowFormat format, parse_arrow_node(type));
    if (type.dictionary) return avro_type(*type.dictionary, depth + 1);
    if (format.layout == ArrowLayout::run_ends) return avro_type(*type.children[1], depth + 1);
    if (format.layout == ArrowLayout::list) {
      TARN_TRY(Json items, nullable_type(*type.children[0], depth + 1));
      return Json{{"type", "array"}, {"items", std::move(items)}};
    }
    if (format.layout == ArrowLayout::structure) {
      Json fields = Json::array();
      for (std::int64_t i = 0; i < type.n_children; ++i) {
        TARN_TRY(Json field, nullable_type(*type.children[i], depth + 1));
        fields.push_back({{"name", arrow_name(*type.children[i])}, {"type", std::move(field)}});
      }
      return Json{
          {"type", "record"}, {"name", concat("r", records_++)}, {"fields", std::move(fields)}};
    }
    if (format.type.is_integer() || format.type.is_timestamp()) return Json("long");
    return Json(format.type.is_text() ? "string" : format.type.is_binary() ? "bytes" : "null");
  }

  Result<Json> nullable_type(const ArrowSchema& type, std::uint32_t depth) {
    TARN_TRY(Json plain, avro_type(type, depth));
    return plain == "null" ? std::move(plain) : Json::array({"null", std::move(plain)});
  }

  Status fill(AvroValue& out, const AvroType& declared, const ArrowView& values, std::size_t row) {
    const AvroType& type = declared.kind == AvroKind::choice ? *declared.children[1] : declared;
    TARN_CHECK(charge(1));
    if (type.kind == AvroKind::null || values.is_null(row)) return {};
    out.kind = type.kind;
    if (type.kind == AvroKind::record) {
      out.record = &type;
      for (std::size_t i = 0; i < type.children.size(); ++i) {
        TARN_CHECK(fill(out.items.emplace_back(), *type.children[i], values.children()[i], row));
      }
    } else if (type.kind == AvroKind::array) {
      const auto [first, count] = values.elements(row);
      for (std::size_t i = first; i < first + count; ++i) {
        TARN_CHECK(fill(out.items.emplace_back(), *type.children[0], values.children()[0], i));
      }
    } else if (type.kind == AvroKind::int64) {
      const Datum value = values.value(row);
      out.number =
          values.holds_timestamps() ? value.millis() : static_cast<std::int64_t>(value.number);
    } else {
      out.bytes = as_bytes(values.value(row).bytes);
      return charge(out.bytes.size());
    }
    return {};
  }

  /// Charges one value to the limit. A small encoded batch can stand for any number of values.
  Status charge(std::uint64_t bytes) {
    size_ += bytes;
    record_size_ += sizeof(AvroValue);
    const std::uint64_t limit = limits_.max_manifest_bytes;
    if (size_ + record_size_ <= limit) return {};
    return over_limit("its size in memory", size_ + record_size_, "max_manifest_bytes", limit);
  }

  const Limits& limits_;
  std::uint64_t records_ = 0;  // types, which each need a name
  std::uint64_t size_ = 0;
  std::uint64_t record_size_ = 0;
};

/// A manifest, a manifest list or an index manifest, of any format.
inline Result<AvroFile> manifest_as_avro(Buffer file, const Context& context,
                                         RecentAvroSchemas* recent = nullptr) {
  const auto format = foreign_format_of(file.bytes);
  if (!format) return AvroFile::of(std::move(file), context, recent);
  if (!context.manifest_formats) {
    return unsupported("it is ", *format, ", which needs Context::manifest_formats");
  }
  TARN_TRY(auto stream, context.manifest_formats->read(*format, file.bytes, context));
  TARN_TRY(Buffer avro, ArrowToAvro::convert(*stream, context));
  return AvroFile::of(std::move(avro), context, recent);
}

}  // namespace tarn::inline v1::detail
