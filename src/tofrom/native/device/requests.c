/* What a device does for each operation that the host can ask for. */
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

static int64_t perform(enum operation operation, int64_t *words) {
  switch (operation) {
  case RUN:
    run_kernel((const struct launch *)words);
    return 0;
  case LOAD:
    return (intptr_t)load_image((void *)words[0], words[1], words[2], (struct image *)words);
  case UNLOAD:
    unload_image((struct image *)words[0]);
    return 0;
  case FIND:
    return (intptr_t)dlsym(((struct image *)words[0])->handle, (const char *)&words[1]);
  case COPY:
    return tofrom_copy((void *)words[0], (void *)words[1], words[2]);
  case FILL:
    return guarded(fill, words);
  case MAP_PAGES: /* only a hint, which Linux takes from 5.14 on */
    return madvise((void *)words[0], words[1], POPULATE_READ);
  }
  return 0;
}

/* A device process prints into a file, which the host then prints in its own turn. */
void tofrom_perform(struct channel *channel) {
  if (this_device >= 0) reach_memory(channel->memory_size);
  else if (images_print_fortran()) flush_host_fortran(); /* an image has its own Fortran runtime */
  int64_t result = perform(channel->operation, channel->arguments);
  flush_images();
  if (this_device >= 0) {
    if (__fpending(stdout)) fflush(stdout);
    channel->output_size = lseek(STDOUT_FILENO, 0, SEEK_CUR);
  }
  channel->result = result;
}
