// A class that keeps its array on the device for as long as it lives.
// stdout: 7
#include <cstdio>
class Field {
  int n;
  float *cells;

public:
  explicit Field(int size) : n(size), cells(new float[size]()) {
#pragma omp target enter data map(to: this[0:1], cells[0:n])
  }
  ~Field() {
#pragma omp target exit data map(delete: cells[0:n], this[0:1])
    delete[] cells;
  }
  void set(int i, float value) {
    cells[i] = value;
#pragma omp target update to(cells[i:1])
  }
  void accumulate() {
#pragma omp target
    for (int i = 1; i < n; i++) cells[i] += cells[i - 1];
  }
  float last() {
#pragma omp target update from(cells[0:n])
    return cells[n - 1];
  }
};
int main() {
  Field field(6);
  field.set(1, 2), field.set(4, 5);
  field.accumulate();
  std::printf("%g\n", field.last());
}
