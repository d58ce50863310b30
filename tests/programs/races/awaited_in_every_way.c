// Correct: each `nowait` construct is covered before the host uses its data.
// stdout: 9 2 1
#include <omp.h>
#include <stdio.h>
enum { N = 256 };
static int a[N], b[N], constants[N] = {1};

static void launch(void) {
#pragma omp target map(tofrom: a) nowait depend(inout: a)
  for (int i = 0; i < N; i++) a[i] += constants[0];
}

static void expect(int value) {
  if (a[N - 1] != value || constants[0] != 1) printf("%d, not %d\n", a[N - 1], value);
}

int main(void) {
  launch();
  if (constants[0] != 1) return 1; // copied back, but unchanged
#pragma omp taskwait
  expect(1);
#pragma omp taskgroup
  launch();
  expect(2);
  launch();
#pragma omp taskwait depend(in: a)
  expect(3);
#pragma omp taskwait
#pragma omp parallel num_threads(3)
  {
#pragma omp single
    launch();
    expect(4);
#pragma omp barrier
#pragma omp masked
    launch();
  }
#pragma omp parallel num_threads(3)
  expect(5);
#pragma omp parallel num_threads(3)
#pragma omp single
  {
    launch();
#pragma omp task depend(inout: a)
    expect(6);
    launch();
#pragma omp taskwait
#pragma omp task
    launch();
  }
  expect(8);
  launch();
#pragma omp target map(to: a) map(from: b) depend(in: a)
  for (int i = 0; i < N; i++) b[i] = a[i];

  // Each half has a stream of its own, and one is updated while a kernel works on the other.
  int halves[2][N] = {{0}};
#pragma omp target enter data map(to: halves)
  for (int step = 0; step < 2; step++)
    for (int h = 0; h < 2; h++) {
#pragma omp target nowait depend(inout: halves[h])
      for (int i = 0; i < N; i++) halves[h][i]++;
#pragma omp target update from(halves[h][0:N]) nowait depend(inout: halves[h])
    }
#pragma omp taskwait
#pragma omp target exit data map(release: halves)

  int device = omp_get_default_device(), back = 0;
  int *buffer = omp_target_alloc(sizeof back, device);
  omp_target_memcpy(buffer, constants, sizeof back, 0, 0, device, omp_get_initial_device());
  omp_target_memcpy_async(&back, buffer, sizeof back, 0, 0, omp_get_initial_device(), device, 0, 0);
#pragma omp taskwait
  omp_target_free(buffer, device);
  printf("%d %d %d\n", b[0], halves[1][0], back);
}
