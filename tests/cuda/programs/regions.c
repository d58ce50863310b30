// Generic kernels: shared variables, barriers, exclusion, nesting, tasks, allocators and queries.
// stdout: barriers 0
// stdout: critical 3000, atomic 3000, locked 3000, single 1, masked 1
// stdout: nested 0, orphaned 4950, large 499500
// stdout: tasks 3 4950, reduced 5000
// stdout: allocators 0
// stdout: host 0, device 0 of 1, teams 0
#include <omp.h>
#include <stdio.h>

#pragma omp begin declare target
static void add_up(int *total) {
#pragma omp parallel for
  for (int i = 0; i < 100; i++) {
#pragma omp atomic
    *total += i;
  }
}

static int pass_round(int *cells) {
  int me = omp_get_thread_num(), count = omp_get_num_threads(), wrong = 0;
  for (int turn = 0; turn < 20; turn++) {
    cells[me] = turn + me;
#pragma omp barrier
    wrong += cells[(me + 1) % count] != turn + (me + 1) % count;
#pragma omp barrier
  }
  return wrong;
}
#pragma omp end declare target

static void barriers(void) {
  int wrong = 0, cells[128];
#pragma omp target map(wrong)
  for (int threads = 1; threads <= 128; threads += threads < 32 ? 31 : 16) {
    int own[128];
#pragma omp parallel num_threads(threads) reduction(+: wrong)
    wrong += pass_round(own);
  }
#pragma omp target parallel num_threads(45) reduction(+: wrong) map(alloc: cells)
  wrong += pass_round(cells);
  printf("barriers %d\n", wrong);
}

static void exclusion(void) {
  int critical = 0, atomic = 0, locked = 0, single = 0, masked = 0;
#pragma omp target map(critical, atomic, locked, single, masked)
  {
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel
    {
#pragma omp for
      for (int i = 0; i < 3000; i++) {
#pragma omp critical
        critical++;
#pragma omp atomic
        atomic++;
        omp_set_lock(&lock);
        locked++;
        omp_unset_lock(&lock);
      }
#pragma omp single
      single++;
#pragma omp masked
      masked++;
    }
    omp_destroy_lock(&lock);
  }
  printf("critical %d, atomic %d, locked %d, single %d, masked %d\n", critical, atomic, locked,
         single, masked);
}

static void nesting(void) {
  int wrong = 0, orphaned = 0, large = 0;
#pragma omp target map(wrong, orphaned, large)
  {
    int many[1000]; // more than the team's own stack holds
    wrong += omp_get_level() != 0 || omp_in_parallel() || omp_get_num_threads() != 1;
#pragma omp parallel num_threads(4) reduction(+: wrong)
    {
      int outer = omp_get_thread_num(), count = 0;
#pragma omp parallel for schedule(dynamic) num_threads(1)
      for (int i = 0; i < 10; i++)
        count += omp_get_level() == 2 && omp_get_ancestor_thread_num(1) == outer;
      wrong += count != 10 || omp_get_thread_num() != outer || omp_get_level() != 1;
    }
    add_up(&orphaned);
#pragma omp parallel for
    for (int i = 0; i < 1000; i++) many[i] = i;
    for (int i = 0; i < 1000; i++) large += many[i];
  }
  printf("nested %d, orphaned %d, large %d\n", wrong, orphaned, large);
}

static void tasks(void) {
  int value = 0, total = 0, reduced = 50;
#pragma omp target map(value, total, reduced)
#pragma omp parallel
#pragma omp single
  {
#pragma omp task depend(out: value) shared(value)
    value = 1;
#pragma omp task untied depend(inout: value) shared(value)
    value *= 3;
#pragma omp taskwait
#pragma omp taskloop shared(total)
    for (int i = 0; i < 100; i++) {
#pragma omp atomic
      total += i;
    }
#pragma omp taskgroup task_reduction(+: reduced)
    for (int i = 0; i < 100; i++) {
#pragma omp task in_reduction(+: reduced) affinity(total)
      reduced += i;
    }
  }
  printf("tasks %d %d, reduced %d\n", value, total, reduced);
}

static void allocators(void) {
  int wrong = 0;
#pragma omp target parallel num_threads(5) reduction(+: wrong)
  {
    char *zeros = omp_aligned_calloc(256, 3, 7, omp_default_mem_alloc);
    wrong += (size_t)zeros % 256 || zeros[20] || omp_alloc(0, omp_default_mem_alloc);
    omp_free(zeros, omp_default_mem_alloc);
  }
  printf("allocators %d\n", wrong);
}

static void queries(void) {
  int on_host, number, count, wrong = 0;
#pragma omp target map(from: on_host, number, count)
  on_host = omp_is_initial_device(), number = omp_get_device_num(), count = omp_get_num_devices();
#pragma omp target teams num_teams(2) reduction(+: wrong)
  wrong += omp_get_team_num() >= omp_get_num_teams() || omp_get_num_teams() > 2;
  printf("host %d, device %d of %d, teams %d\n", on_host, number, count, wrong);
}

int main(void) { barriers(), exclusion(), nesting(), tasks(), allocators(), queries(); }
