// The clause names one element, edges[m], where the section edges[0:m] was meant.
// right: 540
// says: edges[0:m]
#include <stdio.h>
#include <stdlib.h>
static long count_above(const double *edges, int m, int samples) {
  long hits = 0;
#pragma omp target teams distribute parallel for map(to : edges[m]) reduction(+ : hits) // expect: map-overflow
  for (int s = 0; s < samples; s++)
    for (int e = 0; e < m; e++)
      if (s > edges[e]) hits++;
  return hits;
}
int main(void) {
  int m = 10;
  double *edges = malloc(m * sizeof *edges);
  for (int e = 0; e < m; e++) edges[e] = 10 * e;
  printf("%ld\n", count_above(edges, m, 100));
  free(edges);
}
