// A failed assertion in a kernel.
#include <assert.h>

int main(int count, char **arguments) {
#pragma omp target // expect: kernel-crash
  assert(count == 7);
}
