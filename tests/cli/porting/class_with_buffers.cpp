// A class allocates in its constructor, and a vector's data goes to a kernel.
// args: 300
// again: 700
#include <cstdio>
#include <cstdlib>
#include <vector>
class Field {
  int size;
  double *cells;

public:
  explicit Field(int n) : size(n) {
    cells = new double[size];
    for (int i = 0; i < size; i++) cells[i] = i;
  }
  ~Field() { delete[] cells; }
  void add(const double *source) {
    double *own = cells;
    int n = size;
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) own[i] += source[i * 7 % n];
  }
  double last() const { return cells[size - 1]; }
};
int main(int argc, char **argv) {
  int n = std::atoi(argv[1]);
  std::vector<double> source(n, 2);
  Field field(n);
  for (int step = 0; step < 4; step++) field.add(source.data());
  std::printf("%g\n", field.last());
}
