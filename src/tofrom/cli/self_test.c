/* The program behind `tofrom doctor --device=cuda`. It tries what a simulator shows least well:
   teams that run at once, the order of copies and kernels, and the driver's own compiler. */
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEAMS = 300, THREADS = 64, ITEMS = TEAMS * THREADS + 17 };

static bool all_are(const int *values, int count, int wanted) {
  for (int i = 0; i < count; i++)
    if (values[i] != wanted) return false;
  return true;
}

static bool separate_memory(void) {
  int kept = 1, on_host = 1;
#pragma omp target map(to: kept) map(from: on_host)
  kept = 2, on_host = omp_is_initial_device();
  return kept == 1 && on_host == 0;
}

static bool round_trip(int count) {
  int *values = malloc(count * sizeof *values), step = count / 97 + 1;
  for (int i = 0; i < count; i++) values[i] = i;
#pragma omp target teams distribute parallel for map(values[0:count])
  for (int i = 0; i < count; i += step) values[i] += 7;
  bool right = true;
  for (int i = 0; i < count; i++) right &= values[i] == i + (i % step ? 0 : 7);
  free(values);
  return right;
}

/* These sizes take the cache, one pinned buffer, and several staging threads. */
static bool copies(void) { return round_trip(3) && round_trip(70001) && round_trip(12000017); }

static bool schedules(void) {
  static int hits[ITEMS];
#pragma omp target data map(hits)
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < ITEMS; i++) hits[i]++;
#pragma omp target teams distribute parallel for num_teams(7) schedule(dynamic, 5)
    for (long i = ITEMS - 1; i >= 0; i--) hits[i]++;
#pragma omp target teams distribute parallel for num_teams(600) dist_schedule(static, 1 << 23)
    for (int i = 0; i < ITEMS; i++) hits[i]++;
  }
  return all_are(hits, ITEMS, 3);
}

static bool reductions(void) {
  bool right = true;
  for (int round = 1; round <= 3; round++) {
    double sum = 0;
    int most = 0;
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(20 * round + 9) \
    reduction(+: sum) reduction(max: most)
    for (int i = 1; i <= ITEMS; i++) sum += i, most = i > most ? i : most;
    right &= sum == ITEMS * (ITEMS + 1.0) / 2 && most == ITEMS;
  }
  return right;
}

static bool exclusion(void) {
  int atomic = 0, critical = 0;
#pragma omp target teams distribute parallel for num_teams(TEAMS) map(atomic)
  for (int i = 0; i < ITEMS; i++)
#pragma omp atomic
    atomic++;
#pragma omp target parallel for num_threads(THREADS) map(critical)
  for (int i = 0; i < 4 * THREADS; i++)
#pragma omp critical
    critical++;
  return atomic == ITEMS && critical == 4 * THREADS;
}

/* One thread of each team runs between its parallel regions, which share its array. */
static bool regions(void) {
  int sums[TEAMS] = {0};
#pragma omp target teams distribute num_teams(TEAMS) thread_limit(THREADS) map(sums)
  for (int team = 0; team < TEAMS; team++) {
    int shared[THREADS], sum = 0;
#pragma omp parallel for
    for (int i = 0; i < THREADS; i++) shared[i] = team + i;
#pragma omp parallel for reduction(+: sum)
    for (int i = 0; i < THREADS; i++) sum += shared[THREADS - 1 - i] - team;
    sums[team] = sum;
  }
  return all_are(sums, TEAMS, THREADS * (THREADS - 1) / 2);
}

static bool deep_copy(void) {
  static struct { int *cells; } zones[TEAMS];
  static int cells[TEAMS][8];
#pragma omp target enter data map(to: zones)
  for (int z = 0; z < TEAMS; z++) {
    zones[z].cells = cells[z];
#pragma omp target enter data map(to: zones[z].cells[0:8])
  }
#pragma omp target teams distribute parallel for collapse(2)
  for (int z = 0; z < TEAMS; z++)
    for (int i = 0; i < 8; i++) zones[z].cells[i] += 5;
  bool right = true;
  for (int z = 0; z < TEAMS; z++) {
#pragma omp target exit data map(from: zones[z].cells[0:8])
    right &= all_are(cells[z], 8, 5);
  }
#pragma omp target exit data map(release: zones)
  return right;
}

double scale = 1;
#pragma omp declare target(scale)

static bool libraries(void) {
  double result = 0;
  scale = 4;
#pragma omp target update to(scale)
#pragma omp target map(result)
  {
    double *volatile cell = malloc(sizeof *cell);
    *cell = sqrt(scale) * exp(scale);
    result = *cell;
    free(cell);
  }
  return fabs(result - 2 * exp(4)) < 1e-9;
}

static bool routines(void) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
  int whole[6][5], part[2][3] = {{0}};
  for (int i = 0; i < 30; i++) whole[i / 5][i % 5] = i;
  void *first = omp_target_alloc(sizeof whole, device);
  void *second = omp_target_alloc(sizeof whole, device);
  size_t volume[] = {2, 3}, origin[] = {0, 0}, corner[] = {3, 1}, extents[] = {6, 5};
  int failed = omp_target_memcpy(first, whole, sizeof whole, 0, 0, device, host) ||
               omp_target_memcpy(second, first, sizeof whole, 0, 0, device, device) ||
               omp_target_memcpy_rect(part, second, sizeof(int), 2, volume, origin, corner, volume,
                                      extents, host, device);
  omp_target_free(first, device);
  omp_target_free(second, device);
  return !failed && !memcmp(part, (int[]){16, 17, 18, 21, 22, 23}, sizeof part);
}

static bool host_threads(void) {
  bool right = true;
#pragma omp parallel for num_threads(4) reduction(&&: right)
  for (int round = 0; round < 40; round++) right = right && round_trip(round % 9 ? 50 : 600001);
  return right;
}

static int wrong;

static void check(bool (*is_right)(void), const char *subject, const char *detail) {
  bool right = is_right();
  wrong |= !right;
  printf("%-8s%-12s%s\n", right ? "ok" : "wrong", subject, detail);
  fflush(stdout);
}

int main(void) {
  check(separate_memory, "launch", "a kernel runs on the card, in memory of its own");
  check(copies, "copies", "12 bytes to 48 MB, there and back");
  check(schedules, "loops", "each iteration runs once");
  check(reductions, "reductions", "across teams, with partly filled warps");
  check(exclusion, "exclusion", "atomic and critical");
  check(regions, "regions", "parallel regions that share a team's array");
  check(deep_copy, "deep copy", "attached pointers");
  check(libraries, "libraries", "a global, the kernels' heap and maths");
  check(host_threads, "threads", "four host threads at once");
  check(routines, "routines", "omp_target_memcpy within the card, and a rectangle");
  return wrong;
}
