// Containers, streams, exceptions and host threads all work on data that has been to the device.
// stdout: 0 1 4 9 | 14 14
// stdout: caught 3, text 2.5
#include <algorithm>
#include <array>
#include <iostream>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <vector>
struct Cell { char flag; double value; bool used : 1; int level : 7; };
static void scratch_then_throw() {
  std::array<int, 64> scratch{};
  int *p = scratch.data();
#pragma omp target map(to: p[0:64])
  for (int i = 0; i < 64; i++) p[i] = i + 1;
  throw std::runtime_error("3");
}
int main() {
  std::vector<Cell> cells(4);
  auto results = std::make_unique<Cell[]>(4);
  Cell *in = cells.data(), *out = results.get();
#pragma omp target teams distribute parallel for map(from: out[0:4])
  for (int i = 0; i < 4; i++) out[i].value = (3 - i) * (3 - i);
  std::copy(out, out + 4, in);
  std::sort(cells.begin(), cells.end(), [](Cell a, Cell b) { return a.value < b.value; });
  cells.resize(1000), cells.resize(4);
  double serial = 0, parallel = 0;
  for (Cell cell : cells) std::cout << cell.value << ' ', serial += cell.value;
#pragma omp parallel for reduction(+: parallel) num_threads(3)
  for (int i = 0; i < 4; i++) cells[i].level = i, parallel += cells[i].value;
  std::cout << "| " << serial << ' ' << parallel << '\n';
  try {
    scratch_then_throw();
  } catch (const std::exception &error) {
    std::ostringstream text;
    text << 2.5;
    std::cout << "caught " << error.what() << ", text " << text.str() << '\n';
  }
}
