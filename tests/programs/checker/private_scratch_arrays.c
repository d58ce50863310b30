// Mapped arrays may serve as private scratch space, and a private pointer leads to shared data.
// stdout: 19 5 9 9 4 0 9 3
#include <stdio.h>
enum { N = 64 };
#define FIRST hidden[0]

int main(void) {
  double scratch[2] = {5, 5}, out[N], storage[N] = {0}, *pointer = storage, *rows[1];
  double unused[N] = {0}, redone[N] = {0}, hidden[1] = {3}, probed[1] = {4};
#pragma omp target map(tofrom: scratch, hidden) map(from: out)
#pragma omp teams distribute parallel for private(scratch, hidden)
  for (int i = 0; i < N; i++) {
    scratch[0] = i;
    scratch[1] = scratch[0] + 1;
    hidden[0] = i;
    out[i] = scratch[1] + FIRST;
  }
  printf("%g %g ", out[9], scratch[0]);

#pragma omp target map(tofrom: pointer[0:N])
#pragma omp teams distribute default(firstprivate)
  for (int i = 0; i < N; i++) pointer[i] = i;
  printf("%g ", storage[9]);

#pragma omp target map(tofrom: out) map(alloc: rows)
  {
    rows[0] = out;
#pragma omp parallel for firstprivate(rows)
    for (int i = 0; i < N; i++) rows[0][i] = i;
  }
  printf("%g ", out[9]);

#pragma omp target
#pragma omp parallel for firstprivate(unused, redone)
  for (int i = 0; i < N; i++) {
    unused[i] = 1;
    redone[i] = 1;
  }
  unused[9] = 0;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < N; i++) redone[i] = i;
#pragma omp target map(tofrom: probed)
#pragma omp parallel firstprivate(probed)
  probed[0] = -1;
  printf("%g ", probed[0]);
  printf("%g %g %g\n", unused[9], redone[9], hidden[0]);
}
