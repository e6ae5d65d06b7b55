/* Run from the folder above goldens/. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tarn/c/tarn.h>

#define EXPECT(condition) expect((condition), #condition, __LINE__)
#define OK(call) expect_code((call), TARN_OK, __LINE__)
#define FAILS(call, code) expect_code((call), (code), __LINE__)
#define INVALID(call) FAILS(call, TARN_INVALID_ARGUMENT)
#define TEXT(literal) (literal), sizeof(literal) - 1

static int open_files = 0;

static void expect(bool holds, const char* what, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\n", line, what);
  exit(1);
}

static void expect_code(tarn_error* error, tarn_code code, int line) {
  expect(tarn_error_code(error) == code, error ? tarn_error_message(error) : "succeeded", line);
  expect((tarn_error_message(error)[0] != 0) == (code != TARN_OK), "no message", line);
  tarn_error_free(error);
}

static int read_file(void* host, uint64_t offset, void* out, size_t size) {
  return fseek(host, (long)offset, SEEK_SET) != 0 || fread(out, 1, size, host) != size;
}

static void close_file(void* host) {
  fclose(host);
  --open_files;
}

static tarn_source source_of(const char* path) {
  FILE* file = fopen(path, "rb");
  EXPECT(file && fseek(file, 0, SEEK_END) == 0);
  ++open_files;
  return (tarn_source){file, (uint64_t)ftell(file), read_file, close_file};
}

static tarn_plan* plan_of(const char* path) {
  static char bytes[16384];
  tarn_plan* plan;
  FILE* file = fopen(path, "rb");
  EXPECT(file != NULL);
  OK(tarn_plan_from_split(bytes, fread(bytes, 1, sizeof bytes, file), NULL, &plan));
  fclose(file);
  memset(bytes, 0, sizeof bytes);
  return plan;
}

static void plans_expose_their_splits(void) {
  tarn_plan* plan = plan_of("goldens/splits/2.1.1/full-framed.bin");
  tarn_plan_info info;
  tarn_data_file file;
  OK(tarn_plan_get_info(plan, &info));
  EXPECT(info.snapshot_id == 42 && info.bucket == 3 && info.file_count == 3);
  EXPECT(info.raw_convertible && !info.is_streaming && !info.is_fallback && !info.has_row_ranges);
  EXPECT(info.partition.size == 44 && info.partition.data[3] == 2);
  OK(tarn_plan_get_file(plan, 0, &file));
  EXPECT(strcmp(file.path.data, "oss://other/data-0.parquet") == 0);
  EXPECT(strcmp(file.index_path.data, "oss://other/x.index") == 0 && file.embedded_index.size == 9);
  EXPECT(file.file_size == UINT64_C(1) << 33 && file.row_count == 1000 && file.schema_id == 13);
  EXPECT(file.first_row_id == (INT64_C(1) << 40) + 1 && file.level == 5);
  EXPECT(file.deletion_file.offset == UINT64_C(1) << 32 && file.deletion_file.cardinality == 2);
  OK(tarn_plan_get_file(plan, 1, &file));
  EXPECT(!file.deletion_file.path.data && !file.index_path.data && !file.embedded_index.data);
  EXPECT(file.first_row_id == -1 && file.path.size > strlen(file.path.data));
  OK(tarn_plan_get_file(plan, 2, &file));
  EXPECT(file.deletion_file.length == 22 && file.deletion_file.cardinality == -1);
  INVALID(tarn_plan_get_file(plan, 3, &file));
  tarn_plan_free(plan);

  plan = plan_of("goldens/splits/2.0.0/scored-framed.bin");
  OK(tarn_plan_get_info(plan, &info));
  EXPECT(info.has_row_ranges && info.row_range_count == 2 && info.row_ranges[0].last == 6);
  EXPECT(info.score_count == 3 && info.scores[1] == -2.0F);
  tarn_plan_free(plan);
}

static void an_index_and_a_deletion_vector_make_masks(void) {
  tarn_plan* plan = plan_of("goldens/scan/orders-0.split");
  tarn_data_file file;
  OK(tarn_plan_get_file(plan, 0, &file));

  const tarn_value returned = {.kind = TARN_VALUE_STRING, .text = {TEXT("returned")}};
  const tarn_value limit = {.kind = TARN_VALUE_INTEGER, .integer = 400};
  tarn_predicate* tests[2];
  tarn_predicate* both;
  OK(tarn_predicate_test(TARN_OP_EQUAL, TEXT("status"), &returned, 1, &tests[0]));
  OK(tarn_predicate_test(TARN_OP_GREATER, TEXT("amount"), &limit, 1, &tests[1]));
  OK(tarn_predicate_combine(TARN_OP_AND, (const tarn_predicate* const*)tests, 2, &both));
  tarn_predicate_free(tests[0]);
  tarn_predicate_free(tests[1]);

  tarn_schema* schema;
  tarn_context* context;
  tarn_index* index;
  tarn_source source = source_of(file.index_path.data);
  OK(tarn_schema_from_sql(TEXT("status STRING, amount DECIMAL(8, 2)"), &schema));
  OK(tarn_context_new(TARN_FLOATS_IEEE, &context));
  OK(tarn_index_open(&source, schema, context, &index));
  EXPECT(tarn_context_reads(context) > 0 && tarn_context_bytes_read(context) > 0);
  tarn_schema_free(schema);
  tarn_context_free(context);

  tarn_match match;
  tarn_selection* matching;
  tarn_selection* live;
  tarn_selection* rows;
  INVALID(tarn_index_query(index, both, 100, &match, &matching));
  OK(tarn_index_query(index, both, file.row_count, &match, &matching));
  EXPECT(match == TARN_MATCH_EXACT);
  source = source_of(file.deletion_file.path.data);
  OK(tarn_deletion_vector_read(&source, &file.deletion_file, file.row_count, NULL, &live));
  OK(tarn_selection_intersect(matching, live, &rows));
  tarn_index_free(index);

  /* The rows are 7, 191, 214, 283 and 398. */
  uint64_t words[2];
  uint8_t filter[3];
  uint32_t indexes[100];
  tarn_range ranges[2];
  size_t found;
  OK(tarn_selection_count(live, 0, UINT64_MAX, words));
  EXPECT(words[0] == 363);
  OK(tarn_selection_fill_mask(rows, 190, 65, TARN_SELECTED, words));
  EXPECT(words[0] == (2U | 1U << 24) && words[1] == 0);
  OK(tarn_selection_fill_bytes(rows, 6, 3, TARN_EXCLUDED, filter));
  EXPECT(memcmp(filter, "\1\0\1", 3) == 0);
  OK(tarn_selection_fill_indexes(rows, 200, 100, TARN_SELECTED, indexes, &found));
  EXPECT(found == 2 && indexes[0] == 14 && indexes[1] == 83);
  OK(tarn_selection_ranges(rows, 30, ranges, 2, &found));
  EXPECT(found == 4 && ranges[1].first == 191 && ranges[1].last == 214);
  INVALID(tarn_selection_fill_mask(rows, 0, 1, 2, words));
  INVALID(tarn_selection_fill_mask(rows, 0, 1, TARN_SELECTED, NULL));

  tarn_selection_free(matching);
  tarn_selection_free(live);
  tarn_selection_free(rows);
  tarn_predicate_free(both);
  tarn_plan_free(plan);
}

static void null_empty_and_garbage_are_errors(void) {
  tarn_plan* plan = (tarn_plan*)&plan;
  tarn_schema* schema;
  tarn_predicate* predicate;
  tarn_context* context;
  tarn_index* index;
  tarn_selection* rows;
  tarn_scanner* scanner;
  tarn_scan* scan;
  tarn_match match;
  const tarn_value odd = {.kind = 77};

  INVALID(tarn_plan_from_split(NULL, 9, NULL, &plan));
  EXPECT(plan == NULL);
  INVALID(tarn_plan_from_split("", 0, NULL, &plan));
  INVALID(tarn_plan_from_split(TEXT("x"), NULL, NULL));
  FAILS(tarn_plan_from_split(TEXT("this is not a split at all"), NULL, &plan), TARN_CORRUPT);
  FAILS(tarn_plan_from_split(TEXT("\xac\xed\0\5 stream"), NULL, &plan), TARN_UNSUPPORTED);
  INVALID(tarn_plan_get_info(NULL, NULL));
  INVALID(tarn_plan_get_file(NULL, 0, NULL));
  INVALID(tarn_context_new(3, &context));
  INVALID(tarn_schema_from_json(NULL, 0, &schema));
  FAILS(tarn_schema_from_json(TEXT("{"), &schema), TARN_CORRUPT);
  INVALID(tarn_schema_from_sql("", 0, &schema));
  INVALID(tarn_predicate_parse(TEXT("k = 1"), NULL, &predicate));
  INVALID(tarn_predicate_test(-1, TEXT("k"), NULL, 0, &predicate));
  INVALID(tarn_predicate_test(TARN_OP_EQUAL, TEXT("k"), NULL, 0, &predicate));
  INVALID(tarn_predicate_test(TARN_OP_IN, TEXT("k"), NULL, 1, &predicate));
  INVALID(tarn_predicate_test(TARN_OP_EQUAL, TEXT("k"), &odd, 1, &predicate));
  INVALID(tarn_predicate_combine(TARN_OP_NOT, NULL, 0, &predicate));
  INVALID(tarn_predicate_combine(99, NULL, 0, &predicate));
  INVALID(tarn_index_open(NULL, NULL, NULL, &index));
  INVALID(tarn_index_query(NULL, NULL, 0, &match, &rows));
  INVALID(tarn_deletion_vector_read(NULL, NULL, 0, NULL, &rows));
  INVALID(tarn_selection_count(NULL, 0, 0, NULL));
  INVALID(tarn_selection_fill_mask(NULL, 0, 0, TARN_SELECTED, NULL));
  INVALID(tarn_selection_fill_bytes(NULL, 0, 0, TARN_SELECTED, NULL));
  INVALID(tarn_selection_fill_indexes(NULL, 0, 0, TARN_SELECTED, NULL, NULL));
  INVALID(tarn_selection_ranges(NULL, 0, NULL, 0, NULL));
  INVALID(tarn_selection_intersect(NULL, NULL, &rows));
  INVALID(tarn_scanner_new(NULL, 0, NULL, NULL, 0, NULL, &scanner));
  INVALID(tarn_scanner_scan(NULL, NULL, &scan));
  INVALID(tarn_scan_get_file(NULL, 0, NULL));

  tarn_source source = source_of("LICENSE");
  INVALID(tarn_index_open(&source, NULL, NULL, NULL));
  OK(tarn_schema_from_sql(TEXT("k INT"), &schema));
  INVALID(tarn_predicate_parse(TEXT("k = = 1"), schema, &predicate));
  source = source_of("LICENSE");
  FAILS(tarn_index_open(&source, schema, NULL, &index), TARN_CORRUPT);
  tarn_schema_free(schema);

  tarn_error_free(NULL);
  tarn_context_cancel(NULL);
  tarn_context_free(NULL);
  tarn_schema_free(NULL);
  tarn_predicate_free(NULL);
  tarn_selection_free(NULL);
  tarn_index_free(NULL);
  tarn_plan_free(NULL);
  tarn_scanner_free(NULL);
  tarn_scan_free(NULL);
}

int main(void) {
  plans_expose_their_splits();
  an_index_and_a_deletion_vector_make_masks();
  null_empty_and_garbage_are_errors();
  EXPECT(open_files == 0);
  return 0;
}
