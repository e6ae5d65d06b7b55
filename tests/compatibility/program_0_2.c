/* Frozen: a C host of tarn 0.2, to be run in the folder of files that 0.2 wrote. */

#define _POSIX_C_SOURCE 200809L

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tarn/c/table.h>

#define EXPECT(holds) ((holds) ? (void)0 : (fprintf(stderr, "failed: %s\n", #holds), exit(1)))
#define CHECK(call) EXPECT((call) == NULL)

static int read_file(void* file, uint64_t offset, void* out, size_t size) {
  return fseek(file, (long)offset, SEEK_SET) == 0 && fread(out, 1, size, file) == size ? 0 : EIO;
}

static void close_file(void* file) { fclose(file); }

static int open_file(void* host, const char* path, uint64_t size, tarn_source* out) {
  FILE* file = fopen(path, "rb");
  (void)host, (void)size;
  if (!file) return errno;
  fseek(file, 0, SEEK_END);
  *out = (tarn_source){file, (uint64_t)ftell(file), read_file, close_file};
  return 0;
}

static int list_folder(void* host, const char* path, tarn_names* names) {
  DIR* folder = opendir(path);
  (void)host;
  if (!folder) return errno;
  for (const struct dirent* entry; (entry = readdir(folder));) {
    if (entry->d_name[0] != '.') tarn_names_add(names, entry->d_name, strlen(entry->d_name));
  }
  return closedir(folder);
}

static const tarn_string id = {"id", 2};

static void plan(const tarn_table* table, const tarn_query* query, const tarn_context* context) {
  tarn_planner* planner;
  tarn_split* split;
  uint64_t rows = 0;
  CHECK(tarn_table_plan(table, query, context, &planner));
  for (;;) {
    CHECK(tarn_planner_next(planner, &split));
    if (!split) break;
    EXPECT(!tarn_split_needs_merge(split));
    for (size_t i = 0; i < tarn_split_group_count(split); ++i) {
      tarn_group* group;
      CHECK(tarn_split_group(split, i, &group));
      const tarn_value_recipe* value = &group->columns[0].sources[0].value;
      EXPECT(!group->needs_filter && group->first_row_id >= 0 && value->cast == TARN_CAST_NONE);
      EXPECT(value->stored_name.size == 2 && memcmp(value->stored_name.data, "id", 2) == 0);
      uint64_t selected;
      CHECK(tarn_selection_count(group->rows, 0, group->row_count, &selected));
      rows += selected;
      tarn_group_free(group);
    }
    tarn_split_free(split);
  }
  EXPECT(rows + tarn_planner_counted_rows(planner) == 9);
  EXPECT((rows == 0) == (query->flags == TARN_QUERY_COUNT));
  EXPECT(tarn_planner_figure(planner, TARN_FIGURE_ROWS_IN_TABLE) == 100);
  tarn_planner_free(planner);
}

static void find_least_id(const tarn_table* table, const tarn_context* context) {
  const tarn_query query = {sizeof query, NULL, &id, 1, id, 1, 0, TARN_QUERY_LIMIT};
  struct ArrowArrayStream keys;
  struct ArrowArray batch;
  tarn_planner* left;
  CHECK(tarn_table_keys(table, &query, TARN_KEYS_VALUES, context, &keys, &left));
  EXPECT(keys.get_next(&keys, &batch) == 0 && batch.length == 1);
  EXPECT(*(const int64_t*)batch.children[0]->buffers[1] == 1);
  batch.release(&batch);
  keys.release(&keys);
  tarn_planner_free(left);
}

int main(void) {
  tarn_host host = {
      .struct_size = sizeof host, .open = open_file, .list = list_folder, .not_found_code = ENOENT};
  const tarn_option moment = {{"scan.snapshot-id", 16}, {"8", 1}};
  const tarn_value three = {TARN_VALUE_INTEGER, 3, 0, {NULL, 0}};
  tarn_context* context;
  tarn_table *opened, *table;
  tarn_predicate* where;
  EXPECT(tarn_version() >= 200);
  CHECK(tarn_cache_new(1 << 20, NULL, &host.cache));
  CHECK(tarn_context_from_host(&host, &context));
  CHECK(tarn_table_open("table", 5, &moment, 1, context, &opened));
  CHECK(tarn_table_refresh(opened, context, &table));
  EXPECT(tarn_table_snapshot_id(table) == 8);
  CHECK(tarn_predicate_test(TARN_OP_EQUAL, "k", 1, &three, 1, &where));

  tarn_query query = {
      .struct_size = sizeof query, .where = where, .columns = &id, .column_count = 1};
  plan(table, &query, context);
  query.flags = TARN_QUERY_COUNT;
  query.columns = NULL;
  query.column_count = 0;
  plan(table, &query, context);
  find_least_id(table, context);
  EXPECT(tarn_context_counter(context, TARN_COUNTER_CACHE_HITS) > 0 &&
         tarn_cache_used(host.cache) > 0);

  tarn_predicate_free(where);
  tarn_table_free(table);
  tarn_table_free(opened);
  tarn_context_free(context);
  tarn_cache_free(host.cache);
  return 0;
}
