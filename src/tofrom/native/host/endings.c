/* What must outlast a run that ends badly: its counts, and its profile. */
#include "host/endings.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/crossing.h"

static int64_t own_tally[TALLY_WORDS], *shared_tally;

/* `tofrom run` makes the file. */
EXPORT int64_t *tofrom_open_tally(const char *path) {
  int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
  void *mapped = file < 0 ? MAP_FAILED
                          : mmap(NULL, sizeof own_tally, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (file >= 0) close(file);
  if (mapped != MAP_FAILED) shared_tally = mapped;
  return own_tally;
}

void tofrom_count(int what, int64_t more) {
  __atomic_fetch_add(&own_tally[what], more, __ATOMIC_RELAXED);
  if (shared_tally) __atomic_fetch_add(&shared_tally[what], more, __ATOMIC_RELAXED);
}

/* A handler cannot run Python, so it wakes a thread that can. */
enum { PATIENCE_IN_HUNDREDTHS = 1000 };
static sem_t signalled;
static pid_t keeper;
static volatile sig_atomic_t received, is_saved, is_awaited;

static void *save_when_signalled(UNUSED void *nothing) {
  while (sem_wait(&signalled)) continue;
  if (can_cross()) PYTHON(end_by_signal, received);
  is_saved = true;
  if (!is_awaited) kill(getpid(), received);
  return NULL;
}

static bool wake_keeper(int number) {
  if (keeper != getpid() || received) return false;
  received = number;
  return !sem_post(&signalled);
}

void save_before_dying(int number) {
  is_awaited = true;
  if (!can_cross() || !wake_keeper(number)) return;
  for (int i = 0; i < PATIENCE_IN_HUNDREDTHS && !is_saved; i++) usleep(10000);
}

static void on_crash(int number) {
  save_before_dying(number);
  raise(number);
}

/* This thread may hold a lock that the keeper needs, so it goes on meanwhile. */
static void on_request(int number) {
  if (!wake_keeper(number)) raise(number);
}

static void catch_if_fatal(int number, void (*handler)(int)) {
  struct sigaction current, ours = {.sa_handler = handler, .sa_flags = SA_RESETHAND | SA_RESTART};
  if (!sigaction(number, NULL, &current) && current.sa_handler == SIG_DFL) sigaction(number, &ours, NULL);
}

EXPORT void tofrom_save_on_signals(void) {
  static const int requests[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU};
  static const int crashes[] = {SIGABRT, SIGFPE, SIGILL};
  sigset_t all, before;
  pthread_t thread;
  sem_init(&signalled, 0, 0);
  sigfillset(&all);
  sigdelset(&all, SIGSEGV); /* Python reads through pointers that may dangle */
  sigdelset(&all, SIGBUS);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  if (!pthread_create(&thread, NULL, save_when_signalled, NULL)) keeper = getpid();
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) catch_if_fatal(requests[i], on_request);
  for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++) catch_if_fatal(crashes[i], on_crash);
}
