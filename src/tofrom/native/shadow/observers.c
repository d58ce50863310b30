#include "shadow/observers.h"

#include <pthread.h>

#include "shadow/probes.h"

THREAD_LOCAL const struct access_observer *access_observer;
struct pending_observer pending_observer;
void (*probe_observer)(uintptr_t begin, uintptr_t end, enum touch touch);
THREAD_LOCAL bool works_for_library;
_Atomic int footprint_makers;

void want_every_access(bool wanted) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static int requests;
  pthread_mutex_lock(&lock);
  requests += wanted ? 1 : -1;
  *(volatile bool *)EVERY_ACCESS_FLAG = requests > 0;
  pthread_mutex_unlock(&lock);
}
