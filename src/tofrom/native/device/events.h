/* Things that happen in the middle of the program's own code, which Python must judge. */
#pragma once
#include <signal.h>

#include "../common.h"

enum { MAX_FRAMES = 48 };

/* The same numbers and fields are in devices/events.py. */
enum event_kind {
  SIGNAL = 1,     /* `size` says whether it was a write; `detail` is the signal */
  EXITED,         /* a kernel called exit; `detail` is the status */
  HOST_FAULT,     /* the host touched device memory; `size` as for SIGNAL */
  HOST_CALL,      /* a kernel jumped to `address`; the reply is where to go instead, or 0 */
  STALE_READ,     /* `detail` is the address that the bytes were copied from, or 0 */
  UNDEFINED_READ, /* likewise */
  REWRITTEN,      /* unchecked code has written bytes that were stale or undefined */
  STALE_COPY,     /* stale bytes are about to pass their state on */
  SPECIAL_READ,
  SPECIAL_WRITE,
  WATCHED_WRITE,
};

struct event {
  int64_t kind;
  uintptr_t address;
  size_t size;
  uintptr_t detail;
  uintptr_t stack;
  int64_t frame_count;
  uintptr_t frames[MAX_FRAMES];
};

/* Wait for Python's reply, from whichever process this is. */
int64_t raise_event(const struct event *event);

struct event signal_event(int number, const siginfo_t *info, const ucontext_t *context);

/* In a device process, turn every crash into an event. */
void catch_kernel_faults(void);
EXPORT void tofrom_use_signal_stack(void);
