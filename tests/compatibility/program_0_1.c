/* Frozen: a C host of tarn 0.1, to be run in the folder of files that 0.1 wrote. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tarn/c/tarn.h>

static void expect(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

static void check(tarn_error* error) { expect(!error, tarn_error_message(error)); }

static int read_at(void* host, uint64_t offset, void* out, size_t size) {
  return fseek(host, (long)offset, SEEK_SET) == 0 && fread(out, 1, size, host) == size ? 0 : 5;
}

static void close_file(void* host) { fclose(host); }

static tarn_source open_source(const char* path) {
  FILE* file = fopen(path, "rb");
  expect(file && fseek(file, 0, SEEK_END) == 0, path);
  return (tarn_source){file, (uint64_t)ftell(file), read_at, close_file};
}

static int open_nothing(void* host, const char* path, tarn_source* out) {
  (void)host, (void)path, (void)out;
  return 2;
}

/* Row r holds r * 7 % 50, or NULL if 11 divides r. */
static void query_index(const char* path) {
  const tarn_source source = open_source(path);
  const tarn_value bounds[] = {{TARN_VALUE_INTEGER, 10, 0, {NULL, 0}},
                               {TARN_VALUE_STRING, 0, 0, {"30", 2}}};
  tarn_context* context;
  tarn_schema* schema;
  tarn_index* index;
  tarn_predicate* where;
  tarn_match match;
  tarn_selection* rows;
  uint8_t filter[300];
  check(tarn_context_new(TARN_FLOATS_PAIMON, &context));
  check(tarn_schema_from_sql("k BIGINT", 8, &schema));
  check(tarn_index_open(&source, schema, context, &index));
  check(tarn_predicate_test(TARN_OP_BETWEEN, "k", 1, bounds, 2, &where));
  check(tarn_index_query(index, where, 300, &match, &rows));
  check(tarn_selection_fill_bytes(rows, 0, 300, TARN_SELECTED, filter));
  expect(match == TARN_MATCH_EXACT && tarn_context_reads(context) > 0, path);
  for (int row = 0; row < 300; ++row) {
    expect(filter[row] == (row % 11 != 0 && row * 7 % 50 >= 10 && row * 7 % 50 <= 30), path);
  }
  tarn_selection_free(rows);
  tarn_predicate_free(where);
  tarn_index_free(index);
  tarn_schema_free(schema);
  tarn_context_free(context);
}

static void read_deletions(void) {
  const tarn_source source = open_source("deletions-32.bin");
  const tarn_deletion_file vector = {{"", 0}, 1, source.size - 9, 3};
  tarn_selection* rows;
  uint64_t mask;
  check(tarn_deletion_vector_read(&source, &vector, 300, NULL, &rows));
  check(tarn_selection_fill_mask(rows, 0, 64, TARN_EXCLUDED, &mask));
  expect(mask == 6, "deletions");
  tarn_selection_free(rows);
}

static void scan_split(void) {
  static const char json[] =
      "{\"id\": 0, \"fields\": [{\"id\": 0, \"name\": \"k\", \"type\": \"BIGINT\"}],"
      "\"partitionKeys\": [], \"primaryKeys\": []}";
  const tarn_source source = open_source("split.bin");
  const tarn_file_system files = {NULL, open_nothing};
  char bytes[1024];
  tarn_schema* schema;
  tarn_predicate* where;
  tarn_plan* plan;
  tarn_plan_info info;
  tarn_data_file file;
  tarn_scanner* scanner;
  tarn_scan* scan;
  tarn_file_scan wanted;
  tarn_range range;
  size_t found;
  expect(source.size <= sizeof bytes && read_at(source.host, 0, bytes, source.size) == 0, "read");
  close_file(source.host);
  check(tarn_schema_from_json(json, strlen(json), &schema));
  check(tarn_predicate_parse("k > 0", 5, schema, &where));
  check(tarn_plan_from_split(bytes, source.size, NULL, &plan));
  check(tarn_plan_get_info(plan, &info));
  check(tarn_plan_get_file(plan, 0, &file));
  check(tarn_scanner_new((const tarn_schema* const*)&schema, 1, where, &files, 0, NULL, &scanner));
  check(tarn_scanner_scan(scanner, plan, &scan));
  check(tarn_scan_get_file(scan, 0, &wanted));
  check(tarn_selection_ranges(wanted.rows, 0, &range, 1, &found));
  expect(info.snapshot_id == 7 && strcmp(file.path.data, "t/bucket-0/a.parquet") == 0, "plan");
  expect(wanted.needs_filter && found == 1 && range.first == 3 && range.last == 9, "scan");
  tarn_scan_free(scan);
  tarn_scanner_free(scanner);
  tarn_plan_free(plan);
  tarn_predicate_free(where);
  tarn_schema_free(schema);

  tarn_error* error = tarn_plan_from_split(bytes, 20, NULL, &plan);
  expect(tarn_error_code(error) == TARN_CORRUPT && !plan, "error");
  tarn_error_free(error);
}

static void search_vectors(void) {
  const tarn_source source = open_source("ivf-flat.bin");
  const float vector[] = {17, 2};
  const tarn_search search = {1, 1000, NULL, 0, 0};
  tarn_search_index* index;
  tarn_hit hit;
  size_t found = 0;
  check(tarn_search_index_open(&source, NULL, NULL, &index));
  check(tarn_search_vector(index, vector, 2, &search, &hit, &found));
  expect(found == 1 && hit.row_id == 1017 && hit.score == 0.5F, "search");
  tarn_search_index_free(index);
}

int main(void) {
  query_index("btree-v1.bin");
  query_index("btree-v2.bin");
  query_index("bitmap-global.bin");
  query_index("range-bitmap-in-v2.bin");
  read_deletions();
  scan_split();
  search_vectors();
  return 0;
}
