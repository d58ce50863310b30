// Each function offloads in a host task, and goes on without waiting for it.
#include <stdlib.h>
enum { N = 256 };

static void fetch(int *a, int n) {
#pragma omp target update from(a[0:n])
}

static int read_too_soon(int *a, int n) {
  int first;
#pragma omp target data map(to: a[0:n])
  {
#pragma omp target
    for (int i = 0; i < n; i++) a[i] = 2;
#pragma omp task
    fetch(a, n);
    first = a[0]; // expect: data-race
#pragma omp taskwait
  }
  return first;
}

static void refill_too_soon(int *a) {
#pragma omp target data map(alloc: a[0:N])
  {
#pragma omp task depend(out: a[0])
    {
#pragma omp target update to(a[0:N])
    }
    a[1] = 3; // expect: data-race
#pragma omp taskwait
  }
}

static void forget_a_dependence(int *a) {
#pragma omp target data map(tofrom: a[0:N])
  {
#pragma omp task
#pragma omp target
    for (int i = 0; i < N; i++) a[i] = 4;
#pragma omp task
    {
#pragma omp target update from(a[0:N]) // expect: data-race
    }
#pragma omp taskwait
  }
}

int main(void) {
  int *a = calloc(N, sizeof *a);
  a[0] = read_too_soon(a, N);
#pragma omp parallel num_threads(3)
#pragma omp single
  {
    refill_too_soon(a);
    forget_a_dependence(a);
  }
}
