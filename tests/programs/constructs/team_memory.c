// Each team transposes a tile through memory of its own, whose size only the launch knows.
// stdout: wrong 0, on the host 0
#include <omp.h>
#include <stdio.h>
int main(void) {
  enum { TILES = 5, SIDE = 6 };
  int side = SIDE, tiles[TILES][SIDE * SIDE], wrong = 0;
  for (int t = 0; t < TILES; t++)
    for (int i = 0; i < side * side; i++) tiles[t][i] = 100 * t + i;
#pragma omp target teams distribute num_teams(3) ompx_dyn_cgroup_mem(side * side * sizeof(int))
  for (int t = 0; t < TILES; t++) {
#pragma omp parallel
    {
      int *tile = llvm_omp_target_dynamic_shared_alloc();
#pragma omp for
      for (int i = 0; i < side * side; i++) tile[i] = tiles[t][i];
#pragma omp for
      for (int i = 0; i < side * side; i++) tiles[t][i] = tile[i % side * side + i / side];
    }
  }
  for (int t = 0; t < TILES; t++)
    for (int i = 0; i < side * side; i++) wrong += tiles[t][i] != 100 * t + i % side * side + i / side;
  printf("wrong %d, on the host %d\n", wrong, !!llvm_omp_target_dynamic_shared_alloc());
}
