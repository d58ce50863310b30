// Each function forgets a wait, in its own way.
#include <omp.h>
#include <stdlib.h>
enum { N = 256 };

static void refill_while_sending(int *a) {
#pragma omp target enter data map(to: a[0:N]) nowait
  for (int i = 0; i < N; i++) a[i] = i; // expect: data-race
#pragma omp taskwait
#pragma omp target exit data map(release: a[0:N])
}

static void fetch_too_soon(int *a) {
#pragma omp target data map(to: a[0:N])
  {
#pragma omp target teams distribute parallel for nowait
    for (int i = 0; i < N; i++) a[i] = 2;
#pragma omp target update from(a[0:N]) // expect: data-race
#pragma omp taskwait
  }
}

static void launch_too_soon(int *a) {
#pragma omp target data map(from: a[0:N])
  {
#pragma omp target update to(a[0:N]) nowait
#pragma omp target
    for (int i = 0; i < N; i++) a[i]++; // expect: data-race
#pragma omp taskwait
  }
}

static int read_a_copy_too_soon(int *a) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
  int *buffer = omp_target_alloc(N * sizeof *a, device);
  omp_target_memcpy(buffer, a, N * sizeof *a, 0, 0, device, host);
  omp_target_memcpy_async(a, buffer, N * sizeof *a, 0, 0, host, device, 0, NULL);
  int first = a[0]; // expect: data-race
#pragma omp taskwait
  omp_target_free(buffer, device);
  return first;
}

static void wait_for_another(int *a, int *b) {
#pragma omp target map(from: a[0:N]) nowait depend(out: a[0])
  for (int i = 0; i < N; i++) a[i] = 7;
#pragma omp target map(from: b[0:N]) nowait depend(out: b[0])
  for (int i = 0; i < N; i++) b[i] = 8;
#pragma omp taskwait depend(in: a[0])
  a[0] += b[0]; // expect: data-race
#pragma omp taskwait
}

int main(void) {
  int *a = calloc(N, sizeof *a), *b = calloc(N, sizeof *b);
  refill_while_sending(a);
  fetch_too_soon(a);
  launch_too_soon(a);
  b[0] = read_a_copy_too_soon(a);
  wait_for_another(a, b);
}
