/* A team prints only once the earlier teams have ended, so a kernel's output is always the same. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/fortran_output.h"
#include "base/traps.h"
#include "kernel/spinning.h"

/* The answer is volatile so that the call is no jump, which would leave no frame of ours. */
#define IN_ORDER(result, name, parameters, ...)                                                    \
  FOLLOWS_PROGRAM_POINTER                                                                          \
  static result in_order_##name parameters {                                                       \
    keep_team_order();                                                                             \
    volatile result answer = name(__VA_ARGS__);                                                    \
    return answer;                                                                                 \
  }                                                                                                \
  STAND_IN(name, in_order_##name)

IN_ORDER(int, puts, (const char *text), text);
IN_ORDER(int, putchar, (int character), character);
IN_ORDER(int, fputs, (const char *text, FILE *stream), text, stream);
IN_ORDER(int, fputc, (int character, FILE *stream), character, stream);
IN_ORDER(int, putc, (int character, FILE *stream), character, stream);
IN_ORDER(size_t, fwrite, (const void *bytes, size_t size, size_t count, FILE *stream), bytes, size,
         count, stream);
IN_ORDER(int, vprintf, (const char *format, va_list list), format, list);
IN_ORDER(int, vfprintf, (FILE * stream, const char *format, va_list list), stream, format, list);

#define PRINTS(name, stream, ...)                                                                  \
  static int print_as_##name(__VA_ARGS__, ...) {                                                   \
    va_list list;                                                                                  \
    va_start(list, format);                                                                        \
    int length = in_order_vfprintf(stream, format, list);                                          \
    va_end(list);                                                                                  \
    return length;                                                                                 \
  }                                                                                                \
  STAND_IN(name, print_as_##name)

PRINTS(printf, stdout, const char *format);
PRINTS(fprintf, stream, FILE *stream, const char *format);
PRINTS(__printf_chk, stdout, UNUSED int flag, const char *format);
PRINTS(__fprintf_chk, stream, FILE *stream, UNUSED int flag, const char *format);

/* Flang's runtime is part of the image, and holds a lock for each statement of input or output. */
static int lock(pthread_mutex_t *mutex) {
  keep_team_order();
  kernels_may_have_printed = true;
  held_library_locks++;
  return pthread_mutex_lock(mutex);
}
STAND_IN(pthread_mutex_lock, lock);

static int try_to_lock(pthread_mutex_t *mutex) {
  int error = pthread_mutex_trylock(mutex);
  held_library_locks += !error;
  return error;
}
STAND_IN(pthread_mutex_trylock, try_to_lock);

static int unlock(pthread_mutex_t *mutex) {
  held_library_locks -= held_library_locks > 0;
  return pthread_mutex_unlock(mutex);
}
STAND_IN(pthread_mutex_unlock, unlock);

/* The `error` directive, with `at(execution)`. */
static void report_error(UNUSED void *ident, int severity, const char *message) {
  enum { FATAL = 2 };
  print_as_fprintf(stderr, "OMP: %s: %s\n", severity == FATAL ? "Error" : "Warning",
                   message ?: "encountered an `error` directive");
  if (severity == FATAL) CALL_PROGRAM(abort, 0);
}
STAND_IN(__kmpc_error, report_error);
