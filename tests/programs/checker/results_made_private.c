// Clauses that give each team or thread its own copy of an array of results.
// exit: 0
#include <stdio.h>
enum { N = 64 };
double global[N];

int main(void) {
  double by_default[N] = {0}, updated[N] = {0}, used[N] = {0}, twice[N], outer[N] = {0};
  double entered[N] = {0};
  int counts[4] = {0};
#pragma omp target map(tofrom: by_default)
#pragma omp teams distribute default(firstprivate)
  for (int i = 0; i < N; i++) by_default[i] = i;
  printf("%g\n", by_default[9]); // expect: lost-scalar-write

#pragma omp target
#pragma omp parallel for firstprivate(updated, counts)
  for (int i = 0; i < N; i++) updated[i] = updated[i] + 1, counts[i % 4]++;
  printf("%g\n", updated[9]); // expect: lost-scalar-write
  printf("%d\n", counts[1]);  // expect: lost-scalar-write

#pragma omp target teams map(tofrom: used, global[0:N]) map(from: twice)
#pragma omp distribute parallel for private(used, global)
  for (int i = 0; i < N; i++) {
    global[i] = 1;
    used[i] = i;
    twice[i] = 2 * used[i];
  }
  printf("%g\n", twice[9]);
  printf("%g\n", used[9]);   // expect: lost-scalar-write
  printf("%g\n", global[9]); // expect: lost-scalar-write

#pragma omp target data map(tofrom: outer)
  {
#pragma omp target teams distribute parallel for private(outer)
    for (int i = 0; i < N; i++) outer[i] = i;
  }
  printf("%g\n", outer[9]); // expect: lost-scalar-write

#pragma omp target enter data map(to: entered)
#pragma omp target teams distribute parallel for firstprivate(entered)
  for (int i = 0; i < N; i++) entered[i] = i;
#pragma omp target exit data map(from: entered)
  printf("%g\n", entered[9]); // expect: lost-scalar-write
}
