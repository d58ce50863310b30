// Globals under enter and link, a constant, and a function called through a pointer.
// stdout: 12 7 30
// stdout: 8 8
#include <stdio.h>
int counter = 5, linked[3] = {1, 2, 3};
const int weights[2] = {10, 20};
#pragma omp declare target enter(counter, weights) link(linked)
int on_device(void) { return counter + 1; }
#pragma omp declare target enter(on_device) indirect
int main(void) {
  int weight, first, second, (*function)(void) = on_device;
#pragma omp target map(tofrom: linked) map(always, to: weights) map(from: weight)
  counter += 2, linked[2] *= 4, weight = weights[0] + weights[1];
#pragma omp target map(from: first)
  first = function();
#pragma omp target map(from: second) firstprivate(function)
  second = function();
#pragma omp target update from(counter)
  printf("%d %d %d\n%d %d\n", linked[2], counter, weight, first, second);
}
