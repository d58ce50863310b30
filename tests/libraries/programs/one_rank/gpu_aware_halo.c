// The halo is packed on the device, but MPI is handed the host's buffers. Runs on one rank or more.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int n = 16, rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int up = (rank + 1) % size, down = (rank + size - 1) % size;
  double *out = calloc(n, sizeof *out), *in = calloc(n, sizeof *in), sum = 0;
#pragma omp target data map(to: out[0:n], in[0:n])
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) out[i] = 7;
    MPI_Sendrecv(out, n, MPI_DOUBLE, up, 0, in, n, MPI_DOUBLE, down, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // expect: stale-read
#pragma omp target teams distribute parallel for reduction(+: sum)
    for (int i = 0; i < n; i++) sum += in[i];
  }
  if (rank == 0) printf("%.0f\n", sum);
  free(out), free(in);
  MPI_Finalize();
}
