/* Checks around C's string and memory functions, whose extent depends on the data.
   toolchain/instrument/libc.py says where they are called. */
#include <string.h>

#include "shadow/shadow.h"

#pragma GCC visibility push(default)

void __tofrom_store_unless_null(const void *address, size_t size) {
  if (address) check_store((uintptr_t)address, size, __builtin_return_address(0));
}

FOLLOWS_PROGRAM_POINTER
void __tofrom_load_string(const char *text) {
  if (text) check_load((uintptr_t)text, strlen(text) + 1, __builtin_return_address(0));
}

FOLLOWS_PROGRAM_POINTER
void __tofrom_store_string(const char *text) {
  if (text) check_store((uintptr_t)text, strlen(text) + 1, __builtin_return_address(0));
}

/* getline and asprintf store the address of the text too, since they may allocate it. */
FOLLOWS_PROGRAM_POINTER
void __tofrom_store_line(char *const *line, int64_t length) {
  if (length < 0) return;
  check_store((uintptr_t)line, sizeof *line, __builtin_return_address(0));
  check_store((uintptr_t)*line, length + 1, __builtin_return_address(0));
}

/* `length` is what snprintf returns: it may exceed what fitted. */
FOLLOWS_PROGRAM_POINTER
void __tofrom_store_printed(const char *text, size_t capacity, int64_t length) {
  if (length < 0 || capacity == 0) return;
  size_t size = (size_t)length < capacity ? (size_t)length + 1 : capacity;
  check_store((uintptr_t)text, size, __builtin_return_address(0));
}

/* A comparison ends at the first difference. */
FOLLOWS_PROGRAM_POINTER
void __tofrom_compare_strings(const char *left, const char *right, size_t limit) {
  size_t size = 0;
  while (size < limit && left[size] == right[size] && left[size]) size++;
  size += size < limit;
  check_load((uintptr_t)left, size, __builtin_return_address(0));
  check_load((uintptr_t)right, size, __builtin_return_address(0));
}

/* Compared structs may hold padding, so undefined bytes pass. */
FOLLOWS_PROGRAM_POINTER
void __tofrom_compare_bytes(const char *left, const char *right, size_t limit) {
  size_t size = memcmp(left, right, limit) == 0 ? limit : 0;
  while (size < limit && left[size] == right[size]) size++;
  size += size < limit;
  check_output((uintptr_t)left, size, __builtin_return_address(0));
  check_output((uintptr_t)right, size, __builtin_return_address(0));
}
