#include "base/debugger.h"

__attribute__((noinline)) void tofrom_tell_debugger(const char *message) {
  __asm__ volatile("" : : "r"(message) : "memory");
}
