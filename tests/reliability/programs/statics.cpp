// Offloads before main and after it, from a static object and from atexit.
// stdout: constructor 2
// stdout: main 3
// stdout: atexit 2
// stdout: destructor 4
#include <cstdio>
#include <cstdlib>

struct Resident {
  int *values = new int[4]{1};
  Resident() {
#pragma omp target enter data map(to: values[0:4])
    step("constructor");
  }
  ~Resident() {
    step("destructor");
#pragma omp target exit data map(delete: values[0:4])
    delete[] values;
  }
  void step(const char *name) {
    int *own = values, seen;
#pragma omp target map(from: seen)
    seen = ++own[0];
    std::printf("%s %d\n", name, seen);
  }
} resident;

static void late() {
  int value = 1;
#pragma omp target map(tofrom: value)
  value++;
  std::printf("atexit %d\n", value);
}

int main() {
  std::atexit(late);
  resident.step("main");
}
