/* An engine in C, with one query:
 *
 *     range_query TABLE KEY LOW HIGH [COLUMN]...
 *
 * is SELECT KEY, COLUMN... FROM TABLE WHERE KEY BETWEEN LOW AND HIGH. It prints a row on each line,
 * with tabs between the values. KEY is an INT or a BIGINT, and the others may also be strings. */

#define _POSIX_C_SOURCE 200809L

#include <inttypes.h>
#include <stdlib.h>

#include <tarn/c/table.h>

#include "local_files.h"
#include "parquet_reader.h"

enum { BATCH_ROWS = 1024, MAX_COLUMNS = 64 };

static void fail(const char* subject, const char* cause) {
  fprintf(stderr, "range_query: %s: %s\n", subject, cause);
  exit(1);
}

static void check(tarn_error* error) {
  if (error) fail("tarn", tarn_error_message(error));
}

static tarn_value parse_bound(const char* text) {
  char* end;
  errno = 0;
  const tarn_value bound = {.kind = TARN_VALUE_INTEGER, .integer = strtoll(text, &end, 10)};
  if (errno != 0 || end == text || *end != '\0') fail(text, "is not a BIGINT");
  return bound;
}

/* One column of a group, as the Parquet reader gave it. It has no type if every row is NULL. */
typedef struct Column {
  struct ArrowArray batch;
  char type; /* Arrow's letter: 'i', 'l' or 'u' */
} Column;

static Column read_column(const tarn_split* split, const tarn_group* group, size_t number) {
  const tarn_column_recipe* recipe = &group->columns[number];
  Column out = {0};
  if (recipe->source_count == 0) return out;
  const tarn_column_source* source = recipe->sources;
  const bool is_whole = source->rows.last - source->rows.first + 1 == group->row_count;
  if (recipe->source_count > 1 || !is_whole) fail(recipe->name.data, "lies in several files");
  if (source->value.cast > TARN_CAST_WIDEN) fail(recipe->name.data, "needs a cast");

  tarn_data_file file;
  struct ArrowArrayStream stream;
  struct ArrowSchema schema;
  check(tarn_plan_get_file(tarn_split_plan(split), source->file, &file));
  const tarn_range rows = {source->first_position, source->first_position + group->row_count - 1};
  if (read_parquet(file.path.data, &source->value, 1, rows, &stream) != 0 ||
      stream.get_schema(&stream, &schema) != 0 || stream.get_next(&stream, &out.batch) != 0 ||
      (uint64_t)out.batch.length != group->row_count) {
    fail(file.path.data, "cannot be read");
  }
  out.type = schema.children[0]->format[0];
  if (!strchr(number == 0 ? "il" : "ilu", out.type)) fail(recipe->name.data, "has another type");
  schema.release(&schema);
  stream.release(&stream);
  return out;
}

static bool is_null(const Column* values, uint64_t row) {
  if (!values->type) return true;
  const struct ArrowArray* array = values->batch.children[0];
  const uint8_t* valid = array->buffers[0];
  const uint64_t at = (uint64_t)array->offset + row;
  return valid && !(valid[at / 8] >> (at % 8) & 1);
}

/* For a string, this is where its bytes start. */
static int64_t integer_at(const Column* values, uint64_t row) {
  const struct ArrowArray* array = values->batch.children[0];
  const uint64_t at = (uint64_t)array->offset + row;
  return values->type == 'l' ? ((const int64_t*)array->buffers[1])[at]
                             : ((const int32_t*)array->buffers[1])[at];
}

static void print_value(const Column* values, uint64_t row) {
  if (is_null(values, row)) {
    fputs("NULL", stdout);
  } else if (values->type == 'u') {
    const char* text = values->batch.children[0]->buffers[2];
    const int64_t start = integer_at(values, row);
    fwrite(text + start, 1, (size_t)(integer_at(values, row + 1) - start), stdout);
  } else {
    printf("%" PRId64, integer_at(values, row));
  }
}

static void print_group(const tarn_split* split, const tarn_group* group,
                        const tarn_value bounds[2]) {
  Column columns[MAX_COLUMNS] = {0};
  for (size_t c = 0; c < group->column_count; ++c) columns[c] = read_column(split, group, c);
  for (uint64_t first = 0; first < group->row_count; first += BATCH_ROWS) {
    uint32_t selected[BATCH_ROWS];
    size_t count;
    check(tarn_selection_fill_indexes(group->rows, first, BATCH_ROWS, TARN_SELECTED, selected,
                                      &count));
    for (size_t i = 0; i < count; ++i) {
      const uint64_t row = first + selected[i];
      if (group->needs_filter &&
          (is_null(columns, row) || integer_at(columns, row) < bounds[0].integer ||
           integer_at(columns, row) > bounds[1].integer)) {
        continue;
      }
      for (size_t c = 0; c < group->column_count; ++c) {
        print_value(&columns[c], row);
        putchar(c + 1 < group->column_count ? '\t' : '\n');
      }
    }
  }
  for (size_t c = 0; c < group->column_count; ++c) {
    if (columns[c].batch.release) columns[c].batch.release(&columns[c].batch);
  }
}

static int read_keys(void* host, const tarn_key_read* request, struct ArrowArrayStream* out) {
  (void)host;
  return read_parquet(request->path.data, request->columns, request->column_count,
                      request->positions, out);
}

static void print_split(const tarn_split* planned, const tarn_value bounds[2]) {
  const tarn_key_reader keys = {NULL, read_keys};
  tarn_split* split;
  check(tarn_split_merge(planned, &keys, &split));
  for (size_t i = 0; i < tarn_split_group_count(split); ++i) {
    tarn_group* group;
    uint64_t selected;
    check(tarn_split_group(split, i, &group));
    check(tarn_selection_count(group->rows, 0, UINT64_MAX, &selected));
    if (selected != 0) print_group(split, group, bounds);
    tarn_group_free(group);
  }
  tarn_split_free(split);
}

int main(int argc, char** argv) {
  if (argc < 5 || argc - 4 > MAX_COLUMNS) fail("usage", "TABLE KEY LOW HIGH [COLUMN]...");
  const tarn_value bounds[2] = {parse_bound(argv[3]), parse_bound(argv[4])};
  tarn_string columns[MAX_COLUMNS] = {{argv[2], strlen(argv[2])}};
  size_t column_count = 1;
  for (int i = 5; i < argc; ++i) columns[column_count++] = (tarn_string){argv[i], strlen(argv[i])};
  tarn_predicate* where;
  check(tarn_predicate_test(TARN_OP_BETWEEN, columns[0].data, columns[0].size, bounds, 2, &where));

  const tarn_host host = {.struct_size = sizeof host,
                          .open = open_sized_file,
                          .list = list_folder,
                          .not_found_code = ENOENT};
  const tarn_query query = {.struct_size = sizeof query,
                            .where = where,
                            .columns = columns,
                            .column_count = column_count};
  tarn_context* context;
  tarn_table* table;
  tarn_planner* planner;
  check(tarn_context_from_host(&host, &context));
  check(tarn_table_open(argv[1], strlen(argv[1]), NULL, 0, context, &table));
  check(tarn_table_plan(table, &query, context, &planner));
  for (;;) {
    tarn_split* split;
    check(tarn_planner_next(planner, &split));
    if (!split) break;
    print_split(split, bounds);
    tarn_split_free(split);
  }

  tarn_planner_free(planner);
  tarn_table_free(table);
  tarn_context_free(context);
  tarn_predicate_free(where);
  if (fflush(stdout) != 0) fail("output", strerror(errno));
  return 0;
}
