/* The connection to an OMPT tool. libomp starts the tool and keeps its callbacks; ompt.py decides
   which of them to call, and with what. */
#include "host/tools.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "arch/calls.h"
#include "base/crossing.h"

typedef void *lookup_function(const char *name);

static int (*get_callback)(int event, void **callback);
static void *(*get_task_data)(void), *(*get_target_task_data)(void);

/* libomp calls this only if a tool has started and wants to stay. */
static int on_connection(lookup_function *lookup, UNUSED int host, UNUSED void *data) {
  get_task_data = lookup("ompt_get_task_data");
  get_target_task_data = lookup("ompt_get_target_task_data");
  get_callback = lookup("ompt_get_callback");
  return 1;
}

static void on_disconnection(UNUSED void *data) { get_callback = NULL; }

/* This starts libomp, and so any tool. The caller must not hold the runtime's lock. */
EXPORT void tofrom_connect_to_tool(void) {
  static struct {
    void *initialize, *finalize, *data;
  } ours = {on_connection, on_disconnection, NULL};
  void (*connect)(void *) = get_callback ? NULL : find_in_openmp("ompt_libomp_connect");
  if (connect) connect(&ours);
}

static void *file_with(const char *symbol) {
  Dl_info file;
  void *address = dlsym(RTLD_DEFAULT, symbol);
  return address && dladdr(address, &file) ? file.dli_fbase : NULL;
}

/* libomp has an `ompt_start_tool` of its own, which only looks for the next. */
void start_tool_early(void) {
  if (getenv("OMP_TOOL_LIBRARIES") || file_with("ompt_start_tool") != file_with("ompt_libomp_connect"))
    tofrom_connect_to_tool();
}

EXPORT int64_t tofrom_has_tool(void) { return get_callback != NULL; }

/* A tool may change its callbacks at any time, so they are looked up for each event. */
EXPORT void *tofrom_tool_callback(int event) {
  void *callback;
  return get_callback && get_callback(event, &callback) ? callback : NULL;
}

EXPORT void *tofrom_tool_task_data(bool of_target_task) {
  if (!get_callback) return NULL;
  return of_target_task ? get_target_task_data() : get_task_data();
}

EXPORT void tofrom_call_tool(void *callback, int count, const int64_t *words) {
  begin_callback();
  call_with_words(callback, count, words);
  end_callback();
}

static void *find_nothing(UNUSED const char *name) { return NULL; }

/* For a device that has no tracing interface. Tools that were tried only on LLVM call this
   function without asking whether it is null. */
EXPORT lookup_function *tofrom_device_lookup(void) { return find_nothing; }
