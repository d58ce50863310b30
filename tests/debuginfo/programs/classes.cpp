#include <vector>

#include "homed.h"

extern "C" void mark(int number, const void *object);

namespace physics {
double table[4];
}

struct Storage {
  int size;
  static int instances;
};
int Storage::instances;

template <class T> struct Field : Storage {
  T *data;
  void upload() { mark(sizeof(T), this); }
};

__attribute__((noinline)) void by_reference(float (&row)[3], Homed &homed) {
  static long visits[2];
  mark(0, visits), mark(0, &row), mark(0, &homed);
}

int main() {
  std::vector<double> mass(4);
  Field<float> narrow;
  Field<double> wide;
  narrow.upload();
  wide.upload();
  mark(1, &mass);
  float row[3];
  Homed homed;
  by_reference(row, homed);
  [&] { mark(2, row); }();
}
