/* What every C file shares. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "layout.h"

#define EXPORT __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define CALLER __builtin_return_address(0)
#define UNUSED __attribute__((unused))

/* For a function that follows a pointer which the program gave it. A crash inside such a function
   is the program's, and a crash anywhere else in tofrom is ours. */
#define FOLLOWS_PROGRAM_POINTER __attribute__((section("tofrom_for_program"), noinline))
/* For one that calls a kernel's code. That code may end in a jump, and so leave no frame. */
#define CALLS_PROGRAM __attribute__((section("tofrom_calls_program"), noinline))

/* Python reads and writes these structs by the numbers in layout.py. */
#define CHECK_OFFSET(name, field, offset)                                                          \
  _Static_assert(offsetof(struct name, field) == (offset), "layout.py disagrees")
#define CHECK_WORDS(name, words)                                                                   \
  _Static_assert(sizeof(struct name) == 8 * (words), "layout.py disagrees")

static inline bool is_device_memory(uintptr_t address) {
  return address - DEVICE_BASE < MAX_DEVICES * DEVICE_SPAN;
}

/* In a device process: its number, and the file that holds its memory. Both are -1 on the host. */
extern int this_device;
extern int memory_file;

/* Print one line and end the process. Only for failures that come before Python can speak. */
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

/* libomp makes a file for each process, and removes it only in its destructor. */
EXPORT void tofrom_remove_openmp_file(void);

/* libomp may be loaded after us, or privately, so its functions are looked up when first used. */
void *find_in_openmp(const char *name); /* or null */
void *openmp_symbol(const char *name);
#define OPENMP(name, result, ...)                                                                  \
  ({                                                                                               \
    static void *found;                                                                            \
    if (!found) found = openmp_symbol(#name);                                                      \
    (result(*)(__VA_ARGS__)) found;                                                                \
  })

/* Flang's runtime keeps its own buffer for standard output. This flushes it, even in the middle
   of a print, and is linked in whenever anything prints. It takes a source location. */
#define FORTRAN_FLUSH "_ZN7Fortran7runtime2io18FlushOutputOnCrashERKNS0_10TerminatorE"
typedef void fortran_flush(const char *const location[2]);
#define NO_FORTRAN_LOCATION ((const char *const[2]){NULL, NULL})

/* libomp's source location record, for the calls that we make ourselves. */
struct ident {
  int32_t reserved, flags, reserved_too, length;
  const char *text;
};
extern struct ident nowhere;
