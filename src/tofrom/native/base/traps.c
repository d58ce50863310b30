#include "base/traps.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "arch/calls.h"
#include "base/channel.h"
#include "base/crossing.h"
#include "base/images.h"

THREAD_LOCAL int64_t launch_tag;
THREAD_LOCAL void (*await_earlier_teams)(void);

void trace(struct trap *trap, void *caller) {
  trap->frame_count = tofrom_backtrace((uintptr_t)caller, trap->frames, MAX_FRAMES);
}

bool has_kernel_frame(const struct trap *trap) {
  for (int i = 0; i < trap->frame_count; i++)
    if (image_at(trap->frames[i])) return true;
  return false;
}

int64_t raise_kernel_trap(struct trap *trap) {
  keep_team_order();
  trap->thread = gettid();
  trap->launch = launch_tag;
  return send_trap(trap);
}

/* Under unified memory a kernel may call the host's code, whose accesses are the host's. */
int64_t raise_trap(struct trap *trap) {
  if (this_device >= 0) return raise_kernel_trap(trap);
  keep_team_order();
  trap->thread = gettid();
  trap->launch = trap->kind == TRAP_SIGNAL || has_kernel_frame(trap) ? launch_tag : 0;
  return can_cross() ? PYTHON(host_trap, WORD(trap)) : 0;
}

static bool returns_into(uintptr_t frame, const void *begin, const void *end) {
  return (uintptr_t)begin < frame && frame <= (uintptr_t)end;
}

/* A kernel's function may end in a jump, and then only the call that we made of it is left. */
void count_called_frames(struct trap *trap) {
  extern const char __start_tofrom_for_program[], __stop_tofrom_for_program[];
  for (int i = 0; i < trap->frame_count; i++) {
    uintptr_t frame = trap->frames[i];
    if (image_at(frame) || returns_into(frame, call_with_words, end_of_call_with_words)) return;
    trap->called_frames = i + 1;
    if (returns_into(frame, __start_tofrom_for_program, __stop_tofrom_for_program)) {
      trap->called_frames = 0;
      return;
    }
  }
}

struct trap signal_trap(int number, const siginfo_t *info, const ucontext_t *context) {
  struct trap trap = {.kind = TRAP_SIGNAL, .size = fault_is_write(context), .detail = number};
  /* A general protection fault comes with no address. */
  trap.address = info->si_code > 0 && info->si_code != SI_KERNEL ? (uintptr_t)info->si_addr : -1ull;
  trap.stack = stack_of(context);
  if (trap.address == instruction_of(context) && number == SIGSEGV) {
    trap.frames[trap.frame_count++] = return_address_of(context); /* a call to nowhere */
    return trap;
  }
  trap.frame_count = backtrace_of_signal(context, trap.frames, MAX_FRAMES);
  count_called_frames(&trap);
  return trap;
}

void refuse_in_kernel(const char *routine) {
  struct trap trap = {TRAP_HOST_ROUTINE, .address = WORD(routine), .size = strlen(routine)};
  trace(&trap, CALLER);
  fflush(stdout);
  if (launch_tag) raise_kernel_trap(&trap);
  else raise_trap(&trap);
  fail("a kernel called %s, which only the host can do", routine);
}
