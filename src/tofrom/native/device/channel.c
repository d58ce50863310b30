#include "channel.h"

#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "kernels.h"

_Static_assert(sizeof(struct channel) <= CHANNEL_SIZE, "channels overlap");

enum { SERVER_STACK_SIZE = 64 << 20, QUICK_SPINS = 64, SPIN_NANOSECONDS = 500000 };
enum { SWITCH_NANOSECONDS = 1500, CROWDED_NANOSECONDS = 500000, CROWDED_SKIPS = 1000 };

static int lifelines[MAX_DEVICES];
static int lifeline_count;

/* A server's lock lets one trap at a time use its channel, and only while a request is open. */
static struct server {
  pthread_mutex_t lock;
  struct channel *busy;
} servers[MAX_CHANNELS];
static THREAD_LOCAL struct channel *own_channel;

static void post(struct channel *channel, uint32_t state) {
  channel->state = state;
  if (channel->sleepers) syscall(SYS_futex, &channel->state, FUTEX_WAKE, INT32_MAX, NULL);
}

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static bool is_my_turn(uint32_t state, bool host) { return (state == STATE_REQUESTED) != host; }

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
static uint32_t await(struct channel *channel, bool host, int lifeline) {
  static const struct timespec patience = {0, 100000000};
  if (spin(channel, host)) return channel->state;
  uint32_t state;
  channel->sleepers++;
  while (!is_my_turn(state = channel->state, host)) {
    if (syscall(SYS_futex, &channel->state, FUTEX_WAIT, state, host ? &patience : NULL) &&
        has_hung_up(lifeline) && channel->state == state) {
      state = STATE_DEAD;
      break;
    }
  }
  channel->sleepers--;
  return state;
}

/* Send the request or the reply that the channel holds, and wait for the device's next word. */
EXPORT int64_t tofrom_exchange(struct channel *channel, int lifeline) {
  post(channel, STATE_REQUESTED);
  return await(channel, true, lifeline);
}

static struct server *server_of(struct channel *channel) {
  return &servers[(uintptr_t)channel / CHANNEL_SIZE % MAX_CHANNELS];
}

/* The channel of the launch with this tag. A thread without a tag gets any running kernel's. */
static struct channel *channel_of_launch(int64_t tag) {
  for (int i = 0; i < MAX_CHANNELS; i++) {
    struct channel *channel = __atomic_load_n(&servers[i].busy, __ATOMIC_ACQUIRE);
    if (channel && channel->request == REQUEST_RUN &&
        (!tag || ((const struct launch *)channel->arguments)->tag == tag))
      return channel;
  }
  return NULL;
}

/* libomp's workers have no channel of their own, so they use that of the kernel they work for. */
int64_t send_trap(struct trap *trap) {
  struct channel *channel = own_channel ?: channel_of_launch(trap->launch);
  if (!channel) return 0;
  struct server *server = server_of(channel);
  int64_t reply = 0;
  pthread_mutex_lock(&server->lock);
  if (server->busy) {
    channel->trap = *trap;
    post(channel, STATE_TRAPPED);
    await(channel, false, -1);
    reply = channel->result;
    trap->muted_begin = channel->trap.muted_begin;
    trap->muted_end = channel->trap.muted_end;
  }
  pthread_mutex_unlock(&server->lock);
  return reply;
}

static void *serve(void *argument) {
  struct channel *channel = own_channel = argument;
  struct server *server = server_of(channel);
  tofrom_use_signal_stack();
  for (;;) {
    await(channel, false, -1);
    __atomic_store_n(&server->busy, channel, __ATOMIC_RELEASE);
    tofrom_perform(channel);
    pthread_mutex_lock(&server->lock);
    __atomic_store_n(&server->busy, NULL, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&server->lock);
    post(channel, STATE_DONE);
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

void serve_or_refuse(struct channel *channel) {
  int error = tofrom_serve(channel);
  if (!error) return;
  await(channel, false, -1);
  channel->trap = (struct trap){.kind = TRAP_NO_SERVER, .detail = error};
  post(channel, STATE_TRAPPED);
}

EXPORT void tofrom_keep_lifeline(int lifeline) { lifelines[lifeline_count++] = lifeline; }

void close_lifelines(void) {
  while (lifeline_count) close(lifelines[--lifeline_count]);
}
