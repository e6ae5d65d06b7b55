#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <orc/OrcFile.hh>

#include "data_file.hpp"
#include "orc_cell.hpp"

namespace cli {

/// Calls the ORC library itself. Arrow's reader, which wraps it, makes every timestamp 64 bits of
/// nanoseconds, which cannot hold a year such as 9999.
class OrcReader final : public FileReader {
 public:
  static tarn::Result<std::unique_ptr<FileReader>> open(const FileRead& read,
                                                        const ReadSettings& settings) {
    auto out = std::make_unique<OrcReader>();
    out->rows_ = read.rows;
    out->piece_size_ = settings.piece_size;
    out->shifts_instants_ = settings.orc_shifts_instants;
    TARN_TRY(out->builder_, BatchBuilder::of(read.columns));
    TARN_TRY(out->bytes_, DataFile::open(read.file, settings.context));
    TARN_CHECK(guarded([&] { return out->read_footer(); }));
    return out;
  }

  tarn::Result<BatchPointer> next() override {
    return guarded([&] { return next_batch(); });
  }

 private:
  /// The library's streams fail by throwing.
  struct ReadFailure : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  class Stream final : public orc::InputStream {
   public:
    explicit Stream(DataFile& file) : file_(file) {}

    std::uint64_t getLength() const override {
      return static_cast<std::uint64_t>(*file_.GetSize());
    }
    std::uint64_t getNaturalReadSize() const override { return 128 << 10; }
    const std::string& getName() const override { return name_; }

    void read(void* out, std::uint64_t size, std::uint64_t offset) override {
      if (offset > getLength() || size > getLength() - offset) {
        throw std::out_of_range("a stream lies beyond the end of the file");
      }
      const auto read =
          file_.ReadAt(static_cast<std::int64_t>(offset), static_cast<std::int64_t>(size), out);
      if (!read.ok()) throw ReadFailure(read.status().message());
    }

   private:
    DataFile& file_;
    std::string name_ = "the file";
  };

  template <class Step>
  static std::invoke_result_t<Step> guarded(const Step& step) {
    try {
      return step();
    } catch (const ReadFailure& error) {
      return tarn::Error(tarn::ErrorCode::io, error.what());
    } catch (const std::exception& error) {
      return tarn::Error(tarn::ErrorCode::corrupt, tarn::printable(error.what()));
    }
  }

  tarn::Status read_footer() {
    file_ = orc::createReader(std::make_unique<Stream>(*bytes_), {});
    std::uint64_t stored_rows = 0;
    for (std::uint64_t i = 0; i < file_->getNumberOfStripes(); ++i) {
      stored_rows += file_->getStripe(i)->getNumberOfRows();
    }
    if (stored_rows != rows_.row_count()) {
      return wrong_row_count(std::to_string(stored_rows), rows_.row_count());
    }
    // By position, since the library would take a name with a dot for a path.
    TARN_TRY(const auto positions, positions_in(file_->getType()));
    options_.include(std::list<std::uint64_t>(positions.begin(), positions.end()));
    return {};
  }

  /// Where each wanted column comes among the members of `row`.
  tarn::Result<std::vector<std::size_t>> positions_in(const orc::Type& row) const {
    std::map<std::string_view, std::size_t> stored;
    for (std::size_t i = 0; row.getKind() == orc::STRUCT && i < row.getSubtypeCount(); ++i) {
      stored.emplace(row.getFieldName(i), i);
    }
    std::vector<std::size_t> positions;
    for (const tarn::ValueRecipe& column : builder_.columns()) {
      const auto found = stored.find(column.stored->name);
      if (found == stored.end()) return not_stored(column.stored->name);
      positions.push_back(found->second);
    }
    return positions;
  }

  bool stripe_has_more() const { return rows_.count_in(position_, stripe_end_ - position_) != 0; }

  tarn::Result<BatchPointer> next_batch() {
    while (!stripe_has_more()) {
      if (next_stripe_ == file_->getNumberOfStripes()) return BatchPointer();
      const auto stripe = file_->getStripe(next_stripe_++);
      position_ = stripe_end_;
      stripe_end_ += stripe->getNumberOfRows();
      if (!stripe_has_more()) continue;
      // A reader for each stripe, since a seek trusts the row index and crashes on a damaged one.
      reader_ = file_->createRowReader(options_.range(stripe->getOffset(), 1));
      if (!batch_) batch_ = reader_->createRowBatch(rows_in_batch);
      TARN_TRY(positions_, positions_in(reader_->getSelectedType()));
      TARN_CHECK(fetch(*stripe));
    }
    if (!reader_->next(*batch_) || batch_->numElements > stripe_end_ - position_) {
      return tarn::Error(tarn::ErrorCode::corrupt, "a stripe has the wrong number of rows");
    }
    const auto size = static_cast<std::size_t>(batch_->numElements);
    const RowMask selected(rows_, std::exchange(position_, position_ + size), size);
    const auto& stored = static_cast<const orc::StructVectorBatch&>(*batch_).fields;
    for (std::size_t column = 0; column < positions_.size(); ++column) {
      const orc::Type& type = *reader_->getSelectedType().getSubtype(positions_[column]);
      const orc::ColumnVectorBatch& values = *stored[positions_[column]];
      for (std::size_t i = 0; i < size; ++i) {
        if (selected[i])
          TARN_CHECK(builder_.add(column, OrcCell(type, values, i, shifts_instants_)));
      }
    }
    return builder_.finish();
  }

  /// Fetches the wanted columns of a stripe, and its footer, side by side.
  tarn::Status fetch(const orc::StripeInformation& stripe) {
    const std::vector<bool> wanted = reader_->getSelectedColumns();
    const auto file_size = static_cast<std::uint64_t>(*bytes_->GetSize());
    std::vector<arrow::io::ReadRange> ranges;
    const auto add = [&](std::uint64_t offset, std::uint64_t size) {
      if (offset > file_size || size > file_size - offset) return;  // the library will say so
      const auto start = static_cast<std::int64_t>(offset);
      if (ranges.empty() || start < ranges.back().offset ||
          start > ranges.back().offset + ranges.back().length + bytes_->gap()) {
        ranges.push_back({start, 0});
      }
      ranges.back().length = static_cast<std::int64_t>(offset + size) - ranges.back().offset;
    };
    const std::uint64_t data = stripe.getOffset() + stripe.getIndexLength();
    for (std::uint64_t i = 0; i < stripe.getNumberOfStreams(); ++i) {
      const auto stream = stripe.getStreamInformation(i);
      const std::uint64_t column = stream->getColumnId();
      if (column < wanted.size() && wanted[column] && stream->getOffset() >= data) {
        add(stream->getOffset(), stream->getLength());
      }
    }
    add(data + stripe.getDataLength(), stripe.getFooterLength());
    return bytes_->fetch(ranges, piece_size_);
  }

  tarn::RowSelection rows_;
  std::optional<std::int64_t> piece_size_;
  bool shifts_instants_ = true;
  BatchBuilder builder_;
  std::shared_ptr<DataFile> bytes_;
  std::unique_ptr<orc::Reader> file_;
  orc::RowReaderOptions options_;
  std::vector<std::size_t> positions_;  // of each wanted column, among those of a batch
  std::unique_ptr<orc::RowReader> reader_;
  std::unique_ptr<orc::ColumnVectorBatch> batch_;
  std::uint64_t next_stripe_ = 0;
  std::uint64_t position_ = 0;
  std::uint64_t stripe_end_ = 0;
};

}  // namespace cli
