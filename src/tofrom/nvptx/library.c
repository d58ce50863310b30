/* The part of the C and C++ libraries that kernels commonly call. Maths comes from libdevice. */
#include <stdarg.h>

#include "team.h"

int printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int result = vprintf(format, arguments);
  va_end(arguments);
  return result;
}

int puts(const char *text) { return vprintf("%s\n", &text); }
int putchar(int character) { return vprintf("%c", &character), character; }

void abort(void) { __builtin_trap(); }
void __cxa_pure_virtual(void) { __builtin_trap(); }

void __assert_fail(const char *text, const char *file, unsigned line, const char *function) {
  __assertfail(text, file, line, function, 1);
}

void *memcpy(void *to, const void *from, size_t size) { return __builtin_memcpy(to, from, size); }
void *memmove(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
void *memset(void *to, int value, size_t size) { return __builtin_memset(to, value, size); }

int memcmp(const void *left, const void *right, size_t size) {
  for (const unsigned char *a = left, *b = right; size--; a++, b++)
    if (*a != *b) return *a - *b;
  return 0;
}

size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}

int strcmp(const char *left, const char *right) { return memcmp(left, right, strlen(left) + 1); }

void *calloc(size_t count, size_t each) {
  size_t size;
  void *address = __builtin_mul_overflow(count, each, &size) ? NULL : malloc(size);
  return address ? memset(address, 0, size) : NULL;
}
