// Correct: something orders each host task that offloads, or it uses only what is its own.
// stdout: 7 256 1024 6
#include <omp.h>
#include <stdio.h>
enum { N = 256, TASKS = 4 };
static int a[N], sums[TASKS], scratch[N];
#pragma omp threadprivate(scratch)

static void add_one(void) {
#pragma omp target map(tofrom: a)
  for (int i = 0; i < N; i++) a[i]++;
}

static void expect(int value) {
  if (a[N - 1] != value) printf("%d, not %d\n", a[N - 1], value);
}

// Each task's array lies where the last one's did.
static int sum_on_own_stack(int value) {
  int own[N], sum = 0;
#pragma omp target map(from: own)
  for (int i = 0; i < N; i++) own[i] = value;
  for (int i = 0; i < N; i++) sum += own[i];
  return sum;
}

static void wait_in_every_way(void) {
#pragma omp task
  add_one();
#pragma omp taskwait
  expect(1);
#pragma omp taskgroup
#pragma omp task
  add_one();
  expect(2);
#pragma omp task depend(inout: a)
  add_one();
#pragma omp task depend(inout: a)
  add_one();
#pragma omp task depend(in: a)
  expect(4);
#pragma omp taskwait
#pragma omp task if(a[0] < 0)
  add_one();
  expect(5);
#pragma omp task final(1)
  {
#pragma omp task
    add_one();
    expect(6);
  }
#pragma omp taskwait
}

static void tell_by_a_flag(void) {
  int is_done = 0;
#pragma omp task shared(is_done)
  {
    add_one();
#pragma omp atomic write release
    is_done = 1;
  }
  for (int seen = 0; !seen;) {
#pragma omp taskyield
#pragma omp atomic read acquire
    seen = is_done;
  }
  expect(7);
#pragma omp taskwait
}

int main(void) {
  int total = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
  {
    wait_in_every_way();
    tell_by_a_flag();
    for (int t = 0; t < TASKS; t++) {
      int value = t;
#pragma omp task firstprivate(value)
      {
#pragma omp target map(tofrom: value)
        value++;
        sums[t] = sum_on_own_stack(value);
      }
#pragma omp task shared(total)
#pragma omp critical
#pragma omp target map(tofrom: total)
      total += t;
#pragma omp task
      {
        int *mine = scratch;
#pragma omp target map(from: mine[0:N])
        for (int i = 0; i < N; i++) mine[i] = t;
      }
    }
  }
  printf("%d %d %d %d\n", a[0], sums[0], sums[3], total);
}
