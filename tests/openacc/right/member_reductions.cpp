// A member may be reduced, beside other variables and through a pointer.
// stdout: 451 100 47 46
#include <cstdio>

struct Tally {
  int unused, total;
  void add() {
#pragma acc parallel loop reduction(+ : this->total)
    for (int i = 0; i < 10; i++) total += i;
  }
};

int main() {
  Tally direct{0, 1}, *pointed = new Tally{0, 2}, own{0, 1};
  int count = 0;
#pragma acc parallel loop gang reduction(+ : direct.total, count)
  for (int i = 0; i < 10; i++) {
#pragma acc loop vector
    for (int j = 0; j < 10; j++) direct.total += i, count++;
  }
#pragma acc parallel loop reduction(+ : pointed->total)
  for (int i = 0; i < 10; i++) pointed->total += i;
  own.add();
  std::printf("%d %d %d %d\n", direct.total, count, pointed->total, own.total);
}
