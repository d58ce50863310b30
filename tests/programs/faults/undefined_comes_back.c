// `from` copies back an element that the kernel never wrote, over the host's good value.
#include <stdio.h>
int main(void) {
  double edge[8] = {1};
#pragma omp target map(from: edge)
  for (int i = 1; i < 8; i++) edge[i] = i;
  printf("%g\n", edge[1]);
  printf("%g\n", edge[0]); // expect: uninitialized-read
}
