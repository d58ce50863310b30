#include "base/fortran_output.h"

#include <dlfcn.h>
#include <setjmp.h>

#include "base/images.h"

#define FLUSH_AT_ONCE "_ZN7Fortran7runtime2io18FlushOutputOnCrashERKNS0_10TerminatorE"
#define BEGIN_FLUSH "_FortranAioBeginFlush"
#define END_STATEMENT "_FortranAioEndIoStatement"
#define HANDLE_ERRORS                                                                              \
  "_ZN7Fortran7runtime10Terminator20RegisterCrashHandlerEPFvPKciS3_RA1_13__va_list_tagE"
enum { OUTPUT_UNIT = 6 };

/* These references make the linker export the program's own copies. */
extern void flush_at_once(const char *const[2]) __asm__(FLUSH_AT_ONCE) __attribute__((weak));
extern void *begin_flush(int, const char *, int) __asm__(BEGIN_FLUSH) __attribute__((weak));
extern int end_statement(void *) __asm__(END_STATEMENT) __attribute__((weak));
extern void handle_errors(void (*)(void)) __asm__(HANDLE_ERRORS) __attribute__((weak));
static const struct fortran_output host = {flush_at_once, begin_flush, end_statement};

_Atomic bool kernels_may_have_printed;

struct fortran_output fortran_output_of(void *library) {
  return (struct fortran_output){dlsym(library, FLUSH_AT_ONCE), dlsym(library, BEGIN_FLUSH),
                                 dlsym(library, END_STATEMENT)};
}

static THREAD_LOCAL jmp_buf *way_back;

static void on_fortran_error(void) {
  if (way_back) longjmp(*way_back, 1);
}

/* Begins a `flush` statement, which waits for other threads' statements. It is null if this thread
   is inside a `print` itself, which Flang takes for a fatal error and only tells its handler. */
static void *begin_statement(const struct fortran_output *output) {
  jmp_buf here;
  void *volatile statement = NULL;
  if (output == &host && handle_errors) handle_errors(on_fortran_error);
  way_back = &here;
  if (!setjmp(here)) statement = output->begin_flush(OUTPUT_UNIT, NULL, 0);
  way_back = NULL;
  return statement;
}

static void flush(const struct fortran_output *output, bool waits) {
  void *statement = waits && output->begin_flush ? begin_statement(output) : NULL;
  if (statement) output->end_statement(statement);
  else if (output->flush_at_once) output->flush_at_once((const char *const[2]){NULL, NULL});
}

static bool other_threads_may_print(void) {
  extern int omp_in_parallel(void) __attribute__((weak));
  return host.begin_flush && omp_in_parallel && omp_in_parallel();
}

void *hold_host_fortran(void) {
  bool waits = other_threads_may_print();
  flush(&host, waits);
  return waits ? begin_statement(&host) : NULL;
}

void release_host_fortran(void *hold) {
  if (hold) host.end_statement(hold);
}

void flush_images(void) {
  if (!kernels_may_have_printed) return;
  for (struct image *image = images; image; image = image->next) flush(&image->output, true);
}

void flush_host_and_images(void) {
  struct image *image = images;
  while (image && !image->output.flush_at_once) image = image->next;
  if (!image) return;
  bool waits = other_threads_may_print();
  if (!waits || kernels_may_have_printed) flush(&host, waits);
  flush_images();
}

void flush_fortran_at_once(void) {
  flush(&host, false);
  for (struct image *image = images; image; image = image->next) flush(&image->output, false);
}
