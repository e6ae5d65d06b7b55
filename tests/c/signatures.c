/* Pins the C interface. A change to a function, a struct or a constant stops this from compiling.
 */

#include <tarn/c/tarn.h>

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): names, and pointers' sizes */
#define PIN(name, result, ...) result (*const pinned_##name)(__VA_ARGS__) = name
#define HOLDS(name, condition) typedef char name[(condition) ? 1 : -1]
#define FIELD(type, name, offset, size) \
  HOLDS(field_##type##_##name,          \
        offsetof(type, name) == (offset) && sizeof(((type*)0)->name) == (size))

PIN(tarn_error_code, tarn_code, const tarn_error*);
PIN(tarn_error_message, const char*, const tarn_error*);
PIN(tarn_error_host_code, int, const tarn_error*);
PIN(tarn_error_free, void, tarn_error*);
PIN(tarn_context_new, tarn_error*, tarn_float_order, tarn_context**);
PIN(tarn_context_cancel, void, tarn_context*);
PIN(tarn_context_reads, uint64_t, const tarn_context*);
PIN(tarn_context_bytes_read, uint64_t, const tarn_context*);
PIN(tarn_context_free, void, tarn_context*);
PIN(tarn_schema_from_json, tarn_error*, const char*, size_t, tarn_schema**);
PIN(tarn_schema_from_sql, tarn_error*, const char*, size_t, tarn_schema**);
PIN(tarn_schema_free, void, tarn_schema*);
PIN(tarn_predicate_parse, tarn_error*, const char*, size_t, const tarn_schema*, tarn_predicate**);
PIN(tarn_predicate_test, tarn_error*, tarn_op, const char*, size_t, const tarn_value*, size_t,
    tarn_predicate**);
PIN(tarn_predicate_combine, tarn_error*, tarn_op, const tarn_predicate* const*, size_t,
    tarn_predicate**);
PIN(tarn_predicate_free, void, tarn_predicate*);
PIN(tarn_selection_count, tarn_error*, const tarn_selection*, uint64_t, uint64_t, uint64_t*);
PIN(tarn_selection_fill_mask, tarn_error*, const tarn_selection*, uint64_t, size_t, tarn_polarity,
    uint64_t*);
PIN(tarn_selection_fill_bytes, tarn_error*, const tarn_selection*, uint64_t, size_t, tarn_polarity,
    uint8_t*);
PIN(tarn_selection_fill_indexes, tarn_error*, const tarn_selection*, uint64_t, size_t,
    tarn_polarity, uint32_t*, size_t*);
PIN(tarn_selection_ranges, tarn_error*, const tarn_selection*, uint64_t, tarn_range*, size_t,
    size_t*);
PIN(tarn_selection_intersect, tarn_error*, const tarn_selection*, const tarn_selection*,
    tarn_selection**);
PIN(tarn_selection_free, void, tarn_selection*);
PIN(tarn_index_open, tarn_error*, const tarn_source*, const tarn_schema*, const tarn_context*,
    tarn_index**);
PIN(tarn_index_query, tarn_error*, const tarn_index*, const tarn_predicate*, uint64_t, tarn_match*,
    tarn_selection**);
PIN(tarn_index_query_with, tarn_error*, const tarn_index*, const tarn_predicate*,
    const tarn_context*, uint64_t, tarn_match*, tarn_selection**);
PIN(tarn_index_free, void, tarn_index*);
PIN(tarn_deletion_vector_read, tarn_error*, const tarn_source*, const tarn_deletion_file*, uint64_t,
    const tarn_context*, tarn_selection**);
PIN(tarn_plan_from_split, tarn_error*, const void*, size_t, const tarn_context*, tarn_plan**);
PIN(tarn_plan_get_info, tarn_error*, const tarn_plan*, tarn_plan_info*);
PIN(tarn_plan_get_file, tarn_error*, const tarn_plan*, size_t, tarn_data_file*);
PIN(tarn_plan_free, void, tarn_plan*);
PIN(tarn_scanner_new, tarn_error*, const tarn_schema* const*, size_t, const tarn_predicate*,
    const tarn_file_system*, uint32_t, const tarn_context*, tarn_scanner**);
PIN(tarn_scanner_scan, tarn_error*, const tarn_scanner*, const tarn_plan*, tarn_scan**);
PIN(tarn_scanner_free, void, tarn_scanner*);
PIN(tarn_scan_get_file, tarn_error*, const tarn_scan*, size_t, tarn_file_scan*);
PIN(tarn_scan_free, void, tarn_scan*);
PIN(tarn_search_libraries_load, tarn_error*, const char*, const char*, tarn_search_libraries**);
PIN(tarn_search_libraries_free, void, tarn_search_libraries*);
PIN(tarn_search_index_open, tarn_error*, const tarn_source*, const tarn_search_libraries*,
    const tarn_context*, tarn_search_index**);
PIN(tarn_search_vector, tarn_error*, const tarn_search_index*, const float*, size_t,
    const tarn_search*, tarn_hit*, size_t*);
PIN(tarn_search_text, tarn_error*, const tarn_search_index*, const char*, size_t,
    const tarn_search*, tarn_hit*, size_t*);
PIN(tarn_search_index_free, void, tarn_search_index*);

#if UINTPTR_MAX == UINT64_MAX
FIELD(tarn_string, data, 0, 8);
FIELD(tarn_string, size, 8, 8);
HOLDS(size_of_tarn_string, sizeof(tarn_string) == 16);
FIELD(tarn_range, first, 0, 8);
FIELD(tarn_range, last, 8, 8);
HOLDS(size_of_tarn_range, sizeof(tarn_range) == 16);
FIELD(tarn_source, host, 0, 8);
FIELD(tarn_source, size, 8, 8);
FIELD(tarn_source, read, 16, 8);
FIELD(tarn_source, close, 24, 8);
HOLDS(size_of_tarn_source, sizeof(tarn_source) == 32);
FIELD(tarn_file_system, host, 0, 8);
FIELD(tarn_file_system, open, 8, 8);
HOLDS(size_of_tarn_file_system, sizeof(tarn_file_system) == 16);
FIELD(tarn_value, kind, 0, 4);
FIELD(tarn_value, integer, 8, 8);
FIELD(tarn_value, real, 16, 8);
FIELD(tarn_value, text, 24, 16);
HOLDS(size_of_tarn_value, sizeof(tarn_value) == 40);
FIELD(tarn_deletion_file, path, 0, 16);
FIELD(tarn_deletion_file, offset, 16, 8);
FIELD(tarn_deletion_file, length, 24, 8);
FIELD(tarn_deletion_file, cardinality, 32, 8);
HOLDS(size_of_tarn_deletion_file, sizeof(tarn_deletion_file) == 40);
FIELD(tarn_plan_info, snapshot_id, 0, 8);
FIELD(tarn_plan_info, bucket, 8, 4);
FIELD(tarn_plan_info, is_streaming, 12, 1);
FIELD(tarn_plan_info, raw_convertible, 13, 1);
FIELD(tarn_plan_info, is_fallback, 14, 1);
FIELD(tarn_plan_info, has_row_ranges, 15, 1);
FIELD(tarn_plan_info, partition, 16, 16);
FIELD(tarn_plan_info, file_count, 32, 8);
FIELD(tarn_plan_info, row_ranges, 40, 8);
FIELD(tarn_plan_info, row_range_count, 48, 8);
FIELD(tarn_plan_info, scores, 56, 8);
FIELD(tarn_plan_info, score_count, 64, 8);
HOLDS(size_of_tarn_plan_info, sizeof(tarn_plan_info) == 72);
FIELD(tarn_data_file, path, 0, 16);
FIELD(tarn_data_file, file_size, 16, 8);
FIELD(tarn_data_file, row_count, 24, 8);
FIELD(tarn_data_file, schema_id, 32, 8);
FIELD(tarn_data_file, max_sequence_number, 40, 8);
FIELD(tarn_data_file, first_row_id, 48, 8);
FIELD(tarn_data_file, level, 56, 4);
FIELD(tarn_data_file, embedded_index, 64, 16);
FIELD(tarn_data_file, index_path, 80, 16);
FIELD(tarn_data_file, deletion_file, 96, 40);
HOLDS(size_of_tarn_data_file, sizeof(tarn_data_file) == 136);
FIELD(tarn_file_scan, rows, 0, 8);
FIELD(tarn_file_scan, needs_filter, 8, 1);
FIELD(tarn_file_scan, needs_merge, 9, 1);
FIELD(tarn_file_scan, group, 16, 8);
FIELD(tarn_file_scan, field_ids, 24, 8);
FIELD(tarn_file_scan, field_count, 32, 8);
HOLDS(size_of_tarn_file_scan, sizeof(tarn_file_scan) == 40);
FIELD(tarn_hit, row_id, 0, 8);
FIELD(tarn_hit, score, 8, 4);
HOLDS(size_of_tarn_hit, sizeof(tarn_hit) == 16);
FIELD(tarn_search, top_k, 0, 8);
FIELD(tarn_search, first_row_id, 8, 8);
FIELD(tarn_search, rows, 16, 8);
FIELD(tarn_search, nprobe, 24, 4);
FIELD(tarn_search, l_search, 28, 4);
HOLDS(size_of_tarn_search, sizeof(tarn_search) == 32);
#endif

HOLDS(codes, TARN_OK == 0 && TARN_CORRUPT == 1 && TARN_UNSUPPORTED == 2 &&
                 TARN_INVALID_ARGUMENT == 3 && TARN_LIMIT == 4 && TARN_NOT_FOUND == 5 &&
                 TARN_IO == 6 && TARN_CONFLICT == 7 && TARN_CANCELLED == 8 && TARN_EXCEPTION == 9);
HOLDS(float_orders,
      TARN_FLOATS_PAIMON == 0 && TARN_FLOATS_ZEROS_EQUAL == 1 && TARN_FLOATS_IEEE == 2);
HOLDS(value_kinds, TARN_VALUE_NULL == 0 && TARN_VALUE_BOOLEAN == 1 && TARN_VALUE_INTEGER == 2 &&
                       TARN_VALUE_DOUBLE == 3 && TARN_VALUE_STRING == 4 && TARN_VALUE_BINARY == 5);
HOLDS(operators,
      TARN_OP_EQUAL == 0 && TARN_OP_LESS == 1 && TARN_OP_LESS_EQUAL == 2 && TARN_OP_GREATER == 3 &&
          TARN_OP_GREATER_EQUAL == 4 && TARN_OP_NULL_SAFE_EQUAL == 5 && TARN_OP_STARTS_WITH == 6 &&
          TARN_OP_ENDS_WITH == 7 && TARN_OP_CONTAINS == 8 && TARN_OP_LIKE == 9 &&
          TARN_OP_BETWEEN == 10 && TARN_OP_IN == 11 && TARN_OP_ARRAYS_OVERLAP == 12 &&
          TARN_OP_ARRAY_CONTAINS_ALL == 13 && TARN_OP_IS_NULL == 14 && TARN_OP_IS_NAN == 15 &&
          TARN_OP_AND == 16 && TARN_OP_OR == 17 && TARN_OP_NOT == 18 && TARN_OP_OPAQUE == 19);
HOLDS(polarities, TARN_SELECTED == 0 && TARN_EXCLUDED == 1);
HOLDS(matches, TARN_MATCH_EXACT == 0 && TARN_MATCH_SUPERSET == 1 && TARN_MATCH_UNKNOWN == 2);
HOLDS(scan_flags, TARN_SCAN_NO_FILE_INDEXES == 1 && TARN_SCAN_FALLBACK_BRANCH == 2 &&
                      TARN_SCAN_APPLIES_QUERY_AUTH == 4);
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */
