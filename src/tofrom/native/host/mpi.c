/* MPI's routines, in front of the program's own library. A call whose buffers are the host's, whose
   bytes keep their states, and that meets no pending task, goes straight on. Python looks at the
   others. */
#include "host/mpi.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/traps.h"
#include "mpi_routines.h"
#include "shadow/observers.h"
#include "shadow/probes.h"

THREAD_LOCAL bool is_in_mpi;
THREAD_LOCAL void *fortran_caller;
struct abi abi;

static const char *const query_names[] = {QUERY_NAMES};
enum { TYPE_SIZE, EXTENT, TRUE_EXTENT, QUERIES = sizeof query_names / sizeof *query_names };
static mpi_function *queries[QUERIES];

struct search {
  int skipped;
  char path[4096];
};

static int copy_path(struct dl_phdr_info *file, UNUSED size_t size, void *context) {
  struct search *search = context;
  if (search->skipped--) return false;
  snprintf(search->path, sizeof search->path, "%s", file->dlpi_name);
  return true;
}

static bool is_ours(void *symbol) {
  Dl_info here, there;
  return dladdr(symbol, &there) && dladdr((void *)is_ours, &here) &&
         here.dli_fbase == there.dli_fbase;
}

/* A Python program loads its MPI privately, where RTLD_NEXT does not look. */
static void *find_symbol(const char *name) {
  void *found = dlsym(RTLD_DEFAULT, name);
  if (!found || is_ours(found) || !strncasecmp(name + (*name == 'P'), "MPI_", 4))
    found = dlsym(RTLD_NEXT, name);
  for (int number = 1; !found; number++) {
    struct search search = {.skipped = number};
    if (!dl_iterate_phdr(copy_path, &search)) break;
    void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library) continue;
    if (dlsym(library, "MPI_Init") && (found = dlsym(library, name)) && is_ours(found)) found = NULL;
    dlclose(library);
  }
  return found;
}

mpi_function *find_next(struct entry_point *entry) {
  entry->next = (mpi_function *)find_symbol(entry->name);
  if (!entry->next) fail("the program calls %s, but no MPI library that it loaded has it", entry->name);
  return entry->next;
}

/* Python cannot look the symbols up itself, since it must not wait for the loader's lock. */
static void identify(void) {
  for (int i = 0; i < QUERIES; i++) queries[i] = (mpi_function *)find_symbol(query_names[i]);
  PYTHON(mpi_found, WORD(queries), WORD(&abi));
}

bool enter_mpi(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (this_device >= 0) refuse_in_kernel("an MPI routine");
  if (is_in_mpi || !(checking || has_devices) || !can_cross()) return false;
  is_in_mpi = true;
  if (!abi.handle_size) pthread_once(&once, identify);
  return true;
}

EXPORT int64_t tofrom_ask_mpi(mpi_function *query, int64_t a, int64_t b, int64_t c, int64_t d,
                              int64_t e, int64_t f, int64_t g) {
  return query(a, b, c, d, e, f, g, 0, 0, 0, 0, 0, 0, 0);
}

/* The numbers are positions among the parameters, or -1. Only a plain routine has buffers. */
struct routine {
  int16_t number;
  bool is_large;
  int8_t root, status, request, buffer_count;
  struct buffer {
    int8_t address, count, type, peer;
    bool receives;
  } buffers[3];
};

/* A datatype's handle may be reused after any call that Python has seen, such as MPI_Type_free. */
static _Atomic uint64_t epoch = 1;

static const struct shape {
  uint64_t epoch;
  int64_t type, size, extent, start, width;
} *shape_of(int64_t type) {
  static THREAD_LOCAL struct shape last;
  if (last.epoch != epoch || last.type != type) {
    int64_t lower_bound;
    last = (struct shape){.epoch = epoch, .type = type};
    tofrom_ask_mpi(queries[TYPE_SIZE], type, WORD(&last.size), 0, 0, 0, 0, 0);
    tofrom_ask_mpi(queries[EXTENT], type, WORD(&lower_bound), WORD(&last.extent), 0, 0, 0, 0);
    tofrom_ask_mpi(queries[TRUE_EXTENT], type, WORD(&last.start), WORD(&last.width), 0, 0, 0, 0);
  }
  return &last;
}

static bool is_all(struct piece span, byte_state state) {
  uintptr_t end = span.begin + span.size;
  if (span.size > PAGE_SIZE && !any_page(span.begin, end, TRACKED)) return state == OWN;
  FOR_EACH_BLOCK(block, lanes, span.begin, end)
    if (lanes & ~lanes_with(*block_of(block), state)) return false;
  return true;
}

/* Is the buffer of no interest to Python? Stores the bytes that it spans, if there are any. */
static bool is_quiet(const struct routine *routine, const struct buffer *buffer,
                     const int64_t *words, struct piece *span) {
  int64_t address = words[buffer->address], type = words[buffer->type];
  int64_t count = routine->is_large ? words[buffer->count] : (int)words[buffer->count];
  *span = (struct piece){0, 0};
  if (is_on_device(address)) return false;
  bool is_in_place = address == 1 || address == -1;
  if (count <= 0 || is_in_place || (address && !checking)) return true;
  if (buffer->peer >= 0 && (int)words[buffer->peer] == abi.nobody) return true;
  if (!address || handle_at(&type) == abi.null_type) return false;
  const struct shape *shape = shape_of(handle_at(&type));
  int64_t last;
  if (shape->extent < 0 || __builtin_mul_overflow(shape->extent, count - 1, &last)) return false;
  *span = (struct piece){address + shape->start, last + shape->width};
  if (!checking || (span->begin | span->size | (span->begin + span->size)) >> 47) return false;
  if (routine->request >= 0 && shape->size * count != last + shape->width) return false;
  if (pending_observer.touches(span->begin, span->size, buffer->receives ? WRITES : 0)) return false;
  touch_probes(span->begin, span->size, buffer->receives ? PROBE_WRITE : PROBE_READ);
  return is_all(*span, OWN) || (!buffer->receives && is_all(*span, SYNCED));
}

static bool is_quiet_call(const struct routine *routine, const int64_t *words, struct piece *span) {
  bool is_one_of_many = routine->request >= 0 && routine->buffer_count > 1;
  bool is_between_groups = routine->root >= 0 && (int)words[routine->root] < 0;
  if (!routine->buffer_count || !abi.handle_size || is_one_of_many || is_between_groups)
    return false;
  for (int i = 0; i < routine->buffer_count; i++)
    if (!is_quiet(routine, &routine->buffers[i], words, span)) return false;
  return true;
}

static int transfer(struct entry_point *entry, int64_t *words, void *caller,
                    const struct routine *routine) {
  struct piece span;
  if (is_quiet_call(routine, words, &span)) {
    int result = call_next(entry, words);
    if (routine->request >= 0 && span.size && !result)
      add_request(handle_at((void *)words[routine->request]), span, routine->buffers[0].receives,
                  routine->number, caller);
    return result;
  }
  int64_t status[MPI_STATUS_WORDS] = {0};
  if (abi.handle_size && routine->status >= 0 && is_ignored(words[routine->status]))
    words[routine->status] = WORD(status);
  int64_t call = PYTHON(mpi_called, routine->number, WORD(words), WORD(caller));
  int result = call_next(entry, words);
  epoch++;
  if (call && can_cross()) PYTHON(mpi_returned, call, result);
  return result;
}

#define DEFINE(name, lower, ...)                                                                   \
  static const struct routine routine_##name = {__VA_ARGS__};                                      \
  STAND_IN_FOR_ALL(name, lower, transfer, &routine_##name)
ROUTINES(DEFINE)
