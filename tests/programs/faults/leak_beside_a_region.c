// A variable's name does not make a directive a region, and a program may end inside one.
// exit: 0
#include <stdlib.h>
#define BEGIN_REGION _Pragma("omp target data map(to: other)")

int main(int count, char **arguments) {
  static double target_data[8], other[8], last[8];
#pragma omp target enter data map(to: target_data) // expect: mapping-leak
  BEGIN_REGION {
    if (count == 1) {
#pragma omp target data map(to: last)
      exit(0);
    }
  }
}
