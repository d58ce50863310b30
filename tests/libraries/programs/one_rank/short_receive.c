// Correct: a receive's count is only an upper bound.
// stdout: 37
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int field[4] = {0}, halo = 7, got, sum = 0;
  MPI_Status status;
#pragma omp target data map(alloc : field)
  {
#pragma omp target
    for (int i = 0; i < 4; i++) field[i] = 10;
    MPI_Sendrecv(&halo, 1, MPI_INT, 0, 0, field, 4, MPI_INT, 0, 0, MPI_COMM_SELF, &status);
    MPI_Get_count(&status, MPI_INT, &got);
#pragma omp target update to(field[0 : got])
#pragma omp target map(sum)
    for (int i = 0; i < 4; i++) sum += field[i];
  }
  printf("%d\n", sum);
  MPI_Finalize();
}
