// Both arrays are mapped first.
// stdout: 11
#include <stdio.h>
int main(void) {
  int state[2] = {1, 2}, source[2] = {10, 20};
#pragma omp target data map(tofrom: state) map(to: source)
  {
#pragma omp target map(present, alloc: state, source)
    state[0] += source[0];
  }
  printf("%d\n", state[0]);
}
