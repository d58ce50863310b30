#include "traps.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../runtime/crossing.h"
#include "../runtime/faults.h"
#include "channel.h"
#include "images.h"
#include "seats.h"

enum { SIGNAL_STACK_SIZE = 1 << 20 };

/* Under unified memory kernels run in the host's process, and only their code tells them apart. */
static bool is_from_kernel(const struct trap *trap) {
  for (int i = 0; this_device < 0 && i < trap->frame_count; i++)
    if (device_of_code(trap->frames[i]) >= 0) return true;
  return this_device >= 0;
}

int64_t raise_trap(struct trap *trap) {
  trap->thread = gettid();
  trap->launch = is_from_kernel(trap) ? current_seat()->launch : 0;
  if (this_device >= 0) return send_trap(trap);
  return can_cross() ? PYTHON(host_trap, WORD(trap)) : 0;
}

int64_t raise_kernel_trap(struct trap *trap) {
  trap->thread = gettid();
  trap->launch = current_seat()->launch;
  return send_trap(trap);
}

#define IS_IN_SECTION(address, name)                                                               \
  ({                                                                                               \
    extern const char __start_##name[], __stop_##name[];                                           \
    (uintptr_t)__start_##name < (address) && (address) <= (uintptr_t)__stop_##name;                \
  })

static void count_called_frames(struct trap *trap) {
  for (int i = 0; i < trap->frame_count; i++) {
    uintptr_t frame = trap->frames[i];
    if (device_of_code(frame) >= 0 || IS_IN_SECTION(frame, tofrom_calls_program)) return;
    trap->called_frames = i + 1;
    if (IS_IN_SECTION(frame, tofrom_for_program)) {
      trap->called_frames = 0;
      return;
    }
  }
}

struct trap signal_trap(int number, const siginfo_t *info, const ucontext_t *context) {
  struct trap trap = {.kind = TRAP_SIGNAL, .size = fault_is_write(context), .detail = number};
  /* A general protection fault comes with no address. */
  trap.address =
      info->si_code > 0 && info->si_code != SI_KERNEL ? (uintptr_t)info->si_addr : -1ull;
  trap.stack = context->uc_mcontext.gregs[REG_RSP];
  if (trap.address == (uintptr_t)context->uc_mcontext.gregs[REG_RIP] && number == SIGSEGV) {
    trap.frames[trap.frame_count++] = *(uintptr_t *)trap.stack; /* a call to nowhere */
    return trap;
  }
  trap.frame_count = backtrace_of_signal(context, trap.frames, MAX_FRAMES);
  count_called_frames(&trap);
  return trap;
}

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

static void on_signal(int number, siginfo_t *info, void *raw_context) {
  ucontext_t *context = raw_context;
  greg_t *next_instruction = &context->uc_mcontext.gregs[REG_RIP];
  if (number == SIGSEGV || number == SIGBUS) abandon_guarded((uintptr_t)info->si_addr);
  struct trap trap = signal_trap(number, info, context);
  uintptr_t twin =
      number == SIGSEGV && trap.address == (uintptr_t)*next_instruction ? redirect(trap) : 0;
  if (twin) {
    *next_instruction = twin;
    return;
  }
  fflush_unlocked(stdout);
  flush_images();
  raise_trap(&trap);
  fail("it got signal %d outside any kernel, at %#lx", number, trap.frames[0]);
}

static void on_kernel_exit(int status, UNUSED void *nothing) {
  struct trap trap = {.kind = TRAP_EXITED, .detail = status};
  trap.frame_count = tofrom_backtrace((uintptr_t)CALLER, trap.frames, MAX_FRAMES);
  count_called_frames(&trap);
  fflush(stdout);
  raise_trap(&trap);
}

void catch_kernel_faults(void) {
  static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};
  struct sigaction action = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    sigaction(numbers[i], &action, NULL);
  on_exit(on_kernel_exit, NULL);
}

/* So that a thread which has overflowed its stack can still say so. */
void tofrom_use_signal_stack(void) {
  stack_t stack = {.ss_size = SIGNAL_STACK_SIZE};
  stack.ss_sp = mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stack.ss_sp != MAP_FAILED) sigaltstack(&stack, NULL);
}
