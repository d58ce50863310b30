/* A libcuda.so.1 for tests, with one sm_90 card. Its kernels do nothing, unless FAKE_MODULE names
   the program's PTX as translated for the simulator.

   Like the real one, it keeps device memory out of the host's reach, and does a stream's copies
   as late as it may. It logs its calls to FAKE_LOG. FAKE_FAIL="NAME STATUS" makes a call fail,
   and FAKE_FAULT=STATUS every kernel. FAKE_MEMORY, FAKE_PAGEABLE and FAKE_KERNEL are below. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "simulator/machine.h"

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_CONTEXT = 201, NOT_FOUND = 500, MOST = 4096 };
static const uintptr_t DEVICE_SIDE = ADDRESS(GLOBAL, 0);

struct work { void *to; const void *from; size_t size; int kernel; struct launch *launch; struct work *next; };
struct stream { struct work *first, *last; uint64_t issued, done; };
struct event { struct stream *stream; uint64_t position; };

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct { char *bytes; size_t size; } allocations[MOST];
static int places; /* that have ever been used in `allocations` */
static size_t allocated;
static int managed; /* whether any allocation has no DEVICE_SIDE */
static const struct module *simulated;
static __thread void *current;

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
  const char *failure = getenv("FAKE_FAIL");
  return failure && sscanf(failure, "%63s %d", failing, &status) == 2 && !strcmp(failing, name) ? status : 0;
}

#define CALL(...) do { int status = begin(__func__, __VA_ARGS__); if (status) return status; } while (0)
#define IN_CONTEXT(...) do { CALL(__VA_ARGS__); if (!current) return INVALID_CONTEXT; } while (0)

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
  int status = 0;
  pthread_mutex_lock(&lock);
  for (; stream->done < position; stream->done++) {
    struct work *work = stream->first;
    if (!work->kernel) memcpy(work->to, work->from, work->size);
    if (work->kernel) status = setting("FAKE_FAULT", 0);
    if (work->launch) status = simulate(work->launch), free(work->launch);
    if (work->kernel && work->to) ++*(int *)work->to;
    stream->first = work->next, free(work);
  }
  pthread_mutex_unlock(&lock);
  return status;
}

int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *found) {
  *function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), name);
  if (found) *found = !*function;
  return 0;
}

int cuDriverGetVersion(int *version) { return *version = 13000, 0; }
int cuInit(unsigned flags) { CALL(" "); return 0; }
int cuDeviceGetCount(int *count) { CALL(" "); return *count = 1, 0; }
int cuDeviceGet(int *device, int number) { CALL("%d", number); return *device = number, 0; }
int cuDeviceGetName(char *name, int size, int device) { CALL(" "); return strcpy(name, "Fake GPU"), 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { CALL(" "); return *context = &lock, 0; }
int cuCtxSetCurrent(void *context) { CALL(" "); return current = context, 0; }
int cuCtxSetLimit(int limit, size_t value) { IN_CONTEXT("%d %zu", limit, value); return 0; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  CALL("%d", attribute);
  int values[128] = {[16] = 4, [39] = 2048, [75] = setting("FAKE_MAJOR", 9), [88] = setting("FAKE_PAGEABLE", 0)};
  return *value = values[attribute], 0;
}

int cuMemAlloc(uintptr_t *address, size_t size) { IN_CONTEXT("%zu", size); return allocate(address, size); }
int cuMemAllocManaged(uintptr_t *address, size_t size, unsigned flags) {
  IN_CONTEXT("%zu", size);
  int status = allocate(address, size);
  return managed = 1, *address %= DEVICE_SIDE, status;
}

int cuMemHostAlloc(void **address, size_t size, unsigned flags) { IN_CONTEXT("%zu", size); return *address = malloc(size), 0; }

int cuMemFree(uintptr_t address) {
  IN_CONTEXT(" ");
  for (int i = 0; i < MOST; i++)
    if ((uintptr_t)allocations[i].bytes == address % DEVICE_SIDE)
      return allocated -= allocations[i].size, free(allocations[i].bytes), allocations[i].bytes = NULL, 0;
  return INVALID_VALUE;
}

int cuStreamCreate(struct stream **stream, unsigned flags) { IN_CONTEXT(" "); return *stream = calloc(1, sizeof **stream), 0; }
int cuStreamDestroy(struct stream *stream) { CALL(" "); return free(stream), 0; }
int cuFuncSetAttribute(const void *function, int attribute, int value) { CALL("%d", value); return value > 227 << 10; }
int cuStreamSynchronize(struct stream *stream) { CALL(" "); return run_until(stream, stream->issued); }
int cuEventCreate(struct event **event, unsigned flags) { IN_CONTEXT(" "); return *event = calloc(1, sizeof **event), 0; }
int cuEventRecord(struct event *event, struct stream *stream) { CALL(" "); return *event = (struct event){stream, stream->issued}, 0; }
int cuEventSynchronize(struct event *event) { CALL(" "); return run_until(event->stream, event->position); }

int cuMemcpyHtoDAsync(uintptr_t to, const void *from, size_t size, struct stream *stream) {
  IN_CONTEXT("%zu", size);
  char *bytes = bytes_at(to, size);
  return bytes ? add_work(stream, (struct work){.to = bytes, .from = from, .size = size}) : INVALID_VALUE;
}

int cuMemcpyDtoHAsync(void *to, uintptr_t from, size_t size, struct stream *stream) {
  IN_CONTEXT("%zu", size);
  char *bytes = bytes_at(from, size);
  return bytes ? add_work(stream, (struct work){.to = to, .from = bytes, .size = size}) : INVALID_VALUE;
}

int cuMemcpyAsync(uintptr_t to, uintptr_t from, size_t size, struct stream *stream) {
  IN_CONTEXT("%zu", size);
  return add_work(stream, (struct work){.to = (void *)(to % DEVICE_SIDE), .from = (void *)(from % DEVICE_SIDE), .size = size});
}

int cuMemsetD8Async(uintptr_t to, unsigned char value, size_t size, struct stream *stream) {
  IN_CONTEXT("%zu", size);
  char *bytes = bytes_at(to, size);
  return bytes ? run_until(stream, stream->issued), memset(bytes, value, size), 0 : INVALID_VALUE;
}

/* A module is its PTX. */
int cuModuleLoadDataEx(char **module, const char *ptx, unsigned count, int *options, void **values) {
  if (getenv("FAKE_FAIL")) strcpy(values[0], "ptxas fatal: no such instruction\nmore");
  IN_CONTEXT(" ");
  if (getenv("FAKE_MODULE")) (simulated = dlsym(dlopen(getenv("FAKE_MODULE"), RTLD_NOW), "module"))->initialize();
  return *module = strdup(ptx), 0;
}

static const struct symbol *find_symbol(const char *name) {
  const struct symbol *symbol = simulated->symbols;
  while (symbol->name && strcmp(symbol->name, name)) symbol++;
  return symbol;
}

int cuModuleUnload(char *module) { IN_CONTEXT(" "); return free(module), 0; }

int cuModuleGetFunction(const void **function, const char *module, const char *name) {
  IN_CONTEXT("%s", name);
  if (simulated) return *function = find_symbol(name), find_symbol(name)->kernel ? 0 : NOT_FOUND;
  return (*function = strstr(module, name)) ? 0 : NOT_FOUND;
}

int cuFuncGetAttribute(int *value, int attribute, const struct symbol *function) {
  IN_CONTEXT(" ");
  return *value = simulated ? function->most_threads : 1024, 0;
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
  if (simulated) {
    if (!teams || !threads || threads > function->most_threads) return INVALID_VALUE;
    struct launch *launch = malloc(sizeof *launch);
    *launch = (struct launch){simulated, function, teams, threads, shared, {0}};
    for (unsigned i = 0; i < function->parameters; i++) launch->parameters[i] = *parameters[i];
    return add_work(stream, (struct work){.kernel = 1, .launch = launch});
  }
  return add_work(stream, (struct work){.kernel = 1, .to = getenv("FAKE_KERNEL") ? bytes_at(*parameters[1], 4) : NULL});
}
