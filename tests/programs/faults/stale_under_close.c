// Under unified memory, storage that `close` made separate can go stale like any other.
#include <stdio.h>
#pragma omp requires unified_shared_memory
int main(void) {
  int near[4] = {0}, far[4] = {0};
#pragma omp target map(close, to: near) map(to: far)
  near[1] = far[1] = 3;
  printf("%d\n", far[1]);
  printf("%d\n", near[1]); // expect: stale-read
}
