#include "device/server.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/guarded.h"
#include "base/threads.h"
#include "device/launches.h"
#include "device/loading.h"
#include "device/process.h"

static void fill(void *context) {
  const int64_t *words = context;
  memset((void *)words[0], words[1], words[2]);
}

/* Map part of a file of the host's at the address that is its offset. Returns an error number. */
static int64_t share(uintptr_t address, size_t size, const char *path) {
  int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return errno;
  void *mapped = mmap((void *)address, size, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_NORESERVE | MAP_FIXED_NOREPLACE, file, address);
  int error = mapped == MAP_FAILED ? errno : 0;
  close(file);
  return error;
}

static int64_t perform(int request, int64_t *words) {
  switch (request) {
  case REQUEST_RUN:
    perform_launch((const struct launch *)words);
    return 0;
  case REQUEST_CONFIGURE:
    configure_device(words[0], (const struct device_settings *)&words[1]);
    return 0;
  case REQUEST_LOAD:
    return (intptr_t)load_image((void *)words[0], words[1], words[2], (struct image *)words);
  case REQUEST_UNLOAD:
    unload_image((struct image *)words[0]);
    return 0;
  case REQUEST_FIND:
    return (intptr_t)dlsym(((struct image *)words[0])->handle, (const char *)&words[1]);
  case REQUEST_COPY:
    return tofrom_copy((void *)words[0], (void *)words[1], words[2]);
  case REQUEST_FILL:
    return guarded(fill, words);
  case REQUEST_SHARE:
    return share(words[0], words[1], (const char *)&words[2]);
  case REQUEST_MAP_PAGES:
    return madvise((void *)words[0], words[1], POPULATE_READ);
  }
  return 0;
}

void tofrom_perform(struct channel *channel) {
  if (this_device >= 0) reach_memory(channel->memory_size);
  channel->result = perform(channel->request, channel->arguments);
}

static void *serve(void *channel) {
  use_signal_stack();
  for (;;) {
    await_request(channel);
    tofrom_perform(channel);
    finish_request(channel);
  }
  return NULL;
}

int64_t tofrom_serve(struct channel *channel) {
  return start_thread(serve, channel, KERNEL_STACK_SIZE);
}

void serve_or_refuse(struct channel *channel) {
  int error = tofrom_serve(channel);
  if (error) refuse_request(channel, error);
}
