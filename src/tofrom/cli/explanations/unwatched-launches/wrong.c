// options: --races
// exit: 0
#include <stdio.h>
static double u[4000000];

int main(void) {
#pragma omp target data map(tofrom: u)
  for (int step = 0; step < 6; step++) {
#pragma omp target teams distribute parallel for // expect: unwatched-launches
    for (int i = 0; i < 4000000; i++) u[i] += 1;
  }
  printf("%g\n", u[0]);
}
