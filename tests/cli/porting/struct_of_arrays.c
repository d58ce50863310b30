// Kernels reach arrays through a struct, which another function fills. Every 7th step is printed.
// args: 3
// again: 15
#include <stdio.h>
#include <stdlib.h>
typedef struct { int n; float *x, *v, dt; } Swarm;
static void create(Swarm *s, int n) {
  s->n = n;
  s->x = calloc(s->n, sizeof *s->x);
  s->v = malloc(s->n * sizeof *s->v);
  for (int i = 0; i < n; i++) s->v[i] = i;
}
static void show(const Swarm *s) { printf("%g\n", s->x[s->n - 1]); }
static void push(Swarm *s) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < s->n; i++) s->x[i] += s->dt * s->v[i];
}
int main(int argc, char **argv) {
  Swarm swarm;
  create(&swarm, 500);
  for (int step = 1; step <= atoi(argv[1]); step++) {
    swarm.dt = step;
    push(&swarm);
    if (step % 7 == 0) show(&swarm);
  }
  show(&swarm);
}
