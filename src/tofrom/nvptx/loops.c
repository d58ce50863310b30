/* Sharing a loop's iterations among teams and threads. Compilers normalise the step to 1. */
#include "team.h"

enum {
  STATIC_CHUNKED = 33,
  STATIC = 34,
  GUIDED = 36,
  RUNTIME = 37,
  SIMD_CHUNKED = 45,
  FIRST_ORDERED = 65, /* which is static, with a chunk size */
  LAST_ORDERED = 72,
  DISTRIBUTE_CHUNKED = 91,
  MODIFIERS = 3 << 29,
};

static inline bool is_chunked(int32_t schedule) {
  schedule &= ~MODIFIERS;
  return schedule == STATIC_CHUNKED || schedule == SIMD_CHUNKED || schedule == DISTRIBUTE_CHUNKED ||
         schedule == GPU_ONE_CHUNK_EACH;
}

/* A team count times a chunk size may pass the counter's range. Then the results stop at its
   largest value, which no iteration has. toolchain/nvptx/loops.py makes the steps stop there too. */
static inline uint64_t at_most(uint64_t largest, uint64_t first, uint64_t times, uint64_t each) {
  uint64_t sum;
  bool overflows = __builtin_mul_overflow(times, each, &sum) || __builtin_add_overflow(sum, first, &sum);
  return overflows || sum > largest ? largest : sum;
}

#define STATIC_LOOPS(suffix, type, step_type, count_type, largest)                                 \
  static inline void share_##suffix(count_type worker, count_type workers, int32_t schedule,       \
                                    int32_t *is_last, type *lower, type *upper, step_type *stride, \
                                    step_type requested) {                                         \
    count_type first = *lower, count = (count_type)*upper - first + 1, chunk = requested;          \
    if (schedule == GPU_ONE_CHUNK_EACH) /* in whole multiples of the team's size */                \
      chunk = at_most(largest, 0, chunk, (count - 1) / chunk / workers + 1);                       \
    if (is_chunked(schedule) && requested > 0) {                                                   \
      *is_last = (count - 1) / chunk % workers == worker;                                          \
      *lower = at_most(largest, first, worker, chunk);                                             \
      *upper = at_most(largest, (count_type)*lower, 1, chunk - 1);                                 \
      *stride = at_most(largest, 0, workers, chunk);                                               \
      return;                                                                                      \
    }                                                                                              \
    count_type each = count / workers, extra = count % workers, size = each + (worker < extra);    \
    count_type start = worker * each + (worker < extra ? worker : extra);                          \
    *is_last = size && start + size == count;                                                      \
    *lower = first + start;                                                                        \
    *upper = first + start + size - 1;                                                             \
    *stride = count;                                                                               \
  }                                                                                                \
  INLINE void __kmpc_for_static_init_##suffix(                                                     \
      UNUSED void *location, UNUSED int32_t thread, int32_t schedule, int32_t *is_last,            \
      type *lower, type *upper, step_type *stride, UNUSED step_type step, step_type chunk) {       \
    share_##suffix(thread_number(), thread_count(), schedule, is_last, lower, upper, stride,       \
                   chunk);                                                                         \
  }                                                                                                \
  INLINE void __kmpc_distribute_static_init_##suffix(                                              \
      UNUSED void *location, UNUSED int32_t thread, int32_t schedule, int32_t *is_last,            \
      type *lower, type *upper, step_type *stride, UNUSED step_type step, step_type chunk) {       \
    share_##suffix(team_number(), team_count(), schedule, is_last, lower, upper, stride, chunk);   \
  }

void __kmpc_for_static_fini(UNUSED void *location, UNUSED int32_t thread) {}
void __kmpc_distribute_static_fini(UNUSED void *location, UNUSED int32_t thread) {}

/* toolchain/nvptx/last_values.py calls these, in the kernels that need them. */
PER_TEAM bool ran_last[MOST_HARDWARE_THREADS];
void __tofrom_note_last(int32_t is_last) { ran_last[hardware_thread()] = is_last; }
int32_t __tofrom_ran_last(void) { return ran_last[hardware_thread()]; }

/* One thread's progress. toolchain/nvptx/rewrites.py puts it on the stack, and passes it in place
   of the source location. */
struct dispatch {
  uint64_t first, count, next, chunk, stride; /* A stride of 0 makes the threads take turns. */
};

/* Chunks are dealt in turn, which is one of the orders that `dynamic` and `guided` allow: a warp
   cannot go on without its slowest thread anyway. Thread 0 does all of an ordered loop, unless its
   schedule says which thread has which chunk. */
static void start_dispatch(struct dispatch *loop, int32_t schedule, uint64_t first, uint64_t count,
                           int64_t requested) {
  uint64_t threads = thread_count(), chunk = requested > 0 ? requested : 1;
  schedule &= ~MODIFIERS;
  if (schedule == RUNTIME && get_settings().chunk) chunk = get_settings().chunk;
  else if (schedule == RUNTIME) schedule = STATIC;
  if (schedule == FIRST_ORDERED) {
    *loop = (struct dispatch){first, count, 0, chunk, 0};
    return;
  }
  if (schedule >= FIRST_ORDERED && schedule <= LAST_ORDERED) chunk = count;
  if ((schedule == STATIC || schedule == GUIDED) && chunk * threads < count)
    chunk = (count + threads - 1) / threads;
  if (chunk > count) chunk = count;
  *loop = (struct dispatch){first, count, thread_number() * chunk, chunk, threads * chunk ?: 1};
}

/* All threads meet before each chunk, and once more after the last. */
static void await_own_chunk(struct dispatch *loop) {
  for (;; loop->next += loop->chunk) {
    region_barrier();
    if (loop->next >= loop->count || loop->next / loop->chunk % thread_count() == thread_number())
      return;
  }
}

#define DISPATCHED_LOOPS(suffix, type, step_type, count_type)                                      \
  void __kmpc_dispatch_init_##suffix(struct dispatch *loop, UNUSED int32_t thread,                 \
                                     int32_t schedule, type lower, type upper,                     \
                                     UNUSED step_type step, step_type chunk) {                     \
    count_type count = upper < lower ? 0 : (count_type)upper - lower + 1;                          \
    start_dispatch(loop, schedule, lower, count, chunk);                                           \
  }                                                                                                \
  int32_t __kmpc_dispatch_next_##suffix(struct dispatch *loop, UNUSED int32_t thread,              \
                                        int32_t *is_last, type *lower, type *upper,                \
                                        step_type *stride) {                                       \
    if (!loop->stride) await_own_chunk(loop);                                                      \
    if (loop->next >= loop->count) return 0;                                                       \
    *is_last = loop->count - loop->next <= loop->chunk;                                            \
    *lower = loop->first + loop->next;                                                             \
    *upper = loop->first + (*is_last ? loop->count : loop->next + loop->chunk) - 1;                \
    *stride = 1;                                                                                   \
    loop->next += loop->stride ?: loop->chunk;                                                     \
    return 1;                                                                                      \
  }                                                                                                \
  void __kmpc_dispatch_fini_##suffix(UNUSED void *location, UNUSED int32_t thread) {}

void __kmpc_dispatch_deinit(UNUSED void *location, UNUSED int32_t thread) {}
void __kmpc_ordered(UNUSED void *location, UNUSED int32_t thread) {}
void __kmpc_end_ordered(UNUSED void *location, UNUSED int32_t thread) {}

/* Flang passes a function that does one iteration. A chunk of 0 leaves the choice to us, and
   neighbouring threads then get neighbouring iterations. */
#define FLANG_LOOPS(suffix, type)                                                                  \
  typedef void body_##suffix(type index, void *captured);                                          \
  static inline INLINE void among_threads_##suffix(body_##suffix *body, void *captured,            \
                                                   uint64_t begin, uint64_t end, uint64_t chunk) { \
    if (!chunk) chunk = 1;                                                                         \
    uint64_t stride = thread_count() * chunk;                                                      \
    for (uint64_t start = begin + thread_number() * chunk; start < end; start += stride)           \
      for (uint64_t i = 0; i < chunk && start + i < end; i++) body(start + i, captured);           \
  }                                                                                                \
  INLINE void __kmpc_for_static_loop_##suffix(UNUSED void *location, body_##suffix *body,          \
                                              void *captured, type count, UNUSED type threads,     \
                                              type chunk, UNUSED uint8_t once) {                   \
    among_threads_##suffix(body, captured, 0, count, chunk);                                       \
  }                                                                                                \
  INLINE void __kmpc_distribute_static_loop_##suffix(UNUSED void *location, body_##suffix *body,   \
                                                     void *captured, type count, type team_chunk,  \
                                                     UNUSED uint8_t once) {                        \
    uint64_t chunk = team_chunk ? team_chunk : 1, end = count;                                     \
    for (uint64_t start = team_number() * chunk; start < end; start += team_count() * chunk)       \
      for (uint64_t i = 0; i < chunk && start + i < end; i++) body(start + i, captured);           \
  }                                                                                                \
  INLINE void __kmpc_distribute_for_static_loop_##suffix(                                          \
      UNUSED void *location, body_##suffix *body, void *captured, type count, UNUSED type threads, \
      type team_chunk, type thread_chunk, UNUSED uint8_t once) {                                   \
    uint64_t end = count, each = thread_chunk ? thread_chunk : 1;                                  \
    uint64_t chunk = team_chunk ? (uint64_t)team_chunk : thread_count() * each;                    \
    for (uint64_t start = team_number() * chunk; start < end; start += team_count() * chunk)       \
      among_threads_##suffix(body, captured, start, end - start < chunk ? end : start + chunk,     \
                             each);                                                                \
  }

#define LOOPS(suffix, type, step_type, count_type, largest)                                        \
  STATIC_LOOPS(suffix, type, step_type, count_type, largest)                                       \
  DISPATCHED_LOOPS(suffix, type, step_type, count_type)                                            \
  FLANG_LOOPS(suffix, type)

LOOPS(4, int32_t, int32_t, uint32_t, INT32_MAX)
LOOPS(4u, uint32_t, int32_t, uint32_t, UINT32_MAX)
LOOPS(8, int64_t, int64_t, uint64_t, INT64_MAX)
LOOPS(8u, uint64_t, int64_t, uint64_t, UINT64_MAX)
