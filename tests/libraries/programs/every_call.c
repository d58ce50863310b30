/* On two ranks, compares the bytes that tofrom takes each MPI call to use with those that it does.

   Each element starts with a bit of its own, so a first run of a call shows which elements it
   writes, and which reach anybody. Then the call runs on mapped data: `host` or `device` says which
   copy it gets. With `right`, all elements that it has no business with are stale. With `stale`,
   the last one that it sends is, so each CHECK must be reported. */
#include <mpi.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 32, HALF = 16, BAD = 2 };
uintptr_t tofrom_find_state(void *begin, size_t size, unsigned state);

static uint64_t a[N], *on_device, is_read, is_written;
static int rank, uses_device, has_stale, failures;

static uint64_t first_value(int i) { return 1ull << (N * rank + i); }

static uint64_t *prepare(int round) {
  for (int i = 0; i < N; i++) a[i] = first_value(i);
  if (round == 0) return a;
#pragma omp target enter data map(to : a)
  on_device = omp_get_mapped_ptr(a, 0);
  uint64_t stale = !has_stale ? ~(is_read | is_written) : is_read ? 1ull << (63 - __builtin_clzll(is_read)) : 0;
#pragma omp target if (!uses_device)
  for (int i = 0; i < N; i++)
    if (stale >> i & 1) a[i] = 0;
  return uses_device ? on_device : a;
}

static void conclude(int round, int line) {
  if (round == 0) {
    uint64_t arrived = is_written = 0;
    for (int i = 0; i < N; i++)
      if (a[i] != first_value(i)) is_written |= 1ull << i, arrived |= a[i];
    MPI_Allreduce(MPI_IN_PLACE, &arrived, 1, MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
    is_read = (uint32_t)(arrived >> N * rank);
    return;
  }
  uint64_t *used = uses_device ? on_device : a, *other = uses_device ? a : on_device;
  for (int i = 0; i < N && !has_stale; i++) {
    int is_right = is_written >> i & 1 ? tofrom_find_state(other + i, 8, BAD) != 0
                   : is_read >> i & 1  ? 1
                                       : tofrom_find_state(used + i, 8, BAD) != 0;
    if (!is_right) failures++, printf("line %d: rank %d has element %d wrong\n", line, rank, i);
  }
  for (int i = 0; i < N; i++) a[i] = 0;
#pragma omp target exit data map(delete : a)
}

#define CHECK(...)                                                                                 \
  for (int round = 0; round < 2; round++) {                                                        \
    uint64_t *S = prepare(round), *R = S + HALF;                                                   \
    __VA_ARGS__;                                                                                   \
    conclude(round, __LINE__);                                                                     \
  }
#define T MPI_UINT64_T
#define W MPI_COMM_WORLD
#define NO MPI_STATUS_IGNORE
#define NONE MPI_DATATYPE_NULL
#define WAIT MPI_Wait(q, NO)
#define WAITALL MPI_Waitall(2, q, MPI_STATUSES_IGNORE)

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(W, &rank);
  uses_device = !strcmp(argv[1], "device"), has_stale = !strcmp(argv[2], "stale");
  int peer = 1 - rank, flag, index, done[2], position;
  int counts[] = {2, 3}, offsets[] = {7, 1}, twos[] = {2, 2}, ones[] = {1, 1}, bytes[] = {64, 8};
  MPI_Aint wide_bytes[] = {64, 8};
  MPI_Request q[2];
  MPI_Message message;
  MPI_Datatype gaps, tile, types[2];
  MPI_Type_vector(2, 1, 3, T, &gaps), MPI_Type_commit(&gaps);
  MPI_Type_create_subarray(2, (int[]){4, 4}, twos, ones, MPI_ORDER_C, T, &tile), MPI_Type_commit(&tile);
  types[0] = types[1] = gaps;
  MPI_Comm line, graph, between;
  MPI_Cart_create(W, 1, (int[]){2}, (int[]){0}, 0, &line);
  MPI_Dist_graph_create_adjacent(W, rank, &peer, ones, peer, &peer, ones, MPI_INFO_NULL, 0, &graph);
  MPI_Intercomm_create(MPI_COMM_SELF, 0, W, peer, 0, &between);
  static uint64_t exposed[HALF];
  MPI_Win window;
  MPI_Win_create(exposed, sizeof exposed, 8, MPI_INFO_NULL, W, &window);
  char packed[256];

  CHECK(if (rank) MPI_Recv(R, 9, T, 0, 0, W, NO); else MPI_Ssend(S + 2, 3, T, 1, 0, W));
  CHECK(MPI_Sendrecv(S, 2, gaps, peer, 0, R, 1, tile, peer, 0, W, NO));
  CHECK(MPI_Sendrecv(S, 3, T, peer, 0, R, 3, gaps, MPI_ANY_SOURCE, 0, W, NO));
  CHECK(MPI_Sendrecv(S, 3, T, rank ? MPI_PROC_NULL : 1, 0, R, 3, T, rank ? 0 : MPI_PROC_NULL, 0, W, NO));
  CHECK(MPI_Sendrecv_replace(S + 1, 1, tile, peer, 0, peer, 0, W, NO));
  CHECK(MPI_Irecv(R, 8, T, peer, 0, W, q); MPI_Isend(S, 1, tile, peer, 0, W, q + 1); WAITALL);
  CHECK(MPI_Irecv(R, 8, T, peer, 0, W, q); MPI_Send(S, 2, T, peer, 0, W); do MPI_Test(q, &flag, NO); while (!flag));
  CHECK(MPI_Irecv(R, 8, T, peer, 0, W, q); MPI_Issend(S, 2, T, peer, 0, W, q + 1); MPI_Waitany(2, q, &index, NO); MPI_Waitany(2, q, &index, NO));
  CHECK(MPI_Irecv(R, 8, T, peer, 0, W, q + 1); MPI_Isend(S, 2, T, peer, 0, W, q); do MPI_Testsome(2, q, &index, done, MPI_STATUSES_IGNORE); while (index != MPI_UNDEFINED));
  CHECK(MPI_Irecv(R + 9, 2, T, peer, 9, W, q); MPI_Cancel(q); WAIT; MPI_Sendrecv(S, 1, T, peer, 0, R, 1, T, peer, 0, W, NO));
  CHECK(MPI_Isend(S, 2, T, peer, 0, W, q); MPI_Mprobe(peer, 0, W, &message, NO); MPI_Mrecv(R, 5, T, &message, NO); WAIT);
  CHECK(MPI_Recv_init(R, 8, T, peer, 0, W, q); MPI_Send_init(S, 2, gaps, peer, 0, W, q + 1); MPI_Startall(2, q); WAITALL; MPI_Request_free(q); MPI_Request_free(q + 1));
  CHECK(position = 0; MPI_Pack(S, 1, tile, packed, 256, &position, W); position = 0; MPI_Unpack(packed, 256, &position, R, 2, gaps, W));

  CHECK(MPI_Bcast(S, 2, gaps, 1, W));
  CHECK(MPI_Ibcast(S, 3, T, 0, W, q); WAIT);
  CHECK(MPI_Gather(S, 2, T, R, 1, rank ? NONE : gaps, 0, W));
  CHECK(MPI_Gather(rank ? S : MPI_IN_PLACE, 2, rank ? T : NONE, R, 2, T, 0, W));
  CHECK(MPI_Gatherv(S, counts[rank], T, R, rank ? counts : NULL, rank ? offsets : NULL, T, 1, W));
  CHECK(MPI_Scatter(S, 2, rank ? NONE : T, R, 2, T, 0, W));
  CHECK(MPI_Iscatterv(S, counts, offsets, T, rank ? R : MPI_IN_PLACE, 3, T, 0, W, q); WAIT);
  CHECK(MPI_Allgather(S, 3, T, R, 3, T, W));
  CHECK(MPI_Allgatherv(MPI_IN_PLACE, 0, NONE, R, counts, offsets, T, W));
  CHECK(MPI_Alltoall(S, 1, gaps, R, 2, T, W));
  CHECK(MPI_Alltoall(MPI_IN_PLACE, 0, NONE, R, 2, T, W));
  CHECK(MPI_Ialltoallv(S, twos, offsets, T, R, twos, offsets, T, W, q); WAIT);
  CHECK(MPI_Alltoallw(S, ones, bytes, types, R, ones, bytes, types, W));
  CHECK(MPI_Reduce(S, rank ? R : NULL, 3, T, MPI_BOR, 1, W));
  CHECK(MPI_Reduce(rank ? S : MPI_IN_PLACE, R, 3, T, MPI_BOR, 0, W));
  CHECK(MPI_Iallreduce(MPI_IN_PLACE, R, 3, T, MPI_BOR, W, q); WAIT);
  CHECK(MPI_Scan(S, R, 3, T, MPI_BOR, W));
  CHECK(MPI_Exscan(S, R, 3, T, MPI_BOR, W));
  CHECK(MPI_Reduce_scatter(S, R, counts, T, MPI_BOR, W));
  CHECK(MPI_Reduce_scatter_block(S, R, 3, T, MPI_BOR, W));
  CHECK(MPI_Reduce_local(S, R, 3, T, MPI_BOR));
  CHECK(MPI_Neighbor_allgather(S, 2, T, R, 2, T, line));
  CHECK(MPI_Neighbor_alltoallv(S, twos, offsets, T, R, twos, offsets, T, line));
  CHECK(MPI_Ineighbor_alltoallw(S, ones, wide_bytes, types, R, ones, wide_bytes, types, graph, q); WAIT);
  CHECK(MPI_Gather(S, 2, rank ? T : NONE, R, 2, rank ? NONE : T, rank ? 0 : MPI_ROOT, between));
  CHECK(MPI_Bcast(S, 2, T, rank ? MPI_ROOT : 0, between));
  CHECK(MPI_Allgather(S, 2, T, R, 2, T, between));

  CHECK(MPI_Win_fence(0, window); MPI_Put(S, 2, gaps, peer, 0, 4, T, window); MPI_Win_fence(0, window); MPI_Get(R, 1, tile, peer, 0, 4, T, window); MPI_Win_fence(MPI_MODE_NOSUCCEED, window));
  CHECK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, window); MPI_Accumulate(S, 1, T, peer, 0, 1, T, MPI_REPLACE, window); MPI_Win_flush(peer, window); MPI_Fetch_and_op(S + 5, R, T, peer, 0, MPI_NO_OP, window); MPI_Win_unlock(peer, window));
#if MPI_VERSION >= 4
  CHECK(MPI_Allgatherv_c(S, counts[rank], T, R, (MPI_Count[]){2, 3}, (MPI_Aint[]){7, 1}, T, W)); // MPI 4
  CHECK(MPI_Sendrecv_c(S, 2, T, peer, 0, R, 9, T, peer, 0, W, NO)); // MPI 4
  CHECK(MPI_Allreduce_init(S, R, 2, T, MPI_BOR, W, MPI_INFO_NULL, q); MPI_Start(q); WAIT; MPI_Request_free(q)); // MPI 4
#endif
  MPI_Win_free(&window), MPI_Type_free(&gaps), MPI_Type_free(&tile);
  MPI_Finalize();
  return failures != 0;
}
