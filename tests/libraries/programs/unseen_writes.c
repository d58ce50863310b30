/* On two ranks: what MPI does to buffers outside the call that names them. Only the marked lines
   read stale data. */
#include <mpi.h>
#include <stdio.h>

#define W MPI_COMM_WORLD
#define D MPI_DOUBLE
#define NO MPI_STATUS_IGNORE
static int peer;
static double seen;

struct pair {
  double value, weight;
};

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
  struct pair *from = in, *to = inout;
  for (int i = 0; i < *count; i++) {
    struct pair old = to[i];
    to[i] = (struct pair){old.value + from[i].value, old.weight + from[i].weight};
  }
}

static double reduce_with_own_operation(void) {
  struct pair part[8], total[8];
  MPI_Datatype pair;
  MPI_Op op;
  MPI_Request request;
  MPI_Type_contiguous(2, D, &pair), MPI_Type_commit(&pair);
  MPI_Op_create(add, 1, &op);
#pragma omp target map(from : part)
  for (int i = 0; i < 8; i++) part[i] = (struct pair){i, 1};
  MPI_Iallreduce(part, total, 8, pair, op, W, &request);
  MPI_Barrier(W);
  MPI_Wait(&request, NO);
  return total[7].value + total[0].weight;
}

static void put_into_allocated(double *halo, MPI_Win window) {
  double sent = 7, got[2];
  MPI_Request request;
  halo[0] = halo[1] = 0;
#pragma omp target data map(to : halo[0 : 2])
  {
    MPI_Win_fence(0, window);
    MPI_Put(&sent, 1, D, peer, 1, 1, D, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
#pragma omp target map(seen)
    seen = halo[1]; // stale
  }
  MPI_Win_lock_all(0, window);
  MPI_Rget(got, 2, D, peer, 0, 2, D, window, &request);
  MPI_Win_flush(peer, window);
  seen = got[1];
  MPI_Wait(&request, NO);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

static void store_into_shared(void) {
  double *mine, *theirs;
  MPI_Aint size;
  int unit;
  MPI_Win window;
  MPI_Win_allocate_shared(8, 8, MPI_INFO_NULL, W, &mine, &window);
  MPI_Win_shared_query(window, peer, &size, &unit, &theirs);
  *mine = 0;
  MPI_Win_fence(0, window);
#pragma omp target data map(to : theirs[0 : 1])
  {
    MPI_Win_fence(0, window);
    *mine = 1;
    MPI_Win_fence(0, window);
#pragma omp target map(seen)
    seen = *theirs; // stale
  }
  MPI_Win_free(&window);
}

static double put_the_same_value(void) {
  static double u[2] = {2, 2}, same = 2;
  double result;
  MPI_Win window;
  MPI_Win_create(u, sizeof u, sizeof *u, MPI_INFO_NULL, W, &window);
#pragma omp target data map(to : u)
  {
#pragma omp target
    u[0] = 5;
    MPI_Win_fence(0, window);
    if (peer == 0) MPI_Put(&same, 1, D, peer, 0, 1, D, window);
    MPI_Win_fence(0, window);
    result = peer == 1 ? u[0] : 2;
#pragma omp target
    u[1] = 6;
    MPI_Win_fence(0, window);
    MPI_Put(u + 1, 1, D, peer, 0, 1, D, window); // stale
    MPI_Win_fence(0, window);
  }
  MPI_Win_free(&window);
  return result;
}

static double read_the_same_value(void) {
  double row[2] = {3, 3}, result;
  MPI_File file;
  int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
  MPI_File_open(W, "rows", mode, MPI_INFO_NULL, &file);
  MPI_File_write_at_all_begin(file, peer * sizeof row, row, 2, D);
  MPI_File_write_at_all_end(file, row, NO);
#pragma omp target data map(to : row)
  {
#pragma omp target
    row[0] = row[1] = 4;
    MPI_File_read_at_all_begin(file, peer * sizeof row, row, 1, D);
    MPI_File_read_at_all_end(file, row, NO);
    result = row[0];
    seen = row[1]; // stale
  }
  MPI_File_close(&file);
  return result;
}

int main(int argc, char **argv) {
  double *halo;
  MPI_Win window;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(W, &peer);
  peer = 1 - peer;
  double total = reduce_with_own_operation();
  MPI_Win_allocate(16, 8, MPI_INFO_NULL, W, &halo, &window);
  put_into_allocated(halo, window);
  store_into_shared();
  double put = put_the_same_value(), read = read_the_same_value();
  if (peer) printf("%g %g %g\n", total, put, read);
  MPI_Finalize();
}
