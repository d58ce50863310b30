/* Hooks around calls to libraries that were built without checks, and the functions of tofrom.h.
   toolchain/instrument/foreign.py and blas.py put the calls in. */
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/crossing.h"
#include "host/pieces.h"
#include "shadow/descriptors.h"

enum { FIRST_CALLS = 4, BATCH = 256 };
static const uint64_t NEVER = -1;
static bool is_device_open;

static bool is_system_function(const void *function) {
  static const char *const names[] = {"/libc.so", "/libm.so", "/libstdc++", "/libtofrom", "/libomp"};
  Dl_info file;
  if (!dladdr(function, &file)) return false;
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (strstr(file.dli_fname, names[i])) return true;
  return false;
}

/* `calls` is the call site's own counter. Looking for a library's writes takes long, so Python
   does it at a site's first calls, and then ever more seldom. */
EXPORT int64_t __tofrom_library_begin(const char *function, uint64_t *calls) {
  if (*calls == NEVER || !checking || !has_devices || !function) return 0;
  uint64_t mark = 0, number = ++*calls;
  if (number == 1 && (uintptr_t)function % PAGE_SIZE >= sizeof mark)
    memcpy(&mark, function - sizeof mark, sizeof mark);
  if (mark == CHECKED_FUNCTION_MARK || (number == 1 && is_system_function(function))) {
    *calls = NEVER;
    return 0;
  }
  bool is_sample = number <= FIRST_CALLS || !(number & (number - 1));
  return is_sample && can_cross() ? PYTHON(library_called, WORD(CALLER)) : 0;
}

EXPORT void __tofrom_library_end(int64_t is_watched) {
  if ((is_watched || is_device_open) && can_cross())
    PYTHON(library_returned, is_watched, WORD(CALLER));
}

/* Let the host's code reach these pages of a device. Says whether it now can. */
EXPORT int64_t tofrom_open_pages(uintptr_t begin, size_t size, intptr_t window) {
  is_device_open = true;
  return mremap((void *)(begin + window), 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, begin) != MAP_FAILED;
}

/* Not our munmap, which would forget the pages' states. */
EXPORT void tofrom_close_pages(uintptr_t begin, size_t size) {
  is_device_open = false;
  syscall(SYS_munmap, begin, size);
}

/* The pieces of one argument, a batch at a time. */
struct access {
  bool writes;
  void *caller;
  size_t count;
  struct piece pieces[BATCH];
};

static void flush(struct access *access) {
  size_t count = access->count;
  access->count = 0;
  if (count && is_on_device(access->pieces[0].begin)) {
    if (can_cross())
      PYTHON(device_buffer_used, WORD(access->pieces), count, access->writes, WORD(access->caller));
    return;
  }
  for (const struct piece *piece = access->pieces; piece < access->pieces + count; piece++)
    (access->writes ? check_store : check_load)(piece->begin, piece->size, access->caller);
}

static void add(struct access *access, uintptr_t begin, int64_t size) {
  struct piece *next = &access->pieces[access->count];
  if (size <= 0 || (begin | size | (begin + size)) >> 47) return;
  if (access->count && next[-1].begin + next[-1].size == begin) {
    next[-1].size += size;
    return;
  }
  *next = (struct piece){begin, size};
  if (++access->count == BATCH) flush(access);
}

/* An initialiser would clear the whole batch on every call. */
#define BEGIN_ACCESS(name, is_write)                                                               \
  struct access name;                                                                              \
  name.writes = (is_write), name.caller = CALLER, name.count = 0

/* Columns of `rows` elements of `size` bytes, which start `step` elements apart. */
EXPORT void __tofrom_matrix(int64_t flags, uintptr_t address, int64_t size, int64_t rows,
                            int64_t columns, int64_t step) {
  if (!checking || !address || rows <= 0 || columns <= 0) return;
  if (step < 0) step = -step;
  BEGIN_ACCESS(access, flags & MATRIX_WRITTEN);
  bool skips_diagonal = flags & MATRIX_UNIT;
  if (step == rows && !(flags & (MATRIX_UPPER | MATRIX_LOWER))) rows *= columns, columns = 1;
  for (int64_t column = 0; column < columns; column++) {
    int64_t first = flags & MATRIX_LOWER ? column + skips_diagonal : 0;
    int64_t last = flags & MATRIX_UPPER && column < rows ? column + !skips_diagonal : rows;
    add(&access, address + (column * step + first) * size, (last - first) * size);
  }
  flush(&access);
}

EXPORT void tofrom_reads(const void *address, size_t size) {
  BEGIN_ACCESS(access, false);
  if (checking) add(&access, (uintptr_t)address, size);
  flush(&access);
}

EXPORT void tofrom_writes(const void *address, size_t size) {
  BEGIN_ACCESS(access, true);
  if (checking) add(&access, (uintptr_t)address, size);
  flush(&access);
}

static void add_array(struct access *access, const struct descriptor *array) {
  if (!checking || !has_elements(array)) return;
  int axes = contiguous_axes(array);
  struct cursor cursor = start_of(array);
  do add(access, cursor.address, run_size(array, axes));
  while (advance(&cursor, axes));
}

EXPORT void tofrom_reads_array(const struct descriptor *array) {
  BEGIN_ACCESS(access, false);
  add_array(&access, array);
  flush(&access);
}

EXPORT void tofrom_writes_array(const struct descriptor *array) {
  BEGIN_ACCESS(access, true);
  add_array(&access, array);
  flush(&access);
}

/* MPI_Sizeof, in the modules that toolchain/fortran_mpi.py writes. */
EXPORT void tofrom_sizeof(const struct descriptor *object, int *size, int *error) {
  *size = object->element_size;
  if (error) *error = 0;
}
