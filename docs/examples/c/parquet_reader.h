/* Stands for an engine's own Parquet reader. */

#ifndef TARN_EXAMPLES_PARQUET_READER_H
#define TARN_EXAMPLES_PARQUET_READER_H

#include <tarn/c/table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the columns that have these stored names, for `rows` of the file, as a stream of one batch.
 * If it fails, it prints why and returns an error number. */
int read_parquet(const char* path, const tarn_value_recipe* columns, size_t count, tarn_range rows,
                 struct ArrowArrayStream* out);

#ifdef __cplusplus
}
#endif

#endif
