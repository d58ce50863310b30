// Gives the driver work on an interop object's stream, as cuBLAS would. The fake driver does a
// stream's work only when somebody waits for it.
#include <omp.h>
#include <stdio.h>

int cuMemcpyHtoDAsync(void *to, const void *from, size_t size, void *stream);

int main(void) {
  int data[1] = {0}, ones = 0x01010101, twos = 0x02020202, code, beyond;
  omp_interop_t object, copy;
#pragma omp interop init(target, targetsync: object)
  void *stream = omp_get_interop_ptr(object, omp_ipr_targetsync, NULL);
  printf("%s %d from %s, device %d, context %d\n", omp_get_interop_str(object, omp_ipr_fr_name, NULL),
         omp_get_interop_int(object, omp_ipr_fr_id, NULL) == omp_ifr_cuda,
         omp_get_interop_str(object, omp_ipr_vendor_name, NULL),
         (int)omp_get_interop_int(object, omp_ipr_device_num, NULL),
         !!omp_get_interop_ptr(object, omp_ipr_device_context, NULL));
  omp_get_interop_int(object, omp_ipr_targetsync, &code);
  printf("%s is a %s; as a number: %s\n", omp_get_interop_name(object, omp_ipr_targetsync),
         omp_get_interop_type_desc(object, omp_ipr_targetsync), omp_get_interop_rc_desc(object, code));
  omp_get_interop_ptr(object, omp_ipr_platform, &code);
  omp_get_interop_int(object, omp_ipr_first - 1, &beyond);
  printf("platform %d, beyond the first %d, kept %d\n", code, beyond, omp_get_num_interop_properties(object));

#pragma omp target enter data map(to: data)
  int *device = omp_get_mapped_ptr(data, 0);
  cuMemcpyHtoDAsync(device, &ones, sizeof ones, stream);
#pragma omp interop use(object)
#pragma omp target is_device_ptr(device)
  device[0]++;
#pragma omp target update from(data)
  printf("after use %#x, ", data[0]);
  cuMemcpyHtoDAsync(device, &twos, sizeof twos, stream);
  copy = object;
#pragma omp interop destroy(object) nowait
#pragma omp taskwait
#pragma omp target exit data map(from: data)
  printf("after destroy %#x, none %d\n", data[0], object == omp_interop_none);
#pragma omp interop use(copy)
}
