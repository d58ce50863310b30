// Only the member `late` is stale. Each copy is fine until that member is used.
// stdout: 300 0
#include <stdio.h>
typedef struct { double early, late, other; } Large;
typedef struct { double early, late; } Small;
typedef struct { int early, late; } Packed;
enum { N = 100 };

__attribute__((noinline)) static double of_large(Large item, int wants_late) {
  if (!wants_late) return item.early * 1;
  return item.late * 2; // expect: stale-read
}
__attribute__((noinline)) static double of_small(Small item, int wants_late) {
  if (!wants_late) return item.early * 1;
  return item.late * 2; // expect: stale-read
}
__attribute__((noinline)) static int of_packed(Packed item, int wants_late) {
  if (!wants_late) return item.early + 0;
  return item.late * 2; // expect: stale-read
}

int main(int argc, char **argv) {
  static Large large[N];
  static Small small[N];
  static Packed packed[N];
  for (int i = 0; i < N; i++) large[i].early = small[i].early = packed[i].early = 1;
#pragma omp target teams distribute parallel for map(to: large, small, packed)
  for (int i = 0; i < N; i++) large[i].late = small[i].late = packed[i].late = 7;

  double fresh = 0, stale = 0;
  for (int i = 0; i < N; i++) {
    Large copy = large[i];
    if (i == N * argc) fresh += copy.late;
    fresh += of_large(large[i], argc - 1) + of_small(small[i], argc - 1) + of_packed(packed[i], argc - 1);
  }
  for (int i = 0; i < N; i++) {
    Large copy = large[i];
    if (i % 2) stale += copy.other;
    else stale += copy.late; // expect: stale-read
  }
  stale += of_large(large[1], argc) + of_small(small[1], argc) + of_packed(packed[1], argc);
  printf("%g %g\n", fresh, stale);
}
