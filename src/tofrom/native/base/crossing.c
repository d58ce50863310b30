#include "base/crossing.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/channel.h"

/* Taken before the GIL and released after it. It makes each construct one step. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool inside;
static THREAD_LOCAL bool locked_for_fork;
static const struct bridge *bridge;
static bool forked;
static int error_status = -1, exit_status;
static _Atomic enum { RUNNING, DESTRUCTORS, LAST_STEP } exit_stage;
static THREAD_LOCAL bool calls_exit;

const struct bridge *(*start_python)(void);
int device_count;
bool finished;

/* A tool's callback runs in the middle of a construct, which must stay one step. So the routines
   that it calls find the lock taken for them, and cannot give it up. */
static THREAD_LOCAL int callbacks;
void begin_callback(void) { callbacks++; }
void end_callback(void) { callbacks--; }

void tofrom_lock(void) {
  if (!callbacks) pthread_mutex_lock(&lock);
}

void tofrom_unlock(void) {
  if (!callbacks) pthread_mutex_unlock(&lock);
}

bool can_cross(void) { return bridge && !inside && !forked && !finished; }

/* A Python program may come here with the GIL, which the lock's holder could be waiting for. */
static void enter(void) {
  if (!pthread_mutex_trylock(&lock)) return;
  if (bridge)
    bridge->without_gil(tofrom_lock);
  else
    tofrom_lock();
}

/* Once one thread is in `exit`, another that went on offloading would find libomp torn down.
   It waits here, but not for ever while a destructor could be waiting to join it. */
static void give_way_to_exit(void) {
  static THREAD_LOCAL int waits;
  while (exit_stage != RUNNING && !calls_exit && (exit_stage == LAST_STEP || waits++ < 200))
    usleep(10000);
}

static _Atomic int threads_asking_openmp;

/* Either this sees that the exit has begun, or the exit sees the count and waits for the answer. */
int default_device(void) {
  threads_asking_openmp++;
  if (exit_stage != RUNNING) {
    threads_asking_openmp--;
    give_way_to_exit();
    threads_asking_openmp++;
  }
  int device = OPENMP(omp_get_default_device, int, void)();
  threads_asking_openmp--;
  return device;
}

/* The wait has an end, since a forked child may have inherited the count. */
EXPORT void tofrom_begin_exit(void) {
  calls_exit = true;
  exit_stage = DESTRUCTORS;
  for (int waits = 0; threads_asking_openmp && waits < 1000; waits++) usleep(1000);
}

/* A library registers inside dlopen, under the loader's lock. In a Python program, the thread that
   holds our lock may need that one for an import. So a library never waits: whoever crosses next
   tells Python. */
static struct arrival {
  int64_t registration;
  struct arrival *earlier;
} *_Atomic arrivals;

/* Only the lock's holder takes arrivals, oldest first. Others only add to the front. */
static int64_t take_arrival(void) {
  struct arrival *oldest = arrivals, *newer = NULL;
  while (!oldest->earlier && !atomic_compare_exchange_strong(&arrivals, &oldest, NULL)) continue;
  for (; oldest->earlier; oldest = oldest->earlier) newer = oldest;
  if (newer) newer->earlier = NULL;
  int64_t registration = oldest->registration;
  free(oldest);
  return registration;
}

static void prepare_python(void) {
  static struct handler after_fork = HANDLER(after_fork), arrived = HANDLER(register_library);
  if (!bridge) bridge = start_python();
  if (forked) {
    forked = false;
    bridge->after_fork();
    bridge->call(&after_fork, 1, &(int64_t){0});
  }
  while (arrivals) bridge->call(&arrived, 1, &(int64_t){take_arrival()});
}

void register_library(void *registration) {
  struct arrival *arrival = malloc(sizeof *arrival);
  if (!arrival) fail("out of memory");
  *arrival = (struct arrival){WORD(registration), arrivals};
  while (!atomic_compare_exchange_weak(&arrivals, &arrival->earlier, arrival)) continue;
  if (inside) return;
  if (!bridge)
    tofrom_lock();
  else if (pthread_mutex_trylock(&lock))
    return;
  int saved_errno = errno;
  inside = true;
  prepare_python();
  tofrom_unlock();
  inside = false;
  errno = saved_errno;
}

int64_t cross(struct handler *handler, int count, const int64_t *words) {
  if (this_device >= 0) refuse_in_kernel(handler->name);
  if (callbacks) return bridge->call(handler, count, words);
  if (inside) fail("%s was called from inside the runtime", handler->name);
  int saved_errno = errno;
  inside = true;
  enter();
  prepare_python();
  int64_t result = bridge->call(handler, count, words);
  tofrom_unlock();
  inside = false;
  give_way_to_exit();
  errno = saved_errno;
  return result;
}

void cross_for_the_last_time(void *trap) {
  static struct handler handler = HANDLER(host_trap);
  if (!bridge || forked || finished) return;
  if (inside)
    bridge->call(&handler, 1, &(int64_t){WORD(trap)});
  else
    cross(&handler, 1, &(int64_t){WORD(trap)});
}

void tofrom_under_lock(void (*work)(void *), void *argument) {
  if (!can_cross()) return;
  inside = true;
  enter();
  work(argument);
  tofrom_unlock();
  inside = false;
}

char device_names[MAX_DEVICES][32];

void tofrom_set_devices(int count, const char *back_end) {
  for (int device = 0; device < count; device++)
    snprintf(device_names[device], sizeof *device_names, "%s-%d", back_end, device);
  device_count = count;
}

EXPORT void tofrom_set_error_status(int status) { error_status = status; }
EXPORT void tofrom_set_finished(void) { finished = true; }

static void before_fork(void) {
  locked_for_fork = !inside;
  if (locked_for_fork) enter();
}

static void in_parent(void) {
  if (locked_for_fork) tofrom_unlock();
}

/* The devices and the findings so far are the parent's. */
static void in_child(void) {
  in_parent();
  forked = bridge != NULL;
  error_status = -1;
  close_lifelines();
}

/* A Python program calls this itself, because its interpreter ends before the process does. */
EXPORT void tofrom_end_program(void) {
  if (can_cross()) PYTHON(end_program, exit_status);
}

static void at_exit(int status, UNUSED void *nothing) {
  exit_status = status & 0xff;
  calls_exit = true;
  exit_stage = LAST_STEP;
  tofrom_end_program();
  if (error_status < 0) return;
  fflush(NULL);
  _exit(error_status);
}

/* Registered this early, at_exit runs after every destructor, any of which may offload. */
__attribute__((constructor)) static void prepare(void) {
  on_exit(at_exit, NULL);
  pthread_atfork(before_fork, in_parent, in_child);
}
