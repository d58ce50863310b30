/* What a device does for each request that the host can make. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../runtime/faults.h"
#include "channel.h"
#include "images.h"
#include "kernels.h"
#include "process.h"

enum { POPULATE_READ = 22 }; /* which older C libraries do not name */

static void fill(void *context) {
  const int64_t *words = context;
  memset((void *)words[0], words[1], words[2]);
}

static int64_t perform(int request, int64_t *words) {
  switch (request) {
  case REQUEST_RUN:
    run_kernel((const struct launch *)words);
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
  case REQUEST_MAP_PAGES: /* only a hint, which Linux takes from 5.14 on */
    return madvise((void *)words[0], words[1], POPULATE_READ);
  }
  return 0;
}

/* A device process prints into a file, which the host then prints in its own turn. */
void tofrom_perform(struct channel *channel) {
  if (this_device >= 0) reach_memory(channel->memory_size);
  else if (images_print_fortran()) flush_host_fortran(); /* an image has its own Fortran runtime */
  int64_t result = perform(channel->request, channel->arguments);
  flush_images();
  if (this_device >= 0) {
    flockfile(stdout); /* or another kernel could be halfway through a line */
    if (__fpending(stdout)) fflush(stdout);
    channel->output_size = lseek(STDOUT_FILENO, 0, SEEK_CUR);
    funlockfile(stdout);
  }
  channel->result = result;
}
