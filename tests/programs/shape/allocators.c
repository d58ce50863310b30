// A kernel's allocators keep their alignment, their pool and their fallback.
// stdout: 1 1 1 1 7
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
int main(void) {
  int right[5];
#pragma omp target map(from: right)
  {
    omp_alloctrait_t traits[] = {
        {omp_atk_alignment, 512}, {omp_atk_pool_size, 1000}, {omp_atk_fallback, omp_atv_null_fb}};
    omp_allocator_handle_t small = omp_init_allocator(omp_default_mem_space, 3, traits);
    int *first = omp_calloc(200, sizeof(int), small);
    right[0] = (uintptr_t)first % 512 == 0 && first[199] == 0;
    right[1] = omp_alloc(800, small) == NULL;
    first[5] = 7;
    first = omp_realloc(first, 4000, omp_default_mem_alloc, small);
    omp_set_default_allocator(small);
    void *second = omp_aligned_alloc(1024, 1000, omp_null_allocator);
    right[2] = second && (uintptr_t)second % 1024 == 0;
    right[3] = omp_get_default_allocator() == small && !omp_alloc(1, omp_null_allocator);
    right[4] = first[5];
    omp_free(first, omp_null_allocator);
    omp_free(second, small);
    omp_destroy_allocator(small);
  }
  printf("%d %d %d %d %d\n", right[0], right[1], right[2], right[3], right[4]);
}
