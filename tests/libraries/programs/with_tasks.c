/* On two ranks: MPI's calls beside `nowait` constructs and host tasks. Only marked lines race. */
#include <mpi.h>
#include <omp.h>

#define W MPI_COMM_WORLD
#define D MPI_DOUBLE
#define NO MPI_STATUS_IGNORE
#define WAIT MPI_Waitall(2, q, MPI_STATUSES_IGNORE)
static double out[8], in[8], grid[8][8];

static void pack(void) {
  static int step;
  int value = ++step;
#pragma omp target nowait depend(out : out)
  for (int i = 0; i < 8; i++) out[i] = value;
}

int main(int argc, char **argv) {
  int peer;
  MPI_Request q[2];
  MPI_Datatype column;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(W, &peer);
  peer = 1 - peer;
  MPI_Type_vector(8, 1, 8, D, &column), MPI_Type_commit(&column);
#pragma omp target enter data map(to : out, in, grid)
  double *packed = omp_get_mapped_ptr(out, 0), *cells = omp_get_mapped_ptr(grid, 0);

  pack();
#pragma omp target update from(out) nowait depend(in : out)
  MPI_Irecv(in, 8, D, peer, 0, W, q);
  MPI_Isend(out, 8, D, peer, 0, W, q + 1); // race
  WAIT;
#pragma omp taskwait

  pack();
#pragma omp task depend(in : out)
  {
#pragma omp target update from(out)
  }
  MPI_Sendrecv(out, 8, D, peer, 0, in, 8, D, peer, 0, W, NO); // race
#pragma omp taskwait

  pack();
  MPI_Sendrecv(packed, 8, D, peer, 0, in, 8, D, peer, 0, W, NO); // race
#pragma omp taskwait
#pragma omp target update from(out)

#pragma omp target update to(in) nowait
  MPI_Irecv(in, 8, D, peer, 0, W, q); // race
  MPI_Isend(out, 8, D, peer, 0, W, q + 1);
  WAIT;
#pragma omp taskwait

  // A blocking receive writes only what arrives, and two may read the same bytes.
#pragma omp target update to(in[4 : 4], out) nowait
  MPI_Sendrecv(out, 4, D, peer, 0, in, 8, D, peer, 0, W, NO);
  MPI_Sendrecv(out, 5, D, peer, 0, in, 8, D, peer, 0, W, NO); // race
#pragma omp taskwait

  // The columns lie between each other, and between the rows of the interior.
#pragma omp target nowait
  for (int y = 0; y < 8; y++)
    for (int x = 2; x < 6; x++) grid[y][x] = x;
  MPI_Irecv(cells, 1, column, peer, 0, W, q);
  MPI_Isend(cells + 6, 1, column, peer, 0, W, q + 1);
  WAIT;
  MPI_Irecv(cells, 1, column, peer, 0, W, q);
  MPI_Isend(cells + 5, 1, column, peer, 0, W, q + 1); // race
  WAIT;
#pragma omp taskwait
  MPI_Isend(cells + 1, 1, column, peer, 0, W, q);
  MPI_Irecv(cells + 1, 1, column, peer, 0, W, q + 1); // race
  WAIT;

#pragma omp target exit data map(delete : out, in, grid)
  MPI_Finalize();
}
