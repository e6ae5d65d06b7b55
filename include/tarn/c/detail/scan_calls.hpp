#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/c/detail/handles.hpp>
#include <tarn/c/detail/host_file_system.hpp>
#include <tarn/c/detail/split_handles.hpp>
#include <tarn/scan/split_scanner.hpp>
#include <tarn/split/decode.hpp>

namespace tarn::inline v1::detail {

inline Status check_file_number(std::size_t file, std::size_t count) {
  return file < count ? Status() : invalid("there is no file ", file, " among ", count);
}

inline tarn_string to_c_bytes(Bytes bytes) {
  return {bytes.empty() ? "" : as_text(bytes).data(), bytes.size()};
}

inline std::int64_t or_minus_one(std::optional<std::uint64_t> number) {
  return number ? static_cast<std::int64_t>(*number) : -1;
}

}  // namespace tarn::inline v1::detail

struct tarn_scanner {
  std::shared_ptr<const tarn::detail::SharedContext> shared;
  std::unique_ptr<tarn::FileSystem> files;  ///< Null if they are those of the context.
  tarn::SplitScanner scanner;
};

// NOLINTBEGIN(misc-definitions-in-headers): one file includes this

tarn_error* tarn_plan_from_split(const void* bytes, size_t size, const tarn_context* context,
                                 tarn_plan** out) {
  using namespace tarn::detail;
  return make_handle(out, [&]() -> tarn::Result<tarn_plan> {
    TARN_TRY(const auto input, require_input(bytes, size, "bytes"));
    const tarn::Context chosen = context ? context->shared->context : tarn::c_base_context();
    TARN_TRY(tarn::Split decoded, tarn::decode_split(tarn::as_bytes(input), chosen));
    return plan_handle(std::move(decoded), chosen.limits);
  });
}

tarn_error* tarn_plan_get_info(const tarn_plan* plan, tarn_plan_info* out) {
  using namespace tarn::detail;
  return guarded([&]() -> tarn::Status {
    TARN_CHECK(require(plan, "plan"));
    TARN_CHECK(require(out, "out"));
    const tarn::Split& split = plan->split;
    *out = {.snapshot_id = split.snapshot_id,
            .bucket = split.bucket,
            .is_streaming = split.is_streaming,
            .raw_convertible = split.raw_convertible,
            .is_fallback = split.reads_fallback_branch(),
            .has_row_ranges = split.row_ranges.has_value(),
            .partition = to_c_bytes(plan->partition),
            .file_count = split.data_files.size(),
            .row_ranges = plan->row_ranges.data(),
            .row_range_count = plan->row_ranges.size(),
            .scores = split.scores ? split.scores->data() : nullptr,
            .score_count = split.scores ? split.scores->size() : 0};
    return {};
  });
}

tarn_error* tarn_plan_get_file(const tarn_plan* plan, size_t file, tarn_data_file* out) {
  using namespace tarn::detail;
  return guarded([&]() -> tarn::Status {
    TARN_CHECK(require(plan, "plan"));
    TARN_CHECK(require(out, "out"));
    TARN_CHECK(check_file_number(file, plan->paths.size()));
    const tarn::DataFileMeta& meta = plan->split.data_files[file];
    const auto& index_path = plan->index_paths[file];
    *out = {
        .path = to_c_string(plan->paths[file]),
        .file_size = meta.file_size,
        .row_count = meta.row_count,
        .schema_id = meta.schema_id,
        .max_sequence_number = meta.max_sequence_number,
        .first_row_id = or_minus_one(meta.first_row_id),
        .level = meta.level,
        .embedded_index = meta.embedded_index ? to_c_bytes(*meta.embedded_index) : tarn_string{},
        .index_path = index_path ? to_c_string(*index_path) : tarn_string{},
        .deletion_file = {}};
    if (const auto& all = plan->split.deletion_files; all && (*all)[file]) {
      const tarn::DeletionFile& vector = *(*all)[file];
      out->deletion_file = {to_c_string(vector.path), vector.offset, vector.length,
                            or_minus_one(vector.cardinality)};
    }
    return {};
  });
}

void tarn_plan_free(tarn_plan* plan) { delete plan; }

tarn_error* tarn_scanner_new(const tarn_schema* const* schemas, size_t count,
                             const tarn_predicate* predicate, const tarn_file_system* files,
                             uint32_t flags, const tarn_context* context, tarn_scanner** out) {
  using namespace tarn::detail;
  return make_handle(out, [&]() -> tarn::Result<tarn_scanner> {
    TARN_CHECK(require(schemas, "schemas"));
    TARN_CHECK(require(predicate, "predicate"));
    auto shared = share_context(context);
    tarn::Context scanning = shared->context;
    if (files ? !files->open : !scanning.files) {
      return invalid("the file system or its `open` is null");
    }
    if (flags >
        (TARN_SCAN_NO_FILE_INDEXES | TARN_SCAN_FALLBACK_BRANCH | TARN_SCAN_APPLIES_QUERY_AUTH)) {
      return invalid("the flags ", flags, " include an unknown one");
    }
    std::vector<tarn::TableSchema> copies;
    for (const tarn_schema* schema : std::span(schemas, count)) {
      TARN_CHECK(require(schema, "a schema"));
      copies.push_back(schema->schema);
    }
    tarn::ScanOptions options{.fallback_branch = (flags & TARN_SCAN_FALLBACK_BRANCH) != 0};
    if ((flags & TARN_SCAN_NO_FILE_INDEXES) != 0) options.use_file_indexes = false;
    std::unique_ptr<tarn::FileSystem> storage;
    if (files) storage = std::make_unique<CallbackFileSystem>(*files);
    tarn::FileSystem* const of_context = std::exchange(scanning.files, nullptr);
    scanning.applies_query_auth |= (flags & TARN_SCAN_APPLIES_QUERY_AUTH) != 0;
    TARN_TRY(auto scanner,
             tarn::SplitScanner::create(std::move(copies), predicate->predicate,
                                        storage ? *storage : *of_context, options, scanning));
    return tarn_scanner{std::move(shared), std::move(storage), std::move(scanner)};
  });
}

tarn_error* tarn_scanner_scan(const tarn_scanner* scanner, const tarn_plan* plan, tarn_scan** out) {
  using namespace tarn::detail;
  return make_handle(out, [&]() -> tarn::Result<tarn_scan> {
    TARN_CHECK(require(scanner, "scanner"));
    TARN_CHECK(require(plan, "plan"));
    TARN_TRY(tarn::SplitPlan planned, scanner->scanner.plan(plan->split));
    return scan_handle(std::move(planned), scanner->shared);
  });
}

void tarn_scanner_free(tarn_scanner* scanner) { delete scanner; }

tarn_error* tarn_scan_get_file(const tarn_scan* scan, size_t file, tarn_file_scan* out) {
  using namespace tarn::detail;
  return guarded([&]() -> tarn::Status {
    TARN_CHECK(require(scan, "scan"));
    TARN_CHECK(require(out, "out"));
    TARN_CHECK(check_file_number(file, scan->rows.size()));
    const tarn::FilePlan& planned = scan->plan.files[file];
    *out = {.rows = &scan->rows[file],
            .needs_filter = planned.needs_filter,
            .needs_merge = scan->plan.needs_merge,
            .group = scan->groups[file],
            .field_ids = planned.field_ids.data(),
            .field_count = planned.field_ids.size()};
    return {};
  });
}

void tarn_scan_free(tarn_scan* scan) { delete scan; }

// NOLINTEND(misc-definitions-in-headers)
