#include <stdio.h>
#include <stdlib.h>

static double weigh(double value, int i) {
  double weight = 0.5 * i;
  return value * weight; // line 6
}

int main(int count, char **arguments) {
  double a[8] = {1, 2, 3, 4, 5, 6, 7, 8}, b[8], *nowhere = NULL;
#pragma omp target teams distribute parallel for map(to: a) map(from: b)
  for (int i = 0; i < 8; i++) b[i] = weigh(a[i], i);
  switch (count > 1 ? *arguments[1] : 0) {
  case 'f': // findings
#pragma omp target teams distribute parallel for map(alloc: a) map(from: b)
    for (int i = 0; i < 8; i++) b[i] = i == 6 ? a[i] * 2 : 0; // line 16
#pragma omp target map(to: a)
    a[3] = 9;
    printf("%g\n", a[3]); // line 19
#pragma omp target map(present, alloc: b) // line 20
    b[0] = 1;
    break;
  case 'k': // a crash in a kernel
#pragma omp target
    nowhere[1] = 1; // line 25
    break;
  case 'h': // a crash on the host
    nowhere[1] = 1; // line 28
    break;
  case 'w': // wait for a debugger, which must set `released`
    puts("waiting");
    fflush(stdout);
#pragma omp target
    for (volatile int released = 0; !released;)
      continue; // line 35
  }
  return 3;
}
