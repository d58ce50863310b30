// A list whose device pointers are set by hand, with a routine and in a kernel. The host's own
// pointers are not stale for that.
// stdout: 6 6
#include <omp.h>
#include <stdio.h>
struct node { struct node *next; int value; };
static int sum(const struct node *node) { return node ? node->value + sum(node->next) : 0; }
int main(void) {
  struct node third = {NULL, 3}, second = {&third, 2}, first = {&second, 1};
  int on_device;
#pragma omp target data map(to: first, second, third)
  {
    void *twin = omp_get_mapped_ptr(&second, 0);
    omp_target_memcpy(omp_get_mapped_ptr(&first, 0), &twin, sizeof twin, 0, 0, 0, omp_get_initial_device());
#pragma omp target map(from: on_device)
    second.next = &third, on_device = sum(&first);
    printf("%d ", sum(&first));
  }
  printf("%d\n", on_device * (second.next == &third));
}
