// Correct: a constant array is mapped implicitly, and nothing may be copied back to it.
// stdout: 5
#include <stdio.h>
static const int primes[3] = {2, 3, 5};
int main(int count, char **words) {
  int chosen = 0;
#pragma omp target map(from : chosen)
  chosen = primes[count + 1];
  printf("%d\n", chosen);
}
