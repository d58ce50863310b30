// Writes that are lost by a `nowait` kernel, by one with dependences, and through an address.
// exit: 0
// stdout: 0 0 0 0 0
// stdout: 3 7 1
#include <stdio.h>

static void set(int *place) { *place = 1; }
static int get(const int *place) { return *place; }

int main(void) {
  int later = 0, ordered = 0, chained = 0, lent = 0, aliased = 0, token = 0;
#pragma omp target nowait
  later = 5;
#pragma omp target depend(out: token)
  ordered = 5;
#pragma omp target teams distribute parallel for nowait depend(in: token)
  for (int i = 0; i < 8; i++)
    if (i == 3) chained = 5;
#pragma omp target
  {
    int *alias = &aliased;
    set(&lent);
    *alias = 1;
  }
#pragma omp taskwait
  printf("%d ", later);    // expect: lost-scalar-write
  printf("%d ", ordered);  // expect: lost-scalar-write
  printf("%d ", chained);  // expect: lost-scalar-write
  printf("%d ", lent);     // expect: lost-scalar-write
  printf("%d\n", aliased); // expect: lost-scalar-write

  // None of these loses anything that the host wants.
  int count = 3, input = 7, mended = 0, out[3];
#pragma omp target nowait map(from: out)
  while (count--) out[count] = get(&input);
  printf("%d ", count);
#pragma omp taskwait
  printf("%d ", input);
#pragma omp target
  mended = 2;
#pragma omp target map(tofrom: mended)
  mended = 1;
  printf("%d\n", mended);
}
