// Offloads before main and after it, from a static object, atexit and a destructor function.
// stdout: constructor 2
// stdout: main 3
// stdout: atexit 2
// stdout: destructor 4
// stdout: last 2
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

static void count(const char *name) {
  int value = 1;
#pragma omp target map(tofrom: value)
  value++;
  std::printf("%s %d\n", name, value);
}

__attribute__((destructor)) static void last() { count("last"); }

int main() {
  std::atexit([] { count("atexit"); });
  resident.step("main");
}
