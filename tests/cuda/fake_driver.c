/* A libcuda.so.1 for tests, with FAKE_CARDS cards of an H100's shape, or one. Its kernels do nothing, unless
   FAKE_TRANSLATOR is a command that turns PTX into a module for the simulator.

   Like the real one, it keeps device memory out of the host's reach, does a stream's copies as late
   as it may, limits each kernel's resources, fails for good after a fault, and shuts down through
   atexit. It logs its calls to FAKE_LOG. FAKE_FAIL="NAME STATUS" makes a call fail, and
   FAKE_FAULT=STATUS every kernel. The other settings are below. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "simulator/machine.h"

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_STARTED = 3, SHUT_DOWN = 4, INVALID_CONTEXT = 201 };
enum { INVALID_PTX = 218, NOT_FOUND = 500, OUT_OF_RESOURCES = 701, TIMEOUT = 909 };
enum { MOST = 4096, REGISTERS = 65536, USUAL_SHARED = 48 << 10, MOST_SHARED = 227 << 10 };
static const uintptr_t DEVICE_SIDE = ADDRESS(GLOBAL, 0);

struct work { void *to; const void *from; size_t size; int kernel; struct launch *launch; struct work *next; };
struct stream { struct work *first, *last; uint64_t issued, done; };
struct event { struct stream *stream; uint64_t position; };

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct { char *bytes; size_t size; } allocations[MOST];
static struct { char *bytes; size_t size; } pinned[MOST];
static int pinned_count;
static int places; /* that have ever been used in `allocations` */
static size_t allocated;
static int managed; /* whether any allocation has no DEVICE_SIDE */
static const struct module *simulated;
static __thread void *current;
static _Atomic int state = NOT_STARTED, fault, faults_seen, launches;
_Atomic int fake_copy_is_waiting;

static long setting(const char *name, long otherwise) {
  return getenv(name) ? atol(getenv(name)) : otherwise;
}

static int begin(const char *name, const char *format, ...) {
  static FILE *log;
  char details[200], failing[64];
  int status;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(details, sizeof details, format, arguments);
  va_end(arguments);
  pthread_mutex_lock(&lock);
  if (!log) log = fopen(getenv("FAKE_LOG"), "a");
  fprintf(log, "%s %s\n", name, details), fflush(log);
  pthread_mutex_unlock(&lock);
  if (state && strcmp(name, "cuInit")) return state;
  const char *failure = getenv("FAKE_FAIL");
  return failure && sscanf(failure, "%63s %d", failing, &status) == 2 && !strcmp(failing, name) ? status : 0;
}

#define CALL(...) do { int status = begin(__func__, __VA_ARGS__); if (status) return status; } while (0)
#define IN_CONTEXT(...) do { CALL(__VA_ARGS__); if (!current) return INVALID_CONTEXT; \
                             if (fault) { faults_seen = 1; return fault; } } while (0)

/* With FAKE_MEETINGS, a large upload waits for another thread's launch, and the wait for a kernel
   that has faulted goes on until another thread has met the fault. */
static int meet(_Atomic int *count, int earlier) {
  for (int tries = 0; getenv("FAKE_MEETINGS") && *count == earlier; tries++, usleep(1000))
    if (tries == 60000) return TIMEOUT;
  return 0;
}

char *bytes_at(uintptr_t address, size_t size) {
  char *bytes = (char *)(address - (managed && address < DEVICE_SIDE ? 0 : DEVICE_SIDE));
  if (simulated && simulated->globals <= bytes && bytes + size <= simulated->globals + simulated->globals_size)
    return bytes;
  for (int i = 0; i < places; i++)
    if (allocations[i].bytes && allocations[i].bytes <= bytes &&
        bytes + size <= allocations[i].bytes + allocations[i].size)
      return bytes;
  return NULL;
}

static int allocate(uintptr_t *address, size_t size) {
  if (allocated + size > (size_t)setting("FAKE_MEMORY", 8l << 30)) return OUT_OF_MEMORY;
  pthread_mutex_lock(&lock);
  int i = 0;
  while (allocations[i].bytes) i++;
  if (i == places) places++;
  allocations[i].size = size, allocations[i].bytes = aligned_alloc(256, size), allocated += size;
  memset(allocations[i].bytes, simulated ? 0xa5 : 0, size);
  *address = (uintptr_t)allocations[i].bytes + DEVICE_SIDE;
  pthread_mutex_unlock(&lock);
  return 0;
}

static int add_work(struct stream *stream, struct work work) {
  struct work *copy = memcpy(malloc(sizeof work), &work, sizeof work);
  pthread_mutex_lock(&lock);
  *(stream->first ? &stream->last->next : &stream->first) = copy;
  stream->last = copy, stream->issued++;
  pthread_mutex_unlock(&lock);
  return 0;
}

/* With FAKE_KERNEL, a kernel adds 1 to the int that its first parameter points to. */
static int run_until(struct stream *stream, uint64_t position) {
  pthread_mutex_lock(&lock);
  int status = fault;
  for (; stream->done < position && !status; stream->done++) {
    struct work *work = stream->first;
    if (!work->kernel) memcpy(work->to, work->from, work->size);
    if (work->kernel) status = setting("FAKE_FAULT", 0);
    if (work->launch) status = simulate(work->launch), free(work->launch);
    if (work->kernel && work->to) ++*(int *)work->to;
    stream->first = work->next, free(work);
  }
  int is_new = status && !fault;
  if (status) {
    faults_seen = !is_new;
    fault = status;
  }
  pthread_mutex_unlock(&lock);
  if (is_new && getenv("FAKE_MEETINGS")) meet(&faults_seen, 0), usleep(200000);
  return status;
}

int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *found) {
  *function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), name);
  if (found) *found = !*function;
  return 0;
}

int cuDriverGetVersion(int *version) { return *version = 13000, 0; }
static void shut_down(void) { state = SHUT_DOWN; }
int cuInit(unsigned flags) {
  CALL(" ");
  if (state == NOT_STARTED) {
    state = 0;
    atexit(shut_down);
  }
  return state;
}

int cuDeviceGetCount(int *count) { CALL(" "); return *count = setting("FAKE_CARDS", 1), 0; }
int cuDeviceGet(int *device, int number) { CALL("%d", number); return *device = number, 0; }
int cuDeviceGetName(char *name, int size, int device) { CALL(" "); return strcpy(name, "Fake GPU"), 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { CALL("%d", device); return *context = &lock, 0; }
int cuCtxSetCurrent(void *context) { CALL(" "); return current = context, 0; }

int cuCtxSetLimit(int limit, size_t value) {
  IN_CONTEXT("%d %zu", limit, value);
  if (limit == 2 && launches) return INVALID_VALUE;
  if (limit == 2) heap_left = value;
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  CALL("%d", attribute);
  int values[128] = {[16] = setting("FAKE_MULTIPROCESSORS", 132), [39] = 2048,
                     [75] = setting("FAKE_MAJOR", 9), [88] = setting("FAKE_PAGEABLE", 0)};
  return *value = values[attribute], 0;
}

int cuMemAlloc(uintptr_t *address, size_t size) { IN_CONTEXT("%zu", size); return allocate(address, size); }
int cuMemAllocManaged(uintptr_t *address, size_t size, unsigned flags) {
  IN_CONTEXT("%zu", size);
  int status = allocate(address, size);
  return managed = 1, *address %= DEVICE_SIDE, status;
}

int cuMemHostAlloc(void **address, size_t size, unsigned flags) {
  IN_CONTEXT("%zu", size);
  pthread_mutex_lock(&lock);
  pinned[pinned_count].size = size, *address = pinned[pinned_count++].bytes = malloc(size);
  pthread_mutex_unlock(&lock);
  return 0;
}

int cuMemFree(uintptr_t address) {
  IN_CONTEXT(" ");
  for (int i = 0; i < MOST; i++)
    if ((uintptr_t)allocations[i].bytes == address % DEVICE_SIDE)
      return allocated -= allocations[i].size, free(allocations[i].bytes), allocations[i].bytes = NULL, 0;
  return INVALID_VALUE;
}

int cuMemGetAddressRange(uintptr_t *base, size_t *size, uintptr_t address) {
  IN_CONTEXT(" ");
  char *bytes = bytes_at(address, 1);
  for (int i = 0; bytes && i < places; i++)
    if (allocations[i].bytes && (size_t)(bytes - allocations[i].bytes) < allocations[i].size)
      return *base = address - (bytes - allocations[i].bytes), *size = allocations[i].size, 0;
  return NOT_FOUND;
}

int cuStreamCreate(struct stream **stream, unsigned flags) { IN_CONTEXT(" "); return *stream = calloc(1, sizeof **stream), 0; }
int cuStreamDestroy(struct stream *stream) { CALL(" "); return free(stream), 0; }
int cuStreamSynchronize(struct stream *stream) { CALL(" "); return run_until(stream, stream->issued); }
int cuEventCreate(struct event **event, unsigned flags) { IN_CONTEXT(" "); return *event = calloc(1, sizeof **event), 0; }
int cuEventRecord(struct event *event, struct stream *stream) { CALL(" "); return *event = (struct event){stream, stream->issued}, 0; }
int cuEventSynchronize(struct event *event) { CALL(" "); return run_until(event->stream, event->position); }

/* Only pinned memory is copied later. The rest is staged, or waited for, before the call returns. */
static int copy(struct stream *stream, char *to, const char *from, size_t size, const char *host) {
  if (!to || !from || (to < from + size && from < to + size)) return INVALID_VALUE;
  int is_pinned = !host;
  for (int i = 0; i < pinned_count; i++)
    if ((size_t)(host - pinned[i].bytes) < pinned[i].size) {
      if (host + size > pinned[i].bytes + pinned[i].size) return INVALID_VALUE;
      is_pinned = 1;
    }
  add_work(stream, (struct work){.to = to, .from = from, .size = size});
  return is_pinned ? 0 : run_until(stream, stream->issued);
}

int cuMemcpyHtoDAsync(uintptr_t to, const char *from, size_t size, struct stream *stream) {
  IN_CONTEXT("%zu", size);
  int earlier = launches;
  if (size >= 256 << 10 && !fake_copy_is_waiting++ && meet(&launches, earlier)) return TIMEOUT;
  return copy(stream, bytes_at(to, size), from, size, from);
}

int cuMemcpyDtoHAsync(char *to, uintptr_t from, size_t size, struct stream *stream) {
  IN_CONTEXT("%zu", size);
  return copy(stream, to, bytes_at(from, size), size, to);
}

int cuMemcpyAsync(uintptr_t to, uintptr_t from, size_t size, struct stream *stream) {
  IN_CONTEXT("%zu", size);
  char *target = to < DEVICE_SIDE ? (char *)to : bytes_at(to, size);
  char *source = from < DEVICE_SIDE ? (char *)from : bytes_at(from, size);
  return copy(stream, target, source, size, to < DEVICE_SIDE ? target : from < DEVICE_SIDE ? source : NULL);
}

struct end { size_t x, y; int type; char *host; uintptr_t device; void *array; size_t pitch; };
struct rectangle { struct end from, to; size_t width, height; };

static char *row_of(const struct end *end, size_t row, size_t width) {
  size_t offset = (end->y + row) * end->pitch + end->x;
  if (end->pitch < width || end->pitch >> 31) return NULL;
  return end->type == 1 ? end->host + offset : end->type == 2 ? bytes_at(end->device + offset, width) : NULL;
}

int cuMemcpy2DAsync(const struct rectangle *request, struct stream *stream) {
  IN_CONTEXT("%zu %zu", request->width, request->height);
  for (size_t row = 0; row < request->height; row++) {
    char *to = row_of(&request->to, row, request->width), *from = row_of(&request->from, row, request->width);
    int status = copy(stream, to, from, request->width, request->to.type == 1 ? to : from);
    if (status) return status;
  }
  return 0;
}

int cuMemsetD8Async(uintptr_t to, unsigned char value, size_t size, struct stream *stream) {
  IN_CONTEXT("%zu", size);
  char *bytes = bytes_at(to, size);
  return bytes ? run_until(stream, stream->issued), memset(bytes, value, size), 0 : INVALID_VALUE;
}

static int translate(const char *ptx) {
  char library[] = "/tmp/fake-module-XXXXXX", command[4096];
  close(mkstemp(library));
  snprintf(command, sizeof command, "unset LD_PRELOAD; %s %s", getenv("FAKE_TRANSLATOR"), library);
  FILE *translator = popen(command, "w");
  fputs(ptx, translator);
  void *loaded = pclose(translator) ? NULL : dlopen(library, RTLD_NOW);
  unlink(library);
  if (loaded) (simulated = dlsym(loaded, "module"))->initialize();
  return loaded != NULL;
}

/* A module is its PTX. */
int cuModuleLoadDataEx(char **module, const char *ptx, unsigned count, int *options, void **values) {
  if (count && getenv("FAKE_FAIL")) strcpy(values[0], "ptxas fatal: no such instruction\nmore");
  IN_CONTEXT(" ");
  if (getenv("FAKE_TRANSLATOR") && !translate(ptx)) return INVALID_PTX;
  return *module = strdup(ptx), 0;
}

static struct symbol *find_symbol(const char *name) {
  struct symbol *symbol = simulated->symbols;
  while (symbol->name && strcmp(symbol->name, name)) symbol++;
  return symbol;
}

int cuModuleLoadData(char **module, const char *ptx) { return cuModuleLoadDataEx(module, ptx, 0, NULL, NULL); }
int cuModuleUnload(char *module) { IN_CONTEXT(" "); return free(module), 0; }

int cuModuleGetFunction(const void **function, const char *module, const char *name) {
  IN_CONTEXT("%s", name);
  if (simulated) return *function = find_symbol(name), find_symbol(name)->kernel ? 0 : NOT_FOUND;
  return (*function = strstr(module, name)) ? 0 : NOT_FOUND;
}

/* Registers go to a warp in eights for each thread, and to four schedulers alike. */
static unsigned threads_with_registers(const struct symbol *function) {
  unsigned warps = REGISTERS / 4 / (32 * ((function->registers + 7) & -8)) * 4;
  return 32 * warps < function->most_threads ? 32 * warps : function->most_threads;
}

/* A multiprocessor is limited by its teams, threads, registers and shared memory. */
static unsigned resident_teams(const struct symbol *function, unsigned threads, unsigned shared) {
  unsigned rounded = (threads + 31) & -32, each = 32;
  unsigned limits[] = {2048 / rounded, REGISTERS / (rounded * ((function->registers + 7) & -8)),
                       (MOST_SHARED + 1024) / (function->shared + shared + 1024)};
  for (int i = 0; i < 3; i++) each = limits[i] < each ? limits[i] : each;
  return (each ?: 1) * setting("FAKE_MULTIPROCESSORS", 132);
}

int cuFuncGetAttribute(int *value, int attribute, const struct symbol *function) {
  IN_CONTEXT(" ");
  if (attribute == 1) return *value = simulated ? function->shared : 0, 0;
  return *value = simulated ? threads_with_registers(function) : 1024, attribute ? INVALID_VALUE : 0;
}

int cuFuncSetAttribute(struct symbol *function, int attribute, int value) {
  CALL("%d", value);
  if (attribute != 8 || value + (simulated ? function->shared : 0) > MOST_SHARED) return INVALID_VALUE;
  if (simulated) function->allowed_shared = value;
  return 0;
}

/* Unless simulated, each call makes the global anew, from the plain 64-bit words of its initialiser. */
int cuModuleGetGlobal(uintptr_t *address, size_t *size, char *module, const char *name) {
  IN_CONTEXT("%s", name);
  if (simulated) return *address = ADDRESS(GLOBAL, find_symbol(name)->bytes), find_symbol(name)->bytes ? 0 : NOT_FOUND;
  for (char *at = module; (at = strstr(at, name)); at++) {
    char *rest = at + strlen(name);
    if (at[-1] != ' ' || !strchr("[ ;", *rest)) continue;
    allocate(address, *size = 4096);
    rest += strcspn(rest, "{;");
    for (uint64_t *word = (uint64_t *)bytes_at(*address, 8); *rest == '{' || *rest == ',';)
      *word++ = strtoull(rest + 1, &rest, 10);
    return 0;
  }
  return NOT_FOUND;
}

int cuLaunchKernel(const struct symbol *function, unsigned teams, unsigned y, unsigned z, unsigned threads,
                   unsigned threads_y, unsigned threads_z, unsigned shared, struct stream *stream,
                   uintptr_t **parameters, void **extra) {
  IN_CONTEXT("%u %u %s", teams, threads, *parameters[0] ? "reduces" : "");
  launches++;
  if (simulated) {
    if (!teams || teams >> 31 || !threads || threads > function->most_threads) return INVALID_VALUE;
    if (threads > threads_with_registers(function)) return OUT_OF_RESOURCES;
    if (shared > (function->allowed_shared ?: USUAL_SHARED - function->shared)) return INVALID_VALUE;
    struct launch *launch = malloc(sizeof *launch);
    *launch = (struct launch){simulated, function, teams, threads, shared, resident_teams(function, threads, shared), {0}};
    for (unsigned i = 0; i < function->parameters; i++) launch->parameters[i] = *parameters[i];
    return add_work(stream, (struct work){.kernel = 1, .launch = launch});
  }
  return add_work(stream, (struct work){.kernel = 1, .to = getenv("FAKE_KERNEL") ? bytes_at(*parameters[1], 4) : NULL});
}
