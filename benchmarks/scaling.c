// How costs grow with the number of mappings. Prints one "name microseconds" line for each, per
// struct or per directive.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { double *flux; int sweeps; } Zone;
#pragma omp declare mapper(deep: Zone z) map(z, z.flux[0:32])

static double started;
static void start(void) { started = omp_get_wtime(); }
static void stop(const char *name, int count) {
  printf("%s %.3f\n", name, (omp_get_wtime() - started) / count * 1e6);
}

static void structs(int n) {
  Zone *zones = calloc(n, sizeof *zones);
  for (int z = 0; z < n; z++) zones[z].flux = calloc(32, sizeof(double));
  start();
#pragma omp target enter data map(to: zones[0:n])
  for (int z = 0; z < n; z++) {
#pragma omp target enter data map(to: zones[z].flux[0:32])
  }
  stop("by-hand", n);
  start();
  for (int z = 0; z < n; z++) {
#pragma omp target update from(zones[z].sweeps)
  }
  stop("member-update", n);
  for (int z = 0; z < n; z++) {
#pragma omp target exit data map(release: zones[z].flux[0:32])
  }
#pragma omp target exit data map(release: zones[0:n])
  start();
#pragma omp target enter data map(mapper(deep), to: zones[0:n])
#pragma omp target exit data map(mapper(deep), from: zones[0:n])
  stop("mapper", n);
}

static void crowded(int n) {
  double *cells = calloc(2 * n, sizeof *cells), *between = cells + (n | 1);
  for (int i = 0; i < n; i++) {
#pragma omp target enter data map(alloc: cells[2 * i:1])
  }
  start();
  for (int r = 0; r < 100000; r++) {
#pragma omp target enter data map(to: between[0:1])
#pragma omp target exit data map(from: between[0:1])
  }
  stop("enter-exit", 100000);
  for (int i = 0; i < n; i++) {
#pragma omp target exit data map(release: cells[2 * i:1])
  }
}

int main(int argc, char **argv) {
  int warm = 0;
#pragma omp target map(tofrom: warm)
  warm++;
  if (argc > 2) (argv[1][0] == 's' ? structs : crowded)(atoi(argv[2]));
  return warm != 1;
}
