// stdout: 8
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  double noise[8];
  int count = 0;
  for (int i = 0; i < 8; i++) noise[i] = drand48();
#pragma omp target map(tofrom: count) map(to: noise)
  for (int i = 0; i < 8; i++) {
    count += noise[i] < 1;
  }
  printf("%d\n", count);
}
