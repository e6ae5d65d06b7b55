/* tarn's C interface, in C99. Link tarn::c_static or tarn::c_shared, or compile implementation.hpp.
 * This header is for workers, which have splits and indexes. host.h and table.h add whole tables.
 *
 * A function that can fail returns NULL on success, and otherwise an error for the caller to free;
 * a handle that it would have made is then NULL. Nothing unwinds through these functions.
 *
 * Handles are independent: free them in any order, and pass NULL to any `_free`. All but a context,
 * a cache and a planner are immutable, so threads may share them. No pointer that is passed in is
 * kept, except the `host` of a source or a file system. A pointer that is handed out lasts as long
 * as its handle. */

#ifndef TARN_C_TARN_H
#define TARN_C_TARN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define TARN_API __attribute__((visibility("default")))
#else
#define TARN_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* UTF-8 text, or bytes. Text from tarn is also followed by a NUL. `data` is NULL if it is absent.
 */
typedef struct tarn_string {
  const char* data;
  size_t size;
} tarn_string;

/* Both ends are inclusive. */
typedef struct tarn_range {
  uint64_t first;
  uint64_t last;
} tarn_range;

/* Errors */

typedef struct tarn_error tarn_error;

typedef int32_t tarn_code;
enum {
  TARN_OK = 0,
  TARN_CORRUPT = 1,
  TARN_UNSUPPORTED = 2,
  TARN_INVALID_ARGUMENT = 3,
  TARN_LIMIT = 4, /* including memory that ran out */
  TARN_NOT_FOUND = 5,
  TARN_IO = 6,
  TARN_CONFLICT = 7,
  TARN_CANCELLED = 8,
  TARN_EXCEPTION = 9 /* a callback or an allocator threw */
};

/* For NULL these give TARN_OK, "" and 0. */
TARN_API tarn_code tarn_error_code(const tarn_error* error);
TARN_API const char* tarn_error_message(const tarn_error* error);
/* What a failed callback returned. */
TARN_API int tarn_error_host_code(const tarn_error* error);
TARN_API void tarn_error_free(tarn_error* error);

/* The host */

/* A file. `read` fills all of `out` and returns 0, or returns the host's own code; any thread may
 * call it. A function that takes a source calls `close` once, even if it fails. It may be NULL. */
typedef struct tarn_source {
  void* host;
  uint64_t size;
  int (*read)(void* host, uint64_t offset, void* out, size_t size);
  void (*close)(void* host);
} tarn_source;

/* `open` fills `out` and returns 0, or returns the host's own code. */
typedef struct tarn_file_system {
  void* host;
  int (*open)(void* host, const char* path, tarn_source* out);
} tarn_file_system;

/* One query's settings and counters. Wherever one is taken, NULL gives the defaults. */
typedef struct tarn_context tarn_context;

typedef int32_t tarn_float_order;
enum {
  TARN_FLOATS_PAIMON = 0,      /* -0.0 is below 0.0; NaN equals itself and is largest */
  TARN_FLOATS_ZEROS_EQUAL = 1, /* as that, but -0.0 equals 0.0 */
  TARN_FLOATS_IEEE = 2         /* zeros are equal, and with NaN only <> is true */
};

TARN_API tarn_error* tarn_context_new(tarn_float_order float_order, tarn_context** out);
/* From any thread: work that uses the context fails with TARN_CANCELLED before its next read. */
TARN_API void tarn_context_cancel(tarn_context* context);
TARN_API uint64_t tarn_context_reads(const tarn_context* context);
TARN_API uint64_t tarn_context_bytes_read(const tarn_context* context);
TARN_API void tarn_context_free(tarn_context* context);

/* Schemas and predicates */

typedef struct tarn_schema tarn_schema;

/* The contents of a table's file `schema/schema-N`. */
TARN_API tarn_error* tarn_schema_from_json(const char* json, size_t size, tarn_schema** out);
/* Columns, such as "id BIGINT, name STRING". That is enough for an index. */
TARN_API tarn_error* tarn_schema_from_sql(const char* columns, size_t size, tarn_schema** out);
TARN_API void tarn_schema_free(tarn_schema* schema);

typedef struct tarn_predicate tarn_predicate;

typedef int32_t tarn_value_kind;
enum {
  TARN_VALUE_NULL = 0,
  TARN_VALUE_BOOLEAN = 1, /* `integer` is 0 or not */
  TARN_VALUE_INTEGER = 2,
  TARN_VALUE_DOUBLE = 3,
  TARN_VALUE_STRING = 4, /* the column's type interprets it: "12.50", "2024-01-31" */
  TARN_VALUE_BINARY = 5
};

typedef struct tarn_value {
  tarn_value_kind kind;
  int64_t integer;
  double real;
  tarn_string text;
} tarn_value;

typedef int32_t tarn_op;
enum {
  /* One literal. */
  TARN_OP_EQUAL = 0,
  TARN_OP_LESS = 1,
  TARN_OP_LESS_EQUAL = 2,
  TARN_OP_GREATER = 3,
  TARN_OP_GREATER_EQUAL = 4,
  TARN_OP_NULL_SAFE_EQUAL = 5,
  TARN_OP_STARTS_WITH = 6,
  TARN_OP_ENDS_WITH = 7,
  TARN_OP_CONTAINS = 8,
  TARN_OP_LIKE = 9,
  /* Two. */
  TARN_OP_BETWEEN = 10,
  /* Any number. */
  TARN_OP_IN = 11,
  TARN_OP_ARRAYS_OVERLAP = 12,
  TARN_OP_ARRAY_CONTAINS_ALL = 13,
  /* None. */
  TARN_OP_IS_NULL = 14,
  TARN_OP_IS_NAN = 15,
  /* For `tarn_predicate_combine`. With no operands, AND is true and OR is false. */
  TARN_OP_AND = 16,
  TARN_OP_OR = 17,
  TARN_OP_NOT = 18,
  TARN_OP_OPAQUE = 19 /* no operands: a part of the host's filter that tarn cannot express */
};

/* A SQL condition on the columns of `schema`. */
TARN_API tarn_error* tarn_predicate_parse(const char* sql, size_t size, const tarn_schema* schema,
                                          tarn_predicate** out);
TARN_API tarn_error* tarn_predicate_test(tarn_op op, const char* column, size_t column_size,
                                         const tarn_value* literals, size_t count,
                                         tarn_predicate** out);
TARN_API tarn_error* tarn_predicate_combine(tarn_op op, const tarn_predicate* const* operands,
                                            size_t count, tarn_predicate** out);
TARN_API void tarn_predicate_free(tarn_predicate* predicate);

/* Selections: the rows to read from a file, by position. Rows past its end are excluded. */

typedef struct tarn_selection tarn_selection;

/* Which rows a mask, a filter or a list marks. */
typedef int32_t tarn_polarity;
enum { TARN_SELECTED = 0, TARN_EXCLUDED = 1 };

/* The rows selected among the `count` from `first`. UINT64_MAX counts to the end. */
TARN_API tarn_error* tarn_selection_count(const tarn_selection* selection, uint64_t first,
                                          uint64_t count, uint64_t* out);
/* Bit i % 64 of words[i / 64] is for row first + i. Writes (count + 63) / 64 words. */
TARN_API tarn_error* tarn_selection_fill_mask(const tarn_selection* selection, uint64_t first,
                                              size_t count, tarn_polarity polarity,
                                              uint64_t* words);
/* filter[i] is 1 or 0 for row first + i. */
TARN_API tarn_error* tarn_selection_fill_bytes(const tarn_selection* selection, uint64_t first,
                                               size_t count, tarn_polarity polarity,
                                               uint8_t* filter);
/* Lists each i for which row first + i is marked. `indexes` must have room for `count`. */
TARN_API tarn_error* tarn_selection_fill_indexes(const tarn_selection* selection, uint64_t first,
                                                 size_t count, tarn_polarity polarity,
                                                 uint32_t* indexes, size_t* found);
/* The selected rows, with ranges that have up to `max_gap` rows between them joined. Sets `found`
 * to their number, and writes the first `capacity` of them. */
TARN_API tarn_error* tarn_selection_ranges(const tarn_selection* selection, uint64_t max_gap,
                                           tarn_range* ranges, size_t capacity, size_t* found);
/* The rows in both, which must be of one file. */
TARN_API tarn_error* tarn_selection_intersect(const tarn_selection* a, const tarn_selection* b,
                                              tarn_selection** out);
TARN_API void tarn_selection_free(tarn_selection* selection);

/* Indexes and deletion vectors, without a split */

typedef struct tarn_index tarn_index;

typedef int32_t tarn_match;
enum {
  TARN_MATCH_EXACT = 0,    /* the host need not apply the filter */
  TARN_MATCH_SUPERSET = 1, /* it must */
  TARN_MATCH_UNKNOWN = 2   /* it must, and every row is selected */
};

/* Opens a file index container, or a BTree, bitmap, multivalue or fm index, known by its bytes.
 * `schema` has the columns as they were when it was written; for a global index, just its one,
 * or those of a BTree's composite key, in order. */
TARN_API tarn_error* tarn_index_open(const tarn_source* source, const tarn_schema* schema,
                                     const tarn_context* context, tarn_index** out);
/* `row_count` is that of the data file, or the size of a global index's row range. */
TARN_API tarn_error* tarn_index_query(const tarn_index* index, const tarn_predicate* predicate,
                                      uint64_t row_count, tarn_match* match, tarn_selection** out);
/* Under this query's own context, so that cancelling it leaves the index fit for the next. Here
 * NULL stands for the context that opened the index. */
TARN_API tarn_error* tarn_index_query_with(const tarn_index* index, const tarn_predicate* predicate,
                                           const tarn_context* context, uint64_t row_count,
                                           tarn_match* match, tarn_selection** out);
TARN_API void tarn_index_free(tarn_index* index);

typedef struct tarn_deletion_file {
  tarn_string path;
  uint64_t offset;
  uint64_t length;
  int64_t cardinality; /* -1 if unknown */
} tarn_deletion_file;

/* Selects the rows that are not deleted. `source` is the file at `vector->path`. */
TARN_API tarn_error* tarn_deletion_vector_read(const tarn_source* source,
                                               const tarn_deletion_file* vector, uint64_t row_count,
                                               const tarn_context* context, tarn_selection** out);

/* Plans: what a planner's split says */

typedef struct tarn_plan tarn_plan;

typedef struct tarn_plan_info {
  int64_t snapshot_id;
  int32_t bucket;
  bool is_streaming;
  bool raw_convertible;
  bool is_fallback;
  bool has_row_ranges;
  tarn_string partition; /* a serialized binary row */
  size_t file_count;
  const tarn_range* row_ranges;
  size_t row_range_count;
  const float* scores;
  size_t score_count;
} tarn_plan_info;

typedef struct tarn_data_file {
  tarn_string path;
  uint64_t file_size;
  uint64_t row_count;
  int64_t schema_id;
  int64_t max_sequence_number;
  int64_t first_row_id; /* -1 if it has none */
  int32_t level;
  tarn_string embedded_index; /* it takes precedence over the next */
  tarn_string index_path;
  tarn_deletion_file deletion_file; /* its path is absent if there is none */
} tarn_data_file;

/* Takes a DataSplit or an IndexedSplit, raw or in the frame of Java's SplitSerializer. */
TARN_API tarn_error* tarn_plan_from_split(const void* bytes, size_t size,
                                          const tarn_context* context, tarn_plan** out);
TARN_API tarn_error* tarn_plan_get_info(const tarn_plan* plan, tarn_plan_info* out);
TARN_API tarn_error* tarn_plan_get_file(const tarn_plan* plan, size_t file, tarn_data_file* out);
TARN_API void tarn_plan_free(tarn_plan* plan);

/* Scans: the rows of a plan that a predicate needs */

typedef struct tarn_scanner tarn_scanner;
typedef struct tarn_scan tarn_scan;

typedef struct tarn_file_scan {
  const tarn_selection* rows;
  bool needs_filter; /* the host must still apply the predicate */
  bool needs_merge;  /* and, before that, merge the plan's files by primary key */
  /* Files with one `group` hold different columns of the same rows. It is the number of one of
   * them, the newest. */
  size_t group;
  /* The table's columns to take from this file. */
  const int32_t* field_ids;
  size_t field_count;
} tarn_file_scan;

/* Flags of a scanner. */
enum {
  TARN_SCAN_NO_FILE_INDEXES = 1,
  TARN_SCAN_FALLBACK_BRANCH = 2,   /* the schemas are those of the table's fallback branch */
  TARN_SCAN_APPLIES_QUERY_AUTH = 4 /* the host applies the catalog's row filters and masks */
};

/* `schemas` has every schema that the files were written with. `predicate` names the columns of the
 * one with the highest id. `files` opens indexes and deletion files while the scanner lasts. It
 * may be NULL if the context has storage: see host.h. */
TARN_API tarn_error* tarn_scanner_new(const tarn_schema* const* schemas, size_t count,
                                      const tarn_predicate* predicate,
                                      const tarn_file_system* files, uint32_t flags,
                                      const tarn_context* context, tarn_scanner** out);
TARN_API tarn_error* tarn_scanner_scan(const tarn_scanner* scanner, const tarn_plan* plan,
                                       tarn_scan** out);
TARN_API void tarn_scanner_free(tarn_scanner* scanner);

/* Files are numbered as in the plan. */
TARN_API tarn_error* tarn_scan_get_file(const tarn_scan* scan, size_t file, tarn_file_scan* out);
TARN_API void tarn_scan_free(tarn_scan* scan);

/* Search: nearest vectors and full text */

typedef struct tarn_search_libraries tarn_search_libraries;
typedef struct tarn_search_index tarn_search_index;

typedef struct tarn_hit {
  uint64_t row_id;
  float score; /* larger is better */
} tarn_hit;

typedef struct tarn_search {
  size_t top_k;
  uint64_t first_row_id;      /* of the index's range; it is added to the ids inside */
  const tarn_selection* rows; /* the only rows that may be hits, by the ids inside; NULL for any */
  uint32_t nprobe;            /* lists for an ivf-* index to probe; 0 lets it choose */
  uint32_t l_search;          /* the size of diskann's search list; 0 lets it choose */
} tarn_search;

/* Loads Apache's paimon-vindex and paimon-ftindex C libraries. Either path may be NULL. */
TARN_API tarn_error* tarn_search_libraries_load(const char* vindex_path, const char* ftindex_path,
                                                tarn_search_libraries** out);
TARN_API void tarn_search_libraries_free(tarn_search_libraries* libraries);

/* Opens a vector or full-text index, known by its bytes. For ivf-flat, `libraries` may be NULL. */
TARN_API tarn_error* tarn_search_index_open(const tarn_source* source,
                                            const tarn_search_libraries* libraries,
                                            const tarn_context* context, tarn_search_index** out);
/* `hits` has room for `top_k`, and holds `*found` already: set that to 0, then call this for each
 * shard to have the best of them all, best first. An error leaves both as they were. */
TARN_API tarn_error* tarn_search_vector(const tarn_search_index* index, const float* vector,
                                        size_t dimension, const tarn_search* search, tarn_hit* hits,
                                        size_t* found);
/* Likewise, for a query in Paimon's JSON language, such as {"match":{"query":"some words"}}. */
TARN_API tarn_error* tarn_search_text(const tarn_search_index* index, const char* json, size_t size,
                                      const tarn_search* search, tarn_hit* hits, size_t* found);
TARN_API void tarn_search_index_free(tarn_search_index* index);

#ifdef __cplusplus
}
#endif

#endif
