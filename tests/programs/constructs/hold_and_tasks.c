// ompx_hold outlasts delete, and nowait constructs follow their dependences.
// flags: -fopenmp-extensions
// stdout: held 1, then 0
// stdout: 6
#include <omp.h>
#include <stdio.h>
int main(void) {
  int x[2] = {1, 0}, held;
#pragma omp target data map(ompx_hold, tofrom: x)
  {
#pragma omp target exit data map(delete: x)
    held = omp_target_is_present(x, 0);
  }
  printf("held %d, then %d\n", held, omp_target_is_present(x, 0));
#pragma omp target enter data map(to: x) nowait depend(out: x)
#pragma omp target nowait depend(inout: x)
  x[0] += 2;
#pragma omp target nowait depend(inout: x)
  x[0] *= 2;
#pragma omp target exit data map(from: x) nowait depend(inout: x)
#pragma omp taskwait
  printf("%d\n", x[0]);
}
