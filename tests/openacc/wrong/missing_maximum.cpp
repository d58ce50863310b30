// An argument may be a function's output, but here it is the running maximum.
// says: reduction(max: largest)
// mended: 99
#include <algorithm>
#include <cstdio>

int main() {
  int largest = 0;
#pragma acc parallel loop
  for (int i = 0; i < 100; i++) largest = std::max(largest, i); // expect: data-race
  std::printf("%d\n", largest);
}
