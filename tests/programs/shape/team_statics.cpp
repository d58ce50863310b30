// Only the variables that a directive names belong to a team, whatever else has their name.
// flags: -fopenmp-version=60
// stdout: 0 8
#include <omp.h>
#include <cstdio>
#pragma omp begin declare target
namespace tiles {
long tile[4];
#pragma omp allocate(tile) allocator(omp_pteam_mem_alloc)
}
template <class T> T *own() {
  static T *unused, tile[2];
#pragma omp groupprivate(tile)
  return &tile[1];
}
int *common() {
  static int tile;
  return &tile;
}
int automatic() {
  int tile[2] = {1, 2};
#pragma omp allocate(tile) allocator(omp_pteam_mem_alloc)
  return tile[0];
}
#pragma omp end declare target

int main() {
  int wrong = 0, teams = 0;
#pragma omp target teams num_teams(8) reduction(+: wrong)
  {
    int team = omp_get_team_num(), arrived = 0;
    *own<int>() = *own<float>() = tiles::tile[3] = team;
#pragma omp atomic
    *common() += automatic();
    while (arrived < 8) {
#pragma omp atomic read
      arrived = *common();
    }
    wrong += *own<int>() != team || *own<float>() != team || tiles::tile[3] != team;
    wrong += (long)&tiles::tile[3] - (long)tiles::tile != 3 * sizeof(long);
  }
#pragma omp target map(from: teams)
  teams = *common();
  std::printf("%d %d\n", wrong, teams);
}
