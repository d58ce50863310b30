// What a runtime costs on a GPU. Prints "name microseconds", each the median of several rounds.
// The argument "small" shrinks everything for the simulator, and "first" stops after one kernel.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL = 128, FLUX = 32, ROW = 1024 };

static int calls = 2000, zone_count = 10000, big = 1 << 30, length = 1 << 27;

typedef struct { double *flux; int sweeps; } Zone;
#pragma omp declare mapper(deep: Zone zone) map(zone, zone.flux[0:FLUX])

static double *a, *b, *c, total;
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
static void measure(const char *name, void (*work)(void), int repeats, int rounds) {
  double seconds[rounds];
  work();
  for (int round = 0; round < rounds; round++) {
    double start = omp_get_wtime();
    for (int call = 0; call < repeats; call++) work();
    seconds[round] = (omp_get_wtime() - start) / repeats;
  }
  qsort(seconds, rounds, sizeof *seconds, ascending);
  printf("%s %.3f\n", name, seconds[rounds / 2] * 1e6);
}

static void launch(void) {
  double *x = a, *y = b, *z = c;
#pragma omp target map(tofrom: x[0:SMALL], y[0:SMALL], z[0:SMALL])
  x[0] += y[0] + z[0];
}

// Without a kernel in between, a runtime could answer from a cache and never reach the card.
static void round_trip(void) {
  double *x = a;
#pragma omp target map(tofrom: x[0:SMALL])
  x[1]++;
}

static void sweep(Zone *all) {
#pragma omp target teams distribute parallel for
  for (int z = 0; z < zone_count; z++) all[z].flux[FLUX - 1]++;
}

static void deep_copy(void) {
  Zone *all = zones;
#pragma omp target enter data map(to: all[0:zone_count])
  for (int z = 0; z < zone_count; z++) {
#pragma omp target enter data map(to: all[z].flux[0:FLUX])
  }
  sweep(all);
  for (int z = 0; z < zone_count; z++) {
#pragma omp target exit data map(from: all[z].flux[0:FLUX])
  }
#pragma omp target exit data map(release: all[0:zone_count])
}

static void deep_copy_by_mapper(void) {
  Zone *all = zones;
#pragma omp target data map(mapper(deep), tofrom: all[0:zone_count])
  sweep(all);
}

static void copy_in(void) {
#pragma omp target update to(bytes[0:big])
}

static void copy_out(void) {
#pragma omp target update from(bytes[0:big])
}

static void triad(void) {
  double *x = a, *y = b, *z = c;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < length; i++) x[i] = y[i] + 0.4 * z[i];
}

static void reduction(void) {
  double *x = a, sum = 0;
#pragma omp target teams distribute parallel for reduction(+: sum)
  for (int i = 0; i < length; i++) sum += x[i];
  total = sum;
}

// Code between the parallel regions keeps the compiler from making this an SPMD kernel.
static void generic(void) {
  double *x = a, *y = b;
#pragma omp target teams distribute
  for (int row = 0; row < length / ROW; row++) {
    double most = 0;
#pragma omp parallel for reduction(max: most)
    for (int i = row * ROW; i < (row + 1) * ROW; i++) most = y[i] > most ? y[i] : most;
    if (omp_get_level() != 0) continue;
#pragma omp parallel for
    for (int i = row * ROW; i < (row + 1) * ROW; i++) x[i] = y[i] + most;
  }
}

static void kernels(void) {
  double *x = a, *y = b, *z = c, sum = 0;
#pragma omp target data map(alloc: x[0:length]) map(to: y[0:length], z[0:length])
  {
    measure("triad", triad, calls / 100 + 1, 5);
    measure("reduction", reduction, calls / 100 + 1, 5);
#pragma omp target update from(x[0:length])
    for (int i = 0; i < length; i++) require(x[i] == i % 1009 + 1 + i % 997), sum += x[i];
    require(sum == total);
    measure("generic", generic, calls / 100 + 1, 5);
#pragma omp target update from(x[0:length])
    for (int i = 0; i < length; i++) require(x[i] == y[i] + 1009);
  }
}

static void small_things(void) {
  double *x = a, *y = b, *z = c;
  x[0] = x[1] = 0;
#pragma omp target data map(tofrom: x[0:SMALL]) map(to: y[0:SMALL], z[0:SMALL])
  measure("launch", launch, calls, 5);
  measure("round-trip", round_trip, calls, 5);
  require(x[0] == (5 * calls + 1) * (y[0] + z[0]) && x[1] == 5 * calls + 1);
}

static void deep_copies(void) {
  zones = calloc(zone_count, sizeof *zones);
  for (int z = 0; z < zone_count; z++) zones[z].flux = calloc(FLUX, sizeof(double));
  measure("deep-copy", deep_copy, 1, 5);
  measure("deep-copy-mapper", deep_copy_by_mapper, 1, 3);
  for (int z = 0; z < zone_count; z++) require(zones[z].flux[FLUX - 1] == 6 + 4);
}

static void large_copies(void) {
  char *all = bytes = malloc(big);
  for (int i = 0; i < big; i++) all[i] = i % 251;
#pragma omp target data map(alloc: all[0:big])
  {
    measure("copy-in", copy_in, 1, 5);
    memset(all, 0, big);
    measure("copy-out", copy_out, 1, 5);
  }
  for (int i = 0; i < big; i++) require(all[i] == (char)(i % 251));
}

int main(int count, char **arguments) {
  const char *mode = count > 1 ? arguments[1] : "";
  if (!strcmp(mode, "small")) calls = 5, zone_count = 100, big = 1 << 23, length = 1 << 12;
  int on_host = 1;
#pragma omp target map(from: on_host)
  on_host = omp_is_initial_device();
  require(!on_host);
  if (!strcmp(mode, "first")) return 0;
  a = malloc(length * sizeof *a);
  double *y = b = malloc(length * sizeof *b);
  double *z = c = malloc(length * sizeof *c);
  for (int i = 0; i < length; i++) y[i] = i % 1009 + 1, z[i] = i % 997 * 2.5;
  small_things();
  deep_copies();
  large_copies();
  kernels();
}
