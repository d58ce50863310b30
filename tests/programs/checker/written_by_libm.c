// Each side fills an array through libm, and the other side is never updated.
// flags: -lm
#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>
enum { N = 100 };

int main(void) {
  double sines[N] = {0}, cosine, sum = 0;
  int exponents[N] = {0};
#pragma omp target data map(to: sines, exponents)
  {
    for (int i = 0; i < N; i++) sincos(i, &sines[i], &cosine);
#pragma omp target teams distribute parallel for reduction(+: sum)
    for (int i = 0; i < N; i++) {
      sum += sines[i]; // expect: stale-read
      sum += frexp(i, &exponents[i]);
    }
  }
  printf("%d\n", exponents[9]); // expect: stale-read
}
