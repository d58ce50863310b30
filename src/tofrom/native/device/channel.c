#include "channel.h"

#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

_Static_assert(sizeof(struct channel) <= CHANNEL_SIZE, "channels overlap");

enum { SERVER_STACK_SIZE = 64 << 20, QUICK_SPINS = 64, SPIN_NANOSECONDS = 100000 };
enum { SWITCH_NANOSECONDS = 1500, CROWDED_NANOSECONDS = 500000, CROWDED_SKIPS = 1000 };

static int lifelines[MAX_DEVICES];
static int lifeline_count;

static pthread_mutex_t event_lock = PTHREAD_MUTEX_INITIALIZER;
static struct channel *busy[MAX_CHANNELS];
static THREAD_LOCAL struct channel *own_channel;

static void post(struct channel *channel, enum state state) {
  channel->state = state;
  if (channel->sleepers) syscall(SYS_futex, &channel->state, FUTEX_WAKE, INT32_MAX, NULL);
}

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static bool is_my_turn(uint32_t state, bool host) { return (state == REQUEST) != host; }

/* Spinning saves a wake-up when the answer is near, and yielding lends the core to the kernel's
   threads meanwhile. A thread whose spins do not pay goes straight to sleep for a while: longest
   when a yield shows that other programs want the core, since they keep it for milliseconds. */
static bool spin(struct channel *channel, bool host) {
  static THREAD_LOCAL unsigned misses, skips;
  static THREAD_LOCAL bool shares_core; /* the last yield ran another thread, so yield at once */
  if (skips) {
    skips--;
    return false;
  }
  for (int64_t start = 0;;) {
    for (int i = 0; i < (shares_core ? 1 : QUICK_SPINS); i++) {
      if (is_my_turn(channel->state, host)) {
        misses = 0;
        return true;
      }
      __builtin_ia32_pause();
    }
    int64_t last = now();
    if (!start) start = last;
    sched_yield();
    int64_t time = now();
    shares_core = time - last > SWITCH_NANOSECONDS;
    if (time - last > CROWDED_NANOSECONDS) {
      skips = CROWDED_SKIPS;
      return false;
    }
    if (time - start > SPIN_NANOSECONDS) break;
  }
  if (misses < 8) misses++;
  skips = (1u << misses) / 4;
  return false;
}

static bool has_hung_up(int lifeline) {
  struct pollfd end = {lifeline, POLLIN, 0};
  return lifeline >= 0 && poll(&end, 1, 0) > 0;
}

/* The device does not watch the lifeline here: its main thread does. */
static enum state await(struct channel *channel, bool host, int lifeline) {
  static const struct timespec patience = {0, 100000000};
  if (spin(channel, host)) return channel->state;
  uint32_t state;
  channel->sleepers++;
  while (!is_my_turn(state = channel->state, host)) {
    if (syscall(SYS_futex, &channel->state, FUTEX_WAIT, state, host ? &patience : NULL) &&
        has_hung_up(lifeline) && channel->state == state) {
      state = DEAD;
      break;
    }
  }
  channel->sleepers--;
  return state;
}

/* Send the request or the reply that the channel holds, and wait for the device's next word. */
EXPORT int64_t tofrom_exchange(struct channel *channel, int lifeline) {
  post(channel, REQUEST);
  return await(channel, true, lifeline);
}

static struct channel **slot_of(struct channel *channel) {
  return &busy[(uintptr_t)channel / CHANNEL_SIZE % MAX_CHANNELS];
}

/* libomp's workers have no channel of their own, but any waiting host thread can answer. */
int64_t send_event(const struct event *event) {
  pthread_mutex_lock(&event_lock);
  struct channel *channel = own_channel;
  for (int i = 0; !channel && i < MAX_CHANNELS; i++) channel = busy[i];
  int64_t reply = 0;
  if (channel) {
    channel->event = *event;
    post(channel, EVENT);
    await(channel, false, -1);
    reply = channel->result;
  }
  pthread_mutex_unlock(&event_lock);
  return reply;
}

static void *serve(void *argument) {
  struct channel *channel = own_channel = argument;
  tofrom_use_signal_stack();
  for (;;) {
    await(channel, false, -1);
    __atomic_store_n(slot_of(channel), channel, __ATOMIC_RELEASE);
    tofrom_perform(channel);
    pthread_mutex_lock(&event_lock);
    *slot_of(channel) = NULL;
    pthread_mutex_unlock(&event_lock);
    post(channel, DONE);
  }
  return NULL;
}

int64_t tofrom_serve(struct channel *channel) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, SERVER_STACK_SIZE);
  pthread_attr_setguardsize(&attributes, 1 << 20);
  int error = pthread_create(&thread, &attributes, serve, channel);
  pthread_attr_destroy(&attributes);
  return error;
}

EXPORT void tofrom_keep_lifeline(int lifeline) { lifelines[lifeline_count++] = lifeline; }

void close_lifelines(void) {
  while (lifeline_count) close(lifelines[--lifeline_count]);
}
