// Half of the array is present when the kernel maps all of it.
#include <stdio.h>
int main(void) {
  int v[8] = {1, 2, 3, 4, 5, 6, 7, 8}, last = 0;
#pragma omp target data map(to: v[0:4])
  {
#pragma omp target map(to: v[0:8]) map(from: last) // expect: map-extension
    last = v[7];
  }
  printf("%d\n", last);
}
