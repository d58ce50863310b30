// Globals in team-shared memory build and run; the host cannot update one. Other file-local
// globals stay in the image.
// stdout: 12 9
#include <cstdio>
#include <omp.h>
#pragma omp begin declare target
static int scratch;
int visible;
static int ordinary = 9;
#pragma omp allocate(scratch, visible) allocator(omp_pteam_mem_alloc)
#pragma omp end declare target

int main() {
  int result = 0, kept = 0;
#pragma omp target update to(visible) // expect: team-local-on-host
#pragma omp target map(from: result, kept)
  {
    scratch = 4, visible = 3;
    result = visible * scratch, kept = ordinary;
  }
  std::printf("%d %d\n", result, kept);
}
