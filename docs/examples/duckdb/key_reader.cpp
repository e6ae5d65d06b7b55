#include "key_reader.hpp"

#include <memory>
#include <vector>

#include <duckdb/common/arrow/arrow_appender.hpp>
#include <duckdb/common/arrow/arrow_converter.hpp>

#include "group_reader.hpp"
#include "values.hpp"

namespace tarn_duckdb {
namespace {

/// Only tarn calls its functions, so they may throw.
class KeyStream {
 public:
  KeyStream(const Session& session, const tarn::KeyRead& read) {
    tarn::RowSet positions;
    positions.add_range(read.positions);
    Group group{.rows = tarn::RowSelection::of(read.file_row_count, std::move(positions)),
                .files = {{read.path, read.file_size, read.file_row_count}}};
    std::vector<ScanColumn> columns;
    for (const tarn::ValueRecipe& recipe : read.columns) {
      types_.push_back(logical_type(recipe.field.type));
      names_.push_back(recipe.field.name);
      columns.push_back({Value(types_.back()), group.columns.size()});
      group.columns.push_back({{0, recipe}});
    }
    cursor_.emplace(std::make_shared<OpenGroup>(session, std::move(group), columns));
    format_.client_context = session.context();
  }

  static ArrowArrayStream exported(std::unique_ptr<KeyStream> stream) {
    ArrowArrayStream out{};
    out.private_data = stream.release();
    out.get_schema = [](ArrowArrayStream* self, ArrowSchema* schema) {
      duckdb::ArrowConverter::ToArrowSchema(schema, of(self).types_, of(self).names_,
                                            of(self).format_);
      return 0;
    };
    out.get_next = [](ArrowArrayStream* self, ArrowArray* batch) {
      *batch = of(self).next_batch();
      return 0;
    };
    out.get_last_error = [](ArrowArrayStream*) -> const char* { return nullptr; };
    out.release = [](ArrowArrayStream* self) {
      delete &of(self);
      self->release = nullptr;
    };
    return out;
  }

 private:
  static KeyStream& of(ArrowArrayStream* stream) {
    return *static_cast<KeyStream*>(stream->private_data);
  }

  ArrowArray next_batch() {
    constexpr idx_t batch_size = idx_t{4} * STANDARD_VECTOR_SIZE;
    duckdb::ArrowAppender batch(types_, batch_size, format_, {});
    const std::vector<Piece>& pieces = cursor_->group().pieces();
    while (batch.RowCount() < batch_size) {
      if (DataChunk* rows = cursor_->next()) {
        batch.Append(*rows, 0, rows->size(), rows->size());
      } else if (next_piece_ < pieces.size()) {
        cursor_->start(pieces[next_piece_++]);
      } else {
        break;
      }
    }
    return batch.RowCount() == 0 ? ArrowArray{} : batch.Finalize();
  }

  duckdb::vector<LogicalType> types_;
  duckdb::vector<std::string> names_;
  duckdb::ClientProperties format_;
  std::optional<GroupCursor> cursor_;
  std::size_t next_piece_ = 0;
};

}  // namespace

tarn::Status ParquetKeyReader::read(const tarn::KeyRead& read, ArrowArrayStream* out) {
  *out = KeyStream::exported(std::make_unique<KeyStream>(session_, read));
  return {};
}

}  // namespace tarn_duckdb
