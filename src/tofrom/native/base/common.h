/* What every C file shares. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arch/processor.h"
#include "layout.h"

#define EXPORT __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define CALLER __builtin_return_address(0)
#define UNUSED __attribute__((unused))
#define WORD(value) ((int64_t)(uintptr_t)(value))

/* For a function that follows a pointer which the program gave it. A crash inside such a function
   is the program's, and a crash anywhere else in tofrom is ours. */
#define FOLLOWS_PROGRAM_POINTER __attribute__((section("tofrom_for_program"), noinline))

/* Python reads and writes these structs by the numbers in layout.py. */
#define CHECK_OFFSET(name, field, offset)                                                          \
  _Static_assert(offsetof(struct name, field) == (offset), "layout.py disagrees")
#define CHECK_WORDS(name, words)                                                                   \
  _Static_assert(sizeof(struct name) == 8 * (words), "layout.py disagrees")

/* Advice for madvise, which older C libraries do not name. Linux takes it from 5.14 on. */
enum { POPULATE_READ = 22, POPULATE_WRITE = 23 };

static inline bool is_device_memory(uintptr_t address) {
  return address - DEVICE_BASE < MAX_DEVICES * DEVICE_SPAN;
}

/* In a device process: its number, and the file that holds its memory. Both are -1 on the host. */
extern int this_device;
extern int memory_file;

/* Print one line and end the process. Only for failures that come before Python can speak. */
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

/* These end the process if there is no memory. */
void *resized(void *block, size_t size);
void *zeroed(size_t size);

static inline uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

/* A key's place in a hash table of 1 << `bits` slots. */
static inline size_t slot_for(uint64_t key, unsigned bits) {
  return key * 0x9e3779b97f4a7c15ull >> (64 - bits);
}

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

/* libomp's source location record, for the calls that we make ourselves. */
struct ident {
  int32_t reserved, flags, reserved_too, length;
  const char *text;
};
extern struct ident nowhere;
