// delete[], realloc and a vector's growth each free storage that is still mapped.
#include <cstdlib>
#include <vector>
int main() {
  int *a = new int[4](), *b = static_cast<int *>(std::calloc(4, sizeof(int)));
  std::vector<int> v(4);
  int *c = v.data();
#pragma omp target enter data map(to: a[0:4], b[0:4], c[0:4])
  delete[] a; // expect: freed-while-mapped
  b = static_cast<int *>(std::realloc(b, 4096)); // expect: freed-while-mapped
  v.resize(1000); // expect: freed-while-mapped
  return *static_cast<volatile int *>(b);
}
