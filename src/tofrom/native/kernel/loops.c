/* Dividing a loop's iterations among teams and threads. Compilers number them upwards, by one. */
#include <string.h>

#include "instrumentation.h"
#include "kernel/parallel.h"

/* libomp's numbers for schedules. The bits outside KIND_MASK are modifiers. */
enum { STATIC_CHUNKED = 33, STATIC = 34, DYNAMIC = 35, GUIDED = 36, RUNTIME = 37 };
enum {
  STATIC_SIMD = 45,
  RUNTIME_SIMD = 47,
  ORDERED_OFFSET = 32,
  FIRST_ORDERED = 65,
  LAST_ORDERED = 72
};
enum { DISTRIBUTE_CHUNKED = 91, DISTRIBUTE = 92, KIND_MASK = 0xff };
enum { SCHEDULE_STATIC = 1 }; /* omp_sched_static */

/* A watched loop is dealt in about this many chunks at most, which the checks can take a range at a
   time. A loop that cannot tell its threads apart gives each at least that many iterations. */
enum { MOST_WATCHED_CHUNKS = 1 << 16, FEWEST_BLIND_ITERATIONS = 4096 };

/* One of several teams or threads. */
struct sharer {
  uint64_t number, count;
};

static uint64_t divide_upwards(uint64_t count, uint64_t by) {
  return count ? (count - 1) / by + 1 : 0;
}

static struct share in_turn(uint64_t lower, uint64_t count, struct sharer sharer, uint64_t chunk) {
  uint64_t first, step;
  if (__builtin_mul_overflow(sharer.number, chunk, &first)) first = count;
  if (__builtin_mul_overflow(sharer.count, chunk, &step)) step = count;
  return (struct share){lower, count, first, step, .chunk = chunk};
}

static struct share one_block(uint64_t lower, uint64_t count, struct sharer sharer) {
  uint64_t each = count / sharer.count, extra = count % sharer.count,
           size = each + (sharer.number < extra);
  uint64_t first = size ? sharer.number * each + smaller(sharer.number, extra) : count;
  return (struct share){lower, count, first, count, .chunk = size};
}

/* Sets the first and last iteration of the next chunk, if there is one. */
static inline bool take_chunk(struct share *share, uint64_t *first, uint64_t *last) {
  if (share->next >= share->count) return false;
  uint64_t left = share->count - share->next;
  share->current = share->next;
  *first = share->lower + share->next;
  *last = *first + smaller(share->chunk, left) - 1;
  share->next += smaller(share->step, left);
  TELL(iterates(*first, *last));
  return true;
}

/* To bring neighbouring iterations together in different teams and threads, a watched loop is dealt
   in turn. One that reduces is not, since each of a kernel's launches must give the same sum. */
static bool is_dealt_finely(bool is_watched, int traits) {
  return running_context->team->launch->style & STYLE_DEALT_FINELY ||
         (is_watched && !(traits & LOOP_REDUCES));
}

/* A chunk of 0 leaves the choice to us. A GPU then deals a combined loop to its teams in chunks of
   one iteration for each thread. Blocks are quicker, and serve unless the loop asks who runs it. */
static struct share share_of_team(uint64_t lower, uint64_t count, uint64_t chunk, int traits) {
  const struct team *team = running_context->team;
  struct sharer sharer = {team->number, team->count};
  if (!chunk && traits & LOOP_MAY_BE_DEALT) {
    if (traits & LOOP_FEEDS_THREADS) chunk = traits & LOOP_ASKS_THREAD ? default_threads() : 0;
    else if (is_dealt_finely(team->launch->style & STYLE_WATCHED, traits))
      chunk = count / MOST_WATCHED_CHUNKS + 1;
  }
  return chunk ? in_turn(lower, count, sharer, chunk) : one_block(lower, count, sharer);
}

/* Thread 0 gets only the first iteration, so that even blocks have neighbours at their starts. */
static struct share blocks_after_one(uint64_t lower, uint64_t count, struct sharer sharer) {
  if (!sharer.number) return (struct share){lower, count, 0, count, .chunk = 1};
  struct share share =
      one_block(0, count - 1, (struct sharer){sharer.number - 1, sharer.count - 1});
  return (struct share){lower, count, share.next + 1, count, .chunk = share.chunk};
}

/* The first thread of a region that is one loop decides how many more are worth running. */
static void leave_out_threads(struct region *region, uint64_t count, uint64_t chunk, bool is_fine) {
  if (region->traits & LOOP_IS_BLIND && !is_fine) {
    uint64_t long_blocks = chunk ? 1 : count / FEWEST_BLIND_ITERATIONS ?: 1;
    region->sharers = smaller(long_blocks + !!(region->traits & LOOP_REDUCES), region->size);
  }
  region->present = smaller(divide_upwards(count, chunk ?: 1) ?: 1, region->sharers);
}

/* Likewise a GPU deals single iterations to a team's threads in turn. */
static inline struct share share_of_thread(uint64_t lower, uint64_t count, uint64_t chunk,
                                           int traits) {
  const struct context *context = running_context;
  struct region *region = context->region;
  bool is_fine = is_dealt_finely(region->is_watched, traits | region->traits);
  bool is_ours = !chunk && traits & LOOP_MAY_BE_DEALT && region->size > 1;
  if (is_ours && traits & LOOP_ASKS_THREAD) {
    chunk = 1;
  } else if (is_ours && is_fine) {
    int chunks = MOST_WATCHED_CHUNKS / context->team->count;
    chunk = divide_upwards(count, chunks > region->size ? chunks : region->size);
  }
  if (region->traits & LOOP_IS_WHOLE_REGION && region->started == 1)
    leave_out_threads(region, count, chunk, is_fine);
  struct sharer sharer = {context->thread, region->sharers};
  if (chunk) return in_turn(lower, count, sharer, chunk);
  bool is_free = is_ours || region->sharers < region->size;
  if (is_free && sharer.count > 1 && count > sharer.count &&
      (traits | region->traits) & LOOP_REDUCES)
    return blocks_after_one(lower, count, sharer);
  return one_block(lower, count, sharer);
}

static inline void store_index(void *place, uint64_t value, int width) {
  if (width == 4) memcpy(place, &(uint32_t){value}, 4);
  else memcpy(place, &value, 8);
}

static inline bool hand_out(struct share *share, int *is_last, void *lower, void *upper) {
  uint64_t first, last;
  if (!take_chunk(share, &first, &last)) return false;
  store_index(lower, first, share->width);
  store_index(upper, last, share->width);
  if (is_last) *is_last = last == share->lower + share->count - 1;
  return true;
}

/* The compiler commands make a static loop come back for more chunks, and give it room for its
   share; see toolchain/kernel_loops.py. */
EXPORT void __tofrom_announce_loop(int traits, void *share) {
  struct context *context = SELF;
  context->pushed_traits = traits;
  context->pushed_share = share;
}

/* The stride leads to just past the loop's end, which the counter can always hold. */
static inline bool hand_out_one(struct share *share, int *is_last, void *lower, void *upper,
                                void *stride) {
  store_index(stride, share->next < share->count ? share->count - share->next : 1, share->width);
  return hand_out(share, is_last, lower, upper);
}

EXPORT bool __tofrom_next_chunk(void *share, int *is_last, void *lower, void *upper, void *stride) {
  return hand_out_one(share, is_last, lower, upper, stride);
}

/* A static loop, as the program describes it. `largest` is the largest value of its counter. */
struct static_loop {
  uint64_t lower, count, largest;
  int width;
};

/* The program finds its later chunks by adding the stride to both bounds, which may overflow. */
static bool may_step_alone(const struct share *share, const struct static_loop *loop) {
  uint64_t room = loop->largest - (loop->lower + loop->count - 1);
  return share->step <= room && share->chunk - 1 <= room - share->step;
}

static inline __attribute__((always_inline)) void begin_static(struct static_loop loop, int kind,
                                                               int64_t asked_chunk, int *is_last,
                                                               void *lower, void *upper,
                                                               void *stride) {
  struct context *context = SELF;
  struct share unannounced, *share = context->pushed_share ?: &unannounced;
  int traits = context->pushed_share ? context->pushed_traits : 0;
  context->pushed_share = NULL;
  context->pushed_traits = 0;
  kind &= KIND_MASK;
  bool is_distribute = kind == DISTRIBUTE || kind == DISTRIBUTE_CHUNKED;
  uint64_t chunk = kind == STATIC || kind == DISTRIBUTE
                       ? 0
                       : smaller(asked_chunk > 0 ? asked_chunk : 1, loop.count ?: 1);
  *share = is_distribute ? share_of_team(loop.lower, loop.count, chunk, traits)
                         : share_of_thread(loop.lower, loop.count, chunk, traits);
  bool steps_alone = chunk && share->step < loop.count && (share == &unannounced || !observer);
  if (steps_alone && !may_step_alone(share, &loop)) {
    steps_alone = false;
    /* A loop that cannot come back gets blocks. With chunks of one, Clang never looks at the upper
       bound, so there the first thread steps through them all. */
    struct sharer sharer = {share->next / chunk, share->step / chunk};
    if (share == &unannounced && chunk == 1 && !is_distribute) {
      *share = in_turn(loop.lower, sharer.number ? 0 : loop.count, (struct sharer){0, 1}, 1);
      steps_alone = true;
    } else if (share == &unannounced) {
      *share = one_block(loop.lower, loop.count, sharer);
    }
  }
  share->width = loop.width;
  uint64_t left = share->count - smaller(share->next, share->count);
  if (is_distribute) {
    context->team->is_in_distribute = true;
    context->team->first_iteration = loop.lower + share->next;
    context->team->last_iteration = loop.lower + share->next + smaller(share->chunk, left) - 1;
  }
  *is_last = false;
  if (!hand_out_one(share, is_last, lower, upper, stride)) {
    store_index(lower, loop.lower + loop.count, loop.width);
    store_index(upper, loop.lower + loop.count - 1, loop.width);
  } else if (steps_alone) {
    store_index(stride, share->step, loop.width);
    *is_last = (left - 1) % share->step < share->chunk;
    share->next = share->count;
    TELL(iterates(-1, -1));
  }
}

static void end_static(void) {
  if (!running_context->region->level) running_context->team->is_in_distribute = false;
  TELL(iterates(-1, -1));
}
STAND_IN(__kmpc_for_static_fini, end_static);
STAND_IN(__kmpc_distribute_static_fini, end_static);

/* Dealing chunks in turn is one of the outcomes that a dynamic or guided schedule allows. */
static void begin_dispatch(int kind, uint64_t lower, uint64_t count, int64_t chunk, int width) {
  struct context *context = SELF;
  kind &= KIND_MASK;
  bool is_ordered = FIRST_ORDERED <= kind && kind <= LAST_ORDERED;
  kind -= is_ordered * ORDERED_OFFSET;
  if (kind == RUNTIME || kind == RUNTIME_SIMD) {
    chunk = context->settings.chunk;
    kind = (context->settings.schedule & KIND_MASK) == SCHEDULE_STATIC && !chunk ? STATIC : DYNAMIC;
  }
  const struct region *region = context->region;
  bool is_blind =
      region->traits & LOOP_IS_BLIND && !is_dealt_finely(region->is_watched, region->traits);
  chunk = kind == STATIC || is_blind ? 0 : chunk > 0 ? chunk : 1;
  context->dispatched = share_of_thread(lower, count, chunk, 0);
  context->dispatched.width = width;
  context->dispatched.is_ordered = is_ordered;
}

static int next_dispatch(UNUSED void *ident, UNUSED int thread, int *is_last, void *lower,
                         void *upper, void *stride) {
  struct context *context = running_context;
  if (stride) store_index(stride, 1, context->dispatched.width);
  if (hand_out(&context->dispatched, is_last, lower, upper)) return true;
  if (context->dispatched.is_ordered) context->ordered_base += context->dispatched.count;
  TELL(iterates(-1, -1));
  return false;
}
STAND_IN(__kmpc_dispatch_deinit, do_nothing);

/* Flang hands over a function for one iteration. Where the call has no location, the compiler
   commands have made that function do all the iterations up to an end that we set. */
static void run_chunks(void *ident, void *body, void *captured, struct share share) {
  for (uint64_t first, last; take_chunk(&share, &first, &last);) {
    if (!ident) ((struct tofrom_block *)captured)->end = last + 1;
    do CALL_PROGRAM(body, first, WORD(captured));
    while (ident && first++ < last);
  }
  TELL(iterates(-1, -1));
}

static int take_traits(void) {
  int traits = SELF->pushed_traits;
  running_context->pushed_traits = 0;
  return traits | LOOP_MAY_BE_DEALT;
}

static void run_for(void *ident, void *body, void *captured, uint64_t count, uint64_t chunk) {
  run_chunks(ident, body, captured, share_of_thread(0, count, chunk, take_traits()));
}

static void run_distribute(void *ident, void *body, void *captured, uint64_t count,
                           uint64_t chunk) {
  struct share share = share_of_team(0, count, chunk, take_traits());
  struct team *team = running_context->team;
  team->is_in_distribute = true;
  team->first_iteration = -1; /* No region gets these bounds. */
  run_chunks(ident, body, captured, share);
  team->is_in_distribute = false;
}

/* Every thread calls this. A team's first chunk is its largest, so the threads that get none of
   that one get none at all. */
static void run_combined(void *ident, void *body, void *captured, uint64_t count,
                         uint64_t team_chunk, uint64_t thread_chunk) {
  int traits = take_traits();
  struct region *region = running_context->region;
  region->reduces_among_teams = true;
  if (!team_chunk && traits & LOOP_ASKS_THREAD) team_chunk = region->size;
  struct share of_team = share_of_team(0, count, team_chunk, 0);
  uint64_t first = 0, last = -1;
  take_chunk(&of_team, &first, &last);
  do {
    run_chunks(ident, body, captured,
               share_of_thread(first, last - first + 1, thread_chunk, traits));
    region->traits &= ~LOOP_IS_WHOLE_REGION;
  } while (take_chunk(&of_team, &first, &last));
}

/* An empty loop of Flang's ends at the largest unsigned index, so its count must wrap to 0. */
#define LOOPS(suffix, type, signed_type, unsigned_type, largest)                                   \
  static uint64_t count_##suffix(type first, type last) {                                          \
    return last < first ? 0 : (unsigned_type)((unsigned_type)last - (unsigned_type)first + 1);     \
  }                                                                                                \
  static void static_##suffix(UNUSED void *ident, UNUSED int thread, int kind, int *is_last,       \
                              type *lower, type *upper, type *stride, UNUSED type step,            \
                              signed_type chunk) {                                                 \
    struct static_loop loop = {*lower, count_##suffix(*lower, *upper), largest, sizeof(type)};     \
    begin_static(loop, kind, chunk, is_last, lower, upper, stride);                                \
  }                                                                                                \
  /* Flang's `distribute parallel do`, when it compiles for a host. */                             \
  static void both_##suffix(void *ident, int thread, int kind, int *is_last, type *lower,          \
                            type *upper, type *team_upper, type *stride, type step,                \
                            signed_type chunk) {                                                   \
    int is_last_team;                                                                              \
    static_##suffix(ident, thread, DISTRIBUTE, &is_last_team, lower, upper, stride, step, 0);      \
    *team_upper = *upper;                                                                          \
    static_##suffix(ident, thread, kind, is_last, lower, upper, stride, step, chunk);              \
    *is_last &= is_last_team;                                                                      \
    running_context->team->is_in_distribute = false;                                               \
    running_context->region->reduces_among_teams = true;                                           \
  }                                                                                                \
  static void dispatch_##suffix(UNUSED void *ident, UNUSED int thread, int kind, type first,       \
                                type last, UNUSED type step, signed_type chunk) {                  \
    begin_dispatch(kind, first, count_##suffix(first, last), chunk, sizeof(type));                 \
  }                                                                                                \
  EXPORT void __kmpc_distribute_for_static_loop_##suffix(                                          \
      void *ident, void *body, void *captured, unsigned_type count, UNUSED type threads,           \
      unsigned_type team_chunk, unsigned_type thread_chunk) {                                      \
    run_combined(ident, body, captured, count, team_chunk, thread_chunk);                          \
  }                                                                                                \
  EXPORT void __kmpc_distribute_static_loop_##suffix(void *ident, void *body, void *captured,      \
                                                     unsigned_type count, unsigned_type chunk) {   \
    run_distribute(ident, body, captured, count, chunk);                                           \
  }                                                                                                \
  EXPORT void __kmpc_for_static_loop_##suffix(void *ident, void *body, void *captured,             \
                                              unsigned_type count, UNUSED type threads,            \
                                              unsigned_type chunk) {                               \
    run_for(ident, body, captured, count, chunk);                                                  \
  }                                                                                                \
  STAND_IN(__kmpc_for_static_init_##suffix, static_##suffix);                                      \
  STAND_IN(__kmpc_distribute_static_init_##suffix, static_##suffix);                               \
  STAND_IN(__kmpc_dist_for_static_init_##suffix, both_##suffix);                                   \
  STAND_IN(__kmpc_dispatch_init_##suffix, dispatch_##suffix);                                      \
  STAND_IN(__kmpc_dispatch_next_##suffix, next_dispatch)

LOOPS(4, int32_t, int32_t, uint32_t, INT32_MAX);
LOOPS(4u, uint32_t, int32_t, uint32_t, UINT32_MAX);
LOOPS(8, int64_t, int64_t, uint64_t, INT64_MAX);
LOOPS(8u, uint64_t, int64_t, uint64_t, UINT64_MAX);
