#include "process.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "../runtime/crossing.h"
#include "../runtime/debugger.h"
#include "channel.h"
#include "first_stack.h"
#include "images.h"

static uintptr_t memory_base(void) { return DEVICE_BASE + this_device * DEVICE_SPAN; }

static void map_shared(uintptr_t address, size_t size) {
  if (mmap((void *)address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, memory_file,
           address) == MAP_FAILED)
    fail("device %d cannot map its memory: %s", this_device, strerror(errno));
}

void reach_memory(size_t size) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static _Atomic size_t reached = 1 << 20; /* nothing is handed out below this */
  if (size <= reached) return;
  pthread_mutex_lock(&lock);
  if (size > reached) {
    map_shared(memory_base() + reached, size - reached);
    reached = size;
  }
  pthread_mutex_unlock(&lock);
}

/* An image that was built with --coverage would do this in a destructor, and we run none. */
static void save_coverage(struct image *image) {
  void (*dump)(void) = dlsym(image->handle, "__gcov_dump");
  if (dump && device_of_code((uintptr_t)dump) >= 0) dump();
}

/* Each byte on the lifeline asks for a channel's server. Its end means that the host is gone. */
static void follow_lifeline(void) {
  uintptr_t channels = memory_base() + DEVICE_SPAN - MAX_CHANNELS * CHANNEL_SIZE;
  map_shared(channels, MAX_CHANNELS * CHANNEL_SIZE);
  unsigned char number;
  ssize_t count;
  while ((count = read(LIFELINE, &number, 1)) > 0 || (count < 0 && errno == EINTR)) {
    if (count > 0) serve_or_refuse((void *)(channels + number * CHANNEL_SIZE));
  }
  for_each_image(save_coverage);
  tofrom_tell_debugger("device-ends");
  _exit(0);
}

static char *openmp_path;

static void serve_the_host(void) {
  give_up_first_stack();
  if (!dlopen(openmp_path, RTLD_LAZY | RTLD_GLOBAL)) fail("%s", dlerror());
  /* The first backtrace loads a library, which a signal handler must not do. */
  void *frame;
  backtrace(&frame, 1);
  OPENMP(omp_get_max_threads, int, void)();
  tofrom_remove_openmp_file();
  catch_kernel_faults();
  follow_lifeline();
}

int tofrom_device_main(char **arguments) {
  this_device = atoi(arguments[0]);
  tofrom_set_devices(atoi(arguments[1]), arguments[3]);
  memory_file = MEMORY_FILE;
  openmp_path = strdup(arguments[2]);

  static char stack[1 << 18];
  static ucontext_t elsewhere;
  getcontext(&elsewhere);
  elsewhere.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&elsewhere, serve_the_host, 0);
  return setcontext(&elsewhere);
}
