// A kernel's output keeps its place, and what it allocates lasts until another frees it.
// stdout: before, inside 1
// stdout: between
// stdout: inside 2
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  uintptr_t block;
  printf("before, ");
#pragma omp target map(from: block)
  {
    int *cell = malloc(sizeof *cell);
    printf("inside %d\n", *cell = 1);
    ++*cell, block = (uintptr_t)cell;
  }
  puts("between");
#pragma omp target
  printf("inside %d\n", *(int *)block), free((void *)block);
}
