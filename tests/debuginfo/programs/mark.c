#include <stdio.h>

extern char __executable_start;

// Prints its caller's link-time address. Passing an object keeps the optimiser from dropping it.
void mark(int number, const void *object) {
  printf("%d %td\n", number, (char *)__builtin_return_address(0) - &__executable_start);
}
