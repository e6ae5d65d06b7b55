// Every public header, name, member and C call of release 0.1. It only has to compile.

#include <tarn/arrow/array_view.hpp>
#include <tarn/arrow/c_abi.hpp>
#include <tarn/arrow/owner.hpp>
#include <tarn/arrow/schema.hpp>
#include <tarn/avro/avro_file.hpp>
#include <tarn/c/tarn.h>
#include <tarn/codec/all.hpp>
#include <tarn/codec/codecs.hpp>
#include <tarn/codec/libdeflate.hpp>
#include <tarn/codec/lz4.hpp>
#include <tarn/codec/snappy.hpp>
#include <tarn/codec/zstd.hpp>
#include <tarn/core/bytes.hpp>
#include <tarn/core/context.hpp>
#include <tarn/core/error.hpp>
#include <tarn/core/options.hpp>
#include <tarn/core/result.hpp>
#include <tarn/core/text.hpp>
#include <tarn/file_index/container_format.hpp>
#include <tarn/file_index/container_reader.hpp>
#include <tarn/file_index/container_writer.hpp>
#include <tarn/file_index/create_payload.hpp>
#include <tarn/file_index/data_file_index_writer.hpp>
#include <tarn/file_index/index_type.hpp>
#include <tarn/file_index/open_payload.hpp>
#include <tarn/file_index/options.hpp>
#include <tarn/file_index/payload_sink.hpp>
#include <tarn/file_index/spillable_sink.hpp>
#include <tarn/global_index/bitmap_footer.hpp>
#include <tarn/global_index/bitmap_reader.hpp>
#include <tarn/global_index/bitmap_writer.hpp>
#include <tarn/global_index/btree_builder.hpp>
#include <tarn/global_index/btree_footer.hpp>
#include <tarn/global_index/btree_reader.hpp>
#include <tarn/global_index/btree_writer.hpp>
#include <tarn/global_index/full_text/envelope.hpp>
#include <tarn/global_index/full_text/ftindex.hpp>
#include <tarn/global_index/index_meta.hpp>
#include <tarn/global_index/index_summary.hpp>
#include <tarn/global_index/index_type.hpp>
#include <tarn/global_index/read_options.hpp>
#include <tarn/global_index/row_sorter.hpp>
#include <tarn/global_index/scalar_index.hpp>
#include <tarn/global_index/scalar_index_builder.hpp>
#include <tarn/global_index/scalar_index_reader.hpp>
#include <tarn/global_index/search_libraries.hpp>
#include <tarn/global_index/sorted_builder.hpp>
#include <tarn/global_index/sorted_writer.hpp>
#include <tarn/global_index/top_rows.hpp>
#include <tarn/global_index/vector/file_index.hpp>
#include <tarn/global_index/vector/header.hpp>
#include <tarn/global_index/vector/ivf_flat_reader.hpp>
#include <tarn/global_index/vector/ivf_flat_writer.hpp>
#include <tarn/global_index/vector/options.hpp>
#include <tarn/global_index/vector/query.hpp>
#include <tarn/global_index/vector/vindex.hpp>
#include <tarn/io/block_cache.hpp>
#include <tarn/io/buffer.hpp>
#include <tarn/io/cursor.hpp>
#include <tarn/io/file_sink.hpp>
#include <tarn/io/file_source.hpp>
#include <tarn/io/file_system.hpp>
#include <tarn/io/local_file_system.hpp>
#include <tarn/io/sink.hpp>
#include <tarn/io/source.hpp>
#include <tarn/maintenance/build.hpp>
#include <tarn/maintenance/maintain.hpp>
#include <tarn/maintenance/parallel.hpp>
#include <tarn/maintenance/plan.hpp>
#include <tarn/maintenance/scalar_family.hpp>
#include <tarn/maintenance/search_families.hpp>
#include <tarn/maintenance/serialization.hpp>
#include <tarn/meta/binary_row.hpp>
#include <tarn/meta/binary_row_writer.hpp>
#include <tarn/meta/data_file.hpp>
#include <tarn/meta/data_file_view.hpp>
#include <tarn/meta/deletion_vector.hpp>
#include <tarn/rows/hits.hpp>
#include <tarn/rows/match.hpp>
#include <tarn/rows/row_range.hpp>
#include <tarn/rows/row_selection.hpp>
#include <tarn/rows/row_set.hpp>
#include <tarn/rows/serialization.hpp>
#include <tarn/scan/bounds.hpp>
#include <tarn/scan/exact_rows.hpp>
#include <tarn/scan/global_filter.hpp>
#include <tarn/scan/sharded_search.hpp>
#include <tarn/scan/split_plan.hpp>
#include <tarn/scan/split_scanner.hpp>
#include <tarn/scan/table_scan.hpp>
#include <tarn/scan/text_search.hpp>
#include <tarn/scan/vector_search.hpp>
#include <tarn/simd/dispatch.hpp>
#include <tarn/simd/kernels.hpp>
#include <tarn/split/decode.hpp>
#include <tarn/split/encode.hpp>
#include <tarn/split/split.hpp>
#include <tarn/sst/compression.hpp>
#include <tarn/table/column_reader.hpp>
#include <tarn/table/commit.hpp>
#include <tarn/table/coverage.hpp>
#include <tarn/table/declarations.hpp>
#include <tarn/table/index_family.hpp>
#include <tarn/table/manifest.hpp>
#include <tarn/table/snapshot.hpp>
#include <tarn/table/table.hpp>
#include <tarn/table/table_schema.hpp>
#include <tarn/table/table_view.hpp>
#include <tarn/types/column_filter.hpp>
#include <tarn/types/convert.hpp>
#include <tarn/types/data_type.hpp>
#include <tarn/types/datum.hpp>
#include <tarn/types/filter.hpp>
#include <tarn/types/key_ranges.hpp>
#include <tarn/types/predicate.hpp>
#include <tarn/types/predicate_parser.hpp>
#include <tarn/types/type_parser.hpp>
#include <tarn/types/value.hpp>
#include <tarn/vortex/arrow.hpp>
#include <tarn/vortex/dtype.hpp>
#include <tarn/vortex/extensions.hpp>
#include <tarn/vortex/metadata.hpp>
#include <tarn/vortex/paimon.hpp>
#include <tarn/vortex/reader.hpp>
#include <tarn/vortex/well_known.hpp>
#include <tarn/vortex/writer.hpp>

// NOLINTBEGIN(misc-unused-using-decls)
namespace surface {

using tarn::AnyContainerWriter, tarn::AnySink, tarn::AnySource, tarn::ArrowOwner, tarn::ArrowView,
    tarn::BTreeBuilder, tarn::BTreeFooter, tarn::BTreeReader, tarn::BTreeWriteOptions,
    tarn::BTreeWriter, tarn::BasicSplit, tarn::BatchSource, tarn::BinaryArray,
    tarn::BinaryArrayWriter, tarn::BinaryRow, tarn::BinaryRowWriter, tarn::BitmapGlobalBuilder,
    tarn::BitmapGlobalFooter, tarn::BitmapGlobalReader, tarn::BitmapGlobalWriteOptions,
    tarn::BitmapGlobalWriter, tarn::BlockCache, tarn::BlockCompression, tarn::Buffer,
    tarn::BuildResources, tarn::ByteVector, tarn::Bytes, tarn::Codec, tarn::Codecs, tarn::Column,
    tarn::ColumnBounds, tarn::ColumnFilter, tarn::ColumnReader, tarn::ColumnSlice,
    tarn::CommitOptions, tarn::CommitOutcome, tarn::Compression, tarn::ContainerDirectory,
    tarn::ContainerEntry, tarn::ContainerReadOptions, tarn::ContainerReader, tarn::ContainerV1,
    tarn::ContainerV2, tarn::ContainerVersion, tarn::ContainerWriter, tarn::Context, tarn::Counters,
    tarn::Coverage, tarn::Cursor, tarn::DataFileIndexWriter, tarn::DataFileMeta, tarn::DataFileView,
    tarn::DataType, tarn::Datum, tarn::DeletionFile, tarn::DeletionFileWriter, tarn::DeletionVector,
    tarn::DeletionVectorEntry, tarn::DeletionVectorKind, tarn::EligibleRows, tarn::Error,
    tarn::ErrorCode, tarn::Executor, tarn::Extent, tarn::Field, tarn::FileGroup,
    tarn::FileIndexOptions, tarn::FileIndexSpec, tarn::FileIndexType, tarn::FilePlan,
    tarn::FileSink, tarn::FileSource, tarn::FileSourceKind, tarn::FileSystem, tarn::Filter,
    tarn::FloatOrder, tarn::FtindexLibrary, tarn::FullTextEnvelope, tarn::FullTextFamily,
    tarn::FullTextReader, tarn::FullTextWriter, tarn::GlobalIndexEntry, tarn::GroupPlan, tarn::Hit,
    tarn::IfExists, tarn::IndexDefinition, tarn::IndexEntry, tarn::IndexFacts, tarn::IndexFamilies,
    tarn::IndexFamily, tarn::IndexFile, tarn::IndexMeta, tarn::IndexReadOptions, tarn::IndexRun,
    tarn::IndexSummary, tarn::IndexUse, tarn::Int128, tarn::IvfFlatReader, tarn::IvfFlatWriter,
    tarn::Kernels, tarn::Key, tarn::KeyRange, tarn::KeyRanges, tarn::Limits, tarn::LocalFileSystem,
    tarn::MaintenanceHost, tarn::MaintenancePlan, tarn::MaintenanceReport, tarn::MappedSource,
    tarn::Match, tarn::MemorySink, tarn::MemorySource, tarn::NewBuffer, tarn::Op, tarn::Options,
    tarn::OutputFile, tarn::PayloadBuilder, tarn::PayloadCallback, tarn::PayloadFit,
    tarn::PayloadReader, tarn::PayloadSink, tarn::PayloadWriter, tarn::PlannedSplit, tarn::Polarity,
    tarn::Predicate, tarn::PrunedRows, tarn::Result, tarn::RowRange, tarn::RowSelection,
    tarn::RowSet, tarn::RowSetBuilder, tarn::ScalarIndex, tarn::ScalarIndexBuilder,
    tarn::ScalarIndexReader, tarn::ScanOptions, tarn::Schema, tarn::SearchHost,
    tarn::SearchLibraries, tarn::SearchMode, tarn::SearchResult, tarn::ShardResult, tarn::ShardTask,
    tarn::SimpleStats, tarn::Sink, tarn::SliceSource, tarn::Snapshot, tarn::SnapshotCommitter,
    tarn::SortOptions, tarn::SortedIndexBuilder, tarn::SortedIndexWriter, tarn::Source,
    tarn::SpillableSink, tarn::Split, tarn::SplitEncoding, tarn::SplitPlan, tarn::SplitScanner,
    tarn::SplitView, tarn::Status, tarn::StoredFileIndex, tarn::StoredPayload, tarn::StreamSink,
    tarn::Table, tarn::TableBucket, tarn::TablePlan, tarn::TableScanOptions, tarn::TableSchema,
    tarn::TableView, tarn::TextQuery, tarn::TopHits, tarn::TopN, tarn::TypeKind, tarn::UInt128,
    tarn::Value, tarn::VectorFamily, tarn::VectorHeader, tarn::VectorMetric, tarn::VectorOptions,
    tarn::VectorQuery, tarn::Verdict, tarn::VindexLibrary, tarn::VindexReader, tarn::VindexWriter,
    tarn::WrittenIndex, tarn::all_codecs, tarn::allocate_buffer, tarn::as_bytes, tarn::as_text,
    tarn::bind_predicate, tarn::build_index, tarn::build_shard, tarn::column_slices,
    tarn::copy_buffer, tarn::create_payload_writer, tarn::declared_indexes, tarn::decode_message,
    tarn::decode_split, tarn::define_index, tarn::deflate_codec, tarn::deleted_rows,
    tarn::describe_avro_file, tarn::deserialize_roaring32, tarn::deserialize_roaring64,
    tarn::discard, tarn::dispatched_kernels, tarn::drop_index, tarn::encode_message,
    tarn::encode_split, tarn::evaluate, tarn::evaluate_leaves, tarn::exact_rows,
    tarn::find_column_type, tarn::find_field, tarn::format_datum, tarn::from_hex,
    tarn::has_deletion_file_magic, tarn::has_split_magic, tarn::index_commit_identity,
    tarn::index_coverage, tarn::is_container, tarn::is_full_text_index, tarn::is_scalar_index_type,
    tarn::is_vector_index, tarn::ivf_flat_file_index, tarn::ivf_flat_file_index_name,
    tarn::judge_bounds, tarn::judge_value, tarn::libdeflate_crc, tarn::lz4_codec, tarn::maintain,
    tarn::maintain_after_commit, tarn::map_key_column, tarn::match_query, tarn::matching_rows,
    tarn::max_row_id, tarn::open_payload, tarn::parse_memory_size, tarn::parse_predicate,
    tarn::parse_schema, tarn::parse_snapshot, tarn::parse_table_schema, tarn::parse_type,
    tarn::plan_drop, tarn::plan_indexes, tarn::plan_table, tarn::printable, tarn::publish,
    tarn::quote, tarn::read_batch, tarn::read_container_directory, tarn::read_deletion_file,
    tarn::read_deletion_vector, tarn::read_deletion_vectors, tarn::read_extent, tarn::read_extents,
    tarn::read_full_text_envelope, tarn::read_schema, tarn::read_vector_header,
    tarn::rename_file_index_columns, tarn::scalar_family, tarn::schema_from_arrow,
    tarn::schema_to_arrow, tarn::search_families, tarn::search_mode, tarn::search_text,
    tarn::search_vectors, tarn::serialize_roaring32, tarn::serialize_roaring64, tarn::snappy_codec,
    tarn::to_hex, tarn::to_json, tarn::to_key, tarn::to_string, tarn::type_from_arrow,
    tarn::type_to_arrow, tarn::unindexed_rows, tarn::validate_declarations, tarn::view_split,
    tarn::zstd_codec;

namespace types {
using tarn::types::array, tarn::types::bigint, tarn::types::binary, tarn::types::boolean,
    tarn::types::bytes, tarn::types::character, tarn::types::date, tarn::types::decimal,
    tarn::types::float32, tarn::types::float64, tarn::types::integer, tarn::types::map,
    tarn::types::multiset, tarn::types::row, tarn::types::smallint, tarn::types::string,
    tarn::types::time, tarn::types::timestamp, tarn::types::timestamp_ltz, tarn::types::tinyint,
    tarn::types::varbinary, tarn::types::varchar, tarn::types::vector;
}  // namespace types

using ::tarn_context_bytes_read, ::tarn_context_cancel, ::tarn_context_free, ::tarn_context_new,
    ::tarn_context_reads, ::tarn_deletion_vector_read, ::tarn_error_code, ::tarn_error_free,
    ::tarn_error_host_code, ::tarn_error_message, ::tarn_index_free, ::tarn_index_open,
    ::tarn_index_query, ::tarn_plan_free, ::tarn_plan_from_split, ::tarn_plan_get_file,
    ::tarn_plan_get_info, ::tarn_predicate_combine, ::tarn_predicate_free, ::tarn_predicate_parse,
    ::tarn_predicate_test, ::tarn_scan_free, ::tarn_scan_get_file, ::tarn_scanner_free,
    ::tarn_scanner_new, ::tarn_scanner_scan, ::tarn_schema_free, ::tarn_schema_from_json,
    ::tarn_schema_from_sql, ::tarn_search_index_free, ::tarn_search_index_open,
    ::tarn_search_libraries_free, ::tarn_search_libraries_load, ::tarn_search_text,
    ::tarn_search_vector, ::tarn_selection_count, ::tarn_selection_fill_bytes,
    ::tarn_selection_fill_indexes, ::tarn_selection_fill_mask, ::tarn_selection_free,
    ::tarn_selection_intersect, ::tarn_selection_ranges;

[[maybe_unused]] constexpr tarn::Compression every_compression[] = {
    tarn::Compression::none, tarn::Compression::zstd, tarn::Compression::lz4,
    tarn::Compression::lzo};
[[maybe_unused]] constexpr tarn::DeletionVectorKind every_deletion_vector_kind[] = {
    tarn::DeletionVectorKind::bitmap32, tarn::DeletionVectorKind::bitmap64};
[[maybe_unused]] constexpr tarn::ErrorCode every_error_code[] = {
    tarn::ErrorCode::corrupt,  tarn::ErrorCode::unsupported, tarn::ErrorCode::invalid_argument,
    tarn::ErrorCode::limit,    tarn::ErrorCode::not_found,   tarn::ErrorCode::io,
    tarn::ErrorCode::conflict, tarn::ErrorCode::cancelled};
[[maybe_unused]] constexpr tarn::FileSourceKind every_file_source_kind[] = {
    tarn::FileSourceKind::append, tarn::FileSourceKind::compact};
[[maybe_unused]] constexpr tarn::FloatOrder every_float_order[] = {
    tarn::FloatOrder::paimon, tarn::FloatOrder::zeros_equal, tarn::FloatOrder::ieee};
[[maybe_unused]] constexpr tarn::IfExists every_if_exists[] = {tarn::IfExists::fail,
                                                               tarn::IfExists::replace};
[[maybe_unused]] constexpr tarn::Op every_op[] = {
    tarn::Op::equal,          tarn::Op::less,
    tarn::Op::less_equal,     tarn::Op::greater,
    tarn::Op::greater_equal,  tarn::Op::null_safe_equal,
    tarn::Op::starts_with,    tarn::Op::ends_with,
    tarn::Op::contains,       tarn::Op::like,
    tarn::Op::between,        tarn::Op::in,
    tarn::Op::arrays_overlap, tarn::Op::array_contains_all,
    tarn::Op::is_null,        tarn::Op::is_nan,
    tarn::Op::all_of,         tarn::Op::any_of,
    tarn::Op::negation,       tarn::Op::opaque};
[[maybe_unused]] constexpr tarn::PayloadFit every_payload_fit[] = {
    tarn::PayloadFit::compatible, tarn::PayloadFit::incompatible, tarn::PayloadFit::foreign};
[[maybe_unused]] constexpr tarn::Polarity every_polarity[] = {tarn::Polarity::selected,
                                                              tarn::Polarity::excluded};
[[maybe_unused]] constexpr tarn::SearchMode every_search_mode[] = {
    tarn::SearchMode::fast, tarn::SearchMode::full, tarn::SearchMode::detail};
[[maybe_unused]] constexpr tarn::TypeKind every_type_kind[] = {
    tarn::TypeKind::boolean,   tarn::TypeKind::tinyint,   tarn::TypeKind::smallint,
    tarn::TypeKind::integer,   tarn::TypeKind::bigint,    tarn::TypeKind::float32,
    tarn::TypeKind::float64,   tarn::TypeKind::decimal,   tarn::TypeKind::date,
    tarn::TypeKind::time,      tarn::TypeKind::timestamp, tarn::TypeKind::timestamp_ltz,
    tarn::TypeKind::character, tarn::TypeKind::varchar,   tarn::TypeKind::binary,
    tarn::TypeKind::varbinary, tarn::TypeKind::array,     tarn::TypeKind::multiset,
    tarn::TypeKind::map,       tarn::TypeKind::row,       tarn::TypeKind::vector,
    tarn::TypeKind::variant,   tarn::TypeKind::blob,      tarn::TypeKind::geometry,
    tarn::TypeKind::geography};
[[maybe_unused]] constexpr tarn::VectorMetric every_vector_metric[] = {
    tarn::VectorMetric::l2, tarn::VectorMetric::inner_product, tarn::VectorMetric::cosine};
[[maybe_unused]] constexpr tarn::Verdict every_verdict[] = {
    tarn::Verdict::none, tarn::Verdict::maybe, tarn::Verdict::all};

struct AnySinkMembers : tarn::AnySink {
  using AnySink::write, AnySink::flush;
};
struct AnySourceMembers : tarn::AnySource {
  using AnySource::size, AnySource::read, AnySource::read_many;
};
struct ArrowOwnerMembers : tarn::ArrowOwner<ArrowSchema> {
  using ArrowOwner::has_value, ArrowOwner::out, ArrowOwner::take;
};
struct ArrowViewMembers : tarn::ArrowView {
  using ArrowView::Elements, ArrowView::of, ArrowView::of_column, ArrowView::name, ArrowView::size,
      ArrowView::check_type, ArrowView::is_null, ArrowView::value, ArrowView::get,
      ArrowView::values, ArrowView::may_have_nulls, ArrowView::children, ArrowView::find,
      ArrowView::elements;
};
struct BTreeFooterMembers : tarn::BTreeFooter {
  using BTreeFooter::size, BTreeFooter::magic, BTreeFooter::bloom_filter,
      BTreeFooter::bloom_key_count, BTreeFooter::index_block, BTreeFooter::null_rows,
      BTreeFooter::version, BTreeFooter::recognises;
};
struct BTreeReaderMembers : tarn::BTreeReader<tarn::AnySource> {
  using BTreeReader::open, BTreeReader::verify, BTreeReader::query, BTreeReader::find,
      BTreeReader::top_n;
};
struct BTreeWriteOptionsMembers : tarn::BTreeWriteOptions {
  using BTreeWriteOptions::block_size, BTreeWriteOptions::compression,
      BTreeWriteOptions::file_version, BTreeWriteOptions::bloom_filter, BTreeWriteOptions::from,
      BTreeWriteOptions::check;
};
struct BasicSplitMembers : tarn::BasicSplit<tarn::DataFileMeta> {
  using BasicSplit::snapshot_id, BasicSplit::partition, BasicSplit::bucket, BasicSplit::bucket_path,
      BasicSplit::total_buckets, BasicSplit::data_files, BasicSplit::deletion_files,
      BasicSplit::is_streaming, BasicSplit::raw_convertible, BasicSplit::row_ranges,
      BasicSplit::scores, BasicSplit::is_fallback, BasicSplit::fallback_frames,
      BasicSplit::encoding, BasicSplit::reads_fallback_branch;
};
struct BinaryArrayMembers : tarn::BinaryArray {
  using BinaryArray::of;
};
struct BinaryArrayWriterMembers : tarn::BinaryArrayWriter {
  using BinaryArrayWriter::finish;
};
struct BinaryRowMembers : tarn::BinaryRow {
  using BinaryRow::of, BinaryRow::deserialize, BinaryRow::serialize;
};
struct BinaryRowWriterMembers : tarn::BinaryRowWriter {
  using BinaryRowWriter::finish;
};
struct BitmapGlobalFooterMembers : tarn::BitmapGlobalFooter {
  using BitmapGlobalFooter::size, BitmapGlobalFooter::magic, BitmapGlobalFooter::null_rows,
      BitmapGlobalFooter::non_null_rows, BitmapGlobalFooter::index_block,
      BitmapGlobalFooter::key_count, BitmapGlobalFooter::recognises;
};
struct BitmapGlobalReaderMembers : tarn::BitmapGlobalReader<tarn::AnySource> {
  using BitmapGlobalReader::open, BitmapGlobalReader::verify, BitmapGlobalReader::query,
      BitmapGlobalReader::find, BitmapGlobalReader::top_n;
};
struct BitmapGlobalWriteOptionsMembers : tarn::BitmapGlobalWriteOptions {
  using BitmapGlobalWriteOptions::dictionary_block_size, BitmapGlobalWriteOptions::compression,
      BitmapGlobalWriteOptions::multivalue, BitmapGlobalWriteOptions::from,
      BitmapGlobalWriteOptions::check;
};
struct BlockCacheMembers : tarn::BlockCache {
  using BlockCache::Key, BlockCache::overhead_per_block, BlockCache::new_file_id,
      BlockCache::budget, BlockCache::find, BlockCache::contains, BlockCache::insert;
};
struct BlockCompressionMembers : tarn::BlockCompression {
  using BlockCompression::codec, BlockCompression::level, BlockCompression::from;
};
struct BufferMembers : tarn::Buffer {
  using Buffer::bytes, Buffer::owner, Buffer::slice, Buffer::adopt;
};
struct BuildResourcesMembers : tarn::BuildResources {
  using BuildResources::context, BuildResources::memory_budget, BuildResources::spill_files,
      BuildResources::spill_folder;
};
struct CodecMembers : tarn::Codec {
  using Codec::decompress, Codec::compress;
};
struct CodecsMembers : tarn::Codecs {
  using Codecs::zstd, Codecs::lz4, Codecs::lzo, Codecs::deflate, Codecs::snappy, Codecs::crc32;
};
struct ColumnMembers : tarn::Column {
  using Column::null_safe_equal, Column::between, Column::in, Column::not_in, Column::is_null,
      Column::is_not_null, Column::is_nan, Column::starts_with, Column::ends_with, Column::contains,
      Column::like, Column::array_contains, Column::arrays_overlap, Column::array_contains_all;
};
struct ColumnBoundsMembers : tarn::ColumnBounds {
  using ColumnBounds::row_count, ColumnBounds::null_count, ColumnBounds::min, ColumnBounds::max;
};
struct ColumnFilterMembers : tarn::ColumnFilter {
  using ColumnFilter::of_pattern, ColumnFilter::combine, ColumnFilter::ranges,
      ColumnFilter::tests_keys, ColumnFilter::matches_null, ColumnFilter::matches;
};
struct ColumnReaderMembers : tarn::ColumnReader {
  using ColumnReader::read;
};
struct ColumnSliceMembers : tarn::ColumnSlice {
  using ColumnSlice::rows, ColumnSlice::path, ColumnSlice::file_size, ColumnSlice::file_row_count,
      ColumnSlice::first_position, ColumnSlice::stored_column;
};
struct CommitOptionsMembers : tarn::CommitOptions {
  using CommitOptions::committer, CommitOptions::user, CommitOptions::identifier;
};
struct CommitOutcomeMembers : tarn::CommitOutcome {
  using CommitOutcome::Kind, CommitOutcome::kind, CommitOutcome::snapshot, CommitOutcome::cause;
};
struct ContainerDirectoryMembers : tarn::ContainerDirectory {
  using ContainerDirectory::version, ContainerDirectory::entries;
};
struct ContainerEntryMembers : tarn::ContainerEntry {
  using ContainerEntry::column, ContainerEntry::type, ContainerEntry::payload;
};
struct ContainerReadOptionsMembers : tarn::ContainerReadOptions {
  using ContainerReadOptions::types, ContainerReadOptions::row_count;
};
struct ContainerReaderMembers : tarn::ContainerReader {
  using ContainerReader::open, ContainerReader::version, ContainerReader::entries,
      ContainerReader::query, ContainerReader::top_n;
};
struct ContainerV1Members : tarn::ContainerV1 {
  using ContainerV1::version, ContainerV1::Offset;
};
struct ContainerV2Members : tarn::ContainerV2 {
  using ContainerV2::version, ContainerV2::Offset;
};
struct ContainerWriterMembers : tarn::ContainerWriter<tarn::ContainerV1, tarn::AnySink> {
  using ContainerWriter::create, ContainerWriter::write_index, ContainerWriter::finish,
      ContainerWriter::size;
};
struct ContextMembers : tarn::Context {
  using Context::memory, Context::limits, Context::float_order, Context::codecs, Context::kernels,
      Context::cache, Context::counters, Context::cancelled;
};
struct CountersMembers : tarn::Counters {
  using Counters::reads, Counters::bytes_read, Counters::cache_hits, Counters::cache_misses,
      Counters::blocks_scanned, Counters::blocks_searched, Counters::files_opened,
      Counters::files_pruned;
};
struct CoverageMembers : tarn::Coverage {
  using Coverage::runs, Coverage::covered, Coverage::outdated;
};
struct CursorMembers : tarn::Cursor<tarn::AnySource> {
  using Cursor::position, Cursor::seek, Cursor::holds, Cursor::adopt, Cursor::read;
};
struct DataFileIndexWriterMembers : tarn::DataFileIndexWriter {
  using DataFileIndexWriter::create, DataFileIndexWriter::columns, DataFileIndexWriter::add_batch,
      DataFileIndexWriter::add_column, DataFileIndexWriter::write_to, DataFileIndexWriter::finish,
      DataFileIndexWriter::abort;
};
struct DataFileMetaMembers : tarn::DataFileMeta {
  using DataFileMeta::file_name, DataFileMeta::file_size, DataFileMeta::row_count,
      DataFileMeta::min_key, DataFileMeta::max_key, DataFileMeta::key_stats,
      DataFileMeta::value_stats, DataFileMeta::min_sequence_number,
      DataFileMeta::max_sequence_number, DataFileMeta::schema_id, DataFileMeta::level,
      DataFileMeta::extra_files, DataFileMeta::creation_time_millis, DataFileMeta::delete_row_count,
      DataFileMeta::embedded_index, DataFileMeta::file_source, DataFileMeta::value_stats_cols,
      DataFileMeta::external_path, DataFileMeta::first_row_id, DataFileMeta::write_cols,
      DataFileMeta::write_cols_sequences, DataFileMeta::path, DataFileMeta::index_path,
      DataFileMeta::is_dedicated;
};
struct DataFileViewMembers : tarn::DataFileView {
  using DataFileView::of, DataFileView::file_name, DataFileView::file_size, DataFileView::row_count,
      DataFileView::min_key, DataFileView::max_key, DataFileView::key_stats,
      DataFileView::value_stats, DataFileView::min_sequence_number,
      DataFileView::max_sequence_number, DataFileView::schema_id, DataFileView::level,
      DataFileView::extra_files, DataFileView::creation_time_millis, DataFileView::delete_row_count,
      DataFileView::embedded_index, DataFileView::file_source, DataFileView::value_stats_cols,
      DataFileView::external_path, DataFileView::first_row_id, DataFileView::write_cols,
      DataFileView::write_cols_sequences, DataFileView::to_meta;
};
struct DataTypeMembers : tarn::DataType {
  using DataType::max_length, DataType::kind, DataType::nullable, DataType::precision,
      DataType::scale, DataType::length, DataType::children, DataType::with_nullable,
      DataType::is_scalar, DataType::is_integer, DataType::is_floating, DataType::is_text,
      DataType::is_binary, DataType::is_timestamp, DataType::holds_bytes, DataType::to_string;
};
struct DatumMembers : tarn::Datum {
  using Datum::number, Datum::bytes, Datum::of_float, Datum::of_double, Datum::of_timestamp,
      Datum::to_float, Datum::to_double, Datum::millis, Datum::nanos_of_milli;
};
struct DeletionFileMembers : tarn::DeletionFile {
  using DeletionFile::path, DeletionFile::offset, DeletionFile::length, DeletionFile::cardinality;
};
struct DeletionFileWriterMembers : tarn::DeletionFileWriter<tarn::AnySink> {
  using DeletionFileWriter::create, DeletionFileWriter::add, DeletionFileWriter::size;
};
struct DeletionVectorMembers : tarn::DeletionVector {
  using DeletionVector::kind, DeletionVector::offset, DeletionVector::length,
      DeletionVector::positions;
};
struct DeletionVectorEntryMembers : tarn::DeletionVectorEntry {
  using DeletionVectorEntry::data_file, DeletionVectorEntry::offset, DeletionVectorEntry::length,
      DeletionVectorEntry::cardinality;
};
struct EligibleRowsMembers : tarn::EligibleRows {
  using EligibleRows::only, EligibleRows::deleted;
};
struct ErrorMembers : tarn::Error {
  using Error::code, Error::host_code, Error::message, Error::offset, Error::at, Error::within,
      Error::to_string;
};
struct ExtentMembers : tarn::Extent {
  using Extent::offset, Extent::size, Extent::end, Extent::lies_within;
};
struct FieldMembers : tarn::Field {
  using Field::name, Field::type, Field::id;
};
struct FileGroupMembers : tarn::FileGroup {
  using FileGroup::rows, FileGroup::first_file, FileGroup::file_count;
};
struct FileIndexOptionsMembers : tarn::FileIndexOptions {
  using FileIndexOptions::format_version, FileIndexOptions::in_manifest_threshold,
      FileIndexOptions::indexes, FileIndexOptions::parse;
};
struct FileIndexSpecMembers : tarn::FileIndexSpec {
  using FileIndexSpec::column, FileIndexSpec::type, FileIndexSpec::options;
};
struct FileIndexTypeMembers : tarn::FileIndexType {
  using FileIndexType::name, FileIndexType::open, FileIndexType::create;
};
struct FilePlanMembers : tarn::FilePlan {
  using FilePlan::path, FilePlan::rows, FilePlan::needs_filter, FilePlan::field_ids;
};
struct FileSourceMembers : tarn::FileSource {
  using FileSource::open, FileSource::size, FileSource::read;
};
struct FileSystemMembers : tarn::FileSystem {
  using FileSystem::open, FileSystem::create, FileSystem::remove, FileSystem::list,
      FileSystem::has_atomic_create;
};
struct FilterMembers : tarn::Filter {
  using Filter::Kind, Filter::kind, Filter::column, Filter::values, Filter::children;
};
struct FtindexLibraryMembers : tarn::FtindexLibrary {
  using FtindexLibrary::load;
};
struct FullTextEnvelopeMembers : tarn::FullTextEnvelope {
  using FullTextEnvelope::File, FullTextEnvelope::document_count, FullTextEnvelope::tantivy_version,
      FullTextEnvelope::config, FullTextEnvelope::files;
};
struct FullTextReaderMembers : tarn::FullTextReader {
  using FullTextReader::open, FullTextReader::envelope, FullTextReader::search;
};
struct FullTextWriterMembers : tarn::FullTextWriter {
  using FullTextWriter::create, FullTextWriter::add, FullTextWriter::document_count,
      FullTextWriter::meta, FullTextWriter::finish;
};
struct GlobalIndexEntryMembers : tarn::GlobalIndexEntry {
  using GlobalIndexEntry::rows, GlobalIndexEntry::field_id, GlobalIndexEntry::extra_field_ids,
      GlobalIndexEntry::meta, GlobalIndexEntry::source_meta;
};
struct GroupPlanMembers : tarn::GroupPlan {
  using GroupPlan::files, GroupPlan::rows, GroupPlan::first_row_id, GroupPlan::scores;
};
struct HitMembers : tarn::Hit {
  using Hit::row_id, Hit::score;
};
struct IndexDefinitionMembers : tarn::IndexDefinition {
  using IndexDefinition::type, IndexDefinition::column, IndexDefinition::options;
};
struct IndexEntryMembers : tarn::IndexEntry {
  using IndexEntry::partition, IndexEntry::bucket, IndexEntry::type, IndexEntry::file_name,
      IndexEntry::file_size, IndexEntry::row_count, IndexEntry::deletion_vectors,
      IndexEntry::external_path, IndexEntry::global;
};
struct IndexFactsMembers : tarn::IndexFacts {
  using IndexFacts::meta, IndexFacts::dense_row_count;
};
struct IndexFamilyMembers : tarn::IndexFamily {
  using IndexFamily::builds, IndexFamily::validate, IndexFamily::new_builder, IndexFamily::fit;
};
struct IndexFileMembers : tarn::IndexFile {
  using IndexFile::type, IndexFile::path, IndexFile::meta, IndexFile::first_row_id,
      IndexFile::dense_row_count;
};
struct IndexMetaMembers : tarn::IndexMeta {
  using IndexMeta::Bounds, IndexMeta::keys, IndexMeta::has_nulls, IndexMeta::parse,
      IndexMeta::serialize, IndexMeta::may_match;
};
struct IndexReadOptionsMembers : tarn::IndexReadOptions {
  using IndexReadOptions::read_buffer_size, IndexReadOptions::cache_size,
      IndexReadOptions::use_bloom_filter, IndexReadOptions::from;
};
struct IndexRunMembers : tarn::IndexRun {
  using IndexRun::range, IndexRun::entries, IndexRun::bucket, IndexRun::rows;
};
struct IndexSummaryMembers : tarn::IndexSummary {
  using IndexSummary::version, IndexSummary::bloom_filter_size, IndexSummary::meta,
      IndexSummary::block_count, IndexSummary::key_count, IndexSummary::rows,
      IndexSummary::null_count, IndexSummary::keys_ascend;
};
struct IndexUseMembers : tarn::IndexUse {
  using IndexUse::column, IndexUse::rows_covered, IndexUse::rows_unindexed, IndexUse::files_current,
      IndexUse::files_outdated;
};
struct IvfFlatReaderMembers : tarn::IvfFlatReader<tarn::AnySource> {
  using IvfFlatReader::open, IvfFlatReader::header, IvfFlatReader::nlist,
      IvfFlatReader::vector_count, IvfFlatReader::search, IvfFlatReader::verify;
};
struct IvfFlatWriterMembers : tarn::IvfFlatWriter {
  using IvfFlatWriter::create, IvfFlatWriter::add, IvfFlatWriter::vector_count,
      IvfFlatWriter::finish;
};
struct KernelsMembers : tarn::Kernels {
  using Kernels::name, Kernels::rows, Kernels::slices, Kernels::masks, Kernels::distances;
};
struct KeyMembers : tarn::Key {
  using Key::number, Key::bytes, Key::lowest, Key::highest, Key::view;
};
struct KeyRangeMembers : tarn::KeyRange {
  using KeyRange::from, KeyRange::to, KeyRange::after, KeyRange::with_prefix, KeyRange::is_point;
};
struct KeyRangesMembers : tarn::KeyRanges {
  using KeyRanges::all, KeyRanges::list, KeyRanges::empty, KeyRanges::is_all, KeyRanges::contains,
      KeyRanges::overlaps, KeyRanges::covers, KeyRanges::complement;
};
struct LimitsMembers : tarn::Limits {
  using Limits::max_block_bytes, Limits::max_payload_bytes, Limits::max_metadata_bytes,
      Limits::max_nesting_depth, Limits::max_type_nodes, Limits::max_predicate_depth;
};
struct MaintenanceHostMembers : tarn::MaintenanceHost {
  using MaintenanceHost::families, MaintenanceHost::columns, MaintenanceHost::committer,
      MaintenanceHost::overrides, MaintenanceHost::executor, MaintenanceHost::parallelism,
      MaintenanceHost::memory_budget, MaintenanceHost::spill_files, MaintenanceHost::spill_folder,
      MaintenanceHost::progress;
};
struct MaintenancePlanMembers : tarn::MaintenancePlan {
  using MaintenancePlan::snapshot_id, MaintenancePlan::schema_id, MaintenancePlan::tasks,
      MaintenancePlan::retired, MaintenancePlan::rows_without_ids, MaintenancePlan::empty;
};
struct MaintenanceReportMembers : tarn::MaintenanceReport {
  using MaintenanceReport::snapshot_id, MaintenanceReport::added, MaintenanceReport::retired,
      MaintenanceReport::rows_read, MaintenanceReport::rows_without_ids;
};
struct MappedSourceMembers : tarn::MappedSource {
  using MappedSource::open;
};
struct MatchMembers : tarn::Match {
  using Match::Kind, Match::exact, Match::superset, Match::unknown, Match::kind, Match::is_exact,
      Match::is_unknown, Match::is_empty, Match::rows;
};
struct MemorySinkMembers : tarn::MemorySink {
  using MemorySink::write, MemorySink::flush, MemorySink::bytes, MemorySink::take;
};
struct MemorySourceMembers : tarn::MemorySource {
  using MemorySource::size, MemorySource::read;
};
struct NewBufferMembers : tarn::NewBuffer {
  using NewBuffer::bytes, NewBuffer::buffer;
};
struct OptionsMembers : tarn::Options {
  using Options::Map, Options::entries, Options::set, Options::find, Options::boolean,
      Options::integer, Options::number, Options::memory_size, Options::bad_value;
};
struct OutputFileMembers : tarn::OutputFile {
  using OutputFile::write, OutputFile::flush, OutputFile::commit;
};
struct PayloadBuilderMembers : tarn::PayloadBuilder {
  using PayloadBuilder::add, PayloadBuilder::add_nulls, PayloadBuilder::finish;
};
struct PayloadReaderMembers : tarn::PayloadReader {
  using PayloadReader::query, PayloadReader::top_n, PayloadReader::row_count;
};
struct PayloadSinkMembers : tarn::PayloadSink {
  using PayloadSink::write, PayloadSink::flush, PayloadSink::position, PayloadSink::status;
};
struct PayloadWriterMembers : tarn::PayloadWriter {
  using PayloadWriter::add, PayloadWriter::add_nested, PayloadWriter::write_to;
};
struct PlannedSplitMembers : tarn::PlannedSplit {
  using PlannedSplit::split, PlannedSplit::plan, PlannedSplit::with_row_ranges;
};
struct PredicateMembers : tarn::Predicate {
  using Predicate::op, Predicate::column, Predicate::literals, Predicate::children,
      Predicate::all_of, Predicate::any_of, Predicate::opaque;
};
struct PrunedRowsMembers : tarn::PrunedRows {
  using PrunedRows::total, PrunedRows::by_partition, PrunedRows::by_statistics,
      PrunedRows::by_row_ids, PrunedRows::by_file_indexes, PrunedRows::by_deletions,
      PrunedRows::selected;
};
struct ResultMembers : tarn::Result<int> {
  using Result::ok, Result::error, Result::within, Result::at;
};
struct RowRangeMembers : tarn::RowRange {
  using RowRange::first, RowRange::last, RowRange::size;
};
struct RowSelectionMembers : tarn::RowSelection {
  using RowSelection::all, RowSelection::none, RowSelection::of, RowSelection::intersect,
      RowSelection::row_count, RowSelection::count, RowSelection::empty, RowSelection::is_all,
      RowSelection::contains, RowSelection::count_in, RowSelection::fill_mask,
      RowSelection::fill_bytes, RowSelection::fill_indexes, RowSelection::ranges,
      RowSelection::to_row_set;
};
struct RowSetMembers : tarn::RowSet {
  using RowSet::of_range, RowSet::first_n, RowSet::empty, RowSet::count, RowSet::count_in,
      RowSet::contains, RowSet::min, RowSet::max, RowSet::size_in_bytes, RowSet::add,
      RowSet::add_range, RowSet::add_many, RowSet::within, RowSet::smallest, RowSet::shifted,
      RowSet::for_each_range, RowSet::ranges, RowSet::to_vector;
};
struct RowSetBuilderMembers : tarn::RowSetBuilder {
  using RowSetBuilder::add_many, RowSetBuilder::add, RowSetBuilder::add_range,
      RowSetBuilder::finish;
};
struct ScalarIndexMembers : tarn::ScalarIndex {
  using ScalarIndex::create, ScalarIndex::query, ScalarIndex::top_n;
};
struct ScalarIndexBuilderMembers : tarn::ScalarIndexBuilder {
  using ScalarIndexBuilder::create, ScalarIndexBuilder::add, ScalarIndexBuilder::add_null,
      ScalarIndexBuilder::finish;
};
struct ScalarIndexReaderMembers : tarn::ScalarIndexReader {
  using ScalarIndexReader::open, ScalarIndexReader::query;
};
struct ScanOptionsMembers : tarn::ScanOptions {
  using ScanOptions::use_file_indexes, ScanOptions::file_index_types, ScanOptions::fallback_branch;
};
struct SearchHostMembers : tarn::SearchHost {
  using SearchHost::columns, SearchHost::libraries, SearchHost::search_mode, SearchHost::overrides;
};
struct SearchLibrariesMembers : tarn::SearchLibraries {
  using SearchLibraries::vindex, SearchLibraries::ftindex, SearchLibraries::load;
};
struct SearchResultMembers : tarn::SearchResult {
  using SearchResult::hits, SearchResult::rows_indexed, SearchResult::rows_unindexed,
      SearchResult::skipped;
};
struct ShardResultMembers : tarn::ShardResult {
  using ShardResult::type, ShardResult::field_id, ShardResult::rows, ShardResult::entry;
};
struct ShardTaskMembers : tarn::ShardTask {
  using ShardTask::partition, ShardTask::bucket, ShardTask::rows, ShardTask::slices,
      ShardTask::snapshot_id, ShardTask::schema_id, ShardTask::folder, ShardTask::is_external;
};
struct SimpleStatsMembers : tarn::SimpleStats {
  using SimpleStats::min_values, SimpleStats::max_values, SimpleStats::null_counts;
};
struct SliceSourceMembers : tarn::SliceSource<tarn::AnySource> {
  using SliceSource::size, SliceSource::read, SliceSource::read_many;
};
struct SnapshotMembers : tarn::Snapshot {
  using Snapshot::id, Snapshot::schema_id, Snapshot::uuid, Snapshot::base_manifest_list,
      Snapshot::base_manifest_list_size, Snapshot::delta_manifest_list,
      Snapshot::delta_manifest_list_size, Snapshot::index_manifest, Snapshot::commit_user,
      Snapshot::commit_identifier, Snapshot::commit_kind, Snapshot::time_millis,
      Snapshot::total_record_count, Snapshot::delta_record_count, Snapshot::watermark,
      Snapshot::statistics, Snapshot::next_row_id;
};
struct SnapshotCommitterMembers : tarn::SnapshotCommitter {
  using SnapshotCommitter::commit;
};
struct SortOptionsMembers : tarn::SortOptions {
  using SortOptions::memory_budget, SortOptions::file_system, SortOptions::spill_folder;
};
struct SpillableSinkMembers : tarn::SpillableSink {
  using SpillableSink::write, SpillableSink::flush, SpillableSink::has_spilled,
      SpillableSink::finish, SpillableSink::abort;
};
struct SplitEncodingMembers : tarn::SplitEncoding {
  using SplitEncoding::version, SplitEncoding::framed;
};
struct SplitPlanMembers : tarn::SplitPlan {
  using SplitPlan::files, SplitPlan::groups, SplitPlan::needs_merge, SplitPlan::pruned;
};
struct SplitScannerMembers : tarn::SplitScanner {
  using SplitScanner::create, SplitScanner::schema, SplitScanner::plan;
};
struct StoredFileIndexMembers : tarn::StoredFileIndex {
  using StoredFileIndex::embedded, StoredFileIndex::file_name;
};
struct StoredPayloadMembers : tarn::StoredPayload {
  using StoredPayload::meta, StoredPayload::open;
};
struct TableMembers : tarn::Table {
  using Table::open, Table::files, Table::location, Table::branch, Table::context, Table::schema,
      Table::latest_schema, Table::snapshot, Table::snapshot_ids, Table::latest_snapshot,
      Table::find_commit, Table::indexes, Table::index_path;
};
struct TableBucketMembers : tarn::TableBucket {
  using TableBucket::partition, TableBucket::bucket, TableBucket::total_buckets, TableBucket::path,
      TableBucket::files, TableBucket::groups, TableBucket::live_ranges,
      TableBucket::deletion_files;
};
struct TablePlanMembers : tarn::TablePlan {
  using TablePlan::splits, TablePlan::pruned, TablePlan::indexes, TablePlan::files_in_table,
      TablePlan::files_to_read;
};
struct TableScanOptionsMembers : tarn::TableScanOptions {
  using TableScanOptions::search_mode, TableScanOptions::overrides, TableScanOptions::files;
};
struct TableSchemaMembers : tarn::TableSchema {
  using TableSchema::id, TableSchema::fields, TableSchema::partition_keys,
      TableSchema::primary_keys, TableSchema::options, TableSchema::find_by_id,
      TableSchema::partition_fields;
};
struct TableViewMembers : tarn::TableView {
  using TableView::latest, TableView::at, TableView::table, TableView::schema, TableView::snapshot,
      TableView::buckets, TableView::indexes, TableView::live_rows, TableView::find_bucket,
      TableView::open_index;
};
struct TextQueryMembers : tarn::TextQuery {
  using TextQuery::json, TextQuery::top_k, TextQuery::rows;
};
struct TopHitsMembers : tarn::TopHits {
  using TopHits::admits, TopHits::add, TopHits::add_shard, TopHits::is_full, TopHits::finish;
};
struct TopNMembers : tarn::TopN {
  using TopN::limit, TopN::descending, TopN::nulls_first, TopN::with_ties;
};
struct ValueMembers : tarn::Value {
  using Value::Kind, Value::numeral, Value::decimal, Value::binary, Value::date, Value::time,
      Value::timestamp, Value::kind, Value::is_null, Value::number, Value::floating, Value::text,
      Value::to_string;
};
struct VectorHeaderMembers : tarn::VectorHeader {
  using VectorHeader::type, VectorHeader::dimension, VectorHeader::metric;
};
struct VectorOptionsMembers : tarn::VectorOptions {
  using VectorOptions::max_dimension, VectorOptions::max_nlist, VectorOptions::dimension,
      VectorOptions::metric, VectorOptions::nlist, VectorOptions::sample_ratio, VectorOptions::seed,
      VectorOptions::parse;
};
struct VectorQueryMembers : tarn::VectorQuery {
  using VectorQuery::vector, VectorQuery::top_k, VectorQuery::nprobe, VectorQuery::l_search,
      VectorQuery::rows;
};
struct VindexLibraryMembers : tarn::VindexLibrary {
  using VindexLibrary::load;
};
struct VindexReaderMembers : tarn::VindexReader {
  using VindexReader::open, VindexReader::header, VindexReader::vector_count, VindexReader::search;
};
struct VindexWriterMembers : tarn::VindexWriter {
  using VindexWriter::create, VindexWriter::add, VindexWriter::vector_count, VindexWriter::finish;
};
struct WrittenIndexMembers : tarn::WrittenIndex {
  using WrittenIndex::size, WrittenIndex::row_count, WrittenIndex::meta;
};

}  // namespace surface
// NOLINTEND(misc-unused-using-decls)
