// use_device_ptr, use_device_addr and the memory routines agree on where data lives.
// stdout: 1 1 1
// stdout: 0 1 2 3 9 9
// stdout: 5 6 9 10
// stdout: associated 1 0, holds 42
#include <omp.h>
#include <stdio.h>
int main(void) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
  int cells[6] = {0, 1, 2, 3, 4, 5}, *p = cells, *absent = &device, *by_pointer, *by_address, *kept;
#pragma omp target data map(tofrom: cells)
  {
#pragma omp target data use_device_ptr(p, absent)
    by_pointer = p, kept = absent;
#pragma omp target data use_device_addr(cells)
    by_address = cells;
    printf("%d %d %d\n", by_pointer == omp_get_mapped_ptr(cells, device), by_address == by_pointer,
           kept == &device);
    int nines[2] = {9, 9};
    omp_target_memcpy(by_pointer, nines, sizeof nines, 4 * sizeof(int), 0, device, host);
  }
  printf("%d %d %d %d %d %d\n", cells[0], cells[1], cells[2], cells[3], cells[4], cells[5]);

  int square[16], corner[4];
  for (int i = 0; i < 16; i++) square[i] = i;
  int *block = omp_target_alloc(sizeof corner, device);
  size_t volume[] = {2, 2}, origin[] = {0, 0}, inside[] = {1, 1}, whole[] = {4, 4};
  omp_target_memcpy_rect(block, square, sizeof(int), 2, volume, origin, inside, volume, whole, device, host);
  omp_target_memcpy_async(corner, block, sizeof corner, 0, 0, host, device, 0, NULL);
#pragma omp taskwait
  printf("%d %d %d %d\n", corner[0], corner[1], corner[2], corner[3]);

  int twin[4] = {0};
  omp_target_associate_ptr(twin, block, sizeof twin, 0, device);
#pragma omp target
  twin[1] = 42;
  int present = omp_target_is_present(twin, device);
  omp_target_disassociate_ptr(twin, device);
  omp_target_memcpy(corner, block, sizeof corner, 0, 0, host, device);
  printf("associated %d %d, holds %d\n", present, omp_target_is_present(twin, device), corner[1]);
  omp_target_free(block, device);
}
