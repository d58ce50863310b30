// The library writes the array, and the statement assigns only its result.
// says: target update to(values)
// right: 4 14
#include <stdio.h>
int main(void) {
  char text[] = "\2\3\4\5", values[4] = {0};
  FILE *stream = fmemopen(text, 4, "r");
  int sum = 0;
  size_t count;
#pragma omp target data map(to: values)
  {
    count = fread(values, 1, 4, stream);
#pragma omp target map(tofrom: sum)
    for (int i = 0; i < 4; i++) sum += values[i]; // expect: stale-read
  }
  printf("%zu %d\n", count, sum);
  return fclose(stream);
}
