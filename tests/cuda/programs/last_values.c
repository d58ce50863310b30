// The last iteration's value comes back from teams, whichever thread ran it.
// flags: -g
#include <stdio.h>

int main(void) {
  int plain = -1, chunked = -1, dynamic = -1, generic = -1, inner = -1;
#pragma omp target teams distribute parallel for lastprivate(plain) map(plain)
  for (int i = 0; i < 300; i++) plain = i;
#pragma omp target teams distribute parallel for lastprivate(chunked) map(chunked) num_teams(2) \
    dist_schedule(static, 7) schedule(static, 2) num_threads(3)
  for (int i = 0; i < 40; i++) chunked = 2 * i;
#pragma omp target teams distribute parallel for lastprivate(dynamic) map(dynamic) schedule(dynamic)
  for (long i = 0; i < 50; i++) dynamic = i;
#pragma omp target teams distribute lastprivate(generic) map(generic, inner) num_teams(1)
  for (int i = 0; i < 3; i++) {
    generic = i;
#pragma omp parallel for lastprivate(inner)
    for (int j = 0; j < 9; j++) inner = j;
  }
  printf("%d %d %d %d %d\n", plain, chunked, dynamic, generic, inner); // stdout: 299 78 49 2 8
}
