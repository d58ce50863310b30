// For the fake driver, whose kernels add 1 to the first int of their first parameter.
#define _GNU_SOURCE /* for RTLD_DEFAULT, in the older C library of the private LLVM */
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int holds, int line) {
  if (!holds) fprintf(stderr, "wrong result at line %d\n", line), exit(1);
}
#define REQUIRE(holds) require(holds, __LINE__)

static void bump(int *first) {
#pragma omp target
  first[0]++;
}

static void round_trip(long count) {
  int *a = malloc(count * sizeof *a);
  for (long i = 0; i < count; i++) a[i] = i;
#pragma omp target data map(tofrom: a[0:count])
  {
    memset(a, 0, count * sizeof *a);
    bump(a);
  }
  for (long i = 0; i < count; i++) REQUIRE(a[i] == i + (i == 0));
  free(a);
}

static void deep_copy(long count) {
  struct zone { int *flux, sweeps; } *zones = calloc(count, sizeof *zones);
#pragma omp target enter data map(to: zones[0:count])
  for (int z = 0; z < count; z++) {
    zones[z].flux = calloc(64, sizeof(int)), zones[z].flux[63] = z;
#pragma omp target enter data map(to: zones[z].flux[0:64])
    zones[z].flux[63] = -1;
  }
  bump(zones[7].flux);
  for (int z = 0; z < count; z++) {
#pragma omp target exit data map(from: zones[z].flux[0:64])
    REQUIRE(zones[z].flux[63] == z && zones[z].flux[0] == (z == 7));
  }
#pragma omp target exit data map(release: zones[0:count])
}

static void scattered(long count) {
  enum { STRIDE = 20000 };
  int *a = calloc(count * STRIDE, sizeof *a);
#pragma omp target data map(alloc: a[0:count * STRIDE])
  for (int i = 0; i < 2 * count; i++) {
    int at = i % count * STRIDE;
    a[at] = i;
#pragma omp target update to(a[at:1]) if (i < count)
#pragma omp target update from(a[at:1]) if (i >= count)
    REQUIRE(a[at] == i % count);
  }
}

// Updates of every size and kernels in a seeded order, against a plain copy of the device's array.
static void random_updates(long steps) {
  enum { N = 100000 };
  int *a = calloc(N, sizeof *a), *model = calloc(N, sizeof *model);
  unsigned seed = omp_get_thread_num();
#pragma omp target data map(to: a[0:N])
  for (int step = 0; step < steps; step++) {
    int length = 1 + rand_r(&seed) % (step % 50 ? 40 : N / 2), first = rand_r(&seed) % (N - length);
    int choice = rand_r(&seed) % 16;
    if (choice == 0) bump(a + first), model[first]++;
    for (int i = first; i < first + length; i++) a[i] = rand_r(&seed) % 1000;
    if (choice > 4) {
#pragma omp target update to(a[first:length])
      memcpy(model + first, a + first, length * sizeof *a);
    } else {
#pragma omp target update from(a[first:length])
      REQUIRE(!memcmp(model + first, a + first, length * sizeof *a));
    }
  }
}

// Another library, which reaches device memory without the runtime.
static void outside_access(void) {
  int a[4] = {1, 2, 3, 4}, *p = a;
#pragma omp target data map(tofrom: p[0:4])
#pragma omp target data use_device_ptr(p)
  {
    int *really = (int *)((unsigned long)p - (1ul << 56));
    REQUIRE(really[3] == 4);
#pragma omp target update from(a[0:1])
    really[1] = 20;
#pragma omp target update to(a[0:1])
#pragma omp target update to(a[2:1])
  }
  REQUIRE(a[1] == 20);
}

static void geometry(int count) {
  int sum = 0;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++) continue;
#pragma omp target teams distribute
  for (int i = 0; i < count; i++) continue;
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(40)
  for (int i = 0; i < count; i++) continue;
#pragma omp target teams distribute parallel for reduction(+: sum)
  for (int i = 0; i < 100 * count; i++) sum++;
}

static void fault(int count) {
  double mapped[4] = {0}, *forgotten = malloc(8);
#pragma omp target map(tofrom: mapped) // the faulting kernel
  mapped[0] = forgotten[count];
}

static void unreadable(long count) {
  char *nowhere = (char *)4096;
#pragma omp target enter data map(to: nowhere[0:count])
}

static void fault_beside_copies(int count) {
  int cell[4] = {0};
#pragma omp target enter data map(to: cell)
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num()) fault(count);
  else
    for (;;) {
#pragma omp target update from(cell)
    }
}

// The first kernel must get past the copy, and the second must wait for it.
static void overlap(long count) {
  int *large = calloc(count, sizeof *large), small[1] = {0};
  large[count - 1] = 41;
#pragma omp target enter data map(to: small)
  _Atomic int *is_waiting = dlsym(RTLD_DEFAULT, "fake_copy_is_waiting");
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num()) {
#pragma omp target enter data map(to: large[0:count])
  } else {
    while (!*is_waiting) continue;
    bump(small);
    bump(large + count - 1);
  }
#pragma omp target exit data map(from: large[0:count], small)
  REQUIRE(small[0] == 1 && large[count - 1] == 42);
}

static void within(long size) {
  char *first = omp_target_alloc(size, 0), *second = omp_target_alloc(size, 0), last = 7;
  int host = omp_get_initial_device();
  omp_target_memcpy(first, &last, 1, size - 1, 0, 0, host);
  omp_target_memcpy(second, first, size, 0, 0, 0, 0);
  last = 0;
  omp_target_memcpy(&last, second, 1, 0, size - 1, host, 0);
  REQUIRE(last == 7);
  omp_target_free(first, 0), omp_target_free(second, 0);
}

static void rectangle(void) {
  static int from[3][210][9], back[2][200][3];
  for (int i = 0; i < 3 * 210 * 9; i++) from[0][0][i] = i;
  int *device = omp_target_alloc(4 * 220 * 5 * sizeof(int), 0), host = omp_get_initial_device();
  size_t volume[] = {2, 200, 3}, none[] = {0, 0, 0}, here[] = {1, 5, 2}, there[] = {2, 20, 1};
  size_t from_shape[] = {3, 210, 9}, device_shape[] = {4, 220, 5};
  omp_target_memcpy_rect(device, from, 4, 3, volume, there, here, device_shape, from_shape, 0, host);
  omp_target_memcpy_rect(back, device, 4, 3, volume, none, there, volume, device_shape, host, 0);
  for (int i = 0; i < 1200; i++)
    REQUIRE(back[0][0][i] == from[1 + i / 600][5 + i / 3 % 200][2 + i % 3]);
  omp_target_free(device, 0);
}

static int lasting[1];

static void fetch_at_exit(void) {
#pragma omp target exit data map(from: lasting)
  printf("at exit %d\n", lasting[0]);
}

static void at_exit(void) {
  atexit(fetch_at_exit);
#pragma omp target enter data map(to: lasting)
  bump(lasting);
}

int main(int count, char **words) {
  for (int at = 1; at + 1 < count; at += 2) {
    const char *name = words[at];
    long number = atol(words[at + 1]);
    if (!strcmp(name, "round-trip")) round_trip(number);
    if (!strcmp(name, "deep-copy")) deep_copy(number);
    if (!strcmp(name, "scattered")) scattered(number);
    if (!strcmp(name, "random")) random_updates(number);
    if (!strcmp(name, "outside")) outside_access();
    if (!strcmp(name, "geometry")) geometry(number);
    if (!strcmp(name, "fault")) fault(number);
    if (!strcmp(name, "unreadable")) unreadable(number);
    if (!strcmp(name, "fault-beside-copies")) fault_beside_copies(number);
    if (!strcmp(name, "overlap")) overlap(number);
    if (!strcmp(name, "within")) within(number);
    if (!strcmp(name, "rectangle")) rectangle();
    if (!strcmp(name, "is-present")) REQUIRE(!omp_target_is_present(&number, 0));
    if (!strcmp(name, "at-exit")) at_exit();
#pragma omp parallel num_threads(4) if (!strcmp(name, "threads"))
    if (!strcmp(name, "threads")) random_updates(number);
  }
}
