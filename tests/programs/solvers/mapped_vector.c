// A struct that a mapper copies with its pointee.
// stdout: 7 4
#include <stdio.h>
#include <stdlib.h>
typedef struct { int length; double *data; } vector;
#pragma omp declare mapper(vector v) map(tofrom: v, v.data[0:v.length])
int main(void) {
  vector v = {4, calloc(4, sizeof(double))};
  v.data[1] = 5;
#pragma omp target map(tofrom: v)
  for (int i = 0; i < v.length; i++) v.data[i] += i + 1;
  printf("%g %g\n", v.data[1], v.data[3]);
  free(v.data);
}
