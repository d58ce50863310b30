// Threads draw tickets from a counter behind a pointer. The ticket itself is private already.
// says: `#pragma omp atomic capture`
// right: 64
#include <stdio.h>
int main(void) {
  int drawn = 0, *counter = &drawn, seen[64];
#pragma omp target teams distribute parallel for map(counter[0:1]) map(alloc: seen)
  for (int i = 0; i < 64; i++) {
    int ticket;
    ticket = (*counter)++; // expect: data-race
    seen[i] = ticket;
  }
  printf("%d\n", drawn);
}
