// Without `close`, the whole chain shares the host's storage.
// stdout: 5
#include <stdio.h>
#pragma omp requires unified_shared_memory
struct node { int *values; };
int main(void) {
  int values[4] = {5}, first = 0;
  struct node node = {values}, *root = &node;
#pragma omp target enter data map(alloc: root)
#pragma omp target enter data map(to: values)
#pragma omp target enter data map(to: root[0:1], root->values[0:4])
#pragma omp target map(from: first)
  first = root->values[0];
#pragma omp target exit data map(release: root[0:1], root->values[0:4])
#pragma omp target exit data map(release: values, root)
  printf("%d\n", first);
}
