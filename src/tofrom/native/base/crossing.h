/* The one way from C into Python. */
#pragma once
#include "base/common.h"

/* One of the HANDLERS in layout.py. A kernel that calls one is refused by its name, so a routine's
   handler is named as the routine is. `function` is found on first use. */
struct handler {
  const char *name;
  void *function;
};

/* Start Python if need be, take the runtime's lock, and call a handler with integers. */
int64_t cross(struct handler *handler, int count, const int64_t *words);

/* Tell Python of a crash, even one in a mapper or a read that Python itself has started. */
void cross_for_the_last_time(void *trap);

/* libomp is asked on this side because it must never be entered under the runtime's lock. */
int default_device(void);
static inline int64_t chosen_device(int64_t device) {
  return device == -1 ? default_device() : device;
}

#define HANDLER(name) {#name, NULL}
#define PYTHON(name, ...)                                                                          \
  ({                                                                                               \
    static struct handler handler = HANDLER(name);                                                 \
    const int64_t passed_[] = {__VA_ARGS__};                                                       \
    _Static_assert(sizeof passed_ == WORDS_OF_##name * sizeof *passed_, "layout.py disagrees");    \
    cross(&handler, WORDS_OF_##name, passed_);                                                     \
  })

/* Tell Python what a library registers: now, or before the next handler runs. */
void register_library(void *registration);

/* Is Python running, and is this thread outside it? Hooks and signal handlers ask first. */
bool can_cross(void);

/* Let other threads into the runtime while this one waits for a kernel. */
EXPORT void tofrom_unlock(void);
EXPORT void tofrom_lock(void);

/* Between these, a thread that is inside the runtime runs a tool's code, which may cross again. */
void begin_callback(void);
void end_callback(void);

/* Take the GIL only in here or in `cross`, so that a fork never finds it taken. */
EXPORT void tofrom_under_lock(void (*work)(void *), void *argument);

/* Run `work` while holding the dynamic loader's lock. The caller must not hold the runtime's. */
EXPORT void tofrom_under_loader(void (*work)(void *), void *argument);

/* What bridge.c, the only file that needs Python's headers, gives us. */
struct bridge {
  /* `python` is null when the program already runs an interpreter. Returns an error or null. */
  const char *(*start)(const char *python, const char *package_parent);
  int64_t (*call)(struct handler *handler, int count, const int64_t *words);
  void (*after_fork)(void);
  void (*without_gil)(void (*wait)(void));
};
/* host/startup.c sets this. */
extern const struct bridge *(*start_python)(void);

/* Set by Python. Kept here because libomp asks while it holds locks of its own. */
extern int device_count;
extern bool finished;

/* The number of devices, and their names for omp_get_uid_from_device. */
EXPORT void tofrom_set_devices(int count, const char *back_end);
extern char device_names[MAX_DEVICES][32];
