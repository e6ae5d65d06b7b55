/* A worker in C. It takes a table's folder and split files as arguments, and a SQL condition on
 * standard input. For each data file with rows to read it prints, between tabs: the path; "first",
 * or "also" for a further column file of the same rows; "exact" or "filter"; and the positions. */

#define _POSIX_C_SOURCE 200809L

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <tarn/c/tarn.h>

#include "local_files.h"

enum { BATCH_ROWS = 1024, MAX_SCHEMAS = 1024 };

static void fail(const char* subject, const char* cause) {
  fprintf(stderr, "worker: %s: %s\n", subject, cause);
  exit(1);
}

static void check(tarn_error* error) {
  if (error) fail("tarn", tarn_error_message(error));
}

/* Closes `file`. The caller frees the bytes. */
static char* read_to_end(FILE* file, size_t* size) {
  char* bytes = NULL;
  char piece[4096];
  FILE* copy = open_memstream(&bytes, size);
  if (!copy) fail("reading", "out of memory");
  while (!feof(file) && !ferror(file)) fwrite(piece, 1, fread(piece, 1, sizeof piece, file), copy);
  if (ferror(file) || fclose(copy) != 0) fail("reading", "an input error");
  fclose(file);
  return bytes;
}

static size_t load_schemas(const char* table, tarn_schema** schemas) {
  size_t count = 0;
  for (;; ++count) {
    char path[4096];
    snprintf(path, sizeof path, "%s/schema/schema-%zu", table, count);
    FILE* file = fopen(path, "rb");
    if (!file && count > 0) return count;
    if (!file || count == MAX_SCHEMAS) fail(path, "cannot be loaded");
    size_t size;
    char* json = read_to_end(file, &size);
    check(tarn_schema_from_json(json, size, &schemas[count]));
    free(json);
  }
}

static void print_rows(const tarn_selection* rows, uint64_t row_count) {
  for (uint64_t first = 0; first < row_count; first += BATCH_ROWS) {
    uint64_t mask[BATCH_ROWS / 64];
    check(tarn_selection_fill_mask(rows, first, BATCH_ROWS, TARN_SELECTED, mask));
    for (uint64_t i = 0; i < BATCH_ROWS; ++i) {
      if (mask[i / 64] >> (i % 64) & 1) printf("%" PRIu64 " ", first + i);
    }
  }
}

static void read_split(const tarn_scanner* scanner, const char* bytes, size_t size) {
  tarn_plan* plan;
  tarn_plan_info info;
  tarn_scan* scan;
  check(tarn_plan_from_split(bytes, size, NULL, &plan));
  check(tarn_plan_get_info(plan, &info));
  check(tarn_scanner_scan(scanner, plan, &scan));
  for (size_t i = 0; i < info.file_count; ++i) {
    tarn_data_file file;
    tarn_file_scan wanted;
    uint64_t selected;
    check(tarn_plan_get_file(plan, i, &file));
    check(tarn_scan_get_file(scan, i, &wanted));
    check(tarn_selection_count(wanted.rows, 0, file.row_count, &selected));
    if (selected == 0) continue;
    if (wanted.needs_merge) fail(file.path.data, "must be merged by key");
    printf("%s\t%s\t%s\t", file.path.data, wanted.group == i ? "first" : "also",
           wanted.needs_filter ? "filter" : "exact");
    print_rows(wanted.rows, file.row_count);
    putchar('\n');
  }
  tarn_scan_free(scan);
  tarn_plan_free(plan);
}

int main(int argc, char** argv) {
  if (argc < 2) fail("usage", "worker TABLE [SPLIT]... < CONDITION");
  tarn_schema* schemas[MAX_SCHEMAS];
  const size_t count = load_schemas(argv[1], schemas);
  size_t size;
  char* sql = read_to_end(stdin, &size);

  const tarn_file_system files = {NULL, open_file};
  tarn_predicate* predicate;
  tarn_scanner* scanner;
  check(tarn_predicate_parse(sql, size, schemas[count - 1], &predicate));
  check(tarn_scanner_new((const tarn_schema* const*)schemas, count, predicate, &files, 0, NULL,
                         &scanner));
  tarn_predicate_free(predicate);
  for (size_t i = 0; i < count; ++i) tarn_schema_free(schemas[i]);
  free(sql);

  for (int i = 2; i < argc; ++i) {
    FILE* file = fopen(argv[i], "rb");
    if (!file) fail(argv[i], "cannot be opened");
    char* bytes = read_to_end(file, &size);
    read_split(scanner, bytes, size);
    free(bytes);
  }
  tarn_scanner_free(scanner);
  return 0;
}
