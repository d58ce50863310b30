// What kernels call: printf, the heap, maths, and C++ objects that are constructed on the device.
// stdout: printed 42 2.50 text
// stdout: heap 4950, text 5, constructed 7
// stdout: 0.8415 2.7183 8.0000 0.7854 0.8427 5.0000
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstring>

#pragma omp begin declare target
struct Counter {
  int value;
  explicit Counter(int first) : value(first + 2) {}
};
volatile int seed = 5;
Counter counter(seed);
#pragma omp end declare target

int main() {
#pragma omp target
  printf("printed %d %.2f %s\n", 42, 2.5, "text");

  int sum = 0, length = 0, constructed = 0;
  char word[8] = "hello";
#pragma omp target map(sum, length, constructed) map(to: word)
  {
    int *numbers = new int[100];
    for (int i = 0; i < 100; i++) numbers[i] = i;
    for (int i = 0; i < 100; i++) sum += numbers[i];
    delete[] numbers;
    length = std::strlen(word);
    constructed = counter.value;
  }
  std::printf("heap %d, text %d, constructed %d\n", sum, length, constructed);

  double x[6] = {1, 1, 2, 1, 1, 3};
#pragma omp target map(x)
  {
    x[0] = std::sin(x[0]), x[1] = std::exp(float(x[1])), x[2] = std::pow(x[2], 3);
    x[3] = std::atan2(x[3], 1), x[4] = std::erf(x[4]);
    x[5] = std::abs(std::complex<double>(x[5], 4));
  }
  std::printf("%.4f %.4f %.4f %.4f %.4f %.4f\n", x[0], x[1], x[2], x[3], x[4], x[5]);
}
