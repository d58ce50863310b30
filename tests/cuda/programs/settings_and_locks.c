// Correct: routines that change a task's settings, nestable locks, strict taskloops and `copyprivate`.
// stdout: 3 3 0 1 1 0
// stdout: 16 2 30 231
#include <omp.h>
#include <stdio.h>
int main(void) {
  int seen[6], count = 0, depth = 0, firsts = 0, copies = 0;
#pragma omp target map(from : seen) thread_limit(32)
  {
    omp_set_default_device(3);
#pragma omp parallel num_threads(4)
    {
      if (omp_get_thread_num() == 3) seen[0] = omp_get_default_device();
      omp_set_default_device(5);
    }
    seen[1] = omp_get_default_device();
    seen[2] = omp_in_final();
#pragma omp task final(1) shared(seen)
    {
      seen[3] = omp_in_final();
#pragma omp task shared(seen)
      seen[4] = omp_in_final();
    }
#pragma omp taskwait
    seen[5] = omp_in_final() + omp_get_partition_num_places() + omp_get_place_num_procs(0);
  }
#pragma omp target map(count, depth, firsts, copies) thread_limit(32)
  {
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
#pragma omp parallel num_threads(16)
    {
      omp_set_nest_lock(&lock);
      depth = omp_test_nest_lock(&lock);
      omp_unset_nest_lock(&lock);
      count++;
      omp_unset_nest_lock(&lock);
    }
    omp_destroy_nest_lock(&lock);
    int is_first = 1;
#pragma omp taskloop grainsize(strict : 5) firstprivate(is_first) shared(firsts)
    for (int i = 0; i < 17; i++) {
#pragma omp atomic
      firsts += is_first * i;
      is_first = 0;
    }
#pragma omp parallel num_threads(7) reduction(+ : copies)
    {
      char letter = 0;
      long row[20] = {0};
#pragma omp single copyprivate(letter, row)
      letter = 3, row[19] = 30;
      copies += letter + row[19];
    }
  }
  for (int i = 0; i < 6; i++) printf("%d%c", seen[i], i < 5 ? ' ' : '\n');
  printf("%d %d %d %d\n", count, depth, firsts, copies);
}
