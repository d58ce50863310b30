/* Checked code calls a hook at each atomic or volatile read, and these are counted. Other code is
   interrupted by a timer. Either way a strand gives way only if it seems to be getting nowhere. */
#include "kernel/spinning.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "arch/signals.h"
#include "base/images.h"
#include "base/traps.h"
#include "kernel/teams.h"
#include "shadow/shadow.h"

/* A read that finds what the last two found counts for more than one that may be part of a scan. */
enum { POLLS_PER_TURN = 16384, VAIN_POLL = 256 };

THREAD_LOCAL int held_library_locks;

static void end_turn(unsigned vain_turns) {
  if (held_library_locks) return;
  note_vain_turns(vain_turns);
  give_way();
}

static inline void count_polls(struct team *team, unsigned polls) {
  if ((team->polls += polls) < POLLS_PER_TURN) return;
  team->polls = 0;
  end_turn(1);
}

void poll_in_vain(void) { count_polls(SELF->team, VAIN_POLL); }

FOLLOWS_PROGRAM_POINTER
static void poll_address(const void *address, size_t size) {
  if (!running_context) return;
  struct team *team = running_context->team;
  uint64_t value =
      size >= 4 ? *(const volatile uint32_t *)address : *(const volatile uint8_t *)address;
  bool is_repeat = (uintptr_t)address == team->polled_address && value == team->polled_value;
  team->repeats = is_repeat ? team->repeats + 1 : 0;
  team->polled_address = (uintptr_t)address;
  team->polled_value = value;
  count_polls(team, team->repeats > 1 ? VAIN_POLL : 1);
}

EXPORT void __tofrom_volatile_load(const void *address, size_t size) {
  poll_address(address, size);
  check_load((uintptr_t)address, size, CALLER);
}

static inline void load_atomically(const void *address, size_t size, bool acquires, void *caller) {
  poll_address(address, size);
  TELL(read_atomically((uintptr_t)address, acquires));
  check_atomic_load((uintptr_t)address, size, caller);
}

EXPORT void __tofrom_atomic_load(const void *address, size_t size) {
  load_atomically(address, size, false, CALLER);
}

EXPORT void __tofrom_acquiring_load(const void *address, size_t size) {
  load_atomically(address, size, true, CALLER);
}

EXPORT void __tofrom_atomic_store(const void *address, size_t size) {
  check_atomic_store((uintptr_t)address, size, CALLER);
  TELL(wrote_atomically((uintptr_t)address, false));
}

EXPORT void __tofrom_releasing_store(const void *address, size_t size) {
  check_atomic_store((uintptr_t)address, size, CALLER);
  TELL(wrote_atomically((uintptr_t)address, true));
}

EXPORT void __tofrom_fence(void) {
  if (running_context) count_polls(running_context->team, VAIN_POLL / 16);
  TELL(fenced());
}

static void flush(void) {
  atomic_thread_fence(memory_order_seq_cst);
  __tofrom_fence();
}
STAND_IN(__kmpc_flush, flush);

/* A thread that sleeps is most likely waiting, and uses no time that the timer would count. */
#define BEFORE_SLEEP(name, parameters, arguments)                                                  \
  static int before_##name parameters {                                                            \
    if (running_context) call_for_help(), end_turn(POLLS_PER_TURN);                                \
    return name arguments;                                                                         \
  }                                                                                                \
  STAND_IN(name, before_##name)
BEFORE_SLEEP(sched_yield, (void), ());
BEFORE_SLEEP(sleep, (unsigned seconds), (seconds));
BEFORE_SLEEP(usleep, (useconds_t time), (time));
BEFORE_SLEEP(nanosleep, (const struct timespec *time, struct timespec *left), (time, left));

/* Debuggers pass this signal on in silence. The slow timer counts the worker's processor time, so
   it never wakes an idle one. The quick one is set once a strand has been seen to spin. */
enum { TICK = SIGURG, SLOW_NANOSECONDS = 4000000, QUICK_NANOSECONDS = 50000, KEPT_STATES = 8 };
/* A loop may also count while it waits, and then looks like one that computes. So a kernel that
   has no hooks gives way after a second in any case, and then ever sooner. */
enum { LONGEST_TURN_IN_TICKS = 250, LONG_TURN_WEIGHT = 8, SPIN_WEIGHT = 64 };

static THREAD_LOCAL struct spin_watch {
  timer_t slow, quick;
  bool has_quick, has_seen_spinning;
  uint64_t advances, states[KEPT_STATES];
  unsigned ticks, repeats, longest_turn;
} *watch;
static struct sigaction earlier_action;

static bool make_timer(clockid_t clock, timer_t *timer) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK};
  event.sigev_value.sival_ptr =
      &earlier_action; /* which tells our ticks from the program's signals */
  event._sigev_un._tid = gettid();
  return !timer_create(clock, &event, timer);
}

static void tick_again_soon(void) {
  if (!watch->has_quick && !(watch->has_quick = make_timer(CLOCK_MONOTONIC, &watch->quick))) return;
  timer_settime(watch->quick, 0, &(struct itimerspec){.it_value = {0, QUICK_NANOSECONDS}}, NULL);
}

static bool repeats_itself(const ucontext_t *context) {
  if (watch->advances != worker->advances) watch->ticks = watch->repeats = 0;
  watch->advances = worker->advances;
  uint64_t state = hash_of_state(context);
  bool is_known = false;
  for (unsigned i = 0; i < smaller(watch->ticks, KEPT_STATES); i++)
    is_known |= watch->states[i] == state;
  watch->states[watch->ticks++ % KEPT_STATES] = state;
  return (watch->repeats += is_known) >= (watch->has_seen_spinning ? 1 : 2);
}

/* This runs on the strand's own stack, so it can switch to another. The kernel's own code holds
   none of our locks, so it is interrupted nowhere else. */
static void on_tick(int number, siginfo_t *info, void *context) {
  if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &earlier_action) {
    if (earlier_action.sa_handler != SIG_DFL && earlier_action.sa_handler != SIG_IGN)
      earlier_action.sa_sigaction(number, info, context);
    return;
  }
  if (!launch_tag || held_library_locks || !image_at(instruction_of(context))) return;
  int saved_errno = errno;
  call_for_help();
  if (repeats_itself(context)) {
    watch->has_seen_spinning = true;
    tick_again_soon();
    end_turn(SPIN_WEIGHT);
  } else if (watch->ticks >= watch->longest_turn &&
             !(running_context->team->launch->style & STYLE_POLLS)) {
    watch->longest_turn = watch->longest_turn / 2 + 2;
    end_turn(LONG_TURN_WEIGHT);
  } else if (watch->has_seen_spinning && watch->ticks < KEPT_STATES) {
    tick_again_soon();
  }
  errno = saved_errno;
}

static void catch_ticks(void) {
  struct sigaction action = {.sa_sigaction = on_tick,
                             .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART};
  sigaction(TICK, &action, &earlier_action);
}

void watch_for_spinning(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!watch) {
    pthread_once(&once, catch_ticks);
    watch = zeroed(sizeof *watch);
    sigset_t ticks;
    sigemptyset(&ticks);
    sigaddset(&ticks, TICK);
    pthread_sigmask(SIG_UNBLOCK, &ticks, NULL);
    struct itimerspec period = {{0, SLOW_NANOSECONDS}, {0, SLOW_NANOSECONDS}};
    if (make_timer(CLOCK_THREAD_CPUTIME_ID, &watch->slow))
      timer_settime(watch->slow, 0, &period, NULL);
  }
  watch->has_seen_spinning = false;
  watch->longest_turn = LONGEST_TURN_IN_TICKS;
}
