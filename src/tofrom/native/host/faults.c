#include "host/faults.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/crossing.h"
#include "base/debugger.h"
#include "base/guarded.h"
#include "base/images.h"
#include "base/traps.h"
#include "host/endings.h"

static struct sigaction earlier[NSIG];

static void pass_on(int number, siginfo_t *info, void *context) {
  const struct sigaction *next = &earlier[number];
  if (next->sa_handler != SIG_DFL && next->sa_handler != SIG_IGN) {
    next->sa_sigaction(number, info, context);
    return;
  }
  signal(number, SIG_DFL);
  tofrom_tell_debugger("crash");
  save_before_dying(number);
  raise(number);
}

static bool is_in_c_library(uintptr_t address) {
  int64_t here[2], library[2];
  return tofrom_file_at(address, here) && tofrom_file_at((uintptr_t)abort, library) &&
         here[0] == library[0];
}

/* The program is about to die. Python may know which directive is to blame, but it cannot run if
   the C library has crashed while holding a lock. */
static void explain_crash(const siginfo_t *info, const ucontext_t *context) {
  static _Atomic bool explained;
  bool is_handled = earlier[SIGSEGV].sa_handler != SIG_DFL && can_cross();
  if (is_handled || is_in_c_library(instruction_of(context)) ||
      atomic_exchange(&explained, true))
    return;
  struct trap trap = {TRAP_HOST_CRASH, (uintptr_t)info->si_addr, .size = fault_is_write(context)};
  trap.frame_count = backtrace_of_signal(context, trap.frames, MAX_FRAMES);
  cross_for_the_last_time(&trap);
}

static void on_signal(int number, siginfo_t *info, void *context) {
  uintptr_t address = (uintptr_t)info->si_addr;
  if (number == SIGSEGV || number == SIGBUS) abandon_guarded(address);
  if (can_cross() && images) {
    struct trap trap = signal_trap(number, info, context);
    if (launch_tag || has_kernel_frame(&trap)) raise_trap(&trap);
  }
  if (can_cross() && number == SIGSEGV && info->si_code > 0) {
    struct trap trap = {.kind = TRAP_HOST_FAULT, .address = address, .size = fault_is_write(context)};
    /* A device's image and heap lie outside its memory's range, so Python is asked about all. */
    if (PYTHON(is_device_address, address)) {
      trap.frame_count = backtrace_of_signal(context, trap.frames, MAX_FRAMES);
      if (raise_trap(&trap) == REPLY_RETRY) return;
    }
  }
  if (number == SIGSEGV && info->si_code > 0) explain_crash(info, context);
  pass_on(number, info, context);
}

EXPORT void tofrom_catch_signal(int number) {
  struct sigaction ours = {.sa_sigaction = on_signal,
                           .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
  struct sigaction current;
  sigaction(number, &ours, &current);
  if (current.sa_sigaction != on_signal) earlier[number] = current;
}

void catch_host_faults(void) {
  static bool caught;
  if (caught) return;
  caught = true;
  tofrom_catch_signal(SIGSEGV);
  tofrom_catch_signal(SIGBUS);
}

static int stop_status;
static void stop_now(UNUSED int number) { _exit(stop_status); }

/* End the program without its destructors, but with its output. A flush can hang or abort when
   the program was stopped in the middle of printing. */
EXPORT void tofrom_stop(int status) {
  stop_status = status;
  tofrom_remove_openmp_file();
  signal(SIGALRM, stop_now);
  signal(SIGABRT, stop_now);
  signal(SIGSEGV, stop_now);
  alarm(5);
  fflush(NULL);
  flush_fortran_at_once();
  _exit(status);
}
