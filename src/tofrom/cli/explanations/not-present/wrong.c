// The kernel needs both arrays to be present, but only one was mapped.
#include <stdio.h>
int main(void) {
  int state[2] = {1, 2}, source[2] = {10, 20};
#pragma omp target data map(tofrom: state)
  {
#pragma omp target map(present, alloc: state, source) // expect: not-present
    state[0] += source[0];
  }
  printf("%d\n", state[0]);
}
