// What a runtime costs on a GPU. Prints "name microseconds", each the median of several rounds.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL = 128, CALLS = 2000, ZONES = 10000, FLUX = 32, BIG = 1 << 30, TRIAD = 1 << 27 };

typedef struct { double *flux; int sweeps; } Zone;
#pragma omp declare mapper(deep: Zone zone) map(zone, zone.flux[0:FLUX])

static double *a, *b, *c;
static Zone *zones;
static char *bytes;

static void require(int holds) {
  if (!holds) fputs("wrong result\n", stderr), exit(1);
}

static int ascending(const void *left, const void *right) {
  return (*(const double *)left > *(const double *)right) -
         (*(const double *)left < *(const double *)right);
}

// One more round warms up.
static void measure(const char *name, void (*work)(void), int calls, int rounds) {
  double seconds[rounds];
  work();
  for (int round = 0; round < rounds; round++) {
    double start = omp_get_wtime();
    for (int call = 0; call < calls; call++) work();
    seconds[round] = (omp_get_wtime() - start) / calls;
  }
  qsort(seconds, rounds, sizeof *seconds, ascending);
  printf("%s %.3f\n", name, seconds[rounds / 2] * 1e6);
}

static void launch(void) {
  double *x = a, *y = b, *z = c;
#pragma omp target map(tofrom: x[0:SMALL], y[0:SMALL], z[0:SMALL])
  x[0] += y[0] + z[0];
}

static void enter_and_exit(void) {
  double *x = a;
#pragma omp target enter data map(to: x[0:SMALL])
#pragma omp target exit data map(from: x[0:SMALL])
}

static void round_trip(void) {
  double *x = a;
#pragma omp target map(tofrom: x[0:SMALL])
  x[1]++;
}

static void sweep(Zone *all) {
#pragma omp target teams distribute parallel for
  for (int z = 0; z < ZONES; z++) all[z].flux[FLUX - 1]++;
}

static void deep_copy(void) {
  Zone *all = zones;
#pragma omp target enter data map(to: all[0:ZONES])
  for (int z = 0; z < ZONES; z++) {
#pragma omp target enter data map(to: all[z].flux[0:FLUX])
  }
  sweep(all);
  for (int z = 0; z < ZONES; z++) {
#pragma omp target exit data map(from: all[z].flux[0:FLUX])
  }
#pragma omp target exit data map(release: all[0:ZONES])
}

static void deep_copy_by_mapper(void) {
  Zone *all = zones;
#pragma omp target data map(mapper(deep), tofrom: all[0:ZONES])
  sweep(all);
}

static void copy_in(void) {
#pragma omp target update to(bytes[0:BIG])
}

static void copy_out(void) {
#pragma omp target update from(bytes[0:BIG])
}

static void triad(void) {
  double *x = a, *y = b, *z = c;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < TRIAD; i++) x[i] = y[i] + 0.4 * z[i];
}

static void small_things(void) {
  double *x = a, *y = b, *z = c;
  x[0] = x[1] = 0;
#pragma omp target data map(tofrom: x[0:SMALL]) map(to: y[0:SMALL], z[0:SMALL])
  measure("launch", launch, CALLS, 5);
  measure("enter-exit", enter_and_exit, CALLS, 5);
  measure("round-trip", round_trip, CALLS, 5);
  require(x[0] == (5 * CALLS + 1) * (y[0] + z[0]) && x[1] == 5 * CALLS + 1);
}

static void deep_copies(void) {
  zones = calloc(ZONES, sizeof *zones);
  for (int z = 0; z < ZONES; z++) zones[z].flux = calloc(FLUX, sizeof(double));
  measure("deep-copy", deep_copy, 1, 5);
  measure("deep-copy-mapper", deep_copy_by_mapper, 1, 3);
  for (int z = 0; z < ZONES; z++) require(zones[z].flux[FLUX - 1] == 6 + 4);
}

static void large_copies(void) {
  char *all = bytes = malloc(BIG);
  for (int i = 0; i < BIG; i++) all[i] = i % 251;
#pragma omp target data map(alloc: all[0:BIG])
  {
    measure("copy-in", copy_in, 1, 5);
    memset(all, 0, BIG);
    measure("copy-out", copy_out, 1, 5);
  }
  for (int i = 0; i < BIG; i++) require(all[i] == (char)(i % 251));
}

int main(void) {
  int on_host = 1;
#pragma omp target map(from: on_host)
  on_host = omp_is_initial_device();
  require(!on_host);
  double *x = a = malloc(TRIAD * sizeof *a), *y = b = malloc(TRIAD * sizeof *b);
  double *z = c = malloc(TRIAD * sizeof *c);
  for (int i = 0; i < TRIAD; i++) y[i] = i % 1009 + 1, z[i] = i % 997 * 2.5;
  small_things();
  deep_copies();
  large_copies();
#pragma omp target data map(from: x[0:TRIAD]) map(to: y[0:TRIAD], z[0:TRIAD])
  measure("triad", triad, 20, 5);
  for (int i = 0; i < TRIAD; i++) require(x[i] == i % 1009 + 1 + i % 997);
}
