// Writes a serialized type to standard output, for vortex_test.py: that of the .vortex file which
// the argument names or, for `unusual` and `custom`, one that Vortex's Python writer refuses.

#include <cstdio>

#include <tarn/io/file_source.hpp>
#include <tarn/vortex/reader.hpp>
#include <tarn/vortex/writer.hpp>

namespace {

namespace vortex = tarn::vortex;
namespace dtypes = vortex::dtypes;

tarn::Result<vortex::DType> unusual_type() {
  const auto i64 = dtypes::primitive(vortex::PType::i64);
  TARN_TRY(const auto zoned, dtypes::timestamp(vortex::TimeUnit::seconds, "Asia/Tokyo"));
  TARN_TRY(const auto duration, dtypes::duration(vortex::TimeUnit::milliseconds));
  TARN_TRY(const auto either, dtypes::tagged_union({{"i", i64, 3}, {"s", dtypes::utf8(), 5}}));
  return dtypes::structure({{"a", zoned}, {"b", duration}, {"c", either}});
}

tarn::Result<vortex::DType> type_of(const std::string& name) {
  if (name == "unusual") return unusual_type();
  if (name == "custom") {
    const vortex::OpaqueMetadata metadata{{std::byte{0x2a}}};
    TARN_TRY(const auto custom, dtypes::extension("acme.thing", dtypes::utf8(), metadata));
    return dtypes::structure({{"a", custom}, {"b", custom}, {"c", custom}});
  }
  TARN_TRY(const auto file, tarn::FileSource::open(name));
  return vortex::read_dtype(file);
}

tarn::Status run(const std::string& name) {
  TARN_TRY(const auto type, type_of(name));
  TARN_TRY(const auto writer, vortex::DTypeWriter::create(type));
  std::fwrite(writer.bytes().data(), 1, writer.bytes().size(), stdout);
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  const tarn::Status status = run(argc > 1 ? argv[1] : "");
  if (!status) std::fprintf(stderr, "%s\n", status.error().to_string().c_str());
  return status ? 0 : 1;
}
