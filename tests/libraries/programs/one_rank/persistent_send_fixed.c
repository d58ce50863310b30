// Correct: a halo exchange through persistent requests.
// stdout: 48
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  double out[8] = {0}, in[8] = {0}, sum = 0;
  MPI_Request requests[2];
  MPI_Recv_init(in, 8, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &requests[0]);
  MPI_Send_init(out, 8, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &requests[1]);
#pragma omp target data map(to: out, in)
  for (int step = 1; step <= 3; step++) {
#pragma omp target
    for (int i = 0; i < 8; i++) out[i] = step;
#pragma omp target update from(out)
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
#pragma omp target update to(in)
#pragma omp target map(tofrom: sum)
    for (int i = 0; i < 8; i++) sum += in[i];
  }
  printf("%g\n", sum);
  MPI_Finalize();
}
