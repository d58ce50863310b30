// A send that is longer than the mapped section, and an error that the program handles itself.
// stdout: refused
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  double u[8] = {0}, v[8], *p = u;
#pragma omp target data map(to : p[0 : 4]) use_device_ptr(p)
  {
    MPI_Allreduce(p, v, 8, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF); // expect: invalid-device-pointer
    if (MPI_Send(p, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_SELF)) puts("refused");
  }
  MPI_Finalize();
}
