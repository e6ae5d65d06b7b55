// The worked examples of docs/vortex.md.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <string>

#include <tarn/io/file_source.hpp>
#include <tarn/vortex.hpp>
#include <tarn/vortex/paimon.hpp>
#include <tarn/vortex/reader.hpp>
#include <tarn/vortex/writer.hpp>

#include "support/files.hpp"

namespace vx = tarn::vortex;

struct Embedding {
  std::uint32_t dimension;
  bool operator==(const Embedding&) const = default;
};

template <>
struct std::hash<Embedding> {
  std::size_t operator()(Embedding value) const { return value.dimension; }
};

namespace {

tarn::Result<tarn::DataType> paimon_type_of(const std::string& path) {
  TARN_TRY(const auto file, tarn::FileSource::open(path));
  TARN_TRY(const vx::DType type, vx::read_dtype(file));
  return vx::to_paimon(type);
}

tarn::Status add_embedding(vx::Extensions& extensions) {
  TARN_CHECK(extensions.add_encoder<Embedding>("acme.embedding", [](Embedding value) {
    const auto bytes = std::as_bytes(std::span(&value.dimension, 1));
    return tarn::ByteVector(bytes.begin(), bytes.end());
  }));
  return extensions.add_decoder(
      "acme.embedding",
      [](tarn::Bytes bytes, const vx::DType& storage) -> tarn::Result<vx::Metadata> {
        Embedding value{};
        if (bytes.size() == 4) std::memcpy(&value.dimension, bytes.data(), 4);
        if (value.dimension != 0 && value.dimension == storage.list_size()) return value;
        return tarn::Error(tarn::ErrorCode::corrupt, "the dimension does not fit the storage");
      });
}

tarn::Result<vx::DType> embedding_round_trip(std::uint32_t dimension) {
  vx::Extensions extensions;
  TARN_CHECK(add_embedding(extensions));
  const auto floats = vx::dtypes::fixed_size_list(vx::dtypes::primitive(vx::PType::f32), 768);
  TARN_TRY(const auto type, vx::dtypes::extension("acme.embedding", floats, Embedding{dimension}));
  TARN_TRY(const auto writer, vx::DTypeWriter::create(type, extensions));
  return vx::parse_dtype(writer.bytes(), {.extensions = &extensions});
}

tarn::Status add_currency(vx::Extensions& extensions) {
  TARN_CHECK(extensions.add_encoder<std::string>("acme.currency", [](const std::string& code) {
    const tarn::Bytes bytes = tarn::as_bytes(code);
    return tarn::ByteVector(bytes.begin(), bytes.end());
  }));
  return extensions.add_decoder(
      "acme.currency",
      [](tarn::Bytes bytes, const vx::DType& storage) -> tarn::Result<vx::Metadata> {
        if (bytes.size() != 3 || storage.kind() != vx::Kind::utf8) {
          return tarn::Error(tarn::ErrorCode::corrupt, "it needs three letters, over utf8");
        }
        return std::string(tarn::as_text(bytes));
      });
}

tarn::Result<vx::DType> carry_euros(const vx::Extensions& extensions) {
  TARN_TRY(const auto euros,
           vx::dtypes::extension("acme.currency", vx::dtypes::utf8(), std::string("EUR")));
  TARN_TRY(const auto writer, vx::DTypeWriter::create(euros, extensions));
  // A reader that has no decoder can still carry the type, with its metadata as bytes.
  return vx::parse_dtype(writer.bytes(), {.unknown_ids = vx::UnknownIds::keep_opaque});
}

using tarn::test::ok;

TEST(VortexExamples, ReadAFile) {
  EXPECT_EQ(ok(paimon_type_of(tarn::test::golden("vortex/column.vortex"))),
            tarn::types::timestamp_ltz(9));
}

TEST(VortexExamples, Embedding) {
  const vx::DType type = ok(embedding_round_trip(768));
  EXPECT_EQ(type.metadata().get_if<Embedding>()->dimension, 768);
  EXPECT_EQ(ok(vx::to_paimon(type, vx::ForeignExtensions::use_storage)).to_string(),
            "VECTOR<FLOAT NOT NULL, 768> NOT NULL");
  EXPECT_TRUE(tarn::test::fails(embedding_round_trip(512), tarn::ErrorCode::corrupt,
                                "'acme.embedding': its decoder failed: the dimension"));
}

TEST(VortexExamples, Currency) {
  vx::Extensions extensions;
  ok(add_currency(extensions));
  const auto price = [](std::string code) {
    return ok(vx::dtypes::extension("acme.currency", vx::dtypes::utf8(), std::move(code)));
  };
  const auto writer = ok(vx::DTypeWriter::create(price("EUR"), extensions));
  const vx::DType read = ok(vx::parse_dtype(writer.bytes(), {.extensions = &extensions}));
  EXPECT_TRUE(read == price("EUR") && read != price("USD"));

  const vx::DType carried = ok(carry_euros(extensions));
  EXPECT_EQ(tarn::to_hex(carried.metadata().get_if<vx::OpaqueMetadata>()->bytes), "455552");
}

}  // namespace
