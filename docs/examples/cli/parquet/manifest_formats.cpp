#include "manifest_formats.hpp"

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <arrow/adapters/orc/adapter.h>
#include <arrow/io/memory.h>
#include <parquet/arrow/reader.h>

#include <tarn/table.hpp>

#include "arrow_bridge.hpp"

namespace cli {
namespace {

/// The ORC and Parquet libraries throw on some damaged files, and Arrow lets some of that through.
template <class Step>
arrow::Status without_exceptions(const Step& step) {
  try {
    return step();
  } catch (const std::exception& error) {
    return arrow::Status::Invalid(error.what());
  }
}

/// A file's batches, with the reader that they need.
class ManifestBatches final : public arrow::RecordBatchReader {
 public:
  arrow::Status open(std::string_view format, tarn::Bytes file) {
    const auto input = std::make_shared<arrow::io::BufferReader>(
        std::make_shared<arrow::Buffer>(tarn::as_text(file)));
    arrow::MemoryPool* const pool = arrow::default_memory_pool();
    if (format == "ORC") {
      ARROW_ASSIGN_OR_RAISE(orc_, arrow::adapters::orc::ORCFileReader::Open(input, pool));
      return orc_->GetRecordBatchReader(batch_size, {}).Value(&batches_);
    }
    ARROW_ASSIGN_OR_RAISE(parquet_, parquet::arrow::OpenFile(input, pool));
    parquet_->set_batch_size(batch_size);
    return parquet_->GetRecordBatchReader().Value(&batches_);
  }

  std::shared_ptr<arrow::Schema> schema() const override { return batches_->schema(); }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    ARROW_RETURN_NOT_OK(without_exceptions([&] { return batches_->ReadNext(batch); }));
    // The C interface does not state the sizes of buffers, so tarn cannot check those.
    return *batch ? (*batch)->Validate() : arrow::Status::OK();
  }

 private:
  static constexpr std::int64_t batch_size = 1024;

  std::unique_ptr<arrow::adapters::orc::ORCFileReader> orc_;
  std::unique_ptr<parquet::arrow::FileReader> parquet_;
  std::shared_ptr<arrow::RecordBatchReader> batches_;
};

class ArrowManifestFormats final : public tarn::ManifestFormats {
 public:
  tarn::Result<tarn::ArrowOwner<ArrowArrayStream>> read(
      std::string_view format, tarn::Bytes file, const tarn::Context& /*context*/) const override {
    const auto batches = std::make_shared<ManifestBatches>();
    TARN_CHECK(from_arrow(without_exceptions([&] { return batches->open(format, file); })));
    tarn::ArrowOwner<ArrowArrayStream> stream;
    TARN_CHECK(from_arrow(arrow::ExportRecordBatchReader(batches, stream.out())));
    return stream;
  }
};

}  // namespace

const tarn::ManifestFormats& arrow_manifest_formats() {
  static const ArrowManifestFormats formats;
  return formats;
}

}  // namespace cli
