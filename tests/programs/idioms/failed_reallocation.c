// A realloc or munmap that fails has freed nothing.
// stdout: 3 4
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

int main(int count, char **arguments) {
  int *heap = calloc(8, sizeof *heap);
  int *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#pragma omp target data map(heap[0:8], pages[0:8])
  {
    void *volatile larger = realloc(heap, SIZE_MAX / 2 / count);
    if (larger || !munmap(pages + 1, 4096)) abort();
#pragma omp target
    heap[1] = 3, pages[1] = 4;
  }
  printf("%d %d\n", heap[1], pages[1]);
  free(heap);
}
