#include "file_reader.hpp"

#include <algorithm>
#include <string>

#include "avro_reader.hpp"
#include "parquet_reader.hpp"
#ifdef TARN_HAS_ORC
#include "orc_reader.hpp"
#endif

namespace cli {
namespace {

bool needs_blobs(const tarn::ValueRecipe& value) {
  return value.stored && (value.stored->type.kind() == tarn::TypeKind::blob ||
                          std::any_of(value.children.begin(), value.children.end(), needs_blobs));
}

}  // namespace

tarn::Result<std::unique_ptr<FileReader>> FileReader::open(const FileRead& read,
                                                           const ReadSettings& settings) {
  for (const tarn::ValueRecipe& column : read.columns) {
    if (!needs_blobs(column)) continue;
    return undecodable("BLOB values").within("column " + tarn::quote(column.field.name));
  }
  const std::string format = read.file.path.substr(read.file.path.rfind('.') + 1);
  if (format == "parquet") return ParquetReader::open(read, settings);
  if (format == "avro") return AvroReader::open(read, settings.context);
#ifdef TARN_HAS_ORC
  if (format == "orc") return OrcReader::open(read, settings);
#else
  if (format == "orc") return undecodable("ORC, since it was built without the ORC library");
#endif
  return undecodable("the data format " + tarn::quote(format));
}

}  // namespace cli
