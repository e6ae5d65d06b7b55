/* Pins the C interface. A change to a function, a struct or a constant stops this from compiling.
 */

#include <tarn/c/table.h>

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
PIN(tarn_version, int32_t, void);
PIN(tarn_version_string, const char*, void);
PIN(tarn_cache_new, tarn_error*, uint64_t, const tarn_allocator*, tarn_cache**);
PIN(tarn_cache_used, uint64_t, const tarn_cache*);
PIN(tarn_cache_free, void, tarn_cache*);
PIN(tarn_names_add, void, tarn_names*, const char*, size_t);
PIN(tarn_read_reserve, void*, tarn_read*, uint64_t);
PIN(tarn_context_from_host, tarn_error*, const tarn_host*, tarn_context**);
PIN(tarn_context_counter, uint64_t, const tarn_context*, tarn_counter);
PIN(tarn_table_open, tarn_error*, const char*, size_t, const tarn_option*, size_t,
    const tarn_context*, tarn_table**);
PIN(tarn_table_refresh, tarn_error*, const tarn_table*, const tarn_context*, tarn_table**);
PIN(tarn_table_snapshot_id, int64_t, const tarn_table*);
PIN(tarn_table_schema, tarn_error*, const tarn_table*, tarn_schema**);
PIN(tarn_table_free, void, tarn_table*);
PIN(tarn_schema_to_arrow, tarn_error*, const tarn_schema*, struct ArrowSchema*);
PIN(tarn_table_plan, tarn_error*, const tarn_table*, const tarn_query*, const tarn_context*,
    tarn_planner**);
PIN(tarn_planner_next, tarn_error*, tarn_planner*, tarn_split**);
PIN(tarn_planner_counted_rows, uint64_t, const tarn_planner*);
PIN(tarn_planner_figure, uint64_t, const tarn_planner*, tarn_figure);
PIN(tarn_planner_free, void, tarn_planner*);
PIN(tarn_split_plan, const tarn_plan*, const tarn_split*);
PIN(tarn_split_scan, const tarn_scan*, const tarn_split*);
PIN(tarn_split_group_count, size_t, const tarn_split*);
PIN(tarn_split_free, void, tarn_split*);
PIN(tarn_split_group, tarn_error*, const tarn_split*, size_t, tarn_group**);
PIN(tarn_group_free, void, tarn_group*);
PIN(tarn_split_needs_merge, bool, const tarn_split*);
PIN(tarn_split_merge, tarn_error*, const tarn_split*, const tarn_key_reader*, tarn_split**);
PIN(tarn_table_keys, tarn_error*, const tarn_table*, const tarn_query*, tarn_key_form,
    const tarn_context*, struct ArrowArrayStream*, tarn_planner**);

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
/* A struct whose size is not pinned may grow at its end. */
FIELD(tarn_allocator, host, 0, 8);
FIELD(tarn_allocator, allocate, 8, 8);
FIELD(tarn_allocator, deallocate, 16, 8);
HOLDS(size_of_tarn_allocator, sizeof(tarn_allocator) == 24);
FIELD(tarn_read, path, 0, 8);
FIELD(tarn_read, file_size, 8, 8);
FIELD(tarn_read, offset, 16, 8);
FIELD(tarn_read, size, 24, 8);
FIELD(tarn_read, out, 32, 8);
FIELD(tarn_read, code, 40, 4);
FIELD(tarn_host, struct_size, 0, 8);
FIELD(tarn_host, host, 8, 8);
FIELD(tarn_host, release, 16, 8);
FIELD(tarn_host, open, 24, 8);
FIELD(tarn_host, list, 32, 8);
FIELD(tarn_host, read_many, 40, 8);
FIELD(tarn_host, not_found_code, 48, 4);
FIELD(tarn_host, in_flight, 52, 4);
FIELD(tarn_host, gap, 56, 8);
FIELD(tarn_host, window, 64, 8);
FIELD(tarn_host, allocator, 72, 24);
FIELD(tarn_host, cache, 96, 8);
FIELD(tarn_host, float_order, 104, 4);
FIELD(tarn_host, flags, 108, 4);
FIELD(tarn_option, key, 0, 16);
FIELD(tarn_option, value, 16, 16);
HOLDS(size_of_tarn_option, sizeof(tarn_option) == 32);
FIELD(tarn_query, struct_size, 0, 8);
FIELD(tarn_query, where, 8, 8);
FIELD(tarn_query, columns, 16, 8);
FIELD(tarn_query, column_count, 24, 8);
FIELD(tarn_query, order_by, 32, 16);
FIELD(tarn_query, limit, 48, 8);
FIELD(tarn_query, lookup_budget, 56, 8);
FIELD(tarn_query, flags, 64, 8);
FIELD(tarn_value_recipe, name, 0, 16);
FIELD(tarn_value_recipe, type, 16, 16);
FIELD(tarn_value_recipe, stored_name, 32, 16);
FIELD(tarn_value_recipe, stored_type, 48, 16);
FIELD(tarn_value_recipe, field_id, 64, 4);
FIELD(tarn_value_recipe, cast, 68, 4);
FIELD(tarn_value_recipe, is_verbatim, 72, 1);
FIELD(tarn_value_recipe, children, 80, 8);
FIELD(tarn_value_recipe, child_count, 88, 8);
HOLDS(size_of_tarn_value_recipe, sizeof(tarn_value_recipe) == 96);
FIELD(tarn_column_source, file, 0, 8);
FIELD(tarn_column_source, rows, 8, 16);
FIELD(tarn_column_source, first_position, 24, 8);
FIELD(tarn_column_source, value, 32, 96);
HOLDS(size_of_tarn_column_source, sizeof(tarn_column_source) == 128);
FIELD(tarn_column_recipe, name, 0, 16);
FIELD(tarn_column_recipe, sources, 16, 8);
FIELD(tarn_column_recipe, source_count, 24, 8);
FIELD(tarn_column_recipe, merges_members, 32, 1);
HOLDS(size_of_tarn_column_recipe, sizeof(tarn_column_recipe) == 40);
FIELD(tarn_group, rows, 0, 8);
FIELD(tarn_group, row_count, 8, 8);
FIELD(tarn_group, first_row_id, 16, 8);
FIELD(tarn_group, needs_filter, 24, 1);
FIELD(tarn_group, columns, 32, 8);
FIELD(tarn_group, column_count, 40, 8);
FIELD(tarn_key_read, path, 0, 16);
FIELD(tarn_key_read, file_size, 16, 8);
FIELD(tarn_key_read, file_row_count, 24, 8);
FIELD(tarn_key_read, positions, 32, 16);
FIELD(tarn_key_read, columns, 48, 8);
FIELD(tarn_key_read, column_count, 56, 8);
FIELD(tarn_key_reader, host, 0, 8);
FIELD(tarn_key_reader, read, 8, 8);
HOLDS(size_of_tarn_key_reader, sizeof(tarn_key_reader) == 16);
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
HOLDS(host_flags, TARN_HOST_APPLIES_QUERY_AUTH == 1);
HOLDS(counters, TARN_COUNTER_REQUESTS == 0 && TARN_COUNTER_ROUND_TRIPS == 1 &&
                    TARN_COUNTER_CACHE_HITS == 2 && TARN_COUNTER_CACHE_MISSES == 3);
HOLDS(query_flags, TARN_QUERY_COUNT == 1 && TARN_QUERY_LIMIT == 2 && TARN_QUERY_DESCENDING == 4 &&
                       TARN_QUERY_NULLS_FIRST == 8 && TARN_QUERY_WITH_TIES == 16);
HOLDS(figures, TARN_FIGURE_ROWS_IN_TABLE == 0 && TARN_FIGURE_SKIPPED_BY_PARTITION == 1 &&
                   TARN_FIGURE_SKIPPED_BY_STATISTICS == 2 &&
                   TARN_FIGURE_SKIPPED_BY_GLOBAL_INDEXES == 3 &&
                   TARN_FIGURE_SKIPPED_BY_FILE_INDEXES == 4 &&
                   TARN_FIGURE_SKIPPED_BY_DELETIONS == 5 && TARN_FIGURE_SKIPPED_BY_LIMIT == 6 &&
                   TARN_FIGURE_FILES_IN_TABLE == 7 && TARN_FIGURE_FILES_TO_READ == 8);
HOLDS(casts, TARN_CAST_NONE == 0 && TARN_CAST_WIDEN == 1 && TARN_CAST_CONVERT == 2 &&
                 TARN_CAST_PRINT == 3);
HOLDS(key_forms, TARN_KEYS_VALUES == 0 && TARN_KEYS_WITH_ROW_IDS == 1 && TARN_KEYS_DISTINCT == 2);
HOLDS(unknown_size, TARN_UNKNOWN_SIZE + 1 == 0);
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */
