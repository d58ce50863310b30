#include "base/channel.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

#include "base/fortran_output.h"
#include "base/waits.h"

_Static_assert(sizeof(struct channel) <= CHANNEL_SIZE, "channels overlap");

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
  if (channel->sleepers) wake_all(&channel->state);
}

static bool is_my_turn(uint32_t state, bool host) { return (state == STATE_REQUESTED) != host; }
static bool is_answered(void *channel) { return is_my_turn(((struct channel *)channel)->state, true); }
static bool is_asked(void *channel) { return !is_answered(channel); }

static bool has_hung_up(int lifeline) {
  struct pollfd end = {lifeline, POLLIN, 0};
  return lifeline >= 0 && poll(&end, 1, 0) > 0;
}

/* The device does not watch the lifeline here: its main thread does. */
static uint32_t await(struct channel *channel, bool host, int lifeline) {
  static const struct timespec nap = {0, 100000000};
  static THREAD_LOCAL struct patience patience;
  if (spin(&patience, host ? is_answered : is_asked, channel)) return channel->state;
  uint32_t state;
  channel->sleepers++;
  while (!is_my_turn(state = channel->state, host)) {
    if (!sleep_while(&channel->state, state, host ? &nap : NULL) &&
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
  if (channel->state != STATE_TRAPPED) flush_host_and_images(); /* it may have trapped in a print */
  post(channel, STATE_REQUESTED);
  uint32_t state = await(channel, true, lifeline);
  if (state == STATE_DONE) flush_host_and_images();
  return state;
}

static struct server *server_of(struct channel *channel) {
  return &servers[(uintptr_t)channel / CHANNEL_SIZE % MAX_CHANNELS];
}

/* The channel of the launch with this tag. A thread without a tag gets any running kernel's. */
static struct channel *channel_of_launch(int64_t tag) {
  for (int i = 0; i < MAX_CHANNELS; i++) {
    struct channel *channel = __atomic_load_n(&servers[i].busy, __ATOMIC_ACQUIRE);
    if (channel && channel->request == REQUEST_RUN && (!tag || channel->arguments[LAUNCH_TAG] == tag))
      return channel;
  }
  return NULL;
}

/* A device's process prints into a file, which the host then prints in its own turn. The file may
   end halfway through another kernel's line, so the host is told how much of it is whole. */
static int64_t whole_output_size(void) {
  if (this_device < 0) return 0;
  flockfile(stdout);
  if (__fpending(stdout)) fflush(stdout);
  int64_t size = lseek(STDOUT_FILENO, 0, SEEK_CUR);
  funlockfile(stdout);
  return size;
}

/* A kernel's other threads have no channel of their own, so they use the kernel's. */
int64_t send_trap(struct trap *trap) {
  struct channel *channel = own_channel ?: channel_of_launch(trap->launch);
  if (!channel) return 0;
  struct server *server = server_of(channel);
  int64_t reply = 0, output_size = whole_output_size();
  pthread_mutex_lock(&server->lock);
  if (server->busy) {
    channel->trap = *trap;
    channel->output_size = output_size;
    post(channel, STATE_TRAPPED);
    await(channel, false, -1);
    reply = channel->result;
    trap->muted_begin = channel->trap.muted_begin;
    trap->muted_end = channel->trap.muted_end;
  }
  pthread_mutex_unlock(&server->lock);
  return reply;
}

void await_request(struct channel *channel) {
  await(own_channel = channel, false, -1);
  __atomic_store_n(&server_of(channel)->busy, channel, __ATOMIC_RELEASE);
}

void finish_request(struct channel *channel) {
  struct server *server = server_of(channel);
  pthread_mutex_lock(&server->lock);
  __atomic_store_n(&server->busy, NULL, __ATOMIC_RELEASE);
  pthread_mutex_unlock(&server->lock);
  /* Other requests must not wait for a kernel that is printing. */
  if (this_device >= 0 && channel->request == REQUEST_RUN) {
    flush_images();
    channel->output_size = whole_output_size();
  }
  post(channel, STATE_DONE);
}

void refuse_request(struct channel *channel, int error) {
  await(channel, false, -1);
  channel->trap = (struct trap){.kind = TRAP_NO_SERVER, .detail = error};
  post(channel, STATE_TRAPPED);
}

EXPORT void tofrom_keep_lifeline(int lifeline) { lifelines[lifeline_count++] = lifeline; }

void close_lifelines(void) {
  while (lifeline_count) close(lifelines[--lifeline_count]);
}
