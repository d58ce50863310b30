// Each receive lacks its update, which belongs after the call that completes it.
#include <mpi.h>
#include <stdio.h>
enum { COUNT = 16 };
int main(int count, char **arguments) {
  double out[COUNT], early[COUNT], plain[COUNT], sum = 0;
  int rank, status;
  MPI_Request request;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < COUNT; i++) out[i] = i;
#pragma omp target enter data map(alloc: early, plain)
  status = MPI_Irecv(early, COUNT, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &request);
  status = MPI_Send(out, COUNT, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
  status = MPI_Wait(&request, MPI_STATUS_IGNORE);
  status = MPI_Allreduce(out, plain, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#pragma omp target map(tofrom: sum)
  for (int i = 0; i < COUNT; i++) {
    sum += early[i];
    sum += plain[i];
  }
#pragma omp target exit data map(delete: early, plain)
  if (rank == 0) printf("%g %d\n", sum, status);
  return MPI_Finalize();
}
