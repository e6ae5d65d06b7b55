/* What an engine lends to tarn: storage, memory and a cache. The rules of tarn.h hold here too.
 *
 * A struct that starts with `struct_size` grows in later releases. Zero all of it, set that member
 * to its `sizeof`, and then set the members that you need. A member that is 0 has its default. */

#ifndef TARN_C_HOST_H
#define TARN_C_HOST_H

#include <tarn/c/tarn.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The release of the library that is linked. 1.2.3 is 10203, or "1.2.3". */
TARN_API int32_t tarn_version(void);
TARN_API const char* tarn_version_string(void);

/* Memory */

/* Any thread may call these. `allocate` returns NULL to refuse, which fails the call that needed
 * the memory with TARN_LIMIT. `deallocate` gets the size and alignment that were asked for. */
typedef struct tarn_allocator {
  void* host;
  void* (*allocate)(void* host, size_t size, size_t alignment);
  void (*deallocate)(void* host, void* memory, size_t size, size_t alignment);
} tarn_allocator;

/* Index blocks, open indexes, decoded manifests and the survivors of merges, within one budget of
 * bytes. Any number of threads, tables and queries may share one. It knows files by their paths, so
 * a path must mean the same file to them all, and a hit checks no one's right to read it. */
typedef struct tarn_cache tarn_cache;

/* `allocator` may be NULL. It is used until the cache is freed and all its hosts are released. */
TARN_API tarn_error* tarn_cache_new(uint64_t budget, const tarn_allocator* allocator,
                                    tarn_cache** out);
TARN_API uint64_t tarn_cache_used(const tarn_cache* cache);
TARN_API void tarn_cache_free(tarn_cache* cache);

/* Storage */

#define TARN_UNKNOWN_SIZE UINT64_MAX

/* A listing that the host is filling. If an entry cannot be added, the listing fails afterwards. */
typedef struct tarn_names tarn_names;
TARN_API void tarn_names_add(tarn_names* names, const char* name, size_t size);

/* One request of a batch. tarn makes it, and it lasts until `read_many` returns. */
typedef struct tarn_read {
  const char* path;
  uint64_t file_size; /* TARN_UNKNOWN_SIZE if no metadata gives it */
  uint64_t offset;
  uint64_t size; /* TARN_UNKNOWN_SIZE asks for the whole file: see `tarn_read_reserve` */
  void* out;     /* room for `size` bytes, all of which the host fills */
  int code;      /* the host sets this to 0, or to its own code */
} tarn_read;

/* For a request of unknown size: sets `size` and `out`, and returns `out`. If it returns NULL, the
 * request has failed, whatever its code. Any thread may call it, for a request of its own. */
TARN_API void* tarn_read_reserve(tarn_read* read, uint64_t size);

/* The host */

enum {
  TARN_HOST_APPLIES_QUERY_AUTH = 1 /* it applies the catalog's row filters and column masks */
};

/* Any thread may call the callbacks. Each that returns an `int` returns 0, or the host's own code.
 */
typedef struct tarn_host {
  size_t struct_size;
  void* host;
  /* Called once the context and all that was made with it are freed. tarn has by then returned all
   * the memory of `allocator`, and calls nothing again. */
  void (*release)(void* host);

  /* Fills `out`. `size` is the file's, or TARN_UNKNOWN_SIZE. Given a size, an object store need
   * make no request, and may leave it to the first read to find that the file is missing. NULL
   * gives a context without storage, whose queries use that of their table. */
  int (*open)(void* host, const char* path, uint64_t size, tarn_source* out);
  /* Passes each bare name in a folder to `tarn_names_add`, in any order. Tables need it. */
  int (*list)(void* host, const char* path, tarn_names* names);
  /* Serves at most `in_flight` requests, side by side, and returns once all are done. If it is
   * NULL, tarn opens the files and reads them one after another. */
  void (*read_many)(void* host, tarn_read* const* reads, size_t count);
  /* The code by which any of these, or a source's `read`, says that a file or folder is missing,
   * such as ENOENT or 404. Storage must have one. */
  int not_found_code;

  uint32_t in_flight; /* the requests in a batch; above 1, a query gathers them across files */
  uint64_t gap;       /* extents at most this far apart are read as one */
  uint64_t window;    /* the largest request, unless one extent is larger */

  /* For blocks, read windows, manifests and batches of keys. Row sets and small objects do not come
   * from it. */
  tarn_allocator allocator;
  tarn_cache* cache;
  tarn_float_order float_order;
  uint32_t flags;
} tarn_host;

/* A context that serves wherever one from `tarn_context_new` does. Make one for each query. If this
 * fails, `release` is not called. */
TARN_API tarn_error* tarn_context_from_host(const tarn_host* host, tarn_context** out);

typedef int32_t tarn_counter;
enum {
  TARN_COUNTER_REQUESTS = 0,    /* reads, listings, and opens of files of unknown size */
  TARN_COUNTER_ROUND_TRIPS = 1, /* waits for storage; a batch counts as one */
  TARN_COUNTER_CACHE_HITS = 2,
  TARN_COUNTER_CACHE_MISSES = 3
};

/* 0 for a counter that this release does not have. */
TARN_API uint64_t tarn_context_counter(const tarn_context* context, tarn_counter counter);

#ifdef __cplusplus
}
#endif

#endif
