// Correct: a datatype of device addresses, for MPI_BOTTOM, and a declare target buffer.
// stdout: 3 4
#include <mpi.h>
#include <omp.h>
#include <stdio.h>

double received[2];
#pragma omp declare target enter(received)

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  double x[1], y[1];
#pragma omp target data map(alloc : x, y)
  {
#pragma omp target
    x[0] = 3, y[0] = 4;
    MPI_Aint places[2];
    MPI_Datatype both;
    MPI_Get_address(omp_get_mapped_ptr(x, 0), &places[0]);
    MPI_Get_address(omp_get_mapped_ptr(y, 0), &places[1]);
    MPI_Type_create_hindexed_block(2, 1, places, MPI_DOUBLE, &both);
    MPI_Type_commit(&both);
    MPI_Sendrecv(MPI_BOTTOM, 1, both, 0, 0, omp_get_mapped_ptr(received, 0), 2, MPI_DOUBLE, 0, 0,
                 MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Type_free(&both);
  }
#pragma omp target update from(received)
  printf("%g %g\n", received[0], received[1]);
  MPI_Finalize();
}
