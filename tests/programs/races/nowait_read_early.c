// The host reads the result of a nowait kernel without waiting for it.
#include <stdio.h>
enum { N = 1024 };
static int level[N];
int main(void) {
  int sum = 0;
  for (int i = 0; i < N; i++) level[i] = 2;
#pragma omp target map(tofrom: level) nowait
  for (int i = 0; i < N; i++) level[i] += 5;
  for (int i = 0; i < N; i++) sum += level[i]; // expect: data-race
  printf("%d\n", sum);
#pragma omp taskwait
}
