// What the device routines return, on the host and inside a kernel.
// flags: -fopenmp-extensions
// stdout: accessible 1 0 0 0
// stdout: refused 1 1 0
// stdout: interop 1 1
// stdout: uid 1
// stdout: pinned 6
#include <omp.h>
#include <stdio.h>

int main(void) {
  int host = omp_get_initial_device(), data[8] = {0};
  char *device = omp_target_alloc(sizeof data, 0);
  printf("accessible %d %d %d %d\n", omp_target_is_accessible(device, sizeof data, 0),
         omp_target_is_accessible(device + 4, sizeof data, 0), omp_target_is_accessible(data, 4, 0),
         omp_target_is_accessible(device, 4, host));

  int nowhere = omp_target_memcpy_async(device, data, 4, 0, 0, 5, host, 0, NULL), held;
  omp_target_associate_ptr(data, device, sizeof data, 0, 0);
#pragma omp target data map(ompx_hold, alloc: data)
  held = omp_target_disassociate_ptr(data, 0);
  printf("refused %d %d %d\n", nowhere != 0, held != 0, omp_target_disassociate_ptr(data, 0));
  omp_target_free(device, 0);

  int first = 5, second = 5;
  omp_get_interop_int(omp_interop_none, omp_ipr_vendor, &first);
  omp_get_interop_str(omp_interop_none, omp_ipr_vendor_name, &second);
  printf("interop %d %d\n", first == omp_irc_empty, second == omp_irc_empty);

  int same;
#pragma omp target map(from: same)
  same = omp_get_device_from_uid(omp_get_uid_from_device(omp_get_device_num())) == 0;
  printf("uid %d\n", same);

  int *pinned = omp_alloc(2 * sizeof *pinned, llvm_omp_target_host_mem_alloc);
  pinned[0] = 2, pinned[1] = 3;
#pragma omp target map(pinned[0:2])
  pinned[0] *= pinned[1];
  printf("pinned %d\n", pinned[0]);
  omp_free(pinned, llvm_omp_target_host_mem_alloc);
}
