// Two `nowait` kernels use one array with no dependence between them.
#include <stdio.h>
static int a[512], b[512];
int main(void) {
#pragma omp target data map(alloc: a) map(from: b)
  {
#pragma omp target nowait
    for (int i = 0; i < 512; i++) a[i] = 3;
#pragma omp target nowait
    for (int i = 0; i < 512; i++) b[i] = 2 * a[i]; // expect: data-race
#pragma omp taskwait
  }
  printf("%d\n", b[511]);
}
