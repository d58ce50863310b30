// Only some threads take the branch, so a barrier inside it would hang.
// no edit: a barrier there would not be reached by all
// says: put a barrier between line 13 and line 14, where all threads reach it
#include <omp.h>
int main(void) {
  int ring[32] = {0}, out[32];
#pragma omp target teams num_teams(1) thread_limit(32) map(to: ring) map(from: out)
#pragma omp parallel
  {
    int me = omp_get_thread_num();
    int is_inner = me < 31;
    if (is_inner) {
      ring[me] = me; // expect: data-race
      out[me] = ring[me + 1];
    }
  }
}
