/* Local files as the callbacks of tarn's C interface. An engine's own storage goes here. */

#ifndef TARN_EXAMPLES_LOCAL_FILES_H
#define TARN_EXAMPLES_LOCAL_FILES_H

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tarn/c/host.h>

static inline int read_at(void* host, uint64_t offset, void* out, size_t size) {
  const ssize_t got = pread(fileno(host), out, size, (off_t)offset);
  return got == (ssize_t)size ? 0 : got < 0 ? errno : EIO;
}

static inline void close_file(void* host) { fclose(host); }

static inline int open_file(void* host, const char* path, tarn_source* out) {
  struct stat status;
  FILE* file = stat(path, &status) == 0 ? fopen(path, "rb") : NULL;
  (void)host;
  if (!file) return errno;
  *out = (tarn_source){file, (uint64_t)status.st_size, read_at, close_file};
  return 0;
}

/* An object store would use the size to spare a request. */
static inline int open_sized_file(void* host, const char* path, uint64_t size, tarn_source* out) {
  (void)size;
  return open_file(host, path, out);
}

static inline int list_folder(void* host, const char* path, tarn_names* names) {
  DIR* folder = opendir(path);
  (void)host;
  if (!folder) return errno;
  for (;;) {
    errno = 0;
    const struct dirent* entry = readdir(folder);
    if (!entry) break;
    if (entry->d_name[0] != '.') tarn_names_add(names, entry->d_name, strlen(entry->d_name));
  }
  const int code = errno;
  closedir(folder);
  return code;
}

#endif
