// Each rank passes a device result to the next. With an argument, it forgets the update.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int count, char **arguments) {
  int rank, size, device, sent[4] = {0}, received[4], sum = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
#pragma omp target data map(to: sent) map(alloc: received)
  for (int step = 1; step <= 3; step++) {
#pragma omp target map(from: device)
    for (int i = 0; i < 4; i++) sent[i] = received[i] = step + rank, device = getpid();
#pragma omp target update from(sent) if (count == 1)
    MPI_Request request;
    MPI_Irecv(received, 4, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &request);
    MPI_Send(sent, 4, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    sum += received[0];
#pragma omp target update to(received)
#pragma omp target map(tofrom: sum)
    sum += received[3];
  }
  int devices[2];
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allgather(&device, 1, MPI_INT, devices, 1, MPI_INT, MPI_COMM_WORLD);
  if (rank == 0) printf("%d from %d devices\n", sum, 1 + (devices[0] != devices[1]));
  MPI_Finalize();
}
