// Correct: combined constructs bring their last values back, share their arrays, and run every iteration.
// stdout: 198 300 45 300
#include <stdio.h>
#define ON_DEVICE(clauses) _Pragma(#clauses)
int main(void) {
  int last = -1, walker = 0, a[10] = {0}, b[300] = {0}, sums[2] = {0};
#pragma omp target teams distribute parallel for lastprivate(last)
  for (int i = 0; i < 100; i++) last = 2 * i;
  ON_DEVICE(omp target parallel for linear(walker : 3))
  for (int i = 0; i < 100; i++) walker += 3;
#pragma omp target
#pragma omp parallel masked taskloop
  for (int i = 0; i < 10; i++) a[i] = i;
#pragma omp target
#pragma omp teams loop
  for (int i = 0; i < 300; i++) b[i] = 1;
  for (int i = 0; i < 300; i++) sums[0] += i < 10 ? a[i] : 0, sums[1] += b[i];
  printf("%d %d %d %d\n", last, walker, sums[0], sums[1]);
}
