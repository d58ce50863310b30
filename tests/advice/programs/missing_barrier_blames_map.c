// The only fault is the missing barrier: every element of `digit` is written in this kernel.
// The first error must be the race, and not advice to copy `digit` in.
// options: --halt-on-error
// right: 60
#include <omp.h>
#include <stdio.h>
int main(void) {
  int digit[16], sum = 0;
#pragma omp target teams num_teams(1) thread_limit(16) map(alloc: digit) map(tofrom: sum)
#pragma omp parallel
  {
    for (int i = omp_get_thread_num(); i < 16; i += omp_get_num_threads())
      digit[i] = i % 10; // expect: data-race
    if (omp_get_thread_num() == 0)
      for (int i = 0; i < 16; i++) sum += digit[i];
  }
  printf("%d\n", sum);
}
