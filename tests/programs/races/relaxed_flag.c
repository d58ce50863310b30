// A relaxed atomic orders nothing but itself.
#include <omp.h>
int main(void) {
  int ready = 0, message = 0, copy = 0;
#pragma omp target parallel num_threads(2) map(tofrom: ready, message, copy)
  if (omp_get_thread_num() == 1) {
    message = 42; // expect: data-race
#pragma omp atomic write
    ready = 1;
  } else {
    for (int seen = 0; !seen;) {
#pragma omp atomic read
      seen = ready;
    }
    copy = message;
  }
}
