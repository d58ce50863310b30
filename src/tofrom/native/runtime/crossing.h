/* The one way from C into Python. */
#pragma once
#include "../common.h"

/* A function of tofrom.runtime.handlers, found by name on first use. */
struct handler {
  const char *name;
  void *function;
};

/* Start Python if need be, take the runtime's lock, and call a handler with integers. */
int64_t cross(struct handler *handler, int count, const int64_t *words);

#define WORD(value) ((int64_t)(uintptr_t)(value))
#define PYTHON(name, ...)                                                                          \
  ({                                                                                               \
    static struct handler handler = {#name, NULL};                                                 \
    const int64_t words[] = {__VA_ARGS__};                                                         \
    cross(&handler, sizeof words / sizeof *words, words);                                          \
  })

/* Tell Python of a library's offload descriptor: now, or before the next handler runs. */
void register_library(void *descriptor);

/* Is Python running, and is this thread outside it? Hooks and signal handlers ask first. */
bool can_cross(void);

/* Let other threads into the runtime while this one waits for a kernel. */
EXPORT void tofrom_unlock(void);
EXPORT void tofrom_lock(void);

/* Take the GIL only in here or in `cross`, so that a fork never finds it taken. */
EXPORT void tofrom_under_lock(void (*work)(void *), void *argument);

/* What bridge.c, the only file that needs Python's headers, gives us. */
struct bridge {
  /* `python` is null when the program already runs an interpreter. Returns an error or null. */
  const char *(*start)(const char *python, const char *package_parent);
  int64_t (*call)(struct handler *handler, int count, const int64_t *words);
  void (*after_fork)(void);
  void (*without_gil)(void (*wait)(void));
};
const struct bridge *start_python(void);

/* An address in the first file that registered. It may have been loaded privately. */
extern void *first_library;

/* Set by Python. Kept here because libomp asks while it holds locks of its own. */
extern int device_count;
extern bool finished;
