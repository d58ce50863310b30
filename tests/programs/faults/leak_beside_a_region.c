// Only the compiler's word makes a directive a region, whatever its line says.
// exit: 0
#include <stdlib.h>
#define BEGIN_REGION _Pragma("omp target data map(to: other)")

int main(void) {
  static double target_data[8], other[8];
#pragma omp target enter data map(to: target_data) // expect: mapping-leak
  BEGIN_REGION { exit(0); }
}
