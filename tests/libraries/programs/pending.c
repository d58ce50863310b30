/* On two ranks: uses of a buffer while its request is pending. Only the marked lines race. */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

#define W MPI_COMM_WORLD
#define WAIT MPI_Waitall(2, q, MPI_STATUSES_IGNORE)
static MPI_Request q[2];
static int peer;

static void exchange(double *sent, double *received) {
  MPI_Irecv(received, 4, MPI_DOUBLE, peer, 0, W, q);
  MPI_Isend(sent, 4, MPI_DOUBLE, peer, 0, W, q + 1);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(W, &peer);
  peer = 1 - peer;
  static double u[16], copy[4];
  volatile double seen;

  exchange(u, u + 12);
  seen = u[1] + u[11];
  u[4] = 1;
  seen = u[13]; // race
  u[2] = 1;     // race
  WAIT;
  exchange(u, u + 12);
  memcpy(copy, u + 12, sizeof copy); // race
  WAIT;
  exchange(u, u + 12);
#pragma omp target enter data map(to : u) // race
  WAIT;

  // The usual overlap: a kernel works on the interior while the edges travel.
  exchange(u, u + 12);
#pragma omp target
  for (int i = 4; i < 12; i++) u[i] = i;
#pragma omp target update from(u[4 : 8])
#pragma omp target update to(u[0 : 4])
  WAIT;
#pragma omp target update to(u[12 : 4])
  exchange(u, u + 12);
#pragma omp target update from(u[0 : 4]) // race
  WAIT;
#pragma omp target update to(u)

  double *device = omp_get_mapped_ptr(u, 0);
  exchange(device, device + 12);
#pragma omp target
  for (int i = 4; i < 12; i++) u[i] += u[0];
  WAIT;
  exchange(device, device + 12);
#pragma omp target
  u[5] = u[14] + 1; // race
  WAIT;
  exchange(device, device + 12);
#pragma omp target
  u[3] = 2; // race
  WAIT;
  exchange(device, device + 12);
#pragma omp target exit data map(delete : u) // race
  WAIT;
  (void)seen;
  MPI_Finalize();
}
