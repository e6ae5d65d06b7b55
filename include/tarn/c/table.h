/* Whole tables: opening one, planning a query, and finding where the values of its rows lie. tarn
 * reads no data file. The rules of tarn.h and host.h hold here too. */

#ifndef TARN_C_TABLE_H
#define TARN_C_TABLE_H

#include <tarn/arrow/c_abi.h>
#include <tarn/c/host.h>
#include <tarn/c/tarn.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Tables */

/* A table at one moment. Keep it between queries. */
typedef struct tarn_table tarn_table;

typedef struct tarn_option {
  tarn_string key;
  tarn_string value;
} tarn_option;

/* `options` are Paimon's, and beat those that the table stores. They choose the moment, as
 * "scan.snapshot-id", "scan.tag-name", "scan.timestamp-millis" and "branch" do; by default it is
 * the latest snapshot. `context` must have storage. The table keeps that storage, with the memory
 * and the cache, but cancelling the context later does the table no harm. */
TARN_API tarn_error* tarn_table_open(const char* location, size_t size, const tarn_option* options,
                                     size_t option_count, const tarn_context* context,
                                     tarn_table** out);
/* What `tarn_table_open` would give now. It reads only what is new. Here and below, `context`
 * serves the one call or query, and NULL stands for the table's storage, memory and cache. */
TARN_API tarn_error* tarn_table_refresh(const tarn_table* table, const tarn_context* context,
                                        tarn_table** out);
/* 0 for a table that was never written. */
TARN_API int64_t tarn_table_snapshot_id(const tarn_table* table);
/* The columns at the table's moment. */
TARN_API tarn_error* tarn_table_schema(const tarn_table* table, tarn_schema** out);
TARN_API void tarn_table_free(tarn_table* table);

/* A struct with a child for each column. The caller releases it. */
TARN_API tarn_error* tarn_schema_to_arrow(const tarn_schema* schema, struct ArrowSchema* out);

/* Queries */

enum {
  TARN_QUERY_COUNT = 1,       /* COUNT(*). It cannot go with an order or a limit */
  TARN_QUERY_LIMIT = 2,       /* only the first `limit` rows are needed */
  TARN_QUERY_DESCENDING = 4,  /* this and the next two need `order_by` */
  TARN_QUERY_NULLS_FIRST = 8, /* otherwise NULL is last, in either direction */
  TARN_QUERY_WITH_TIES = 16   /* also every row that ties for the limit's last place */
};

typedef struct tarn_query {
  size_t struct_size;
  const tarn_predicate* where; /* NULL: every row */
  /* The columns that the host will read. NULL: all of them, or none for a count. */
  const tarn_string* columns;
  size_t column_count;
  tarn_string order_by;   /* a column. A plan takes an order only with a limit */
  uint64_t limit;         /* with an OFFSET, their sum */
  uint64_t lookup_budget; /* a test that would read more bytes of indexes is left to the host */
  uint64_t flags;
} tarn_query;

/* The splits of one query. Only one thread may use it at a time. */
typedef struct tarn_planner tarn_planner;
/* One worker's share of a table, and the rows to read from it. */
typedef struct tarn_split tarn_split;

/* A plain query is planned as its splits are taken, and a count or a limit at once. The splits of a
 * limit come in no order, and include its rows: the host still sorts, and applies the limit. */
TARN_API tarn_error* tarn_table_plan(const tarn_table* table, const tarn_query* query,
                                     const tarn_context* context, tarn_planner** out);
/* Sets `out` to NULL after the last. An error is final. */
TARN_API tarn_error* tarn_planner_next(tarn_planner* planner, tarn_split** out);
/* For TARN_QUERY_COUNT, the rows that tarn has counted. Add those that match in the splits. */
TARN_API uint64_t tarn_planner_counted_rows(const tarn_planner* planner);

typedef int32_t tarn_figure;
enum {
  TARN_FIGURE_ROWS_IN_TABLE = 0,
  TARN_FIGURE_SKIPPED_BY_PARTITION = 1, /* rows, as are the next five */
  TARN_FIGURE_SKIPPED_BY_STATISTICS = 2,
  TARN_FIGURE_SKIPPED_BY_GLOBAL_INDEXES = 3,
  TARN_FIGURE_SKIPPED_BY_FILE_INDEXES = 4,
  TARN_FIGURE_SKIPPED_BY_DELETIONS = 5,
  TARN_FIGURE_SKIPPED_BY_LIMIT = 6,
  TARN_FIGURE_FILES_IN_TABLE = 7,
  TARN_FIGURE_FILES_TO_READ = 8
};

/* For a query's profile, once the last split is taken. Some are estimates. It is 0 for a figure
 * that this release does not have. */
TARN_API uint64_t tarn_planner_figure(const tarn_planner* planner, tarn_figure figure);
TARN_API void tarn_planner_free(tarn_planner* planner);

/* Splits */

/* These lend the split's files, and the rows to read from each, to the getters of tarn.h. */
TARN_API const tarn_plan* tarn_split_plan(const tarn_split* split);
TARN_API const tarn_scan* tarn_split_scan(const tarn_split* split);
TARN_API size_t tarn_split_group_count(const tarn_split* split);
TARN_API void tarn_split_free(tarn_split* split);

/* What Paimon does to a stored value to give it its present type. */
typedef int32_t tarn_cast;
enum {
  TARN_CAST_NONE = 0,    /* nothing; but of a nested value, see the children */
  TARN_CAST_WIDEN = 1,   /* a wider type holds the same value, as from INT to BIGINT */
  TARN_CAST_CONVERT = 2, /* the value may change, by Paimon's rules and not always by SQL's */
  TARN_CAST_PRINT = 3    /* an ARRAY, a MAP or a ROW becomes text */
};

/* How to get a column, or something inside one, from one data file. Types are in SQL. */
typedef struct tarn_value_recipe {
  tarn_string name;
  tarn_string type;
  /* Look for the value by this name. If it is absent, so is the value, which is then NULL. */
  tarn_string stored_name;
  tarn_string stored_type;
  int32_t field_id;
  tarn_cast cast;
  bool is_verbatim; /* nothing has changed at any depth, but perhaps this value's own name */
  /* For a ROW's members, an ARRAY's element, or a MAP's key and value. */
  const struct tarn_value_recipe* children;
  size_t child_count;
} tarn_value_recipe;

/* What one data file gives to a column. */
typedef struct tarn_column_source {
  size_t file;             /* its number in the split's plan */
  tarn_range rows;         /* positions in the group: all, unless it is a blob or vector file */
  uint64_t first_position; /* of the first of those rows, in the file */
  tarn_value_recipe value;
} tarn_column_source;

typedef struct tarn_column_recipe {
  tarn_string name;
  const tarn_column_source* sources; /* the column is NULL in a row that none of them has */
  size_t source_count;
  /* The column is a ROW whose members lie in several files, each of which has every row. A member
   * comes from the source that stores it, and the ROW is NULL only where it is in them all. */
  bool merges_members;
} tarn_column_recipe;

/* Files that hold different columns of the same rows. Without data evolution, just one file. Only
 * tarn makes this struct, and later releases add to its end. */
typedef struct tarn_group {
  const tarn_selection* rows;
  uint64_t row_count;   /* selected or not */
  int64_t first_row_id; /* of position 0; -1 if it has none */
  bool needs_filter;    /* the host must still apply the predicate */
  /* The query's columns, in order, and then any others that it tests or is ordered by. */
  const tarn_column_recipe* columns;
  size_t column_count;
} tarn_group;

/* A split that `tarn_split_needs_merge` is refused, since its files hold rows that were replaced.
 */
TARN_API tarn_error* tarn_split_group(const tarn_split* split, size_t group, tarn_group** out);
TARN_API void tarn_group_free(tarn_group* group);

/* Merging by primary key */

/* Consecutive rows of the few columns of one data file that a merge goes by. */
typedef struct tarn_key_read {
  tarn_string path;
  uint64_t file_size;
  uint64_t file_row_count;
  tarn_range positions;
  const tarn_value_recipe* columns; /* each is a scalar that the file stores */
  size_t column_count;
} tarn_key_read;

/* `read` fills `out` with a stream of exactly those rows, in order, deleted ones included, and
 * returns 0 or the host's own code. The batches have those columns, in their order and their
 * present types, under any names. The request lasts only for the call. tarn releases the stream. */
typedef struct tarn_key_reader {
  void* host;
  int (*read)(void* host, const tarn_key_read* request, struct ArrowArrayStream* out);
} tarn_key_reader;

TARN_API bool tarn_split_needs_merge(const tarn_split* split);
/* The split, narrowed to the rows that survive the merge, which are then read like an append
 * table's. The context's cache keeps them, so that later queries merge nothing. Merge engines that
 * combine records, unlike `deduplicate` and `first-row`, give TARN_UNSUPPORTED. */
TARN_API tarn_error* tarn_split_merge(const tarn_split* split, const tarn_key_reader* reader,
                                      tarn_split** out);

/* Keys from the indexes */

typedef int32_t tarn_key_form;
enum {
  TARN_KEYS_VALUES = 0,       /* the value of each row */
  TARN_KEYS_WITH_ROW_IDS = 1, /* that, and `_ROW_ID` */
  TARN_KEYS_DISTINCT = 2      /* each value once, NULL too, and `_COUNT`, its number of rows */
};

/* Answers a query of exactly one column with no data file. `keys` gets a stream of batches, in the
 * query's order if it has one; with an order and a limit of 1, that is MIN or MAX. `left` gets the
 * rows that no index speaks for, which the host must read and add. The caller releases the stream,
 * whose error numbers are EIO, or ENOMEM for TARN_LIMIT and ECANCELED for TARN_CANCELLED. */
TARN_API tarn_error* tarn_table_keys(const tarn_table* table, const tarn_query* query,
                                     tarn_key_form form, const tarn_context* context,
                                     struct ArrowArrayStream* keys, tarn_planner** left);

#ifdef __cplusplus
}
#endif

#endif
