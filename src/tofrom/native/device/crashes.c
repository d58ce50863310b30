#include "device/crashes.h"

#include <execinfo.h>
#include <stdlib.h>

#include "base/guarded.h"
#include "base/images.h"
#include "base/traps.h"

/* Code for the host's triple calls a `declare target indirect` function at its host address. */
static uintptr_t redirect(struct trap trap) {
  static THREAD_LOCAL uintptr_t last_from, last_to;
  if (trap.address != last_from) {
    trap.kind = TRAP_HOST_CALL;
    last_to = raise_trap(&trap);
    last_from = trap.address;
  }
  return last_to;
}

static void on_signal(int number, siginfo_t *info, void *context) {
  if (number == SIGSEGV || number == SIGBUS) abandon_guarded((uintptr_t)info->si_addr);
  struct trap trap = signal_trap(number, info, context);
  uintptr_t twin =
      number == SIGSEGV && trap.address == instruction_of(context) ? redirect(trap) : 0;
  if (twin) return resume_at(context, twin);
  keep_team_order();
  flush_fortran_at_once();
  raise_trap(&trap);
  fail("it got signal %d outside any kernel, at %#lx", number, trap.frames[0]);
}

static void on_kernel_exit(int status, UNUSED void *nothing) {
  struct trap trap = {.kind = TRAP_EXITED, .detail = status};
  trace(&trap, CALLER);
  count_called_frames(&trap);
  raise_trap(&trap);
}

void catch_kernel_faults(void) {
  static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};
  struct sigaction action = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
  /* The first backtrace loads a library, which a signal handler must not do. */
  void *frame;
  backtrace(&frame, 1);
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    sigaction(numbers[i], &action, NULL);
  on_exit(on_kernel_exit, NULL);
}
