// The emulated device has no foreign runtime to hand out, but interop still waits for its dependences.
// stdout: none unless on a GPU 1, value 5
#include <omp.h>
#include <stdio.h>
int main(void) {
  int x[1] = {0};
  omp_interop_t handle;
#pragma omp interop init(targetsync: handle)
  int none = (handle == omp_interop_none) == (omp_get_uid_from_device(0)[0] == 'e');
#pragma omp target nowait depend(out: x)
  x[0] = 5;
#pragma omp interop destroy(handle) depend(in: x)
  printf("none unless on a GPU %d, value %d\n", none, x[0]);
}
