#include "base/threads.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { GUARD_SIZE = 1 << 20, SIGNAL_STACK_SIZE = 1 << 20, SMALLEST_STACK = 1 << 18 };

int start_thread(void *(*function)(void *), void *argument, size_t stack_size) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  pthread_attr_setguardsize(&attributes, GUARD_SIZE);
  int error = pthread_create(&thread, &attributes, function, argument);
  pthread_attr_destroy(&attributes);
  return error;
}

void use_signal_stack(void) {
  stack_t stack = {.ss_size = SIGNAL_STACK_SIZE};
  stack.ss_sp = mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stack.ss_sp != MAP_FAILED) sigaltstack(&stack, NULL);
}

size_t affordable_stack_size(size_t usual, size_t stacks) {
  struct rlimit limit;
  getrlimit(RLIMIT_AS, &limit);
  size_t size = smaller(usual, limit.rlim_cur / 4 / stacks) & -PAGE_SIZE;
  return size < SMALLEST_STACK ? SMALLEST_STACK : size;
}
