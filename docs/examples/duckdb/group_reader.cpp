#include "group_reader.hpp"

#include <algorithm>
#include <set>

#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/storage/table/column_segment.hpp>

#include "recipes.hpp"

namespace tarn_duckdb {

OpenGroup::OpenGroup(const Session& session, Group group, std::span<const ScanColumn> columns)
    : session_(session), group_(std::move(group)), files_(group_.files.size()) {
  for (const ScanColumn& column : columns) add_column(column);
  for (std::size_t i = 0; !lead_ && i < files_.size(); ++i) {
    if (files_[i].parquet) lead_ = i;
  }
  if (!lead_) {
    pieces_.emplace_back();
    return;
  }
  // Reading through a short gap under the mask is cheaper than starting a new vector after it.
  const std::vector<tarn::RowRange> ranges = group_.rows.ranges(STANDARD_VECTOR_SIZE);
  std::uint64_t rows_in_ranges = 0;
  for (const tarn::RowRange range : ranges) rows_in_ranges += range.size();
  for (std::size_t i = 0; i < files_.size(); ++i) {
    if (!files_[i].parquet) continue;
    const bool needs_mask = i == lead_ && rows_in_ranges != group_.rows.count();
    files_[i].parquet->select(files_[i].columns, files_[i].filters,
                              needs_mask ? std::optional(group_.rows) : std::nullopt);
  }
  cut_pieces(ranges);
}

void OpenGroup::add_column(const ScanColumn& wanted) {
  Column& column = columns_.emplace_back(Column{wanted.fallback});
  if (group_.needs_filter || !wanted.is_filter_settled) column.late_filter = wanted.filter;
  if (!wanted.stored || (!wanted.is_output && !column.late_filter)) return;
  for (const StoredColumn& stored : group_.columns[*wanted.stored])
    column.sources.push_back(add_source(stored));
  if (column.sources.size() != 1) return;

  const Source& source = column.sources[0];
  File& file = files_[source.file];
  column.is_as_stored =
      needs_no_work(*source.recipe, file.parquet->type_of(file.columns[source.place]));
  if (column.late_filter && column.is_as_stored && lead_.value_or(source.file) == source.file) {
    lead_ = source.file;
    file.filters.PushFilter(duckdb::ProjectionIndex(source.place),
                            column.late_filter->Cast<duckdb::ExpressionFilter>().Copy());
    column.late_filter = nullptr;
  }
}

OpenGroup::Source OpenGroup::add_source(const StoredColumn& stored) {
  const DataFile& described = group_.files[stored.file];
  const tarn::Field& field = stored.value.field;
  if (field.type.kind() == tarn::TypeKind::blob)
    refuse("the column " + tarn::quote(field.name) + " is a BLOB, which the extension cannot read");
  if (described.row_count != group_.rows.row_count())
    refuse("the column " + tarn::quote(field.name) + " lies in vector or blob files of its own");
  File& file = files_[stored.file];
  if (!file.parquet) file.parquet = std::make_unique<ParquetFile>(session_, described);
  file.columns.push_back(file.parquet->column_named(stored.value.stored->name));
  return {stored.file, file.columns.size() - 1, &stored.value};
}

void OpenGroup::cut_pieces(const std::vector<tarn::RowRange>& ranges) {
  std::set<std::uint64_t> cuts;
  for (const File& file : files_) {
    if (!file.parquet) continue;
    cuts.insert(file.parquet->row_group_starts().begin(), file.parquet->row_group_starts().end());
  }
  std::uint64_t piece_end = 0;
  for (const tarn::RowRange range : ranges) {
    for (std::uint64_t first = range.first; first <= range.last; first = piece_end) {
      if (first >= piece_end) {
        piece_end = *cuts.upper_bound(first);
        pieces_.emplace_back();
      }
      pieces_.back().push_back({first, std::min(range.last, piece_end - 1)});
    }
  }
}

std::size_t OpenGroup::row_group_count() const {
  return lead_ ? files_[*lead_].parquet->row_group_starts().size() - 1 : 0;
}

GroupCursor::GroupCursor(std::shared_ptr<const OpenGroup> group)
    : group_(std::move(group)), context_(group_->session_.context()) {
  for (const OpenGroup::File& file : group_->files_)
    files_.push_back(file.parquet ? std::make_unique<ParquetCursor>(*file.parquet) : nullptr);
  duckdb::vector<LogicalType> types;
  for (const OpenGroup::Column& column : group_->columns_) {
    types.push_back(column.fallback.type());
    filter_states_.push_back(
        column.late_filter ? duckdb::TableFilterState::Initialize(context_, *column.late_filter)
                           : nullptr);
  }
  rows_.Initialize(context_, types);
}

bool GroupCursor::start(const Piece& piece) {
  const auto lead = group_->lead_;
  rows_left_ = lead ? 0 : group_->group_.rows.count();
  is_reading_ = lead && files_[*lead]->start(piece);
  for (std::size_t i = 0; is_reading_ && i < files_.size(); ++i) {
    if (files_[i] && i != lead) files_[i]->start(piece);
  }
  return is_reading_;
}

DataChunk* GroupCursor::next() {
  while (const idx_t count = read_files()) {
    assemble(count);
    if (apply_late_filters(count) != 0) return &rows_;
  }
  return nullptr;
}

idx_t GroupCursor::read_files() {
  if (!is_reading_) {
    context_.InterruptCheck();
    const idx_t count = std::min<idx_t>(rows_left_, STANDARD_VECTOR_SIZE);
    rows_left_ -= count;
    return count;
  }
  const std::optional<Window> window = files_[*group_->lead_]->next();
  is_reading_ = window.has_value();
  if (!window) return 0;
  for (std::size_t i = 0; i < files_.size(); ++i) {
    if (files_[i] && i != group_->lead_) files_[i]->follow(*window);
  }
  return window->kept_count;
}

void GroupCursor::assemble(idx_t count) {
  rows_.Reset();
  const auto values_of = [&](const OpenGroup::Source& source) -> Vector& {
    return files_[source.file]->chunk().data[source.place];
  };
  for (std::size_t i = 0; i < rows_.ColumnCount(); ++i) {
    const OpenGroup::Column& column = group_->columns_[i];
    if (column.sources.empty()) {
      rows_.data[i].Reference(column.fallback, duckdb::count_t(count));
    } else if (column.is_as_stored) {
      rows_.data[i].Reference(values_of(column.sources[0]));
    } else {
      std::vector<StoredValues> sources;
      for (const auto& source : column.sources)
        sources.push_back({&values_of(source), source.recipe});
      follow_recipes(context_, sources, count, rows_.data[i]);
    }
  }
  rows_.SetChildCardinality(count);
}

idx_t GroupCursor::apply_late_filters(idx_t count) {
  duckdb::SelectionVector kept;
  idx_t kept_count = count;
  for (std::size_t i = 0; i < filter_states_.size() && kept_count != 0; ++i) {
    if (!filter_states_[i]) continue;
    duckdb::ColumnSegment::FilterSelection(kept, rows_.data[i], *filter_states_[i], count,
                                           kept_count);
  }
  if (kept_count != 0 && kept_count != count) rows_.Slice(kept, kept_count);
  return kept_count;
}

}  // namespace tarn_duckdb
