/* On two ranks: windows on a mapped array, which the other rank writes. */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>

static void put_into(double *base, int peer) {
  static double value = 4;
  MPI_Win window;
  value++;
  MPI_Win_create(base, 8 * sizeof *base, sizeof *base, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_fence(0, window);
  MPI_Put(&value, 1, MPI_DOUBLE, peer, 2, 1, MPI_DOUBLE, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double u[8] = {0}, sum = 0;
#pragma omp target data map(to : u)
  {
    put_into(u, 1 - rank);
#pragma omp target map(sum)
    sum = u[2] + u[3]; // stale
#pragma omp target update to(u)
    put_into(omp_get_mapped_ptr(u, 0), 1 - rank);
#pragma omp target map(sum)
    sum = u[2] + u[3];
    if (rank == 0) printf("%g\n", sum);
    sum += u[3];
    sum += u[2]; // stale
  }
  MPI_Finalize();
  return sum < 0;
}
