// Members without their struct, a pointer that is also assigned from, and each gang's own scalar.
// stdout: 3 4 1 9 1
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

struct row { int value, *cells; };

int main(void) {
  struct row row = {3, calloc(8, sizeof(int))};
#pragma acc parallel loop copyin(row.value) copy(row.cells[0:8])
  for (int i = 0; i < 8; i++) row.cells[i] = row.value;
  int first = row.cells[7];
#pragma acc enter data copyin(row.value, row.cells[0:8])
#pragma acc parallel loop present(row.value, row.cells)
  for (int i = 0; i < 8; i++) row.cells[i] = row.value + 1;
#pragma acc exit data copyout(row.cells[0:8]) delete(row.value)

  void *block = acc_malloc(8), *seen;
#pragma acc kernels deviceptr(block) copyout(seen)
  { void **place = &block; seen = *place; }
  int is_same = seen == block;
  acc_free(block);

  int start = 2, ends[8];
#pragma acc parallel num_gangs(8)
  {
#pragma acc loop gang
    for (int i = 0; i < 8; i++) ends[i] = start += i;
  }
  acc_set_device_type(acc_device_radeon);
  printf("%d %d %d %d %d\n", first, row.cells[7], is_same, ends[7],
         acc_get_device_type() == acc_device_radeon);
}
