// Under unified memory a kernel runs in the program's process, and its crash is still explained.
#include <assert.h>
#pragma omp requires unified_shared_memory
int main(int argc, char **argv) {
#pragma omp target
  assert(argc == 7); // expect: kernel-crash
}
