/* Keeping a kernel's output in order with the host's. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/fortran_output.h"

/* Print a device's output file from `*printed` up to `end`. The stream's lock covers the whole
   step, so when this returns those bytes are out, whichever thread printed them. */
EXPORT void tofrom_pass_output_on(int file, int64_t *printed, int64_t end) {
  static char chunk[1 << 16];
  void *hold = hold_host_fortran();
  flockfile(stdout);
  while (*printed < end) {
    size_t left = end - *printed;
    ssize_t count = pread(file, chunk, left < sizeof chunk ? left : sizeof chunk, *printed);
    if (count <= 0) break;
    fwrite(chunk, 1, count, stdout);
    *printed += count;
  }
  fflush(stdout);
  fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, *printed);
  funlockfile(stdout);
  release_host_fortran(hold);
}
