/* Things that happen in the middle of the program's own code, which Python must judge. */
#pragma once
#include <signal.h>

#include "../common.h"

/* One of the two accesses of a race. races/strands.h explains the numbers. */
struct party {
  uintptr_t site;
  int64_t how, team, thread, task, first_iteration, last_iteration;
};
CHECK_WORDS(party, PARTY_WORDS);

/* layout.py lists the kinds, and what the fields mean for each. */
struct trap {
  int64_t kind;
  uintptr_t address;
  size_t size;
  uintptr_t detail;
  uintptr_t stack;
  int64_t launch; /* the tag of the kernel that this thread works for, or 0 */
  uintptr_t muted_begin, muted_end; /* Python may set these when it replies REPLY_MUTE */
  int64_t frame_count;
  uintptr_t frames[MAX_FRAMES];
  struct party parties[2];
  int64_t thread; /* by the system's number, for a debugger */
  int64_t called_frames; /* of a crash: how many innermost frames may be to blame for it */
};
CHECK_OFFSET(trap, muted_begin, TRAP_MUTED_RANGE);
CHECK_OFFSET(trap, frames, TRAP_FRAMES);
CHECK_OFFSET(trap, parties, TRAP_PARTIES);
CHECK_OFFSET(trap, thread, TRAP_THREAD);
CHECK_OFFSET(trap, called_frames, TRAP_THREAD + 8);

/* Wait for Python's reply, from whichever process this is. Fills in `launch` and `thread`. */
int64_t raise_trap(struct trap *trap);
/* The same, from the thread that serves a launch. */
int64_t raise_kernel_trap(struct trap *trap);

struct trap signal_trap(int number, const siginfo_t *info, const ucontext_t *context);

/* In a device process, turn every crash into a trap. */
void catch_kernel_faults(void);
EXPORT void tofrom_use_signal_stack(void);
