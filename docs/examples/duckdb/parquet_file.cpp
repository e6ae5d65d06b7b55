#include "parquet_file.hpp"

#include <algorithm>

#include <duckdb/common/multi_file/table_function_multi_file.hpp>
#include <duckdb/parallel/callback_async_task.hpp>
#include <duckdb/parallel/thread_context.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>
#include <duckdb/storage/object_cache.hpp>
#include <parquet_multi_file_info.hpp>

namespace tarn_duckdb {
namespace {

using PageRanges = duckdb::vector<duckdb::ParquetPageRowRange>;

// The table function `read_single_parquet_file` cannot be told which pages to read, though the
// reader inside it can. Its two states are declared in no header, so these repeat their first
// members. DuckDB loads an extension only into the release that it was built for: check them
// against read_single_parquet_file.cpp whenever that release changes.
struct FileStateHead : duckdb::GlobalTableFunctionState {
  duckdb::shared_ptr<duckdb::ParquetReader> reader;
};
struct ThreadStateHead : duckdb::LocalTableFunctionState {
  duckdb::ParquetReadLocalState state;
};

duckdb::ParquetReadLocalState& inside(duckdb::LocalTableFunctionState& state) {
  return reinterpret_cast<ThreadStateHead&>(state).state;
}

/// A parsed footer. Paimon never rewrites a data file, so it needs no check of the file's age.
struct Footer final : duckdb::ObjectCacheEntry {
  Footer(duckdb::unique_ptr<duckdb::FunctionData> bound_file, duckdb::optional_idx bytes)
      : bound(std::move(bound_file)), size(bytes) {}

  static std::string key_of(const DataFile& file) {
    return ObjectType() + ":" + std::to_string(file.size) + ":" + file.path;
  }
  static std::string ObjectType() { return "tarn_footer"; }
  std::string GetObjectType() override { return ObjectType(); }
  duckdb::optional_idx GetEstimatedCacheMemory() const override { return size; }

  duckdb::unique_ptr<duckdb::FunctionData> bound;
  duckdb::optional_idx size;
};

class RowMask final : public duckdb::DeleteFilter {
 public:
  explicit RowMask(tarn::RowSelection rows) : rows_(std::move(rows)) {}

  idx_t Filter(duckdb::row_t first, idx_t count, duckdb::SelectionVector& kept) override {
    kept.Initialize(STANDARD_VECTOR_SIZE);
    return rows_.fill_indexes(static_cast<std::uint64_t>(first), {kept.data(), count});
  }

 private:
  tarn::RowSelection rows_;
};

void wait_for(duckdb::AsyncResult&& reads, ClientContext& context) {
  if (reads.GetResultType() == duckdb::AsyncResultType::BLOCKED)
    reads.ExecuteTasksSynchronously(context);
}

/// The rows of `ranges` that `allowed` has too. Only `ranges` count from the start of the file.
PageRanges intersection(std::span<const tarn::RowRange> ranges, std::uint64_t group_start,
                        const PageRanges& allowed) {
  PageRanges out;
  auto other = allowed.begin();
  for (auto range = ranges.begin(); range != ranges.end() && other != allowed.end();) {
    const idx_t end = range->last + 1 - group_start;
    const idx_t begin = std::max<idx_t>(range->first - group_start, other->begin);
    if (begin < std::min(end, other->end)) out.push_back({begin, std::min(end, other->end)});
    if (end <= other->end) {
      ++range;
    } else {
      ++other;
    }
  }
  return out;
}

idx_t rows_in(const PageRanges& ranges) {
  idx_t rows = 0;
  for (const auto& range : ranges) rows += range.end - range.begin;
  return rows;
}

duckdb::ThriftFileTransport& transport_of(duckdb::ParquetReaderScanState& state) {
  return reinterpret_cast<duckdb::ThriftFileTransport&>(*state.thrift_file_proto->getTransport());
}

/// Whether the pages follow one another in rows and in bytes, from the first row of the group.
bool is_sound(const duckdb_parquet::OffsetIndex& index, std::int64_t rows, std::int64_t file_size) {
  std::int64_t last_row = -1;
  std::int64_t end = 1;
  for (const auto& page : index.page_locations) {
    if (page.first_row_index <= last_row || page.first_row_index >= rows || page.offset < end ||
        page.compressed_page_size <= 0 || page.offset > file_size - page.compressed_page_size) {
      return false;
    }
    last_row = page.first_row_index;
    end = page.offset + page.compressed_page_size;
  }
  return last_row >= 0 && index.page_locations[0].first_row_index == 0;
}

/// Reads where the pages of the selected columns lie, for those that say so.
void load_offset_indexes(duckdb::ParquetReaderScanState& state,
                         const duckdb_parquet::RowGroup& group) {
  duckdb::ThriftFileTransport& file = transport_of(state);
  const auto file_size = static_cast<std::int64_t>(file.GetSize());
  auto& indexes = state.page_index.offset_indexes;
  indexes.resize(group.columns.size());
  duckdb::unordered_set<idx_t> chunks;
  for (const auto& column : state.column_readers) column->GatherColumnChunks(chunks);
  std::erase_if(chunks, [&](idx_t i) {
    const auto& chunk = group.columns[i];
    return indexes[i] || chunk.offset_index_offset <= 0 || chunk.offset_index_length <= 0 ||
           chunk.offset_index_offset > file_size - chunk.offset_index_length;
  });
  for (const idx_t i : chunks) {
    file.RegisterPrefetch(static_cast<idx_t>(group.columns[i].offset_index_offset),
                          static_cast<idx_t>(group.columns[i].offset_index_length));
  }
  file.FinalizeRegistration();
  for (const idx_t i : chunks) {
    auto index = duckdb::make_uniq<duckdb_parquet::OffsetIndex>();
    file.SetLocation(static_cast<idx_t>(group.columns[i].offset_index_offset));
    index->read(state.thrift_file_proto.get());
    if (is_sound(*index, group.num_rows, file_size)) indexes[i] = std::move(index);
  }
  file.ClearPrefetch();
}

}  // namespace

ParquetFile::ParquetFile(const Session& session, DataFile file)
    : session_(session), file_(std::move(file)) {
  if (!file_.path.ends_with(".parquet")) {
    refuse(tarn::quote(file_.path) + " was written under another 'file.format' than parquet");
  }
  const duckdb::TableFunction& function = session.parquet();
  duckdb::vector<Value> arguments{Value(file_.path)};
  duckdb::named_argument_map_t options;
  options["can_have_nan"] = Value::BOOLEAN(true);  // writers leave NaN out of their bounds
  options["int96_as"] = Value("timestamp_ns");
  duckdb::vector<LogicalType> no_types;
  duckdb::vector<duckdb::Identifier> no_names;
  duckdb::BoundTableFunction call(function);
  const duckdb::TableFunctionRef no_syntax;
  duckdb::TableFunctionBindInput input(arguments, options, no_types, no_names, nullptr, nullptr,
                                       call, no_syntax);

  auto& objects = duckdb::ObjectCache::GetObjectCache(session.context());
  const auto footer = objects.Get<Footer>(Footer::key_of(file_));
  has_cached_footer_ = footer != nullptr;
  duckdb::TableFunctionFileBindInput known;
  if (footer) known.file_bind_data = footer->bound.get();
  input.multi_file_input = known;
  bound_ = function.bind(session.context(), input, types_, names_);
}

idx_t ParquetFile::column_named(const std::string& name) const {
  for (idx_t i = 0; i < names_.size(); ++i) {
    if (names_[i].GetIdentifierName() == name) return i;
  }
  refuse(tarn::quote(file_.path) + " does not store the column " + tarn::quote(name));
}

void ParquetFile::select(const duckdb::vector<duckdb::column_t>& columns,
                         duckdb::TableFilterSet& filters,
                         const std::optional<tarn::RowSelection>& mask) {
  for (const duckdb::column_t column : columns) selected_types_.push_back(types_[column]);
  if (mask) mask_ = std::make_unique<RowMask>(*mask);
  duckdb::TableFunctionFileInitInput rows;
  rows.deletion_filter = mask_.get();
  duckdb::TableFunctionInitInput input(bound_.get(), columns, {},
                                       filters.HasFilters() ? &filters : nullptr);
  input.multi_file_input = rows;
  state_ = session_.parquet().init_global(session_.context(), input);
  reader_ = reinterpret_cast<FileStateHead&>(*state_).reader.get();

  starts_ = {0};
  bool is_plausible = true;
  for (const auto& group : reader_->metadata->metadata->row_groups) {
    const auto size = static_cast<std::uint64_t>(group.num_rows);
    is_plausible &= size <= file_.row_count - starts_.back();
    starts_.push_back(starts_.back() + size);
  }
  if (!is_plausible || starts_.back() != file_.row_count) {
    raise({tarn::ErrorCode::corrupt, tarn::quote(file_.path) + " does not have the " +
                                         std::to_string(file_.row_count) +
                                         " rows that its manifest states"});
  }
  if (has_cached_footer_) return;
  const duckdb::ObjectCacheEntry& metadata = *reader_->metadata;
  duckdb::ObjectCache::GetObjectCache(session_.context())
      .Put(Footer::key_of(file_),
           duckdb::make_shared_ptr<Footer>(bound_->Copy(), metadata.GetEstimatedCacheMemory()));
}

ParquetCursor::ParquetCursor(const ParquetFile& file)
    : file_(file),
      context_(file.session_.context()),
      counters_(duckdb::make_uniq<duckdb::ParquetReadGlobalState>(nullptr)) {
  duckdb::ThreadContext thread(context_);
  duckdb::ExecutionContext execution(context_, thread, nullptr);
  duckdb::TableFunctionInitInput input(file.bound_.get(), duckdb::vector<duckdb::column_t>(), {},
                                       nullptr);
  state_ = file.session_.parquet().init_local(execution, input, file.state_.get());
  chunk_.Initialize(context_, file.selected_types_);
}

duckdb::ParquetReaderScanState& ParquetCursor::scan_state() { return inside(*state_).scan_state; }

bool ParquetCursor::start(std::span<const tarn::RowRange> ranges) {
  const auto& starts = file_.starts_;
  const auto after = std::upper_bound(starts.begin(), starts.end(), ranges.front().first);
  const std::uint64_t group_start = *(after - 1);
  const idx_t group_size = *after - group_start;
  inside(*state_).group_index = static_cast<idx_t>(after - 1 - starts.begin());
  duckdb::BaseFileReader& reader = *file_.reader_;
  reader.PrepareScan(context_, *counters_, inside(*state_));
  // This tests the filters against the bounds of the group and its pages, and lists the reads.
  duckdb::AsyncResult reads = reader.ScheduleIO(context_, *counters_, inside(*state_));

  duckdb::ParquetReaderScanState& state = scan_state();
  if (state.offset_in_group == group_size) return false;
  const PageRanges listed =
      state.page_index_active ? state.page_index.row_ranges : PageRanges{{0, group_size}};
  state.page_index.row_ranges = intersection(ranges, group_start, listed);
  state.page_index_active = true;
  const idx_t wanted = rows_in(state.page_index.row_ranges);
  if (wanted == 0) return false;
  if (wanted > rows_in(listed) / 2) {
    wait_for(std::move(reads), context_);
  } else {
    read_only_wanted_pages();
  }
  return true;
}

/// Replaces the reads that were listed, and lets each column jump from one wanted page to the next.
void ParquetCursor::read_only_wanted_pages() {
  duckdb::ParquetReaderScanState& state = scan_state();
  duckdb::ThriftFileTransport& file = transport_of(state);
  file.ClearPrefetch();
  state.filter_head_count = 0;
  load_offset_indexes(state, file_.reader_->metadata->metadata->row_groups[state.group_index]);
  const bool is_remote = state.file_handle->IsRemoteFile();
  if (!is_remote) file.SetAcceptedColumnGap(0);
  for (const auto& column : state.column_readers) {
    column->InitializePageIndex(state.page_index);
    if (state.prefetch_mode) column->RegisterPrefetch(file, /*allow_merge=*/true);
  }
  file.FinalizeRegistration();
  if (!is_remote) return;  // each read is made when its first page is reached
  duckdb::vector<duckdb::unique_ptr<duckdb::AsyncTask>> tasks;
  for (const auto& read : file.GetReadHeads()) {
    tasks.push_back(duckdb::make_uniq<duckdb::CallbackAsyncTask>(
        [&state, read] { read->Fetch(*state.file_handle); }));
  }
  wait_for(duckdb::AsyncResult::FromTasks(std::move(tasks), duckdb::TaskSchedulerType::ASYNC),
           context_);
}

std::optional<Window> ParquetCursor::next() {
  duckdb::ParquetReaderScanState& state = scan_state();
  duckdb::BaseFileReader& reader = *file_.reader_;
  while (true) {
    context_.InterruptCheck();
    const idx_t before = state.offset_in_group;
    chunk_.Reset();
    duckdb::AsyncResult result = reader.Scan(context_, *counters_, inside(*state_), chunk_);
    while (result.GetResultType() == duckdb::AsyncResultType::BLOCKED) {
      result.ExecuteTasksSynchronously(context_);
      result = reader.Scan(context_, *counters_, inside(*state_), chunk_);
    }
    if (result.GetResultType() == duckdb::AsyncResultType::FINISHED) return std::nullopt;
    if (chunk_.size() == 0) continue;
    const idx_t first =
        std::max(before, state.page_index.row_ranges[state.page_index_range_idx].begin);
    return Window{state.group_offset + first, state.offset_in_group - first, &state.sel,
                  chunk_.size()};
  }
}

void ParquetCursor::follow(const Window& window) {
  duckdb::ParquetReaderScanState& state = scan_state();
  const idx_t first = window.first - state.group_offset;
  chunk_.Reset();
  chunk_.SetChildCardinality(window.size);
  for (idx_t i = 0; i < chunk_.ColumnCount(); ++i) {
    duckdb::ColumnReader& column = *state.column_readers[i];
    if (first != state.offset_in_group) column.Skip(first - state.offset_in_group);
    state.define_buf.zero();
    state.repeat_buf.zero();
    duckdb::ColumnReaderInput input(window.size, state.define_buf.ptr, state.repeat_buf.ptr);
    column.Select(input, chunk_.data[i], *window.kept, window.kept_count);
  }
  state.offset_in_group = first + window.size;
  if (window.kept_count != window.size) chunk_.Slice(*window.kept, window.kept_count);
}

}  // namespace tarn_duckdb
