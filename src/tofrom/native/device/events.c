#include "events.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../runtime/crossing.h"
#include "../runtime/faults.h"
#include "channel.h"
#include "images.h"

enum { SIGNAL_STACK_SIZE = 1 << 20 };

int64_t raise_event(const struct event *event) {
  if (this_device >= 0) return send_event(event);
  return can_cross() ? PYTHON(host_event, WORD(event)) : 0;
}

struct event signal_event(int number, const siginfo_t *info, const ucontext_t *context) {
  struct event event = {.kind = SIGNAL, .size = fault_is_write(context), .detail = number};
  /* A general protection fault comes with no address. */
  event.address =
      info->si_code > 0 && info->si_code != SI_KERNEL ? (uintptr_t)info->si_addr : -1ull;
  event.stack = context->uc_mcontext.gregs[REG_RSP];
  if (event.address == (uintptr_t)context->uc_mcontext.gregs[REG_RIP] && number == SIGSEGV) {
    event.frames[event.frame_count++] = *(uintptr_t *)event.stack; /* a call to nowhere */
    return event;
  }
  event.frame_count = backtrace_of_signal(context, event.frames, MAX_FRAMES);
  return event;
}

/* Code for the host's triple calls a `declare target indirect` function at its host address. */
static uintptr_t redirect(struct event event) {
  static THREAD_LOCAL uintptr_t last_from, last_to;
  if (event.address != last_from) {
    event.kind = HOST_CALL;
    last_to = raise_event(&event);
    last_from = event.address;
  }
  return last_to;
}

static void on_signal(int number, siginfo_t *info, void *raw_context) {
  ucontext_t *context = raw_context;
  greg_t *next_instruction = &context->uc_mcontext.gregs[REG_RIP];
  if (number == SIGSEGV || number == SIGBUS) abandon_guarded((uintptr_t)info->si_addr);
  struct event event = signal_event(number, info, context);
  uintptr_t twin =
      number == SIGSEGV && event.address == (uintptr_t)*next_instruction ? redirect(event) : 0;
  if (twin) {
    *next_instruction = twin;
    return;
  }
  fflush_unlocked(stdout);
  flush_images();
  raise_event(&event);
  _exit(FAILURE_STATUS);
}

static void on_kernel_exit(int status, UNUSED void *nothing) {
  struct event event = {.kind = EXITED, .detail = status};
  event.frame_count = tofrom_backtrace((uintptr_t)CALLER, event.frames, MAX_FRAMES);
  fflush(stdout);
  raise_event(&event);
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
