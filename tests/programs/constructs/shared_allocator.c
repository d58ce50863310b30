// A list in shared memory needs no map clause. Freed storage forgets that it was ever stale.
// stdout: sum 45, doubled 18, accessible 1, copied 7
// stdout: reused 5, large 3
#include <omp.h>
#include <stdio.h>
#define SHARED llvm_omp_target_shared_mem_alloc
struct node { int value; struct node *next; };
int main(void) {
  struct node *head = NULL;
  int sum = 0, seven = 7, last = omp_get_num_devices() - 1;
  for (int i = 0; i < 10; i++) {
    struct node *node = omp_alloc(sizeof *node, SHARED);
    *node = (struct node){i, head};
    head = node;
  }
#pragma omp target map(sum) device(last)
  for (struct node *node = head; node; node = node->next) sum += node->value, node->value *= 2;
  omp_target_memcpy(head->next, &seven, sizeof seven, 0, 0, 0, omp_get_initial_device());
  printf("sum %d, doubled %d, accessible %d, copied %d\n", sum, head->value,
         omp_target_is_accessible(head, sizeof *head, 0), head->next->value);

  int *scratch = omp_alloc(64, SHARED);
  scratch[0] = 1;
#pragma omp target map(to: scratch[0:16])
  scratch[0] = 2;
  omp_free(scratch, SHARED);
  int *again = omp_alloc(64, SHARED), count = 10 << 20, *large = omp_alloc(count * sizeof *large, SHARED);
#pragma omp target is_device_ptr(again, large)
  again[0] = 5, large[count - 1] = 3;
  printf("reused %d, large %d\n", again[0], large[count - 1]);
  omp_free(large, SHARED);
}
