// A task reduction on a section of run-time length has no race, not even on Clang's hidden size.
// stdout: 34 33 33
#include <stdio.h>
int main(int argc, char **argv) {
  int bins = 2 + argc, h[3] = {0};
#pragma omp target parallel map(tofrom: h)
#pragma omp single
#pragma omp taskloop num_tasks(7) reduction(+: h[0:bins])
  for (int i = 0; i < 100; i++) h[i % 3]++;
  printf("%d %d %d\n", h[0], h[1], h[2]);
}
