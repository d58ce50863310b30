// Correct as it is. Every 10th step the host changes rate; a run of 4 steps never does.
// args: 4
// again: 12
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int steps = atoi(argv[1]), n = 1000;
  double *rate = malloc(n * sizeof *rate), *level = calloc(n, sizeof *level), sum = 0;
  for (int i = 0; i < n; i++) rate[i] = 1;
  for (int step = 1; step <= steps; step++) {
    if (step % 10 == 0)
      for (int i = 0; i < n; i++) rate[i] *= 2;
#pragma omp target teams distribute parallel for map(to: rate[0:n]) map(tofrom: level[0:n])
    for (int i = 0; i < n; i++) level[i] += rate[i];
  }
  for (int i = 0; i < n; i++) sum += level[i];
  printf("%.0f\n", sum);
}
