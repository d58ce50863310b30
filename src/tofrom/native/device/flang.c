/* The GPU device runtime that Flang's kernels call, built on libomp. */
#include "calls.h"
#include "shares.h"

/* Every thread that enters a kernel is its team's main thread. */
EXPORT int __kmpc_target_init(UNUSED void *environment, UNUSED void *launch) { return -1; }
EXPORT void __kmpc_target_deinit(void) {}

EXPORT void __kmpc_parallel_60(void *ident, UNUSED int caller, int condition, int threads,
                               UNUSED int binding, void *function, UNUSED void *wrapper,
                               const int64_t *arguments, int64_t count) {
  struct outlined region = {function, count, arguments};
  int thread = OPENMP(__kmpc_global_thread_num, int, void *)(ident);
  if (!condition) threads = 1;
  if (threads > 0) OPENMP(__kmpc_push_num_threads, void, void *, int, int)(ident, thread, threads);
  OPENMP(__kmpc_fork_call, void, void *, int, void *, ...)(ident, 1, (void *)call_outlined, &region);
}
EXPORT __typeof__(__kmpc_parallel_60) __kmpc_parallel_51
    __attribute__((alias("__kmpc_parallel_60")));

static const struct share alone = {0, 1, 0};

/* A body that takes a 32-bit index ignores the upper half of its register. */
typedef void loop_body(uint64_t index, void *captured);

CALLS_PROGRAM
static void run_loop(loop_body *body, void *captured, uint64_t count, struct share teams,
                     struct share threads) {
  for (uint64_t outer = 0;; outer++) {
    uint64_t team_begin = 0, team_end = count;
    if (!find_chunk(teams, outer, &team_begin, &team_end)) return;
    for (uint64_t inner = 0;; inner++) {
      uint64_t begin = team_begin, end = team_end;
      if (!find_chunk(threads, inner, &begin, &end)) break;
      for (uint64_t index = begin; index < end; index++) body(index, captured);
    }
  }
}

#define LOOPS(suffix, type)                                                                        \
  EXPORT void __kmpc_distribute_for_static_loop_##suffix(UNUSED void *ident, loop_body *body,      \
                                                         void *captured, type count,               \
                                                         UNUSED type threads, type team_chunk,     \
                                                         type thread_chunk) {                      \
    run_loop(body, captured, count, among_teams(team_chunk), among_threads(thread_chunk));         \
  }                                                                                                \
  EXPORT void __kmpc_distribute_static_loop_##suffix(UNUSED void *ident, loop_body *body,          \
                                                     void *captured, type count, type chunk) {     \
    run_loop(body, captured, count, among_teams(chunk), alone);                                    \
  }                                                                                                \
  EXPORT void __kmpc_for_static_loop_##suffix(UNUSED void *ident, loop_body *body, void *captured, \
                                              type count, UNUSED type threads, type chunk) {       \
    run_loop(body, captured, count, alone, among_threads(chunk));                                  \
  }

LOOPS(4, uint32_t)
LOOPS(4u, uint32_t)
LOOPS(8, uint64_t)
LOOPS(8u, uint64_t)
