// MPI_IN_PLACE sends the host's stale sum.
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  double sum[1] = {0}, total[1];
#pragma omp target map(to : sum)
  sum[0] = 5;
  MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); // expect: stale-read
  total[0] = sum[0];
  printf("%g\n", total[0]);
  MPI_Finalize();
}
