/* Correct, on two ranks: each thread exchanges a device buffer and a host buffer of its own. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int provided, rank, total = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel for num_threads(3) reduction(+ : total)
  for (int tag = 0; tag < 3; tag++)
    for (int step = 0; step < 20; step++) {
      int u[8], *p = u, note[4] = {step}, answer[4];
      MPI_Request requests[4];
      MPI_Irecv(answer, 4, MPI_INT, 1 - rank, 3 + tag, MPI_COMM_WORLD, &requests[0]);
      MPI_Isend(note, 4, MPI_INT, 1 - rank, 3 + tag, MPI_COMM_WORLD, &requests[1]);
#pragma omp target data map(from : u)
      {
#pragma omp target
        for (int i = 0; i < 4; i++) u[i] = 1;
#pragma omp target data use_device_ptr(p)
        {
          MPI_Irecv(p + 4, 4, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD, &requests[2]);
          MPI_Isend(p, 4, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD, &requests[3]);
        }
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
      }
      total += u[7] + answer[0];
    }
  if (rank == 0) printf("%d\n", total);
  MPI_Finalize();
}
