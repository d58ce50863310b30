/* The same kernels in OpenACC, or without -fopenacc in OpenMP. Prints the microseconds of each. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double started;

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec * 1e-3;
}

static void report(const char *name, int n, int launches) {
  printf("%s-%d %f\n", name, n, (microseconds() - started) / launches);
  started = microseconds();
}

static void triad(int n, double *a, const double *b, const double *c) {
#ifdef _OPENACC
#pragma acc parallel loop present(a[0:n], b[0:n], c[0:n])
#else
#pragma omp target teams distribute parallel for map(present, alloc: a[0:n], b[0:n], c[0:n])
#endif
  for (int i = 0; i < n; i++) a[i] = b[i] + 3 * c[i];
}

static double dot(int n, const double *a, const double *b) {
  double sum = 0;
#ifdef _OPENACC
#pragma acc parallel loop copyin(a[0:n], b[0:n]) reduction(+: sum)
#else
#pragma omp target teams distribute parallel for map(to: a[0:n], b[0:n]) reduction(+: sum)
#endif
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

static void queued(int n, double *a) {
#ifdef _OPENACC
#pragma acc parallel loop present(a[0:n]) async(1)
#else
#pragma omp target teams distribute parallel for map(present, alloc: a[0:n]) depend(inout: a[0]) nowait
#endif
  for (int i = 0; i < n; i++) a[i] += 1;
}

static double measure(int n, int launches) {
  double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b), *c = calloc(n, sizeof *c), sum = 0;
#ifdef _OPENACC
#pragma acc data copy(a[0:n]) copyin(b[0:n], c[0:n])
#else
#pragma omp target data map(tofrom: a[0:n]) map(to: b[0:n], c[0:n])
#endif
  {
    started = microseconds();
    for (int step = 0; step < launches; step++) triad(n, a, b, c);
    report("triad", n, launches);
    for (int step = 0; step < launches; step++) sum += dot(n, a, b);
    report("dot", n, launches);
    for (int step = 0; step < launches; step++) queued(n, a);
#ifdef _OPENACC
#pragma acc wait
#else
#pragma omp taskwait
#endif
    report("queued", n, launches);
  }
  free(a), free(b), free(c);
  return sum;
}

int main(void) { return measure(1000, 20000) + measure(100000, 2000) + measure(4000000, 40) != 0; }
