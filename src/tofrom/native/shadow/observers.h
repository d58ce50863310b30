/* What the access hooks tell those who watch. The files in observers/ fill these in. */
#pragma once
#include "shadow/shadow.h"

enum access_bit { WRITES = ACCESS_WRITES, IS_ATOMIC = ACCESS_IS_ATOMIC };

/* Told of every access of a watched launch, on the thread that runs it. Null on any other. */
struct access_observer {
  /* A write is told after it is made, so that its value can be compared with another's. */
  void (*accessed)(uintptr_t address, size_t size, unsigned how, void *caller);
  void (*read_range)(uintptr_t first, size_t stride, size_t count, size_t size, void *caller);
  /* The storage begins or ends its life. */
  void (*renewed)(uintptr_t address, size_t size);
};
extern THREAD_LOCAL const struct access_observer *access_observer;

static inline void tell_renewed(uintptr_t address, size_t size) {
  if (access_observer) access_observer->renewed(address, size);
}

/* Knows the bytes that pending constructs use, and notes those that a kernel uses. */
extern struct pending_observer {
  bool (*touches)(uintptr_t address, size_t size, unsigned how);
  void (*accessed)(uintptr_t address, size_t size, unsigned how, void *caller);
  void (*first_written)(uintptr_t address, size_t size, unsigned how, void *caller);
} pending_observer;

/* Set while a library runs a function of the program's on the buffers that it was lent. What that
   function does to them is the library's own work, so its accesses are not judged. */
extern THREAD_LOCAL bool works_for_library;

/* How many unwatched kernels want their first writes told. */
extern _Atomic int footprint_makers;

/* Makes compiled code call a hook at every access. Each `true` needs its `false`. */
void want_every_access(bool wanted);
