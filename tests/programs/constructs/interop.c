// There is no foreign runtime to hand out, but interop still waits for its dependences.
// stdout: none 1, value 5
#include <omp.h>
#include <stdio.h>
int main(void) {
  int x[1] = {0};
  omp_interop_t handle;
#pragma omp interop init(targetsync: handle)
  int none = handle == omp_interop_none;
#pragma omp target nowait depend(out: x)
  x[0] = 5;
#pragma omp interop destroy(handle) depend(in: x)
  printf("none %d, value %d\n", none, x[0]);
}
